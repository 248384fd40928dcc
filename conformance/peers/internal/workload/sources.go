package workload

import (
	"bytes"
	"fmt"
	"strings"
)

// JSON returns the policy in its suffix form, as a source file for ctrlc. The text
// is CUE too.
func (w *Workload) JSON() []byte {
	notation := Notation{`"%s_eq": %v`, `"%s_in": [%v]`, `"%s_gte": %v`, `"%s_lte": %v`, ", "}
	var actions, grants []string
	for _, a := range w.Actions {
		var rules []string
		for _, r := range a.Rules {
			rules = append(rules, fmt.Sprintf(`{"when": {%s}, "decision": "%s"}`, notation.Condition(a.Domain, r), r.Verdict))
		}
		actions = append(actions, fmt.Sprintf(`%q: {"rules": [%s]}`, a.Name, strings.Join(rules, ", ")))
	}
	for _, g := range w.Grants {
		var constraints string
		if g.Max != 0 {
			constraints = fmt.Sprintf(`, "constraints": {`+notation.AtMost+`}`, g.Domain.Quantity, g.Max)
		}
		grants = append(grants, fmt.Sprintf(`{"id": %q, "subject": {"agent": %q}, "actions": [%q]%s}`, g.ID, g.Agent, g.Action, constraints))
	}
	return fmt.Appendf(nil, `{"schema": "ctrlc.policy/v1", "actions": {%s}, "authority": {"grants": [%s]}}`,
		strings.Join(actions, ",\n"), strings.Join(grants, ",\n"))
}

// Lines returns the first n requests, one a line.
func (w *Workload) Lines(n int) []byte {
	var b bytes.Buffer
	for _, r := range w.Requests[:n] {
		fmt.Fprintf(&b, "%s\n", r.Line)
	}
	return b.Bytes()
}

// Tests returns the first n requests as a file of cases for "ctrlc test".
func (w *Workload) Tests(n int) []byte {
	b := bytes.NewBufferString("schema: ctrlc.test/v1\ncases:\n")
	agents := map[string]bool{}
	for _, g := range w.Grants {
		agents[g.Agent] = true
	}
	for i, r := range w.Requests[:n] {
		expect, agent := r.Want.String(), r.Context.Principal.Agent
		if team, _, _ := strings.Cut(agent, "agent-"); !agents[agent] && !agents[team+"*"] {
			expect += ", reason: no_authority" // or the stranger would be taken for a slip
		}
		request, context, _ := bytes.Cut(r.Line, []byte(`,"context":`))
		fmt.Fprintf(b, "  - name: case %d\n    request: %s}\n    context: %s\n    expect: {decision: %s}\n", i, request, context[:len(context)-1], expect)
	}
	return b.Bytes()
}
