package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
)

const (
	// startTimeout leaves a launcher such as npx the time to download the server.
	startTimeout = 10 * time.Minute
	// The pause before a restart doubles from minBackoff to maxBackoff. It starts
	// over once a server has worked for maxBackoff.
	minBackoff = 500 * time.Millisecond
	maxBackoff = 30 * time.Second
)

var errRestarting = errors.New("the server has stopped, and will be started again")

// backend is one process of a server, or one connection to it, and its replacements when
// it fails. Only one [view] ever calls it.
type backend struct {
	*server
	gateway  *Gateway
	view     *view // nil for a server's first backend
	lifetime context.Context
	stop     context.CancelFunc
	watching sync.WaitGroup

	listing chan struct{} // a lock for connecting and listing, which a caller can stop waiting for
	conn    *upstream.Conn
	// mustWait says that a child has failed, and that only watch may start it again.
	mustWait  bool
	catalog   atomic.Pointer[catalog] // nil until the tools have been listed
	changes   atomic.Int64            // counts the server's notifications that its tools changed
	wake      chan struct{}           // for watch
	down      atomic.Bool             // the server has died, or the last attempt to list its tools failed
	loggedOut atomic.Bool             // it failed for want of a login

	firstCall      sync.Once
	handshakeFirst atomic.Bool // see [call.matchHandshake]

	roots *serverRoots
	calls *activeCalls

	// The pool's lock guards these.
	users    int
	lastUsed time.Time
}

func (g *Gateway) newBackend(s *server, v *view) *backend {
	b := &backend{
		server: s, gateway: g, view: v, listing: make(chan struct{}, 1), wake: make(chan struct{}, 1),
		roots: newServerRoots(!g.config.withoutRoots), calls: &activeCalls{server: s, stderr: &g.stderr},
	}
	b.lifetime, b.stop = context.WithCancel(g.lifetime)
	return b
}

// endsGateway reports whether the gateway ends with this process. It does if that is its only server, so
// that the client sees what it would see without a gateway.
func (b *backend) endsGateway() bool { return b.listedPrefix == "" && b.view == nil && b.isChild() }

// close stops the process, or ends the session.
func (b *backend) close() error {
	b.stop()
	b.watching.Wait()
	b.listing <- struct{}{}
	defer func() { <-b.listing }()
	if b.conn == nil {
		return nil
	}
	return b.conn.Close()
}

// connected returns the connection, and makes one if there is none. It needs the listing lock.
func (b *backend) connected(ctx context.Context) (*upstream.Conn, error) {
	g := b.gateway
	if err := context.Cause(b.lifetime); err != nil {
		return nil, err
	}
	if b.conn != nil {
		if err := b.conn.Err(); err == nil || b.isChild() {
			return b.conn, err
		}
		_ = b.conn.Close() // it is lost already
	} else if b.mustWait {
		return nil, errRestarting
	}
	limit := listTimeout
	if b.isChild() {
		limit = startTimeout
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	client := upstream.Client{Info: g.self, HandshakeFirst: g.config.handshakeFirst || b.handshakeFirst.Load(), Roots: b.roots.connecting()}
	if client.Offers = anyClient; g.config.expected != nil {
		client.Offers = g.config.expected
	}
	client.Offers = g.currentPolicy().inputOffers(b.server, client.Offers)
	events := upstream.Events{ToolsChanged: b.toolsChanged, Log: b.log, Roots: b.roots.answer, Notice: b.notice, Ask: b.ask}
	conn, err := upstream.Connect(limited, client, b.endpoint(b.calls), events)
	if err != nil {
		b.mustWait = b.isChild() && ctx.Err() == nil
		return nil, fmt.Errorf("cannot connect to the server: %w", err)
	}
	b.roots.connected()
	if b.conn = conn; b.view == nil {
		b.instructions.CompareAndSwap(nil, &conn.Instructions)
	}
	go b.noticeLoss(conn)
	return conn, nil
}

func (b *backend) noticeLoss(conn *upstream.Conn) {
	<-conn.Done()
	switch err := conn.Err(); {
	case errors.Is(err, upstream.ErrClosed):
	case b.endsGateway():
		b.gateway.stop(err)
	case b.isChild():
		b.warn("%v", err)
		b.setDown(true)
	default:
		b.toolsChanged()
	}
}

// reconnect starts the server again, or begins a new session with it.
func (b *backend) reconnect(ctx context.Context) error {
	b.listing <- struct{}{}
	b.disconnect()
	<-b.listing
	_, err := b.tools(ctx)
	return err
}

// disconnect needs the listing lock.
func (b *backend) disconnect() {
	if b.conn != nil {
		_ = b.conn.Close() // how it ended does not matter
	}
	b.conn, b.mustWait = nil, false
}

func (b *backend) toolsChanged() {
	b.changes.Add(1)
	signal(b.wake)
}

func (b *backend) setDown(down bool) {
	if b.down.Swap(down) != down {
		signal(b.wake)
		b.announce()
	}
}

// announce has the lists that come from this backend compared with what their clients know.
func (b *backend) announce() {
	if b.view != nil {
		b.view.recheck()
	} else {
		b.gateway.recheckAll()
	}
}

// start connects in the background, calls tried once that has worked or failed, and then watches.
func (b *backend) start(tried func(error)) {
	b.watching.Go(func() {
		tried(b.relist())
		b.watch()
	})
}

// watch lists the tools again when they have changed, and brings back a server that is down.
func (b *backend) watch() {
	backoff, lastFailure, isHung := minBackoff, time.Now(), false
	for {
		if !b.down.Load() {
			select {
			case <-b.wake:
			case <-b.lifetime.Done():
				return
			}
		}
		pause, wasDown := minBackoff, b.down.Load() // changes often come in bursts
		if wasDown {
			if time.Since(lastFailure) > maxBackoff {
				backoff = minBackoff
			}
			pause, backoff = backoff, min(2*backoff, maxBackoff)
		}
		if !b.pause(pause) {
			return
		}
		if wasDown && b.isChild() && !b.endsGateway() {
			b.listing <- struct{}{}
			if b.conn == nil || b.conn.Err() != nil || isHung && b.down.Load() { // a working process is not restarted, since it would lose its state
				b.disconnect()
			}
			<-b.listing
		}
		if c := b.catalog.Load(); !b.down.Load() && b.isUnchanged(c) {
			continue
		}
		if isHung = errors.Is(b.relist(), context.DeadlineExceeded); wasDown {
			lastFailure = time.Now()
		}
	}
}

// relist reports a failure, unless that is left to [Open] or to a call, as it is for the server of [Config.Prefix].
func (b *backend) relist() error {
	_, err := b.tools(b.lifetime)
	if err != nil && !b.needsLogin(err) && (b.listedPrefix != "" || b.view != nil) && b.lifetime.Err() == nil {
		b.warn("%v", err)
	}
	return err
}

// warn is for a message that may quote the server, and so waits while a result is held.
func (b *backend) warn(format string, args ...any) {
	message := b.about(fmt.Sprintf(format, args...))
	b.calls.whenReleased(len(message), func() { b.gateway.warn("%s", message) })
}
