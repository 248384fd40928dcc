package gate

import (
	"context"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// enterTask returns the runner's principal with its task. All the conversations and machines of
// an agent and user share one, since only the runner could say that a conversation is new.
func (r *Runner) enterTask(ctx context.Context) (Principal, error) {
	h, who, template := r.hook.host, r.who, r.rules.Template
	if template == "" {
		return who, nil
	} else if who.Task != "" { // a runner with two tasks could escape the narrower one by changing its credential
		return who, refuse(runtime.TaskInvalid, "the gate keeps this caller's task, so its credential must name none")
	}
	j := &joiner{Principal: who, succeeds: true}
	err := r.hook.view(ctx, func(t *txn) *Refusal {
		if task := t.joinedTask(j, template); task != nil && !task.Ended {
			who.Task = task.Graph
		}
		return nil
	})
	if err != nil || who.Task != "" {
		return who, err
	}
	task, err := h.Dispatcher(Actor{Name: runnerDispatcher}).dispatch(ctx, j, template, nil, nil)
	switch reason := Reason(err); {
	case task != nil: // an error that comes with a task is a missing acknowledgement, which a call waits for itself
		who.Task = task.Graph
		return who, nil
	case (reason == runtime.TaskInvalid || reason == runtime.TaskExpired) && h.policy.Load().observes():
		return who, nil
	}
	return who, err
}

// expiredTask returns, as the sources of a principal's next task, its last one if that has expired.
// The next then starts as narrow as the last ended. Facts and a task's budgets cannot be
// handed on, so after a task that may have used them only a dispatcher can allow another.
func (t *txn) expiredTask(p *lang.Program, j *joiner, template string) ([]string, *Refusal) {
	id, found := t.Tasks.Joined(t.joinKey(j, template))
	if !found {
		return nil, nil
	}
	if last := t.task(id); last != nil && last.Ended && !last.Outdated {
		return nil, nil
	}
	for _, action := range t.Tasks.Actions(id) {
		isCharged := slices.ContainsFunc(p.Budgets, func(b lang.Budget) bool { return b.Per == lang.PerTask && pattern.Actions.MatchAny(b.Actions, action) })
		if isCharged || mayWrite(p, action) {
			return nil, refuse(runtime.TaskExpired, "task %s has expired, and another would not have its facts and budgets; an operator must end it first", id)
		}
	}
	return []string{id}, nil
}
