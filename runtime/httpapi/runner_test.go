package httpapi_test

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/httpapi"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
)

const fleet = `
actions:
  read: {decision: allow}
  send: {decision: allow}
  meter: {decision: allow}
  lookup: {decision: allow}
  use: {rules: [{when: 'facts.status == "open"', decision: allow}]}
  pay: {decision: allow, effect: "pay:{id}"}
  audit: {decision: allow, effect: audit}
  mail: {decision: approve}
  deploy: {decision: approve, approvers: [dana]}
facts:
  status: {type: {type: string}, keep: latest, from: [{actions: [lookup], value: result.status}]}
budgets:
  payments: {actions: [pay], limit: 2, per: user, window: P30D}
  meters: {actions: [meter], limit: 1, per: task}
tasks:
  work:
    ttl: PT1H
    agents: [laptop]
    ceiling: {in: {actions: [read, meter, lookup, use, pay, audit, mail, deploy]}, out: {actions: [send]}}
    events:
      secret: {after: {actions: [read]}, remove: [out]}
      audited: {after: {actions: [audit]}, remove: [out], acks: [proxy]}
  other:
    ttl: PT1H
    agents: [laptop]
    ceiling: {all: {actions: ["*"]}}
`

const dana, eve = "laptop/dana", "laptop/eve"

// runnerRig has a clock that the test moves.
type runnerRig struct {
	*rig
	ahead *atomic.Int64
}

func newRunnerRig(t *testing.T, configure ...func(*httpapi.Config)) runnerRig {
	ahead, b, store := new(atomic.Int64), bundleOf(fleet), filepath.Join(t.TempDir(), "gate.db")
	host := sure(gate.Open(t.Context(), gate.Config{Store: store, Key: gateKey, Bundle: b, Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }}))
	t.Cleanup(func() { _ = host.Close() })
	config := httpapi.Config{Bundle: b, Gate: host, Identity: byHeader, Roles: maps.Clone(roleHolders)}
	config.Roles[httpapi.Runner("work")] = []string{"laptop/*"}
	for _, change := range configure {
		change(&config)
	}
	r := newRig(t, config)
	r.store = store
	return runnerRig{r, ahead}
}

func mayAsk(c *httpapi.Config) { c.AskClient = true }

func (r runnerRig) begin(who, action string, more ...string) reply {
	r.Helper()
	return r.ask(who, v1+"/calls", `{"conversation":"c","action":"`+action+`"`+strings.Join(append([]string{""}, more...), ",")+`}`)
}

func (r runnerRig) finish(who string, call reply, outcome string) reply {
	r.Helper()
	return r.ask(who, v1+"/calls/finish", fmt.Sprintf(`{"id":%s,"outcome":%q,"result":{"status":"open"}}`, call.Get("id"), outcome))
}

// lastTask returns the task that the log started last.
func (r runnerRig) lastTask() string {
	log := r.ask("operator", v1+"/log", "").ok().text
	return log[strings.LastIndex(log, "tsk_"):][:36]
}

func payFor(id int) string { return fmt.Sprintf(`"arguments":{"id":%d}`, id) }

func testRunnerRoutes(last *rig) {
	r := newRunnerRig(last.T, mayAsk)
	r.succeeded = last.succeeded
	r.ask(dana, v1+"/calls/policy", "").ok().has(`"user":"dana"`, bundleOf(fleet).Digest(), `"may_ask":true`)
	r.begin(dana, "use").forbidden(runtime.NoMatchingRule).has(`"message":"ctrlc: denied: `)
	r.finish(dana, r.begin(dana, "lookup").ok().has(`"wants_result":true`), "committed").ok()
	r.begin(dana, "use").ok()
	r.ask(dana, v1+"/calls/offers", `{"actions":["send","none"]}`).ok().has(`["send"]`)
	id := r.begin(dana, "mail").forbidden(gate.ApprovalRequired).has("ctrlc: waiting for approval apr_").Get("approval").Text()
	r.ask(dana, v1+"/approvals/"+id+"/question", "").ok()
	r.ask(dana, v1+"/approvals/"+id+"/answer", `{"approve":true}`).ok()
	r.ask(dana, v1+"/approvals/"+id+"/wait", "").ok()
	r.begin(dana, "mail").ok()

	// A refusal is all that this route ever gives.
	r.ask(dana, v1+"/calls/decline", `{"action":"send","reason":"schema_mismatch"}`).forbidden("schema_mismatch")
	r.ask(dana, v1+"/calls/decline", `{"action":"send","reason":"my password"}`).is(http.StatusBadRequest, runtime.InvalidRequest)
	r.succeeded["decline_call"] = true

	const metadata = "/.well-known/oauth-protected-resource"
	r.ask("", metadata, "").is(http.StatusNotFound, gate.NotFound)
	r = newRunnerRig(last.T, func(c *httpapi.Config) {
		c.Identity = sure(identity.JWT(identity.JWTConfig{
			PublicKey: publicOf(authorityKey)[0], Algorithms: []string{"EdDSA"}, Issuer: "https://id.example.com", Audience: "ctrlc", TokenType: "at+jwt",
		}))
	})
	r.succeeded = last.succeeded
	r.ask("", metadata, "").ok().has(`"authorization_servers":["https://id.example.com"]`)
}

func TestOnlyARunnerRunsItsOwnCalls(t *testing.T) {
	r := newRunnerRig(t, func(c *httpapi.Config) {
		c.Roles[httpapi.Runner("other")] = []string{"laptop/twice"}
		c.Roles[httpapi.Approver] = []string{"laptop/boss"}
	})
	r.begin(dana, "send").ok()
	for _, who := range []string{"laptop", "ann", "executor", "laptop/twice", "laptop/boss"} {
		r.begin(who, "send").forbidden("role_required")
	}
	task := r.lastTask()
	for path, body := range map[string]string{
		"/proposals": `{"action":"send"}`, "/tasks": `{"template":"work"}`, "/tasks/" + task + "/end": "{}", "/outcomes": "{}", "/effects/x/resolve": "{}", "/log": "",
	} {
		r.ask(dana, v1+path, body).forbidden("role_required")
	}
	config := httpapi.Config{Bundle: bundleOf(fleet), Identity: byHeader, Roles: map[httpapi.Role][]string{httpapi.Runner("absent"): {"laptop"}}}
	if err := config.Check(true); err == nil || !strings.Contains(err.Error(), "runner:absent") {
		t.Errorf("a template that the policy lacks gave %v", err)
	}
}

func TestARunnerGetsNothingBack(t *testing.T) {
	r := newRunnerRig(t)
	call := r.begin(dana, "pay", payFor(1)).ok()
	local := gate.HookCall{ID: "local", Parts: []gate.Part{{Request: runtime.Request{Action: "send"}}}}
	sure(r.host.Hook(gate.Actor{Name: "hook"}).Before(t.Context(), gate.Principal{Agent: "laptop", User: "dana", Task: r.lastTask()}, local))
	r.ask(dana, v1+"/calls/finish", `{"id":"local","outcome":"committed"}`).forbidden(gate.NotExecuting)
	r.finish(eve, call, "failed").forbidden(gate.NotExecuting)
	r.finish(dana, call, "failed").ok()
	r.finish(dana, call, "committed").forbidden(gate.NotExecuting).has("ctrlc: withheld: ")
	r.begin(dana, "pay", payFor(1)).forbidden(gate.AmbiguousEffect)

	r.begin(dana, "pay", payFor(2)).ok()
	r.ahead.Add(int64(20 * time.Minute)) // its lease lapses
	r.begin(dana, "pay", payFor(2)).forbidden(gate.AmbiguousEffect)
	r.begin(dana, "pay", payFor(3)).forbidden(gate.BudgetExhausted)
	r.begin(eve, "pay", payFor(3)).ok()
	if log := r.ask("operator", v1+"/log", "").ok().text; strings.Count(log, `"self_reported":true`) != 1 || strings.Count(log, `"outcome":"ambiguous"`) != 3 {
		t.Errorf("only the outcome that the runner gave is self-reported:\n%s", log)
	}
}

func TestARunnerKeepsItsNarrowedTask(t *testing.T) {
	r := newRunnerRig(t)
	r.begin(dana, "send").ok()
	read := r.begin(dana, "read").ok().has(`"hold":true`)
	r.begin(dana, "send").forbidden(runtime.CapabilityRemoved) // though the read has not been reported
	r.finish(dana, read, "failed").ok()
	r.begin(dana, "send", `"hook":{"id":"another conversation"}`).forbidden(runtime.CapabilityRemoved)
	for _, extra := range []string{`"task":"tsk_1"`, `"template":"other"`, `"facts":{"status":"open"}`, `"labels":[]`, `"resource":"a"`} {
		r.begin(dana, "send", extra).is(http.StatusBadRequest, runtime.InvalidRequest)
	}
	r.begin(eve, "send").ok()
	r.begin(dana+"@"+r.lastTask(), "send").forbidden(runtime.TaskInvalid)

	for range 2 {
		r.ahead.Add(int64(2 * time.Hour))
		r.begin(dana, "send").forbidden(runtime.CapabilityRemoved)
	}
	running := r.begin(dana, "read").ok()
	r.ask("dispatcher", v1+"/tasks/"+r.lastTask()+"/end", "{}").ok()
	r.finish(dana, running, "committed").forbidden(runtime.TaskInvalid) // the next task has not been narrowed by it
	r.begin(dana, "send").ok()
	r.begin(eve, "send").ok() // a task that never narrowed is followed by a whole one
}

func TestARunnersCallWaitsForAnAcknowledgement(t *testing.T) {
	for _, form := range []string{`"arguments":{}`, `"hook":{"id":"1"}`, `"hook":{"id":"1","is_unique":true}`} {
		r := newRunnerRig(t)
		for range 2 {
			r.begin(dana, "audit", form).forbidden(gate.AcknowledgementMissing)
		}
		task := v1 + "/tasks/" + r.lastTask()
		version := fmt.Sprintf(`{"enforcer":"proxy","version":%s}`, r.ask("operator", task, "").ok().Get("version"))
		r.ask(dana, task+"/acknowledge", version).forbidden("role_required")
		r.ask("acknowledger", task+"/acknowledge", version).ok()
		r.finish(dana, r.begin(dana, "audit", form).ok(), "committed").ok()
		r.begin(dana, "send").forbidden(runtime.CapabilityRemoved)
	}
}

// The gate undoes a call whose id is not unique if it must refuse it late, so no other may share its permit.
func TestARunnerRepeatsOnlyACallThatWasUnique(t *testing.T) {
	r := newRunnerRig(t)
	r.begin(dana, "pay", payFor(1), `"hook":{"id":"1"}`).ok()
	r.begin(dana, "pay", payFor(1), `"hook":{"id":"1","is_unique":true}`).forbidden(gate.EffectInProgress)
	for range 2 {
		r.begin(dana, "pay", payFor(2), `"hook":{"id":"2","is_unique":true}`).ok().has(`"decision":"allow"`)
	}
}

func TestExpiryGivesARunnerNoNewBudgetOrFacts(t *testing.T) {
	for _, action := range []string{"meter", "lookup"} {
		r := newRunnerRig(t)
		r.finish(dana, r.begin(dana, action).ok(), "committed").ok()
		task := r.lastTask()
		r.ahead.Add(int64(2 * time.Hour))
		r.begin(dana, action).forbidden(runtime.TaskExpired).has(task)
		r.ask("dispatcher", v1+"/tasks/"+task+"/end", "{}").ok()
		r.begin(dana, action).ok()
	}
}

func TestARunnerApprovesOnlyWhereTheServerAllows(t *testing.T) {
	const asks = `"hook":{"id":"1","can_ask":true}`
	answer := func(r runnerRig, who string, call reply) reply {
		return r.ask(who, v1+"/approvals/"+call.forbidden(gate.ApprovalRequired).Get("approval").Text()+"/answer", `{"approve":true}`)
	}
	r := newRunnerRig(t)
	answer(r, dana, r.begin(dana, "mail", asks)).forbidden(gate.NotAnApprover)
	r.ask(dana, v1+"/approvals/"+r.begin(dana, "mail").Get("approval").Text()+"/approve", "{}").forbidden("role_required")

	r = newRunnerRig(t, mayAsk)
	r.begin(dana, "mail", asks).ok().has(`"ask":true`)
	answer(r, dana, r.begin(dana, "deploy", asks)).forbidden(gate.NotAnApprover)
	answer(r, eve, r.begin(dana, "mail")).forbidden(gate.SubjectMismatch)
	answer(r, dana, r.begin(dana, "mail")).ok()
}

func TestARunnersPathsAreNotLookedUpOnTheServer(t *testing.T) {
	r := newRunnerRig(t)
	namesStore := fmt.Sprintf(`"arguments":{"path":%q}`, r.store)
	r.ask("ann", v1+"/proposals", `{"action":"send",`+namesStore+`}`).forbidden(gate.ProtectedFile)
	r.begin(dana, "send", namesStore).ok()
	report := `"machine":{"bundle":"` + bundleOf(fleet).Digest() + `"`
	r.begin(dana, "send", namesStore, report+`}`).ok()
	r.begin(dana, "send", report+`,"parts":[{"action":"send","paths":{"protected":"it is the token"}}]}`).forbidden(gate.ProtectedFile)
	r.begin(dana, "send", report+`,"paths":{"unread":"it is too deep"}}`).is(http.StatusBadRequest, runtime.InvalidRequest)
	r.begin(dana, "send", `"machine":{"bundle":"sha256:0"}`).forbidden(gate.StaleBundle)
}
