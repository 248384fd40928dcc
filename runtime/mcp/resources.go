package mcp

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	// maxLinks is how many links a view remembers, each with the server whose result had it.
	maxLinks = 1024
	maxURI   = 8192
)

// link is a URI that a server gave in a result.
type link struct {
	uri    string
	server *server
}

// readResource answers resources/read.
func (v *view) readResource(ctx context.Context, r *sdk.ReadResourceRequest) (wire.Object, error) {
	c := v.newCall(ctx, r, r.ProtocolVersion(), nil)
	if err := c.findResource(ctx, r.Params.URI); err != nil {
		return nil, err
	}
	c.inputResponses = r.Params.InputResponses
	c.request = func(*catalog, gate.Operation) upstream.Request {
		// The server may know the URI only in the spelling that it gave.
		return upstream.Request{Method: "resources/read", Params: wire.Object{}.With("uri", wire.Quote(r.Params.URI))}
	}
	return c.serve(ctx, func(result wire.Object, err error) (wire.Object, error) {
		if err != nil {
			return nil, v.gateway.asError(err)
		}
		return withoutCaching(result, c.version), nil
	})
}

// probe returns a call that is only for [call.dryRun].
func (v *view) probe(who gate.Principal) *call {
	return &call{gateway: v.gateway, view: v, who: who}
}

// forResource makes c a read of a URI from one server.
func (c *call) forResource(s *server, uri string) *call {
	var err error
	c.server, c.action = s, lang.MCPAction(s.Name, lang.MCPResource)
	if c.arguments, err = resourceArguments(uri); err != nil {
		c.declined = &gate.Refusal{Reason: runtime.InvalidRequest, Err: err}
	}
	c.check = c.checkDeclared(lang.MCPResource)
	return c
}

// checkDeclared is the check of a call that only reads. The bundle may change before it is sent.
func (c *call) checkDeclared(part string) func(*catalog) ([]gate.Option, string) {
	return func(*catalog) (_ []gate.Option, reason string) {
		if !c.gateway.currentPolicy().decides(c.server, part) {
			reason = runtime.UnknownAction
		}
		return []gate.Option{gate.KeepsDirectories()}, reason
	}
}

// findResource makes c a read from the one server that a URI belongs to. URIs are not
// renamed, since results refer to them in ways that the gateway cannot see.
func (c *call) findResource(ctx context.Context, uri string) error {
	v, servers := c.view, c.gateway.serversWith(lang.MCPResource)
	if len(servers) == 0 {
		return errNotOffered
	}
	if len(c.gateway.servers) > 1 {
		claimants := v.claimants(servers, uri)
		if claimants == nil || !v.hasListed(servers) {
			v.fetchLists(ctx, resourceList, servers)
			v.fetchLists(ctx, templateList, servers)
			claimants = v.claimants(servers, uri)
		}
		if servers = claimants; servers == nil {
			return &jsonrpc.Error{Code: -32002, Message: "no server has this resource", Data: wire.Object{}.With("uri", wire.Quote(uri)).JSON()}
		}
	}
	if len(servers) > 1 {
		permitted := slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return isDenial(v.probe(c.who).forResource(s, uri).dryRun(ctx)) })
		if len(permitted) > 1 {
			c.declined = &gate.Refusal{Reason: AmbiguousResource, Err: errors.New("it could be from " + permitted[0].Name + " or " + permitted[1].Name)}
		}
		servers = append(permitted, servers[0])
	}
	// Most servers drop the host, and would open another path than the one that is decided.
	if host := fileHost().FindString(uri); host != "" && !strings.EqualFold(host, "file://localhost/") && !v.listsUnder(ctx, servers[0], host) {
		c.declined = &gate.Refusal{Reason: runtime.InvalidRequest, Err: errors.New("the server lists no file: URI with this host; write file:///PATH")}
	}
	c.forResource(servers[0], uri)
	return nil
}

// listsUnder reports whether a server has a resource or a template that starts with a "file://HOST/".
func (v *view) listsUnder(ctx context.Context, s *server, host string) bool {
	v.fetchLists(ctx, resourceList, []*server{s})
	v.fetchLists(ctx, templateList, []*server{s})
	v.lists.mu.Lock()
	defer v.lists.mu.Unlock()
	listed := slices.Concat(v.lists.shown[listKey{s, resourceList}], v.lists.shown[listKey{s, templateList}])
	return slices.ContainsFunc(listed, func(e entry) bool { return fileHost().FindString(e.name) == host && !strings.Contains(host, "{") })
}

// claimants returns the servers that have listed a URI, or else whose template starts with
// the longest part of it, or else that have linked to it.
func (v *view) claimants(servers []*server, uri string) (best []*server) {
	v.lists.mu.Lock()
	defer v.lists.mu.Unlock()
	bestScore := 1
	for _, s := range servers {
		score := 0
		for _, t := range v.lists.shown[listKey{s, templateList}] {
			if start, _, _ := strings.Cut(t.name, "{"); strings.HasPrefix(uri, start) {
				score = max(score, 1+len(start))
			}
		}
		if slices.ContainsFunc(v.lists.shown[listKey{s, resourceList}], func(e entry) bool { return e.name == uri }) {
			score = math.MaxInt
		} else if score == 0 && slices.Contains(v.lists.links, link{uri, s}) {
			score = 1
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, s)
		}
	}
	return best
}

// noteLinks remembers the resources that a tool's result refers to, which need not be in any list.
func (c *call) noteLinks(result wire.Object) {
	content := result.Get("content")
	if len(c.gateway.servers) == 1 || !c.policy.decides(c.server, lang.MCPResource) || !bytes.Contains(content, []byte(`"uri"`)) {
		return
	}
	blocks, l := wire.Objects(content), &c.view.lists
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, block := range blocks {
		if block.Text("type") == "resource" {
			block, _ = wire.ParseObject(block.Get("resource"))
		}
		if found := (link{block.Text("uri"), c.server}); found.uri != "" && len(found.uri) <= maxURI && !slices.Contains(l.links, found) {
			l.links = append(l.links[max(0, len(l.links)+1-maxLinks):], found)
		}
	}
}
