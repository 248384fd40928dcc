package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// txn is one caller's part of a transaction.
type txn struct {
	*store.Tx
	store.Tables[record, Approval, Delegation, taskRow]
	host   *Host
	now    time.Time
	events []*audit.Event // that it has logged
	isLate func() bool    // set only while a candidate is tried; see [Host.SetShadow]
}

func (h *Host) begin(tx *store.Tx) *txn {
	// The clock is read now, or a long wait for the lock would stretch every expiry.
	t := &txn{Tx: tx, host: h, now: h.config.Now().UTC().Truncate(time.Microsecond)}
	tx.Now = t.now
	t.Bind(tx)
	if t.now.Unix() <= 0 {
		tx.Fail(errors.New("the clock is not set"))
	}
	return t
}

// errBacklog asks for work to be run again, and never leaves the package. Work returns it,
// before it has reserved anything, when it has cleared only a part of what has expired.
// That way no transaction holds the lock for long, or outlasts the store's timeout.
var errBacklog = &Refusal{Reason: "backlog"}

// runner is [Host.transact] or [Host.view].
type runner func(context.Context, func(*txn) *Refusal) error

// transact runs work once everything overdue has lapsed. It commits also when work refuses,
// since a refusal is logged. Work must therefore check everything before it reserves anything.
// It may run several times, and on rows that are out of date; see [store.Store.Update].
func (h *Host) transact(ctx context.Context, work func(*txn) *Refusal) error {
	return h.transactWith(ctx, h.store.Update, afterLapses(work))
}

func afterLapses(work func(*txn) *Refusal) func(*txn) *Refusal {
	return func(t *txn) *Refusal {
		if refusal := t.lapse(); refusal != nil {
			return refusal
		}
		return work(t)
	}
}

// unsent marks the error of a transaction that surely had no effect. Any other may have been committed.
type unsent struct{ error }

func (e unsent) Unwrap() error { return e.error }

func isUnsent(err error) bool { return errors.As(err, new(unsent)) }

func (h *Host) transactWith(ctx context.Context, update func(context.Context, func(*store.Tx)) error, work func(*txn) *Refusal) error {
	return h.transactAs(ctx, update, (*txn).checkKey, work)
}

func (h *Host) transactAs(ctx context.Context, update func(context.Context, func(*store.Tx)) error, checkKey, work func(*txn) *Refusal) error {
	var t *txn
	var unpublished error
	refusal := errBacklog
	for refusal == errBacklog {
		err := update(ctx, func(tx *store.Tx) {
			t = h.begin(tx)
			if refusal = checkKey(t); refusal == nil {
				refusal = work(t)
			}
			tx.Full = tx.Full || refusal == errBacklog
		})
		if err != nil {
			if t == nil || t.events != nil && t.events[0].Hash == "" { // events get their hashes just before the commit
				err = unsent{err}
			}
			return &Refusal{Reason: StoreUnavailable, Err: err}
		}
		unpublished = cmp.Or(unpublished, h.publish(ctx, h.linesForSink(t.events)))
	}
	if refusal != nil {
		return refusal
	}
	if unpublished != nil {
		return &Refusal{Reason: SinkFailed, Err: unpublished}
	}
	return nil
}

// view runs work on a snapshot, and never waits for the lock. If something is overdue and
// the lock is free, view first stores and logs its end. Otherwise the functions that load a
// record, an approval or a task work out from the time that it has lapsed.
func (h *Host) view(ctx context.Context, work func(*txn) *Refusal) error {
	var refusal *Refusal
	var isBehind bool
	err := h.store.View(ctx, func(tx *store.Tx) {
		t := h.begin(tx)
		refusal = t.checkNotRetired()
		if isBehind = refusal == nil && !h.isReadOnly.Load() && t.hasOverdue(); refusal == nil && !isBehind {
			refusal = work(t)
		}
	})
	if err == nil && isBehind {
		if err := h.transactWith(ctx, h.store.TryUpdate, (*txn).lapse); store.IsForbidden(err) {
			h.isReadOnly.Store(true)
		} else if err != nil && !isOutage(err) && Reason(err) != WrongKey { // any key may read
			return err
		}
		err = h.store.View(ctx, func(tx *store.Tx) { refusal = work(h.begin(tx)) })
	}
	switch {
	case err != nil:
		return &Refusal{Reason: StoreUnavailable, Err: err}
	case refusal != nil:
		return refusal
	}
	return nil
}

// lapse stores and logs the end of whatever is overdue, so no background process is needed.
func (t *txn) lapse() *Refusal {
	if !t.mayHaveOverdue() {
		return nil
	}
	if t.Full || t.lapseCommitments() || t.lapseApprovals() || t.lapseFacts() {
		return errBacklog
	}
	t.Meta.NextDeadline = t.EarliestDeadline()
	return nil
}

func (t *txn) mayHaveOverdue() bool { return t.now.UnixMicro() > t.Meta.NextDeadline }

func (t *txn) hasOverdue() bool {
	return t.mayHaveOverdue() && t.now.UnixMicro() > t.EarliestDeadline()
}

func toJSON(source any) string { return codec.Text(source) }

// earliest takes a zero other time to mean never.
func earliest(first, other time.Time) time.Time {
	if !other.IsZero() && other.Before(first) {
		return other
	}
	return first
}

func newID(prefix string) string {
	var random [16]byte
	_, _ = rand.Read(random[:]) // it cannot fail
	return prefix + hex.EncodeToString(random[:])
}
