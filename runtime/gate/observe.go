package gate

import "slices"

// isObserved reports whether the call runs whatever is decided about it. It needs the task loaded.
// A call that has one enforced part is enforced whole, since it cannot run in part.
func (a *attempt) isObserved() bool {
	program := a.policy.Program()
	if a.policy.observes() || program.Observed == nil {
		return a.policy.observes()
	}
	isEnforced := func(p *proposal) bool { return !program.Observes(p.requested) }
	return !isEnforced(a.proposal) && !slices.ContainsFunc(a.parts, isEnforced) && a.canNarrow()
}

// canNarrow reports whether a result would narrow the caller's task, if the policy has tasks. Outside
// a live task, an agent could read from an observed server and then call an enforced one unrestricted.
func (a *attempt) canNarrow() bool {
	task := a.task
	return a.policy.Program().Tasks == nil ||
		task != nil && !task.Ended && task.follows(a.policy) && !a.now.After(task.ExpiresAt) && a.checkOwnTask() == nil
}

// goesOnAfterRefusal reports whether the other parts must still be decided, because observe mode will run the call.
func (a *attempt) goesOnAfterRefusal() bool {
	return a.policy.observes() || a.observing || a.whole != nil && a.whole.observing
}
