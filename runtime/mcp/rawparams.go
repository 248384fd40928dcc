package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

type paramsKey struct{}

// paramsOf returns a request's parameters as they were written. The SDK's types round
// numbers, and lack some members.
func paramsOf(r sdk.Request) (params wire.Object) {
	if extra := r.GetExtra(); extra != nil && extra.TokenInfo != nil {
		params, _ = extra.TokenInfo.Extra["params"].(wire.Object)
	}
	return params
}

// rawParams are parameters that the SDK writes as they stand.
type rawParams struct {
	sdk.ParamsBase
	json []byte
}

func (p *rawParams) MarshalJSON() ([]byte, error) { return p.json, nil }

// sendRaw sends a request or a notification to a client with a handshake.
func (v *view) sendRaw(ctx context.Context, session *sdk.ServerSession, method string, params wire.Object) (wire.Object, error) {
	result, err := v.sendToClient(ctx, method, &sdk.ServerRequest[*rawParams]{Session: session, Params: &rawParams{json: params.JSON()}})
	if err != nil || result == nil {
		return nil, err
	}
	text, _ := json.Marshal(result) // it was read from JSON
	return wire.ParseObject(text)
}
