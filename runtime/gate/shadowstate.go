package gate

import (
	"reflect"
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// The store keeps tasks, facts, effect keys and budgets only for the policy in force. This file
// finds the cases in which a candidate would need other state, so that its answer is unknown.

// These end a trial. Their reasons are the ones that the log gives for an unknown answer.
var (
	errUnkeptTask   = &Refusal{Reason: "task"}
	errUnkeptEffect = &Refusal{Reason: "effect"}
	errUnkeptBudget = &Refusal{Reason: "budget"}
)

// checkKept ends a trial whose effect keys or budgets are not kept. A real call always passes.
func (a *attempt) checkKept() *Refusal {
	switch {
	case a.keptBy == nil:
		return nil
	case a.hasUnkeptEffect(a.keptBy):
		return errUnkeptEffect
	case a.hasUnkeptBudget(a.keptBy):
		return errUnkeptBudget
	}
	return nil
}

// missingInput names what the caller, who knew only the policy in force, would have given
// differently under a candidate. It is empty if there is nothing.
func (p *proposal) missingInput(candidate *policy, hook *hookCall) string {
	if candidate.environment != p.policy.environment {
		return "environment"
	} else if _, refusal := candidate.admitFacts(p.facts); refusal != nil {
		return "facts"
	}
	have, next := p.policy.Program(), candidate.Program()
	for _, q := range append([]*proposal{p}, p.parts...) {
		action := q.requested
		if p.report != nil && (shellOf(have, action) != shellOf(next, action) || !reflect.DeepEqual(p.policy.pathUse(action), candidate.pathUse(action))) {
			return "client"
		}
		// A hook finds a tool's action among those that the policy declares or observes.
		if hook != nil && hook.PartsUnder == nil && (action == "tool.other" || !lang.IsAgentAction(action)) &&
			(!slices.Equal(have.Observed, next.Observed) || !slices.EqualFunc(have.Actions, next.Actions, func(a, b lang.Action) bool { return a.Name == b.Name })) {
			return "client"
		}
	}
	return ""
}

func shellOf(p *lang.Program, action string) string {
	if a := p.Action(action); a != nil {
		return a.Shell
	}
	return ""
}

// borrowTask gives a trial the caller's task, as it would be if it had started under the trial's
// policy. It reports false if that cannot be known.
func (a *attempt) borrowTask(inForce *policy) bool {
	if a.policy.Program().Tasks == nil && a.policy.isCandidate {
		a.who.Task = ""
		for i, m := range a.members {
			m.proposal = new(*a.parts[i])
			m.who.Task = ""
		}
	}
	if a.who.Task == "" {
		return a.policy.Program().Tasks == nil || inForce.Program().Tasks != nil
	}
	task := a.txn.task(a.who.Task)
	if a.task = task; task == nil || task.Ended {
		return true
	}
	source := a.policy.Program().Task(task.Template)
	if source == nil {
		return true
	} else if task.Edits != nil && !a.policy.isCandidate {
		return false // only the candidate's answer is logged
	}
	template := &source.Template
	for _, v := range task.versions() {
		if state, ok := v.stateIn(template); ok {
			a.task = new(task.clone())
			a.task.template, a.task.TemplateDigest, a.task.State, a.task.Fired = *template, source.Digest, state, *v.fired
			a.task.Edits, a.task.edited, a.task.factsDigest = nil, nil, a.policy.factsDigest
			a.task.ExpiresAt = task.startedAt().Add(time.Duration(template.TTLSeconds) * time.Second)
			return true
		}
	}
	return false
}

// stateIn returns the state that the same calls would have led to in another template, if that is certain.
func (v version) stateIn(other *lang.TaskTemplate) (state string, ok bool) {
	isSame := func(a, b lang.Event) bool { return a.Name == b.Name && haveSameTriggers(&a, &b) }
	switch {
	case !slices.Equal(v.Classify, other.Classify) || !slices.EqualFunc(v.Events, other.Events, isSame):
		return "", false
	case other.ListsStates(): // the order of the events may matter, and is not kept
		return *v.state, v.ListsStates() && v.Initial == other.Initial && slices.Equal(v.Transitions, other.Transitions)
	}
	state = other.Initial
	for _, event := range *v.fired {
		state, _ = other.Next(state, event)
	}
	return state, true
}

// readsUnkeptFact reports whether the decision read a fact that is not kept, or given, as it declares.
func (a *attempt) readsUnkeptFact(inForce *policy) bool {
	if a.facts == nil {
		return false
	}
	for _, read := range a.facts.Reads() {
		f := a.policy.Program().Fact(read.Fact)
		if f == nil || inForce.Program().Fact(read.Fact) == nil || f.Given != inForce.Program().Fact(read.Fact).Given ||
			f.BelongsToTask() && a.policy.factsDigest != inForce.factsDigest {
			return true
		}
	}
	return false
}

// hasUnkeptEffect reports whether earlier calls would have taken other effect keys than they did.
func (a *attempt) hasUnkeptEffect(inForce *policy) bool {
	return slices.ContainsFunc(a.steps(), func(m *attempt) bool {
		own, kept := a.policy.Program().Action(m.action), inForce.Program().Action(m.action)
		return m.call.effect != "" && (kept == nil || kept.Effect != own.Effect || kept.EffectTTLSeconds != own.EffectTTLSeconds)
	})
}

// hasUnkeptBudget reports whether the call is charged to a budget whose totals are not kept. Only
// another limit or alert leaves the totals as they are.
func (a *attempt) hasUnkeptBudget(inForce *policy) bool {
	isUnkept := func(c runtime.Charge) bool {
		own, kept := *a.policy.Program().Budget(c.Budget), inForce.Program().Budget(c.Budget)
		if kept == nil {
			return true
		}
		own.Limit, own.Alert = kept.Limit, kept.Alert
		return toJSON(&own) != toJSON(kept)
	}
	return a.policy.isCandidate && slices.ContainsFunc(a.steps(), func(m *attempt) bool {
		due, _ := m.dueCharges() // [attempt.checkBudgets] reports the refusal
		return slices.ContainsFunc(due, isUnkept)
	})
}
