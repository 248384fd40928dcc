package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// maxBatch bounds how long one process holds its locks.
const maxBatch = 256

var (
	errAbandoned = errors.New("the goroutine that ran the transaction ended")
	errLocked    = errors.New("the store is locked")
)

// queue runs jobs on one connection. Callers that arrive during a transaction share the
// next one, which the first of them, the leader, runs for them all.
type queue struct {
	store    *Store
	readOnly bool
	// Only the leader uses these.
	session *session
	chain   ownChain

	mu      sync.Mutex
	waiting []*job
	leading bool
	closed  bool
	idle    sync.Cond
}

// A job has one of work, draft and fetch.
type job struct {
	work  func(*Tx)
	draft *Tx
	fetch []*read

	locks   lockSet // those that it is known to need
	noWait  bool
	queues  bool  // with noWait, it still waits for its turn in this process
	found   Meta  // beside the answers of a fetch
	leftOut error // why a draft was not in its batch's commit
	err     error
	// wake gets true when it is this job's turn to lead, and false when it is done.
	wake chan bool
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.closed = true; q.leading; {
		q.idle.Wait()
	}
	q.disconnect()
}

// takeIdleSession returns nil if the queue has no session, or is using it.
func (q *queue) takeIdleSession() (s *session) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.leading {
		s, q.session = q.session, nil
	}
	return s
}

// runLocked runs work under locks. It starts again each time that it finds another one that it must wait for.
func (q *queue) runLocked(ctx context.Context, j *job) error {
	if j.locks == nil {
		j.locks = lockSet{}
	}
	for start := time.Now(); ; {
		if err := q.run(ctx, j); !errors.Is(err, errConflict) {
			return err
		} else if time.Since(start) > Timeout {
			return errLocked
		}
	}
}

func (q *queue) run(ctx context.Context, j *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	isFirst, err := q.add(j)
	if err != nil {
		return err
	}
	if isFirst || <-j.wake {
		batch := q.nextBatch()
		defer q.handOver(batch)
		q.commit(batch)
	}
	return j.err
}

func (q *queue) add(j *job) (isFirst bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return false, errors.New("the store is closed")
	case q.leading && j.noWait && !j.queues:
		return false, errLocked
	}
	j.err, j.wake = errAbandoned, make(chan bool, 1)
	isFirst = !q.leading
	q.waiting, q.leading = append(q.waiting, j), true
	return isFirst, nil
}

// nextBatch takes the leader's job, which is the first, and those that can share its transaction.
func (q *queue) nextBatch() (batch []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	first, locks, isFull := q.waiting[0], 0, false
	q.waiting = slices.DeleteFunc(q.waiting, func(j *job) bool {
		if j != first && (isFull || !j.canShareWith(first) || q.store.dialect.isRemote && !first.locks[wholeStore] && locks+len(j.locks) > maxLocks) {
			return false
		}
		batch, locks = append(batch, j), locks+len(j.locks)
		isFull = len(batch) == maxBatch || j.draft != nil && j.draft.Full
		return true
	})
	return batch
}

// canShareWith reports whether two jobs can share a transaction. A job that does not wait for locks cannot,
// since the others would fail with it.
func (j *job) canShareWith(other *job) bool {
	return !j.noWait && !other.noWait && (j.draft == nil) == (other.draft == nil) && (j.fetch == nil) == (other.fetch == nil) &&
		j.locks[wholeStore] == other.locks[wholeStore]
}

// handOver wakes a batch's callers, and makes the next caller the leader.
func (q *queue) handOver(batch []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range batch[1:] {
		j.wake <- false
	}
	if q.leading = len(q.waiting) > 0; q.leading {
		q.waiting[0].wake <- true
	} else {
		q.idle.Broadcast()
	}
}
