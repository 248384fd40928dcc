package cel

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// macro is one way to call a macro that iterates.
type macro struct {
	name             string
	variables, parts int
	op               expr.Op // zero if it gives a list
}

var macros = []macro{
	{"all", 1, 1, expr.All}, {"all", 2, 1, expr.All},
	{"exists", 1, 1, expr.Exists}, {"exists", 2, 1, expr.Exists},
	{"exists_one", 1, 1, expr.ExistsOne}, {"exists_one", 2, 1, expr.ExistsOne},
	{"existsOne", 1, 1, expr.ExistsOne}, {"existsOne", 2, 1, expr.ExistsOne},
	{"filter", 1, 1, 0}, {"map", 1, 1, 0}, {"map", 1, 2, 0},
	{"transformList", 2, 1, 0}, {"transformList", 2, 2, 0},
}

// stepPrefix starts the name of a function that no expression can call.
const stepPrefix = "@"

// expand makes a comprehension whose step is one call that holds the macro's parts. It is never
// run, so it needs only to give the checker the right scopes and types.
func (m macro) expand(h parser.ExprHelper, target ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
	var names [2]string
	for i, variable := range args[:m.variables] {
		if names[i] = variable.AsIdent(); variable.Kind() != ast.IdentKind || i == 1 && names[0] == names[1] {
			return nil, h.NewError(variable.ID(), "an iteration variable must be a simple name of its own")
		}
	}
	start := h.NewLiteral(types.False)
	if m.op == 0 {
		start = h.NewIdent(emptyList)
	}
	step := h.NewCall(stepPrefix+m.name, args[m.variables:]...)
	return h.NewComprehensionTwoVar(target, names[0], names[1], h.AccuIdentName(), start, h.NewLiteral(types.True), step, h.NewAccuIdent()), nil
}

// macroOf returns the name and the operator of a comprehension's macro, and its parts.
func macroOf(e ast.Expr) (name string, op expr.Op, parts []ast.Expr) {
	step := e.AsComprehension().LoopStep().AsCall()
	name = strings.TrimPrefix(step.FunctionName(), stepPrefix)
	return name, macros[slices.IndexFunc(macros, func(m macro) bool { return m.name == name })].op, step.Args()
}

// binding is a macro's variable.
type binding struct {
	name string
	// lower gives its value where it is used, since the variables in a term are numbered by depth.
	lower func() (operand, bool)
}

// loop is a macro and what it iterates over.
type loop struct {
	ast.ComprehensionExpr
	list   operand // for an object, its keys
	isKeys bool
}

func (l *lowering) loop(e ast.Expr) (p loop, ok bool) {
	p.ComprehensionExpr = e.AsComprehension()
	name, _, _ := macroOf(e)
	over, ok := l.operand(p.IterRange())
	switch {
	case p.IterVar() == argsName || p.IterVar2() == argsName:
		at := l.wordAfter(l.tokenOf(e).From + 1)
		if p.IterVar() != argsName {
			at = l.wordAfter(l.wordAfter(at.To).To)
		}
		return p, l.failAt(Place{l.let, at}, unsupported("an element named args, which would hide the arguments,", "give it another name"))
	case !ok:
		return p, false
	case !over.mayBe(value.List) && !over.mayBe(value.Object):
		return p, l.failOn(over.site, fault.New(fault.TypeMismatch, "%s needs a list, not %s", name, over.describe()).WithHelp("write %s", usageOf(name)))
	}
	switch kind := l.collectionOf(over); {
	case kind == anObject:
		p.list, p.isKeys = keysOf(over), true
	case kind == listOrObject && !p.HasIterVar2():
		p.list = elementsOf(over)
	default:
		p.list = over
	}
	if p.list.term == nil {
		if _, problem := expr.NormalizeOperand(expr.In, p.list.literal); problem != nil {
			return p, l.failOn(over.site, problem)
		}
	}
	return p, true
}

// bind brings a loop's variables into scope, and returns the function that ends that scope.
func (l *lowering) bind(p loop, index, element operand, size int) (end func()) {
	source, outer := l.parsed, l.bindings
	first := func() (operand, bool) { return element, l.spend(size) }
	second := first
	switch {
	case !p.HasIterVar2():
	case p.isKeys:
		second = func() (operand, bool) {
			defer l.enter(source, outer)()
			object, ok := l.operand(p.IterRange())
			if !ok {
				return object, false
			}
			return l.step(p.IterRange(), object, element)
		}
	default:
		first = func() (operand, bool) { return index, true }
	}
	return l.enter(source, append(slices.Clip(outer), binding{p.IterVar2(), second}, binding{p.IterVar(), first}))
}

// enter switches to another expression, or to other variables, and returns the function that switches back.
func (l *lowering) enter(source *parsed, bindings []binding) (leave func()) {
	outerSource, outerBindings := l.parsed, l.bindings
	l.parsed, l.bindings = source, bindings
	return func() { l.parsed, l.bindings = outerSource, outerBindings }
}

// iterate lowers the parts of a loop that runs when a request is decided, and returns its list.
func (l *lowering) iterate(p loop, lowerParts func(element expr.Term)) expr.Term {
	list := p.list.term
	if list == nil {
		written := &expr.Composite{}
		for _, item := range p.list.literal.Items() {
			written.Items = append(written.Items, expr.Literal{Value: item})
		}
		list = written
	}
	l.ranges = append(slices.Clip(l.ranges), list)
	depth := len(l.ranges)
	end := l.bind(p, operand{term: expr.Index(depth)}, operand{term: expr.Var(depth)}, 0)
	lowerParts(expr.Var(depth))
	end()
	l.ranges = l.ranges[:depth-1]
	return list
}

func (l *lowering) quantifier(e ast.Expr) expr.Expr {
	_, op, parts := macroOf(e)
	p, ok := l.loop(e)
	switch {
	case !ok:
		return never
	case p.list.term == nil && op == expr.All:
		return l.unroll(p, expr.And, parts[0])
	case p.list.term == nil && op == expr.Exists:
		return l.unroll(p, expr.Or, parts[0])
	}
	test := expr.Expr{Op: op}
	test.Left = l.iterate(p, func(expr.Term) { test.Of = []expr.Expr{l.condition(parts[0])} })
	return l.placed(test, origin{test: l.at(p.IterRange())})
}

// unroll writes a quantifier over a literal out, element by element.
func (l *lowering) unroll(p loop, join expr.Op, body ast.Expr) expr.Expr {
	before := len(l.problems)
	var parts []expr.Expr
	for i, item := range p.list.literal.Items() {
		end := l.bind(p, operand{literal: value.OfInt(int64(i))}, operand{literal: item}, len(item.String()))
		parts = append(parts, l.condition(body))
		if end(); len(l.problems) > before || l.room < 0 {
			break
		}
	}
	return expr.Join(join, parts)
}

// mapping lowers filter, map and transformList.
func (l *lowering) mapping(e ast.Expr) (operand, bool) {
	name, _, parts := macroOf(e)
	p, ok := l.loop(e)
	if !ok {
		return operand{}, false
	}
	m, before := &expr.Map{}, len(l.problems)
	m.Over = l.iterate(p, func(element expr.Term) {
		if name == "filter" || len(parts) == 2 {
			m.Where, parts = new(l.condition(parts[0])), parts[1:]
		}
		if m.Yield = element; len(parts) > 0 {
			var yield operand
			yield, ok = l.operand(parts[0])
			m.Yield = yield.asTerm()
		}
	})
	return operand{term: m}, ok && len(l.problems) == before
}
