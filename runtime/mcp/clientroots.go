//nolint:staticcheck // roots are deprecated, and still in use
package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	rootsChangedMethod = "notifications/roots/list_changed"
	noRoots            = "[]"
	maxRoots           = 256

	// rootsTimeout is how long a call waits for a client's roots. Some clients declare
	// roots and never give them, which matters only to a server that asks.
	rootsTimeout = 5 * time.Second
)

// roots are the directories that a client wants a server to keep to.
type roots struct {
	session  *sdk.ServerSession
	declared bool
	list     string // JSON; empty if the client did not give what it declared
	uris     []string
	outside  bool         // they are outside the server's directories, so list is empty
	outdated *atomic.Bool // set when the client announces a change; nil if it cannot
}

func rootsIn(session *sdk.ServerSession, answer *sdk.ListRootsResult) roots {
	r := roots{session: session, declared: true}
	if answer == nil || len(answer.Roots) > maxRoots || slices.Contains(answer.Roots, nil) {
		return r
	}
	list, _ := json.Marshal(append([]*sdk.Root{}, answer.Roots...)) // it was read from JSON
	r.list = string(list)
	for _, root := range answer.Roots {
		r.uris = append(r.uris, root.URI)
	}
	return r
}

func (r roots) isOutdated() bool { return r.outdated != nil && r.outdated.Load() }

// askForRoots is the result that asks a stateless client to repeat its call with its roots.
var askForRoots = wire.Object{
	{Key: "resultType", Value: []byte(`"input_required"`)},
	{Key: "inputRequests", Value: []byte(`{"roots":{"method":"roots/list","params":{}}}`)},
}

// rootsOf returns the caller's roots, unless the caller must first be sent [askForRoots].
//
// A server may use roots in place of its own configuration, so roots can widen it. Over
// HTTP they must therefore be inside the directories on the server's command line. If
// there are none, the roots of a remote client are not passed on.
func (c *call) rootsOf(ctx context.Context) (_ roots, ok bool) {
	if clientKindOf(ctx) == remoteClient && c.server.argumentDirs == nil {
		return roots{session: c.session, list: noRoots}, true
	}
	given, ok := c.givenRoots(ctx)
	return c.bounded(ctx, given), ok
}

func (c *call) bounded(ctx context.Context, given roots) roots {
	if bounds := c.server.argumentDirs; clientKindOf(ctx) != stdioClient && bounds != nil && !given.areWithin(bounds) {
		given.list, given.uris, given.outside = "", nil, true
	}
	return given
}

// mayNameRelativePaths reports whether the gate needs the roots to follow the call's paths.
func (c *call) mayNameRelativePaths() bool {
	arguments, _ := wire.ParseObject(c.arguments)
	return c.server.isChild() && len(arguments) > 0
}

// canAskRootsLater reports whether a call can do without roots until its server asks for them. A
// read is refused if that turns out to be wrong, and can be repeated. A tool's call cannot.
func (c *call) canAskRootsLater() bool {
	listed := c.server.first.catalog.Load()
	return c.exchange != nil && listed != nil && listed.conn.IsStateless() &&
		(!c.mayNameRelativePaths() || c.output.Method != "tools/call" && !c.server.needsRootsFirst.Load())
}

func (c *call) givenRoots(ctx context.Context) (_ roots, ok bool) {
	if c.version < wire.Stateless {
		b := c.view.own(c.server)
		return c.view.sessionRoots(ctx, c.session, b != nil && b.roots.areUsed()), true
	}
	if offers, _ := c.meta[sdk.MetaKeyClientCapabilities].(map[string]any); offers["roots"] == nil {
		return roots{session: c.session, list: noRoots}, true
	}
	answer, _ := c.inputResponses["roots"].(*sdk.ListRootsResult)
	if c.asksRootsLater = answer == nil && c.canAskRootsLater(); c.asksRootsLater {
		return roots{session: c.session, list: noRoots}, true
	}
	return rootsIn(c.session, answer), c.inputResponses != nil
}

// rootsRequest is one roots/list to a client with a handshake.
type rootsRequest struct {
	deadline time.Time // calls wait for the answer until then
	done     chan struct{}
	roots    roots
	outdated atomic.Bool
}

// rootsRequests has the latest request to each session.
type rootsRequests struct {
	mu     sync.Mutex
	latest map[*sdk.ServerSession]*rootsRequest
}

func (v *view) sessionRoots(ctx context.Context, session *sdk.ServerSession, needed bool) roots {
	if greeting := session.InitializeParams(); greeting == nil || greeting.Capabilities == nil || greeting.Capabilities.RootsV2 == nil {
		return roots{session: session, list: noRoots}
	}
	for {
		request := v.roots.current(ctx, session, needed)
		select {
		case <-request.done:
		default:
			select {
			case <-request.done:
			case <-time.After(time.Until(request.deadline)):
				return rootsIn(session, nil)
			case <-ctx.Done():
				return rootsIn(session, nil)
			}
		}
		if !request.outdated.Load() {
			return request.roots
		}
	}
}

// passRootsOn gives the servers a stdio client's roots without waiting for a call, since
// their tools may depend on them. Over HTTP only a permitted call may set the roots.
func (v *view) passRootsOn(ctx context.Context, session *sdk.ServerSession) {
	if clientKindOf(ctx) != stdioClient {
		return
	}
	for _, s := range v.gateway.servers {
		b := v.own(s)
		if b == nil {
			continue
		}
		go func() { // the next call reports a failure
			r := v.sessionRoots(context.WithoutCancel(ctx), session, b.roots.areUsed())
			if !r.declared {
				return
			}
			if listed, err := b.tools(b.lifetime); err == nil {
				b.giveRoots(b.lifetime, listed.conn, r, func() bool { return true })
			}
		}()
	}
}

// current makes a new request if the roots have changed, or if they are needed and the last one failed.
func (q *rootsRequests) current(ctx context.Context, session *sdk.ServerSession, needed bool) *rootsRequest {
	q.mu.Lock()
	defer q.mu.Unlock()
	request := q.latest[session]
	if request == nil {
		go func() {
			_ = session.Wait()
			q.mu.Lock()
			defer q.mu.Unlock()
			delete(q.latest, session)
		}()
	} else if !request.outdated.Load() && (!needed || !request.hasFailed()) {
		return request
	}
	request = &rootsRequest{deadline: time.Now().Add(rootsTimeout), done: make(chan struct{})}
	q.latest[session] = request
	go func() {
		// The context's values put the request on the stream of the call that needs it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		answer, _ := session.ListRoots(ctx, nil) // nil after an error
		request.roots = rootsIn(session, answer)
		request.roots.outdated = &request.outdated
		close(request.done)
	}()
	return request
}

func (r *rootsRequest) hasFailed() bool {
	select {
	case <-r.done:
		return r.roots.list == ""
	default:
		return false
	}
}

func (q *rootsRequests) changed(session *sdk.ServerSession) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if request := q.latest[session]; request != nil {
		request.outdated.Store(true)
	}
}
