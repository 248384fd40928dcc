package argtype

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// The kinds that only an expression can give. No type of an input has them, not even Any.
const (
	timestamp = Kind(value.Time)
	duration  = Kind(value.Duration)
)

// call returns the type of a function's result.
func (c *checker) call(call *expr.Call, bound []typed) (typed, *Misfit) {
	f, operands := call.Func, make([]typed, len(call.Operands))
	for i, operand := range call.Operands {
		t, misfit := c.term(operand, bound)
		if misfit != nil {
			return t, misfit
		}
		if want := ShapeOf(f.Operands[i]); !t.overlaps(want) {
			problem := fault.New(fault.TypeMismatch, "%s is applied to something declared %s", cmp.Or(f.Symbol, f.Name), t.Shape).
				WithHelp("%s takes %s there", cmp.Or(f.Symbol, f.Name), want)
			if t.May(String) && want.Is(timestamp) {
				problem.WithHelp("arithmetic takes no text; if this is a time, write timestamp(%s)", operand)
			}
			return t, &Misfit{Fault: problem, Term: call, Fact: t.fact}
		}
		operands[i] = t
	}
	switch first := operands[0]; {
	case f.Symbol != "":
		return arithmetic(call, first, operands[len(operands)-1])
	case f.Name == "sum" && first.Element() != nil && !first.Element().May(Number):
		problem := fault.New(fault.TypeMismatch, "sum needs a list of numbers, but %s is declared %s", expr.Name(call.Operands[0]), first.describe()).
			WithHelp("pick the numbers out first, as in sum(args.items.map(item, item.price))")
		return first, &Misfit{Fault: problem, Term: call, Fact: first.fact}
	case f.Name == "keys":
		return listOf(typed{Shape: kindShape(String)}), nil
	case f.Name == "elements":
		return listOf(first.element().or(typed{Shape: kindShape(String)})), nil
	case f.Name == "flatten":
		outer := first.Element()
		others := slices.DeleteFunc(slices.Clone(outer), func(t *Type) bool { return t.Kind == Array })
		return listOf(first.as(append(others, outer.Element()...))), nil
	}
	return typed{Shape: ShapeOf(f.Result)}, nil
}

// samples has a value of each kind that arithmetic works on, so that the functions themselves
// can say which pairs they take, and what each gives.
var samples = []value.Value{value.OfInt(1), value.OfList([]value.Value{}), value.OfTime(time.Unix(0, 0)), value.OfDuration(time.Second)}

// arithmetic returns the type of an operator's result. For a unary operator, pass the operand as right too.
func arithmetic(call *expr.Call, left, right typed) (result typed, _ *Misfit) {
	for _, a := range samples {
		for _, b := range samples {
			if !left.May(KindOf(a)) || !right.May(KindOf(b)) {
				continue
			}
			switch v := call.Func.Apply([]value.Value{a, b}[:len(call.Operands)]...); {
			case v.Kind() == value.List:
				result = result.or(listOf(left.element().or(right.element())))
			case !v.IsZero():
				result = result.or(typed{Shape: Shape{typeOfLiteral(v)}})
			}
		}
	}
	if result.Shape == nil {
		problem := fault.New(fault.TypeMismatch, "%q does not apply to %s and %s", call.Func.Symbol, left.Shape, right.Shape).
			WithHelp(`use two numbers, two lists, or timestamps and durations, as in timestamp(args.start) + duration("24h")`)
		return result, &Misfit{Fault: problem, Term: call, Fact: cmp.Or(left.fact, right.fact)}
	}
	return result, nil
}
