package mcp

import (
	"context"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// refreshWait is how long a list waits for one of several servers. After that it uses that server's last
// known tools, and the client is told if they turn out to have changed.
const refreshWait = 2 * time.Second

func (v *view) listTools(ctx context.Context, r *sdk.ListToolsRequest) (wire.Object, error) {
	if r.Params != nil && r.Params.Cursor != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the gateway gave no such cursor"}
	}
	if !v.refresh(ctx) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: ServerUnavailable}
	}
	offered, err := v.offered(ctx, principalOf(ctx, r.Extra))
	if err != nil {
		v.gateway.warn("%v", err)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: gate.Reason(err)}
	}
	v.startAnnouncing(offered)

	list := []byte{'['}
	for i, t := range offered {
		if i > 0 {
			list = append(list, ',')
		}
		if r.ProtocolVersion() < wire.Stateless {
			list = append(list, t.olderDefinition()...)
		} else {
			list = append(list, t.definition...)
		}
	}
	result := wire.Object{}.With("tools", append(list, ']'))
	if r.ProtocolVersion() >= wire.Stateless {
		result = result.With("ttlMs", []byte("0")).With("cacheScope", []byte(`"private"`))
	}
	return result, nil
}

// refresh lists the tools of each server again, if they may have changed. It fails only if the gateway has
// a single server, and that fails.
func (v *view) refresh(ctx context.Context) (ok bool) {
	g := v.gateway
	if !g.config.hasNamedServers() {
		return v.refreshServer(ctx, g.servers[0])
	}
	done, started := make(chan bool, len(g.servers)), 0
	for _, s := range g.servers {
		// A backend that is starting or down announces its tools when it has them.
		if b := v.lister(s); b == nil || b.catalog.Load() != nil && !b.down.Load() && !b.isCurrent(b.catalog.Load()) {
			started++
			go func() { done <- v.refreshServer(g.lifetime, s) }()
		}
	}
	for timeout := time.After(refreshWait); started > 0; started-- {
		select {
		case <-done:
		case <-timeout:
			return true
		}
	}
	return true
}

func (v *view) refreshServer(ctx context.Context, s *server) (ok bool) {
	b, release, err := v.acquireLister(ctx, s)
	if err != nil {
		v.gateway.warn("%s", s.about(err.Error()))
		return false
	}
	defer release()
	if _, err = b.tools(ctx); err != nil && !b.needsLogin(err) { // a client that gets a list is notified when a login adds tools
		b.warn("%v", err)
		return false
	}
	return true
}

// shownCatalog returns a server's tools as the view may see them, or nil. They do not change
// while a result is held, since the server could put that into a description.
func (v *view) shownCatalog(s *server) *catalog {
	var live *catalog
	b := v.lister(s)
	if b != nil && (!b.down.Load() || s.listedPrefix == "" && !b.loggedOut.Load()) {
		live = b.catalog.Load()
	}
	holding := s.holds(v.key.task) // read second, so that a call that could have changed live is seen
	v.mu.Lock()
	defer v.mu.Unlock()
	if !holding && b != nil {
		v.shown[s.index] = live
	}
	return v.shown[s.index]
}

// knownTool returns the tool that has a listed name, or nil. It asks no server.
func (v *view) knownTool(listed string) *tool {
	if s, _ := v.gateway.serverOf(listed); s != nil {
		if c := v.shownCatalog(s); c != nil {
			return c.byListedName[listed]
		}
	}
	return nil
}

// startAnnouncing records the first list that a client gets, for announceChange to compare with.
// That runs once now, since a change just before the list was recorded would go unnoticed.
func (v *view) startAnnouncing(offered []*tool) {
	v.mu.Lock()
	isKnown := v.announced != nil && slices.Equal(v.announced, offered)
	if v.announced == nil {
		v.announced = offered
	}
	v.mu.Unlock()
	if !isKnown {
		v.gateway.watched.add(v)
	}
}

// offered returns the tools that might run, and is never nil.
func (v *view) offered(ctx context.Context, who gate.Principal) ([]*tool, error) {
	g := v.gateway
	p, byAction := g.currentPolicy(), map[string]*tool{}
	var actions []string
	for _, s := range g.servers {
		shown := v.shownCatalog(s)
		for i := 0; shown != nil && i < len(shown.tools); i++ {
			if t := shown.tools[i]; p.refusalReason(t) == "" {
				actions, byAction[t.action] = append(actions, t.action), t
			}
		}
	}
	actions, until, err := g.config.Gate.OffersUntil(ctx, who, actions)
	if err == nil {
		v.recheckAt(until)
	}
	offered := make([]*tool, len(actions))
	for i, action := range actions {
		offered[i] = byAction[action]
	}
	return offered, err
}

func (v *view) announceChange(ctx context.Context) {
	v.mu.Lock()
	who, announced := v.who, v.announced
	v.mu.Unlock()
	who.ExpiresAt = time.Time{} // a stream ends with its own token, which may be newer than the last request's
	if v.hasFeeds() {
		v.announceLists(ctx, who)
		v.announceUpdates(ctx, who)
	}
	if announced == nil || !v.isConnected() {
		return
	}
	offered, err := v.offered(ctx, who)
	if gate.Reason(err) == gate.StoreUnavailable {
		v.gateway.missedChanges.Store(true)
	}
	if err != nil || slices.Equal(offered, announced) {
		return
	}
	v.mu.Lock()
	v.announced = offered
	for changed := range v.listeners {
		signal(changed)
	}
	v.mu.Unlock()
	// The SDK notifies sessions only when its own tools change. Nothing lists or calls this one.
	v.server.AddTool(&sdk.Tool{Name: "changed", InputSchema: map[string]any{"type": "object"}}, nil)
}
