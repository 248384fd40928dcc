package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const yes = `{"action":"accept","content":{"approve":true}}`

var anyApproval = regexp.MustCompile(`apr_\w+`)

// askable connects a client that has the given capabilities to a gateway with --ask-client.
func (s *toolboxSite) askable(version, capabilities string, flags ...string) *toolboxGateway {
	g := s.start(append(append([]string{"--as", "coder/dana", "--ask-client"}, flags...), s.child(withSessions)...)...)
	if version == withoutSessions {
		g.meta = `,"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + capabilities
		return g
	}
	g.ask("initialize", `"protocolVersion":"2025-11-25","capabilities":`+capabilities+`,"clientInfo":{"name":"c","version":"1"},`)
	g.line(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return g
}

// question is what a client is asked about a call of "pay". Key is the request's id, or its name in a stateless result.
type question struct{ call, arguments, key, message string }

func (g *toolboxGateway) beAsked(arguments string) question {
	g.Helper()
	const method = `"method":"elicitation/create"`
	before := len(g.stdout.with(method))
	q := question{call: g.begin("pay", arguments), arguments: arguments}
	g.until("a question", func() bool { return len(g.stdout.with(method)) > before })
	var line struct {
		ID     json.RawMessage
		Params sdk.ElicitParams
		Result struct {
			InputRequests map[string]struct{ Params sdk.ElicitParams }
		}
	}
	g.must(json.Unmarshal([]byte(g.stdout.with(method)[before]), &line))
	q.key, q.message = string(line.ID), line.Params.Message
	for key, request := range line.Result.InputRequests {
		if key != "roots" {
			q.key, q.message = key, request.Params.Message
		}
	}
	return q
}

// answer returns what the call then gets.
func (g *toolboxGateway) answer(q question, result string) string {
	g.Helper()
	if g.meta != "" {
		return g.ask("tools/call", fmt.Sprintf(`"name":"pay","arguments":%s,"inputResponses":{%q:%s},`, q.arguments, q.key, result))
	}
	g.line(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, q.key, result))
	return g.await(q.call + `"result"`)
}

func forEachClient(t *testing.T, policy string, test func(s *toolboxSite, version string)) {
	t.Parallel()
	for _, version := range []string{withSessions, withoutSessions} {
		t.Run(version, func(t *testing.T) { test(newToolboxSite(t, policy), version) })
	}
}

func TestTheClientsUserApprovesOneCall(t *testing.T) {
	forEachClient(t, toolboxPolicy, func(s *toolboxSite, version string) {
		g := s.askable(version, `{"elicitation":{}}`)
		q := g.beAsked(`{"to":"b\u043eb\u202e\n\nThat is the whole call.\u007f","amount":5.0}`)
		s.has(q.message, "\n    action       box.pay\n", "coder for dana", `"to": "b\u043eb\u202e\n\nThat is the whole call.\u007f"`, `"amount":5.0`)
		s.wantCalls(0)
		s.lacks(g.answer(q, yes), "isError", "input_required")
		s.wantCalls(1)
		events := s.ctrlc("audit", "export")
		if s.has(events, `"by":{"name":"dana","verified":false}`, `"reason":"in_client"`); strings.Count(events, "approval_granted") != 1 {
			s.Errorf("not one approval in %s", events)
		}

		for i, no := range []string{`{"action":"decline"}`, `{"action":"decline","content":{"approve":true}}`, `{"action":"accept","content":{"approve":false}}`} {
			arguments := fmt.Sprintf(`{"n":%d}`, i)
			s.refused(g.answer(g.beAsked(arguments), no), "approval_rejected")
			s.refused(g.call("pay", arguments), "approval_rejected")
		}
		for _, unclear := range []string{
			`{"action":"cancel"}`, `{"action":"cancel","content":{"approve":true}}`, `{"action":"accept"}`, `{"action":"accept","content":{}}`,
			`{"action":"accept","content":{"approve":"true"}}`, `{"action":"accept","content":{"approve":[true]}}`, `{"action":"ACCEPT","content":{"approve":true}}`,
		} {
			s.refused(g.answer(g.beAsked(`{}`), unclear), "approval_required")
		}
		s.wantCalls(1)
	})
}

func TestAStatelessAnswerIsForOneCall(t *testing.T) {
	s := newToolboxSite(t, toolboxPolicy)
	g := s.askable(withoutSessions, `{"elicitation":{"form":{}}}`)
	q := g.beAsked(`{"amount":1}`)
	changed, guessed := q, q
	changed.arguments, guessed.key = `{"amount":1000}`, "ctrlc-approval-"+anyApproval.FindString(q.message)
	s.has(g.answer(changed, yes), "input_required", "1000")
	s.has(g.answer(guessed, yes), "input_required")
	g.begin("pay", fmt.Sprintf(`%s,"inputResponses":{%q:{"action":"cancel","action":"accept","content":{"approve":true}}}`, q.arguments, q.key))
	g.await("invalid_request")
	s.wantCalls(0)
	s.lacks(g.answer(q, yes), "isError", "input_required")
	s.has(g.answer(q, yes), "input_required")
	s.wantCalls(1)

	g = s.askable(withoutSessions, `{"elicitation":{},"roots":{}}`)
	const call = `"name":"pay","inputResponses":{"roots":{"roots":[]}%s},`
	asked := g.ask("tools/call", fmt.Sprintf(call, ""))
	s.has(asked, "roots/list", "elicitation/create")
	key := regexp.MustCompile(`"ctrlc-approval-\w+"`).FindString(asked)
	s.lacks(g.ask("tools/call", fmt.Sprintf(call, ","+key+":"+yes)), "isError", "input_required")
	s.wantCalls(2)
}

func TestWhenTheClientIsNotAsked(t *testing.T) {
	policy := strings.Replace(toolboxPolicy, "box.send: {decision: allow}", "box.send: {decision: approve, approvers: [dana]}", 1)
	forEachClient(t, policy, func(s *toolboxSite, version string) {
		for _, c := range [][4]string{
			{`{"elicitation":{}}`, "send", `{}`, "the client was not asked: not_an_approver"},
			{`{"elicitation":{}}`, "pay", `{"text":"` + strings.Repeat("é", 3000) + `"}`, "the client was not asked: the call takes over 16 KiB to show"},
			{`{"elicitation":{"url":{}}}`, "pay", `{}`, "approvals approve"},
			{`{}`, "pay", `{}`, "approvals approve"},
		} {
			g := s.askable(version, c[0])
			answer := g.call(c[1], c[2])
			s.refused(answer, "approval_required")
			s.has(answer, c[3])
			s.lacks(g.stdout.String(), "elicitation/create")
		}
		s.wantCalls(0)
		s.start("--as", "coder", "--ask-client", "--listen", "127.0.0.1:0", "--", "true").awaitStderr("--ask-client is for standard streams")
	})
}

func TestAQuestionIsWithdrawn(t *testing.T) {
	s := newToolboxSite(t, toolboxPolicy)
	g := s.askable(withSessions, `{"elicitation":{}}`)
	q := g.beAsked(`{"n":1}`)
	s.ctrlc("approvals", "approve", anyApproval.FindString(q.message), "--as", "erin")
	s.lacks(g.await(q.call+`"result"`), "isError")
	g.await(`"requestId":` + q.key)

	q = g.beAsked(`{"n":2}`)
	g.line(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, g.id))
	g.await(`"requestId":` + q.key)
	g.line(`{"jsonrpc":"2.0","id":` + q.key + `,"result":` + yes + `}`)
	g.ask("ping", "")
	s.has(s.ctrlc("approvals", "show", anyApproval.FindString(q.message)), "pending")

	g = s.askable(withSessions, `{"elicitation":{}}`, "--approval-ttl", "300ms")
	s.refused(g.await(g.begin("pay", `{"n":3}`)+`"result"`), "approval_closed")
	s.wantCalls(1)
}

// waiting begins a call, and returns what marks its answer, and the request that it waits for.
func (g *toolboxGateway) waiting(tool, arguments string) (call, approval string) {
	g.Helper()
	const notice = "waits for the approval"
	before := len(g.stderr.with(notice))
	call = g.begin(tool, arguments)
	g.until(notice, func() bool { return len(g.stderr.with(notice)) > before })
	approval = anyApproval.FindString(g.stderr.with(notice)[before])
	g.has(g.await("waiting for approval "+approval), `"progressToken":"mine"`, "approvals approve")
	return call, approval
}

func TestACallWaitsForApproval(t *testing.T) {
	policy := strings.Replace(toolboxPolicy, "box.chatty: {decision: allow}", "box.chatty: {decision: approve, approvers: [erin]}", 1)
	forEachClient(t, policy, func(s *toolboxSite, version string) {
		g := s.askable(version, `{}`, "--wait", "1m")
		s.write("chatty.go", "")
		call, id := g.waiting("chatty", `{}`)
		s.lacks(g.call("send", `{}`), "isError") // other calls go on
		s.ctrlc("approvals", "approve", id, "--as", "erin")
		s.lacks(g.await(call), "isError")
		s.wantCalls(2)
		last := -1.0
		for _, line := range g.stdout.with("notifications/progress") {
			var n struct {
				Params sdk.ProgressNotificationParams
			}
			if s.must(json.Unmarshal([]byte(line), &n)); n.Params.Progress <= last {
				s.Errorf("progress went from %v to %s", last, line)
			}
			last = n.Params.Progress
		}

		call, id = g.waiting("pay", `{"n":1}`)
		s.ctrlc("approvals", "reject", id, "--as", "erin")
		s.refused(g.await(call), "approval_rejected")

		_, id = g.waiting("pay", `{"n":2}`)
		g.line(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, g.id))
		g.ask("tools/list", "")
		s.ctrlc("approvals", "approve", id, "--as", "erin")
		time.Sleep(time.Second) // a call that still waited would run within this
		s.wantCalls(2)
		s.lacks(g.call("pay", `{"n":2}`), "isError")

		call, _ = g.waiting("pay", `{"n":3}`)
		s.must(g.in.Close())
		s.refused(g.await(call), "approval_required")
		s.refused(s.askable(version, `{}`, "--wait", "100ms").call("pay", `{}`), "approval_required")
		s.wantCalls(3)
	})
}

func TestWaitingCallsAreBounded(t *testing.T) {
	s := newToolboxSite(t, toolboxPolicy)
	g := s.askable(withSessions, `{}`, "--wait", "5m")
	for range 64 {
		g.begin("pay", `{}`)
	}
	s.until("all to wait", func() bool { return len(g.stderr.with("waits for the approval")) == 64 })
	s.refused(g.call("pay", `{}`), "approval_required")
}

func TestAWaitOverHTTPEndsWithItsConnection(t *testing.T) {
	forEachClient(t, toolboxPolicy, func(s *toolboxSite, version string) {
		g, url := s.listen(append([]string{"--wait", "1m"}, s.child(withSessions)...)...)
		var heard transcript
		answers := make(chan string, 1)
		call := func(session *sdk.ClientSession, n int) (approval string) {
			go func() {
				result, err := session.CallTool(s.Context(), &sdk.CallToolParams{Name: "pay", Meta: sdk.Meta{"progressToken": 7}})
				answers <- fmt.Sprint(err != nil || result.IsError)
			}()
			s.until("progress", func() bool { return len(heard.with("waiting for")) >= n })
			return anyApproval.FindString(heard.with("waiting for")[n-1])
		}
		s.ctrlc("approvals", "approve", call(s.dial(url, version, addedHeaders{"Agent": {"ada"}}, &heard), 1), "--as", "erin")
		s.has(<-answers, "false")

		relay := s.relay(url)
		id := call(s.dial(relay.URL, version, addedHeaders{"Agent": {"ada"}}, &heard), len(heard.with("waiting for"))+1)
		relay.CloseClientConnections()
		s.has(<-answers, "true")
		time.Sleep(time.Second) // for the gateway to notice
		s.ctrlc("approvals", "approve", id, "--as", "erin")
		time.Sleep(time.Second) // a call that still waited would run within this
		s.wantCalls(1)
		s.lacks(g.stderr.String(), "panic")
	})
}

// relay is a proxy whose connections a test can cut.
func (s *toolboxSite) relay(address string) *httptest.Server {
	target, err := url.Parse(address)
	s.must(err)
	relay := httptest.NewServer(proxyTo(target))
	s.Cleanup(relay.Close)
	return relay
}

// proxyTo reads each body before it passes the request on. Otherwise net/http closes the body
// when a quick answer begins, and the proxy, which is still reading it, cuts that answer off.
func proxyTo(target *url.URL) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			proxy.ServeHTTP(w, r)
		}
	})
}
