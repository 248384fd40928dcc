package gate

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// This file deletes what no decision can need again. Calls take turns to do a step of that,
// so no background process is needed, and the busier the store, the more steps it gets.

const (
	sweepInterval = time.Minute
	// sweepRetry is how long a process waits after a step that failed, or found a lock taken.
	sweepRetry = time.Second
	// sweepMargin delays the sweep of an account, which its own calls clear if it is busy. It also allows for clocks that differ.
	sweepMargin = 2 * lapsedChargesKept
	// historyKept is how long approvals, tasks and delegations can be looked up after they expire.
	historyKept = 30 * 24 * time.Hour
)

// sweeper is a host's part in sweeping.
type sweeper struct {
	running sync.Mutex
	next    atomic.Int64 // a microsecond
}

// sweep takes one step if one is due. A failure changes no answer.
func (h *Host) sweep(ctx context.Context) {
	s, now := &h.sweeper, h.config.Now()
	if now.UnixMicro() < s.next.Load() || h.store.IsScratch() || ctx.Err() != nil || !s.running.TryLock() {
		return
	}
	defer s.running.Unlock()
	var next int64
	err := h.transactWith(ctx, h.store.Sweep, func(t *txn) *Refusal {
		if t.isSweepDue() && t.sweep() {
			t.ScheduleSweep(t.now.Add(sweepInterval))
		}
		next = t.nextSweep()
		return nil
	})
	if err != nil {
		next = now.Add(sweepRetry).UnixMicro()
	}
	s.next.Store(next)
}

func (t *txn) isSweepDue() bool { return t.now.UnixMicro() >= t.nextSweep() }

// nextSweep ignores a time that was set by a clock far ahead of this one.
func (t *txn) nextSweep() int64 {
	if t.Meta.NextSweep > t.now.Add(sweepInterval+sweepMargin).UnixMicro() {
		return 0
	}
	return t.Meta.NextSweep
}

// sweep looks at a bounded number of rows, and reports whether those were all that are due.
// Accounts come first, since those of earlier releases get their names from commitments.
func (t *txn) sweep() (isDone bool) {
	room, budgets := t.BeginSweep(), map[string]store.Budget{}
	for _, b := range t.Settings.Budgets() {
		budgets[t.budgetID(b)] = b
	}
	return sweepSome(t, &room, 12, t.Accounts.Due, func(a store.Account) { t.sweepAccount(a, budgets) }) &&
		sweepSome(t, &room, 2, t.Commitments.Due, t.sweepCommitment) &&
		sweepSome(t, &room, 2, t.Effects.Due, t.sweepEffect) &&
		sweepSome(t, &room, 1, t.Approvals.Due, t.sweepApproval) &&
		sweepSome(t, &room, 6, t.Tasks.Due, t.sweepTask) &&
		sweepSome(t, &room, 4, t.Delegations.Due, t.sweepDelegation)
}

// sweepSome subtracts from room, for each row, at least the number of locks that the row may need.
func sweepSome[T any](t *txn, room *int, cost int, due func(limit int) []T, visit func(T)) (isDone bool) {
	limit := *room / cost
	rows := due(limit)
	for _, row := range rows {
		if t.Full || t.Failed() {
			return false
		}
		visit(row)
	}
	*room -= cost * len(rows)
	return len(rows) < limit && !t.Full
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// sweepCommitment keeps one until it has expired, so a replay is then refused as expired. It
// also keeps one whose result may still wait for an acknowledgement.
func (t *txn) sweepCommitment(r *record) {
	until := latest(r.CreatedAt.Add(store.SettledKept), r.ExpiresAt.Add(sweepMargin))
	if r.Task != nil && (len(r.Fires) > 0 || t.isOfEarlierBundle(r)) {
		if task := t.task(r.Task.Graph); task != nil && len(task.Awaiting) > 0 && !task.isOver(t.now) {
			until = latest(until, t.now.Add(store.SettledKept))
		}
	}
	switch {
	case r.State == ambiguous && r.Effect != "": // until a person resolves it
		t.Commitments.Postpone(r.Permit, time.Time{})
	case until.After(t.now):
		t.Commitments.Postpone(r.Permit, until)
	default:
		t.retire(r, r.State)
	}
}

func (t *txn) sweepEffect(e *store.SettledEffect) {
	t.Effects.Lapse(t.digest("effect", e.Key), e.Permit)
}

func (t *txn) sweepApproval(a *Approval) {
	if until := a.ExpiresAt.Add(historyKept); until.After(t.now) {
		t.Approvals.Postpone(a.ID, until)
	} else {
		t.Approvals.Delete(a.ID)
	}
}

// sweepTask keeps the task that a principal last joined, since the next may start from it. A
// conversation never gets a next one, so its id alone stays. A reference from a task that is
// gone fires every event.
func (t *txn) sweepTask(row *taskRow) {
	isInTask := func(r *record) bool { return r.Task != nil && r.Task.Graph == row.Graph }
	switch until := row.ExpiresAt.Add(historyKept); {
	case until.After(t.now):
		t.Tasks.Postpone(row.Graph, row.ends(t.now), until)
	case t.Tasks.IsJoined(row.Graph) || slices.ContainsFunc(t.Commitments.RunningIn(row.Graph), isInTask):
		t.Tasks.Postpone(row.Graph, row.ends(t.now), t.now.Add(historyKept))
	default:
		t.Tasks.Delete(row.Graph)
	}
}

// sweepDelegation keeps every revocation. No delegation outlasts its parent, so none that is
// live loses its chain.
func (t *txn) sweepDelegation(d *Delegation) {
	if until := d.Grant.ExpiresAt.Add(historyKept); until.After(t.now) {
		t.Delegations.Postpone(d.ID, until)
	} else if locked := t.delegation(d.ID); locked == nil || locked.Revoked || d.Grant.ExpiresAt.IsZero() {
		t.Delegations.Postpone(d.ID, time.Time{})
	} else {
		t.Delegations.Delete(d.ID, d.Grant.Subject)
	}
}

// sweepAccount removes the charges that the budget's longest window has left, or all of them
// once the task that pays has expired.
func (t *txn) sweepAccount(a store.Account, budgets map[string]store.Budget) {
	if a.Oldest == math.MaxInt64 {
		t.Accounts.DeleteIfEmpty(a.ID)
		return
	}
	if a.Budget == "" {
		if a = t.findHolder(a, budgets); a.Budget != "" {
			t.Accounts.Name(a)
		}
	}
	b, isKnown := budgets[a.Budget]
	window, lapsed, until := time.Duration(b.Longest)*time.Second, int64(math.MinInt64), t.now.Add(24*time.Hour)
	switch {
	case !isKnown: // it may be of a policy that has not been used since the store was upgraded
	case window > 0:
		lapsed, until = t.now.Add(-window-sweepMargin).UnixMicro(), time.UnixMicro(a.Oldest).Add(window+sweepMargin)
	case b.Per == lang.PerTask:
		if task := t.task(a.Holder); task != nil {
			until = task.ExpiresAt.Add(sweepMargin)
		} else {
			until = t.now
		}
		lapsed = math.MaxInt64 - 1
	}
	if until.After(t.now) {
		t.Accounts.Postpone(a.ID, until)
	} else { // if any charges are left it is still due, and the next look postpones it
		t.Accounts.Forget(a.ID, lapsed)
		t.Accounts.DeleteIfEmpty(a.ID)
	}
}

// findHolder finds whose an account of an earlier release is. Its id is a digest, so this
// tries each budget with everyone who had a part in one of its calls.
func (t *txn) findHolder(a store.Account, budgets map[string]store.Budget) store.Account {
	holders := []string{""}
	if r := t.Commitments.Get(t.Accounts.FirstPermit(a.ID)); r != nil {
		holders = append(holders, r.Subject.Agent, r.Subject.User, r.TaskID)
		for _, id := range r.Grants {
			if d := t.delegation(id); d != nil {
				holders = append(holders, d.By.Agent, d.By.User)
			}
		}
	}
	for _, b := range budgets {
		for _, holder := range holders {
			if t.accountID(b, holder) == a.ID {
				return t.named(a, b, holder)
			}
		}
	}
	return a
}
