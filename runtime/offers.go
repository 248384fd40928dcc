package runtime

import (
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Offers returns, in order, those of the actions that might be allowed or approved
// in a context. One that it leaves out is denied whatever its arguments and
// resource. One that it keeps may be denied too, since it weighs no condition,
// invariant or budget: only [Evaluator.Decide] permits anything.
func (ev *Evaluator) Offers(actions []string, ctx Context) []string {
	c := ev.calls.Get().(*call)
	defer ev.calls.Put(c)
	var d Decision
	c.ctx, c.resource = ctx, ""
	c.env.Reset(value.Value{})
	c.reader.Arena.Reset()
	c.revoked.reset()
	c.chains.links = c.chains.links[:0]
	if !c.checkPrincipal(&d) || ctx.Task != nil && !c.readTask(&d) {
		return nil
	}
	var task *taskPlan
	var state *lang.State
	if ctx.Task != nil || ev.program.Tasks != nil {
		var ok bool
		if task, state, ok = c.presentState(&d); !ok {
			return nil
		}
	}
	if ev.program.Authority != nil {
		if _, problem := c.readChains(); problem != "" {
			return nil
		}
	}
	var offered []string
	for _, action := range actions {
		c.findPlan(action)
		if c.rulesMightPermit() && (task == nil || c.mightUse(task, state)) && (ev.program.Authority == nil || c.mightHaveAuthority()) {
			offered = append(offered, action)
		}
	}
	return offered
}

func (c *call) rulesMightPermit() bool {
	action := c.plan.action
	if action == nil {
		return false
	}
	for i := range action.Rules {
		if rule := &action.Rules[i]; c.inEnvironments(rule.Environments) && (rule.Decision != Deny || rule.When == nil) {
			return rule.Decision != Deny
		}
	}
	return len(action.Rules) == 0 && *action.Decision != Deny
}

func (c *call) mightUse(t *taskPlan, state *lang.State) bool {
	isUnbound := func(name string) bool { return c.bound.Get(name).IsZero() }
	c.lists = t.capabilities.AppendMatches(c.lists[:0], c.action)
	for _, list := range c.lists {
		for _, i := range list {
			capability := &t.Template.Ceiling[i]
			if lang.InSet(state.Allow, capability.Name) && c.inEnvironments(capability.Environments) && !slices.ContainsFunc(capability.Bind, isUnbound) {
				return true
			}
		}
	}
	return false
}

func (c *call) mightHaveAuthority() bool {
	for i := range c.chains.links {
		if l := &c.chains.links[i]; pattern.Actions.MatchAny(l.grant.Actions, c.action) && c.mightPass(l.id, l.grant, l) {
			return true
		}
	}
	return slices.ContainsFunc(c.plan.buckets, func(b *bucket) bool { return c.anyMightPass(&b.grants) })
}

func (c *call) anyMightPass(s *grantSet) bool {
	list := s.list
	switch parts := s.parts; {
	case parts == nil:
	case parts.by == byResource:
		list = parts.whole
	default:
		name := [...]string{byAgent: c.ctx.Principal.Agent, byUser: c.ctx.Principal.User}[parts.by]
		return slices.ContainsFunc(parts.index.AppendMatches([]*grantSet{&parts.unfiled}, name), c.anyMightPass)
	}
	return slices.ContainsFunc(list, func(e grantEntry) bool { return c.mightPass(e.id, *e.grant, nil) })
}

// mightPass weighs a grant without the parts that depend on the request.
func (c *call) mightPass(id string, g lang.Grant, l *link) bool {
	g.Resources, g.Constraints = nil, nil
	return c.weigh(id, &g, l, new(candidate))
}
