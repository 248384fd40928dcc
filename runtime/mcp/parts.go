package mcp

import (
	"context"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// CodeRefused is the code of the JSON-RPC error that stands for a refusal where there is no
// tool result to hold it. The error's data has [RefusalKey].
const CodeRefused = -32010

var errNotOffered = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gateway does not offer this; see its capabilities"}

func invalidParams(message string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
}

// decides reports whether the policy declares one part of a server, such as [lang.MCPResource].
// A part that it does not declare is off, in observe mode too.
func (p *policy) decides(s *server, part string) bool {
	return p.decidesParts && p.actions[lang.MCPAction(s.Name, part)].isBuiltin
}

// serversWith returns the servers for which the policy declares a part.
func (g *Gateway) serversWith(part string) []*server {
	p := g.currentPolicy()
	return slices.DeleteFunc(slices.Clone(g.servers), func(s *server) bool { return !p.decides(s, part) })
}

// offering returns the servers whose part the principal might be allowed to use now.
func (v *view) offering(ctx context.Context, who gate.Principal, part string, servers []*server) ([]*server, error) {
	if len(servers) == 0 {
		return nil, nil
	}
	actions := make([]string, len(servers))
	for i, s := range servers {
		actions[i] = lang.MCPAction(s.Name, part)
	}
	offered, until, err := v.gateway.config.Gate.OffersUntil(ctx, who, actions)
	if err != nil {
		v.gateway.warn("%v", err)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: gate.Reason(err)}
	}
	v.recheckAt(until)
	return slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return !slices.Contains(offered, lang.MCPAction(s.Name, part)) }), nil
}

// dryRun returns what the gate would say to a call that has its action and arguments, or nil if it would run.
func (c *call) dryRun(ctx context.Context) *gate.Refusal {
	if c.declined != nil {
		return c.declined
	}
	arguments, err := wire.ParseArguments(c.arguments)
	if err != nil {
		return &gate.Refusal{Reason: runtime.InvalidRequest, Err: err}
	}
	options, _ := c.inspect(new(catalog))
	_, err = c.gateway.config.Gate.DryRun(ctx, c.who, runtime.Request{Action: c.action, Arguments: arguments}, options...)
	refusal, _ := errors.AsType[*gate.Refusal](err)
	return refusal
}

func isDenial(r *gate.Refusal) bool { return r != nil && r.Reason != gate.ApprovalRequired }

// asError reports a refusal as a JSON-RPC error, and keeps a server's own error from looking like a refusal.
func (g *Gateway) asError(err error) *jsonrpc.Error {
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		text, details := g.describeRefusal(refusal)
		return &jsonrpc.Error{Code: CodeRefused, Message: text, Data: wire.Object{}.With(RefusalKey, details.JSON()).JSON()}
	}
	failure, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: ServerUnavailable}
	} else if failure.Code == CodeRefused {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: failure.Message}
	}
	return failure
}

// withoutCaching tells a stateless client to ask again each time, so that each time is decided.
func withoutCaching(result wire.Object, version string) wire.Object {
	if version < wire.Stateless || result.Get("inputRequests") != nil {
		return result
	}
	return result.With("ttlMs", []byte("0")).With("cacheScope", []byte(`"private"`))
}
