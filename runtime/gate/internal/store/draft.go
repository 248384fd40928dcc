package store

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"
)

const (
	// maxDrafts is how often work runs with no lock, before it waits its turn for them.
	maxDrafts = 3
	// maxDraftAge is how long a draft may wait to be committed. Work reads the clock, so a longer
	// wait would stretch every expiry.
	maxDraftAge = time.Second
)

var (
	// errConflict means that nothing was committed, and that the work may be tried again.
	errConflict = errors.New("another transaction changed the same rows")
	// errNeedsLocks is errConflict for work that another draft would not help.
	errNeedsLocks = errors.New("the work cannot be done without locks")
)

// A draft is what one run of work assumed, and what it would write.
type draft struct {
	guards    []*read // what must still be true at the commit
	estimates []*read
	writes    []*statement
	ended     time.Time
	// unread is why the store could not be read.
	unread error
}

// draftAndRun runs work as drafts, and under locks if none of those could be committed.
func (q *queue) draftAndRun(ctx context.Context, work func(*Tx)) error {
	s, locked := q.store, &job{work: work}
	for try := 0; try < maxDrafts && !s.IsScratch(); try++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		tx := &Tx{ctx: ctx, store: s, dialect: s.dialect, ReadOnly: q.readOnly, Meta: s.monitor.meta(), draft: new(draft), locks: lockSet{}}
		tx.Meta.NextDeadline = math.MaxInt64
		tx.loaded = tx.Meta
		tx.run(work)
		locked.locks, tx.draft.ended = tx.locks, time.Now()
		err := tx.err
		switch {
		case tx.draft.unread != nil:
			return tx.draft.unread
		case errors.Is(err, errConflict):
		case err != nil: // wrong guesses may be the cause, so it counts only if it happens under the locks
			err = errNeedsLocks
		case q.readOnly:
			err = tx.verify()
		default:
			err = tx.commitDraft()
		}
		if errors.Is(err, errNeedsLocks) || errors.Is(err, errConflict) && !tx.isWorthRoundTrips() {
			break
		} else if !errors.Is(err, errConflict) {
			return err
		}
	}
	return q.runLocked(ctx, locked)
}

// isWorthRoundTrips reports whether work should stay a draft, which holds no lock, at the cost of more queries.
// On SQLite, quick work costs others less if it simply takes the lock.
func (tx *Tx) isWorthRoundTrips() bool { return tx.dialect.isRemote || tx.IsSlow }

// leaveDraft ends a draft, so that its work is run under locks.
func (tx *Tx) leaveDraft() {
	if tx.draft != nil {
		tx.Fail(errNeedsLocks)
	}
}

// guess answers a draft's read from what the draft or the process knows, or else from the database.
func (tx *Tx) guess(e *entry, r *read, isRare bool) *read {
	if i := e.find(r); i >= 0 && (r.isEstimate || !e.reads[i].isEstimate) {
		return e.reads[i]
	} else if e.isWritten {
		tx.leaveDraft()
	}
	var isKnown bool
	if r.rows, isKnown = tx.store.cache.find(tx.Meta.cacheKey(r.key), r); !isKnown && !isRare && !tx.Failed() {
		if !tx.isWorthRoundTrips() {
			tx.leaveDraft()
		} else if answers, err := tx.fetch([]*read{r}); err == nil {
			r = answers[0]
		} else if tx.Fail(err); !errors.Is(err, errConflict) && !errors.Is(err, errNeedsLocks) {
			tx.draft.unread = err
		}
	}
	if e.add(r); r.isEstimate {
		tx.draft.estimates = append(tx.draft.estimates, r)
	} else if r.key != wholeStore {
		tx.draft.guards = append(tx.draft.guards, r)
	}
	return r
}

// fetch answers reads from one snapshot, and remembers the answers. It fails if the draft's
// assumptions about the whole store no longer hold.
func (tx *Tx) fetch(reads []*read) ([]*read, error) {
	j := &job{fetch: make([]*read, len(reads))}
	for i, r := range reads {
		j.fetch[i] = &read{key: r.key, query: r.query, args: r.args}
	}
	if err := tx.store.reader.run(tx.ctx, j); err != nil {
		return nil, err
	}
	for _, r := range j.fetch {
		tx.store.cache.note(j.found.cacheKey(r.key), r)
	}
	return j.fetch, tx.checkMeta(&j.found)
}

// checkMeta compares what a draft assumed about the whole store with what is there.
func (tx *Tx) checkMeta(found *Meta) error {
	switch {
	case found.NextDeadline < tx.Now.UnixMicro():
		return errNeedsLocks
	case found.Epoch != tx.loaded.Epoch:
		return errConflict
	}
	return nil
}

// verify checks the draft of a view against a snapshot.
func (tx *Tx) verify() error {
	guards := tx.draft.guards
	answers, err := tx.fetch(slices.Concat(guards, tx.draft.estimates))
	if err == nil && !slices.EqualFunc(guards, answers[:len(guards)], func(a, b *read) bool { return slices.Equal(a.rows, b.rows) }) {
		return errConflict
	}
	return err
}

// commitDraft commits a draft. After a conflict it reads the draft's rows again, for the next one.
func (tx *Tx) commitDraft() error {
	err := tx.store.writer.run(tx.ctx, &job{draft: tx, locks: tx.locks})
	if errors.Is(err, errConflict) && tx.isWorthRoundTrips() {
		if _, err := tx.fetch(slices.Concat(tx.draft.guards, tx.draft.estimates)); err != nil {
			return err
		}
	}
	return err
}

// apply adds a draft to a transaction that holds its locks. On SQLite, a draft that does not
// hold is left out and the error returned. On a server it fails the transaction, once that is sent.
func (tx *Tx) apply(d *Tx) error {
	if err := d.checkMeta(&tx.Meta); err != nil {
		return err
	} else if time.Since(d.draft.ended) > maxDraftAge {
		return errNeedsLocks
	} else if tx.checked == nil {
		tx.checked = map[Key]*entry{}
	}
	for _, g := range d.draft.guards {
		// The drafts of a batch mostly read the same delegations and task, so each is checked once.
		checked := tx.checked[g.key]
		if checked != nil && slices.ContainsFunc(checked.reads, g.isSame) {
			continue
		}
		if tx.dialect.isRemote {
			tx.send(&statement{query: g.query, args: append(slices.Clip(g.args), append([]string{}, g.rows...)), check: hasRows, failure: conflict{g.key}})
		} else if !slices.Equal(tx.peek(g.query, g.args...).texts(), g.rows) {
			return conflict{g.key}
		}
		if checked == nil {
			checked = new(entry)
			tx.checked[g.key] = checked
		}
		checked.add(g)
	}
	for k, e := range d.known {
		if e.isWritten {
			delete(tx.checked, k)
		}
	}
	for _, s := range d.draft.writes {
		tx.send(s)
	}
	tx.events = append(tx.events, d.events...)
	tx.Meta.NextDeadline = min(tx.Meta.NextDeadline, d.Meta.NextDeadline)
	return nil
}

// conflict is an errConflict that names the key whose rows had changed.
type conflict struct{ key Key }

func (conflict) Error() string { return errConflict.Error() }
func (conflict) Unwrap() error { return errConflict }
