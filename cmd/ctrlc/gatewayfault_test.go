package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// serveFaulty answers each call of "fail" with an event that is not JSON. It keeps no
// connection open, so that closing it makes the next one be refused.
func (s *toolboxSite) serveFaulty() *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil || r.RequestURI != "/key-1/mcp?key-2" {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		result := `{"content":[]}`
		switch {
		case request.Method == "initialize":
			result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"faulty","version":"1"}}`
		case request.Method == "tools/list":
			result = `{"tools":[{"name":"fail","inputSchema":{}},{"name":"crash","inputSchema":{}}]}`
		case request.Params.Name == "fail":
			result = `{"x":NaN,"private":1}`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"jsonrpc":"2.0","id":%s,"result":%s}`+"\n\n", request.ID, result)
	}))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	s.Cleanup(server.Close)
	return server
}

func TestGatewayQuotesNeitherABrokenResultNorItsURL(t *testing.T) {
	s := newToolboxSite(t, toolboxPolicy)
	upstream := s.serveFaulty()
	g := s.connect(withSessions, "--upstream", upstream.URL+"/key-1/mcp?key-2")
	s.lacks(g.call("crash", `{"id":"a"}`), "isError")
	s.refused(g.call("fail", `{"id":"a"}`), "no_answer")
	upstream.Close()
	s.refused(g.call("crash", `{"id":"b"}`), "server_unavailable")
	g.awaitStderr("connection refused")
	s.lacks(g.stdout.String()+g.stderr.String(), "private", "key-")
}

func TestARefusedConnectionLeavesNothingInDoubt(t *testing.T) {
	s := newToolboxSite(t, toolboxPolicy)
	upstream := s.serveFaulty()
	g := s.connect(withSessions, "--upstream", upstream.URL+"/key-1/mcp?key-2")
	s.lacks(g.call("crash", `{"id":"a"}`), "isError")
	upstream.Close()
	s.refused(g.call("crash", `{"id":"b"}`), "server_unavailable")
	if log := s.ctrlc("audit", "export"); strings.Count(log, `"outcome":"failed"`) != 1 || strings.Contains(log, `"ambiguous"`) {
		t.Error(log)
	}
}

func TestAServerThatHasGoneCostsNoApproval(t *testing.T) {
	s := newToolboxSite(t, strings.Replace(toolboxPolicy, "box.crash: {decision: allow", "box.crash: {decision: approve", 1))
	upstream := s.serveFaulty()
	g := s.connect(withSessions, "--upstream", upstream.URL+"/key-1/mcp?key-2")
	s.ctrlc("approvals", "approve", regexp.MustCompile(`apr_\w+`).FindString(g.call("crash", `{"id":"a"}`)), "--as", "dana")
	upstream.Close()
	s.refused(g.call("crash", `{"id":"a"}`), "server_unavailable")
	s.lacks(s.ctrlc("audit", "export"), `"outcome"`)
	s.lacks(s.connect(withSessions, "--upstream", s.serveFaulty().URL+"/key-1/mcp?key-2").call("crash", `{"id":"a"}`), "isError")
}
