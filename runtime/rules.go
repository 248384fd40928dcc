package runtime

import (
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
)

// quickRule settles most requests without the rule itself being fetched from memory.
type quickRule struct {
	shortcuts []expr.Shortcut
	whole     bool // the rule asks for nothing else
	decision  Verdict
}

func newQuickRule(rule *lang.Rule, shortcuts *expr.Shortcuts) quickRule {
	list, whole := shortcuts.For(rule.When.Conjuncts())
	return quickRule{list, whole && rule.Environments == nil, rule.Decision}
}

// applyRules takes the first rule that holds, unless an unknown rule before it
// is stricter: what cannot be ruled out is never a way in.
func (c *call) applyRules(d *Decision) bool {
	rules := c.plan.rules
	if len(rules) == 0 {
		if c.plan.action == nil {
			return d.deny(UnknownAction)
		}
		d.Verdict, d.Reason = *c.plan.action.Decision, ActionDecision
		return d.Verdict != Deny
	}
	strictest, decidedBy := Allow, -1
	for i := range rules {
		rule := &rules[i]
		truth := c.env.Try(rule.shortcuts)
		if truth == expr.Unknown || truth == expr.True && !rule.whole {
			truth = c.evalRule(&c.plan.action.Rules[i])
		}
		if truth == expr.False {
			continue
		}
		if !strictest.StricterThan(rule.decision) {
			strictest, decidedBy = rule.decision, i
		}
		if truth == expr.True {
			d.Verdict, d.Reason = strictest, c.ruleReasons[decidedBy]
			return strictest != Deny
		}
	}
	return d.deny(NoMatchingRule)
}

func (c *call) evalRule(rule *lang.Rule) expr.Truth {
	if !c.inEnvironments(rule.Environments) {
		return expr.False
	}
	return c.env.Eval(rule.When)
}
