package wire

import "github.com/modelcontextprotocol/go-sdk/jsonrpc"

// ParseServerMessage reads any message from a server. Unlike the SDK, it refuses a
// repeated key at the top of the message or of its result, and text after the message.
func ParseServerMessage(data []byte) (jsonrpc.Message, error) {
	members, result, err := split(data, "result", Tolerant)
	if err != nil {
		return nil, err
	}
	// A result may be large, and the SDK would read it three more times.
	if id, err := ParseID(members.Get("id")); err == nil && id.IsValid() && len(members) == 3 && members.Text("jsonrpc") == "2.0" && members.Get("result") != nil {
		return &jsonrpc.Response{ID: id, Result: members.Get("result"), Extra: result}, nil
	}
	return jsonrpc.DecodeMessage(data)
}

// ResultOf returns the members of a result, or the error that came in its place.
func ResultOf(r *jsonrpc.Response) (Object, error) {
	if r.Error != nil {
		return nil, r.Error
	} else if result, _ := r.Extra.(Object); result != nil {
		return result, nil
	}
	return ParseObject(r.Result)
}
