package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

const observing = "mode: observe\n"

// observed checks that a call runs, and what the log says would have become of it.
func (r *rig) observed(verdict runtime.Verdict, reason string, who gate.Principal, request runtime.Request, options ...gate.Option) {
	r.t.Helper()
	r.call("", who, request, options...)
	same(r, "would have", *r.last(audit.Permit).WouldHave, audit.WouldHave{Decision: verdict, Reason: reason})
}

func TestObservingRunsAndRecords(t *testing.T) {
	onEachStore(t, observing+shop, func(r *rig) {
		r.observed(runtime.Allow, "rule[0]", ann, pay(1, 100))
		r.observed(runtime.Approve, "decision", ann, ask("send"))
		r.observed(runtime.Deny, "decision", ann, ask("wipe"))
		r.observed(runtime.Deny, runtime.UnknownAction, ann, ask("other"))
		r.observed(runtime.Deny, runtime.UnregisteredTarget, ann, ask("look"), gate.WithResource(marker))
		r.observed(runtime.Deny, runtime.InvalidArguments, ann, ask("pay", "id", 2))
		r.observed(runtime.Deny, gate.BudgetExhausted, ann, pay(3, 901))
		same(r, "pending", len(r.pending()), 0)

		// A repeat that fails must not free the key of the call that took it.
		_, _ = r.Gate().Execute(r.ctx, ann, pay(1, 100), r.failing(gate.NotExecuted(nil)))
		r.observed(runtime.Deny, gate.DuplicateEffect, ann, pay(1, 100))

		r.call(runtime.NoPrincipal, gate.Principal{}, ask("look"))
		r.call(runtime.PrincipalExpired, gate.Principal{Agent: "ann", ExpiresAt: epoch.Add(-tick)}, ask("look"))
		r.call(runtime.InvalidRequest, ann, ask("look", "a", "\xff"))
		r.call(runtime.ResourceError, ann, pay("..", 1))

		r.reload(shop)
		r.call(gate.DuplicateEffect, ann, pay(3, 1)) // it did happen
		r.call(gate.BudgetExhausted, ann, pay(4, 901))
		r.call(gate.ApprovalRequired, ann, pay(4, 900)) // only the first call was charged
	})
}

func TestObservingSpendsNoAuthorization(t *testing.T) {
	onEachStore(t, guarded, func(r *rig) {
		request := ask("wire", "n", 11)
		e := gate.WithException(r.exception(ann, request, "cap"))
		r.approve(ann, request, e)
		r.restartWith(observing + guarded)
		r.observed(runtime.Approve, "decision", ann, request, e)
		r.observed(runtime.Deny, runtime.InvariantViolated, ann, request)
		r.reload(guarded)
		r.call("", ann, request, e)
	})
}

func TestObservedTasksStillNarrow(t *testing.T) {
	onEachStore(t, observing+office, func(r *rig) {
		who := r.start("work")
		r.observed(runtime.Deny, runtime.NoAuthority, gate.Principal{Agent: "ann", Task: who.Task}, ask("read"))
		r.observed(runtime.Deny, runtime.CapabilityRemoved, who, mail)
		r.observed(runtime.Deny, runtime.NoTask, ann, ask("read"))
		r.advance(2 * time.Hour)
		r.expect(r.Dispatcher(staff).End(r.ctx, r.start("work").Task), "")
		for _, id := range []string{who.Task, r.last(audit.TaskEnded).Graph, marker} {
			who.Task = id
			p := r.propose(who, ask("read"))
			same(r, "would have", p.WouldHave.Decision, runtime.Deny)
			r.redeem("", p, who)
			r.report("", p, gate.Committed)
		}
	})
}

func TestObservingRefusesAWidenedDelegation(t *testing.T) {
	onEachStore(t, observing+team, func(r *rig) {
		id := r.delegate("", ann, "root", share("bob"))
		r.reload(observing + strings.Replace(team, "n_lte: 100", "n_lte: 10", 1))
		r.call(runtime.AuthorityEscalation, bob, readDoc(1))
		r.reload(observing + strings.Replace(team, "delegable: true", "delegable: false", 1))
		r.observed(runtime.Deny, runtime.AuthorityEscalation, bob, readDoc(1))
		r.reload(observing + team)
		r.expect(r.Operator(staff).Revoke(r.ctx, id), "")
		r.redeem("", r.propose(bob, readDoc(1)), bob)
		same(r, "would have", r.last(audit.Permit).WouldHave.Reason, runtime.AuthorityRevoked)
	})
}

func TestObservingAsksAnalyzers(t *testing.T) {
	onEachStore(t, observing+scanned, func(r *rig) {
		r.analyzing(func(gate.Operation) (runtime.Analysis, error) { return runtime.Violated, nil }).
			observed(runtime.Deny, runtime.InvariantViolated, ann, ask("say"))
		same(r, "reason", r.last(audit.Permit).Reason, "observe")
	})
}

func TestAnObservedCallThatWasAllowedRestsOnItsGrant(t *testing.T) {
	onEachStore(t, observing+team, func(r *rig) {
		p := r.propose(ann, readDoc(1))
		r.expect(r.Operator(staff).Revoke(r.ctx, "root"), "")
		r.redeem(runtime.AuthorityRevoked, p, ann)
	})
}

const oneObserved = `
observe: [wiki]
actions:
  wiki.drop: {decision: deny}
  wiki.exec: {decision: deny, shell: script}
  shell.run: {decision: deny}
  mail.send: {decision: allow}
  mail.wipe: {decision: deny}
`

const oneObservedInTasks = oneObserved + `
tasks:
  work:
    ttl: PT1H
    agents: [ann]
    ceiling: {mail: {actions: ["mail.*"]}}
    events:
      read: {after: {actions: [wiki.search]}, remove: [mail]}
`

func TestOneServerIsObserved(t *testing.T) {
	onEachStore(t, oneObserved, func(r *rig) {
		r.observed(runtime.Deny, "decision", ann, ask("wiki.drop"))
		r.observed(runtime.Deny, runtime.UnknownAction, ann, ask("wiki.search"))
		r.call("", ann, ask("mail.send"))
		r.call("decision", ann, ask("mail.wipe"))
		for _, other := range []string{"wiki", "wikis.search", "Wiki.search", "wiki.admin.drop", "my.wiki.search", "mcp.wiki.other"} {
			r.call(runtime.UnknownAction, ann, ask(other))
		}
		r.call("decision", ann, ask("wiki.exec", "script", "ls"))
		r.observed(runtime.Deny, "decision", ann, ask("wiki.drop"), gate.WithParts(gate.Part{Request: ask("wiki.search")}))
		r.call("decision", ann, ask("wiki.drop"), gate.WithParts(gate.Part{Request: ask("mail.send")}))
		r.call("decision", ann, ask("mail.send"), gate.WithParts(gate.Part{Request: ask("wiki.drop")}))
		offered := sure(r.Gate().Offers(r.ctx, ann, []string{"wiki.search", "mail.wipe", "mail.send", "wiki.drop"}))
		same(r, "offered", strings.Join(offered, " "), "wiki.search mail.send wiki.drop")

		for action, isObserved := range map[string]bool{"wiki.drop": true, "mail.send": false} {
			call := gate.HookCall{ID: action, IsUnique: true, Parts: []gate.Part{{Request: ask(action)}}}
			for range 2 { // the second is a repeat
				same(r, action, sure(r.Hook(staff).Before(r.ctx, ann, call)).Observing, isObserved)
			}
			r.unrun++
		}
		r.call(gate.ProtectedFile, ann, ask("wiki.search", "path", "/srv/policy.bundle"))
		sure(r.Operator(staff).Suspend(r.ctx, "ann", ""))
		r.call(gate.AgentSuspended, ann, ask("wiki.search"))
	}, func(c *gate.Config) { c.OwnFiles = []string{"/srv/policy.bundle"} })
}

func TestObservedServerNarrowsTheTask(t *testing.T) {
	onEachStore(t, oneObservedInTasks, func(r *rig) {
		who := r.start("work")
		r.call("", who, ask("mail.send"))
		r.observed(runtime.Deny, runtime.OutsideCeiling, who, ask("wiki.search"))
		r.call(runtime.CapabilityRemoved, who, ask("mail.send"))

		// With no task to narrow, the call is enforced.
		r.call(runtime.NoTask, ann, ask("wiki.search"))
		ended := r.start("work")
		r.expect(r.Dispatcher(staff).End(r.ctx, ended.Task), "")
		r.call(runtime.TaskInvalid, ended, ask("wiki.search"))
		r.advance(2 * time.Hour)
		r.call(runtime.TaskExpired, who, ask("wiki.search"))
		same(r, "offered", len(sure(r.Gate().Offers(r.ctx, who, []string{"wiki.search"}))), 0)
	})
}

func TestReloadToObserveAServerNeedsTrust(t *testing.T) {
	onEachStore(t, oneObserved, func(r *rig) {
		r.expect(r.Swap(r.ctx, bundleOf(strings.Replace(oneObserved, "[wiki]", "[wiki, mail]", 1))), gate.BundleRefused)
		r.call("decision", ann, ask("mail.wipe"))
		r.reload(strings.Replace(oneObserved, "observe: [wiki]", "", 1))
		r.call("decision", ann, ask("wiki.drop"))
	})
}

func TestBudgetsHoldBesideAnObservedServer(t *testing.T) {
	onEachStore(t, `
observe: [wiki]
actions:
  wiki.put: {decision: allow}
  mail.send: {decision: allow}
budgets:
  writes: {actions: [wiki.put, mail.send], per: all, limit: 2, window: PT1H}
`, func(r *rig) {
		r.call("", ann, ask("mail.send"))
		r.observed(runtime.Allow, "decision", ann, ask("wiki.put"))
		r.call(gate.BudgetExhausted, ann, ask("mail.send"))
		r.observed(runtime.Deny, gate.BudgetExhausted, ann, ask("wiki.put"))
	})
}

var observedAddressBook = `
observe: [wiki]
facts:
  contacts: {keep: all, type: {type: string}, from: [{actions: ["wiki.*"], value: result}]}
  owner: {keep: latest, type: {type: string}, from: [{actions: [wiki.owner], value: result}]}
tasks:
  chat: {ttl: PT1H, agents: ["*"], ceiling: {all: {actions: ["**"]}}}
actions:
  wiki.owner: {rules: [{when: args.book == "staff", decision: allow}]}
  wiki.add: {decision: approve}
  wiki.team: {rules: [{when: facts.owner == "bo", decision: allow}]}
` + probes(map[string]string{"contact": `args.id in facts.contacts`, "owner": `facts.owner == args.id`})

func TestAnObservedCallGivesFactsOnlyIfItWasAllowed(t *testing.T) {
	onEachStore(t, observedAddressBook, func(r *rig) {
		for _, request := range []runtime.Request{ask("wiki.owner", "book", "public"), ask("wiki.add"), ask("wiki.undeclared")} {
			who := r.start("chat")
			r.gives(who, ask("wiki.owner", "book", "staff"), "bo")
			r.knows(yes, who, "owner", "bo")
			r.gives(who, request, "eve")
			r.knows(yes, who, "contact", "bo")
			r.knows(unknown, who, "contact", "eve") // it did run, so a rule that forbids what was seen must not pass either
			if request.Action == "wiki.owner" {
				r.knows(unknown, who, "owner", "eve")
			}
		}

		// Nor may it give them once what allowed it has changed.
		who := r.start("chat")
		r.gives(who, ask("wiki.owner", "book", "staff"), "bo")
		p := r.propose(who, ask("wiki.team"))
		r.gives(who, ask("wiki.owner", "book", "staff"), "cy")
		r.redeem(gate.StaleFact, p, who)
	})
}

func TestEnforcingTrustsNoFactThatAForbiddenCallGave(t *testing.T) {
	enforced := strings.Replace(observedAddressBook, "observe: [wiki]", "", 1)
	onEachStore(t, observing+enforced, func(r *rig) {
		allowed, denied, held, stale := r.start("chat"), r.start("chat"), r.start("chat"), r.start("chat")
		r.gives(allowed, ask("wiki.owner", "book", "staff"), "eve")
		r.gives(denied, ask("wiki.owner", "book", "public"), "eve")
		r.gives(held, ask("wiki.add"), "eve")
		r.gives(stale, ask("wiki.owner", "book", "staff"), "bo")
		p := r.propose(stale, ask("wiki.team"))
		r.gives(stale, ask("wiki.owner", "book", "staff"), "cy")
		r.redeem(gate.StaleFact, p, stale)

		r.reload(enforced)
		r.knows(yes, allowed, "contact", "eve")
		r.knows(unknown, denied, "contact", "eve")
		r.knows(unknown, denied, "owner", "eve")
		r.knows(unknown, held, "contact", "eve")
	})
}
