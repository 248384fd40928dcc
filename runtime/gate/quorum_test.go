package gate_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

const quorums = `actions:
  one: {decision: approve}
  other: {decision: approve, exclude_requester: true}
  two: {decision: approve, approvals_required: 2}
  pair: {decision: approve, approvals_required: 2, approvers: [u1, kim]}
  any: {decision: approve, approvals_required: 2, approvers: ["*"]}
`

// person is a verified user who answers through the agent "console".
func (r *rig) person(name string) *gate.Approver {
	return r.Approver(gate.Actor{Name: name, Verified: true}, gate.HeldBy(gate.Principal{Agent: "console", User: name}))
}

func TestTwoDifferentPeopleMustApprove(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		waiting := r.call(gate.ApprovalRequired, ann, ask("two"))
		id := waiting.Approval
		same(r, "progress", waiting.Progress, "0 of 2")
		r.expect(r.person("kim").Approve(r.ctx, id), "")
		r.restart()
		through := func(name string, who gate.Principal) *gate.Approver {
			return r.Approver(gate.Actor{Name: name, Verified: true}, gate.HeldBy(who))
		}
		r.expect(r.person("kim").Approve(r.ctx, id), gate.AlreadyApproved)
		r.expect(r.person("KIM ").Approve(r.ctx, id), gate.AlreadyApproved)
		r.expect(through("kim", gate.Principal{Agent: "phone", User: "kim"}).Approve(r.ctx, id), gate.AlreadyApproved)
		r.expect(through("phone", gate.Principal{Agent: "phone"}).Approve(r.ctx, id), gate.UnverifiedApprover)
		r.expect(r.Approver(gate.Actor{Name: "lee"}).Approve(r.ctx, id), gate.UnverifiedApprover)
		r.expect(r.person("U1").Approve(r.ctx, id), gate.OwnRequest)
		r.expect(through("lee", gate.Principal{Agent: "ann", User: "lee"}).Approve(r.ctx, id), gate.OwnCall)
		waiting = r.call(gate.ApprovalRequired, ann, ask("two"))
		same(r, "shown", strings.Contains(waiting.Message(gate.Wording{}), id+", which has 1 of 2 approvals\n"), true)
		same(r, "listed", r.pending()[0].Progress, "1 of 2")

		r.expect(r.person("lee").Approve(r.ctx, id), "")
		r.call("", ann, ask("two"))
		answers := r.logged(audit.ApprovalGranted)
		same(r, "logged", len(answers), 2)
		same(r, "by", answers[0].By.Name+" "+answers[1].By.Name, "kim lee")
	})
}

func TestAPersonWithSeveralNamesCountsOnce(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		byEmail := func(name string) *gate.Approver {
			return r.Approver(gate.Actor{Name: name + "@example.com", Verified: true}, gate.AlsoKnownAs(name))
		}
		for n, c := range [][2]*gate.Approver{{r.person("kim"), byEmail("kim")}, {byEmail("kim"), r.person("kim")}} {
			id := r.call(gate.ApprovalRequired, ann, ask("two", "n", n)).Approval
			r.expect(byEmail("u1").Approve(r.ctx, id), gate.OwnRequest)
			r.expect(c[0].Approve(r.ctx, id), "")
			r.expect(c[1].Approve(r.ctx, id), gate.AlreadyApproved)
			r.expect(byEmail("lee").Approve(r.ctx, id), "")
			r.call("", ann, ask("two", "n", n))
		}
	})
}

func TestAnIdentityWithNoUserNeverCounts(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		id := r.call(gate.ApprovalRequired, ann, ask("any")).Approval
		r.expect(r.person("kim").Approve(r.ctx, id), "")
		phone := r.Approver(gate.Actor{Name: "kims-phone", Verified: true}, gate.HeldBy(gate.Principal{Agent: "kims-phone"}))
		r.expect(phone.Approve(r.ctx, id), gate.UnverifiedApprover)
	})
}

func TestTheModelIsToldWhereSeveralPeopleCanAnswer(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		r.expect(r.AnnounceConsole(r.ctx, "https://gate.example/", false), "")
		waiting := r.call(gate.ApprovalRequired, ann, ask("two"))
		same(r, "link", strings.HasSuffix(waiting.Message(gate.Wording{}), " at https://gate.example/"+waiting.Approval), true)
	})
}

func TestOneRejectionEndsARequest(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		id := r.call(gate.ApprovalRequired, ann, ask("two")).Approval
		r.expect(r.person("kim").Approve(r.ctx, id), "")
		r.expect(r.Approver(gate.Actor{Name: "lee"}).Reject(r.ctx, id), "")
		r.expect(r.person("max").Approve(r.ctx, id), gate.ApprovalClosed)
		r.call(gate.ApprovalRejected, ann, ask("two"))
	})
}

func TestTheRequesterCanBeExcluded(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		r.expect(r.person("u1").Approve(r.ctx, r.call(gate.ApprovalRequired, ann, ask("one")).Approval), "")
		id := r.call(gate.ApprovalRequired, ann, ask("other")).Approval
		r.expect(r.person("u1").Approve(r.ctx, id), gate.OwnRequest)
		r.expect(r.person("kim").Approve(r.ctx, id), "")
		r.call("", ann, ask("other"))

		same(r, "with no user", r.call(gate.ApprovalRequired, gate.Principal{Agent: "ann"}, ask("other")).Progress, "0 of 2")
		r.call(gate.NotAnApprover, ann, ask("pair"))
		r.call(gate.ApprovalRequired, gate.Principal{Agent: "ann", User: "u2"}, ask("pair"))
	})
}

func TestADelegatorIsARequester(t *testing.T) {
	const policy = `actions: {doc.read: {decision: approve, exclude_requester: true}}
authority:
  grants: [{id: root, subject: {agent: ann}, actions: [doc.read], delegable: true, expires_at: 2031-01-05T00:00:00Z}]`
	onEachStore(t, policy, func(r *rig) {
		grant := share("bob")
		grant.Resources, grant.Subject.User = nil, "u2"
		r.delegate("", ann, "root", grant)
		id := r.call(gate.ApprovalRequired, gate.Principal{Agent: "bob", User: "u2"}, ask("doc.read", "n", 1)).Approval
		r.expect(r.person("u1").Approve(r.ctx, id), gate.OwnRequest)
		r.expect(r.person("kim").Approve(r.ctx, id), "")
	})
}

func TestNoAnswerInTheClientCountsForAQuorum(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		runner := r.Runner(ann, gate.RunnerRules{MayAsk: true})
		r.unrun++ // the runner runs "one" itself
		for _, c := range [][3]string{{"one", "", ""}, {"other", gate.ApprovalRequired, gate.NotAnApprover}, {"two", gate.ApprovalRequired, gate.NotAnApprover}} {
			_, err := runner.Begin(r.ctx, &gate.RunnerCall{Action: c[0], Hook: &gate.RunnerHook{ID: c[0], CanAsk: true}})
			r.expect(err, c[1])
			id := r.call(gate.ApprovalRequired, ann, ask(c[0])).Approval
			r.expect(sure(runner.ClientUser(r.ctx)).Approve(r.ctx, id), c[2])
		}
	})
}

func TestACallNeedsTheHighestQuorumOfItsParts(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		parts := gate.WithParts(gate.Part{Request: ask("two"), Text: "a"}, gate.Part{Request: ask("other"), Text: "b"})
		same(r, "progress", r.call(gate.ApprovalRequired, ann, ask("one"), parts).Progress, "0 of 2")
	})
}

func TestAStricterQuorumAppliesToAnOpenRequest(t *testing.T) {
	with := func(keys string) string { return "actions: {pay: {decision: approve, " + keys + "}}" }
	onEachStore(t, with("approvals_required: 1"), func(r *rig) {
		for i, c := range []struct{ before, after, people, progress string }{
			{"approvals_required: 1", "approvals_required: 2", "", "0 of 2"},
			{"approvals_required: 1", "exclude_requester: true", "u1", "0 of 1"},
			{"approvals_required: 2", "approvals_required: 3", "kim lee", "0 of 3"},
			{"approvals_required: 2", "approvals_required: 2, approvers: [lee, max]", "kim lee", "0 of 2"},
			{"approvals_required: 2", "approvals_required: 2, approvers: [kim, lee]", "kim lee", ""},
		} {
			r.reload(with(c.before))
			id := r.call(gate.ApprovalRequired, ann, ask("pay", "n", i)).Approval
			r.reload(with(c.after))
			for name := range strings.FieldsSeq(c.people) {
				r.expect(r.person(name).Approve(r.ctx, id), "")
			}
			if c.progress == "" {
				r.call("", ann, ask("pay", "n", i))
			} else {
				same(r, c.after, r.call(gate.ApprovalRequired, ann, ask("pay", "n", i)).Progress, c.progress)
			}
		}
	})
}

func TestConcurrentAnswersAreEachCountedOnce(t *testing.T) {
	onEachStore(t, quorums, func(r *rig) {
		id := r.call(gate.ApprovalRequired, ann, ask("two")).Approval
		r.tally(r.race(func(r *rig, _ int) error { return r.person("kim").Approve(r.ctx, id) }), map[string]int{"": 1, gate.AlreadyApproved: 99})
		id = r.call(gate.ApprovalRequired, bob, ask("two")).Approval
		r.tally(r.race(func(r *rig, i int) error { return r.person("p"+strconv.Itoa(i)).Approve(r.ctx, id) }), map[string]int{"": 2, gate.ApprovalClosed: 98})
		r.call("", bob, ask("two"))
	})
}
