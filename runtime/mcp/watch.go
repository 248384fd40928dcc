package mcp

import (
	"context"
	"errors"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// watch is a client's subscription to one resource.
type watch struct {
	server  *server
	uri     string
	stop    context.CancelFunc
	updated bool // it has changed, and the client has not been told
}

// subscribe answers resources/subscribe.
func (v *view) subscribe(ctx context.Context, r *sdk.SubscribeRequest) (wire.Object, error) {
	if len(v.gateway.serversWith(lang.MCPResource)) == 0 {
		return nil, errNotOffered
	}
	if err := v.watchResource(ctx, principalOf(ctx, r.Extra), v.sessionFeed(ctx, r), r.Params.URI); err != nil {
		return nil, v.gateway.asError(err)
	}
	return wire.Object{}, nil
}

// unsubscribe answers resources/unsubscribe.
func (v *view) unsubscribe(ctx context.Context, r *sdk.UnsubscribeRequest) (wire.Object, error) {
	if len(v.gateway.serversWith(lang.MCPResource)) == 0 {
		return nil, errNotOffered
	}
	f := v.sessionFeed(ctx, r)
	v.withFeeds(func(*feeds) {
		if w := f.watches[r.Params.URI]; w != nil {
			w.stop()
			delete(f.watches, r.Params.URI)
		}
	})
	return wire.Object{}, nil
}

// watchResource subscribes a feed to a resource that the principal could read now without approval.
func (v *view) watchResource(ctx context.Context, who gate.Principal, f *feed, uri string) error {
	c := v.probe(who)
	if err := c.findResource(ctx, uri); err != nil {
		return err
	}
	if refusal := c.dryRun(ctx); refusal != nil {
		if refusal.Reason == gate.ApprovalRequired {
			refusal = &gate.Refusal{Reason: NeedsApproval}
		}
		return v.gateway.config.Gate.Decline(ctx, who, c.action, refusal)
	}
	live, stop := context.WithCancel(v.gateway.lifetime)
	w, isAdded := &watch{server: c.server, uri: uri, stop: stop}, false
	v.withFeeds(func(*feeds) {
		if old := f.watches[uri]; old != nil {
			old.stop()
		} else if f.watches == nil || len(f.watches) == maxWatched {
			return
		}
		f.watches[uri], isAdded = w, true
	})
	if !isAdded {
		stop()
		return invalidParams("there are too many subscriptions")
	}
	err := v.follow(ctx, live, w)
	if err != nil {
		v.withFeeds(func(*feeds) {
			if stop(); f.watches[uri] == w {
				delete(f.watches, uri)
			}
		})
	}
	if err != nil && c.server.holds(v.key.task) {
		return errors.New("the server's error could quote a result that is held")
	}
	return err
}

// follow subscribes at the server, and until live ends does so again whenever that has been restarted.
func (v *view) follow(ctx, live context.Context, w *watch) error {
	b, release, err := v.acquire(ctx, w.server)
	if err != nil {
		return err
	}
	subscribe := func(ctx context.Context) (conn *upstream.Conn, end func(), _ error) {
		listed, err := b.tools(ctx)
		if err != nil {
			return nil, nil, err
		}
		end, err = listed.conn.Subscribe(ctx, w.uri)
		return listed.conn, end, err
	}
	conn, end, err := subscribe(ctx)
	if err != nil {
		release()
		return err
	}
	go func() {
		defer release()
		for {
			select {
			case <-live.Done():
			case <-conn.Done():
			}
			end()
			for pause := minBackoff; ; pause = min(2*pause, maxBackoff) {
				select {
				case <-live.Done():
					return
				case <-time.After(pause):
				}
				if next, nextEnd, err := subscribe(live); err == nil {
					conn, end = next, nextEnd
					break
				}
			}
			v.noteUpdate(w.server, w.uri) // one may have been missed
		}
	}()
	return nil
}

func (v *view) noteUpdate(s *server, uri string) {
	v.withFeeds(func(all *feeds) {
		for f := range all.all {
			if w := f.watches[uri]; w != nil && w.server == s {
				w.updated = true
				v.recheck()
			}
		}
	})
}

// announceUpdates tells of the resources that have changed and may still be read. An update
// waits while a result of its server is held.
func (v *view) announceUpdates(ctx context.Context, who gate.Principal) {
	due := map[*watch]*feed{}
	v.withFeeds(func(all *feeds) {
		for f := range all.all {
			for _, w := range f.watches {
				if w.updated && !w.server.holds(v.key.task) {
					due[w], w.updated = f, false
				}
			}
		}
	})
	for w, f := range due {
		if v.gateway.currentPolicy().decides(w.server, lang.MCPResource) && v.probe(who).forResource(w.server, w.uri).dryRun(ctx) == nil {
			v.withFeeds(func(*feeds) { f.add(notice{"resources/updated", "uri", w.uri}) })
		}
	}
}
