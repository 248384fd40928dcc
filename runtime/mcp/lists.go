package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// listWait is how long a list waits for one of several servers. After that it uses that server's last answer.
const listWait = 10 * time.Second

// listKind is one of the lists other than that of tools.
type listKind struct {
	method, member string
	capability     string // which also names its notification
	part           string
	key            string // the member that names an entry
}

var (
	resourceList = &listKind{"resources/list", "resources", "resources", lang.MCPResource, "uri"}
	templateList = &listKind{"resources/templates/list", "resourceTemplates", "resources", lang.MCPResource, "uriTemplate"}
	promptList   = &listKind{"prompts/list", "prompts", "prompts", lang.MCPPrompt, "name"}
)

type listKey struct {
	server *server
	kind   *listKind
}

type entry struct {
	name    string
	members wire.Object
}

// lists is what a view knows of its servers' resources and prompts.
type lists struct {
	mu    sync.Mutex
	shown map[listKey][]entry // as last fetched while no result was held
	links []link
}

// list answers a request for a list, with the entries that might be allowed.
func (v *view) list(ctx context.Context, r sdk.Request, version string, kind *listKind) (wire.Object, error) {
	who, servers := principalOf(ctx, r.GetExtra()), v.gateway.serversWith(kind.part)
	if len(servers) == 0 {
		return nil, errNotOffered
	} else if paramsOf(r).Text("cursor") != "" {
		return nil, invalidParams("the gateway gave no such cursor")
	}
	if version < wire.Stateless {
		v.sessionFeed(ctx, r)
	}
	servers, err := v.offering(ctx, who, kind.part, servers)
	if err != nil {
		return nil, err
	}
	fetched, errs := v.fetchLists(ctx, kind, servers)
	if !v.gateway.config.hasNamedServers() && len(errs) > 0 && errs[0] != nil {
		return nil, v.gateway.asError(nil)
	}
	var items [][]byte
	for i, s := range servers {
		for _, e := range fetched[i] {
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case kind == resourceList && isDenial(v.probe(who).forResource(s, e.name).dryRun(ctx)):
			case kind != promptList:
				items = append(items, e.members.JSON())
			case !v.deniesPrompt(ctx, who, s, e):
				items = append(items, e.members.With("name", wire.Quote(s.listedName(e.name))).JSON())
			}
		}
	}
	return withoutCaching(wire.Object{}.With(kind.member, wire.List(items)), version), nil
}

// fetchLists asks servers side by side.
func (v *view) fetchLists(ctx context.Context, kind *listKind, servers []*server) (fetched [][]entry, errs []error) {
	limit := listTimeout
	if v.gateway.config.hasNamedServers() {
		limit = listWait
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	fetched, errs = make([][]entry, len(servers)), make([]error, len(servers))
	var fetching sync.WaitGroup
	for i, s := range servers {
		fetching.Go(func() { fetched[i], errs[i] = v.fetchList(ctx, listKey{s, kind}) })
	}
	fetching.Wait()
	return fetched, errs
}

// fetchList returns a server's list. After an error it returns the last one, and also while
// a result is held, since the server could put that into an entry.
func (v *view) fetchList(ctx context.Context, key listKey) (entries []entry, err error) {
	isHeld := key.server.holds(v.key.task)
	if !isHeld {
		entries, err = v.askForList(ctx, key)
		isHeld = key.server.holds(v.key.task)
	}
	if isHeld {
		v.noteListChange(key.server, key.kind.capability) // which is announced once the result is released
	}
	v.lists.mu.Lock()
	defer v.lists.mu.Unlock()
	if err == nil && !isHeld {
		v.lists.shown[key] = entries
	}
	return v.lists.shown[key], err
}

func (v *view) askForList(ctx context.Context, key listKey) (entries []entry, _ error) {
	b, release, err := v.acquireLister(ctx, key.server)
	if err != nil {
		v.gateway.warn("%s", key.server.about(err.Error()))
		return nil, err
	}
	defer release()
	listed, err := b.tools(ctx)
	if err != nil || !listed.conn.Has(key.kind.capability) {
		return nil, err
	}
	list, err := listed.conn.List(ctx, key.kind.method, key.kind.member)
	if err != nil && !upstream.IsUnknownMethod(err) { // many servers have resources and no templates
		b.warn("%s: %v", key.kind.method, err)
		return nil, err
	}
	for _, item := range list.Items {
		if members, err := wire.ParseObject(item); err == nil && members.Text(key.kind.key) != "" {
			entries = append(entries, entry{members.Text(key.kind.key), members})
		}
	}
	return entries, nil
}

// hasListed reports whether the view knows the resources and templates of all the servers that work.
func (v *view) hasListed(servers []*server) bool {
	v.lists.mu.Lock()
	defer v.lists.mu.Unlock()
	return !slices.ContainsFunc(servers, func(s *server) bool {
		_, hasResources := v.lists.shown[listKey{s, resourceList}]
		_, hasTemplates := v.lists.shown[listKey{s, templateList}]
		b := v.lister(s)
		return (!hasResources || !hasTemplates) && (b == nil || !b.down.Load())
	})
}
