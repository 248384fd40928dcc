// Package upstream is the gateway's connection to the server behind it. The SDK's
// client negotiates the protocol. Calls go beside that client, on its connection,
// because it would round the numbers in a result and reorder results and progress.
package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	idPrefix       = "ctrlc-"
	listenMethod   = "subscriptions/listen"
	lastHandshake  = "2025-11-25"
	connectTimeout = 30 * time.Second
	relistenDelay  = time.Second
)

// ErrNotRun is wrapped by the error of a call that never reached the server, or that
// the protocol has it turn away unread.
var ErrNotRun = errors.New("the call did not run")

var errMalformed = errors.New("the server sent a malformed message")

// Events are what a server says outside any call. They are called in the order of
// the server's messages, and hold up those that follow.
type Events struct {
	// ToolsChanged is also called when such a notice may have been missed.
	ToolsChanged func()
	Log          func(params wire.Object)
}

// Server is a [Child] or a [Remote].
type Server interface {
	connect(*Link) (connection, error)
}

// connection gives what it receives to its link's route.
type connection interface {
	Write(context.Context, jsonrpc.Message) error
	Close() error
}

// Link is one connection to a server.
type Link struct {
	// Instructions are what the server wants a model to read.
	Instructions string

	conn    connection
	session *sdk.ClientSession
	events  Events
	meta    wire.Object // what every request carries, if the server is stateless
	forSDK  chan jsonrpc.Message
	alive   context.Context
	fail    context.CancelCauseFunc
	agreed  atomic.Bool // on a stateless version

	mu      sync.Mutex
	serial  int64
	pending map[string]*exchange
}

// Connect negotiates the newest protocol that the server speaks. Some older servers
// answer the newer greeting by exiting or with silence, so it then tries once more without it.
func Connect(ctx context.Context, self *sdk.Implementation, server Server, events Events) (l *Link, err error) {
	for _, version := range [...]string{wire.Stateless, lastHandshake} {
		if l, err = connect(ctx, self, server, events, version); err == nil || ctx.Err() != nil {
			break
		}
	}
	return l, err
}

func connect(ctx context.Context, self *sdk.Implementation, server Server, events Events, version string) (_ *Link, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	l := &Link{events: events, forSDK: make(chan jsonrpc.Message), pending: map[string]*exchange{}}
	l.alive, l.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	if l.conn, err = server.connect(l); err != nil {
		l.fail(err)
		return nil, err
	}
	if child, ok := l.conn.(*childConn); ok {
		go func() { l.fail(child.read(l.route)) }()
	}
	client := sdk.NewClient(self, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if l.session, err = client.Connect(ctx, sdkSide{l}, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		l.fail(err)
		return nil, errors.Join(err, l.conn.Close())
	}
	agreed := l.session.InitializeResult()
	l.Instructions = agreed.Instructions
	offers := agreed.Capabilities
	if offers == nil {
		offers = &sdk.ServerCapabilities{}
	}
	announces := offers.Tools != nil && offers.Tools.ListChanged
	if agreed.ProtocolVersion >= wire.Stateless {
		l.agreed.Store(true)
		info, _ := json.Marshal(self) // strings only
		l.meta = l.meta.With(sdk.MetaKeyProtocolVersion, wire.Quote(agreed.ProtocolVersion)).
			With(sdk.MetaKeyClientCapabilities, []byte("{}")).With(sdk.MetaKeyClientInfo, info)
		if announces {
			go l.keepListening(l.subscribe)
		}
		return l, nil
	}
	if remote, ok := l.conn.(*remoteConn); ok && announces {
		go l.keepListening(remote.listen)
	}
	if offers.Logging != nil { //nolint:staticcheck // deprecated, and still in use
		_ = l.session.SetLoggingLevel(ctx, &sdk.SetLoggingLevelParams{Level: "debug"}) //nolint:staticcheck // calls work without it
	}
	return l, nil
}

// keepListening opens the server's stream of notices again whenever it ends, until
// listen says that the server has none.
func (l *Link) keepListening(listen func() (again bool, after time.Duration)) {
	for {
		again, after := listen()
		if !again {
			return
		}
		if l.events.ToolsChanged(); !sleep(l.alive, after) {
			return
		}
	}
}

func (l *Link) subscribe() (again bool, after time.Duration) {
	_, err := l.Call(l.alive, Request{Method: listenMethod, Params: wire.Object{}.With("notifications", []byte(`{"toolsListChanged":true}`))})
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	return !refused || refusal.Code != jsonrpc.CodeMethodNotFound, relistenDelay
}

// IsStateless reports whether the server speaks a version without a handshake.
func (l *Link) IsStateless() bool { return l.agreed.Load() }

// Done is closed when the connection is lost.
func (l *Link) Done() <-chan struct{} { return l.alive.Done() }

// Err says why the connection was lost, or is nil.
func (l *Link) Err() error { return context.Cause(l.alive) }

// Close ends the connection, and the server if it is a child process.
func (l *Link) Close() error {
	l.fail(sdk.ErrConnectionClosed)
	_ = l.session.Close() // which only repeats what the connection says
	return l.conn.Close()
}

func (l *Link) route(message jsonrpc.Message) {
	switch m := message.(type) {
	case *jsonrpc.Response:
		if !m.ID.IsValid() {
			l.failOnlyCall()
			return
		}
		if id, ours := m.ID.Raw().(string); ours { // the SDK's ids are numbers
			if x := l.find(id); x != nil {
				x.finish(m)
			}
			return
		}
	case *jsonrpc.Request:
		if !m.IsCall() {
			l.notice(m)
			return
		}
		if m.Method != "ping" {
			go l.send(&jsonrpc.Response{ID: m.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gateway passes no requests to the client"}})
			return
		}
	}
	select {
	case l.forSDK <- message:
	case <-l.alive.Done():
	}
}

// failOnlyCall is for an answer that does not say what it answers.
func (l *Link) failOnlyCall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	calls := slices.DeleteFunc(slices.Collect(maps.Values(l.pending)), func(x *exchange) bool { return x.method == listenMethod })
	if len(calls) == 1 {
		calls[0].finish(&jsonrpc.Response{Error: errMalformed})
	}
}

func (l *Link) notice(m *jsonrpc.Request) {
	params, _ := wire.ParseObject(m.Params) // each reader checks what it needs
	switch m.Method {
	case "notifications/tools/list_changed", "notifications/subscriptions/acknowledged":
		l.events.ToolsChanged()
	case "notifications/cancelled": // how a server ends a subscription
		if x := l.find(params.Text("requestId")); x != nil && x.method == listenMethod {
			x.finish(&jsonrpc.Response{Error: context.Canceled})
		}
	case "notifications/message":
		l.events.Log(params)
	case "notifications/progress":
		if x := l.find(params.Text("progressToken")); x != nil && x.progress != nil {
			x.progress(params)
		}
	}
}

// send is for messages whose loss changes nothing here.
func (l *Link) send(m jsonrpc.Message) {
	ctx, cancel := context.WithTimeout(l.alive, connectTimeout)
	defer cancel()
	_ = l.conn.Write(ctx, m)
}

func (l *Link) find(id string) *exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pending[id]
}

// sdkSide is the link as the SDK's client sees it.
type sdkSide struct{ link *Link }

func (s sdkSide) Connect(context.Context) (sdk.Connection, error) { return s, nil }
func (s sdkSide) SessionID() string                               { return "" }

func (s sdkSide) Close() error {
	s.link.fail(sdk.ErrConnectionClosed)
	return nil
}

func (s sdkSide) Write(ctx context.Context, m jsonrpc.Message) error {
	return s.link.conn.Write(ctx, m)
}

func (s sdkSide) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-s.link.forSDK:
		return m, nil
	case <-s.link.alive.Done():
		return nil, s.link.Err()
	}
}
