package gate_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// The guards word a refusal themselves only when no server can, and must then say the same.
func TestTheGuardsGiveTheGatesAdvice(t *testing.T) {
	for _, path := range []string{"../guard/typescript/src/refusal.ts", "../guard/python/ctrlc_guard/_refusal.py"} {
		source := string(sure(os.ReadFile(path)))
		for _, r := range []gate.Refusal{{Reason: gate.GateUnavailable}, {Reason: runtime.InvalidRequest}, {Ran: true}} {
			if !strings.Contains(source, r.Advice()) {
				t.Errorf("%s lacks %q", path, r.Advice())
			}
		}
	}
}

func TestACallThatStaysOpenSaysWhoMustApprove(t *testing.T) {
	wording := gate.Wording{Advice: gate.AdviceKeptOpen, IsLocal: true, HowToApprove: func(id string) string { return "approve " + id }}
	for progress, want := range map[string]string{
		"":       "ctrlc: waiting for approval apr_1\nThe call stays open for an answer.\napprove apr_1",
		"0 of 2": "ctrlc: waiting for approval apr_1, which has 0 of 2 approvals\nThe call stays open for an answer. People other than the requester must sign in to the gate and approve it.",
	} {
		r := gate.Refusal{Reason: gate.ApprovalRequired, Approval: "apr_1", Progress: progress}
		if got := r.Message(wording); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
