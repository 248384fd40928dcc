package lang

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// ceilingIndex finds the capabilities that contain another without trying them
// all. It only rules candidates out: [Capability.termsCover] decides.
//
// A capability inside another shares a key with each of the other's
// restrictions, so each is filed under just one restriction, its rarest.
type ceilingIndex struct {
	filed              map[indexKey]*boundsTree
	actions, resources *pattern.Index[indexKey]
	uncontained        map[*Capability]bool // as far as is known
}

// indexKey is a pattern, an environment or an operand. Unequal operands may have one key.
type indexKey struct {
	of     Dimension
	arg    string
	op     expr.Op
	text   string
	number float64
}

func newCeilingIndex(capabilities []*Capability) *ceilingIndex {
	uses := map[indexKey]int{}
	restrictions := make([][][]indexKey, len(capabilities))
	for i, c := range capabilities {
		restrictions[i] = c.restrictions()
		for _, t := range slices.Concat(restrictions[i]...) {
			uses[t]++
		}
	}
	mostUses := func(restriction []indexKey) (most int) {
		for _, t := range restriction {
			most = max(most, uses[t])
		}
		return most
	}
	filed := map[indexKey][]*Capability{}
	for i, c := range capabilities {
		rarest, least := restrictions[i][0], mostUses(restrictions[i][0])
		for _, r := range restrictions[i][1:] {
			if n := mostUses(r); n < least {
				rarest, least = r, n
			}
		}
		for _, t := range rarest {
			filed[t] = append(filed[t], c)
		}
	}
	patterns := map[Dimension]map[string]indexKey{DimActions: {}, DimResources: {}}
	trees := map[indexKey]*boundsTree{}
	for t, list := range filed {
		trees[t] = newBoundsTree(list)
		if patterns[t.of] != nil {
			patterns[t.of][t.text] = t
		}
	}
	return &ceilingIndex{
		trees, pattern.NewIndex(pattern.Actions, patterns[DimActions]), pattern.NewIndex(pattern.Resources, patterns[DimResources]),
		map[*Capability]bool{},
	}
}

// restrictions returns the keys of c's actions, and of each of its other restrictions.
func (c *Capability) restrictions() [][]indexKey {
	all := [][]indexKey{keysOf(DimActions, c.Actions)}
	if c.Resources != nil {
		all = append(all, keysOf(DimResources, c.Resources))
	}
	if c.Environments != nil {
		all = append(all, keysOf(DimEnvironments, c.Environments))
	}
	for _, test := range c.When.Conjuncts() {
		all = append(all, keysOfTest(&test))
	}
	return all
}

func keysOf(d Dimension, texts []string) (keys []indexKey) {
	for _, text := range texts {
		keys = append(keys, indexKey{of: d, text: text})
	}
	return keys
}

func keysOfTest(e *expr.Expr) (keys []indexKey) {
	operands := []value.Value{e.Literal()}
	if e.Op.IsOrdering() {
		operands[0] = value.Value{}
	} else if (e.Op == expr.Under || e.Op == expr.In) && !expr.IsComputed(e.Right) {
		operands = e.Literal().Items()
	}
	var argument string
	for r := range e.Reads() {
		argument = r.Argument()
		break
	}
	for _, v := range operands {
		t := indexKey{of: DimConstraints, arg: argument, op: e.Op, text: v.Text() + e.Regexp.String()}
		if e.Op == expr.Under {
			t.text = path.Clean(strings.ReplaceAll(t.text, `\`, "/"))
		} else if v.IsNumber() {
			t.number = v.Float()
		}
		keys = append(keys, t)
	}
	return keys
}

// containing yields capabilities whose restrictions are no stricter than c's, some more than once. It
// misses none that also covers one of c's action patterns.
func (x *ceilingIndex) containing(c *Capability) iter.Seq[*Capability] {
	return func(yield func(*Capability) bool) {
		if !x.uncontained[c] {
			none := true
			x.search(c, func(other *Capability) bool {
				none = false
				return yield(other)
			})
			x.uncontained[c] = none
		}
	}
}

func (x *ceilingIndex) search(c *Capability, yield func(*Capability) bool) {
	var keys []indexKey
	for _, action := range c.Actions {
		keys = x.actions.AppendMatches(keys, action)
	}
	for _, r := range c.restrictions()[1:] {
		switch t := r[0]; { // a capability that contains all of these contains the first
		case t.of == DimResources:
			keys = x.resources.AppendMatches(keys, t.text)
		case t.op == expr.Under:
			for keys = append(keys, t); t.text != path.Dir(t.text); keys = append(keys, t) {
				t.text = path.Dir(t.text)
			}
		default:
			keys = append(keys, t)
		}
	}
	narrower := *c
	if c.When != nil && c.When.Op == expr.And { // a bundle made by hand need not have them sorted
		narrower.When = &expr.Expr{Op: expr.And, Of: slices.Clone(c.When.Of)}
		slices.SortFunc(narrower.When.Of, expr.Compare)
	}
	seen := map[indexKey]bool{}
	for _, t := range keys {
		if s := x.filed[t]; s != nil && !seen[t] && !s.search(&narrower, yield) {
			return
		}
		seen[t] = true
	}
}
