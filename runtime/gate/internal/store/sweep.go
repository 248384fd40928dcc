package store

import (
	"context"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
)

// This file finds and deletes rows that are no longer needed. Each such table has a column
// sweep_at, which says when a row should next be looked at. It is 0 in a row that has never
// been looked at, as are all those of earlier releases, and NULL in one that must stay.

// SettledKept is how long a commitment stays after it has ended.
const SettledKept = time.Hour

// Sweep is [Store.Update] that, on a server, gives up if it finds a lock taken. Otherwise
// its caller could wait for rows that it has nothing to do with.
func (s *Store) Sweep(ctx context.Context, work func(*Tx)) error {
	return s.writer.runLocked(ctx, &job{work: work, noWait: s.dialect.isRemote, queues: true})
}

// BeginSweep keeps other sweeps out, and returns about how many rows' locks this one may take.
func (tx *Tx) BeginSweep() (room int) {
	if tx.on(key("sweep", "")).change(); tx.dialect.isRemote {
		return maxLocks - 8
	}
	return 500
}

// ScheduleSweep sets [Meta.NextSweep]. That is only a hint, so it needs no lock and no new epoch.
func (tx *Tx) ScheduleSweep(at time.Time) {
	tx.Meta.NextSweep = at.UnixMicro()
	tx.control("UPDATE meta SET next_sweep = ?", tx.Meta.NextSweep)
}

const isDue = " sweep_at <= ? ORDER BY sweep_at LIMIT ?"

// due reads rows with no lock, so deleting one must not depend on a part that can still change.
func due[T any](tx *Tx, from string, limit int) []*T {
	return decodeAll[T](tx, tx.peek("SELECT body FROM "+from+isDue, tx.Now.UnixMicro(), limit).texts())
}

// postpone sets when a row is next looked at. The zero time means never.
func (tx *Tx) postpone(table, column string, id any, until time.Time) {
	tx.changeIfFree(table, column, id, "sweep_at = ?", microsOrNull(until))
}

// changeIfFree sets columns that no decision reads, in a row that is due. It skips a row that
// another transaction is changing, so a busy row never holds up a sweep.
func (tx *Tx) changeIfFree(table, column string, id any, set string, values ...any) {
	row := "SELECT " + column + " FROM " + table + " WHERE " + column + " = ? AND sweep_at <= ?"
	if tx.dialect.isRemote {
		row += " FOR UPDATE SKIP LOCKED"
	}
	tx.control("UPDATE "+table+" SET "+set+" WHERE "+column+" = ("+row+")", append(values, id, tx.Now.UnixMicro())...)
}

func microsOrNull(at time.Time) any {
	if at.IsZero() {
		return nil
	}
	return at.UnixMicro()
}

// Due lists commitments that have ended, and that are to be looked at.
func (t Commitments[T]) Due(limit int) []*T {
	return due[T](t.tx, "commitments WHERE deadline IS NULL AND", limit)
}

// Postpone says when to look at a commitment again. Changing it also does.
func (t Commitments[T]) Postpone(permit int64, until time.Time) {
	t.tx.postpone("commitments", "permit", permit, until)
}

// Due lists settled effects whose keys have lapsed.
func (t Effects) Due(limit int) []*SettledEffect {
	return t.parse(t.tx.peek(selectSettled+isDue, t.tx.Now.UnixMicro()-1, limit).texts())
}

// Due lists closed requests that are to be looked at.
func (t Approvals[T]) Due(limit int) []*T {
	return due[T](t.tx, "approvals WHERE deadline IS NULL AND", limit)
}

// Postpone says when to look at a request again.
func (t Approvals[T]) Postpone(id string, until time.Time) {
	t.tx.postpone("approvals", "id", id, until)
}

// Delete removes a request, if it is closed.
func (t Approvals[T]) Delete(id string) {
	t.on(id).exec("DELETE FROM approvals WHERE id = ? AND deadline IS NULL", id)
}

// Due lists delegations that are to be looked at.
func (t Delegations[T]) Due(limit int) []*T { return due[T](t.tx, "delegations WHERE", limit) }

// Postpone says when to look at a delegation again.
func (t Delegations[T]) Postpone(id string, until time.Time) {
	t.tx.postpone("delegations", "id", id, until)
}

// Delete removes a delegation.
func (t Delegations[T]) Delete(id string, holder lang.Subject) {
	t.onHolder(holder).change()
	t.on(id).exec("DELETE FROM delegations WHERE id = ?", id)
}

// Due lists tasks that are to be looked at.
func (t Tasks[T]) Due(limit int) []*T { return due[T](t.tx, "tasks WHERE", limit) }

// Postpone says when to look at a task again. It also gives the task of an earlier release its end.
func (t Tasks[T]) Postpone(task string, ends, until time.Time) {
	t.tx.changeIfFree("tasks", "graph", task, "ends = CASE WHEN ends = 9223372036854775807 THEN ? ELSE ends END, sweep_at = ?", ends.UnixMicro(), until.UnixMicro())
}

// IsJoined reports whether any id that keeps its task leads to this one.
func (t Tasks[T]) IsJoined(task string) bool {
	return t.tx.peek("SELECT 1 FROM joined_tasks WHERE graph = ? AND keeps_task LIMIT 1", task).first(new(int))
}

// Delete removes a task and its history.
func (t Tasks[T]) Delete(task string) {
	t.on(task).exec("DELETE FROM tasks WHERE graph = ?", task)
	t.tx.onCalls(task).exec("DELETE FROM task_calls WHERE task = ?", task)
}

// Due lists accounts that are to be looked at.
func (t Accounts) Due(limit int) []Account {
	return t.list(t.tx.peek(selectAccounts+"WHERE"+isDue, t.tx.Now.UnixMicro(), limit))
}

// Postpone says when to look at an account again.
func (t Accounts) Postpone(id string, until time.Time) { t.tx.postpone("accounts", "id", id, until) }

// DeleteIfEmpty removes an account that has no charge.
func (t Accounts) DeleteIfEmpty(id string) {
	t.on(id).exec("DELETE FROM accounts WHERE id = ? AND NOT EXISTS (SELECT 1 FROM charges WHERE account = ?)", id, id)
}

// FirstPermit returns the permit of an account's oldest charge, or 0.
func (t Accounts) FirstPermit(id string) (permit int64) {
	t.tx.peek("SELECT permit FROM charges WHERE account = ? ORDER BY at LIMIT 1", id).first(&permit)
	return permit
}

// Name gives the account of an earlier release its budget and holder. It is a statement of its
// own because SQLite writes the index of every column that a statement sets, even to the same value.
func (t Accounts) Name(a Account) {
	t.on(a.ID).exec("UPDATE accounts SET budget = ?, holder = ? WHERE id = ? AND budget = ''", a.Budget, a.Holder, a.ID)
}
