package analysis

import (
	"slices"

	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/model"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// candidate is a value in the arguments that may deserve a warning. For each rule that reads
// it, tests has the first test that does.
type candidate struct {
	term  expr.Term
	tests map[int]*expr.Expr
}

// candidates keeps terms in the order that rules first read them.
type candidates struct {
	list   []*candidate
	byName map[string]*candidate
}

func (s *candidates) add(term expr.Term, rule int, test *expr.Expr) {
	name := expr.Name(term)
	if s.byName[name] == nil {
		if s.byName == nil {
			s.byName = map[string]*candidate{}
		}
		s.byName[name] = &candidate{term, map[int]*expr.Expr{}}
		s.list = append(s.list, s.byName[name])
	}
	if tests := s.byName[name].tests; tests[rule] == nil {
		tests[rule] = test
	}
}

// unboundedBelow finds allow rules that take a negative value because they have
// only an upper bound, where nothing else stops it.
func (c *ruleChecker) unboundedBelow() {
	var found candidates
	for i, rule := range c.action.Rules {
		if rule.Decision == lang.Allow && rule.When != nil && !c.shadowed[i] {
			c.upperBoundsAlone(rule.When, nil, func(test *expr.Expr) { found.add(test.Left, i, test) })
		}
	}
	for _, s := range found.list {
		// Each example needs a new model. Later rules cannot change what the first ones
		// decide, so a few are modelled first, and more only when those have no example left.
		for rules, examples := 64, 0; examples < maxExamples && len(s.tests) > 0 && !c.budget.Spent(); {
			if c.allowsNegative(s, rules) {
				examples++
				continue
			}
			if rules >= len(c.action.Rules) {
				break
			}
			rules *= 8
		}
	}
}

// viewOfFirst returns a view of the action with only its first n rules. Those that are shadowed never match in it.
func (c *ruleChecker) viewOfFirst(n int) *model.View {
	a := *c.action
	a.Rules = slices.Clone(a.Rules[:min(n, len(a.Rules))])
	for i := range a.Rules {
		if c.shadowed[i] {
			a.Rules[i].When = &expr.Expr{Op: expr.Never}
		}
	}
	return model.NewSpace(c.budget).View(c.policy, &a, fewGrants)
}

// upperBoundsAlone visits each upper bound whose value has no lower bound beside it. beside
// holds the conditions that are joined to e by "and".
func (c *ruleChecker) upperBoundsAlone(e *expr.Expr, beside []*expr.Expr, visit func(*expr.Expr)) {
	if isUpperBound(e) && c.budget.Spend(len(beside)) && !slices.ContainsFunc(beside, func(other *expr.Expr) bool { return boundsBelow(other, e.Left) }) {
		visit(e)
	}
	for i := 0; (e.Op == expr.And || e.Op == expr.Or) && i < len(e.Of) && !c.budget.Spent(); i++ {
		if part := &e.Of[i]; !isUpperBound(part) && part.Op != expr.And && part.Op != expr.Or {
			continue // listing what is beside each of a thousand equalities would use up the budget
		}
		around := beside
		if e.Op == expr.And && c.budget.Spend(len(e.Of)) {
			around = slices.Concat(beside, model.Pointers(e.Of[:i]), model.Pointers(e.Of[i+1:]))
		}
		c.upperBoundsAlone(&e.Of[i], around, visit)
	}
}

// isUpperBound ignores a bound of zero or less, since whoever wrote it expects negative
// values. It also ignores a bound on a fact, which the agent does not choose.
func isUpperBound(e *expr.Expr) bool {
	return (e.Op == expr.Lt || e.Op == expr.Lte) && expr.ArgumentOf(e.Left) != "" && (e.Literal().Float() > 0 || expr.FactOf(e.Right) != "")
}

func boundsBelow(condition *expr.Expr, term expr.Term) (bounded bool) {
	isTerm := func(t expr.Term) bool { return expr.Compare(expr.Expr{Left: t}, expr.Expr{Left: term}) == 0 }
	condition.Walk(func(e *expr.Expr) {
		bounded = bounded || !isUpperBound(e) && e.Op != expr.Has && e.Op != expr.Neq && (isTerm(e.Left) || isTerm(e.Right))
	})
	return bounded
}

// allowsNegative looks among the first n rules for one that allows a negative value of the
// candidate. It reports that rule, and removes it from the candidate.
func (c *ruleChecker) allowsNegative(s *candidate, n int) bool {
	negative := &expr.Expr{Op: expr.Lt, Left: s.term, Right: expr.Literal{Value: value.OfInt(0)}}
	v, decider := c.viewOfFirst(n), -1
	request, _ := v.Find(func() []*logic.Formula {
		list := v.RuleList(v.RuleConditions(), lang.Allow)
		for i := range list {
			list[i].Answer = s.tests[i] != nil
		}
		return append([]*logic.Formula{v.Holds(negative), logic.Decide(list)}, v.PassesAllButRules()...)
	}, func(r *model.Request) bool {
		d := c.policy.Replay(r)
		decider = ruleIndex(d)
		return d.Verdict == lang.Allow && s.tests[decider] != nil && v.Truth(r, negative) == expr.True
	})
	if request == nil {
		return false
	}
	f := warn(c.path(decider, "when"), fault.New(fault.UnboundedBelow, "%s has only an upper bound, so %q is allowed with a negative one", expr.Name(s.term), c.action.Name).
		WithHelp("bound it below too, in the rule or with a minimum in the schema"))
	f.Test, f.Request = s.tests[decider], request.Line()
	c.findings = append(c.findings, f)
	delete(s.tests, decider)
	return true
}

// absentArguments finds deny and approve rules that apply to a valid call only because it
// leaves out an optional argument. Only a schema makes an argument optional.
func (c *ruleChecker) absentArguments() {
	if c.action.Arguments == nil {
		return
	}
	var found candidates
	for i, rule := range c.action.Rules {
		if rule.Decision == lang.Allow || rule.When == nil {
			continue
		}
		for r := range rule.When.Reads() {
			if r.Test.Op != expr.Has && c.mayBeLeftOut(r) {
				found.add(r.Term, i, r.Test)
			}
		}
	}
	for _, s := range found.list {
		for _, loosest := range thresholds(c.action.Rules) {
			if c.budget.Spent() || c.decidesOnAbsence(s, found.list, loosest) {
				break
			}
		}
	}
}

// mayBeLeftOut reports whether r reads an optional argument, or a member inside an argument.
func (c *ruleChecker) mayBeLeftOut(r expr.Read) bool {
	if r.Root != expr.Args || slices.ContainsFunc(r.Steps, func(step value.Value) bool { return step.Kind() != value.String }) {
		return false
	}
	p := c.action.Arguments.Property(r.Argument())
	return p == nil || len(r.Steps) > 1 || !p.Required && p.Default.IsZero()
}

// decidesOnAbsence looks for a call whose verdict is stricter only because the candidate is
// absent, and reports it.
func (c *ruleChecker) decidesOnAbsence(s *candidate, all []*candidate, loosest lang.Verdict) bool {
	has := func(s *candidate) *expr.Expr { return &expr.Expr{Op: expr.Has, Left: s.term} }
	v, decider := c.newView(), -1
	request, _ := v.Find(func() []*logic.Formula {
		conditions := slices.Clone(v.RuleConditions())
		asWritten := logic.Decide(v.RuleList(conditions, loosest))
		for i := range s.tests {
			conditions[i].Fails = logic.Not(conditions[i].Holds)
		}
		goals := []*logic.Formula{v.Fails(has(s)), logic.Not(asWritten), logic.Decide(v.RuleList(conditions, loosest))}
		for _, other := range all { // the others are present, so that this one is the only cause
			if expr.ArgumentOf(other.term) != expr.ArgumentOf(s.term) {
				goals = append(goals, v.Holds(has(other)))
			}
		}
		for i := range c.action.Rules {
			if s.tests[i] != nil {
				goals = append(goals, v.Holds(c.factsAreThere(i, s)))
			}
		}
		return append(goals, v.PassesAllButRules()...)
	}, func(r *model.Request) bool {
		decider = ruleIndex(c.policy.Replay(r))
		return s.tests[decider] != nil && v.Truth(r, c.factsAreThere(decider, s)) == expr.True &&
			v.Truth(r, has(s)) == expr.False && v.Truth(r, c.action.Rules[decider].When) == expr.Unknown
	})
	if request == nil {
		return false
	}
	f := warn(c.path(decider, "when"), fault.New(fault.AbsentArgument, "%s is optional, and a call that leaves it out gets %s from this rule", expr.Name(s.term), c.action.Rules[decider].Decision).
		WithHelp("a rule that cannot be ruled out applies; make the argument required, give it a default, or guard the test with has()"))
	f.Test, f.Request = s.tests[decider], request.Line()
	c.findings = append(c.findings, f)
	return true
}

// factsAreThere returns a condition that a rule has the facts that it reads, so that they are not
// why it is unknown. It leaves out an entry whose key is the candidate. It is nil if there are none.
func (c *ruleChecker) factsAreThere(rule int, s *candidate) *expr.Expr {
	var parts []expr.Expr
	for r := range c.action.Rules[rule].When.Reads() {
		if r.Root != expr.Facts || r.Test.Op == expr.Has && r.Test.Left == r.Term {
			continue
		}
		has := expr.Expr{Op: expr.Has, Left: r.Term}
		if _, problem := has.Check(expr.Facts, expr.Now); problem != nil || slices.Contains(has.Arguments(), expr.ArgumentOf(s.term)) {
			has.Left = expr.Select(expr.Facts, expr.Literal{Value: r.Steps[0]}) // the term cannot stand alone
		}
		parts = append(parts, has)
	}
	if parts == nil {
		return nil
	}
	return new(expr.Join(expr.And, parts))
}
