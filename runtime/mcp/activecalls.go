package mcp

import (
	"context"
	"slices"
	"sync"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// activeCalls tracks the calls that one backend has been sent. It decides what happens to the
// server's log messages and standard error, which do not say which call they are about.
type activeCalls struct {
	server *server
	stderr *stderr

	mu           sync.Mutex
	unheld, held []*notifier
	logsMuted    bool
	heldOutput   []func() // each writes to standard error
	heldSize     int
	stderrMuted  bool
}

// start reports whether log messages are being passed on.
func (a *activeCalls) start(n *notifier) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n.held {
		a.held = append(a.held, n)
		a.server.countHeld(n.task, 1)
	} else {
		a.unheld = append(a.unheld, n)
	}
	return !a.logsMuted
}

// finish sends what a released call has queued. If a held call's result was withheld
// or never came, later log messages could reveal it, so they are all dropped.
func (a *activeCalls) finish(n *notifier, released, answered bool) {
	a.mu.Lock()
	same := func(other *notifier) bool { return other == n }
	a.unheld, a.held = slices.DeleteFunc(a.unheld, same), slices.DeleteFunc(a.held, same)
	if n.held {
		a.server.countHeld(n.task, -1)
		a.logsMuted = a.logsMuted || !released || !answered
		a.stderrMuted = a.stderrMuted || a.stderr.shared.Load() && !released
	}
	if len(a.held) == 0 {
		for i := 0; i < len(a.heldOutput) && !a.stderrMuted; i++ {
			a.heldOutput[i]()
		}
		a.heldOutput, a.heldSize = nil, 0
	}
	a.mu.Unlock()
	if n.held && released {
		n.flush()
	}
	n.sending.Wait()
}

// heldCalls returns the gate's contexts of the calls whose results are held. It fails if the
// server may know a result that they do not account for: another agent's, or one that was never released.
func (a *activeCalls) heldCalls(task string) (running []context.Context, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, n := range a.held {
		running = append(running, n.running)
	}
	return running, !a.logsMuted && a.server.heldIn(task) == len(a.held)
}

func (a *activeCalls) anyRunning() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.unheld)+len(a.held) > 0
}

// log gives a message to the held call if there is one. It drops a message that
// could be about either of two held calls, or another agent's, or that is about none.
func (a *activeCalls) log(params wire.Object) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.logsMuted:
	case len(a.held) == 1:
		a.held[0].add(params, true)
	case len(a.held) == 0 && len(a.unheld) > 0 && !a.server.holds(a.unheld[0].task):
		a.unheld[0].add(params, true)
	}
}

// Write takes the server's standard error.
func (a *activeCalls) Write(p []byte) (int, error) {
	text := slices.Clone(p)
	a.whenReleased(len(text), func() { a.stderr.write(a.server, text) })
	return len(p), nil
}

// whenReleased calls write, which puts size bytes from the server on standard error, once no
// client could learn a held result from them. That may be never.
func (a *activeCalls) whenReleased(size int, write func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.stderrMuted:
	case len(a.held) == 0 || !a.stderr.shared.Load():
		write()
	case a.heldSize+size <= maxQueued:
		a.heldOutput, a.heldSize = append(a.heldOutput, write), a.heldSize+size
	}
}
