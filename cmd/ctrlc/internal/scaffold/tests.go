package scaffold

import (
	"fmt"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

const testsHeader = `# Cases for "ctrlc test". They are no part of the bundle.
schema: ctrlc.test/v1

cases:
  - name: a tool that the server adds later is denied
    request: {action: %q}
    expect: {decision: deny, reason: unknown_action, undeclared: true}
`

const approvalCase = `
  # Once you have decided about a tool, keep it that way with a case like this:
  # - name: a call waits for a person
  #   request: {action: %q, arguments: {%s}}
  #   expect: {decision: approve}
`

// testsFor gives one case, and another to copy from. That one is a comment, since it would
// fail as soon as its tool is allowed, denied or learnt.
func testsFor(b *bundle.Bundle, prefix string) ([]byte, error) {
	ev, err := runtime.New(b)
	if err != nil {
		return nil, err
	}
	decide := func(r runtime.Request) runtime.Decision { return ev.Decide(r, runtime.Context{Now: time.Now()}) }
	unknown := prefix + ".new_tool"
	for decide(runtime.Request{Action: unknown}).Reason != runtime.UnknownAction {
		unknown += "_"
	}
	tests := fmt.Appendf(nil, testsHeader, unknown)
	for _, action := range b.Program().Actions {
		request, written := runtime.Request{Action: action.Name, Arguments: map[string]any{}}, []string{}
		for _, p := range action.Arguments.Properties {
			if sample, ok := samples[p.Type.Kind]; ok && p.Required && len(p.Name) < 80 {
				request.Arguments[p.Name], written = sample, append(written, fmt.Sprintf("%q: %#v", p.Name, sample))
			}
		}
		if decide(request).Verdict == runtime.Approve {
			return fmt.Appendf(tests, approvalCase, action.Name, strings.Join(written, ", ")), nil
		}
	}
	return tests, nil
}

var samples = map[argtype.Kind]any{argtype.String: "example", argtype.Integer: 1, argtype.Number: 1, argtype.Boolean: true}
