package mcp

import (
	"encoding/json"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// addCapabilities adds to a greeting's result what the policy declares and a server has. A
// server that is not ready is taken to have it, since a client asks only once.
func (v *view) addCapabilities(result sdk.Result, version string) sdk.Result {
	g := v.gateway
	has := func(servers []*server, path ...string) bool {
		return slices.ContainsFunc(servers, func(s *server) bool {
			c := s.first.catalog.Load()
			return c == nil || c.conn.Has(path...)
		})
	}
	var more wire.Object
	resources, prompts := g.serversWith(lang.MCPResource), g.serversWith(lang.MCPPrompt)
	if has(resources, "resources", "subscribe") {
		more = more.With("resources", []byte(`{"listChanged":true,"subscribe":true}`))
	} else if has(resources, "resources") {
		more = more.With("resources", []byte(`{"listChanged":true}`))
	}
	if has(prompts, "prompts") {
		more = more.With("prompts", []byte(`{"listChanged":true}`))
	}
	if has(slices.Concat(resources, prompts), "completions") {
		more = more.With("completions", []byte("{}"))
	}
	if hasTasks := g.hasMCPTasks(); hasTasks && version < wire.Stateless {
		more = more.With("tasks", []byte(`{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`))
	} else if hasTasks {
		more = more.With("extensions", tasksExtension)
	}
	if more == nil {
		return result
	}
	text, _ := json.Marshal(result) // the SDK's own, which has no place for tasks
	greeting, _ := wire.ParseObject(text)
	capabilities, _ := wire.ParseObject(greeting.Get("capabilities"))
	return &rawResult{json: g.resultIn(version, greeting.With("capabilities", append(capabilities, more...).JSON())).JSON()}
}

// inputFeatures are the parts that a client may offer to a server, with their options.
var inputFeatures = []struct {
	part    string
	options []string
}{{lang.MCPSampling, []string{"context", "tools"}}, {lang.MCPElicitation, []string{"form", "url"}}}

// anyClient is what a server with a handshake is told if the gateway has no one client.
var anyClient = wire.Object{{Key: lang.MCPSampling, Value: []byte("{}")}, {Key: lang.MCPElicitation, Value: []byte(`{"form":{},"url":{}}`)}}

// inputOffers returns those of a client's capabilities that the policy declares for a server, or nil.
func (p *policy) inputOffers(s *server, client wire.Object) (offers wire.Object) {
	for _, f := range inputFeatures {
		if client.Has(f.part) && p.decides(s, f.part) {
			var options wire.Object
			for _, option := range f.options {
				if client.Has(f.part, option) {
					options = options.With(option, []byte("{}"))
				}
			}
			offers = offers.With(f.part, options.JSON())
		}
	}
	return offers
}

// capabilities returns those that the call's client has declared.
func (c *call) capabilities() wire.Object {
	declared := c.meta[sdk.MetaKeyClientCapabilities]
	if c.version < wire.Stateless {
		greeting := c.session.InitializeParams()
		if greeting == nil {
			return nil
		}
		declared = greeting.Capabilities
	}
	text, _ := json.Marshal(declared) // it was read from JSON
	capabilities, _ := wire.ParseObject(text)
	return capabilities
}
