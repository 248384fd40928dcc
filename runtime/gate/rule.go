package gate

import (
	"fmt"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// maxConditionShown is the most characters of a condition that a model is shown.
const maxConditionShown = 400

// DescribeRule says when the rule that a decision's reason names, such as "rule[2]", applies.
// Of a condition with several alternatives, it gives those that fit the arguments. For any other reason it
// returns "".
//
// It is exported only for package hook, and may change in any release.
func DescribeRule(p *lang.Program, request runtime.Request, reason string) string {
	arguments, err := value.Of(request.Arguments)
	if err != nil {
		return ""
	}
	return describeRule(p, request.Action, arguments, reason)
}

func describeRule(p *lang.Program, actionName string, arguments value.Value, reason string) string {
	var n uint
	action := p.Action(actionName)
	if _, err := fmt.Sscanf(reason, "rule[%d]", &n); err != nil || action == nil || n >= uint(len(action.Rules)) {
		return ""
	}
	when := action.Rules[n].When
	if when == nil {
		return "it applies when no earlier rule does"
	}
	var env expr.Env
	env.Reset(arguments)
	byTruth := map[expr.Truth][]string{}
	for _, e := range alternatives(when) {
		truth := env.Eval(e)
		byTruth[truth] = append(byTruth[truth], e.String())
	}
	var text []rune
	for _, truth := range [...]expr.Truth{expr.False, expr.Unknown, expr.True} {
		if byTruth[truth] != nil {
			text = []rune(strings.Join(byTruth[truth], " || "))
		}
	}
	if len(text) > maxConditionShown {
		text = append(text[:maxConditionShown], '…')
	}
	return "it applies when " + string(text)
}

func alternatives(e *expr.Expr) (all []*expr.Expr) {
	if e.Op != expr.Or || len(e.Of) == 0 {
		return []*expr.Expr{e}
	}
	for i := range e.Of {
		all = append(all, alternatives(&e.Of[i])...)
	}
	return all
}
