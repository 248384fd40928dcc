package lower

import (
	"iter"
	"slices"
	"strconv"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/cel"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/parallel"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
)

// celConditions holds compiled expressions. Those with the same text share one tree.
type celConditions struct {
	facts  argtype.Facts // set before the first is compiled
	lets   lets
	byText map[celKey]*celResult
	byNode map[*tree.Node][]*celResult // an alias can lead to one node for several actions

	byArgument map[string][]*lang.Action // filled on first use, by actionsWith
	open       []*lang.Action            // the actions that can have arguments that they do not list
}

type celKey struct {
	text      string
	isFormula bool
}

type celResult struct {
	*cel.Compiled
	size  int // of the tree in a bundle, or of the lets that were written out if that is more
	tests int
}

func (c *celConditions) compile(key celKey, args cel.ArgumentTypes) *celResult {
	translate := cel.Compile
	if key.isFormula {
		translate = cel.CompileFormula
	}
	r := &celResult{Compiled: translate(key.text, cel.Scope{Facts: c.facts, Lets: c.lets.defined, Args: args})}
	if r.Condition != nil {
		r.size, r.tests = encodedSize(r.Condition), testsIn(r.Condition)
	} else if r.Formula != nil {
		r.size = encodedSize(r.Formula)
	}
	r.size = max(r.size, r.Expansion)
	return r
}

// compileCEL compiles the lets, and then the conditions in the documents in parallel.
func (l *Lowered) compileCEL(documents []*Document) {
	l.defineLets(documents)
	l.cel.byText, l.cel.byNode = map[celKey]*celResult{}, map[*tree.Node][]*celResult{}
	var keys []celKey
	for _, doc := range documents {
		doc.eachCondition(func(c *source.Condition) {
			if c == nil || c.Kind != tree.String {
				return
			}
			if key := (celKey{text: c.Text}); l.cel.byText[key] == nil {
				l.cel.byText[key], keys = new(celResult), append(keys, key)
			}
		})
	}
	var distinct tally
	parallel.Each(len(keys), func(i int) {
		if distinct.isFull() || l.ctx.Err() != nil {
			return
		}
		r := l.cel.byText[keys[i]]
		*r = *l.cel.compile(keys[i], nil)
		distinct.add(r.size)
		distinct.addParts(r.tests)
	})
	if distinct.isFull() || l.ctx.Err() != nil { // timing decided which were skipped, so none is used
		l.size.add(bundle.MaxSize + 1)
	}
}

// eachCondition visits every place for a condition, filled or not.
func (d *Document) eachCondition(visit func(*source.Condition)) {
	for _, action := range d.Actions {
		for i := range action.Rules {
			visit(action.Rules[i].When)
		}
	}
	for _, task := range d.Tasks {
		for _, capability := range task.Ceiling {
			visit(capability.When)
		}
		for _, event := range task.Events {
			if event.After != nil {
				visit(event.After.When)
			}
			for _, review := range event.Review {
				visit(review.When)
				visit(review.Unless)
			}
		}
	}
	for _, fact := range d.Facts {
		for _, from := range fact.From {
			visit(from.When)
		}
	}
	for _, invariant := range d.Invariants {
		visit(invariant.When)
		visit(invariant.Require)
	}
	for _, budget := range d.Budgets {
		visit(budget.When)
	}
	for _, property := range d.Properties {
		visit(property.When)
	}
}

// celCondition returns the tree of an expression, or nil if none of it could be
// lowered.
func (l *Lowered) celCondition(n *tree.Node, r reader) *expr.Expr {
	return l.expression(n, r, false).Condition
}

// formula lowers an expression that gives a value. It returns nil after an error.
func (l *Lowered) formula(n *tree.Node, r reader) *expr.Formula {
	return l.expression(n, r, true).Formula
}

func (l *Lowered) expression(n *tree.Node, r reader, isFormula bool) *cel.Compiled {
	if l.size.isFull() {
		return new(cel.Compiled)
	}
	key := celKey{n.Text, isFormula}
	if l.cel.byText[key] == nil {
		l.cel.byText[key] = l.cel.compile(key, nil)
	}
	result := l.cel.byText[key]
	types := func(names []string) iter.Seq[*argtype.Type] { return r.argumentTypes(l.actionsWith(names)...) }
	if result.DependsOn(types) {
		result = l.cel.compile(key, types)
	}
	if !l.size.add(result.size) || !l.size.addParts(result.tests) {
		return new(cel.Compiled)
	}
	if seen := l.cel.byNode[n]; len(seen) == 0 || seen[len(seen)-1] != result {
		l.cel.byNode[n], l.cel.lets.used = append(seen, result), append(l.cel.lets.used, result.Lets...)
	}
	if result.Failed && !isMarked(n) { // an alias may have led here before
		n.Faulty, n.Incomplete = result.Condition == nil, true
		for _, p := range result.Problems {
			span, notes := l.spanOfPlace(n, p.Place)
			l.log.Error(span, p.Fault, notes...)
		}
	}
	return result.Compiled
}

// actionsWith returns sorted lists that hold every action that can have one of some arguments. Looking
// only at those keeps thousands of wildcard selectors from each going through every action.
func (l *Lowered) actionsWith(arguments []string) [][]*lang.Action {
	if l.cel.byArgument == nil {
		l.cel.byArgument = map[string][]*lang.Action{}
		for _, a := range l.all {
			for _, t := range a.Arguments.Alternatives() {
				if !t.Closed {
					l.cel.open = append(l.cel.open, a)
				}
				for i := range t.Properties {
					name := t.Properties[i].Name
					l.cel.byArgument[name] = append(l.cel.byArgument[name], a)
				}
			}
		}
	}
	lists := [][]*lang.Action{l.cel.open}
	for _, name := range arguments {
		lists = append(lists, l.cel.byArgument[name])
	}
	return lists
}

// argumentTypes yields the type of each of r's actions, which is nil if it has none. Patterns
// choose from the sorted lists given.
func (r reader) argumentTypes(lists ...[]*lang.Action) iter.Seq[*argtype.Type] {
	return func(yield func(*argtype.Type) bool) {
		if r.action != nil {
			yield(r.action.Arguments)
			return
		}
		for _, list := range lists {
			for _, p := range r.patterns {
				for a := range matching(list, p) {
					if !yield(a.Arguments) {
						return
					}
				}
			}
		}
	}
}

// spanInCEL finds a finding's test, term or operand inside an expression.
func (l *Lowered) spanInCEL(n *tree.Node, f *lang.Finding) (diag.Span, []diag.Note) {
	results := l.cel.byNode[n]
	if len(results) == 0 {
		return n.Span(), nil
	}
	holder := max(slices.IndexFunc(results, func(r *celResult) bool { return len(results) == 1 || r.Holds(f.Test) }), 0)
	return l.spanOfPlace(n, results[holder].Find(f))
}

// spanOfPlace finds a part of the expression at n. For one in a let, a note leads back to n.
func (l *Lowered) spanOfPlace(n *tree.Node, at cel.Place) (diag.Span, []diag.Note) {
	if at.Let == "" {
		return n.Within(at.From, at.To), nil
	}
	return l.spanInLet(at), []diag.Note{{Message: strconv.Quote(at.Let) + " is used", Span: n.Span()}}
}
