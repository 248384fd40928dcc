package remote_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/httpapi"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
	"github.com/ctrlc-policy/ctrlc/runtime/remote"
)

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bundleOf(policy string) *bundle.Bundle {
	result := compiler.Compile([]compiler.Source{{Path: "policy.yaml", Data: []byte("schema: ctrlc.policy/v1\n" + policy)}}, compiler.Options{})
	if result.Bundle == nil {
		panic(result.Diagnostics[0].Message)
	}
	return result.Bundle
}

// server takes any token as the name of a user, and records the requests.
type server struct {
	*httptest.Server
	api   *httpapi.Server
	host  *gate.Host
	close func()

	mu       sync.Mutex
	requests []string
	// instead, if it returns true, has answered in place of the gate.
	instead func(http.ResponseWriter, *http.Request) bool
}

func newServer(policy, template string) *server {
	dir, b := sure(os.MkdirTemp("", "remote")), bundleOf(policy)
	s := &server{host: sure(gate.Open(context.Background(), gate.Config{Store: filepath.Join(dir, "gate.db"), Key: ed25519.NewKeyFromSeed(make([]byte, 32)), Bundle: b}))}
	s.api = sure(httpapi.New(httpapi.Config{
		Bundle: b, Gate: s.host, Roles: map[httpapi.Role][]string{httpapi.Runner(template): {"laptop"}}, MaxBody: 16 << 10,
		Identity: sure(identity.TrustedHeader(identity.HeaderConfig{Agent: "X-Agent", User: "X-User"})),
	}))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := string(sure(io.ReadAll(r.Body)))
		s.mu.Lock()
		s.requests = append(s.requests, strings.TrimPrefix(r.URL.Path, "/gate/v1")+" "+body)
		instead := s.instead
		s.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(body))
		r.Header.Set("X-Agent", "laptop")
		r.Header.Set("X-User", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if instead == nil || !instead(w, r) {
			s.api.ServeHTTP(w, r)
		}
	}))
	s.close = func() { s.Close(); _, _ = s.host.Close(), os.RemoveAll(dir) }
	return s
}

func (s *server) answer(instead func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instead = instead
}

// taken returns the requests since it was last called.
func (s *server) taken() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

type rig struct {
	*testing.T
	*server
	gate *remote.Gate
}

func newRig(t *testing.T, policy string) *rig {
	s := newServer(policy, "job")
	t.Cleanup(s.close)
	r := &rig{t, s, sure(remote.Open(t.Context(), remote.Config{URL: s.URL, Token: func(context.Context, string) (string, error) { return "dana", nil }}))}
	s.taken()
	return r
}

// call checks a call's reason, and that it ran only if that is empty.
func (r *rig) call(reason, action string, arguments map[string]any, result any, options ...gate.Option) {
	r.Helper()
	ran := false
	_, err := r.gate.Execute(r.Context(), gate.Principal{}, runtime.Request{Action: action, Arguments: arguments}, func(context.Context, gate.Operation) (any, error) {
		ran = true
		return result, nil
	}, options...)
	if gate.Reason(err) != reason || ran != (err == nil) {
		r.Fatalf("%s %v: ran %v, with %v; want %q", action, arguments, ran, err, reason)
	}
}

const withFact = `
facts:
  vault: {keep: latest, type: {type: string}, from: [{actions: [locate], value: result}]}
actions:
  plain: {decision: allow}
  locate: {decision: allow}
  read: {rules: [{when: 'under(args.path, facts.vault)', decision: deny}, {decision: allow}]}
tasks:
  job: {ttl: PT1H, agents: [laptop], ceiling: {all: {actions: ["*"]}}}
`

func TestACallIsTwoRequestsAndKeepsItsResult(t *testing.T) {
	r := newRig(t, withFact)
	for action, isSent := range map[string]bool{"plain": false, "locate": true} {
		r.call("", action, nil, "/the/result")
		if got := r.taken(); len(got) != 2 || strings.Contains(got[1], "/the/result") != isSent {
			t.Errorf("%s sent %q", action, got)
		}
	}
	r.call("", "read", map[string]any{"path": "/a"}, nil, gate.OnThisMachine("/"))
	r.call("", "locate", nil, strings.Repeat("x", 300<<10)) // too large to send, so the fact is lost
	r.call("rule[0]", "read", map[string]any{"path": "/a"}, nil)
	r.call(runtime.InvalidRequest, "plain", map[string]any{"n": make(chan int)}, nil)
	r.call(runtime.InvalidRequest, "plain", nil, nil, gate.WithResource("order:1"))
	r.call(runtime.InvalidRequest, "plain", nil, nil, gate.WithFacts(map[string]any{"vault": "/"}))
}

func TestArgumentsMayFillHalfOfARunnersBody(t *testing.T) {
	r := newRig(t, withFact) // whose limit comes to 192 KiB
	dryRun := func(size int) error {
		arguments := map[string]any{"text": strings.Repeat("x", size)}
		_, err := r.gate.DryRun(t.Context(), gate.Principal{}, runtime.Request{Action: "plain", Arguments: arguments}, gate.AsWritten(sure(json.Marshal(arguments))))
		return err
	}
	if err := dryRun(95 << 10); err != nil {
		t.Error(err)
	}
	if err := dryRun(97 << 10); gate.Reason(err) != "too_large" || !strings.Contains(err.Error(), "arguments twice") {
		t.Errorf("past the limit: %v", err)
	}
}

// linkedDirs returns a directory, a link to it, and a directory beside it.
func linkedDirs(t *testing.T) (target, link, other string) {
	top := sure(filepath.EvalSymlinks(t.TempDir()))
	target, link, other = top+"/real", top+"/link", top+"/other"
	if err := errors.Join(os.Mkdir(target, 0o700), os.Symlink(target, link)); err != nil {
		t.Skip(err)
	}
	return target, link, other
}

func TestTheServerAsksAboutADirectoryFromAFact(t *testing.T) {
	r := newRig(t, withFact)
	target, link, other := linkedDirs(t)
	r.call("", "locate", nil, link)
	r.call("", "read", map[string]any{"path": other + "/a"}, nil, gate.OnThisMachine("/"))
	r.call("rule[0]", "read", map[string]any{"path": target + "/a"}, nil, gate.OnThisMachine("/"))
	for line, err := range r.host.Operator(gate.Actor{Name: "test"}).Log(t.Context()) {
		if err != nil || strings.Contains(string(line), gate.UnresolvedPath) {
			t.Errorf("the question was logged: %s %v", line, err)
		}
	}
}

func TestTheServerAsksAboutADirectoryOfAnEarlierTemplate(t *testing.T) {
	const policy = `
actions: {read: {decision: allow}, send: {decision: allow}}
tasks:
  job:
    ttl: PT1H
    agents: [laptop]
    ceiling: {in: {actions: [read]}, out: {actions: [send]}}
    events: {secret: {after: {actions: [read], when: 'under(args.path, %q)'}, remove: [out]}}
`
	target, link, other := linkedDirs(t)
	r := newRig(t, fmt.Sprintf(policy, link))
	r.call("", "send", nil, nil)
	if err := r.api.Swap(t.Context(), bundleOf(fmt.Sprintf(policy, "/elsewhere"))); err != nil {
		t.Fatal(err)
	}
	r.call("", "read", map[string]any{"path": other + "/a"}, nil, gate.OnThisMachine("/"))
	r.call("", "send", nil, nil)
	r.call("", "read", map[string]any{"path": target + "/a"}, nil, gate.OnThisMachine("/"))
	r.call(runtime.CapabilityRemoved, "send", nil, nil)
}

func TestOnlyAPermitForTheCallPermits(t *testing.T) {
	r := newRig(t, withFact)
	const permit = `{"id":"1","operation":{"action":"plain","arguments":{},"environment":"e"},"decision":{"decision":"allow"},"lease_seconds":9}`
	with := func(status int, body string) {
		r.answer(func(w http.ResponseWriter, request *http.Request) bool {
			if w.WriteHeader(status); strings.HasSuffix(request.URL.Path, "finish") {
				body = "{}"
			}
			fmt.Fprint(w, body)
			return true
		})
	}
	with(http.StatusOK, permit)
	r.call("", "plain", nil, nil)
	for _, status := range []int{http.StatusAccepted, http.StatusFound, http.StatusForbidden, http.StatusBadGateway} {
		with(status, permit)
		r.call(gate.GateUnavailable, "plain", nil, nil)
	}
	for _, change := range [][2]string{
		{permit, ""}, {permit, "{}"}, {permit, "null"}, {permit, "<html>"}, {`"plain"`, `"locate"`}, {`"id":"1",`, ""}, {"{},", "[],"}, {":9", ":0"}, {":9", `:9,"only_if":1`}, {":9}", ":9"},
		{"allow", "deny"},
	} {
		with(http.StatusOK, strings.Replace(permit, change[0], change[1], 1))
		r.call(gate.GateUnavailable, "plain", nil, nil)
	}
}

func TestAGateThatIsSilentDeniesOrWithholds(t *testing.T) {
	r := newRig(t, withFact)
	r.answer(func(_ http.ResponseWriter, request *http.Request) bool {
		<-request.Context().Done()
		return true
	})
	_, err := remote.Open(t.Context(), remote.Config{URL: r.URL, Timeout: 20 * time.Millisecond, Token: func(context.Context, string) (string, error) { return "dana", nil }})
	if gate.Reason(err) != gate.GateUnavailable || !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	r.answer(nil)
	ctx, cancel := context.WithCancel(t.Context())
	result, err := r.gate.Execute(ctx, gate.Principal{}, runtime.Request{Action: "locate"}, func(context.Context, gate.Operation) (any, error) {
		r.Close()
		cancel() // so that the report is tried only once
		return "secret", nil
	})
	if refusal, _ := errors.AsType[*gate.Refusal](err); result != nil || refusal == nil || !refusal.Ran || refusal.Reason != gate.GateUnavailable {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestATokenGoesOnlyOverTLSOrLoopback(t *testing.T) {
	for url, isGood := range map[string]bool{
		"https://gate.example/base/": true, "http://127.0.0.1:1": true, "http://localhost:1": true, "http://[::1]:1": true,
		"http://gate.example": false, "http://localhost.example": false, "gate.example": false, "https://a:b@gate.example": false, "https://gate.example?a": false, "https://": false,
	} {
		if err := remote.CheckURL(url); (err == nil) != isGood {
			t.Errorf("%s: %v", url, err)
		}
	}
}
