package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const rootsMethod = "roots/list"

// inputParts has the part of a policy that decides each request that a server may make of a client.
var inputParts = map[string]string{wire.Sampling: lang.MCPSampling, wire.Elicitation: lang.MCPElicitation}

var errNotPassedOn = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gateway does not pass this request to the client"}

// question is a server's request to a client.
type question struct {
	key    string // its name among inputRequests
	method string
	params wire.Object
}

func (q question) json() []byte {
	return wire.Object{{Key: "method", Value: wire.Quote(q.method)}, {Key: "params", Value: q.params.JSON()}}.JSON()
}

// ask is [upstream.Events.Ask]. A request that belongs to no call is refused, and so is one
// that could be for either of two clients.
func (b *backend) ask(ctx context.Context, ask upstream.Ask) (wire.Object, *jsonrpc.Error) {
	calls := make([]*call, len(ask.Owners))
	for i, owner := range ask.Owners {
		if calls[i], _ = owner.(*call); calls[i].session != calls[0].session {
			return nil, errNotPassedOn
		}
	}
	// A question is cancelled when the call that it was assigned to ends. It may belong to another call, so it
	// is then assigned again.
	for _, c := range calls {
		if c.running.Err() != nil {
			continue
		}
		if answer, failure := b.askDuring(ctx, c, ask); failure == nil || c.running.Err() == nil || ctx.Err() != nil {
			return answer, failure
		}
	}
	return nil, errNotPassedOn
}

func (b *backend) askDuring(ctx context.Context, c *call, ask upstream.Ask) (wire.Object, *jsonrpc.Error) {
	params, err := wire.ParseObject(ask.Params)
	if err != nil || !c.canAsk(ask.Method, params) {
		return nil, errNotPassedOn
	}
	sources := []context.Context{c.running}
	if !ask.OnStream {
		var ok bool
		if sources, ok = b.calls.heldCalls(c.who.Task); !ok {
			return nil, errNotPassedOn
		}
	}
	asking, cancel := context.WithCancel(c.running)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	defer c.exchange.expect(1)()
	answer, err := c.decideInput(asking, question{rand.Text(), ask.Method, params}, sources...)
	if refusal, refused := errors.AsType[*gate.Refusal](err); refused { // the server is not told of the policy or the store
		if refusal.Reason == gate.ApprovalRequired {
			b.gateway.warn("%s", b.about(fmt.Sprintf("its request needs the approval %s%s", refusal.Approval, refusal.HowToAnswer(b.gateway.wording("")))))
		}
		return nil, &jsonrpc.Error{Code: CodeRefused, Message: "ctrlc: denied: " + refusal.Reason}
	} else if err != nil {
		return nil, b.gateway.asError(err)
	}
	return answer, nil
}

// matchHandshake restarts a server before its first call, and greets it with a handshake, if it had none
// and that call's client uses one. Many servers can ask for input only after a handshake.
func (c *call) matchHandshake() {
	b := c.backend
	if c.version >= wire.Stateless || c.inputOffers == nil || !b.isChild() || c.gateway.config.handshakeFirst {
		return
	}
	b.handshakeFirst.Store(true)
	if listed, err := b.tools(b.lifetime); err == nil && listed.conn.AlsoHasHandshake {
		_ = b.reconnect(b.lifetime) // the call reports a failure
	}
}

// canAsk reports whether the policy declares a server's request, and the client can answer it.
func (c *call) canAsk(method string, params wire.Object) bool {
	switch offers := c.inputOffers; method {
	case rootsMethod:
		return c.asksRootsLater || c.roots.declared && c.roots.list != ""
	case wire.Sampling:
		return offers.Has("sampling") && (!params.Has("tools") && !params.Has("toolChoice") || offers.Has("sampling", "tools"))
	case wire.Elicitation:
		mode := cmp.Or(params.Text("mode"), "form") // the protocol's default
		return offers.Has("elicitation", mode) || mode == "form" && string(offers.Get("elicitation")) == "{}"
	}
	return false
}

// answerAll returns the inputResponses for a stateless server's inputRequests. It fails unless all are answered.
func (c *call) answerAll(ctx context.Context, requests wire.Object) (wire.Object, error) {
	questions, responses := make([]question, len(requests)), slices.Clone(requests)
	for i, m := range requests {
		request, _ := wire.ParseObject(m.Value)
		params, err := wire.ParseObject(request.Get("params"))
		questions[i] = question{m.Key, request.Text("method"), params}
		if i == upstream.MaxAsks || err != nil && request.Has("params") || !c.canAsk(questions[i].method, params) {
			return nil, errNotPassedOn
		}
	}
	var asking errgroup.Group
	failed, fail := context.WithCancel(ctx)
	defer fail()
	done := c.exchange.expect(len(questions))
	for i, q := range questions {
		asking.Go(func() (err error) {
			defer done()
			var answer wire.Object
			if q.method == rootsMethod {
				answer, err = c.answerRoots(failed, q)
			} else {
				answer, err = c.decideInput(failed, q, c.running)
			}
			if responses[i].Value = answer.JSON(); err != nil && failed.Err() == nil {
				c.noteInputError(err)
				fail() // before done, so that the others are not put to the client
			}
			return err
		})
	}
	return responses, asking.Wait()
}

// noteInputError keeps the gate's refusal of a question, for the call's own refusal to quote.
func (c *call) noteInputError(err error) {
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		text := "its request was denied: " + refusal.Reason
		if refusal.Reason == gate.ApprovalRequired {
			text = "its request needs the approval " + refusal.Approval + refusal.HowToAnswer(c.gateway.wording(""))
		}
		c.inputError.CompareAndSwap(nil, new(errors.New(text)))
	}
}

// disclose narrows the task for the running calls whose results a question could quote.
func disclose(q question, sources ...context.Context) error {
	for _, source := range sources {
		if !gate.MustHold(source) {
			continue
		}
		if err := gate.Disclose(source, Output{Request: wire.Object{}.With(q.key, q.json()).JSON()}); err != nil {
			return err
		}
	}
	return nil
}

// decideInput puts a server's question through the gate as a call of its own, whose result is the client's answer.
func (c *call) decideInput(ctx context.Context, q question, sources ...context.Context) (wire.Object, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.exchange == nil { // a client that has left gives no answer, so no approval is awaited either
		defer context.AfterFunc(c.presence, cancel)()
	}
	return c.decideQuestion(ctx, q, sources, func(ctx context.Context, q question) (wire.Object, error) {
		isOffered := func() bool {
			servers, _ := c.view.offering(ctx, c.who, inputParts[q.method], []*server{c.server})
			return len(servers) > 0
		}
		wasOffered := c.who.Task != "" && isOffered()
		answer, err := c.putToClient(ctx, q)
		if err == nil && wasOffered && !isOffered() { // the answer could hold what has narrowed the task since
			return nil, &gate.Refusal{Reason: gate.StaleTaskVersion}
		}
		return answer, err
	})
}

// decideQuestion calls show with a permitted question, in the form that the client is to see.
func (c *call) decideQuestion(ctx context.Context, q question, sources []context.Context, show func(context.Context, question) (wire.Object, error)) (wire.Object, error) {
	g, part := c.gateway, inputParts[q.method]
	if !g.currentPolicy().decides(c.server, part) {
		return nil, errNotPassedOn
	} else if err := disclose(q, sources...); err != nil {
		return nil, err
	}
	inner := &call{
		gateway: g, view: c.view, server: c.server, clientCtx: ctx, presence: ctx, session: c.session, version: c.version, who: c.who,
		policy: g.currentPolicy(), release: func() {}, action: lang.MCPAction(c.server.Name, part),
	}
	inner.arguments, inner.output.Method = c.argumentsOf(inner.action, q).JSON(), q.method
	inner.perform = func(ctx context.Context, op gate.Operation) (wire.Object, error) {
		decided := q
		decided.params, _ = wire.ParseObject(op.Arguments) // which the gate has read
		// The client sees the question before there is a result, so its own events fire now too.
		if err := disclose(decided, ctx); err != nil {
			return nil, err
		}
		if q.method == wire.Elicitation {
			decided.params = c.present(ctx, decided.params)
		}
		return show(ctx, decided)
	}
	return inner.do(ctx)
}

// argumentsOf keeps the parameters that the action's type has, since only those are decided.
func (c *call) argumentsOf(action string, q question) wire.Object {
	arguments := slices.DeleteFunc(slices.Clone(q.params), func(m wire.Member) bool {
		return string(m.Value) == "null" || !lang.BuiltinArguments(action).Declares(m.Key)
	})
	if q.method == wire.Elicitation && arguments.Get("mode") == nil {
		arguments = arguments.With("mode", []byte(`"form"`))
	}
	if arguments.Text("includeContext") == "thisServer" && len(c.gateway.servers) > 1 { // which the client would take to mean all of them
		arguments = arguments.Without("includeContext")
	}
	return arguments
}

// present returns a permitted elicitation as the client gets it. To the client every question
// comes from ctrlc, so where that may also ask for itself or for another server, the message
// names the server and quotes it.
func (c *call) present(ctx context.Context, params wire.Object) wire.Object {
	if config := &c.gateway.config; config.hasNamedServers() || config.AskClient != nil {
		quoted := strings.Map(func(r rune) rune {
			if r == '\n' || r == '\u2028' || r == '\u2029' {
				return '\n'
			} else if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
				return -1
			}
			return r
		}, params.Text("message"))
		label := fmt.Sprintf("The server %q asks the following. Your answer goes to it, and approves no call.", c.server.Name)
		params = params.With("message", wire.Quote(label+strings.ReplaceAll("\n"+quoted, "\n", "\n> ")))
	}
	if params.Text("mode") == "url" && c.version < wire.Stateless {
		id := cmp.Or(params.Text("elicitationId"), rand.Text()) // a stateless server gives none
		f := c.view.feedOf(ctx, c.who, c.session)
		c.view.withFeeds(func(*feeds) {
			f.elicitations = append(f.elicitations[max(0, len(f.elicitations)+1-maxWatched):], elicitationKey{c.server, id})
		})
		params = params.With("elicitationId", wire.Quote(id))
	}
	return params
}

func (c *call) putToClient(ctx context.Context, q question) (wire.Object, error) {
	if c.exchange != nil {
		return c.exchange.ask(ctx, q)
	}
	return c.view.sendRaw(ctx, c.session, q.method, q.params)
}

// answerRoots gives a stateless server the client's roots, and asks for them if the call came without.
func (c *call) answerRoots(ctx context.Context, q question) (wire.Object, error) {
	given := c.roots
	if c.asksRootsLater && c.mayNameRelativePaths() {
		c.server.needsRootsFirst.Store(true)
		return nil, &gate.Refusal{Reason: RootsUnavailable}
	} else if c.asksRootsLater {
		q.params = nil
		if err := disclose(q, c.running); err != nil {
			return nil, err
		}
		answer, err := c.putToClient(ctx, q)
		var list sdk.ListRootsResult //nolint:staticcheck // deprecated, and still in use
		if err != nil || !answer.Has("roots") || json.Unmarshal(answer.JSON(), &list) != nil {
			return nil, cmp.Or(err, error(&gate.Refusal{Reason: RootsUnavailable}))
		}
		if given = c.bounded(ctx, rootsIn(c.session, &list)); given.outside {
			return nil, &gate.Refusal{Reason: RootsConflict}
		} else if given.list == "" {
			return nil, &gate.Refusal{Reason: RootsUnavailable}
		}
	}
	return wire.ParseObject(upstream.RootsResult([]byte(given.list)))
}

// passError returns the form in which the client may have a server's error that asks something of it, or nil.
func (c *call) passError(ctx context.Context, failure *jsonrpc.Error) *jsonrpc.Error {
	data, _ := wire.ParseObject(failure.Data)
	if failure.Code == sdk.CodeMissingRequiredClientCapabilities {
		// The client is told to add only the capabilities that the gateway would pass on.
		required, _ := wire.ParseObject(data.Get("requiredCapabilities"))
		isOff := func(m wire.Member) bool {
			return (m.Key == lang.MCPSampling || m.Key == lang.MCPElicitation) && !c.policy.decides(c.server, m.Key)
		}
		if c.version < wire.Stateless || len(required) == 0 || slices.ContainsFunc(required, isOff) {
			return nil
		}
		return failure
	}
	asked := wire.Objects(data.Get("elicitations"))
	if c.version >= wire.Stateless || len(asked) == 0 || len(asked) > upstream.MaxAsks {
		return nil
	}
	var shown [][]byte
	for _, params := range asked {
		if params.Text("mode") != "url" || !c.canAsk(wire.Elicitation, params) {
			return nil
		}
		_, err := c.decideQuestion(ctx, question{"url", wire.Elicitation, params}, []context.Context{ctx}, func(_ context.Context, q question) (wire.Object, error) {
			shown = append(shown, q.params.JSON())
			return wire.Object{}, nil
		})
		if err != nil {
			c.noteInputError(err)
			return nil
		}
	}
	return &jsonrpc.Error{Code: failure.Code, Message: failure.Message, Data: wire.Object{}.With("elicitations", wire.List(shown)).JSON()}
}
