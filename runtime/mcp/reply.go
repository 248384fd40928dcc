package mcp

import (
	"bytes"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// rawResult is a result that the SDK writes as it stands.
type rawResult struct {
	sdk.ResultBase
	json []byte
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.json, nil }

func (g *Gateway) reply(r versioned, result wire.Object, err error) (sdk.Result, error) {
	if err != nil {
		return nil, errorIn(r.ProtocolVersion(), err)
	}
	result = g.resultIn(r.ProtocolVersion(), result)
	// The SDK would scan and copy the text twice, so a transport of ours takes it directly.
	if extra := r.GetExtra(); extra != nil && extra.TokenInfo != nil {
		if keep, ok := extra.TokenInfo.Extra["keepResult"].(func(wire.Object)); ok {
			keep(result)
			result = nil
		}
	}
	return &rawResult{json: result.JSON()}, nil
}

// resultIn adapts a result to the client's version of the protocol.
func (g *Gateway) resultIn(version string, result wire.Object) wire.Object {
	if version < wire.Stateless {
		return result.Without("resultType")
	}
	if result.Get("resultType") == nil { // call.accept has refused every type but "complete"
		result = result.With("resultType", []byte(`"complete"`))
	}
	text := result.Get("_meta")
	if text == nil {
		return append(result, wire.Member{Key: "_meta", Value: g.selfMeta})
	} else if bytes.Contains(text, []byte(sdk.MetaKeyServerInfo)) {
		return result
	}
	meta, _ := wire.ParseObject(text) // withoutRefusal has read it
	self, _ := wire.ParseObject(g.selfMeta)
	return result.With("_meta", meta.With(self[0].Key, self[0].Value).JSON())
}

// errorIn adapts a server's error code to the client's version. The stateless version has
// retired -32002, and reserves -32099 to -32020 for faults in the client's own request.
func errorIn(version string, err error) error {
	failure, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || version < wire.Stateless {
		return err
	}
	adapted := *failure
	if failure.Code == -32002 {
		adapted.Code = jsonrpc.CodeInvalidParams
	} else if failure.Code >= -32099 && failure.Code <= -32020 && failure.Code != sdk.CodeMissingRequiredClientCapabilities { // see [call.passError]
		adapted.Code = jsonrpc.CodeInternalError
	}
	return &adapted
}
