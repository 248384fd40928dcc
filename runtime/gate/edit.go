package gate

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/memory"
)

// This file keeps a task running when its template is edited. The task takes on each version
// that it is used under, and never drops one. A call must pass them all, so neither an edit
// nor its reversal gives anything back.

// isAheadOf reports whether the task has been used under a later release. A host that is still
// on the previous one then decides by the task's versions, and neither adds to them nor ends it.
func (task *Task) isAheadOf(p *policy) bool { return p.Serial() < task.serial }

// follows reports whether a policy can decide in the task as it stands.
func (task *Task) follows(p *policy) bool {
	return task.factsDigest == p.factsDigest && (task.hasVersion(p.TemplateDigest(task.Template)) || task.isAheadOf(p))
}

// follow brings a live task under a policy, and ends it if its template is gone. Given has
// the facts that a dispatcher gives now.
func (t *txn) follow(task *Task, p *policy, given map[string]value.Value) {
	if p.Program().Task(task.Template) == nil && !task.isAheadOf(p) {
		t.end(task, runtime.TaskInvalid, nil) // for good, or going back to the old bundle would revive it
		return
	}
	hadFacts := t.factsOf(task)
	t.takeEdit(task, p)
	if task.factsDigest != p.factsDigest {
		t.redeclareFacts(task, hadFacts, p, given)
		t.saveTask(task, task.Version)
	}
}

// takeEdit adds the policy's version of the template, if the task needs it. In a snapshot it
// does so only in memory.
func (t *txn) takeEdit(task *Task, p *policy) {
	if source := p.Program().Task(task.Template); source != nil && !task.isAheadOf(p) && !task.hasVersion(source.Digest) {
		missed := t.missedEvents(task, &source.Template)
		task.serial = p.Serial()
		t.fire(task, t.addEdit(task, source).qualify(missed), "edit")
	}
}

// addEdit adds a version in its initial state. The task's number rises, so commitments
// that were made without this version go stale.
func (t *txn) addEdit(task *Task, source *lang.Task) version {
	template, readAt := &source.Template, task.Version
	if !t.ReadOnly {
		t.Templates.Add(source.Digest, template)
	}
	task.ExpiresAt, task.Version = task.endUnder(template), task.Version+1
	task.Edits, task.edited = append(task.Edits, TaskEdit{TemplateDigest: source.Digest, State: template.Initial}), append(task.edited, template)
	lost := task.intersect()
	transition := task.transition("edit")
	transition.Before, transition.Removed = &audit.TaskState{State: task.State, Version: readAt}, lost
	t.saveTask(task, readAt, audit.Event{Type: audit.TaskNarrowed, Graph: task.Graph, Transition: transition})
	return task.versions()[len(task.Edits)]
}

// missedEvents returns the events of a template that may have fired if the task had been under
// it from the start. The answer is exact for an event whose triggers one of the task's versions
// has watched, by any name. For the others, the task's history counts as an input would.
func (t *txn) missedEvents(task *Task, template *lang.TaskTemplate) (names []string) {
	likely, own := t.firedBy(t.historyOf([]string{task.Graph}), template), t.originsOf(task, t.runningCalls(task.Graph))
	for _, e := range template.Events {
		isWatched, isRuledOut := false, false
		for i, v := range task.versions() {
			sawLabels := slices.Equal(v.Classify, template.Classify) || !task.lacksHistory && own[i].classifiedAll(v.TaskTemplate, template)
			for _, other := range v.Events {
				if haveSameTriggers(&e, &other) && (e.Labels == nil || sawLabels) {
					isWatched, isRuledOut = true, isRuledOut || !slices.Contains(own[i].Fired, other.Name)
				}
			}
		}
		if !isRuledOut && (isWatched || slices.Contains(likely, e.Name)) {
			names = append(names, e.Name)
		}
	}
	return names
}

// awaitedSince returns the events that still wait for an acknowledgement, of those that an edit
// has brought since a call was decided and that the call may have fired.
func (t *txn) awaitedSince(r *record) (names []string) {
	if r.Task == nil || !t.isOfEarlierBundle(r) {
		return nil
	}
	task := t.task(r.Task.Graph)
	if task == nil {
		return nil
	}
	if p, stale := t.current(); stale == nil && !t.ReadOnly && !task.isOver(t.now) && !task.follows(p) {
		hasAcks := func(e lang.Event) bool { return e.Acks != nil }
		if source := p.Program().Task(task.Template); source != nil && slices.ContainsFunc(source.Template.Events, hasAcks) {
			t.follow(task, p, nil) // or the result would be out before the enforcers hear of the edit
		}
	}
	isAmong := func(patterns []string) bool {
		return slices.ContainsFunc(append([]string{r.Action}, r.OtherActions...), func(action string) bool { return pattern.Actions.MatchAny(patterns, action) })
	}
	for _, v := range task.versions()[1:] {
		for _, e := range v.Events {
			isOwed := func(owed Acknowledgement) bool { return owed.Event == e.Name+v.suffix && owed.Version > r.Task.Version }
			if slices.ContainsFunc(task.Awaiting, isOwed) && (e.After != nil && isAmong(e.After.Actions) || e.Labels != nil && isAmong(v.Classify)) {
				names = append(names, e.Name+v.suffix)
			}
		}
	}
	return names
}

// isOfEarlierBundle reports whether any host may have had another bundle since a call was decided.
func (t *txn) isOfEarlierBundle(r *record) bool {
	return r.Bundle != t.Settings.LastBundle().Digest || t.Meta.Serial > 0 && r.Bundle != t.Meta.SerialDigest
}

func haveSameTriggers(a, b *lang.Event) bool {
	return slices.Equal(a.Labels, b.Labels) && (a.After == nil && b.After == nil || followSameCalls(a, b))
}

// redeclareFacts makes a task's facts fit a policy that declares them differently. Facts is nil
// if the task has had none.
func (t *txn) redeclareFacts(task *Task, facts *memory.Task, p *policy, given map[string]value.Value) {
	if task.factsDigest = p.factsDigest; facts == nil {
		if !task.hasFacts() || t.now.After(task.ExpiresAt) {
			return
		}
		facts = memory.Open(memory.Summary{Clock: 1}, nil)
		t.Facts.Insert(task.Graph, task.ExpiresAt, facts)
	}
	called := t.calledIn(task)
	facts.Declare(p.Program(), func(f *lang.Fact) bool {
		if v, isGiven := given[f.Name]; isGiven {
			return facts.Give(f.Name, v)
		}
		return f.Keep != 0 && !isWrittenBy(f, called)
	})
	t.Facts.Update(task.Graph, facts)
}

// calledIn returns the actions that have been called in a task, or are running.
func (t *txn) calledIn(task *Task) []string {
	if task.lacksHistory {
		return []string{anyAction}
	}
	return t.originsOf(task, t.runningCalls(task.Graph))[0].Called
}

// anyAction stands for calls of which there is no record.
const anyAction = "*"

func isWrittenBy(f *lang.Fact, actions []string) bool {
	return slices.ContainsFunc(f.From, func(s lang.FactSource) bool {
		return slices.ContainsFunc(actions, func(action string) bool { return action == anyAction || pattern.Actions.MatchAny(s.Actions, action) })
	})
}

// loadTask reads the principal's task, and brings it under the policy. A dry run does so too,
// or a capability that it has shown as lost could come back.
func (a *attempt) loadTask() *Refusal {
	if a.keptBy != nil && !a.borrowTask(a.keptBy) {
		return errUnkeptTask
	} else if a.keptBy != nil || a.who.Task == "" {
		return nil
	}
	if a.task = a.txn.task(a.who.Task); a.task == nil || a.task.Ended {
		return nil
	}
	isGone := a.policy.TemplateDigest(a.task.Template) == "" && !a.task.isAheadOf(a.policy)
	if isGone && a.dry { // it is refused, but only a real call ends a task
		return nil
	} else if !isGone && a.host.learnTemplates(a.policy, a.task) {
		return errBacklog // the next run finds the policy replaced, and prepares the call again
	}
	if !a.task.follows(a.policy) {
		if a.ReadOnly {
			return errBacklog
		}
		a.follow(a.task, a.policy, nil)
	}
	return nil
}

// learnTemplates replaces a policy with one that can also decide by all of a task's versions.
// It reports false if the policy can do so already.
func (h *Host) learnTemplates(p *policy, task *Task) bool {
	next := p.withVersionsOf(task)
	if next != p {
		_ = cmp.Or(h.policy.CompareAndSwap(p, next), h.incoming.CompareAndSwap(p, next)) // if both fail, it has been replaced anyway
	}
	return next != p
}

// withVersionsOf returns p itself if that can decide by all of a task's versions.
func (p *policy) withVersionsOf(task *Task) *policy {
	others := slices.Clip(p.otherTemplates)
	for _, v := range task.versions() {
		if p.TemplateDigest(v.Name) != v.digest && !slices.ContainsFunc(others, func(o lang.Task) bool { return o.Digest == v.digest }) {
			others = append(others, lang.Task{Digest: v.digest, Template: *v.TaskTemplate})
		}
	}
	if len(others) == len(p.otherTemplates) {
		return p
	}
	return &policy{
		Bundle: p.Bundle, Evaluator: p.WithTemplates(others), otherTemplates: others,
		environment: p.environment, digestKey: p.digestKey, factsDigest: p.factsDigest,
	}
}

// inEdits yields a context once for each of the task's edits, as it is in that version.
func (a *attempt) inEdits(ctx runtime.Context) iter.Seq2[version, runtime.Context] {
	return func(yield func(version, runtime.Context) bool) {
		if a.task == nil || a.task.Edits == nil {
			return
		}
		for _, v := range a.task.versions()[1:] {
			if ctx.Task = a.task.contextIn(v); !yield(v, ctx) {
				return
			}
		}
	}
}

// decideEdits decides, under each of the task's edits, a call that its own template permits.
func (a *attempt) decideEdits() *Refusal {
	for v, ctx := range a.inEdits(a.context) {
		d := a.policy.Decide(a.call.request, ctx)
		if d.Verdict == runtime.Deny {
			a.decision = d
			return refusalOf(&d)
		}
		if a.fires = append(a.fires, v.qualify(d.Fires.Names())...); d.Verdict.StricterThan(a.decision.Verdict) {
			a.decision.Verdict, a.decision.Reason, a.decision.Event = d.Verdict, d.Reason, d.Event
		}
	}
	return nil
}

// firedInEdits returns the events that a request fires in the task's edits, permitted or not.
func (a *attempt) firedInEdits(request runtime.Request, ctx runtime.Context) (names []string) {
	for v, ctx := range a.inEdits(ctx) {
		entailed, _ := a.policy.Entails(request, ctx) // what it refuses does not depend on the task
		names = append(names, v.qualify(entailed.Fires.Names())...)
	}
	return names
}
