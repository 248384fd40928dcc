package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
)

// maxIdle is how long a connection is trusted without being used. If a commit is sent on one
// that has been closed, nothing says whether it took effect, and its call is denied.
const maxIdle = time.Second

// session is a queue's connection, and what lasts as long as it does.
type session struct {
	conn       *sql.Conn
	statements map[string]sqliteStatement
	args       []driver.NamedValue // reused for each statement's arguments
	lastUsed   time.Time
	isAttached bool // the monitor counts it
	walShrinks int  // the monitor's count when it was attached

	// On SQLite, dataVersion changes whenever another connection has committed. Until it does,
	// the store is as this connection left it.
	dataVersion int64
	left        *Meta // as the last transaction left it, if that committed drafts
}

// begin starts a batch's transaction on a store that has lost nothing.
func (q *queue) begin(ctx context.Context, batch []*job) (*Tx, error) {
	m := &q.store.monitor
	if q.session == nil && !q.readOnly && !q.store.dialect.isRemote {
		// A new connection would parse the schema again, and a short-lived process needs only one.
		q.session = q.store.reader.takeIdleSession()
	}
	before, err := m.checkBefore(q.session)
	if err != nil {
		return nil, err
	}
	if q.session != nil && q.session.isAttached && q.session.walShrinks != before.walShrinks {
		q.disconnect()
	}
	if q.mayAssume(batch) {
		return q.assume(ctx, batch, before.meta), nil
	}
	wasConnected := q.session != nil
	tx := q.start(ctx, batch)
	if wasConnected && tx.dialect.isRemote && isDisconnection(tx.err) { // the server may have closed an idle connection
		q.disconnect()
		tx = q.start(ctx, batch)
	}
	before.head = q.chain.head
	return tx, m.checkAfter(before, tx)
}

// mayAssume reports whether a batch can be committed in one round trip.
func (q *queue) mayAssume(batch []*job) bool {
	return q.store.dialect.isRemote && batch[0].draft != nil && q.chain.isSure && q.session != nil && time.Since(q.session.lastUsed) < maxIdle
}

// assume starts a transaction with what the process knows of the settings and of its chain.
// The server will check that, and fail the transaction with errStale.
func (q *queue) assume(ctx context.Context, batch []*job, known Meta) *Tx {
	tx := q.connect(ctx)
	known.NextDeadline = math.MaxInt64
	tx.Meta, tx.loaded, tx.head, tx.isAssumed = known, known, q.chain.head, true
	tx.control(tx.dialect.begin)
	tx.takeLocks(batch)
	tx.guardMeta(latestTime(batch))
	return tx
}

// latestTime returns the microsecond of the last of some drafts.
func latestTime(batch []*job) (now int64) {
	for _, j := range batch {
		now = max(now, j.draft.Now.UnixMicro())
	}
	return now
}

// recallMeta returns what the session's last transaction left in a SQLite store, if a batch of
// drafts can start from that. It needs the lock.
func (tx *Tx) recallMeta(batch []*job) *Meta {
	if tx.dialect.isRemote || tx.Failed() {
		return nil
	}
	s := tx.session
	left, version := s.left, s.dataVersion
	if s.left = nil; batch[0].draft == nil {
		return nil
	}
	tx.peek("PRAGMA data_version").first(&s.dataVersion)
	// The deadline that is remembered may be that of a call that has ended since.
	if left == nil || s.dataVersion != version || left.NextDeadline < latestTime(batch) {
		return nil
	}
	return left
}

// start takes the locks or the snapshot, and reads the meta table. Reads that a draft has
// asked for share that round trip, and end the transaction.
func (q *queue) start(ctx context.Context, batch []*job) *Tx {
	tx := q.connect(ctx)
	d := tx.dialect
	switch tx.ReadOnly = q.readOnly; {
	case q.readOnly:
		tx.whileBusy(func() { tx.control(d.beginRead) })
	case d.isRemote:
		tx.control(d.begin)
		tx.takeLocks(batch)
	case batch[0].noWait:
		tx.control(d.begin)
	default:
		tx.whileBusy(func() { tx.control(d.begin) })
	}
	if left := tx.recallMeta(batch); left != nil {
		tx.Meta, tx.loaded, tx.head = *left, *left, q.chain.head
		return tx
	}
	tx.head = chain.Head{Chain: q.chain.head.Chain}
	var version int
	tx.whileBusy(func() { tx.askForMeta(&version, &tx.Meta, &tx.head) })
	if batch[0].fetch != nil {
		for _, j := range batch {
			j.ask(tx)
		}
		tx.job = nil
		tx.control("ROLLBACK")
	}
	tx.flush()
	tx.checkVersion(version)
	tx.loaded = tx.Meta
	return tx
}

// wasNotRun reports whether the server had ended the session before the transaction reached it.
func (tx *Tx) wasNotRun() bool {
	failure, _ := errors.AsType[*pgconn.PgError](tx.err)
	return !tx.isAnswered && (pgconn.SafeToRetry(tx.err) || failure != nil && failure.Code == adminShutdown)
}

// connect returns a Tx that has not begun. It has failed if there is no connection.
func (q *queue) connect(ctx context.Context) *Tx {
	tx := &Tx{ctx: ctx, store: q.store, dialect: q.store.dialect}
	if q.session == nil {
		tx.whileBusy(func() {
			var conn *sql.Conn
			if conn, tx.err = q.store.db.Conn(ctx); tx.err == nil {
				q.session = &session{conn: conn, statements: map[string]sqliteStatement{}}
			}
		})
	}
	tx.session = q.session
	return tx
}

// rollBack ends a transaction that has failed. Conflicts are ordinary, and keep the connection.
func (q *queue) rollBack(tx *Tx) {
	if tx != nil && q.session != nil && isContention(tx.err) {
		end := q.connect(tx.ctx)
		end.control("ROLLBACK")
		if end.flush(); !end.Failed() {
			return
		}
	}
	q.disconnect()
}

// disconnect closes the connection itself, which may be inside a transaction.
func (q *queue) disconnect() {
	if s := q.session; s != nil && q.store.monitor.detach(s) {
		for _, statement := range s.statements {
			_ = statement.Close() // the connection is closed whatever this returns
		}
		clear(s.statements) // the driver does not check that a statement is still open
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	q.session = nil
}
