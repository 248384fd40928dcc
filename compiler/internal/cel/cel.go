// Package cel lowers conditions written in CEL to the tree of package expr.
//
// The conditions of a policy differ mostly in their names and literals, and
// cel-go takes far longer over an expression than the rest of the compiler does.
// So an expression is cut into tokens and reduced to its shape, cel-go parses
// and type-checks each shape once, and the lowering reads that syntax tree
// together with the expression's own tokens. A sound expression is first cut at
// its && and ||, which leaves fewer shapes still.
//
// To cel-go, args is a map of values of any type. Schemas are checked later, on
// the lowered tree, by the code that checks suffix conditions.
package cel

import (
	"sync"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// Limits on one expression.
const (
	maxBytes  = 1 << 20
	maxTokens = 20_000 // a run of literals in an "in" list counts as one

	// A quantifier over a literal list, and == between conditions, are written out.
	// The result may be this many times as long as the expression, up to a size.
	maxGrowth  = 100
	maxWritten = 8 * maxBytes

	maxProblems = 100 // placing each in the source takes a pass over the expression
)

// Range is some bytes of an expression.
type Range struct{ From, To int }

// Problem is a fault and where in the expression it is.
type Problem struct {
	*fault.Fault
	Range
}

// Compiler remembers the shapes that it has seen. The zero value is ready, and
// safe for concurrent use.
type Compiler struct {
	mutex  sync.Mutex
	shapes map[string]*shape
}

// Compile lowers an expression. If there are problems, the tree is nil or has
// "false" for each faulty test, so that the others can still be checked. It has
// not been through [expr.Expr.Check].
func (c *Compiler) Compile(text string) (*expr.Expr, []Problem) {
	l := lowering{text: text}
	if l.scan() {
		if root := c.compose(l); root != nil {
			return root, nil
		}
	}
	root := c.lower(&l)
	return root, l.problems[:min(len(l.problems), maxProblems)]
}

// scan starts a lowering, and reports whether the text could be cut into tokens.
func (l *lowering) scan() bool {
	var problem *Problem
	if l.tokens, problem = scan(l.text); problem != nil {
		l.problems = []Problem{*problem}
	}
	l.room = min(maxGrowth*len(l.text), maxWritten)
	return problem == nil
}

// lower reads a scanned expression as one shape.
func (c *Compiler) lower(l *lowering) *expr.Expr {
	if l.problems != nil {
		return nil
	}
	l.shape = c.shapeOf(l.text, l.tokens)
	if problem := l.syntaxProblem(); problem != nil {
		l.problems = []Problem{*problem}
		return nil
	}
	root := l.condition(l.shape.root)
	if l.room < 0 {
		problem := tooLarge("written out, the expression is over %d times as long, or over %d MiB", maxGrowth, maxWritten>>20)
		l.problems = []Problem{{problem, Range{0, len(l.text)}}}
		return nil
	}
	if l.shape.typeError != "" && l.problems == nil {
		l.fail(l.shape.root, fault.New(fault.TypeMismatch, "the types in this expression do not agree: %s", l.shape.typeError).
			WithHelp("compare values of one type"))
	}
	return &root
}

func tooLarge(format string, limits ...any) *fault.Fault {
	return fault.New(fault.LimitExceeded, format, limits...).WithHelp(`split it into several rules, or list values after "in"`)
}
