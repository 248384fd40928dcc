package argschema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
)

// oneOf is the alternatives of one use of that keyword.
type oneOf struct {
	alternatives []*schema
	sketches     []argtype.Type // of each, once they are needed
}

// choice says which alternative of a oneOf a branch comes from.
type choice struct {
	oneOf *oneOf
	index int
}

// makeExclusive makes a union of alternatives mean what its oneOfs do. Most often no
// value can fit two of them, and nothing changes. Otherwise each gets a "not" of the others.
func (w *lowering) makeExclusive(alternatives []alternative) {
	if w.sketchDepth > 0 || !w.isLazy && w.areExclusive(alternatives) { // areExclusive cannot follow references
		return
	}
	for i := range alternatives {
		a := &alternatives[i]
		var others []*schema
		for _, c := range a.choices {
			others = append(others, w.overlapping(c)...)
		}
		w.exclude(&a.Type, others)
	}
}

// areExclusive reports whether it can prove that no value fits two alternatives of one oneOf.
func (w *lowering) areExclusive(alternatives []alternative) bool {
	for i := range alternatives {
		a := &alternatives[i]
		for j := 0; a.choices != nil && j < i && !w.failed; j++ {
			b := &alternatives[j]
			w.spend(len(a.choices) * len(b.choices))
			for _, c := range a.choices {
				isOther := func(d choice) bool { return d.oneOf == c.oneOf && d.index != c.index }
				if slices.ContainsFunc(b.choices, isOther) && !w.disjoint(&a.Type, &b.Type) {
					return false
				}
			}
		}
	}
	return true
}

// overlapping returns the other alternatives that may share a value with the chosen one.
func (w *lowering) overlapping(c choice) (others []*schema) {
	set := c.oneOf
	if set.sketches == nil {
		w.sketching(1, func() { set.sketches = each(set.alternatives, w.exactly) })
	}
	for i, s := range set.alternatives {
		if i != c.index && !w.disjoint(&set.sketches[c.index], &set.sketches[i]) {
			others = append(others, w.meet(s, viaReference)) // or a cycle through it would be written out for ever
		}
	}
	return others
}

var viaReference = &schema{branches: []branch{{referenced: true}}}

// exclude takes the values of some schemas out of t.
func (w *lowering) exclude(t *argtype.Type, schemas []*schema) {
	excluded := slices.DeleteFunc(each(schemas, w.exactly), func(t argtype.Type) bool { return isNever(&t) })
	if t.Not != nil {
		excluded = append(excluded, *t.Not)
	}
	if len(excluded) == 1 {
		t.Not = &excluded[0]
	} else if len(excluded) > 1 {
		t.Not = &argtype.Type{AnyOf: excluded}
	}
}

// checkNegated refuses what ctrlc reads more strictly than the standard does, anywhere
// in the schema of a "not". There it would let invalid values through.
func (w *lowering) checkNegated(source *jsonschema.Schema) {
	if source == nil || w.negated[source] || w.document.entries[locationOf(source)].Value == nil {
		return
	}
	w.negated[source] = true
	for _, e := range w.document.entries[locationOf(source)].Value.Entries {
		isFormat := e.Key.Text == "format" || e.Key.Text == "contentEncoding"
		if isFormat && formats[e.Value.Text] != "" && !slices.Contains(exactFormats, e.Value.Text) {
			w.unsupported(e.Key, `the format "`+e.Value.Text+`" under "not"`, "say what to refuse with pattern")
		} else if _, problem := e.Value.Scalar(); problem != nil && e.Value.Kind == tree.Number && !e.Value.Ambiguous && operands[e.Key.Text].kind == tree.Number {
			w.unsupported(e.Key, `a limit that must be rounded under "not"`, "write fewer digits")
		}
	}
	for _, part := range partsOf(source) {
		w.checkNegated(part)
	}
}

// exactly writes s as a type that means just what JSON Schema says, with no defaults and no
// object closed by default. Under a "not", a stricter reading would let more through.
func (w *lowering) exactly(s *schema) argtype.Type {
	before := w.exact
	w.exact = true
	defer func() { w.exact = before }()
	return w.normal(s, true)
}

// disjoint reports whether it can prove that no value has both types.
func (w *lowering) disjoint(a, b *argtype.Type) bool {
	switch {
	case a == nil || b == nil || !w.spend(1+len(a.Enum.Items())+len(b.Enum.Items())):
		return false
	case a.AnyOf != nil:
		return !slices.ContainsFunc(a.Alternatives(), func(t *argtype.Type) bool { return !w.disjoint(t, b) })
	case !a.Enum.IsZero():
		return !slices.ContainsFunc(a.Enum.Items(), b.Accepts)
	case b.AnyOf != nil || !b.Enum.IsZero():
		return w.disjoint(b, a)
	case !a.Kind.Holds(b.Kind) && !b.Kind.Holds(a.Kind):
		return true
	}
	switch max(a.Kind, b.Kind) {
	case argtype.Integer, argtype.Number:
		return isAbove(a, b) || isAbove(b, a)
	case argtype.String:
		return isLonger(a.MinLength, b.MaxLength) || isLonger(b.MinLength, a.MaxLength)
	case argtype.Array:
		return isLonger(a.MinItems, b.MaxItems) || isLonger(b.MinItems, a.MaxItems) ||
			max(a.MinItems, b.MinItems) > 0 && w.disjoint(a.Item(0), b.Item(0))
	case argtype.Object:
		return w.requiresWhatIsRefused(a, b) || w.requiresWhatIsRefused(b, a)
	}
	return false
}

// requiresWhatIsRefused reports whether a requires a member that b cannot have.
func (w *lowering) requiresWhatIsRefused(a, b *argtype.Type) bool {
	for i := 0; i < len(a.Properties) && w.spend(1); i++ {
		p := &a.Properties[i]
		if !p.Required {
			continue
		}
		if q := b.Property(p.Name); q != nil && w.disjoint(p.Type, q.Type) || q == nil && (b.Closed || w.disjoint(p.Type, b.Others)) {
			return true
		}
	}
	return false
}
