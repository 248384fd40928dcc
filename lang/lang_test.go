package lang_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

func TestParseGrant(t *testing.T) {
	g, err := lang.ParseGrant([]byte(`{"subject":{"agent":"a"},"actions":["b","a","b"]}`))
	if err != nil || !slices.Equal(g.Actions, []string{"a", "b"}) {
		t.Fatalf("got %v, %v", g, err)
	}
	for rest, cause := range map[string]string{
		`"actions":["*a"]`:                             "undecidable-glob",
		`"actions":["a"],"resources":[]`:               "empty-value",
		`"actions":["a"],"delegable":true`:             "missing-key",
		`"actions":["a"],"constraints":{"user_eq":1}`:  "principal-condition",
		`"actions":["a"],"constraints":{"a_not_eq":1}`: "unknown-key",
		`"actions":["a"],"expiresAt":1`:                "unknown field",
	} {
		if _, err := lang.ParseGrant([]byte(`{"subject":{"agent":"a"},` + rest + `}`)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %s", rest, err, cause)
		}
	}
}

func TestConstraintsOutOfOrderAreMalformed(t *testing.T) {
	g, err := lang.ParseGrant([]byte(`{"subject":{"agent":"a"},"actions":["a"],"constraints":{"b_eq":1,"a_eq":1}}`))
	if err != nil {
		t.Fatal(err)
	}
	slices.Reverse(g.Constraints)
	if err := g.Check(); err == nil || !strings.HasPrefix(err.Error(), "invalid-value") {
		t.Errorf("got %v", err)
	}
	g.Constraints = lang.Constraints{{Op: expr.Always}}
	if err := g.Check(); err == nil || !strings.HasPrefix(err.Error(), "invalid-value") {
		t.Errorf("got %v for a constraint that is no suffix test", err)
	}
}

func TestWithinLeavesSubjectsFreeButNotDelegable(t *testing.T) {
	parent := lang.Grant{Subject: lang.Subject{User: "u"}, Scope: lang.Scope{Actions: []string{"a"}}}
	child := parent
	child.Subject = lang.Subject{Agent: "*"}
	if within, delegated := child.Widens(&parent, lang.Within), child.Widens(&parent, lang.Delegated); within.Dimension != "" || delegated.Dimension != lang.DimSubject {
		t.Errorf("got %v and %v", within, delegated)
	}
	child.Delegable = true
	if w := child.Widens(&parent, lang.Within); w.Dimension != lang.DimDelegable {
		t.Errorf("got %v", w)
	}
}

// Whatever the order of events, and however often each fires, a derived state
// allows exactly what none of them removed.
func TestDerivedStatesFollowTheirEvents(t *testing.T) {
	template := lang.TaskTemplate{
		Ceiling: []lang.Capability{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}},
		Events:  []lang.Event{{Name: "x", Remove: []string{"a"}}, {Name: "y", Remove: []string{"a", "b"}}, {Name: "z", Remove: []string{"c"}}},
	}
	template.DeriveStates()
	if reached := template.Reachable(); len(reached) != 8 || template.Initial != "baseline" {
		t.Fatalf("from %q it reaches %q", template.Initial, reached)
	}
	for order := range 81 {
		state, allowed, fired := template.Initial, []string{"a", "b", "c", "d"}, []string{}
		for range 4 {
			event := template.Events[order%3]
			order /= 3
			state, _ = template.Next(state, event.Name)
			allowed = slices.DeleteFunc(allowed, func(c string) bool { return slices.Contains(event.Remove, c) })
			fired = lang.Set(append(fired, event.Name))
			if state != strings.Join(fired, "+") || !slices.Equal(template.State(state).Allow, allowed) {
				t.Fatalf("after %q the state is %v", fired, template.State(state))
			}
		}
	}
}

func TestVerifyChecksProperties(t *testing.T) {
	selector := lang.Selector{Scope: lang.Scope{Actions: []string{"a"}}}
	template := lang.TaskTemplate{Name: "t", Version: 1, TTLSeconds: 1, Agents: []string{"*"}, Ceiling: []lang.Capability{{Name: "c", Selector: selector}}}
	template.DeriveStates()
	for _, c := range []struct {
		property lang.Property
		want     []fault.Code
	}{
		{lang.Property{}, nil},
		{lang.Property{Task: "t"}, nil},
		{lang.Property{Task: "t", State: lang.Baseline, AtLeast: lang.Approve}, nil},
		{lang.Property{AtLeast: lang.Allow}, []fault.Code{fault.InvalidValue}},
		{lang.Property{Subject: &lang.Subject{Agent: "*a"}}, []fault.Code{fault.UndecidableGlob}},
		{lang.Property{State: lang.Baseline}, []fault.Code{fault.MissingKey}},
		{lang.Property{Task: "gone"}, []fault.Code{fault.UnknownTask}},
		{lang.Property{Task: "t", State: "gone"}, []fault.Code{fault.UnknownState}},
	} {
		c.property.Selector = selector
		var got []fault.Code
		for _, f := range lang.Verify(&lang.Program{
			Actions: []lang.Action{{Name: "a", Decision: new(lang.Deny)}}, Tasks: []lang.Task{lang.NewTask(template)}, Properties: []lang.Property{c.property},
		}) {
			got = append(got, f.Code)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.property, got, c.want)
		}
	}
}

func TestVerifyStopsAtAMillionFindings(t *testing.T) {
	const limit = 1_000_000
	for faults, wantStop := range map[int]bool{limit: false, 2 * limit: true} {
		// The list is one fault, for its repeats, and each of its empty patterns is another.
		findings := lang.Verify(&lang.Program{Targets: make([]string, faults-1)})
		last := findings[len(findings)-1]
		if stopped := last.Code == fault.LimitExceeded && !last.Warning; stopped != wantStop || len(findings) != min(faults, limit+1) {
			t.Errorf("%d faults: %d findings, ending with %s", faults, len(findings), last.Code)
		}
	}
}
