package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	catalogLifetime = 30 * time.Second // for a server that does not announce changes
	listTimeout     = time.Minute
	maxPages        = 10_000
	maxCatalogBytes = 64 << 20
)

// policy is what a gateway needs of a bundle.
type policy struct {
	observes bool
	tools    map[string]declared
}

type declared struct {
	arguments          []byte // the encoded type; nil if there is none
	notExecutedOnError bool
}

func newPolicy(b *bundle.Bundle, prefix string) *policy {
	p := &policy{observes: b.Program().Mode == lang.Observe, tools: map[string]declared{}}
	for _, a := range b.Program().Actions {
		if name, ok := strings.CutPrefix(a.Name, prefix+"."); ok {
			d := declared{notExecutedOnError: a.NotExecutedOnError}
			if a.Arguments != nil {
				d.arguments = codec.Append(nil, a.Arguments)
			}
			p.tools[name] = d
		}
	}
	return p
}

// matches reports whether a tool takes the arguments that the policy was checked against.
func (p *policy) matches(t *tool) bool {
	want := p.tools[t.name].arguments
	return want == nil || bytes.Equal(want, t.arguments)
}

// obstacle returns the gateway's own reason to refuse a call, or "".
func (p *policy) obstacle(t *tool) string {
	switch {
	case t == nil:
		return UnknownTool
	case !p.observes && !p.matches(t):
		return SchemaMismatch
	}
	return ""
}

// catalog is the server's tools at one moment.
type catalog struct {
	link    *upstream.Link
	changes int64
	expires time.Time
	tools   []*tool
	byName  map[string]*tool
	leftOut []string // those whose headers cannot be written
}

type tool struct {
	name               string
	definition, schema []byte
	arguments          []byte // the encoded type; nil if the schema has none that can be enforced
	mirrors            wire.Mirrors
}

func (g *Gateway) isCurrent(c *catalog) bool {
	return c != nil && c.changes == g.changes.Load() && c.link.Err() == nil && time.Now().Before(c.expires)
}

// tools returns the server's tools, and lists them again if they may have changed.
func (g *Gateway) tools(ctx context.Context) (*catalog, error) {
	if c := g.catalog.Load(); g.isCurrent(c) {
		return c, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	select {
	case g.listing <- struct{}{}:
		defer func() { <-g.listing }()
	case <-ctx.Done():
		return nil, fmt.Errorf("cannot list the server's tools: %w", ctx.Err())
	}
	old := g.catalog.Load()
	if g.isCurrent(old) {
		return old, nil
	}
	c, err := g.list(ctx, old)
	if errors.Is(err, upstream.ErrNotRun) && g.link != nil && g.link.Err() != nil { // the session had ended
		c, err = g.list(ctx, old)
	}
	if err != nil {
		return nil, err
	}
	g.catalog.Store(c)
	if old == nil || !slices.Equal(old.tools, c.tools) {
		g.warnOfMismatches(g.inForce(), c)
		g.lookAgain()
	}
	return c, nil
}

func (g *Gateway) list(ctx context.Context, old *catalog) (*catalog, error) {
	link, err := g.connected(ctx)
	if err != nil {
		return nil, err
	}
	c := &catalog{link: link, changes: g.changes.Load(), expires: time.Now().Add(catalogLifetime), byName: map[string]*tool{}}
	request, size := upstream.Request{Method: "tools/list"}, 0
	for range maxPages {
		var page struct {
			Tools      []jsontext.Value `json:"tools"`
			NextCursor *string          `json:"nextCursor"`
		}
		members, err := link.Call(ctx, request)
		result := members.JSON()
		if size += len(result); size > maxCatalogBytes {
			break
		}
		if err == nil {
			err = json.Unmarshal(result, &page, jsontext.AllowInvalidUTF8(true))
		}
		if err == nil && string(request.Params.Get("cursor")) == `""` && len(c.tools) > 0 && len(page.Tools) > 0 &&
			bytes.Equal(page.Tools[0], c.tools[0].definition) {
			return c, nil // the empty cursor was meant as the end
		}
		for i := 0; err == nil && i < len(page.Tools); i++ {
			err = g.addTool(c, old, page.Tools[i])
		}
		if err != nil {
			return nil, fmt.Errorf("cannot list the server's tools: %w", err)
		}
		// Zero, which many servers give, would cost a listing for each call.
		if ttl, _ := strconv.ParseInt(string(members.Get("ttlMs")), 10, 32); ttl > 0 && time.Duration(ttl)*time.Millisecond < time.Until(c.expires) {
			c.expires = time.Now().Add(time.Duration(ttl) * time.Millisecond)
		}
		if page.NextCursor == nil || *page.NextCursor == "" && !link.IsStateless() {
			return c, nil
		}
		request.Params = wire.Object{}.With("cursor", wire.Quote(*page.NextCursor))
	}
	return nil, errors.New("the server's list of tools does not end")
}

// addTool reuses a tool that has not changed, so that tools can be compared by address.
func (g *Gateway) addTool(c, old *catalog, definition []byte) error {
	members, err := wire.ParseObject(definition)
	if err != nil {
		return err
	}
	t := &tool{name: members.Text("name"), definition: definition, schema: members.Get("inputSchema")}
	if t.name == "" || c.byName[t.name] != nil {
		return fmt.Errorf("the name %q is empty or repeated", t.name)
	}
	if t.mirrors, err = wire.ParseMirrors(t.schema); err != nil && g.config.URL != "" && c.link.IsStateless() {
		if c.leftOut = append(c.leftOut, t.name); old == nil || !slices.Contains(old.leftOut, t.name) {
			g.warn("the tool %q is left out: %v", t.name, err)
		}
		return nil
	}
	if old != nil && old.byName[t.name] != nil && bytes.Equal(old.byName[t.name].definition, definition) {
		t = old.byName[t.name]
	} else if arguments, err := g.config.ArgumentType(t.schema); err == nil {
		t.arguments = codec.Append(nil, arguments)
	}
	c.tools, c.byName[t.name] = append(c.tools, t), t
	return nil
}

func (g *Gateway) warnOfMismatches(p *policy, c *catalog) {
	if len(p.tools) == 0 {
		g.warn("no action in the bundle starts with %q; check the prefix", g.config.Prefix+".")
	}
	consequence := "it is denied"
	if p.observes {
		consequence = "enforcing would deny it"
	}
	for _, t := range c.tools {
		if !p.matches(t) {
			g.warn("%s: the server's schema for %q is not the bundle's, so %s; type the action from a newly saved catalog, review it and rebuild", SchemaMismatch, t.name, consequence)
		}
	}
}
