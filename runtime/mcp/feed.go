package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// maxWatched is the most resources that one session or subscription may follow, and the most
// URL elicitations whose end it may await.
const maxWatched = 256

// feed has the notifications, other than those about tools and calls, that wait for one
// session or subscription. The lock of [feeds] guards it.
type feed struct {
	wake         chan struct{}
	lists        []string          // the capabilities whose list_changed it wants
	watches      map[string]*watch // by URI
	elicitations []elicitationKey
	logs         *notifier // nil for a subscription
	waiting      []notice  // each is there once
}

type notice struct{ name, key, value string } // notifications/NAME, and its one parameter if it has one

type elicitationKey struct {
	server *server
	id     string
}

type changeKey struct {
	server     *server
	capability string
}

// feeds are those of one view.
type feeds struct {
	mu        sync.Mutex
	all       map[*feed]bool
	bySession map[*sdk.ServerSession]*feed
	changed   map[changeKey]bool // lists whose change has not been announced
	states    map[string]string  // by capability, what its list depended on when that was last checked
}

func (f *feed) add(n notice) {
	if !slices.Contains(f.waiting, n) {
		f.waiting = append(f.waiting, n)
	}
	signal(f.wake)
}

func (n notice) params() wire.Object {
	if n.key == "" {
		return nil
	}
	return wire.Object{}.With(n.key, wire.Quote(n.value))
}

func (v *view) withFeeds(do func(all *feeds)) {
	v.feeds.mu.Lock()
	defer v.feeds.mu.Unlock()
	if v.feeds.all == nil {
		v.feeds.all, v.feeds.bySession = map[*feed]bool{}, map[*sdk.ServerSession]*feed{}
		v.feeds.changed, v.feeds.states = map[changeKey]bool{}, map[string]string{}
	}
	do(&v.feeds)
}

func newFeed(lists ...string) *feed {
	return &feed{wake: make(chan struct{}, 1), lists: lists, watches: map[string]*watch{}}
}

func (v *view) openFeed(ctx context.Context, who gate.Principal, f *feed) {
	v.announceLists(ctx, who) // so that what the client is about to list is not announced to it
	v.withFeeds(func(all *feeds) { all.all[f] = true })
	v.gateway.watched.add(v)
}

func (v *view) closeFeed(f *feed) {
	v.withFeeds(func(all *feeds) {
		for _, w := range f.watches {
			w.stop()
		}
		delete(all.all, f)
		f.watches = nil
	})
}

func (v *view) takeNotices(f *feed) (notices []notice) {
	v.withFeeds(func(*feeds) { notices, f.waiting = f.waiting, nil })
	return notices
}

func (v *view) hasFeeds() (has bool) {
	v.withFeeds(func(all *feeds) { has = len(all.all) > 0 })
	return has
}

// sessionFeed returns the feed of a client with a handshake, which lasts as long as its session.
func (v *view) sessionFeed(ctx context.Context, r sdk.Request) *feed {
	session, _ := r.GetSession().(*sdk.ServerSession)
	return v.feedOf(ctx, principalOf(ctx, r.GetExtra()), session)
}

func (v *view) feedOf(ctx context.Context, who gate.Principal, session *sdk.ServerSession) (f *feed) {
	isNew := false
	v.withFeeds(func(all *feeds) {
		if f = all.bySession[session]; f == nil {
			f, isNew = newFeed(resourceList.capability, promptList.capability), true
			f.logs, all.bySession[session] = &notifier{ctx: v.gateway.lifetime, session: session}, f
		}
	})
	if !isNew {
		return f
	}
	v.openFeed(ctx, who, f)
	ended := make(chan struct{})
	go func() {
		_ = session.Wait() // how it ended does not matter
		v.closeFeed(f)
		v.withFeeds(func(all *feeds) { delete(all.bySession, session) })
		close(ended)
	}()
	go func() {
		for {
			select {
			case <-ended:
				return
			case <-f.wake:
			}
			for _, n := range v.takeNotices(f) {
				_, _ = v.sendRaw(v.gateway.lifetime, session, "notifications/"+n.name, n.params()) // fails only if the client is not listening
			}
		}
	}()
	return f
}

// client returns the view that calls the backend, or nil.
func (b *backend) client() *view {
	if b.view != nil {
		return b.view
	}
	return b.gateway.owner.Load()
}

// log passes on a message that comes between calls if the principal has no task, since no result is then ever held.
func (b *backend) log(params wire.Object) {
	v := b.client()
	if v == nil || v.key.task != "" || b.calls.anyRunning() {
		b.calls.log(params)
		return
	}
	v.withFeeds(func(all *feeds) {
		for _, f := range all.bySession {
			f.logs.add(params, true)
		}
	})
}

// notice is [upstream.Events.Notice].
func (b *backend) notice(method string, params wire.Object) {
	v := b.client()
	for _, kind := range [...]*listKind{resourceList, promptList} {
		if method != "notifications/"+kind.capability+"/list_changed" {
			continue
		} else if v != nil {
			v.noteListChange(b.server, kind.capability)
			return
		}
		for _, v := range b.gateway.allViews() { // any view may have got its list from this backend
			v.noteListChange(b.server, kind.capability)
		}
	}
	switch {
	case v == nil:
	case method == "notifications/resources/updated":
		v.noteUpdate(b.server, params.Text("uri"))
	case method == "notifications/elicitation/complete":
		key := elicitationKey{b.server, params.Text("elicitationId")}
		v.withFeeds(func(all *feeds) {
			for f := range all.all {
				if i := slices.Index(f.elicitations, key); i >= 0 {
					f.elicitations = slices.Delete(f.elicitations, i, i+1)
					f.add(notice{"elicitation/complete", "elicitationId", key.id})
				}
			}
		})
	}
}

func (v *view) noteListChange(s *server, capability string) {
	v.withFeeds(func(all *feeds) { all.changed[changeKey{s, capability}] = true })
	if v.hasFeeds() {
		v.recheck()
	}
}

// announceLists tells the feeds of lists that may have changed: because the server said so, after a
// restart or a reload, or because the principal has lost or gained the action.
func (v *view) announceLists(ctx context.Context, who gate.Principal) {
	g := v.gateway
	for _, kind := range [...]*listKind{resourceList, promptList} {
		servers, err := v.offering(ctx, who, kind.part, g.serversWith(kind.part))
		if err != nil {
			g.missedChanges.Store(true)
			continue
		}
		state := ""
		for _, s := range servers {
			if shown := v.shownCatalog(s); shown != nil && shown.conn.Has(kind.capability) {
				state += fmt.Sprintf("%p %p,", g.currentPolicy(), shown.conn)
			}
		}
		v.withFeeds(func(all *feeds) {
			hasChanged := all.states[kind.capability] != state
			all.states[kind.capability] = state
			maps.DeleteFunc(all.changed, func(key changeKey, _ bool) bool {
				isDue := key.capability == kind.capability && !key.server.holds(v.key.task)
				hasChanged = hasChanged || isDue && slices.Contains(servers, key.server)
				return isDue
			})
			for f := range all.all {
				if hasChanged && slices.Contains(f.lists, kind.capability) {
					f.add(notice{name: kind.capability + "/list_changed"})
				}
			}
		})
	}
}
