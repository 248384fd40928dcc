package lang

import (
	"strconv"

	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
)

// role is what a selector is for. A mistake in one that permits only permits
// less, but a mistake in a guard disarms it.
type role bool

const (
	permits role = false
	guards  role = true
)

func quote(s string) string { return strconv.Quote(s) }

// selector checks a selector and returns its use of arguments.
func (v *verifier) selector(at *place, s *Selector, r role) []use {
	v.scope(at, &s.Scope)
	v.requireDeclared(at.in("actions"), s.Actions, r)
	if !v.condition(at.in("when"), s.When) {
		return nil
	}
	return []use{{key: "when", test: s.When}}
}

func (v *verifier) requireDeclared(at *place, patterns []string, r role) {
	for _, p := range patterns {
		if len(v.coverage.Actions(p)) > 0 || pattern.Actions.Check(p) != nil || v.program.ObservedUnder(p) != "" { // its undeclared tools run too
			continue
		}
		if v.actionNames == nil {
			v.actionNames = names(v.program.Actions)
		}
		problem := fault.New(fault.UnusedPattern, "%q matches no declared action", p).
			WithHelp(`declare the action or correct the pattern; "*" stays within one segment and "**" covers the rest`).
			WithCandidates(p, v.actionNames)
		v.report(at.in(p), problem).needs(Path{"actions", AnyName}).Warning = r == permits
	}
}
