package cel

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// lowering is the state of translating one expression.
type lowering struct {
	scope     Scope
	isFormula bool

	*parsed  // the expression, or the let that is being written out
	bindings []binding

	ranges      []expr.Term // what the enclosing loops iterate, outermost first
	depth       int         // of values inside values
	tooDeep     bool        // depth passed its limit, which also ends the room
	room, spent int         // roughly how many more bytes may be written out, and in the end how many were
	problems    []Problem   // with a nil fault for the use of a faulty let
	questions   []question

	places *places // nil unless positions are being recorded
}

// site is a node of the expression or of a let.
type site struct {
	source *parsed
	node   ast.Expr
}

func (l *lowering) at(e ast.Expr) site { return site{l.parsed, e} }

func (s site) place() Place { return Place{s.source.let, s.source.rangeOf(s.node)} }

// fail records a problem, and returns false.
func (l *lowering) fail(e ast.Expr, problem *fault.Fault) bool { return l.failOn(l.at(e), problem) }

func (l *lowering) failOn(s site, problem *fault.Fault) bool { return l.failAt(s.place(), problem) }

func (l *lowering) failAt(at Place, problem *fault.Fault) bool {
	l.problems = append(l.problems, Problem{problem, at})
	return false
}

// spend reports whether there is room for n more bytes.
func (l *lowering) spend(n int) bool {
	l.room -= n
	return l.room >= 0
}

// never is the condition that is always false. It also replaces a test that has an error.
var never = expr.Expr{Op: expr.Never}

func truthValue(holds bool) expr.Expr {
	if holds {
		return expr.Expr{Op: expr.Always}
	}
	return never
}

// isCondition reports whether e is a test or a combination of tests, as opposed
// to a value.
func (l *lowering) isCondition(e ast.Expr) bool {
	switch e.Kind() {
	case ast.SelectKind:
		return e.AsSelect().IsTestOnly()
	case ast.CallKind:
		return opOf(e.AsCall()) != 0
	case ast.ComprehensionKind:
		_, op, _ := macroOf(e)
		return op != 0
	}
	named := l.letOf(e)
	return named != nil && named.source != nil && named.isCondition
}

// opOf returns the operator of a call, or zero if it is not one of ours.
func opOf(call ast.CallExpr) expr.Op {
	name, arguments := call.FunctionName(), len(call.Args())
	if call.IsMemberFunction() {
		if arguments != 1 {
			return 0
		}
		return methods[name]
	}
	if op := functions[name]; op == expr.Not || op == expr.And || op == expr.Or || arguments == 2 {
		return op
	}
	return 0
}

var (
	methods   = map[string]expr.Op{"startsWith": expr.StartsWith, "endsWith": expr.EndsWith, "contains": expr.Contains, "matches": expr.Matches}
	functions = map[string]expr.Op{
		operators.LogicalAnd: expr.And, operators.LogicalOr: expr.Or, operators.LogicalNot: expr.Not,
		operators.Equals: expr.Eq, operators.NotEquals: expr.Neq, operators.In: expr.In,
		operators.Less: expr.Lt, operators.LessEquals: expr.Lte, operators.Greater: expr.Gt, operators.GreaterEquals: expr.Gte,
		"under": expr.Under, "hasSegment": expr.HasSegment, "matches": expr.Matches,
	}

	// What a comparison becomes when it is negated, and when its sides are swapped.
	opposite = [...]expr.Op{expr.Eq: expr.Neq, expr.Neq: expr.Eq, expr.Gt: expr.Lte, expr.Gte: expr.Lt, expr.Lt: expr.Gte, expr.Lte: expr.Gt}
	mirrored = [...]expr.Op{expr.Eq: expr.Eq, expr.Neq: expr.Neq, expr.Gt: expr.Lt, expr.Gte: expr.Lte, expr.Lt: expr.Gt, expr.Lte: expr.Gte}
)

func (l *lowering) condition(e ast.Expr) expr.Expr {
	switch {
	case !l.spend(1):
		return never
	case !l.isCondition(e):
		return l.flag(e, true)
	case e.Kind() == ast.IdentKind:
		source := l.letOf(e).source
		defer l.enter(source, nil)()
		return l.condition(source.root)
	case e.Kind() == ast.ComprehensionKind:
		return l.quantifier(e)
	case e.Kind() == ast.SelectKind:
		switch field, ok := l.selection(e); {
		case ok && field.term != nil:
			return l.placed(expr.Expr{Op: expr.Has, Left: field.term}, origin{test: l.at(e)})
		case ok:
			return truthValue(true)
		}
		return never
	}
	op, nodes := opOf(e.AsCall()), operandsOf(e.AsCall())
	switch {
	case op == expr.Not:
		return l.negation(nodes[0])
	case op == expr.And || op == expr.Or:
		parts := make([]expr.Expr, len(nodes))
		for i, node := range nodes {
			parts[i] = l.condition(node)
		}
		return expr.Join(op, parts)
	case op.IsEquality() && (l.isCondition(nodes[0]) || l.isCondition(nodes[1])):
		return l.equivalence(nodes[0], nodes[1], op == expr.Eq)
	case op.IsOrdering() && slices.ContainsFunc(nodes, l.isCondition):
		l.fail(nodes[slices.IndexFunc(nodes, l.isCondition)],
			unsupported("ordering the result of a test", "join tests with && and ||, as in args.a < args.b && args.b < args.c"))
		return never
	}
	return l.test(e, op, nodes[0], nodes[1])
}

// flag lowers a value that stands where a condition should, to a test that it is
// the wanted boolean.
func (l *lowering) flag(e ast.Expr, want bool) expr.Expr {
	switch o, ok := l.operand(e); {
	case !ok:
	case o.literal.Kind() == value.Bool:
		return truthValue(o.literal.Bool() == want)
	case o.mayBe(value.Bool):
		return l.placed(expr.Expr{Op: expr.Eq, Left: o.term, Right: expr.Literal{Value: value.OfBool(want)}}, origin{test: l.at(e)})
	default:
		help := "compare it with something"
		if o.literal.Kind() == value.String && e == l.root {
			help = "remove the inner quotes: YAML's own are enough"
		}
		l.fail(e, fault.New(fault.TypeMismatch, "a condition is true or false, but this is %s", o.describe()).WithHelp("%s", help))
	}
	return never
}

// negation turns !(a < b) into a >= b, and !a into a == false, so that the bundle is the
// same as with suffix conditions. Each pair is unknown for the same requests.
func (l *lowering) negation(e ast.Expr) expr.Expr {
	if !l.isCondition(e) {
		return l.flag(e, false)
	}
	before := len(l.problems)
	inner := l.condition(e)
	if len(l.problems) > before && inner.Op == expr.Never {
		return never
	}
	result := negated(inner)
	if l.places != nil && inner.Op.IsComparison() {
		l.places.origins[keyOf(l.ranges, &result)] = l.places.origins[keyOf(l.ranges, &inner)]
	}
	return result
}

func negated(e expr.Expr) expr.Expr {
	switch {
	case e.Op == expr.Not:
		return e.Of[0]
	case e.Op == expr.Always || e.Op == expr.Never:
		return truthValue(e.Op == expr.Never)
	case e.Op.IsComparison():
		e.Op = opposite[e.Op]
		return e
	}
	return expr.Expr{Op: expr.Not, Of: []expr.Expr{e}}
}

// equivalence lowers == or != between two conditions.
func (l *lowering) equivalence(a, b ast.Expr, same bool) expr.Expr {
	side := func(e ast.Expr, holds bool) expr.Expr {
		if holds {
			return l.condition(e)
		}
		return l.negation(e)
	}
	if a.Kind() == ast.LiteralKind {
		a, b = b, a
	}
	before := len(l.problems)
	if b.Kind() == ast.LiteralKind {
		return side(a, (l.condition(b).Op == expr.Always) == same)
	}
	first := expr.Join(expr.And, []expr.Expr{side(a, true), side(b, same)})
	if len(l.problems) > before {
		return first
	}
	return expr.Join(expr.Or, []expr.Expr{first, expr.Join(expr.And, []expr.Expr{side(a, false), side(b, !same)})})
}
