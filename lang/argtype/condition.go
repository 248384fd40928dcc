package argtype

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Misfit is a part of an expression that does not fit the types of its inputs.
type Misfit struct {
	*fault.Fault
	Test    *expr.Expr  // nil for a part of a formula that is in no test
	Term    expr.Term   // the term at fault, if it is one
	Operand value.Value // the literal at fault, if it is one
	Fact    string      // the fact whose declaration is involved, if any
	// NeverTrue says that no arguments of the type pass Test. Some misfits do
	// not go that far, such as one wrong value in an "in" list.
	NeverTrue bool
}

// Fit is [Inputs.Fit] for arguments of type t, whatever the facts are.
func (t *Type) Fit(e *expr.Expr) []Misfit { return Inputs{Args: t}.Fit(e) }

// Fit type-checks a condition that [expr.Expr.Check] accepts.
func (in Inputs) Fit(e *expr.Expr) []Misfit {
	c := checker{Inputs: in}
	c.condition(e, nil)
	return c.found
}

// FitFormula type-checks a formula that [expr.Formula.Check] accepts. Unless want is empty, the
// formula must be able to give a value of that shape.
func (in Inputs) FitFormula(f *expr.Formula, want Shape) []Misfit {
	c := checker{Inputs: in}
	t, misfit := c.term(f.Term, nil)
	if misfit != nil {
		return append(c.found, *misfit)
	}
	if want != nil && !t.canBe(want) {
		problem := fault.New(fault.TypeMismatch, "this gives %s, but here it must be %s", t.describe(), want.describe()).
			WithHelp("change the expression or the declared type")
		return append(c.found, Misfit{Fault: problem, Fact: t.fact})
	}
	return c.found
}

// canBe compares the kinds of two shapes, and the kinds of their elements.
func (s Shape) canBe(want Shape) bool {
	return slices.ContainsFunc(want, func(t *Type) bool {
		return s.May(t.Kind) && (t.Kind != Array || s.Element() == nil || s.Element().overlaps(Shape{t}.Element()))
	})
}

// describe is String with the kinds of the elements.
func (s Shape) describe() string {
	if element := s.Element(); s.Is(Array) && element != nil && !element.Is(Any) {
		return strings.Replace(s.String(), Array.String(), "array of "+element.String(), 1)
	}
	return s.String()
}

func (c *checker) condition(e *expr.Expr, bound []typed) {
	if c.skipsConditions {
		return
	}
	var left, right typed
	var misfit *Misfit
	if expr.IsComputed(e.Left) {
		left, misfit = c.term(e.Left, bound)
	}
	if misfit == nil && expr.IsComputed(e.Right) {
		right, misfit = c.term(e.Right, bound)
	}
	if misfit == nil {
		if operand, problem := fitOperands(e, left, right); problem != nil {
			misfit = &Misfit{Fault: problem, Operand: operand, Fact: cmp.Or(left.fact, right.fact)}
		}
	}
	if misfit != nil {
		c.Facts.adviseOnKeys(misfit, e.Left, e.Right)
		misfit.Test, misfit.NeverTrue = e, misfit.Code != fault.PrincipalCondition && isNeverTrue(e, left.Shape, misfit.Operand)
		c.found = append(c.found, *misfit)
		return
	}
	if e.Op.IsQuantifier() {
		bound = append(slices.Clip(bound), left.element())
	}
	for i := range e.Of {
		c.condition(&e.Of[i], bound)
	}
}

// adviseOnKeys replaces the help if a term reads a table without its key, or a single value as a table.
func (facts Facts) adviseOnKeys(misfit *Misfit, terms ...expr.Term) {
	for _, term := range terms {
		_, steps := expr.Split(term)
		if len(steps) < 2 || misfit.Fact == "" || expr.FactOf(term) != misfit.Fact || misfit.Code != fault.TypeMismatch {
			continue
		}
		switch f, name := facts[misfit.Fact], expr.LiteralOf(steps[1]).Text(); {
		case f.Shape == expr.Table && f.Type != nil && f.Type.Property(name) != nil:
			misfit.WithHelp("%s is a table, so name the entry first, as in facts.%[1]s[args.id].%s", misfit.Fact, name)
		case f.Shape == expr.Single && expr.IsComputed(steps[1]) && f.Type != nil && f.Type.Closed:
			misfit.WithHelp("%s holds one value; for a table, use keep: latest and give each from entry a key", misfit.Fact)
		}
	}
}

// isNeverTrue reports whether no value can pass a test that misfits, given the literal that is to blame.
func isNeverTrue(e *expr.Expr, left Shape, operand value.Value) bool {
	switch {
	case operand.IsZero() || e.Op == expr.Eq || expr.IsComputed(e.Right):
		return true
	case e.Op == expr.In:
		return !slices.ContainsFunc(e.Literal().Items(), func(item value.Value) bool { return fitLiteral(expr.Eq, e.Left, left, item) == nil })
	}
	return !left.May(KindOf(operand))
}

// fitOperands returns the fault in one test and the literal, if any, to blame.
func fitOperands(e *expr.Expr, first, second typed) (value.Value, *fault.Fault) {
	left, right := first.allowingDecimals(), second.Shape
	switch e.Op {
	case expr.Eq, expr.Neq, expr.Gt, expr.Gte, expr.Lt, expr.Lte:
		if expr.IsComputed(e.Right) {
			return value.Value{}, fitTerms(e, left, right)
		}
		return e.Literal(), fitLiteral(e.Op, e.Left, left, e.Literal())
	case expr.In:
		return fitIn(e, left, right, second.element().allowingDecimals())
	case expr.HasKey:
		if !right.May(Object) && expr.IsComputed(e.Right) {
			return value.Value{}, need(false, expr.In, "an object or a table", e.Right, right)
		}
		if expr.IsComputed(e.Left) {
			return value.Value{}, need(left.May(String) || second.isTable && left.May(Integer), expr.In, "a key", e.Left, left)
		}
		_, problem := second.step(e.Left, Shape{typeOfLiteral(e.Literal())})
		return e.Literal(), problem
	case expr.All, expr.Exists, expr.ExistsOne:
		return value.Value{}, need(left.May(Array), e.Op, "a list", e.Left, left)
	case expr.Under, expr.HasSegment:
		if expr.IsComputed(e.Right) && !right.May(String) {
			return value.Value{}, need(false, e.Op, "one directory", e.Right, right)
		}
		isPath := left.May(String) || left.Element().May(String)
		return value.Value{}, need(isPath, e.Op, "a path or a list of paths", e.Left, left)
	case expr.StartsWith, expr.EndsWith, expr.Contains, expr.Matches:
		if expr.IsComputed(e.Left) && !left.May(String) {
			problem := need(false, e.Op, "a string", e.Left, left)
			if e.Op == expr.Contains && left.May(Array) {
				problem.WithHelp("to look in a list, write %s in %s", e.Right, e.Left)
			}
			return value.Value{}, problem
		}
		return value.Value{}, need(!expr.IsComputed(e.Right) || right.May(String), e.Op, "a string", e.Right, right)
	}
	return value.Value{}, nil
}

// allowingDecimals adds Number to a shape that allows anything, unless the value may come from the
// arguments. Only a fraction in the arguments needs a schema before conditions can compare it.
func (t typed) allowingDecimals() Shape {
	if t.Is(Any) && !t.fromArgs {
		return append(slices.Clip(t.Shape), &Type{Kind: Number})
	}
	return t.Shape
}

func need(ok bool, op any, what string, term expr.Term, shape Shape) *fault.Fault {
	if ok {
		return nil
	}
	return fault.New(fault.TypeMismatch, "%s needs %s, but %s is declared %s", op, what, expr.Name(term), shape).
		WithHelp("change the test or the schema")
}

func fitIn(e *expr.Expr, left, right, element Shape) (value.Value, *fault.Fault) {
	switch {
	case !expr.IsComputed(e.Right):
		for _, item := range e.Literal().Items() {
			if problem := fitLiteral(expr.Eq, e.Left, left, item); problem != nil {
				return item, problem
			}
		}
		return value.Value{}, nil
	case !right.May(Array):
		return value.Value{}, need(false, e.Op, "a list", e.Right, right)
	case expr.IsComputed(e.Left):
		return value.Value{}, fitTerms(e, left, element)
	}
	return e.Literal(), fitLiteral(expr.Eq, e.Right, element, e.Literal())
}

func fitTerms(e *expr.Expr, left, right Shape) *fault.Fault {
	for kind := Null; kind <= duration; kind++ {
		if left.May(kind) && right.May(kind) && (kind == Number || kind == String || kind > Object || !e.Op.IsOrdering()) {
			return nil
		}
	}
	help := "compare values of one type"
	if left.Is(timestamp) || right.Is(timestamp) {
		help = "read a time from its text, as in timestamp(args.start) > now"
	}
	return fault.New(fault.TypeMismatch, "%s (%s) cannot be compared with %s (%s)", expr.Name(e.Left), left, expr.Name(e.Right), right).WithHelp("%s", help)
}

func fitLiteral(op expr.Op, term expr.Term, shape Shape, literal value.Value) *fault.Fault {
	kind := KindOf(literal)
	switch {
	case kind == Null && op == expr.Neq: // a way to ask whether it is there
		return nil
	case !shape.May(kind):
		return fault.New(fault.TypeMismatch, "%s is declared %s, but this is %s", expr.Name(term), shape, literal.Kind()).
			WithHelp("write a value of the declared type; quotes make a string")
	case kind == Number && !shape.Is(Number):
		return fault.New(fault.TypeMismatch, "%s is a decimal, but %s is not declared a number", literal, expr.Name(term)).
			WithHelp("use an integer in minor units, or declare the argument with type: number")
	case op.IsOrdering() || shape.canEqual(literal, new(answers)):
		return nil
	case kind == Array || kind == Object:
		return fault.New(fault.TypeMismatch, "%s can never equal %s: a part of it does not fit the schema", expr.Name(term), literal).
			WithHelp("write only declared members, and values of their types")
	}
	var allowed []string
	for _, t := range shape {
		for _, item := range t.Enum.Items() {
			if item.Kind() == value.String {
				allowed = append(allowed, item.Text())
			}
		}
	}
	return fault.New(fault.TypeMismatch, "%s is not one of the values that %s can have", literal, expr.Name(term)).
		WithHelp("use a value from its enum").WithCandidates(literal.Text(), allowed)
}

// canEqual goes by kinds, enums and the names of members, at every depth. Bounds
// are left to analysis.
func (s Shape) canEqual(literal value.Value, known *answers) bool {
	return slices.ContainsFunc(s, func(t *Type) bool {
		return t.Kind.Holds(KindOf(literal)) && t.lists(literal) && known.once(t, literal, func() bool {
			return !slices.ContainsFunc(literal.Items(), func(item value.Value) bool { return !Shape{t}.Element().canEqual(item, known) }) &&
				!slices.ContainsFunc(literal.Members(), func(m value.Member) bool { return !Shape{t}.Member(m.Key).canEqual(m.Value, known) })
		})
	})
}
