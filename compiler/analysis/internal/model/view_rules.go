package model

import (
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/lang"
)

// Condition is what a rule asks of a request.
type Condition struct {
	Holds, Fails, InEnvironments *logic.Formula
}

// RuleConditions returns the condition of each of the action's rules. Callers must
// not change the list.
func (v *View) RuleConditions() []Condition {
	if v.rulesPass != v.space.pass {
		v.rules, v.rulesPass = make([]Condition, len(v.Action.Rules)), v.space.pass
		for i, rule := range v.Action.Rules {
			when := v.condition(rule.When, nil)
			v.rules[i] = Condition{when.isTrue, when.isFalse, v.InEnvironments(rule.Environments)}
		}
	}
	return v.rules
}

// RuleList turns the rules into a list that answers whether their verdict is at least as loose
// as the given one. A rule that is loose enough fires where it is true. A stricter one fires
// wherever it is not false.
func (v *View) RuleList(conditions []Condition, loosest lang.Verdict) []logic.Entry {
	list := make([]logic.Entry, len(conditions))
	for i, c := range conditions {
		fires, isLoose := c.Holds, !v.Action.Rules[i].Decision.StricterThan(loosest)
		if !isLoose {
			fires = logic.Not(c.Fails)
		}
		list[i] = logic.Entry{Fires: logic.And(c.InEnvironments, fires), Answer: isLoose}
		if !isLoose {
			list[i].Typical = logic.And(c.InEnvironments, c.Holds)
		}
	}
	return list
}

// Rules says that the rules give a verdict at least as loose as the given one.
func (v *View) Rules(loosest lang.Verdict) *logic.Formula {
	if d := v.Action.Decision; d != nil {
		return logic.Bool(!d.StricterThan(loosest))
	}
	return logic.Decide(v.RuleList(v.RuleConditions(), loosest))
}

// RulesGive lists what makes the rules give exactly one verdict.
func (v *View) RulesGive(verdict lang.Verdict) []*logic.Formula {
	switch verdict {
	case lang.Allow:
		return []formula{v.Rules(lang.Allow)}
	case lang.Approve:
		return []formula{v.Rules(lang.Approve), logic.Not(v.Rules(lang.Allow))}
	}
	return []formula{logic.Not(v.Rules(lang.Approve))}
}
