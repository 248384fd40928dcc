package analysis_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/model"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// judge gets the truth of conditions from the evaluator's verdicts, so that no code of the
// analysis takes part.
type judge struct{ *decider }

// newJudge takes conditions on the arguments of the policy's action t.x.
func newJudge(t *testing.T, policy object, conditions ...string) judge {
	t.Helper()
	actions := object{"t.read": object{"decision": "allow"}}
	for i, condition := range conditions {
		action := maps.Clone(policy["actions"].(object)["t.x"].(object))
		action["rules"] = list{object{"when": condition, "decision": "allow"}, object{"when": "!(" + condition + ")", "decision": "approve"}}
		actions["t."+strconv.Itoa(i)] = action
	}
	task := object{"ttl": "PT1H", "agents": list{"*"}, "ceiling": object{"all": object{"actions": list{"t.*"}}}}
	return judge{mustLoad(t, toJSON(t, object{"schema": "ctrlc.policy/v1", "facts": factDeclarations(), "actions": actions, "tasks": object{"job": task}}))}
}

func (j judge) condition(i int) *expr.Expr {
	return j.Program().Action("t." + strconv.Itoa(i)).Rules[0].When
}

func (j judge) truth(i int, c call) expr.Truth {
	c.Action, c.Task = "t."+strconv.Itoa(i), &runtime.Task{Template: "job", State: lang.Baseline}
	return map[runtime.Verdict]expr.Truth{runtime.Allow: expr.True, runtime.Approve: expr.False, runtime.Deny: expr.Unknown}[j.decide(c).Verdict]
}

func TestModelHoldsEveryRealRequestWithFacts(t *testing.T) {
	seen := tally{}
	for seed := range seeds() {
		g := newGenerator(seed, false)
		tests := g.factTests()
		policy := g.factPolicy(tests)
		j, task := newJudge(t, policy, tests...), &mustLoad(t, toJSON(t, policy)).Program().Tasks[0].Template
		space := model.NewSpace(logic.NewBudget(1e9))
		v := space.View(model.NewPolicy(j.Program(), loaded(j.Bundle)), j.Program().Action("t.0"), 0)
		holds, fails := make([]*logic.Formula, len(tests)), make([]*logic.Formula, len(tests))
		var valid *logic.Formula
		facts, _ := space.Build(func() {
			for i := range tests {
				holds[i], fails[i] = v.Holds(j.condition(i)), v.Fails(j.condition(i))
			}
			valid = v.Arguments(model.Required)
		})
		for range 40 {
			c := g.factCall(task)
			args, _ := value.Of(c.Arguments)
			if !v.Action.Arguments.Accepts(args) {
				continue
			}
			var goals []*logic.Formula
			for i := range tests {
				truth := j.truth(i, c)
				if got := v.Truth(&model.Request{Arguments: args, Context: c.Context}, j.condition(i)); got != truth {
					t.Fatalf("seed %d: %s is %s, not %s, for %s", seed, tests[i], truth, got, toJSON(t, c))
				}
				goals = append(goals, logic.Iff(holds[i], logic.Bool(truth == expr.True)), logic.Iff(fails[i], logic.Bool(truth == expr.False)))
				seen[truth.String()]++
			}
			if logic.NewBudget(1e6).Search(append(goals, valid, facts), nil) == logic.Impossible {
				t.Fatalf("seed %d: the model lacks %s\n%s", seed, toJSON(t, c), j.text)
			}
		}
	}
	seen.require(t, 2000, "true", "false", "unknown")
}

// callOf reads the request of a finding.
func callOf(t *testing.T, line []byte) call {
	t.Helper()
	var r struct {
		Action    string
		Arguments object
		Context   runtime.Context
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	if err := decoder.Decode(&r); err != nil {
		t.Fatal(err)
	}
	if r.Context.Now.IsZero() {
		r.Context.Now = time.Now()
	}
	return call{runtime.Request{Action: r.Action, Arguments: r.Arguments}, r.Context}
}

// canReach reports whether some sequence of the fired events, with none left out, leads to a task's state.
func canReach(t *lang.TaskTemplate, task *runtime.Task, state string, done []string, depth int) bool {
	if state == task.State && len(done) == len(task.Fired) {
		return true
	}
	return depth > 0 && slices.ContainsFunc(task.Fired, func(event string) bool {
		next, _ := t.Next(state, event)
		return canReach(t, task, next, lang.Set(append(slices.Clone(done), event)), depth-1)
	})
}

func TestProofsAboutFactsAndEventsAreTrue(t *testing.T) {
	seen := tally{}
	for seed := range 3 * seeds() {
		g := newGenerator(seed, false)
		tests := g.factTests()
		policy := g.factPolicy(tests)
		d, j := mustLoad(t, toJSON(t, policy)), newJudge(t, policy, g.factCondition(tests))
		task := &d.Program().Tasks[0].Template
		property := lang.Property{Name: "claim", AtLeast: pick(g, lang.Approve, lang.Approve, lang.Deny), Task: "job"}
		property.Actions, property.When = []string{"t.x"}, j.condition(0)
		if example := g.factCall(task).Task; g.oneIn(4) {
			property.State = example.State
		} else if len(example.Fired) > 0 {
			property.Fired = example.Fired[:min(len(example.Fired), 2)]
		}
		violates := func(c call) bool {
			return property.AtLeast.StricterThan(d.decide(c).Verdict) && j.truth(0, c) == expr.True && cmp.Or(property.State, c.Task.State) == c.Task.State &&
				!slices.ContainsFunc(property.Fired, func(event string) bool { return !slices.Contains(c.Task.Fired, event) })
		}
		findings := slices.DeleteFunc(check(d.Bundle, property), func(f *lang.Finding) bool { return f.Warning || f.At[0] != "properties" })
		switch {
		case len(findings) == 0:
			seen["proved"]++
			for range callsPerPolicy {
				if c := g.factCall(task); violates(c) {
					t.Fatalf("seed %d: %s is not true of %s\n%s", seed, toJSON(t, property), toJSON(t, c), d.text)
				}
			}
		case findings[0].Code == fault.PropertyViolated:
			seen["violated"]++
			line := findings[0].Request
			if c := callOf(t, line); !violates(c) || d.replay(line).Verdict != d.decide(c).Verdict || !canReach(task, c.Task, task.Initial, nil, len(c.Task.Fired)+2) {
				t.Fatalf("seed %d: %s does not break %s\n%s", seed, line, toJSON(t, property), d.text)
			}
		default:
			seen["unproven"]++
			for range callsPerPolicy {
				if violates(g.factCall(task)) {
					seen["missed"]++
					t.Logf("seed %d: %s has a counterexample that was not found", seed, property.When)
					break
				}
			}
		}
	}
	seen.require(t, 100, "proved", "violated")
	if !testing.Short() && seen["unproven"] > (seen["proved"]+seen["violated"])/30 {
		t.Errorf("%d are unproven", seen["unproven"])
	}
}

func TestWarningsAboutFactsAreTrue(t *testing.T) {
	seen := tally{}
	for seed := range seeds() {
		g := newGenerator(seed, false)
		policy := g.factPolicy(g.factTests())
		d := mustLoad(t, toJSON(t, policy))
		for _, f := range check(d.Bundle) {
			if len(f.At) < 4 || f.At[2] != "rules" || f.Code == fault.RulesUnchecked {
				continue
			}
			seen[string(f.Code)]++
			rule, _ := strconv.Atoi(f.At[3])
			var refutes func(call) bool
			switch when, _ := policy["actions"].(object)["t.x"].(object)["rules"].(list)[rule].(object)["when"].(string); f.Code {
			case fault.DeadRule:
				other := withoutRule(t, policy, rule)
				refutes = func(c call) bool { return d.decide(c).Verdict != other.decide(c).Verdict }
			case fault.UnsatisfiableCondition:
				j := newJudge(t, policy, when)
				refutes = func(c call) bool { return j.truth(0, c) == expr.True }
			default:
				if got := d.replay(f.Request); got.Reason != "rule["+f.At[3]+"]" {
					t.Fatalf("seed %d: %v: %s gets %+v\n%s", seed, f.Err(), f.Request, got, d.text)
				}
				continue
			}
			for range callsPerPolicy {
				if c := g.factCall(&d.Program().Tasks[0].Template); refutes(c) {
					t.Fatalf("seed %d: %v is refuted by %s\n%s", seed, f.Err(), toJSON(t, c), d.text)
				}
			}
		}
	}
	seen.require(t, 5, "dead-rule", "unsatisfiable-condition")
}
