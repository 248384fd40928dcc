package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/memory"
)

// Tx is a transaction, or a draft of one. After its first error every call does nothing and
// finds nothing, and the transaction is rolled back, so work need not check each step.
type Tx struct {
	// Meta is saved with the transaction.
	Meta Meta
	// ReadOnly is set in [Store.View].
	ReadOnly bool
	// Full says that the transaction has done much work, so the rest of its batch should
	// put off what can wait. Work may set it.
	Full bool
	// IsSlow says that the work takes long, so it is worth more drafts to keep it out of SQLite's lock.
	IsSlow bool
	// Now is the work's time. A draft assumes that no deadline is before it.
	Now time.Time

	ctx     context.Context
	store   *Store
	dialect *dialect
	loaded  Meta
	err     error

	events []*audit.Event
	known  map[Key]*entry          // what it has read and written
	locks  lockSet                 // those that a draft needs, or that a transaction holds
	held   map[string]*memory.Task // see [Facts.hold]
	draft  *draft                  // nil in a real transaction, which uses the fields below

	session *session
	checked map[Key]*entry // the guards of drafts that are known to hold at this point
	head    chain.Head     // of the chain that it appends to
	pending []*statement   // not yet sent to the server
	job     *job           // the one that is running, or that failed the transaction
	// isAssumed says that Meta and head were not read; see [queue.assume].
	isAssumed bool
	// isAnswered says that the server has run some of its statements.
	isAnswered bool
}

// Fail ends the transaction if err is not nil.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Failed reports whether the transaction will be rolled back.
func (tx *Tx) Failed() bool { return tx.err != nil }

// run turns a panic into an error, or other callers would wait for ever.
func (tx *Tx) run(work func(*Tx)) {
	defer func() {
		if cause := recover(); cause != nil {
			tx.Fail(fmt.Errorf("panic in a transaction: %v", cause))
		}
	}()
	before := tx.Meta.settings()
	if work(tx); tx.Meta.settings() != before {
		tx.changeAnything()
	}
}

// A statement has a constant text, with ? for each argument.
type statement struct {
	query string
	args  []any
	// Each row is scanned into the same variables, until visit returns false.
	into  []any
	visit func() (more bool)
	// changed, if it is not nil, gets the number of rows that were changed.
	changed *int64

	// A statement with a check fails with this error if the check does.
	check   check
	failure error
	job     *job
}

type check int

const (
	unchecked  check = iota
	changesOne       // exactly one row is changed
	isTrue           // the query is a condition; only on a server
	hasRows          // the query's rows are the last argument; only on a server
)

var errChanged = errors.New("a row changed under the store's lock")

// send runs a statement on SQLite. For a server it holds it back until [Tx.flush].
func (tx *Tx) send(s *statement) {
	switch {
	case tx.Failed():
	case tx.draft != nil:
		tx.draft.writes = append(tx.draft.writes, s)
	case tx.dialect.isRemote:
		s.job, tx.pending = tx.job, append(tx.pending, s)
	default:
		tx.Fail(tx.runOnSQLite(s))
	}
}

// control runs a statement that is not about the store's rows, and so needs no lock.
func (tx *Tx) control(query string, args ...any) { tx.send(&statement{query: query, args: args}) }

// exec runs a statement under the lock of the whole store. It may be held back until
// the next query or the end of the work, and fail then.
func (tx *Tx) exec(query string, args ...any) {
	tx.changeAnything()
	tx.control(query, args...)
}

// execOne is exec for a conditional write that must change exactly one row.
func (tx *Tx) execOne(query string, args ...any) {
	tx.changeAnything()
	tx.send(&statement{query: query, args: args, check: changesOne, failure: errChanged})
}

// changeAnything takes the lock of the whole store, and starts a new epoch.
func (tx *Tx) changeAnything() {
	if tx.mayWrite() && tx.lockStore() {
		tx.Meta.nextEpoch()
	}
}

// mayWrite fails a transaction that is read-only.
func (tx *Tx) mayWrite() bool {
	if tx.ReadOnly {
		tx.Fail(errors.New("a read tried to change the store"))
	}
	return !tx.Failed()
}

// rows is a query that has not been run yet.
type rows struct {
	tx    *Tx
	query string
	args  []any
}

// query reads a snapshot in a view, and otherwise takes the lock of the whole store.
func (tx *Tx) query(query string, args ...any) rows {
	tx.lockStore()
	return tx.peek(query, args...)
}

// peek is [Tx.query] with no lock, so on a server its rows may have changed by the time they are used.
func (tx *Tx) peek(query string, args ...any) rows {
	tx.leaveDraft()
	return rows{tx, query, args}
}

// first reads the first row, and reports whether there was one.
func (q rows) first(into ...any) (found bool) {
	q.scan(into, func() bool {
		found = true
		return false
	})
	return found
}

// each scans every row into the same variables and calls visit, which must not
// use the transaction's connection.
func (q rows) each(visit func(), into ...any) {
	q.scan(into, func() bool {
		visit()
		return true
	})
}

// texts returns the one column of a query.
func (q rows) texts() (all []string) {
	var text string
	q.each(func() { all = append(all, text) }, &text)
	return all
}

func (q rows) scan(into []any, visit func() (more bool)) {
	q.tx.send(&statement{query: q.query, args: q.args, into: into, visit: visit})
	q.tx.flush()
}
