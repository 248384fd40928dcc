package gate_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/memory"
)

// Several servers may get a runner's first call, and its first after its task has expired.
func TestARunnersRacingCallsShareOneTask(t *testing.T) {
	const policy = `
actions: {read: {decision: allow}, send: {decision: allow}}
tasks:
  work:
    ttl: PT1H
    agents: [laptop]
    ceiling: {in: {actions: [read]}, out: {actions: [send]}}
    events: {secret: {after: {actions: [read]}, remove: [out]}}
`
	begin := func(action string) func(*rig, int) error {
		return func(r *rig, _ int) error {
			_, err := r.Runner(gate.Principal{Agent: "laptop", User: "dana"}, gate.RunnerRules{Template: "work"}).Begin(t.Context(), &gate.RunnerCall{Action: action})
			if err == nil {
				_, err = r.target(t.Context(), gate.Operation{})
			}
			return err
		}
	}
	onEachStore(t, policy, func(r *rig) {
		r.tally(r.race(begin("read")), map[string]int{"": 100})
		same(r, "tasks", len(r.logged(audit.TaskStarted)), 1)
		r.advance(2 * time.Hour)
		r.tally(r.race(begin("send")), map[string]int{runtime.CapabilityRemoved: 100})
		same(r, "tasks", len(r.logged(audit.TaskStarted)), 2)
	})
}

func TestARunnersFactCountsOnlyInItsOwnConversation(t *testing.T) {
	policy := `
facts:
  customer: {keep: first, type: {type: string}, from: [{actions: [look], value: result}]}
  seen: {keep: all, type: {type: string}, from: [{actions: [look], value: result}]}
  owners: {keep: latest, type: {type: string}, from: [{actions: [look], key: args.id, value: result}]}
tasks: {chat: {ttl: PT1H, agents: ["*"], ceiling: {all: {actions: ["*"]}}}}
actions:
  look: {decision: allow}
` + probes(map[string]string{
		"first": `facts.customer == args.id`, "member": `args.id in facts.seen`, "entry": `facts.owners["A"] == args.id`, "whole": `facts.seen.exists(s, s.startsWith("an"))`,
	})
	onEachStore(t, policy, func(r *rig) {
		runner := r.Runner(ann, gate.RunnerRules{Template: "chat"})
		look := func(reason string, runner *gate.Runner, conversation, result string) {
			t.Helper()
			permit, err := runner.Begin(r.ctx, &gate.RunnerCall{Action: "look", Arguments: map[string]any{"id": "A"}, Conversation: conversation})
			if r.expect(err, reason); err == nil {
				r.runs.Add(1)
				r.expect(runner.Finish(r.ctx, permit.ID, gate.Committed, result), "")
			}
		}
		// The opposite of a probe never passes, so a new conversation escapes no rule that a fact tightens.
		expect := func(reason, conversation string, probes ...string) {
			t.Helper()
			for _, probe := range probes {
				call := &gate.RunnerCall{Action: "is_" + probe, Arguments: map[string]any{"id": "ann"}, Conversation: conversation, DryRun: true}
				r.expect(errorOf(runner.Begin(r.ctx, call)), reason)
				call.Action = "not_" + probe
				r.expect(errorOf(runner.Begin(r.ctx, call)), runtime.NoMatchingRule)
			}
		}
		all := []string{"first", "member", "entry", "whole"}
		look(runtime.InvalidRequest, runner, "", "ann")
		look("", runner, marker, "ann")
		expect("", marker, all...)
		expect(runtime.NoMatchingRule, "other", all...)
		expect(runtime.NoMatchingRule, "", all...)

		// Those that give the same value all know it, up to a limit.
		for i := range memory.MaxConversations {
			expect("", marker, all...)
			look("", runner, strconv.Itoa(i), "ann")
			expect("", strconv.Itoa(i), all...)
		}
		expect(runtime.NoMatchingRule, marker, all...)

		// In a task of its own, this one's first customer would be bo.
		look("", runner, "other", "bo")
		expect(runtime.NoMatchingRule, "other", "first", "member", "whole")
		look("", runner, "other", "ann")
		expect("", "other", "member", "entry", "whole")
		expect(runtime.NoMatchingRule, "other", "first")
		expect("", "1", "first", "member")

		// Nor is the runner believed by others in its task. What they give counts in every conversation.
		executor := gate.Principal{Agent: "bob", Task: r.last(audit.TaskStarted).Graph}
		r.knows(unknown, executor, "member", "ann")
		r.gives(executor, ask("look", "id", "A"), "ann")
		look("", runner, "other", "ann")
		expect("", marker, "first", "member", "entry")

		// A task that the credential names is one conversation.
		who := r.start("chat")
		look("", r.Runner(who, gate.RunnerRules{}), "", "ann")
		r.knows(yes, who, "first", "ann")
	})
}
