package argschema

import (
	"math"
	"strconv"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// number reads a limit. Generators write the range of a uint64 or a float64,
// so a limit beyond 64 bits is no error, and is cut to the nearest int64.
func (w *lowering) number(e tree.Entry) (v value.Value, wasCut bool) {
	v, problem := e.Value.Scalar()
	switch f, _ := strconv.ParseFloat(e.Value.Text, 64); {
	case problem == nil && !v.IsLarge():
	case f >= math.MaxInt64:
		return value.OfInt(math.MaxInt64), true
	case f <= math.MinInt64:
		return value.OfInt(math.MinInt64), true
	case w.author == Policy || e.Value.Ambiguous:
		w.fail(e.Span(), problem)
	}
	return v, false
}

func (w *lowering) bound(b *branch, n *tree.Node, e tree.Entry) {
	inclusive, exclusive, sign := &b.Maximum, &b.Below, -1
	plain, flag := "maximum", "exclusiveMaximum"
	if strings.HasSuffix(e.Key.Text, "inimum") {
		inclusive, exclusive, sign = &b.Minimum, &b.Above, +1
		plain, flag = "minimum", "exclusiveMinimum"
	}
	if isDraft4Flag(e) {
		if n.Get(plain) == nil && w.author == Policy {
			w.fail(e.Key.Span(), fault.New(fault.MissingKey, "a boolean %s needs %s beside it", flag, plain).WithHelp("write the number itself here"))
		}
		return
	}
	v, isInexact := w.number(e)
	if isInexact && !w.literal {
		v, isInexact = largeBound(e.Value)
	}
	switch {
	case isInexact && !v.IsLarge() && isOutward(v, sign): // the bound excludes no integer
	case math.Abs(v.Float()) == math.MaxFloat64 && isOutward(v, sign): // the bound excludes no number
	case isInexact || e.Key.Text == flag || isTrue(n.Get(flag)):
		*exclusive = v
	default:
		*inclusive = v
	}
}

// isOutward reports whether a lower (+1) bound is negative, or an upper (-1) one positive.
func isOutward(bound value.Value, sign int) bool { return (bound.Float() > 0) != (sign > 0) }

// largeBound returns the number nearest to a bound that is beyond 64 bits. If it is not
// exactly the bound, it may lie on either side, and must itself be refused.
func largeBound(n *tree.Node) (v value.Value, isInexact bool) {
	if v, problem := n.Scalar(); problem == nil {
		return v, false
	}
	f, _ := strconv.ParseFloat(n.Text, 64)
	size := min(max(math.Abs(f), math.Nextafter(1<<63, math.MaxFloat64)), math.MaxFloat64)
	v, _ = value.OfFloat(math.Copysign(size, f))
	return v, true
}

func (w *lowering) length(b *branch, e tree.Entry) {
	v, _ := w.number(e)
	switch count := v.Int(); {
	case v.IsZero():
	case count < 0: // beyond 64 bits, so the library has not seen it
		w.report(mistake{keyword: e.Key.Text, Entry: e})
	case e.Key.Text == "minLength":
		b.MinLength = count
	case e.Key.Text == "minItems":
		b.MinItems = count
	case e.Key.Text == "minProperties":
		b.MinMembers = count
	case e.Key.Text == "maxLength":
		b.MaxLength = &count
	case e.Key.Text == "maxItems":
		b.MaxItems = &count
	default:
		b.MaxMembers = &count
	}
}

// numberLimits copies the bounds of b to t, one at each end, and reports whether
// they leave room for a number.
func numberLimits(t *argtype.Type, b *branch) bool {
	t.Minimum, t.Above = oneBound(b.Minimum, b.Above, +1, t.Kind)
	t.Maximum, t.Below = oneBound(b.Maximum, b.Below, -1, t.Kind)
	if t.Kind != argtype.Integer || b.MultipleOf.Int() != 1 {
		t.MultipleOf = b.MultipleOf
	}
	return !isAbove(t, t)
}

// oneBound keeps the tighter of an inclusive and an exclusive bound, which are
// lower (+1) or upper (-1) ones. An integer's is whole and inclusive.
func oneBound(inclusive, exclusive value.Value, sign int, kind argtype.Kind) (value.Value, value.Value) {
	var none value.Value
	bound := tighter(exclusive, inclusive, sign)
	isExclusive := !exclusive.IsZero() && value.Equal(bound, exclusive)
	next := bound.Int() + int64(sign)
	switch {
	case kind == argtype.Integer && bound.IsLarge() && isOutward(bound, sign):
		return none, none
	case kind == argtype.Integer && bound.IsLarge() && sign > 0:
		return none, value.OfInt(math.MaxInt64)
	case kind == argtype.Integer && bound.IsLarge():
		return none, value.OfInt(math.MinInt64)
	case kind == argtype.Integer && bound.Kind() == value.Float:
		return value.OfInt(int64(sign) * int64(math.Ceil(float64(sign)*bound.Float()))), none
	case !isExclusive:
		return bound, none
	case kind == argtype.Integer && (next > bound.Int()) == (sign > 0): // unless it overflowed
		return value.OfInt(next), none
	}
	return none, bound
}

// isAbove reports whether the lower bound of a leaves out every number that the
// upper bound of b lets in.
func isAbove(a, b *argtype.Type) bool {
	low, high := tighter(a.Minimum, a.Above, +1), tighter(b.Maximum, b.Below, -1)
	if low.IsZero() || high.IsZero() {
		return false
	}
	order := value.Compare(low, high)
	return order > 0 || order == 0 && (!a.Above.IsZero() || !b.Below.IsZero())
}

// isLonger reports whether a least length is past an optional greatest one.
func isLonger(least int64, most *int64) bool { return most != nil && least > *most }
