package analysis_test

import (
	"fmt"
	"testing"

	"github.com/ctrlc-policy/ctrlc/compiler"
)

// A proof leaves out the grants that cannot reach its subject, and no others.
func TestPropertySeesEveryGrantThatReachesItsSubject(t *testing.T) {
	const policy = `
schema: ctrlc.policy/v1
actions: {pay: {decision: allow}}
authority: {grants: [{id: g, actions: [pay], expires_at: 2099-01-01T00:00:00Z, %s}]}
properties: {p: {actions: [pay], subject: {agent: "intern-*", user: ann}, at_least: deny}}`
	for grant, reaches := range map[string]bool{
		"subject: {agent: lead}":                             false,
		"subject: {agent: lead, user: bob}, delegable: true": false,
		"subject: {agent: lead}, delegable: true":            true,
		"subject: {agent: intern-1}":                         true,
		"subject: {agent: 'in*'}":                            true,
		"subject: {user: 'a*'}":                              true,
	} {
		d := compileText(fmt.Sprintf(policy, grant), compiler.Options{}).Diagnostics
		if reaches && (len(d) != 1 || d[0].Code != "property-violated") || !reaches && len(d) != 0 {
			t.Errorf("%s: %v", grant, d)
		}
	}
}
