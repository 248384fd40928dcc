package mcp

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// DefaultMaxUpstreams is the default of [Config.MaxUpstreams].
	DefaultMaxUpstreams = 256
	// DefaultUpstreamIdle is the default of [Config.UpstreamIdle].
	DefaultUpstreamIdle = 15 * time.Minute

	// principalShare is the divisor that gives the part of the pool that one principal may have.
	principalShare = 8
	// minIdle is how long a backend must be idle before a full pool stops it for another principal.
	minIdle = time.Minute
)

var errPoolFull = errors.New("as many processes and connections are in use as the gateway allows, in all or for this principal")

// pool has the backends that were started for one view each. A server remembers what it
// was told and what it read, so a backend serves no other principal, and no other task.
type pool struct {
	limit, perPrincipal int
	idle                time.Duration
	closing             sync.WaitGroup

	mu       sync.Mutex
	backends map[*backend]bool
}

func newPool(c Config, servers int) *pool {
	limit := cmp.Or(c.MaxUpstreams, DefaultMaxUpstreams)
	return &pool{limit: limit, perPrincipal: max(limit/principalShare, servers), idle: cmp.Or(c.UpstreamIdle, DefaultUpstreamIdle), backends: map[*backend]bool{}}
}

// own returns the view's backend for a server, or nil if it has none now.
func (v *view) own(s *server) *backend {
	if v.gateway.owner.Load() == v {
		return s.first
	}
	return v.backends[s.index].Load()
}

// lister returns a backend that may tell the view what a server offers, or nil. A view
// that only asks for lists thus needs no process of its own.
func (v *view) lister(s *server) *backend {
	own := v.own(s)
	if v.gateway.owner.Load() == nil && (own == nil || own.catalog.Load() == nil && !own.down.Load()) {
		return s.first
	}
	return own
}

// acquireLister is [view.lister], but starts a backend if there is none. Call release after use.
func (v *view) acquireLister(ctx context.Context, s *server) (_ *backend, release func(), _ error) {
	if b := v.lister(s); b == s.first {
		return b, func() {}, nil
	}
	return v.acquire(ctx, s)
}

// acquire returns the view's own backend for a server, and starts one if there is none. It is
// not stopped until release is called.
func (v *view) acquire(ctx context.Context, s *server) (_ *backend, release func(), _ error) {
	g, p := v.gateway, v.gateway.pool
	if g.owner.Load() == v {
		return s.first, func() {}, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	b := v.backends[s.index].Load()
	if b == nil {
		if err := cmp.Or(g.Err(), ctx.Err()); err != nil {
			return nil, nil, err
		}
		replaced, ok := p.makeRoom(v.key)
		if !ok {
			return nil, nil, errPoolFull
		}
		b = g.newBackend(s, v)
		if replaced != nil { // the new process waits for the old one's end, so that the limit holds
			b.listing <- struct{}{}
			p.remove(replaced, func() { <-b.listing })
		}
		p.backends[b] = true
		v.backends[s.index].Store(b)
		b.start(func(error) {})
	}
	b.users++
	return b, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		b.users, b.lastUsed = b.users-1, time.Now()
	}, nil
}

// makeRoom returns the backend to stop, if any, before a view gets another. That is the one that has been
// idle longest. A principal that has used up its share loses one of its own.
func (p *pool) makeRoom(key viewKey) (replaced *backend, ok bool) {
	isOwn := func(b *backend) bool { return b.view.key.agent == key.agent && b.view.key.user == key.user }
	owned := 0
	for b := range p.backends {
		if isOwn(b) {
			owned++
		}
	}
	if owned < p.perPrincipal && len(p.backends) < p.limit {
		return nil, true
	}
	for b := range p.backends {
		mayGo := b.users == 0 && (isOwn(b) || owned < p.perPrincipal && time.Since(b.lastUsed) > minIdle)
		if mayGo && (replaced == nil || b.lastUsed.Before(replaced.lastUsed)) {
			replaced = b
		}
	}
	return replaced, replaced != nil
}

// remove stops a backend in the background, and then calls stopped. It needs the lock.
func (p *pool) remove(b *backend, stopped func()) {
	delete(p.backends, b)
	b.view.backends[b.index].Store(nil)
	p.closing.Go(func() {
		_ = b.close() // how it ended does not matter
		stopped()
		b.view.recheck()
	})
}

// reap stops the backends that have been idle for too long.
func (p *pool) reap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for b := range p.backends {
		if b.users == 0 && time.Since(b.lastUsed) > p.idle {
			p.remove(b, func() {})
		}
	}
}

// close needs the gateway to have stopped, so that no backend is added.
func (p *pool) close() {
	p.mu.Lock()
	for b := range p.backends {
		p.remove(b, func() {})
	}
	p.mu.Unlock()
	p.closing.Wait()
}

func (p *pool) each(do func(*backend)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for b := range p.backends {
		do(b)
	}
}
