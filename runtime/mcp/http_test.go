package mcp_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
)

const cafe = "=?base64?Y2Fmw6k=?="

func TestHeadersMustRepeatTheBody(t *testing.T) {
	s := newSite(t, stateless, nil)
	call := func(arguments string, headers ...string) string {
		sound := []string{"Mcp-Name", cafe, "Mcp-Param-Zone", "=?base64?IGV1?=", "Mcp-Param-N", "4.0"}
		return s.do(s.request("tools/call", `"name":"café","arguments":`+arguments+`,`, append(sound, headers...)...))
	}
	const arguments = `{"zone":" eu","at":{"n":4}}`
	for _, header := range [][]string{
		{"Mcp-Protocol-Version", ""}, {"Mcp-Protocol-Version", handshake}, {"Mcp-Protocol-Version", stateless + "|" + handshake},
		{"Mcp-Method", ""}, {"Mcp-Method", "tools/list"}, {"Mcp-Method", "tools/call|tools/list"},
		{"Mcp-Name", ""}, {"Mcp-Name", "pay"}, {"Mcp-Name", "café"}, {"Mcp-Name", cafe + "|pay"}, {"Mcp-Name", "=?base64?!?="},
		{"Mcp-Param-Zone", ""}, {"Mcp-Param-Zone", "eu"}, {"Mcp-Param-N", "5"}, {"Mcp-Param-N", `"4"`}, {"Mcp-Param-N", "4|4"},
	} {
		s.has(call(arguments, header...), "400 Bad Request", `"id":7,"error":{"code":-32020`, header[0])
	}
	s.has(call(`{"zone":null,"at":{"n":4}}`), `"code":-32020`, "Mcp-Param-Zone")
	s.wantHeard(0, "tools/call")

	s.has(call(`{"zone":null}`, "Mcp-Param-Zone", "", "Mcp-Param-N", ""), succeeded)
	s.has(call(arguments, "Last-Event-Id", "1", "Mcp-Session-Id", "old", "Mcp-Param-Smuggled", "1"),
		succeeded, `"resultType":"complete"`, `"io.modelcontextprotocol/serverInfo":{"name":"ctrlc"`, "X-Accel-Buffering:[no]")
	s.wantHeard(1, "Mcp-Method:[tools/call] Mcp-Name:["+cafe+"] Mcp-Param-N:[4] Mcp-Param-Zone:[=?base64?IGV1?=] Mcp-Protocol-Version:[2026-07-28]")
}

func TestStatelessRequestsOverHTTP(t *testing.T) {
	s := newSite(t, handshake, nil)
	for _, method := range []string{"server/discover", "tools/list"} {
		s.has(s.do(s.request(method, "")), "200 OK", `"ttlMs":0`, `"cacheScope":"private"`, `"resultType":"complete"`, "serverInfo")
	}
	for _, method := range []string{"ping", "resources/list", "novel"} {
		s.has(s.do(s.request(method, "")), "404 Not Found", `"code":-32601`)
	}
	for _, version := range []string{"1900-01-01", "2099-01-01"} {
		s.has(s.do(s.request("tools/list", strings.Replace(meta, stateless, version, 1), "Mcp-Protocol-Version", version)),
			"400 Bad Request", `"code":-32022`, `"supported":["2026-07-28",`, `"requested":"`+version)
	}
	for _, faulty := range []string{
		`"_meta":{}`, `"_meta":[]`, `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`,
		strings.Replace(meta, "{", `{"io.modelcontextprotocol/logLevel":"loud",`, 1),
	} {
		s.has(s.do(s.request("tools/call", `"name":"pay",`+faulty, "Mcp-Name", "pay")), "400 Bad Request", `"code":-32602`)
	}
	s.has(s.do(s.request("subscriptions/listen", "")), `"code":-32602`)
	s.wantHeard(0, "tools/call")
}

func TestASubscriptionOverHTTP(t *testing.T) {
	s := newSite(t, handshake, nil)
	const tag = `"io.modelcontextprotocol/subscriptionId":7`
	s.has(s.do(s.request("subscriptions/listen", `"notifications":{"promptsListChanged":true},`)), tag+`},"notifications":{}`, `"id":7,"result"`)

	serving, stop := context.WithCancel(t.Context())
	defer stop()
	front := httptest.NewServer(s.gateway.Handler(serving, identity.Static(identity.Identity{Agent: "a"})))
	defer front.Close()
	s.url = front.URL
	response, err := http.DefaultClient.Do(s.request("subscriptions/listen", `"notifications":{"toolsListChanged":true},`))
	s.must(err)
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	next := func() (line string) {
		for !strings.HasPrefix(line, "data:") {
			line, err = events.ReadString('\n')
			s.must(err)
		}
		return line
	}
	s.has(next(), "subscriptions/acknowledged", tag, `"toolsListChanged":true`)
	// This process has never been asked for the list.
	s.must(s.gateway.Swap(t.Context(), compiler.Compile([]compiler.Source{{Path: "p.yaml", Data: []byte("schema: ctrlc.policy/v1\nactions: {p.pay: {decision: deny}}")}}, compiler.Options{}).Bundle))
	s.has(next(), "tools/list_changed", tag)
	stop()
	s.has(next(), `"id":7,"result"`, tag, `"resultType":"complete"`)
	if rest, err := io.ReadAll(events); err != nil || len(bytes.TrimSpace(rest)) > 0 {
		t.Errorf("%s, %v", rest, err)
	}
}

func TestAChallengeLeadsToTheIssuer(t *testing.T) {
	s := newSite(t, handshake, nil)
	metadata := func(path string) (*oauthex.ProtectedResourceMetadata, error) {
		return oauthex.GetProtectedResourceMetadata(t.Context(), s.url+"/.well-known/oauth-protected-resource"+path, s.url+path, nil)
	}
	if _, err := metadata(""); err == nil {
		t.Error("a provider without an issuer has metadata")
	}
	provider, err := identity.JWT(identity.JWTConfig{
		Secret: make([]byte, 32), Algorithms: []string{"HS256"}, Issuer: "https://login.example.com", Audience: "a", TokenType: "at+jwt",
	})
	s.must(err)
	s.serve(provider)
	pointer := `resource_metadata="` + s.url + `/.well-known/oauth-protected-resource/mcp"`
	s.has(s.do(s.request("tools/list", "")), "401", "[Bearer "+pointer)
	s.has(s.do(s.request("tools/list", "", "Authorization", "Bearer x")), "401", `[Bearer error="invalid_token", `+pointer)
	for _, path := range []string{"", "/mcp"} {
		found, err := metadata(path)
		s.must(err)
		s.has(strings.Join(found.AuthorizationServers, " "), "https://login.example.com")
	}
	proxied := s.request("tools/list", "")
	proxied.Host = "gateway.example.com"
	s.has(s.do(proxied), `resource_metadata="https://gateway.example.com/`)
}

func TestEachPrincipalHasItsOwnRate(t *testing.T) {
	s := newSite(t, handshake, nil, func(c *mcp.Config) { c.Rate = 1 })
	provider, err := identity.TrustedHeader(identity.HeaderConfig{Agent: "Agent"})
	s.must(err)
	s.serve(provider)
	list := func(agent string) string { return s.do(s.request("tools/list", "", "Agent", agent)) }
	answer := list("ann")
	s.has(answer, "200 OK")
	for i := 0; i < 20 && strings.HasPrefix(answer, "200"); i++ {
		answer = list("ann")
	}
	s.has(answer, "429", "rate_limited", "Retry-After:[1]")
	s.has(list("bob"), "200 OK")
}

func TestConfigurationsThatAreRefused(t *testing.T) {
	token := func() (string, error) { return "t", nil }
	for want, config := range map[string]mcp.Config{
		"":                {Prefix: "p", URL: "http://localhost:1", Token: token},
		"no final dot":    {Prefix: "p.", URL: "https://example.com"},
		"either":          {Prefix: "p"},
		"negative":        {Prefix: "p", URL: "https://example.com", Rate: -1},
		"no user":         {Prefix: "p", URL: "https://me:key@example.com"},
		"or a loopback a": {Prefix: "p", URL: "http://example.com", Token: token},
	} {
		if err := config.Check(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
