package mcp

import (
	"sync"
)

// runningCalls counts the calls under way, so that the gateway can wait for their outcomes.
type runningCalls struct {
	count sync.WaitGroup

	mu     sync.Mutex
	closed bool
}

// enter counts a call until leave. It returns false once drain has been called.
func (r *runningCalls) enter() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.count.Add(1)
	}
	return !r.closed
}

func (r *runningCalls) leave() { r.count.Done() }

func (r *runningCalls) drain() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.count.Wait()
}
