package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/model"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// A term that the model has no place for must not be mistaken for one that it has.
func TestOtherRootsAndComputedStepsAreOpaque(t *testing.T) {
	key := expr.Literal{Value: value.OfString("k")}
	noArgumentK := &expr.Expr{Op: expr.Has, Left: expr.Arg("k")}
	for term, want := range map[expr.Term]logic.Outcome{
		expr.Arg("k"):                             logic.Impossible,
		expr.Select(expr.Root("facts"), key):      logic.Found,
		expr.Select(expr.Args, expr.Arg("other")): logic.Found,
	} {
		v := model.NewSpace(logic.NewBudget(1e6)).AnySchema()
		if _, got := v.Find(func() []*logic.Formula {
			return []*logic.Formula{v.Holds(&expr.Expr{Op: expr.Eq, Left: term, Right: key}), v.Fails(noArgumentK)}
		}, nil); got != want {
			t.Errorf(`%s == "k" without args.k: got outcome %d, want %d`, term, got, want)
		}
	}
}

// The first release missed this warning. It is true, which its request shows.
func TestUnboundedBelowIsFoundAfterALongCondition(t *testing.T) {
	long := "args.n == 1"
	for i := range 3000 {
		long += fmt.Sprintf(" && args.a%d == 1", i)
	}
	policy := "schema: ctrlc.policy/v1\nactions: {a: {rules: [{when: " + long + ", decision: allow}, {when: args.x < 5, decision: allow}]}}"
	found := compileText(policy, compiler.Options{}).Diagnostics
	if !slices.ContainsFunc(found, func(d diag.Diagnostic) bool { return d.Code == fault.UnboundedBelow }) {
		t.Errorf("got %+v", found)
	}
}

func TestUnboundedBelowShowsARequestThatIsAllowed(t *testing.T) {
	const policy = `
schema: ctrlc.policy/v1
actions:
  a:
    rules:
      - {when: '(0 in args.l && args.n > 3 || args.l.exists(x, x <= 0) || 3 in args.l) && hasSegment(args.p, "a")', decision: approve}
      - {when: 'args.l[1] < 3', decision: allow}
`
	found := compileText(policy, compiler.Options{}).Diagnostics
	if len(found) != 1 || found[0].Code != fault.UnboundedBelow {
		t.Fatalf("got %+v", found)
	}
	if d := mustLoad(t, policy).replay(found[0].Request); d.Verdict != runtime.Allow {
		t.Errorf("%s gets %s", found[0].Request, d.Reason)
	}
}
