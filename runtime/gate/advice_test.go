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
