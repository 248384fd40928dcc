package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

// lines repeats a line, with its own number for every "#".
func lines(n int, line string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n")
	}
	return text.String()
}

// Without a schema, the argument may be one path or a list of them.
func TestADeadRuleIsFoundAmongManyPaths(t *testing.T) {
	skipIfShort(t)
	d := compileText("schema: ctrlc.policy/v1\nactions:\n a:\n  rules:\n"+lines(500, "  - {when: {p_under: [/d/#, /e/#]}, decision: allow}")+
		"  - {when: {p_under: [/d/7, /e/7]}, decision: allow}\n"+lines(500, "  - {when: {p_under: [/f/#, /g/#]}, decision: allow}"), compiler.Options{}).Diagnostics
	if len(d) != 1 || d[0].Code != "dead-rule" || !strings.Contains(d[0].Message, "rule[500]") {
		t.Errorf("got %v", d)
	}
}

// The rules seat one more pigeon than there are holes. The last is dead, but no search can show it quickly.
func TestGivingUpOnRulesIsReportedOnce(t *testing.T) {
	for holes, want := range map[int]string{3: "dead-rule", 12: "rules-unchecked"} {
		policy := "schema: ctrlc.policy/v1\nactions:\n a:\n  rules:\n"
		var seated []string
		for a := range holes + 1 {
			seated = append(seated, fmt.Sprintf("p%[1]d_gte: 0, p%[1]d_lt: %[2]d", a, holes))
			for b := range a {
				policy += lines(holes, fmt.Sprintf("  - {when: {p%d_eq: #, p%d_eq: #}, decision: allow}", a, b))
			}
		}
		d := compileText(policy+"  - {when: {"+strings.Join(seated, ", ")+"}, decision: allow}\n", compiler.Options{}).Diagnostics
		if len(d) != 1 || string(d[0].Code) != want {
			t.Errorf("%d holes: got %v", holes, d)
		}
	}
}

func TestAFewDozenTestsOfAListAreSettled(t *testing.T) {
	for _, n := range []int{5, 8, 15} {
		d := compileText("schema: ctrlc.policy/v1\nactions:\n a:\n  rules:\n"+lines(n, `  - {when: "'x#' in args.roles", decision: deny}`)+
			lines(n, `  - {when: "'y#' in args.roles", decision: approve}`)+"  - {decision: allow}\n", compiler.Options{}).Diagnostics
		if len(d) != 0 {
			t.Errorf("%d rules: got %v", 2*n+1, d)
		}
	}
}

func TestARepeatedRuleIsFoundAmongManyTestsOfAList(t *testing.T) {
	policy := "schema: ctrlc.policy/v1\nactions:\n a:\n  rules:\n"
	for i := range 100 {
		policy += fmt.Sprintf("  - {when: \"'x%d' in args.roles\", decision: %s}\n", i, [...]string{"allow", "approve", "deny"}[i%3])
	}
	d := compileText(policy+"  - {when: \"'x3' in args.roles\", decision: allow}\n  - {when: \"'y' in args.roles\", decision: allow}\n", compiler.Options{}).Diagnostics
	if d = diag.Faults(d); len(d) != 1 || d[0].Code != "dead-rule" || !strings.Contains(d[0].Message, "rule[100]") {
		t.Errorf("got %v", d)
	}
}

// The example for the dead rule must not take the steps of the rules after it.
func TestAnUnsatisfiableRuleIsNamedLongAfterADeadOne(t *testing.T) {
	d := compileText("schema: ctrlc.policy/v1\nactions:\n a:\n  rules:\n"+lines(2, "  - {when: {id_eq: first}, decision: allow}")+
		lines(400, `  - {when: "args.s.contains('c#x') && args.s.startsWith('v#')", decision: approve}`)+
		"  - {when: {n_gt: 9, n_lt: 5}, decision: allow}\n", compiler.Options{}).Diagnostics
	if d = diag.Faults(d); len(d) != 2 || d[0].Code != "dead-rule" || d[1].Code != "unsatisfiable-condition" {
		t.Errorf("got %v", d)
	}
}

func TestUnboundedRulesAreFoundLateInALongList(t *testing.T) {
	d := compileText("schema: ctrlc.policy/v1\nactions:\n a:\n  rules:\n  - {when: {id_eq: first, n_lte: 9}, decision: allow}\n"+
		lines(600, "  - {when: {id_eq: c#, n_gte: 0, n_lte: 9}, decision: allow}")+"  - {when: {id_eq: last, n_lte: 9}, decision: allow}\n", compiler.Options{}).Diagnostics
	if len(d) != 2 || d[0].Code != "unbounded-below" || d[1].Code != "unbounded-below" {
		t.Errorf("got %v", d)
	}
}

func TestPropertiesShareTheirSteps(t *testing.T) {
	skipIfShort(t)
	policy := "schema: ctrlc.policy/v1\nactions:\n" + lines(500, " a.n#: {rules: [{when: {n_gte: 0, n_lte: 9}, decision: allow}]}") +
		"properties:\n z: {actions: [a.n0], when: {n_gt: 9}, at_least: deny}\n"
	for n, allProved := range map[int]bool{20: true, 500: false} {
		d := compileText(policy+lines(n, " p#: {actions: ['a.*'], when: {n_gt: 9}, at_least: deny}"), compiler.Options{}).Diagnostics
		if allProved != (len(d) == 0) {
			t.Errorf("%d properties give %d diagnostics", n, len(d))
		}
		for _, one := range d {
			if one.Code != "property-unproven" || strings.HasPrefix(one.Message, `"z"`) {
				t.Errorf("%d properties: %v", n, one)
			}
		}
	}
}

func TestDiffReachesEveryActionWhenEveryGrantChanges(t *testing.T) {
	skipIfShort(t)
	const n = 1000
	policy := "schema: ctrlc.policy/v1\nactions:\n" + lines(n, " a.n#: {decision: allow}") +
		"authority:\n grants:\n" + lines(n, " - {id: g#, subject: {agent: a#}, actions: ['a.*'], constraints: {n_lte: 5}}")
	d := analysis.Diff(mustLoad(t, policy).Bundle, mustLoad(t, strings.ReplaceAll(policy, "n_lte: 5", "n_lte: 6")).Bundle)
	widened := map[string]bool{}
	for _, c := range d.Changes[:d.Count(analysis.Widened)] {
		action, _, _ := strings.Cut(c.Summary, ":")
		widened[action] = true
	}
	if !d.Complete() || len(widened) != n {
		t.Errorf("%d actions widened, %d undecided", len(widened), len(d.Undecided))
	}
}
