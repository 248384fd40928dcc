package upstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// Request is one call to the server.
type Request struct {
	Method string
	Params wire.Object
	// Progress, if set, asks for the call's progress.
	Progress func(params wire.Object)
	// Logs asks a stateless server for log messages.
	Logs bool
	// Mirrors go in headers, if the server is stateless and remote.
	Mirrors wire.Mirrors
}

type exchange struct {
	method   string
	progress func(wire.Object)
	answer   chan *jsonrpc.Response
}

func (x *exchange) finish(r *jsonrpc.Response) {
	select {
	case x.answer <- r:
	default: // only the first counts
	}
}

// Call returns the server's result. The error is a [*jsonrpc.Error] only if the server sent it.
func (l *Link) Call(ctx context.Context, r Request) (wire.Object, error) {
	if err := l.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	x := &exchange{r.Method, r.Progress, make(chan *jsonrpc.Response, 1)}
	l.mu.Lock()
	l.serial++
	name := idPrefix + strconv.FormatInt(l.serial, 10)
	l.pending[name] = x
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.pending, name)
	}()

	meta := l.meta
	if r.Logs && meta != nil {
		meta = meta.With(sdk.MetaKeyLogLevel, []byte(`"debug"`)) //nolint:staticcheck // deprecated, and still in use
	}
	if r.Progress != nil {
		meta = meta.With("progressToken", wire.Quote(name))
	}
	if meta != nil {
		r.Params = r.Params.With("_meta", meta.JSON())
	}
	id, _ := jsonrpc.MakeID(name) // a string is always an id
	// A write to a pipe ignores its context.
	go func() {
		if err := l.conn.Write(ctx, &jsonrpc.Request{ID: id, Method: r.Method, Params: r.Params.JSON(), Extra: &r}); err != nil && ctx.Err() == nil {
			x.finish(&jsonrpc.Response{Error: err})
		}
	}()
	_, isRemote := l.conn.(*remoteConn)
	lost := l.alive.Done()
	if isRemote { // where a call's own stream may outlast the session
		lost = nil
	}
	select {
	case response := <-x.answer:
		return wire.ResultOf(response)
	case <-ctx.Done():
		if !isRemote || !l.IsStateless() { // otherwise closing the stream has said it
			go l.send(&jsonrpc.Request{Method: "notifications/cancelled", Params: wire.Object{}.With("requestId", wire.Quote(name)).JSON()})
		}
		return nil, ctx.Err()
	case <-lost:
		x.finish(&jsonrpc.Response{Error: errors.New(l.Err().Error())}) // the SDK's could pass for the server's
		response := <-x.answer                                          // the server's, if it answered before it left
		return wire.ResultOf(response)
	}
}
