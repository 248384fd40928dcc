package store

import (
	"maps"
	"slices"
	"strconv"
)

// maxLocks keeps a transaction from filling PostgreSQL's table of locks. One that needs more
// takes the lock of the whole store.
const maxLocks = 128

// lockSet holds keys, and for each whether its lock must be exclusive.
type lockSet map[Key]bool

func (s lockSet) add(k Key, isExclusive bool) {
	if s[k] = s[k] || isExclusive; len(s) > maxLocks {
		s[wholeStore] = true
	}
}

// lockID is the advisory lock of the key k. It differs for each store in one database.
const lockID = "k # CAST(CAST('meta' AS regclass) AS BIGINT)"

const (
	eachLock = " FROM unnest(CAST(? AS BIGINT[]), CAST(? AS BOOLEAN[])) AS locks (k, is_alone)"
	waitFor  = "SELECT count(CASE WHEN is_alone THEN pg_advisory_xact_lock(" + lockID + ") ELSE pg_advisory_xact_lock_shared(" + lockID + ") END)" + eachLock
	tryFor   = "SELECT bool_and(CASE WHEN is_alone THEN pg_try_advisory_xact_lock(" + lockID + ") ELSE pg_try_advisory_xact_lock_shared(" + lockID + ") END)" + eachLock
)

// takeLocks takes the locks of a batch on a server. They last until the transaction ends, and
// those who wait for one get it in turn. All take them in the same order, so none can deadlock.
func (tx *Tx) takeLocks(batch []*job) {
	tx.locks = lockSet{wholeStore: false}
	for _, j := range batch {
		for k, isExclusive := range j.locks {
			tx.locks.add(k, isExclusive)
		}
	}
	if tx.locks[wholeStore] {
		tx.locks = lockSet{wholeStore: true}
	}
	var keys []int64
	var areAlone []bool
	for _, k := range slices.Sorted(maps.Keys(tx.locks)) {
		keys, areAlone = append(keys, int64(k)), append(areAlone, tx.locks[k])
	}
	switch first := batch[0]; {
	case first.noWait:
		tx.send(&statement{query: tryFor, args: []any{keys, areAlone}, check: isTrue, failure: errLocked})
	case first.draft != nil:
		tx.control(waitFor+" WHERE (SELECT set_config('lock_timeout', ?, true)) <> ''", keys, areAlone, strconv.FormatInt(maxDraftAge.Milliseconds(), 10))
	default:
		tx.control(waitFor, keys, areAlone)
	}
}

// hasAllLocks reports whether nothing can change what the transaction reads.
func (tx *Tx) hasAllLocks() bool {
	return tx.draft == nil && (tx.ReadOnly || !tx.dialect.isRemote || tx.locks[wholeStore])
}

// lock notes a key that a draft needs. In a real transaction it adds a lock that the work was
// not known to need. Waiting for that could deadlock, so if it is taken the work starts again.
func (tx *Tx) lock(k Key, isExclusive bool) {
	if isHeldAlone, isHeld := tx.locks[k]; tx.Failed() || tx.hasAllLocks() || isHeldAlone || isHeld && !isExclusive {
		return
	}
	if tx.locks.add(k, isExclusive); tx.draft != nil {
		return
	}
	if tx.job.locks.add(k, isExclusive); len(tx.locks) > maxLocks {
		tx.job.locks[wholeStore] = true
		tx.Fail(errConflict)
	}
	tx.send(&statement{query: tryFor, args: []any{[]int64{int64(k)}, []bool{isExclusive}}, check: isTrue, failure: errConflict})
}

// lockStore reports whether the transaction has the whole store. If not, the work starts again with it.
func (tx *Tx) lockStore() bool {
	switch {
	case tx.Failed() || tx.hasAllLocks():
	case tx.draft != nil:
		tx.locks[wholeStore] = true
		tx.leaveDraft()
	default:
		tx.job.locks[wholeStore] = true
		tx.Fail(errConflict)
	}
	return !tx.Failed()
}
