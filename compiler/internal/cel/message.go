package cel

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

func syntaxError(format string, args ...any) *fault.Fault {
	return fault.New(fault.SyntaxError, format, args...)
}

func tooDeep() *fault.Fault {
	return tooLarge("the expression is nested more than %d levels deep", expr.MaxDepth)
}

// unsupported refuses a construct. Give the construct's name in the singular.
func unsupported(construct, help string) *fault.Fault {
	return fault.New(fault.UnsupportedExpression, "%s is not supported in a condition", construct).WithHelp("%s", help)
}

func strayCharacter(r rune) *fault.Fault {
	help := "remove it, or put it inside a string"
	switch {
	case r == '=':
		help = "compare with ==, !=, <= or >="
	case r == '&' || r == '|':
		help = "join tests with && or ||"
	case r == '#':
		help = "a comment inside an expression starts with //"
	case r == '`' || unicode.IsLetter(r):
		help = `put a string in quotes, and write an argument with an unusual name as args["NAME"]`
	case unicode.Is(unicode.Quotation_Mark, r):
		help = `put a string in straight quotes, " or '`
	case unicode.IsSpace(r):
		help = "replace it with a plain space"
	}
	return syntaxError("unexpected character %q", r).WithHelp("%s", help)
}

// Words from other languages, and what CEL has for them.
var operatorFor = map[string]string{
	"and": "&&", "or": "||", "not": "!(…)", "is": "==", "eq": "==", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=",
}

// syntaxProblem puts cel-go's complaint in plain words.
func (p *parsed) syntaxProblem(err *common.Error) *Problem {
	if len(p.allWords()) == 0 {
		return problemAt(fault.New(fault.EmptyValue, "the expression is empty, which looks like an unfinished edit").
			WithHelp("fill it in, or remove it"), p.whole())
	}
	// A missing quote or bracket is the likely cause of any other complaint.
	if problem := cmp.Or(p.wordProblem(), p.bracketProblem()); problem != nil {
		return problem
	}
	i := p.wordAt(err.Location.Column())
	complaint, word, before := err.Message, p.word(i), p.word(i-1)
	problem := syntaxError("unexpected %q", word).WithHelp(`a condition looks like args.amount <= 5000 && args.currency == "EUR"`)
	switch {
	case strings.Contains(complaint, "recursion"):
		return problemAt(tooDeep(), p.whole())
	case word == "":
		problem, i = syntaxError("the expression stops short after %q", before).
			WithHelp("finish it; in YAML, quote an expression that holds \" #\" or, between braces, a comma"), i-1
	case strings.Contains(complaint, "unescape"), strings.Contains(complaint, "code point"):
		problem = syntaxError("this string has an escape that CEL does not know").WithHelp(`double the backslash, or write a raw string, as in r"\d+"`)
	case strings.Contains(complaint, "invalid") && strings.HasSuffix(complaint, "literal"):
		_, outOfRange := parseNumber(word, false)
		problem = cmp.Or(outOfRange, problem)
	case strings.Contains(complaint, "has() macro"):
		problem = unsupported("has() of anything but a field", `write has(args.NAME) or "NAME" in args, and KEY in facts.TABLE for an entry`)
	case before == "." && slices.Contains([]string{"in", "true", "false", "null"}, word), strings.HasPrefix(complaint, "reserved"):
		problem = syntaxError("%q is a reserved word in CEL", word).WithHelp("if it is an argument, write args[%q]", word)
	case strings.Contains(complaint, "simple name"), strings.Contains(complaint, "iteration variable"):
		problem = syntaxError("a macro needs a name for the element first, or two different names for its index and itself").
			WithHelp("write args.LIST.all(x, CONDITION) or args.LIST.all(i, x, CONDITION)")
	case operatorFor[strings.ToLower(word)] != "":
		problem.WithHelp("CEL spells it %s", operatorFor[strings.ToLower(word)])
	case strings.EqualFold(before, "not"):
		problem, i = syntaxError("unexpected %q", before).WithHelp("CEL spells it %s", operatorFor["not"]), i-1
	}
	return problemAt(problem, p.words[i])
}

// wordProblem finds a stray character or an unclosed string, by giving cel-go one
// word at a time.
func (p *parsed) wordProblem() *Problem {
	for _, at := range p.allWords() {
		word, complaint := p.textOf(at), ""
		if _, errs := sharedParser().Parse(byteSource(word)); len(errs.GetErrors()) > 0 {
			complaint = errs.GetErrors()[0].Message
		}
		switch {
		case word == "=" || word == "`" || strings.Contains(complaint, "unexpected character") || strings.Contains(complaint, "unexpected single"):
			stray, _ := utf8.DecodeRuneInString(word)
			return problemAt(strayCharacter(stray), at)
		case strings.Contains(complaint, "unterminated"):
			quoted := strings.TrimLeft(word, "bBrR")
			quote := quoted[:1]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(quoted, triple) {
				quote = triple
			}
			return problemAt(syntaxError("this string is never closed").WithHelp("end it with %s", quote), at)
		}
	}
	return nil
}

// bracketProblem finds a bracket that has no partner or is nested too deeply.
func (p *parsed) bracketProblem() *Problem {
	var open []int
	for i, at := range p.allWords() {
		switch nesting := p.nesting(i); {
		case nesting > 0 && len(open) == expr.MaxDepth:
			return problemAt(tooDeep(), at)
		case nesting > 0:
			open = append(open, i)
		case nesting < 0 && (len(open) == 0 || !slices.Contains([]string{"()", "[]", "{}"}, p.word(open[len(open)-1])+p.word(i))):
			return problemAt(syntaxError("this %q has no opening bracket to match", p.word(i)).WithHelp("check the brackets before it"), at)
		case nesting < 0:
			open = open[:len(open)-1]
		}
	}
	if len(open) == 0 {
		return nil
	}
	last := open[len(open)-1]
	return problemAt(syntaxError("this %q is never closed", p.word(last)).WithHelp("add the closing bracket"), p.words[last])
}

// bareName explains a name that is no input, variable or let.
func (l *lowering) bareName(name string) *fault.Fault {
	if expr.IsReserved(name) {
		return expr.ReservedFault(name)
	}
	problem := fault.New(fault.UnsupportedExpression, "%q is not defined: a condition reads args, facts, now and the names under let", name)
	if l.isFormula {
		problem = fault.New(fault.UnsupportedExpression, "%q is not defined: a fact's value reads result and args, its key reads args, and a budget reads args and facts", name)
	}
	if _, isFact := l.scope.Facts[name]; isFact {
		return problem.WithHelp("write facts.%s", name)
	}
	switch lower := strings.ToLower(name); lower {
	case "true", "false", "null", argsName, string(expr.Facts), string(expr.Now):
		return problem.WithHelp("write %s", lower)
	case "result", "results", "response", "output", "res", "ret":
		if l.isFormula {
			return problem.WithHelp("write result for what the call gave")
		}
	case "arg", "arguments", "input", "params", "request":
		return problem.WithHelp("write args.NAME for an argument")
	case "context", "ctx", "task", "session", "state", "history", "fact":
		// Advising args.context would let the agent assert what the policy means to check.
		return problem.WithHelp("declare what the host or the task knows under facts, and write facts.NAME; the agent can put anything in args")
	}
	if l.scope.Lets != nil {
		problem.WithCandidates(name, l.scope.Lets.names)
	}
	if l.isFormula {
		return problem.WithHelp("write result.%s for a member of a result, or args.%[1]s for the argument, which the agent chooses", name)
	}
	return problem.WithHelp("write args.%s for the argument, or %q for the string", name, name)
}

// testUsages shows how to call the tests and macros. [expr.Functions] has the rest.
var testUsages = map[string]string{
	"has": "has(args.NAME)", "all": "args.LIST.all(x, CONDITION)", "exists": "args.LIST.exists(x, CONDITION)",
	"exists_one": "args.LIST.exists_one(x, CONDITION)", "existsOne": "args.LIST.existsOne(x, CONDITION)",
	"filter": "args.LIST.filter(x, CONDITION)", "map": "args.LIST.map(x, VALUE)", "transformList": "args.LIST.transformList(i, x, VALUE)",
	"under": `under(args.PATH, "/dir")`, "hasSegment": `hasSegment(args.PATH, ".git")`,
	"startsWith": `args.NAME.startsWith("text")`, "endsWith": `args.NAME.endsWith("text")`,
	"contains": `args.NAME.contains("text")`, "matches": `args.NAME.matches("^RE2$")`,
}

// usageOf shows how to call a function, or returns "" if there is no such function.
func usageOf(name string) string {
	if f := funcOf(name); f != nil {
		return f.Usage
	}
	return testUsages[name]
}

func functionNames() []string {
	names := slices.Collect(maps.Keys(testUsages))
	for _, f := range expr.Functions {
		if funcOf(f.Name) != nil {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Function is something that an expression can call by name.
type Function struct {
	Name, Usage string
	// Func is nil for a test or a macro.
	Func *expr.Func
	// Alone and Method say whether it can be written as name(x), and as x.name().
	Alone, Method bool
}

// Functions lists all that an expression can call, sorted by name.
func Functions() (all []Function) {
	for _, name := range functionNames() {
		f, usage := funcOf(name), usageOf(name)
		alone := strings.HasPrefix(usage, name)
		all = append(all, Function{Name: name, Usage: usage, Func: f, Alone: alone, Method: !alone || f != nil && f.Method})
	}
	return all
}

// refuseCall names a call that is outside the subset.
func (l *lowering) refuseCall(e ast.Expr) {
	name, i := e.AsCall().FunctionName(), l.wordOf(e)
	if l.word(i) == "(" {
		i-- // from the bracket to the name
	}
	var problem *fault.Fault
	switch name {
	case operators.Divide, operators.Modulo:
		problem = unsupported("division ("+l.word(i)+")", "it is seldom exact; multiply the other side, or by a decimal, as in args.total * 0.25")
	case operators.OptSelect, operators.OptIndex:
		problem = optionalSyntax()
	default:
		names := functionNames()
		problem = unsupported("the function "+name, "there are only "+strings.Join(names, ", ")).WithCandidates(name, names)
		if usage := usageOf(name); usage != "" {
			problem = unsupported("this way of calling "+name, "write "+usage)
		}
	}
	l.failAt(Place{l.let, l.words[i]}, problem)
}

// noResult explains a call of literals that gives nothing.
func noResult(f *expr.Func, literals []value.Value) *fault.Fault {
	written := make([]string, len(literals))
	for i := range literals {
		written[i] = literals[i].String()
	}
	problem := fault.New(fault.InvalidValue, "%s has no %s", strings.Join(written, " with "), f.Name)
	switch {
	case f.Symbol != "":
		return fault.New(fault.InvalidValue, "%q has no exact result for %s", f.Symbol, strings.Join(written, " and ")).
			WithHelp("use two lists, or numbers that stay within 64 bits and 15 significant digits")
	case f.Name == "timestamp":
		return problem.WithHelp(`write a date, a time and an offset, as in "2030-01-02T15:04:05Z"`)
	case f.Name == "duration":
		return problem.WithHelp(`write hours, minutes or seconds, as in "1h30m"; a day is "24h"`)
	}
	return problem.WithHelp("write the result itself")
}

func optionalSyntax() *fault.Fault {
	return unsupported("optional syntax (?)", "ask with has(args.NAME); a test of an absent argument is unknown")
}

// wellTyped reports a call that cel-go found no overload for.
func (l *lowering) wellTyped(e ast.Expr, operands ...operand) bool {
	if !l.illTyped[e.ID()] {
		return true
	}
	kinds := make([]string, len(operands))
	for i := range operands {
		kinds[i] = operands[i].describe()
	}
	name, help := l.textOf(l.tokenOf(e)), "compare values of one type; only numbers and strings have an order"
	switch name {
	case "(":
		name = e.AsCall().FunctionName()
		help = "write " + usageOf(name)
	case "[":
		name, help = "[]", "index a list with an integer, and an object with a string"
	case "in":
		help = "put a list after it, or a string before it and an object after it"
	case "+", "-", "*":
		help = "arithmetic is for numbers, timestamps and durations, and + also joins lists, but not strings"
	case "?":
		name, help = "? :", "give both branches one type"
	}
	l.fail(e, fault.New(fault.TypeMismatch, "%q does not apply to %s", name, strings.Join(kinds, " and ")).WithHelp("%s", help))
	return false
}

func (o *operand) describe() string {
	switch kinds := o.kinds(); {
	case o.root != "":
		return string(o.root)
	case len(kinds) == 1:
		return kinds[0].String()
	case expr.ArgumentOf(o.term) != "":
		return "an argument"
	case expr.FactOf(o.term) != "":
		return "a fact"
	}
	return "a computed value"
}
