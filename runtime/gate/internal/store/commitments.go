package store

import (
	"slices"
	"strconv"
	"time"
)

// Commitments are the calls that were permitted, by the number of their permit. One that is
// open or running has a deadline.
type Commitments[T any] struct{ tx *Tx }

const getCommitment = "SELECT body FROM commitments WHERE permit = ?"

func (tx *Tx) onPermit(permit int64) keyed {
	return tx.on(key("permit", strconv.FormatInt(permit, 36)))
}

// NewPermit returns a number that nothing in the store has. It is about the microsecond of the
// real clock, so later calls have higher ones, and that of a deleted commitment does not recur.
func (t Commitments[T]) NewPermit() (permit int64) {
	for last := &t.tx.store.lastPermit; ; {
		previous := last.Load()
		if permit = max(previous+1, time.Now().UnixMicro()); !last.CompareAndSwap(previous, permit) {
			continue
		}
		if t.tx.dialect.isScratch || t.tx.onPermit(permit).readRare(`SELECT '' FROM commitments WHERE permit = ?
			UNION ALL SELECT '' FROM settled_effects WHERE permit = ? UNION ALL SELECT '' FROM charges WHERE permit = ? LIMIT 1`, permit, permit, permit) == nil {
			return permit
		}
	}
}

// Insert adds a commitment. A client's key, if it has one, lets [Commitments.RunningFor] find it.
func (t Commitments[T]) Insert(permit int64, state, clientKey string, deadline time.Time, record *T) {
	o, body := t.tx.onPermit(permit), encode(record)
	if clientKey != "" {
		t.tx.on(key("client", clientKey)).change()
	}
	o.exec("INSERT INTO commitments (permit, state, client_key, deadline, body) VALUES (?, ?, NULLIF(?, ''), ?, ?)", permit, state, clientKey, t.tx.deadline(deadline), body)
	o.put([]string{body}, getCommitment, permit)
}

// Update changes a commitment, which must be in the state from.
func (t Commitments[T]) Update(permit int64, from, to string, deadline time.Time, record *T) {
	o, body := t.tx.onPermit(permit), encode(record)
	o.execOne("UPDATE commitments SET state = ?, deadline = ?, sweep_at = ?, body = ? WHERE permit = ? AND state = ?",
		to, t.tx.deadline(deadline), t.tx.Now.Add(SettledKept).UnixMicro(), body, permit, from)
	o.put([]string{body}, getCommitment, permit)
}

// Delete removes a commitment, which must be in the state from.
func (t Commitments[T]) Delete(permit int64, from string) {
	t.tx.onPermit(permit).execOne("DELETE FROM commitments WHERE permit = ? AND state = ?", permit, from)
}

// Get returns one commitment.
func (t Commitments[T]) Get(permit int64) *T {
	return readOne[T](t.tx.onPermit(permit), getCommitment, permit)
}

// endedWithEffect looks in the body because the rows of earlier releases have no column for it.
const endedWithEffect = `deadline IS NULL AND state IN ('committed', 'ambiguous') AND body LIKE '%"effect":%'`

// EndedAfter lists those that follow a permit, have ended and may hold an effect key.
func (t Commitments[T]) EndedAfter(permit int64, limit int) []*T {
	return load[T](t.tx, "SELECT body FROM commitments WHERE "+endedWithEffect+" AND permit > ? ORDER BY permit LIMIT ?", permit, limit)
}

// AmbiguousAfter lists only those that are ambiguous, or still running past their deadline.
func (t Commitments[T]) AmbiguousAfter(permit int64, now time.Time, limit int) []*T {
	// Adding 0 makes the last line use the index of deadlines.
	return load[T](t.tx, `SELECT body FROM commitments WHERE permit IN (
		SELECT permit FROM (SELECT permit FROM commitments WHERE state = 'ambiguous' AND permit > ? ORDER BY permit LIMIT ?) AS page
		UNION ALL SELECT permit FROM commitments WHERE deadline < ? AND state = 'running' AND permit + 0 > ?) ORDER BY permit LIMIT ?`,
		permit, limit, now.UnixMicro(), permit, limit)
}

// UnfinishedAfter lists only those that are open or running.
func (t Commitments[T]) UnfinishedAfter(permit int64, state string, limit int) []*T {
	// Adding 0 makes it use the index of deadlines.
	return load[T](t.tx, "SELECT body FROM commitments WHERE deadline > 0 AND state = ? AND permit + 0 > ? ORDER BY permit + 0 LIMIT ?", state, permit, limit)
}

// Overdue lists those whose deadline has passed, earliest first.
func (t Commitments[T]) Overdue(now time.Time, limit int) (all []*T) {
	var permit int64
	var permits []int64
	t.tx.peek("SELECT permit FROM commitments WHERE deadline < ? ORDER BY deadline, permit LIMIT ?", now.UnixMicro(), limit).
		each(func() { permits = append(permits, permit) }, &permit)
	for _, permit := range permits {
		all = append(all, readOne[T](t.tx.onPermit(permit), getCommitment+" AND deadline < ?", permit, now.UnixMicro()))
	}
	return slices.DeleteFunc(all, func(r *T) bool { return r == nil })
}

// RunningIn lists the calls in a task that have started and have no outcome, in the order of
// [Commitments.Overdue]. It may list others too. Each transaction that starts or ends such a call must
// also call [Tasks.NoteStart] or [Tasks.NoteCall], which take the same lock.
func (t Commitments[T]) RunningIn(task string) []*T {
	return decodeAll[T](t.tx, t.tx.onCalls(task).read(
		"SELECT body FROM commitments WHERE deadline IS NOT NULL AND state = 'running' AND body LIKE ? ORDER BY deadline, permit", "%"+task+"%"))
}

// RunningFor returns the latest commitment with a client's key that has no outcome.
func (t Commitments[T]) RunningFor(clientKey string) *T {
	rows := t.tx.on(key("client", clientKey)).read(
		"SELECT CAST(permit AS TEXT) FROM commitments WHERE client_key = ? AND deadline IS NOT NULL ORDER BY commitments.permit DESC LIMIT 1", clientKey)
	if rows == nil {
		return nil
	}
	var permit int64
	t.tx.integers(rows[0], &permit)
	return readOne[T](t.tx.onPermit(permit), getCommitment+" AND deadline IS NOT NULL", permit)
}
