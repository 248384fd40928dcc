package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// cancelGrace is how long a caller whose context has ended still waits for the store.
const cancelGrace = 5 * time.Second

// retryOutage runs work that settles a call. While the database cannot be
// reached or locked it tries again, until the lease ends. If the caller stops waiting,
// the attempts go on in the background until the host is closed, so the caller may
// read what work has set only if the error is nil.
func (h *Host) retryOutage(ctx context.Context, leaseEnd time.Time, run runner, work func(*txn) *Refusal) error {
	detached := context.WithoutCancel(ctx) // a caller that gives up does not undo what happened
	first := run(detached, work)
	if !isOutage(first) {
		return first
	}
	done := make(chan error, 1)
	go func() {
		err := first
		for pause := 10 * time.Millisecond; isOutage(err) && !h.config.Now().After(leaseEnd); pause = min(2*pause, time.Second) {
			time.Sleep(pause)
			err = run(detached, work)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(cancelGrace):
		return first
	}
}

func isOutage(err error) bool { return Reason(err) == StoreUnavailable && store.IsOutage(err) }

// abandon undoes a step that the store took, or may have taken, but whose caller was
// refused: it cancels a commitment that was made, and fails a call that was started.
// If that cannot be done, the commitment expires or the lease lapses. The caller has its
// answer already, so it waits out an outage only for [cancelGrace].
func (h *Host) abandon(ctx context.Context, step *record, cause error) {
	h.recordEnd(h.endOf(step, Failed, nil))
	if isUnsent(cause) {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	_ = h.retryOutage(ctx, step.Deadline, h.transact, func(t *txn) *Refusal {
		switch r := t.record(step.Permit); {
		case r == nil || r.State != step.State || r.ID != step.ID || r.Nonce != step.Nonce:
		case r.State == open:
			t.cancel(r, Reason(cause))
		default:
			r.Fires, r.Classify = nil, false // there is no result
			t.finish(r, Failed, nil, labelling{}, nil)
		}
		return nil
	})
}

// report records an outcome, and returns nil if the result may be released.
func (h *Host) report(ctx context.Context, known *record, outcome Outcome, content any, by *Actor) error {
	var result labelling
	if known.Classify {
		result = h.classify(context.WithoutCancel(ctx), content)
	}
	end := h.endOf(known, outcome, content)
	var gains []gain
	if outcome == Committed {
		gains = h.gainsOf(known, content)
	}
	var task *Task
	var fired []string
	// An attempt whose commit went unanswered may have taken effect.
	var latest, unanswered reportAttempt
	run := func(ctx context.Context, work func(*txn) *Refusal) error {
		err := h.transact(ctx, work)
		if isOutage(err) && !isUnsent(err) && latest.record != nil {
			unanswered = latest
		}
		return err
	}
	nonce := newNonce()
	err := h.retryOutage(ctx, known.Deadline, run, func(t *txn) (refusal *Refusal) {
		r := t.record(known.Permit)
		switch latest = (reportAttempt{}); {
		case unanswered.record != nil && (r == nil && unanswered.record.isPrivate || r != nil && r.Nonce == nonce):
			r, t.events = unanswered.record, append(t.events, unanswered.events...)
		case r == nil || r.State != running && r.State != ambiguous:
			return &Refusal{Reason: NotExecuting}
		case r.State == ambiguous:
			return refuse(AmbiguousEffect, "it has been recorded as ambiguous, perhaps because its lease lapsed, and only a person can resolve that")
		case t.Full && slices.ContainsFunc(gains, gain.isLarge):
			return errBacklog
		default:
			r.Nonce, r.isPrivate = nonce, by == nil || r.Hook != nil
			t.finish(r, outcome, by, result, gains)
			latest = reportAttempt{r, t.events}
		}
		task, fired, refusal = t.narrowedTask(r)
		return refusal
	})
	if err == nil {
		h.recordEnd(end)
	}
	if err == nil && task != nil {
		err = h.collectAcks(context.WithoutCancel(ctx), task, fired)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		refusal.Ran = true
	}
	for _, g := range gains {
		if why := cmp.Or(g.misfit, g.overflow); err == nil && why != "" && h.config.Misfit != nil {
			h.config.Misfit(known.Action, why)
		}
	}
	return err
}

// reportAttempt is the record as one attempt to report left it, and the events that it logged.
type reportAttempt struct {
	record *record
	events []*audit.Event
}

// narrowedTask returns the task that a result has narrowed and the events that did so, or nil
// if there are none. It refuses a task that is over: the agent may be in a new one by now, which
// this result has not narrowed.
func (t *txn) narrowedTask(r *record) (*Task, []string, *Refusal) {
	fired := slices.Concat(r.Fires, t.awaitedSince(r))
	if len(fired) == 0 {
		return nil, nil, nil
	}
	task, p := t.task(r.Task.Graph), t.inForce()
	switch {
	case task == nil:
		return nil, nil, &Refusal{Reason: runtime.TaskInvalid}
	case p != nil && p.observes():
	case task.Ended:
		return nil, nil, refuse(runtime.TaskInvalid, "task %s ended before this result could be released", task.Graph)
	case t.now.After(task.ExpiresAt):
		return nil, nil, refuse(runtime.TaskExpired, "task %s expired before this result could be released", task.Graph)
	}
	return task, fired, nil
}
