package mcp

import (
	"strings"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
)

// policy is what a gateway needs of a bundle.
type policy struct {
	bundle       *bundle.Bundle
	decidesParts bool // it has a built-in action
	actions      map[string]declared
}

type declared struct {
	arguments          *argtype.Type // nil if the action has no argument type
	pin                string        // empty if the tool may say anything
	notExecutedOnError bool
	isBuiltin          bool
	readsBeyondName    bool // set only for a built-in action
}

func newPolicy(b *bundle.Bundle) *policy {
	p := &policy{bundle: b, actions: map[string]declared{}}
	for _, a := range b.Program().Actions {
		d := declared{arguments: a.Arguments, pin: a.Pin, notExecutedOnError: a.NotExecutedOnError, isBuiltin: a.IsBuiltin()}
		if d.isBuiltin {
			p.decidesParts, d.readsBeyondName = true, readsBeyondName(&a)
		}
		p.actions[a.Name] = d
	}
	return p
}

func (p *policy) hasPrefix(prefix string) bool {
	for action := range p.actions {
		if strings.HasPrefix(action, prefix) {
			return true
		}
	}
	return false
}

// matches reports whether a tool takes the arguments that the policy was checked against.
func (p *policy) matches(t *tool) bool {
	want := p.actions[t.action].arguments
	if want == nil {
		return true
	}
	last := t.compared.Load()
	if last == nil || last.with != want { // a comparison costs too much to make for each call
		last = &comparison{want, t.arguments.Matches(want)}
		t.compared.Store(last)
	}
	return last.matches
}

// refusalReason returns the gateway's own reason to refuse a call, or "".
func (p *policy) refusalReason(t *tool) string {
	switch {
	case t == nil, p.decidesParts && p.actions[t.action].isBuiltin: // a tool must not be decided as a resource or a prompt
		return UnknownTool
	case p.bundle.Program().Observes(t.action):
		return ""
	}
	return p.mismatch(t)
}

// mismatch says how a tool differs from the one that the policy was built with, or is "".
func (p *policy) mismatch(t *tool) string {
	if !p.matches(t) {
		return SchemaMismatch
	} else if pin := p.actions[t.action].pin; pin != "" && pin != t.pin {
		return DescriptionMismatch
	}
	return ""
}
