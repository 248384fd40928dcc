package gate_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

// The stores under testdata/golden-v4 hold what version 4 added, and so what [writeGolden] leaves out.
// Like those under testdata/golden, they never change once released.
var newGoldenV4 = flag.Bool("new-golden-v4", false, "write testdata/golden-v4, which must not exist")

var goldenV4Policy = `
name: shop
facts:
  request: {given: task, type: {type: string}}
  customer: {keep: first, type: {type: string}, from: [{actions: [look], value: result}]}
  seen: {keep: all, type: {type: string}, from: [{actions: [look], value: result}]}
  owners: {keep: latest, type: {type: string}, from: [{actions: [look], key: args.id, value: result}]}
budgets: {money: {actions: [pay], sum: amount, per: user, limit: 2, window: P1D}}
tasks:
  chat:
    ttl: PT1H
    agents: ["*"]
    ceiling: {usual: {actions: [look, read, pay, wire, send, "is_*", "not_*"]}, out: {actions: [mail]}}
    events:
      untrusted: {after: {actions: [read]}, review: [{actions: [send]}]}
      # EDIT
actions:
  look: {decision: allow}
  read: {decision: allow}
  send: {decision: allow}
  mail: {decision: allow}
  pay: {decision: allow, effect: "pay:{id}", effect_ttl: PT30M, arguments: {properties: {id: {type: integer}, amount: {type: number}}}}
  wire: {decision: approve, approvals_required: 2}
` + probes(map[string]string{
	"request": `facts.request == args.id`, "customer": `facts.customer == args.id`, "seen": `args.id in facts.seen`, "bos": `facts.owners[args.id] == "bo"`,
})

var (
	goldenLaptop   = gate.Principal{Agent: "laptop", User: "u2"}
	goldenSession  = gate.Conversation{ID: "session", Template: "chat"}
	goldenHookCall = gate.HookCall{ID: "call", IsUnique: true, Parts: []gate.Part{{Request: ask("look", "id", "H")}}}
)

func (r *rig) goldenRunner() *gate.Runner {
	return r.Runner(goldenLaptop, gate.RunnerRules{Template: "chat"})
}

func (r *rig) joinChat(inputs ...gate.Input) gate.Principal {
	return gate.Principal{Agent: "ann", User: "u1", Task: sure(r.Dispatcher(staff).Join(r.ctx, ann, "chat", nil, inputs...)).Graph}
}

func (r *rig) joinSession() gate.Principal {
	return gate.Principal{Agent: "bob", User: "u1", Task: sure(r.Hook(staff).Join(r.ctx, bob, goldenSession))}
}

func writeGoldenV4(t *testing.T, location, dir string) {
	files := map[string][]byte{}
	release := func(name, policy string, serial int64) *bundle.Bundle {
		files[name] = sure(bundle.Sign(compileRig(policy).Data, authorityKey, serial))
		return sure(bundle.Read(files[name], bundle.Trust{Keys: publicOf(authorityKey)}))
	}
	r := goldenRig(t, location, release("previous.bundle", goldenV4Policy, 1))
	who := r.joinChat(asking("refund A"))
	r.gives(who, ask("look", "id", "A"), "bo")
	r.begin(who, ask("look", "id", "B"))(gate.Ambiguous, nil)
	r.another().call("", who, ask("pay", "id", 1, "amount", 1.25)) // on PostgreSQL, this starts a second chain
	r.expect(r.Operator(staff).Resume(r.ctx, sure(r.Operator(staff).Suspend(r.ctx, "ann", "a loop")).Agent, "mended"), "")
	sure(r.Operator(staff).Feed(r.ctx, "hook"))
	files["archive.jsonl"] = []byte(strings.Join(r.prune(), "\n") + "\n")

	r = r.another(func(c *gate.Config) { c.Key, c.Bundle = strayKey, nil })
	r.expect(r.Operator(staff).RotateFrom(r.ctx, rigKey), "")
	edited := strings.Replace(goldenV4Policy, "# EDIT", "paid: {after: {actions: [pay]}, remove: [out]}", 1)
	r.config.Bundle = release("policy.bundle", edited, 2)
	r.expect(r.Swap(r.ctx, r.config.Bundle), "")
	r.call("", who, ask("read"))
	r.joinChat(gate.Transferred(r.start("chat").Task))
	r.expect(r.person("kim").Approve(r.ctx, r.call(gate.ApprovalRequired, who, ask("wire", "n", 1)).Approval), "")
	r.expect(r.person("kim").RejectWithReason(r.ctx, r.call(gate.ApprovalRequired, who, ask("wire", "n", 2)).Approval, "too much"), "")
	files["commitment.json"] = sure(json.Marshal(r.propose(who, ask("is_bos", "id", "A")).Commitment))
	sure(r.Hook(staff).Before(r.ctx, r.joinSession(), goldenHookCall))
	permit := sure(r.goldenRunner().Begin(r.ctx, &gate.RunnerCall{Action: "look", Arguments: map[string]any{"id": "A"}, Conversation: "one"}))
	r.expect(r.goldenRunner().Finish(r.ctx, permit.ID, gate.Committed, "cy"), "")
	sure(r.Operator(staff).SuspendUnseen(r.ctx, "eve", "stolen"))
	r.expect(r.AnnounceConsole(r.ctx, "https://gate.example/", false), "")
	r.expect(r.SignOut(r.ctx, "kim"), "")

	files["log.jsonl"] = []byte(strings.Join(r.search(gate.LogQuery{}), "\n") + "\n")
	files["checkpoint.json"] = codec.Append(nil, new(r.checkpoint()))
	r.saveGolden(dir, files)
}

func TestWhatVersion4AddedStillWorks(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		dir := filepath.Join("testdata", "golden-v4", filepath.Base(t.Name()))
		if *newGoldenV4 {
			writeGoldenV4(t, location, dir)
		}
		file := func(name string) []byte { return sure(os.ReadFile(filepath.Join(dir, name))) }
		release := func(name string) *bundle.Bundle {
			return sure(bundle.Read(file(name), bundle.Trust{Keys: publicOf(authorityKey)}))
		}
		first := goldenRig(t, copyGoldenStore(t, dir), nil)
		first.expect(errorOf(first.Operator(staff).Checkpoint(first.ctx)), gate.KeyRetired)
		r := first.another(func(c *gate.Config) { c.Key, c.Bundle = strayKey, release("policy.bundle") })
		r.advance(time.Second)

		var checkpoint audit.Checkpoint
		r.expect(codec.Unmarshal(file("checkpoint.json"), &checkpoint), "")
		archive, exported := linesIn(filepath.Join(dir, "archive.jsonl")), linesIn(filepath.Join(dir, "log.jsonl"))
		same(r, "events", r.verifies("the files", streamOf(archive, exported), checkpoint), checkpoint.Events())
		same(r, "the stored log", strings.Join(r.search(gate.LogQuery{}), "\n"), strings.Join(exported, "\n"))
		for kind := audit.BundleChanged; kind <= audit.ArchiveBoundary; kind++ {
			same(r, kind.String(), strings.Contains(string(file("archive.jsonl"))+string(file("log.jsonl")), `"type":"`+kind.String()+`"`), true)
		}

		who := r.joinChat()
		var commitment gate.Commitment
		r.expect(json.Unmarshal(file("commitment.json"), &commitment), "")
		r.expect(r.present(commitment, who, sure(gate.NewOperation(r.config.Bundle, ask("is_bos", "id", "A"), "", ""))), "")
		r.knows(yes, who, "request", "refund A")
		r.knows(yes, who, "customer", "bo")
		r.knows(yes, who, "seen", "bo")
		r.knows(yes, who, "bos", "A")
		r.knows(unknown, who, "bos", "B")
		r.call(runtime.CapabilityRemoved, who, ask("mail"))
		same(r, "the link", strings.HasPrefix(r.call(gate.ApprovalRequired, who, ask("send")).Link, "https://gate.example/"), true)
		r.call(gate.ApprovalRejected, who, ask("wire", "n", 2))
		r.expect(r.person("lee").Approve(r.ctx, r.call(gate.ApprovalRequired, who, ask("wire", "n", 1)).Approval), "")
		r.call("", who, ask("wire", "n", 1))
		r.call(gate.AgentSuspended, gate.Principal{Agent: "eve", Task: who.Task}, ask("read"))
		same(r, "sign-outs", sure(r.SignOuts(r.ctx, "kim")), 1)
		same(r, "the feed is another process's", sure(sure(r.Operator(staff).Feed(r.ctx, "hook")).Hold(r.ctx)), false)

		session := r.joinSession()
		r.knows(unknown, session, "bos", "H")
		r.expect(r.Hook(staff).After(r.ctx, session, goldenHookCall.ID, gate.Committed, "bo"), "")
		r.knows(yes, session, "bos", "H")
		for conversation, reason := range map[string]string{"one": "", "two": runtime.NoMatchingRule} {
			call := &gate.RunnerCall{Action: "is_customer", Arguments: map[string]any{"id": "cy"}, Conversation: conversation, DryRun: true}
			r.expect(errorOf(r.goldenRunner().Begin(r.ctx, call)), reason)
		}

		previous := r.hostOn(release("previous.bundle"))
		previous.call(runtime.CapabilityRemoved, who, ask("mail"))
		r.accounts(gate.AccountFilter{}, "money u1 1.25/2 false 24h0m0s")
		r.call(gate.DuplicateEffect, who, ask("pay", "id", 1, "amount", 0))
		r.advance(30 * time.Minute)
		previous.call(gate.StaleBundle, who, ask("read"))
		r.call(gate.BudgetExhausted, who, ask("pay", "id", 1, "amount", 0.76))
		r.call("", who, ask("pay", "id", 1, "amount", 0.75))
		r.verifies("the store carries the archive on", streamOf(archive, r.search(gate.LogQuery{})), checkpoint, r.checkpoint())
	})
}
