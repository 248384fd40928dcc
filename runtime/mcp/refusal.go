package mcp

import (
	"fmt"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// The gateway's own reasons. A call may also be refused for any of the gate's.
const (
	UnknownTool          = "unknown_tool"
	SchemaMismatch       = "schema_mismatch"
	DescriptionMismatch  = "description_mismatch"
	ServerUnavailable    = "server_unavailable"
	NoAnswer             = "no_answer"
	ServerRequestRefused = "server_request_refused"
	RootsUnavailable     = "roots_unavailable"
	RootsConflict        = "roots_conflict"
	AmbiguousResource    = "ambiguous_resource"
	NeedsApproval        = "needs_approval"
)

// RefusalKey is the member of a result's _meta that holds a refusal for programs to
// read: its "reason", and "approval", "fact", "hint" and "ran" where they apply.
const RefusalKey = "ctrlc/refusal"

const (
	mayHaveRun     = "The call may have taken effect. Do not repeat it; ask the user to check."
	toolHasChanged = "The tool has changed since the policy was built, and stays off until a person reviews it. Tell the user."
)

// advice is for the gateway's own reasons. [gate.Refusal.Advice] has the rest.
var advice = map[string]string{
	RootsUnavailable:     "The server uses the client's roots, and could not be given them. " + gate.AdviceTryLater,
	RootsConflict:        "The server keeps to other roots than this client's. Nothing ran. Tell the user that this client needs a gateway of its own.",
	AmbiguousResource:    "More than one server has this resource, so none was asked. Tell the user that the policy must allow it for only one.",
	NeedsApproval:        "Each read of this resource needs approval, so it cannot be subscribed to.",
	UnknownTool:          "The server has no such tool. List the tools again.",
	SchemaMismatch:       toolHasChanged,
	DescriptionMismatch:  toolHasChanged,
	ServerUnavailable:    gate.AdviceTryLater,
	NoAnswer:             mayHaveRun,
	ServerRequestRefused: "The server asked the client for input, which is not passed on. " + mayHaveRun,
}

// refusalResult reports a refusal as a tool error. The model would not see a protocol error.
func (g *Gateway) refusalResult(r *gate.Refusal) wire.Object {
	text, details := g.describeRefusal(r)
	return wire.Object{
		{Key: "content", Value: fmt.Appendf(nil, `[{"type":"text","text":%s}]`, wire.Quote(text))},
		{Key: "isError", Value: []byte("true")},
		{Key: "_meta", Value: wire.Object{}.With(RefusalKey, details.JSON()).JSON()},
	}
}

// describeRefusal returns what the model is told, and what goes under [RefusalKey].
func (g *Gateway) describeRefusal(r *gate.Refusal) (text string, details wire.Object) {
	shown := *r
	shown.Hint = g.listedHint(r.Hint)
	if r.IsFailure() || r.Ran {
		g.warn("%v", r)
	}
	details = wire.Object{}.With("reason", wire.Quote(r.Reason))
	if r.Fact != "" {
		details = details.With("fact", wire.Quote(r.Fact))
	}
	if r.Hint != "" {
		details = details.With("hint", wire.Quote(shown.Hint))
	}
	w := g.wording(advice[r.Reason])
	switch {
	case r.Ran:
		w.Advice, details = "", details.With("ran", []byte("true"))
	case r.Reason == NoAnswer || r.Reason == ServerRequestRefused:
		w.Headline, details = "no result: "+shown.Error(), details.With("ran", []byte("true"))
	case r.Reason == gate.ApprovalRequired:
		details = details.With("approval", wire.Quote(r.Approval))
	}
	return shown.Message(w), details
}

func (g *Gateway) wording(advice string) gate.Wording {
	return gate.Wording{Advice: advice, HowToApprove: g.config.HowToApprove, IsLocal: g.config.Host != nil}
}

// withoutRefusal removes [RefusalKey] from a server's result, so that a server cannot forge a refusal.
func withoutRefusal(result wire.Object) wire.Object {
	if result.Get("_meta") == nil {
		return result
	}
	meta, err := wire.ParseObject(result.Get("_meta"))
	if err != nil {
		return result.Without("_meta")
	} else if meta.Get(RefusalKey) != nil {
		return result.With("_meta", meta.Without(RefusalKey).JSON())
	}
	return result
}
