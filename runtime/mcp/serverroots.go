package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
)

// A server does not say whether it will ask for roots, or when it has applied them, so the
// gateway can only wait.
const (
	// askWindow is how soon after its greeting a server asks, if it asks outside calls.
	askWindow = 500 * time.Millisecond
	// askTimeout is how long such a server has to ask again, once it is told of a change.
	askTimeout = 2 * time.Second
	// settleTime is left for the server to act on the roots that it was sent.
	settleTime = 250 * time.Millisecond
)

// serverRoots tracks the roots of a server with a handshake, which has one set for all its
// calls. Once it has asked for roots, a call is sent only if that set is the caller's. One
// principal may have several clients, and one may change the set only if no other has used the server.
type serverRoots struct {
	changing chan struct{} // a lock that is held while the roots are being changed
	sent     chan struct{} // signalled when the server has been answered

	mu               sync.Mutex
	declared         bool      // the server was told that it may ask for roots
	connectedAt      time.Time // when this connection was made
	offered          roots     // what the server gets if it asks now
	delivered        roots     // what it last got on this connection
	applied          string    // the list that it has had time to act on
	hasAsked         bool      // on any connection
	asksOutsideCalls bool      // it has asked between calls, so it remembers the answer

	running map[string]int // the number of calls under way with each list
	hadCall bool
	owner   *sdk.ServerSession // the first to call or to give roots
	shared  bool               // another client has used the server too
	dirs    []string           // of the roots that the server has been given
}

func newServerRoots(declared bool) *serverRoots {
	return &serverRoots{changing: make(chan struct{}, 1), sent: make(chan struct{}, 1), declared: declared, offered: roots{list: noRoots}, running: map[string]int{}}
}

func (s *serverRoots) locked(f func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

func (s *serverRoots) areUsed() bool { return s.locked(func() bool { return s.hasAsked }) }

// connecting forgets what the last connection knew, and reports whether to declare roots.
func (s *serverRoots) connecting() (declare bool) {
	return s.locked(func() bool {
		s.delivered, s.applied = roots{}, ""
		return s.declared
	})
}

func (s *serverRoots) connected() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connectedAt = time.Now()
}

// answer is [upstream.Events.Roots]. It does not wait for a client, since a server that
// handles one message at a time would then list no tools.
func (s *serverRoots) answer() (list []byte, sent func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	offered := s.offered
	// The request does not say which call it is for, so it is refused if a call under way has other roots.
	if !s.hasAsked && len(s.running) > 0 && (len(s.running) > 1 || s.running[offered.list] == 0) {
		return nil, nil
	}
	s.hasAsked, s.asksOutsideCalls = true, s.asksOutsideCalls || len(s.running) == 0
	if offered.list == noRoots && s.delivered.list == "" {
		s.applied = noRoots // there is nothing to act on
	}
	s.remember(offered)
	return []byte(offered.list), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.delivered = offered
		signal(s.sent)
	}
}

// remember keeps old directories too, as a server may ignore a list that it cannot use.
func (s *serverRoots) remember(r roots) {
	for _, dir := range r.directories() {
		if !slices.Contains(s.dirs, dir) {
			s.dirs = append(s.dirs, dir)
		}
	}
	s.dirs = s.dirs[max(0, len(s.dirs)-4*maxRoots):] // the gate resolves paths against each of them
}

func (s *serverRoots) directories() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.dirs)
}

// canSend reports whether a call with these roots may be sent now. The lock must be held.
func (s *serverRoots) canSend(r roots) bool {
	switch {
	case s.hasAsked:
		return s.applied == r.list && r.list != "" && !r.isOutdated()
	case r.list == noRoots:
		return true
	}
	return s.declared && time.Since(s.connectedAt) > askWindow
}

func (s *serverRoots) claim(r roots) {
	if s.owner == nil {
		s.owner = r.session
	}
	s.shared = s.shared || s.owner != r.session
}

// enter reports whether a call may be sent, and if so counts it until leave.
func (s *serverRoots) enter(r roots) bool {
	return s.locked(func() bool {
		if !s.canSend(r) {
			return false
		}
		if !s.hasAsked && r.list != "" {
			s.offered = r
		}
		s.claim(r)
		s.hadCall = true
		s.running[r.list]++
		return true
	})
}

func (s *serverRoots) leave(r roots) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[r.list]--; s.running[r.list] == 0 {
		delete(s.running, r.list)
	}
}

// await reports whether a condition, which is checked under the lock, came true in time.
func (s *serverRoots) await(ctx context.Context, limit time.Duration, condition func() bool) bool {
	for timeout := time.After(limit); !s.locked(condition); {
		select {
		case <-s.sent:
		case <-timeout:
			return s.locked(condition)
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// giveRoots makes sure that the server has a caller's roots, or returns the reason to refuse
// the call. It changes them only if mayChange returns true, and may restart the server to do so.
func (b *backend) giveRoots(ctx context.Context, conn *upstream.Conn, r roots, mayChange func() bool) (reason string) {
	s := b.roots
	canSend := func() bool { return s.canSend(r) }
	if conn.IsStateless() || s.locked(canSend) {
		return ""
	}
	select {
	case s.changing <- struct{}{}:
		defer func() { <-s.changing }()
	case <-ctx.Done():
		return RootsUnavailable
	}
	var window time.Duration
	declared := s.locked(func() bool {
		window = askWindow - time.Since(s.connectedAt)
		return s.declared
	})
	if declared {
		s.await(ctx, window, func() bool { return s.hasAsked })
	}
	switch {
	case s.locked(canSend):
		return ""
	case r.outside:
		return RootsConflict
	case r.list == "" || r.isOutdated() || ctx.Err() != nil || !mayChange():
		return RootsUnavailable
	case !s.locked(func() bool { return s.change(r) }):
		return RootsConflict
	case !b.deliverRoots(ctx, r, declared):
		return RootsUnavailable
	}
	return ""
}

// change offers r to the server, unless that would take away another client's roots.
func (s *serverRoots) change(r roots) bool {
	if s.offered.list == r.list {
		return true
	}
	// A client without a handshake gives roots with each call, so its other calls still need theirs.
	if s.shared || s.owner != nil && s.owner != r.session || r.outdated == nil && len(s.running) > 0 {
		return false
	}
	s.claim(r)
	s.offered, s.applied = r, ""
	return true
}

// deliverRoots makes the server ask for the new roots, and waits until it has applied them.
func (b *backend) deliverRoots(ctx context.Context, r roots, declared bool) bool {
	s := b.roots
	delivered := func() bool { return s.delivered.list == r.list }
	if tools, err := b.tools(ctx); err != nil {
		return false
	} else if declared && !s.locked(delivered) && tools.conn.Notify(ctx, rootsChangedMethod, nil) != nil {
		return false
	}
	switch {
	case declared && s.await(ctx, askTimeout, delivered):
		// It has fetched the new roots.
	case declared && s.locked(func() bool { return !s.asksOutsideCalls || s.hadCall && r.includes(s.delivered) }):
		// It will ask during the call, or its old roots are a subset of the new ones.
	case ctx.Err() != nil || s.locked(func() bool { return s.hadCall }):
		return false
	default: // It asks only at its start. It has had no call, so a restart loses nothing.
		s.locked(func() bool { s.declared = true; return true })
		if b.reconnect(ctx) != nil || !s.await(ctx, askTimeout, delivered) && s.areUsed() {
			return false
		}
	}
	// An answer to a later request shows that the server has read the roots. They may also change its tools.
	b.toolsChanged()
	if _, err := b.tools(ctx); err != nil {
		return false
	}
	select {
	case <-time.After(settleTime):
	case <-ctx.Done():
		return false
	}
	return s.locked(func() bool { s.applied = r.list; return true })
}

// includes reports whether other has roots, and r has all of them.
func (r roots) includes(other roots) bool {
	return other.uris != nil && !slices.ContainsFunc(other.uris, func(uri string) bool { return !slices.Contains(r.uris, uri) })
}
