package expr

import (
	"slices"
	"unicode/utf8"

	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/internal/address"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Functions holds every function that a condition can call. The compiler, the bundle
// format, the evaluator, the analysis and explain all work from this table. Programs
// must not change it.
var Functions = []*Func{
	Size,
	{
		Name: "host", Usage: "host(args.URL)", Operands: []Type{text}, Result: text,
		Eval:    func(x []value.Value) value.Value { return textOrAbsent(address.Host(x[0].Text())) },
		Meaning: NameInText, Example: address.WithHost,
	},
	{
		Name: "domain", Usage: "domain(args.ADDRESS)", Operands: []Type{text}, Result: text,
		Eval:    func(x []value.Value) value.Value { return textOrAbsent(address.Domain(x[0].Text())) },
		Meaning: NameInText, Example: address.WithDomain,
	},
	{
		Name: "urlHost", Usage: "urlHost(args.URL)", Operands: []Type{text}, Result: text,
		Eval:    func(x []value.Value) value.Value { return textOrAbsent(address.URLHost(x[0].Text())) },
		Meaning: NameInText, Example: address.WithHost,
	},
	{
		Name: "mentions", Usage: "mentions(facts.TEXT, args.NAME)", Operands: []Type{text, {value.String, value.Int, value.Float}}, Result: Type{value.Bool},
		Eval: func(x []value.Value) value.Value { return value.OfBool(mentions(x[0].Text(), x[1])) },
	},
	{Name: "add", Symbol: "+", Usage: "args.A + args.B", Operands: []Type{addable, addable}, Result: addable, build: add},
	{Name: "subtract", Symbol: "-", Usage: "args.A - args.B", Operands: []Type{quantity, quantity}, Result: quantity, Eval: subtract},
	{Name: "multiply", Symbol: "*", Usage: "args.A * args.B", Operands: []Type{number, number}, Result: number, Eval: multiply},
	{Name: "negate", Symbol: "-", Usage: "-args.NAME", Operands: []Type{signed}, Result: signed, Eval: negate},
	{Name: "sum", Usage: "sum(args.LIST)", Operands: []Type{list}, Result: number, Eval: sum},
	{Name: "flatten", Usage: "args.LIST.flatten()", Method: true, Operands: []Type{list}, Result: list, build: flatten},
	{Name: "keys", Usage: "keys(args.MAP)", Operands: []Type{{value.Object}}, Result: list, build: elements},
	{Name: "elements", Usage: "elements(result)", Operands: []Type{{value.List, value.Object}}, Result: list, build: elements},
	{
		Name: "timestamp", Usage: "timestamp(args.TIME)", Operands: []Type{text}, Result: Type{value.Time},
		Eval: timestamp, checkLiteral: checkTimestamp,
	},
	{
		Name: "localTime", Usage: `localTime(args.TIME, "-05:00")`, Operands: []Type{text, text}, Result: Type{value.Time},
		Eval: localTime, checkLiteral: checkOffset,
	},
	{
		Name: "duration", Usage: `duration("24h")`, Operands: []Type{text}, Result: Type{value.Duration},
		Eval: duration, checkLiteral: checkDuration,
	},
	JoinPath,
}

// Size counts the characters of a string, the elements of a list or the members of an object.
var Size = &Func{
	Name: "size", Usage: "size(args.NAME)", Method: true,
	Operands: []Type{{value.String, value.List, value.Object}}, Result: Type{value.Int},
	Eval: func(x []value.Value) value.Value {
		return value.OfInt(int64(utf8.RuneCountInString(x[0].Text()) + len(x[0].Items()) + len(x[0].Members())))
	},
	Meaning: Length,
}

// Func is a function that a condition can call.
type Func struct {
	Name string
	// Usage shows a call, for error messages.
	Usage    string
	Operands []Type
	Result   Type
	// Method says that CEL may also write the call as first.name(others).
	Method bool
	// Symbol is set for an operator, which CEL writes between its operands and never by Name.
	Symbol string
	// Eval is given operands of the declared types, and returns an absent value if there is
	// no certain result. It must be pure, take linear time, and not keep the slice. Call it
	// through [Func.Apply], since a function that builds a list has none.
	Eval func(operands []value.Value) value.Value
	// build takes the place of Eval for a function that may give a new list.
	build func(arena *value.Arena, operands []value.Value) value.Value
	// checkLiteral is set for a function whose result no literal can spell, and whose operands
	// may therefore all be literals. It is given the last operand, or an absent value if that is computed.
	checkLiteral func(operand value.Value) *fault.Fault

	// Meaning is what the analysis may assume. Leaving it out is always safe.
	Meaning Meaning
	// Example is for NameInText. It returns an operand that gives result, if any operand does.
	Example func(result string) string
}

// Type is the kinds that a value may have.
type Type []value.Kind

var (
	text     = Type{value.String}
	list     = Type{value.List}
	number   = Type{value.Int, value.Float}
	signed   = Type{value.Int, value.Float, value.Duration}
	quantity = Type{value.Int, value.Float, value.Time, value.Duration}
	addable  = Type{value.Int, value.Float, value.List, value.Time, value.Duration}
)

// Meaning is what the analysis knows about a function.
type Meaning uint8

const (
	// Opaque is a function about which nothing is known. A test that calls it may be true,
	// false or unknown, but is the same wherever it is written.
	Opaque Meaning = iota
	// Length is the meaning of [Size].
	Length
	// NameInText finds a host or domain name in one string, and gives it in lower case.
	NameInText
)

// FuncNamed returns the function with the given name, or nil.
func FuncNamed(name string) *Func {
	for _, f := range Functions {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// String returns the name of the function.
func (f *Func) String() string { return f.Name }

// Apply calls f. The result is absent if an operand is absent or has the wrong type.
func (f *Func) Apply(operands ...value.Value) value.Value { return f.apply(nil, operands) }

// apply builds a list in env's memory, or in new memory if env is nil.
func (f *Func) apply(env *Env, operands []value.Value) (result value.Value) {
	for i, operand := range operands {
		if !slices.Contains(f.Operands[i], operand.Kind()) || operand.IsUndeclaredFraction() {
			return value.Value{}
		}
	}
	switch {
	case f.build == nil:
		result = f.Eval(operands)
	case env == nil:
		result = f.build(new(value.Arena), operands)
	default:
		result = f.build(env.memory(), operands)
	}
	if result.Kind() == value.Float { // only a number is marked, since marking a list would mark undeclared fractions inside it
		return result.AsDeclared()
	}
	return result
}

// CanGive reports whether f may return the given string. It is false only where that is certain.
func (f *Func) CanGive(result string) bool {
	return f.Meaning != NameInText || value.Equal(f.Apply(value.OfString(f.Example(result))), value.OfString(result))
}

func textOrAbsent(s string) value.Value {
	if s == "" {
		return value.Value{}
	}
	return value.OfString(s)
}
