package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/compat"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	catalogLifetime = 30 * time.Second // for a server that does not announce changes
	listTimeout     = time.Minute
)

// catalog is a server's tools at one moment.
type catalog struct {
	conn         *upstream.Conn
	changes      int64
	expires      time.Time
	tools        []*tool
	byName       map[string]*tool
	byListedName map[string]*tool
	faults       map[string]bool // why tools are left out
}

type tool struct {
	name   string // the server's own
	action string
	listed []byte // as the server wrote it
	// definition is for a stateless client, and olderDefinition for one with a handshake.
	definition       []byte
	olderDefinition  func() []byte
	arguments        *argtype.Type // nil if the schema does not compile
	pin              string        // empty if the definition is ambiguous
	compared         atomic.Pointer[comparison]
	paramHeaders     wire.ParamHeaders
	keepsDirectories bool
	taskSupport      string
}

type comparison struct {
	with    *argtype.Type
	matches bool
}

func (b *backend) isUnchanged(c *catalog) bool {
	return c != nil && c.changes == b.changes.Load() && c.conn.Err() == nil
}

func (b *backend) isCurrent(c *catalog) bool {
	return b.isUnchanged(c) && !b.down.Load() && time.Now().Before(c.expires)
}

// tools returns the server's tools, and lists them again if they may have changed.
func (b *backend) tools(ctx context.Context) (*catalog, error) {
	if c := b.catalog.Load(); b.isCurrent(c) {
		return c, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.lifetime, cancel)()
	select {
	case b.listing <- struct{}{}:
		defer func() { <-b.listing }()
	case <-ctx.Done():
		return nil, fmt.Errorf("cannot list the server's tools: %w", ctx.Err())
	}
	old := b.catalog.Load()
	if b.isCurrent(old) {
		return old, nil
	}
	if old == nil { // so that the same tools are not compiled, reported and announced again
		old = b.first.catalog.Load()
	}
	c, err := b.list(ctx, old)
	if errors.Is(err, upstream.ErrNotRun) && b.conn != nil && b.conn.Err() != nil { // the session had ended
		c, err = b.list(ctx, old)
	}
	if ctx.Err() == nil && !b.loggedOut.Swap(b.needsLogin(err)) && b.needsLogin(err) {
		b.warn("%v", b.withLoginAdvice(err))
	}
	if err = b.withLoginAdvice(err); err != nil {
		if ctx.Err() == nil { // a caller that gave up shows nothing about the server
			b.setDown(true)
		}
		return nil, err
	}
	b.catalog.Store(c)
	b.setDown(false)
	if c.conn.Err() != nil && b.isChild() { // it died after its answer, and that must not be forgotten
		b.setDown(true)
	}
	if old == nil || !slices.Equal(old.tools, c.tools) {
		b.warnOfMismatches(b.gateway.currentPolicy(), c)
		b.announce()
	}
	return c, nil
}

func (b *backend) list(ctx context.Context, old *catalog) (*catalog, error) {
	conn, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	c := &catalog{conn: conn, changes: b.changes.Load(), byName: map[string]*tool{}, byListedName: map[string]*tool{}, faults: map[string]bool{}}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go b.limitListing(ctx, cancel)
	list, err := conn.ListTools(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the server's tools: %w", cmp.Or(context.Cause(ctx), err))
	}
	// A TTL of zero, which many servers give, is ignored. It would cost a listing for each call.
	c.expires = time.Now().Add(min(cmp.Or(list.TTL, catalogLifetime), catalogLifetime))

	list.Items = withoutDisabled(b.server, list.Items)
	uses := map[string]int{}
	parsed := make([]wire.Object, len(list.Items))
	faults := make([]error, len(list.Items))
	for i, listed := range list.Items {
		parsed[i], faults[i] = wire.ParseObject(listed)
		uses[b.listedName(parsed[i].Text("name"))]++
	}
	for i, members := range parsed {
		name, fault := members.Text("name"), faults[i]
		switch {
		case fault != nil:
		case name == "":
			fault = errors.New("it has no name")
		case uses[b.listedName(name)] > 1: // nothing says which of them a call would reach
			fault = errors.New("the server has different tools of that name")
		default:
			fault = b.addTool(c, old, members, list.Items[i])
		}
		if fault != nil {
			message := fmt.Sprintf("the tool %.80q is left out: %v", name, fault)
			if !c.faults[message] && (old == nil || !old.faults[message]) {
				b.warn("%s", message)
			}
			c.faults[message] = true
		}
	}
	return c, nil
}

// limitListing cancels a listing that takes too long. Time during a call does not count,
// since a server that handles one request at a time lists its tools only afterwards.
func (b *backend) limitListing(ctx context.Context, cancel context.CancelCauseFunc) {
	for idle := time.Duration(0); idle < listTimeout; idle += pollInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
		if b.isChild() && b.calls.anyRunning() {
			idle = 0
		}
	}
	cancel(context.DeadlineExceeded)
}

// addTool reuses a tool that has not changed, so that tools can be compared by address.
func (b *backend) addTool(c, old *catalog, members wire.Object, listed []byte) error {
	name, schema := members.Text("name"), members.Get("inputSchema")
	paramHeaders, err := wire.ParseParamHeaders(schema)
	if err != nil && !b.isChild() && c.conn.IsStateless() {
		return err
	}
	var t *tool
	if old != nil {
		t = old.byName[name]
	}
	if t == nil || !bytes.Equal(t.listed, listed) {
		repaired, err := compat.Tool(members)
		if err != nil {
			return err
		}
		if b.listedPrefix != "" {
			repaired = repaired.With("name", wire.Quote(b.listedName(name)))
		}
		hints, _ := wire.ParseObject(repaired.Get("annotations"))
		t = &tool{
			name: name, action: b.Name + "." + name, listed: listed, definition: repaired.JSON(), paramHeaders: paramHeaders,
			olderDefinition:  sync.OnceValue(func() []byte { return compat.OlderTool(repaired).JSON() }),
			keepsDirectories: string(hints.Get("readOnlyHint")) == "true" || string(hints.Get("destructiveHint")) == "false",
		}
		t.pin, _ = lang.ToolPin(listed) // without one, it matches no pin
		execution, _ := wire.ParseObject(members.Get("execution"))
		t.taskSupport = execution.Text("taskSupport")
		if arguments, err := b.gateway.config.ArgumentType(schema); err == nil {
			t.arguments = arguments
		}
	}
	c.tools, c.byName[name], c.byListedName[b.listedName(name)] = append(c.tools, t), t, t
	return nil
}

func (b *backend) warnOfMismatches(p *policy, c *catalog) {
	for _, part := range [...]string{lang.MCPResource, lang.MCPPrompt, lang.MCPSampling, lang.MCPElicitation} {
		if d, found := p.actions[lang.MCPAction(b.Name, part)]; found && !d.isBuiltin {
			b.warn("%q lacks its built-in type, and so is off; give it no arguments and no tool beside it, and rebuild", lang.MCPAction(b.Name, part))
		}
	}
	if !p.hasPrefix(b.Name+".") && !p.hasPrefix(lang.MCPAction(b.Name, "")) && !lang.InSet(p.bundle.Program().Observed, b.Name) {
		b.warn("no action in the bundle starts with %q; check the prefix", b.Name+".")
	}
	for _, t := range c.tools {
		if reason := p.mismatch(t); reason != "" {
			consequence := "it is denied"
			if p.bundle.Program().Observes(t.action) {
				consequence = "enforcing would deny it"
			}
			b.warn(`%s: the server's %s for %q is not the bundle's, so %s; review the change with "ctrlc tools update", and rebuild`,
				reason, strings.TrimSuffix(reason, "_mismatch"), t.name, consequence)
		}
	}
}
