package expr

import (
	"regexp"
	"sync"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

func add(arena *value.Arena, x []value.Value) value.Value {
	switch a, b := x[0], x[1]; {
	case a.Kind() == value.List && b.Kind() == value.List:
		return concatenate(arena, value.OfList(x))
	case a.Kind() == value.Duration:
		return shift(b, a, false)
	case b.Kind() == value.Duration:
		return shift(a, b, false)
	default:
		return addNumbers(a, b, false)
	}
}

func subtract(x []value.Value) value.Value {
	switch a, b := x[0], x[1]; {
	case b.Kind() == value.Duration:
		return shift(a, b, true)
	case a.Kind() == value.Time && b.Kind() == value.Time:
		if d := a.Time().Sub(b.Time()); b.Time().Add(d).Equal(a.Time()) { // Sub saturates
			return value.OfDuration(d)
		}
		return value.Value{}
	default:
		return addNumbers(a, b, true)
	}
}

func negate(x []value.Value) value.Value {
	if x[0].Kind() == value.Duration {
		return shift(value.OfDuration(0), x[0], true)
	}
	return addNumbers(value.OfInt(0), x[0], true)
}

// shift moves a timestamp or a duration forwards or backwards.
func shift(v, by value.Value, backwards bool) value.Value {
	switch d := by.Duration(); {
	case v.Kind() == value.Duration:
		if n := addNumbers(value.OfInt(int64(v.Duration())), value.OfInt(int64(d)), backwards); !n.IsZero() {
			return value.OfDuration(time.Duration(n.Int()))
		}
	case v.Kind() == value.Time && backwards:
		return value.OfTime(v.Time().Add(^d).Add(1)) // -d overflows for the lowest duration
	case v.Kind() == value.Time:
		return value.OfTime(v.Time().Add(d))
	}
	return value.Value{}
}

func timestamp(x []value.Value) value.Value {
	if t, ok := codec.ParseAnyTime(x[0].Text()); ok {
		return value.OfTime(t)
	}
	return value.Value{}
}

func checkTimestamp(operand value.Value) *fault.Fault {
	if operand.IsZero() || !timestamp([]value.Value{operand}).IsZero() {
		return nil
	}
	return fault.New(fault.InvalidValue, "%.80s is not a timestamp", operand).WithHelp(`write an RFC 3339 time with an offset, such as "2030-01-01T00:00:00Z"`)
}

// localTime reads a time that has no offset. It appends one, so a text that has its own offset fails to parse.
func localTime(x []value.Value) value.Value {
	if len(x[0].Text()) > len(time.RFC3339Nano) { // joining would copy it
		return value.Value{}
	}
	return timestamp([]value.Value{value.OfString(x[0].Text() + x[1].Text())})
}

var offsetSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`) })

func checkOffset(operand value.Value) *fault.Fault {
	const help = `write "Z" for UTC, or hours and minutes from it, such as "-05:00"`
	switch {
	case operand.IsZero():
		return fault.New(fault.UnsupportedExpression, "localTime takes only a literal offset").WithHelp(help)
	case !offsetSyntax().MatchString(operand.Text()):
		return fault.New(fault.InvalidValue, "%.80s is not an offset", operand).WithHelp(help)
	}
	return nil
}

func duration(x []value.Value) value.Value {
	if d, err := time.ParseDuration(x[0].Text()); err == nil {
		return value.OfDuration(d)
	}
	return value.Value{}
}

// durationSyntax leaves out the longer fractions, which time.ParseDuration would round.
var durationSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(\d+(\.\d{1,3})?(h|m|s|ms|us)|\d+ns)+$`) })

func checkDuration(operand value.Value) *fault.Fault {
	const help = `write hours, minutes and seconds, such as "24h" or "1h30m", up to 292 years`
	switch {
	case operand.IsZero():
		return fault.New(fault.UnsupportedExpression, "duration takes only a literal").WithHelp(help)
	case !durationSyntax().MatchString(operand.Text()) || duration([]value.Value{operand}).IsZero():
		return fault.New(fault.InvalidValue, "%.80s is not a duration", operand).WithHelp(help)
	}
	return nil
}
