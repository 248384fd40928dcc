package analysis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/model"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// ruleChecker looks at one action's rules.
type ruleChecker struct {
	policy   *model.Policy
	action   *lang.Action
	budget   *logic.Budget
	shadowed []bool // by rule, as far as deadRules could prove it
	findings []*lang.Finding
}

func checkRules(p *model.Policy, a *lang.Action) []*lang.Finding {
	if a.Rules == nil {
		return nil
	}
	c, size := &ruleChecker{policy: p, action: a, shadowed: make([]bool, len(a.Rules))}, actionSize(a)
	for _, check := range [...]func(){c.deadRules, c.unboundedBelow, c.absentArguments} {
		c.budget = warningBudget(c.policy, size)
		check()
	}
	return c.findings
}

func (c *ruleChecker) path(rule int, more ...string) lang.Path {
	return append(lang.Path{"actions", c.action.Name, "rules", strconv.Itoa(rule)}, more...)
}

func (c *ruleChecker) newView() *model.View {
	return model.NewSpace(c.budget).View(c.policy, c.action, fewGrants)
}

// ruleIndex returns the rule that decided, or -1.
func ruleIndex(d runtime.Decision) int {
	digits, isRule := strings.CutPrefix(strings.TrimSuffix(d.Reason, "]"), "rule[")
	if i, err := strconv.Atoi(digits); isRule && err == nil {
		return i
	}
	return -1
}

// thresholds returns the verdicts to ask "at least this loose?" about. The answers together
// tell all of the rules' verdicts apart.
func thresholds(rules []lang.Rule) []lang.Verdict {
	var verdicts []lang.Verdict
	for _, v := range [...]lang.Verdict{lang.Approve, lang.Allow} {
		if slices.ContainsFunc(rules, func(r lang.Rule) bool { return r.Decision == v }) {
			verdicts = append(verdicts, v)
		}
	}
	if verdicts == nil {
		return []lang.Verdict{lang.Allow}
	}
	return verdicts
}

// deadRules reports each rule whose removal would change no verdict.
func (c *ruleChecker) deadRules() {
	rules := c.action.Rules
	space := model.NewSpace(c.budget)
	v := space.View(c.policy, c.action, 0)
	var valid *logic.Formula
	var conditions []model.Condition
	facts, ok := space.Build(func() {
		conditions, valid = v.RuleConditions(), v.Arguments(model.Mentioned)
	})
	if !ok {
		c.reportUnsettled(0, len(rules))
		return
	}
	var lists [][]logic.Entry
	for _, loosest := range thresholds(rules) {
		lists = append(lists, v.RuleList(conditions, loosest))
	}
	given := logic.And(valid, facts)
	roles := make([]logic.Role, len(rules))
	c.raiseRoles(lists, given, roles)
	if last := len(rules) - 1; rules[last].Decision == lang.Deny && rules[last].When == nil && rules[last].Environments == nil {
		roles[last] = logic.Decisive // a final deny only states the default, and is good style
	}
	// Two rules may each make the other needless. Only the later one is reported, so the roles
	// are worked out again without the shadowed rules.
	afterwards := roles
	if slices.Contains(roles, logic.Shadowed) && slices.Contains(roles, logic.Redundant) {
		for _, list := range lists {
			for i := range list {
				if roles[i] == logic.Shadowed {
					list[i].Fires = logic.False
				}
			}
		}
		afterwards = slices.Clone(roles)
		c.raiseRoles(lists, given, afterwards)
	}
	var unsettled []int
	budget := c.budget // reportDead replaces it with a small one for each example
	for i := range rules {
		c.shadowed[i] = roles[i] == logic.Shadowed
		switch {
		// An allow rule that is not shadowed is true for some request, so it needs no search.
		case (rules[i].Decision != lang.Allow || roles[i] == logic.Shadowed) && budget.Search([]*logic.Formula{conditions[i].Holds, given}, nil) == logic.Impossible:
			c.findings = append(c.findings, unsatisfiable(c.path(i, "when")))
		case afterwards[i] < logic.Unsettled:
			c.reportDead(i, roles[i])
		case afterwards[i] == logic.Unsettled:
			unsettled = append(unsettled, i)
		}
	}
	if unsettled != nil {
		c.reportUnsettled(unsettled[0], len(unsettled))
	}
}

// reportUnsettled says that the search gave up on so many rules, so that silence does not pass for a proof.
func (c *ruleChecker) reportUnsettled(first, count int) {
	c.findings = append(c.findings, warn(c.path(first),
		fault.New(fault.RulesUnchecked, "the search for dead rules ran out of steps on %d of the %d rules of %q, starting with this one", count, len(c.action.Rules), c.action.Name).
			WithHelp("they are enforced as written, but some may change no verdict; a schema for the arguments, or fewer tests of lists, makes the search shorter")))
}

func (c *ruleChecker) raiseRoles(lists [][]logic.Entry, given *logic.Formula, roles []logic.Role) {
	// Tests of lists tie the rules to each other, so a short list gets steps for every three of them.
	n := len(roles)
	extra := min(n*n*n, 64*64)
	for _, list := range lists {
		warningBudget(c.policy, actionSize(c.action)+extra).Roles(list, given, roles)
	}
}

// An example is replayed through all the rules, which is slow, so only this many findings get
// one.
const maxExamples = 20

func (c *ruleChecker) reportDead(i int, role logic.Role) {
	rule := &c.action.Rules[i]
	cause, help := "every request gets the same without it", "delete it, or check its decision, its bounds and its place"
	if role == logic.Shadowed {
		cause, help = "earlier rules decide all that it matches", "the first match wins, so move it up, or delete it"
	}
	f := warn(c.path(i), fault.New(fault.DeadRule, "rule[%d] of %q changes no verdict: %s", i, c.action.Name, cause).WithHelp("%s", help))
	if len(c.findings) < maxExamples {
		c.budget = warningBudget(c.policy, conditionSize(rule.When)+typeSize(c.action.Arguments))
		v, decider := c.newView(), -1
		request, _ := v.Find(func() []*logic.Formula {
			return append([]*logic.Formula{v.Holds(rule.When), v.InEnvironments(rule.Environments)}, v.PassesAllButRules()...)
		}, func(r *model.Request) bool {
			decider = ruleIndex(c.policy.Replay(r))
			return decider >= 0 && v.Truth(r, rule.When) == expr.True
		})
		if request != nil {
			f.Request = request.Line()
			if decider < i {
				f.Note(c.path(decider), "it matches this request, but rule[%d] decides first", decider)
			}
		}
	}
	c.findings = append(c.findings, f)
}
