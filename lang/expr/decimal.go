package expr

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Arithmetic takes a number for the decimal that JSON spells it as, and gives the exact result
// or none. Operands and results are 64-bit integers, or fractions of at most maxPlaces places.
const maxPlaces = 18

// decimal is digits × 10^-places.
type decimal struct {
	digits int64
	places int
}

var powersOfTen = func() (powers [maxPlaces + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// A float holds any integer below this exactly, and dividing that by a power of ten rounds correctly.
const shortDigits = 1e15

// decimalOf reports false unless v is a number that arithmetic takes.
func decimalOf(v value.Value) (decimal, bool) {
	if v.Kind() == value.Int {
		return decimal{v.Int(), 0}, true
	}
	if v.Kind() != value.Float || v.IsUndeclaredFraction() || v.IsLarge() {
		return decimal{}, false
	}
	f := v.Float()
	for places := 1; places <= maxPlaces; places++ { // several times quicker than printing a price
		scale := float64(powersOfTen[places])
		digits := math.RoundToEven(f * scale)
		if math.Abs(digits) >= shortDigits {
			return printedDecimal(f)
		}
		if digits/scale == f {
			return decimal{int64(digits), places}, true
		}
	}
	return decimal{}, false
}

func printedDecimal(f float64) (d decimal, ok bool) {
	var space [48]byte
	printed := strconv.AppendFloat(space[:0], math.Abs(f), 'f', -1, 64)
	for _, c := range printed {
		if c != '.' {
			d.digits = d.digits*10 + int64(c-'0')
		}
	}
	if d.places = len(printed) - 1 - bytes.IndexByte(printed, '.'); f < 0 {
		d.digits = -d.digits
	}
	return d, d.places <= maxPlaces
}

// numberOf returns ±(high × 2^64 + low) × 10^-places. It is absent if no value is exactly that.
func numberOf(negative bool, high, low uint64, places int) value.Value {
	for ; places > 0; places-- {
		quotient, remainder := low/10, low%10
		if high != 0 {
			quotient, remainder = bits.Div64(high%10, low, 10)
		}
		if remainder != 0 {
			break
		}
		high, low = high/10, quotient
	}
	d := decimal{int64(low), places}
	if negative {
		d.digits = -d.digits
	}
	switch {
	case high != 0 || places > maxPlaces || low != 0 && (d.digits < 0) != negative:
		return value.Value{}
	case places == 0:
		return value.OfInt(d.digits)
	case low < shortDigits:
		v, _ := value.OfFloat(float64(d.digits) / float64(powersOfTen[places]))
		return v
	}
	var space [32]byte
	text := string(strconv.AppendInt(append(strconv.AppendInt(space[:0], d.digits, 10), 'e'), int64(-places), 10))
	if v, err := value.ParseNumber(text); err == nil && v.IsWrittenAs(text) {
		return v
	}
	return value.Value{}
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func multiply(x []value.Value) value.Value {
	a, okA := decimalOf(x[0])
	b, okB := decimalOf(x[1])
	if !okA || !okB {
		return value.Value{}
	}
	high, low := bits.Mul64(magnitude(a.digits), magnitude(b.digits))
	return numberOf((a.digits < 0) != (b.digits < 0), high, low, a.places+b.places)
}

// total is a sum of numbers, times 10^places, as a signed integer of 192 bits. No list is long
// enough to overflow it, so the order of its terms does not matter.
type total struct {
	top, high, low uint64
	places         int
	invalid        bool
}

func (t *total) add(v value.Value, subtracts bool) {
	d, ok := decimalOf(v)
	if !ok {
		t.invalid = true
		return
	}
	if d.places > t.places {
		scale := uint64(powersOfTen[d.places-t.places])
		lowCarry, low := bits.Mul64(t.low, scale)
		highCarry, high := bits.Mul64(t.high, scale)
		high, carry := bits.Add64(high, lowCarry, 0)
		t.top, t.high, t.low, t.places = t.top*scale+highCarry+carry, high, low, d.places
	}
	var term total
	term.high, term.low = bits.Mul64(magnitude(d.digits), uint64(powersOfTen[t.places-d.places]))
	if (d.digits < 0) != subtracts {
		term.negate()
	}
	var carry uint64
	t.low, carry = bits.Add64(t.low, term.low, 0)
	t.high, carry = bits.Add64(t.high, term.high, carry)
	t.top += term.top + carry
}

func (t *total) negate() {
	var borrow uint64
	t.low, borrow = bits.Sub64(0, t.low, 0)
	t.high, borrow = bits.Sub64(0, t.high, borrow)
	t.top = -t.top - borrow
}

// finish returns the sum, which is absent if a term was no number or no value is exactly that.
func (t *total) finish() value.Value {
	negative := int64(t.top) < 0
	if negative {
		t.negate()
	}
	if t.invalid || t.top != 0 {
		return value.Value{}
	}
	return numberOf(negative, t.high, t.low, t.places)
}

// addNumbers returns a + b, or a - b.
func addNumbers(a, b value.Value, subtracts bool) value.Value {
	var t total
	t.add(a, false)
	t.add(b, subtracts)
	return t.finish()
}

func sum(x []value.Value) value.Value {
	var t total
	for _, item := range x[0].Items() {
		t.add(item.Within(x[0]), false)
	}
	return t.finish()
}
