package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Keys, or the starts of keys, of the free variables that stand for the context.
const (
	delegatedKey = "delegated"
	waivedKey    = "waived "
	analyzerKey  = "analyzer "
)

// View is one policy's reading of the requests for one action. Its methods say,
// step by step, that a request passes.
type View struct {
	Policy *Policy
	Action *lang.Action

	// What bears on the action. A caller may leave grants and capabilities out,
	// to ask what the rest admit.
	Grants       []*lang.RootGrant
	Capabilities []TaskCapability
	Invariants   []*lang.Invariant
	Budgets      []*lang.Budget
	// Partial says that there were too many of those to list. An example is still
	// real if it replays, but nothing can be proved.
	Partial bool
	// Registered is the policy's targets or, if they too are many, some of them.
	Registered []string
	// Lenient lets every request past grants, tasks and targets in [View.Permits]
	// and [View.PassesAllButRules]. What those then rule out is proved impossible,
	// whatever the lists lack.
	Lenient bool

	// MayDelegate, if set, chooses the grants whose delegations count.
	MayDelegate func(*lang.RootGrant) bool

	// Template and State fix the task. By default it is any task in its first
	// state, which allows all that any state does.
	Template, State string

	space     *Space
	shape     argtype.Shape
	schemaID  int // shared by the views that have the same schema
	anySchema bool
	delegable []delegable
}

type delegable struct {
	grant *lang.RootGrant
	fits  formula
}

// View reads the space through a policy, taking at most limit of each kind of
// thing that bears on the action.
func (s *Space) View(p *Policy, a *lang.Action, limit int) *View {
	v := &View{Policy: p, Action: a, space: s, shape: a.Arguments.Alternatives(), schemaID: len(s.views)}
	for _, other := range s.views {
		if signature(other.Action.Arguments) == signature(a.Arguments) {
			v.schemaID = other.schemaID
		}
	}
	var all [4]bool
	v.Grants, all[0] = p.GrantsFor.Find(a.Name, limit)
	v.Capabilities, all[1] = p.CapabilitiesFor.Find(a.Name, limit)
	v.Invariants, all[2] = p.InvariantsFor.Find(a.Name, limit)
	v.Budgets, all[3] = p.BudgetsFor.Find(a.Name, limit)
	v.Partial = slices.Contains(all[:], false)
	v.shortenResources(limit)
	s.Spend(len(v.Grants) + len(v.Capabilities) + len(v.Invariants) + len(v.Budgets))
	s.views = append(s.views, v)
	return v
}

// shortenResources cuts down the long lists of resources that permit a request.
func (v *View) shortenResources(limit int) {
	v.Registered = someResources(v.Policy.Targets, v.Action, limit)
	for i, g := range v.Grants {
		if some := someResources(g.Resources, v.Action, limit); len(some) < len(g.Resources) {
			v.Grants[i], v.Partial = new(*g), true
			v.Grants[i].Resources = some
		}
	}
	for i, c := range v.Capabilities {
		if some := someResources(c.Resources, v.Action, limit); len(some) < len(c.Resources) {
			v.Capabilities[i].Capability, v.Partial = new(*c.Capability), true
			v.Capabilities[i].Resources = some
		}
	}
}

// AnySchema returns a view in which a condition can hold if it can under any
// schema. Only Holds and Arguments may be used.
func (s *Space) AnySchema() *View {
	return &View{Action: new(lang.Action), space: s, shape: argtype.Shape{{}}, anySchema: true}
}

// Permits lists every step that a request must pass to get a verdict at least as
// loose as the given one.
func (v *View) Permits(loosest lang.Verdict) []*logic.Formula {
	return append([]formula{v.Rules(loosest)}, v.PassesAllButRules()...)
}

// PassesAllButRules lists the other steps.
func (v *View) PassesAllButRules() []*logic.Formula {
	if v.Lenient {
		return []formula{v.InvariantsHold(), v.BudgetsCharge(), v.Templates(), v.Principal(), v.Arguments(Required)}
	}
	return []formula{
		v.InvariantsHold(), v.Authority(), v.Task(), v.Targets(),
		v.BudgetsCharge(), v.Templates(), v.Principal(), v.Arguments(Required),
	}
}

// Principal says that there is one, if the policy needs one.
func (v *View) Principal() *logic.Formula {
	if p := v.Policy; p.Authority == nil && p.Tasks == nil && p.Budgets == nil {
		return logic.True
	}
	return v.space.names(&v.space.agent).present()
}

// Subject says that the principal is in a set. A nil one holds them all.
func (v *View) Subject(s *lang.Subject) *logic.Formula {
	matches := logic.True
	if s != nil && s.Agent != "" {
		matches = v.space.names(&v.space.agent).matches(s.Agent)
	}
	if s != nil && s.User != "" {
		matches = logic.And(matches, v.space.names(&v.space.user).matches(s.User))
	}
	return matches
}

// InEnvironments takes nil for any.
func (v *View) InEnvironments(list []string) *logic.Formula {
	if list == nil {
		return logic.True
	}
	environment := v.space.names(&v.space.environment)
	byDefault := logic.Bool(lang.InSet(list, v.Policy.DefaultEnvironment()))
	return logic.Or(logic.And(byDefault, logic.Not(environment.present())), anyOf(list, environment.equals))
}

// Templates says that every slot has a value. A value that the evaluator would
// refuse for its characters is let through.
func (v *View) Templates() *logic.Formula {
	var parts []formula
	fills := func(slot string) formula {
		return v.argument(slot, "fills a slot", probe{constants: []value.Value{value.OfString("")}},
			func(x value.Value) bool { return x.Kind() == value.Int || x.Text() != "" })
	}
	for slot := range v.Action.Resource.Slots() {
		parts = append(parts, fills(slot))
	}
	for slot := range v.Action.Effect.Slots() {
		if slot == lang.ResourceSlot {
			parts = append(parts, v.HasResource())
		} else {
			parts = append(parts, fills(slot))
		}
	}
	return logic.And(parts...)
}

// HasResource says that the request has a resource.
func (v *View) HasResource() *logic.Formula { return v.resource().present() }

// Targets says that the resource, if there is one, is registered.
func (v *View) Targets() *logic.Formula {
	if v.Policy.Targets == nil {
		return logic.True
	}
	return logic.Implies(v.HasResource(), v.resource().matches(v.Registered, false))
}

func (v *View) inScope(s *lang.Scope, openEnded bool) formula {
	if s.Resources == nil {
		return v.InEnvironments(s.Environments)
	}
	return logic.And(v.InEnvironments(s.Environments), v.resource().matches(s.Resources, openEnded))
}

// Selects says that a property's selector takes the request.
func (v *View) Selects(s *lang.Selector) *logic.Formula {
	return logic.And(v.inScope(&s.Scope, true), v.Holds(s.When))
}

// Catches says that a guard's selector takes the request, doubts included.
func (v *View) Catches(s *lang.Selector) *logic.Formula {
	if s == nil || !pattern.Actions.MatchAny(s.Actions, v.Action.Name) {
		return logic.False
	}
	inScope := v.inScope(&s.Scope, true)
	if s.Resources != nil {
		inScope = logic.Or(inScope, logic.And(v.InEnvironments(s.Environments), logic.Not(v.HasResource())))
	}
	return logic.And(inScope, logic.Not(v.Fails(s.When)))
}

// Task says that some capability of the task admits the request.
func (v *View) Task() *logic.Formula {
	if v.Policy.Tasks == nil {
		return logic.True
	}
	return anyOf(v.Capabilities, func(c TaskCapability) formula {
		t := c.Template
		if v.Template != "" && v.Template != t.Name || !lang.InSet(t.State(cmp.Or(v.State, t.Initial)).Allow, c.Name) {
			return logic.False
		}
		parts := []formula{anyOf(t.Agents, v.space.names(&v.space.agent).matches), v.inScope(&c.Scope, false), v.Holds(c.When)}
		if v.Template == "" {
			parts = append(parts, v.space.names(&v.space.task).equals(t.Name))
		}
		for _, name := range c.Bind {
			isBound := logic.If(v.space.arguments.member(name).present(), v.space.flag(v.boundKey(name, true)), v.space.flag(v.boundKey(name, false)))
			parts = append(parts, isBound, v.Holds(&expr.Expr{Op: expr.Has, Term: expr.Term{Arg: name}}))
		}
		return logic.And(parts...)
	})
}

// boundKey names the variable that says whether an argument, as sent or by default,
// equals what the dispatcher fixed. Views share it if they see the same value.
func (v *View) boundKey(name string, sent bool) string {
	fallback, certain := defaultOf(v.shape, name)
	key := fmt.Sprintf("bound %q", name)
	if !certain || slices.ContainsFunc(v.shape.Member(name), hasDefaults) {
		key += fmt.Sprint(" under schema ", v.schemaID)
	}
	if !sent {
		key += " by default " + fallback.String()
	}
	return key
}

// Default returns what stands in for an argument that is left out.
func Default(a *lang.Action, argument string) value.Value {
	fallback, _ := defaultOf(a.Arguments.Alternatives(), argument)
	return fallback
}

// Authority says that some grant admits the request, itself or through the widest
// delegation that could be made from it.
func (v *View) Authority() *logic.Formula {
	if v.Policy.Authority == nil {
		return logic.True
	}
	v.delegable = nil
	return anyOf(v.Grants, func(g *lang.RootGrant) formula {
		terms := logic.And(v.Subject(&lang.Subject{User: g.Subject.User}), v.inScope(&g.Scope, false), v.space.noLaterThan(g.ExpiresAt),
			allOf(Pointers(g.Constraints), v.Holds))
		holder := v.Subject(&lang.Subject{Agent: g.Subject.Agent})
		if g.Delegable && v.Policy.Authority.MaxDelegationDepth > 0 && (v.MayDelegate == nil || v.MayDelegate(g)) {
			holder = logic.Or(holder, v.space.flag(delegatedKey))
			v.delegable = append(v.delegable, delegable{g, terms})
		}
		return logic.And(holder, terms)
	})
}

// unaided says that the request rests on no delegation and no waiver.
func (s *Space) unaided() formula {
	return allOf(sortedKeys(s.choices), func(key string) formula {
		if key == delegatedKey || strings.HasPrefix(key, waivedKey) {
			return logic.Not(s.flag(key))
		}
		return logic.True
	})
}

// Condition is what a rule asks of a request.
type Condition struct {
	Holds, Fails, InEnvironments *logic.Formula
}

// RuleConditions returns the condition of each of the action's rules.
func (v *View) RuleConditions() []Condition {
	conditions := make([]Condition, len(v.Action.Rules))
	for i, rule := range v.Action.Rules {
		when := v.condition(rule.When, nil)
		conditions[i] = Condition{when.isTrue, when.isFalse, v.InEnvironments(rule.Environments)}
	}
	return conditions
}

// RuleList turns the rules into a list that answers whether their verdict is at
// least as loose as the given one. A rule that loose counts where it is true, and
// a stricter one wherever it is not false.
func (v *View) RuleList(conditions []Condition, loosest lang.Verdict) []logic.Entry {
	list := make([]logic.Entry, len(conditions))
	for i, c := range conditions {
		fires, isLoose := c.Holds, !v.Action.Rules[i].Decision.StricterThan(loosest)
		if !isLoose {
			fires = logic.Not(c.Fails)
		}
		list[i] = logic.Entry{Fires: logic.And(c.InEnvironments, fires), Answer: isLoose}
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

// InvariantsHold counts a violation that can be waived as holding.
func (v *View) InvariantsHold() *logic.Formula {
	return allOf(v.Invariants, func(i *lang.Invariant) formula {
		result := v.condition(i.Require, nil)
		if i.Require == nil {
			result = v.space.free(analyzerKey + i.Analyzer)
		}
		holds := result.isTrue
		if i.Waivable {
			holds = logic.Or(holds, logic.And(result.isFalse, v.space.flag(waivedKey+i.Name)))
		}
		return logic.Implies(v.Catches(&i.Selector), holds)
	})
}

// Charges says that a budget applies to the request.
func (v *View) Charges(b *lang.Budget) *logic.Formula {
	if b.Subject == nil {
		return v.Catches(&b.Selector)
	}
	pays := v.Subject(b.Subject)
	if b.Subject.User != "" {
		pays = logic.Or(pays, logic.And(v.Subject(&lang.Subject{Agent: b.Subject.Agent}), logic.Not(v.space.user.present())))
	}
	return logic.And(pays, v.Catches(&b.Selector))
}

// BudgetsCharge says that each budget that applies can be charged.
func (v *View) BudgetsCharge() *logic.Formula {
	return allOf(v.Budgets, func(b *lang.Budget) formula {
		account, amount := logic.True, logic.True
		switch b.Per {
		case lang.PerUser:
			account = v.space.names(&v.space.user).present()
		case lang.PerTask:
			account = logic.Bool(v.Policy.Tasks != nil)
		}
		if b.Sum != "" {
			amount = v.argument(b.Sum, "can be added", probe{constants: []value.Value{value.OfInt(0)}},
				func(x value.Value) bool { return x.Kind() == value.Int && x.Int() >= 0 })
		} else if b.Distinct != "" {
			amount = v.argument(b.Distinct, "can be counted", probe{}, func(x value.Value) bool { return x.Kind() > value.Null })
		}
		return logic.Implies(v.Charges(b), logic.And(account, amount))
	})
}
