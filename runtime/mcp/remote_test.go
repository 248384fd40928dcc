package mcp_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
)

const answerEvent = `data: {"jsonrpc":"2.0","id":ID,` + done + "}\n\n"

// slowCall keeps the call with the id "slow" waiting on its stream.
type slowCall struct{ began, resume chan struct{} }

func newSlowCall() slowCall { return slowCall{make(chan struct{}), make(chan struct{})} }

func (c slowCall) intercept(a *serverRequest) bool {
	if !a.isCall("slow") {
		return false
	}
	a.stream(": soon\n\n")
	close(c.began)
	<-c.resume
	a.stream(answerEvent)
	return true
}

func (c slowCall) survives(s *site, trouble func()) {
	answer := make(chan string)
	go func() { answer <- s.pay("slow") }()
	<-c.began
	trouble()
	close(c.resume)
	s.has(<-answer, succeeded)
	s.has(s.pay("slow"), refusal(gate.DuplicateEffect))
}

func TestAStreamDecidesOnlyItsOwnCall(t *testing.T) {
	streams := map[string][2]string{
		"broken":   {`data: {"jsonrpc":"2.0","id":ID,"result":{"x":NaN}}` + "\n\n", refusal(mcp.NoAnswer)},
		"garbage":  {"data: <html>\n\n", refusal(mcp.NoAnswer)},
		"no id":    {`data: {"jsonrpc":"2.0","id":null,"error":{"code":1,"message":""}}` + "\n\n", refusal(mcp.NoAnswer)},
		"another":  {`data: {"jsonrpc":"2.0","id":3,"result":{"isError":true}}` + "\n\n", refusal(mcp.NoAnswer)},
		"noise":    {"data: <html>\n\n:\r\nevent: other\ndata: {\"jsonrpc\":\"2.0\",\"id\":ID,\"result\":{}}\n\ndata:\n\n" + answerEvent, succeeded},
		"windows":  {"\uFEFFdata:{\"jsonrpc\":\"2.0\",\r\ndata: \"id\":ID," + done + "}\r\n\r\n", succeeded},
		"unclosed": {strings.TrimSpace(answerEvent), succeeded},
	}
	for _, version := range []string{handshake, stateless} {
		slow := newSlowCall()
		s := newSite(t, version, func(a *serverRequest) bool {
			for id, stream := range streams {
				if a.isCall(id) {
					a.stream(stream[0])
					return true
				}
			}
			return slow.intercept(a)
		})
		slow.survives(s, func() {
			for id, stream := range streams {
				s.has(s.pay(id), stream[1])
			}
		})
		s.has(s.pay("broken"), refusal(gate.AmbiguousEffect))
		s.wantHeard(1, `"method":"server/discover"`)
	}
}

func TestAnEndedSessionIsReplaced(t *testing.T) {
	slow := newSlowCall()
	var ended, alwaysEnded atomic.Bool
	s := newSite(t, handshake, func(a *serverRequest) bool {
		if ended.Load() && a.Request.Header.Get("Mcp-Session-Id") == "s1" || alwaysEnded.Load() && (a.isCall("") || a.method == "ping") {
			a.WriteHeader(http.StatusNotFound)
			return true
		}
		return slow.intercept(a)
	})
	slow.survives(s, func() {
		ended.Store(true)
		s.has(s.pay("first"), succeeded)
	})
	s.wantHeard(1, "first", "Mcp-Session-Id:[s2]", "Mcp-Protocol-Version:[2025-11-25]")
	s.wantHeard(0, `"initialize"`, "Mcp-Session-Id")

	alwaysEnded.Store(true)
	s.has(s.pay("second"), refusal(mcp.ServerUnavailable))
	s.wantHeard(2, `"id":"second"`)
	alwaysEnded.Store(false)
	s.has(s.pay("second"), succeeded) // its effect key was given back
	s.must(s.gateway.Close())
	s.wantHeard(1, "DELETE")
}

func TestAServerThatNoLongerKnowsUsIsGreetedAgain(t *testing.T) {
	for _, version := range []string{handshake, stateless} {
		var restarted atomic.Bool
		s := newSite(t, version, func(a *serverRequest) bool {
			header := a.Request.Header
			stranger := restarted.Load() && (header.Get("Mcp-Session-Id") == "s1" && version == handshake || header.Get("Mcp-Method") != "")
			if stranger {
				a.WriteHeader(http.StatusBadRequest)
			}
			return stranger
		})
		restarted.Store(true)
		s.has(s.pay("a"), refusal(mcp.NoAnswer)) // a bare 400 does not say that nothing ran
		s.has(s.pay("b"), succeeded)
	}
}

func TestA404InALiveSessionProvesNothing(t *testing.T) {
	s := newSite(t, handshake, func(a *serverRequest) bool {
		if a.isCall("missing") { // as a tool does that lets its web framework's error through
			a.WriteHeader(http.StatusNotFound)
		}
		return a.isCall("missing")
	})
	s.has(s.pay("missing"), refusal(mcp.NoAnswer))
	s.has(s.pay("missing"), refusal(gate.AmbiguousEffect))
	s.wantHeard(1, "POST", "tools/call")
	s.has(s.pay("other"), succeeded)
	s.wantHeard(1, `"initialize"`)
}

// Over HTTP/2, net/http would send a call again after some resets of its stream.
func TestAServerThatOffersHTTP2IsSpokenToInHTTP1(t *testing.T) {
	s := newSite(t, stateless, nil, func(c *mcp.Config) {
		behind, _ := url.Parse(c.URL)
		proxy := httputil.NewSingleHostReverseProxy(behind)
		front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Via", r.Proto)
			proxy.ServeHTTP(w, r)
		}))
		front.EnableHTTP2, front.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		front.StartTLS()
		t.Cleanup(front.Close)
		c.URL, c.Transport = front.URL, front.Client().Transport
	})
	s.has(s.pay("a"), succeeded)
	s.wantHeard(1, "tools/call", "Via:[HTTP/1.1]")
}

func TestOtherStatusesProveNothing(t *testing.T) {
	for version, status := range map[string]int{stateless: http.StatusNotFound, handshake: http.StatusBadGateway} {
		s := newSite(t, version, func(a *serverRequest) bool {
			if a.isCall("") {
				a.WriteHeader(status)
			}
			return a.isCall("")
		})
		s.has(s.pay("a"), refusal(mcp.NoAnswer))
		s.has(s.pay("a"), refusal(gate.AmbiguousEffect))
		s.wantHeard(1, "POST", "tools/call")
	}
}

func TestACutStreamIsResumed(t *testing.T) {
	var id atomic.Value
	intercept := func(a *serverRequest) bool {
		switch after := a.Request.Header.Get("Last-Event-Id"); {
		case a.isCall(""):
			id.Store(a.id)
			a.stream("id: " + a.params.Text("name") + "\nretry: 1\ndata:\n\n")
		case after == "pay":
			a.stream("id: next\ndata:\n\nid: torn\ndata: {")
		case after == "next":
			a.id = id.Swap("").(string)
			a.stream(answerEvent)
		case after != "":
			a.WriteHeader(http.StatusNotFound)
		default:
			return false
		}
		return true
	}
	s := newSite(t, handshake, intercept)
	s.has(s.pay("a"), succeeded)
	s.has(s.do(s.request("tools/call", `"name":"café",`, "Mcp-Name", cafe)), refusal(mcp.NoAnswer)) // it had begun
	s.wantHeard(2, "POST", "tools/call")

	s = newSite(t, stateless, intercept)
	s.has(s.pay("a"), refusal(mcp.NoAnswer))
	s.wantHeard(0, "GET")
}

func TestACallWithoutItsTokenIsNotRun(t *testing.T) {
	var missing atomic.Bool
	s := newSite(t, stateless, nil, func(c *mcp.Config) {
		c.Token = func() (string, error) {
			if missing.Load() {
				return "", errors.New("it is being rotated")
			}
			return "ours", nil
		}
	})
	missing.Store(true)
	s.has(s.pay("a"), refusal(mcp.ServerUnavailable))
	missing.Store(false)
	s.has(s.pay("a"), succeeded)
	s.wantHeard(1, "tools/call", "Bearer ours")
}

func TestCancellationSuitsTheServer(t *testing.T) {
	for version, notices := range map[string]int{handshake: 1, stateless: 0} {
		ctx, cancel := context.WithCancel(t.Context())
		closed, told := make(chan struct{}), make(chan struct{}, 1)
		s := newSite(t, version, func(a *serverRequest) bool {
			if a.method == "notifications/cancelled" {
				told <- struct{}{}
			} else if a.isCall("slow") {
				cancel()
				<-a.Context().Done()
				close(closed)
			}
			return false
		})
		s.do(s.request("tools/call", `"name":"pay","arguments":{"id":"slow"},`, "Mcp-Name", "pay").WithContext(ctx))
		if <-closed; notices > 0 {
			<-told
		}
		s.has(s.pay("next"), succeeded)
		s.wantHeard(notices, "notifications/cancelled")
	}
}

func TestAServersOwnStateGoesBackToIt(t *testing.T) {
	s := newSite(t, stateless, func(a *serverRequest) bool {
		switch {
		case a.isCall("asks"):
			a.answer(http.StatusOK, `"result":{"resultType":"input_required","requestState":"x","inputRequests":{"a":{"method":"roots/list"}}}`)
		case a.isCall("needs"):
			a.answer(http.StatusBadRequest, `"error":{"code":-32021,"message":"no elicitation"}`)
		case a.isCall("") && a.params.Get("requestState") == nil:
			a.answer(http.StatusOK, `"result":{"resultType":"input_required","requestState":"\u0078"}`)
		case a.isCall("lost"):
			a.answer(http.StatusBadRequest, `"error":{"code":-32020,"message":"no"}`)
		default:
			return false
		}
		return true
	})
	s.has(s.pay("plain"), succeeded)
	s.wantHeard(1, `"id":4,`, `"plain"`, `"requestState":"\u0078"`)
	s.has(s.pay("asks"), refusal(mcp.ServerRequestRefused))
	s.wantHeard(1, `"asks"`)
	s.has(s.pay("needs"), refusal(mcp.ServerRequestRefused))
	s.has(s.pay("lost"), refusal(mcp.NoAnswer)) // the first round was accepted
	s.has(s.do(s.request("tools/call", `"name":"pay","arguments":{"id":"x"},"requestState":"forged",`, "Mcp-Name", "pay")), succeeded)
	s.wantHeard(0, "forged")
}

func TestTheRoundsOfACallAreLimited(t *testing.T) {
	var left atomic.Int32
	s := newSite(t, stateless, func(a *serverRequest) bool {
		asks := a.isCall("") && left.Add(-1) >= 0
		if asks {
			a.answer(http.StatusOK, `"result":{"resultType":"input_required","requestState":"x"}`)
		}
		return asks
	})
	left.Store(32)
	s.has(s.pay("a"), succeeded)
	left.Store(33)
	s.has(s.pay("b"), refusal(mcp.ServerRequestRefused), "more than 32 rounds")
}

func TestAServerWithAHandshakeIsAskedOnlyOnce(t *testing.T) {
	s := newSite(t, handshake, func(a *serverRequest) bool {
		if a.isCall("") { // it knows nothing of rounds, and would run the tool for each
			a.answer(http.StatusOK, `"result":{"resultType":"input_required","requestState":"x"}`)
		}
		return a.isCall("")
	})
	s.has(s.pay("a"), refusal(mcp.ServerRequestRefused))
	s.wantHeard(1, "POST", "tools/call")
}

func TestNewHeadersAreLearntFromANewList(t *testing.T) {
	var changed atomic.Bool
	s := newSite(t, stateless, func(a *serverRequest) bool {
		switch {
		case a.method == "tools/list" && changed.Load():
			a.answer(http.StatusOK, `"result":{"tools":[{"name":"pay","inputSchema":{"properties":{"id":{"type":"string","x-mcp-header":"Id"}}}}]}`)
		case a.isCall("") && a.Request.Header.Get("Mcp-Param-Id") == "":
			a.answer(http.StatusBadRequest, `"error":{"code":-32020,"message":"no"}`)
		default:
			return false
		}
		return true
	})
	s.has(s.pay("a"), refusal(mcp.ServerUnavailable))
	changed.Store(true)
	request := s.request("tools/call", `"name":"pay","arguments":{"id":"a"},`, "Mcp-Name", "pay")
	s.has(s.do(request), succeeded)
}

func TestAToolWithFaultyHeadersIsLeftOut(t *testing.T) {
	for _, schema := range []string{
		`{"properties":{"a":{"type":"string","x-mcp-header":""}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A: b"}}}`,
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}}`,
		`{"anyOf":[{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}]}`,
		`{"properties":{"a":{"items":{"type":"string","x-mcp-header":"A"}}}}`,
	} {
		s := newSite(t, stateless, func(a *serverRequest) bool {
			if a.method == "tools/list" {
				a.answer(http.StatusOK, `"result":{"tools":[{"name":"pay","inputSchema":`+schema+`},`+
					`{"name":"other","inputSchema":{"properties":{"x-mcp-header":{"default":{"x-mcp-header":""}}}}}]}`)
			}
			return a.method == "tools/list"
		})
		s.has(s.do(s.request("tools/list", "")), `"tools":[{"name":"other"`)
		s.has(s.pay("a"), refusal(mcp.UnknownTool))
		s.wantHeard(1, `"pay" is left out`)
	}
}

func TestAnEmptyCursorIsFollowed(t *testing.T) {
	const first = `"result":{"tools":[{"name":"pay","inputSchema":{}}],"nextCursor":""}`
	for second, want := range map[string]string{`"result":{"tools":[{"name":"other","inputSchema":{}}]}`: `"other"`, first: `"pay"`} {
		s := newSite(t, stateless, func(a *serverRequest) bool {
			if a.params.Get("cursor") != nil {
				a.answer(http.StatusOK, second)
			} else if a.method == "tools/list" {
				a.answer(http.StatusOK, first)
			}
			return a.method == "tools/list"
		})
		s.has(s.do(s.request("tools/list", "")), want)
	}
}

func TestAListIsKeptNoLongerThanItsServerSays(t *testing.T) {
	for ttl, lists := range map[string]int{"1": 2, "0": 1, "600000": 1} {
		s := newSite(t, stateless, func(a *serverRequest) bool {
			if a.method == "tools/list" {
				a.answer(http.StatusOK, `"result":{"ttlMs":`+ttl+`,"tools":[`+siteTools+`]}`)
			}
			return a.method == "tools/list"
		})
		time.Sleep(2 * time.Millisecond)
		s.do(s.request("tools/list", ""))
		s.wantHeard(lists, "tools/list")
	}
}

func TestAServersErrorKeepsItsMeaning(t *testing.T) {
	for code, want := range map[string]string{"-32002": "-32602", "-32022": "-32603", "-32000": "-32000"} {
		s := newSite(t, handshake, func(a *serverRequest) bool {
			if a.isCall("") {
				a.answer(http.StatusOK, `"error":{"code":`+code+`,"message":"its own"}`)
			}
			return a.isCall("")
		})
		s.has(s.pay("a"), `"code":`+want, "its own")
	}
}
