package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func TestTheAgentIsToldWhyACallWasRejected(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		id := r.call(gate.ApprovalRequired, ann, ask("send")).Approval
		for _, bad := range []string{"a\x00", "\xff", strings.Repeat("a", 1<<16)} {
			r.expect(r.Approver(staff).RejectWithReason(r.ctx, id, bad), runtime.InvalidRequest)
		}
		r.expect(r.Approver(staff).RejectWithReason(r.ctx, id, " ask\x1b legal "), "")
		same(r, "logged", r.last(audit.ApprovalRejected).Note, "ask\x1b legal")
		refusal := r.call(gate.ApprovalRejected, ann, ask("send"))
		same(r, "told", strings.Contains(refusal.Message(gate.Wording{}), `: the approver said "ask\x1b legal"`), true)
	})
}

func TestARefusalLinksToAConsoleThatIsRunning(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		other := r.another()
		linksTo := func(want string) {
			refusal := r.call(gate.ApprovalRequired, ann, ask("send"))
			if want != "" {
				want += refusal.Approval
			}
			same(r, "link", refusal.Link, want)
			same(r, "advice", strings.HasSuffix(refusal.Message(gate.Wording{}), " at "+want), want != "")
		}
		linksTo("")
		r.expect(other.AnnounceConsole(r.ctx, "mine/", true), "")
		linksTo("mine/")
		r.expect(other.WithdrawConsole(r.ctx, "mine/"), "")
		linksTo("")
		r.expect(other.AnnounceConsole(r.ctx, "ours/", false), "")
		r.expect(other.AnnounceConsole(r.ctx, "mine/", true), "")
		r.expect(other.WithdrawConsole(r.ctx, "mine/"), "")
		linksTo("ours/")
		r.advance(gate.ConsoleLease + tick)
		linksTo("")
	})
}

func TestTheQueueComesInPages(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		for n := range 3 {
			r.call(gate.ApprovalRequired, ann, ask("send", "n", n))
		}
		r.approve(ann, ask("send"))
		all, first := r.pending(), sure(r.Approver(staff).Queue(r.ctx, time.Time{}, "", 2))
		same(r, "first", [...]any{len(first.Requests), first.Total, first.HasMore}, [...]any{2, 3, true})
		rest := sure(r.Approver(staff).Queue(r.ctx, all[1].ExpiresAt, all[1].ID, 2))
		same(r, "rest", [...]any{rest.Requests[0].ID, rest.Total, rest.HasMore}, [...]any{all[2].ID, 3, false})
		r.advance(time.Hour)
		same(r, "expired", sure(r.Approver(staff).Queue(r.ctx, time.Time{}, "", 2)).Total, 0)
	})
}

func TestEveryHostSeesASignOut(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		other := r.another()
		for want := range int64(3) {
			n, err := other.SignOuts(r.ctx, "kim")
			r.expect(err, "")
			same(r, "sign-outs", n, want)
			r.expect(r.SignOut(r.ctx, "kim"), "")
			r.expect(r.SignOut(r.ctx, "lee"), "")
		}
	})
}
