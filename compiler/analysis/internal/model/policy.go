package model

import (
	"slices"
	"sync"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis/internal/logic"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Policy is a bundle, with its parts filed by the actions that they bear on. It
// is safe for concurrent use.
type Policy struct {
	*lang.Program
	// Evaluator returns the real evaluator, which is built on first use.
	Evaluator func() *runtime.Evaluator

	GrantsFor       ByAction[*lang.RootGrant]
	InvariantsFor   ByAction[*lang.Invariant]
	BudgetsFor      ByAction[*lang.Budget]
	CapabilitiesFor ByAction[TaskCapability]
}

// TaskCapability is a capability and its template.
type TaskCapability struct {
	Template *lang.TaskTemplate
	*lang.Capability
}

// NewPolicy indexes a bundle that came from [bundle.Read].
func NewPolicy(b *bundle.Bundle) *Policy {
	p := b.Program()
	return &Policy{
		Program: p,
		Evaluator: sync.OnceValue(func() *runtime.Evaluator {
			ev, _ := runtime.New(b) // it refuses only a bundle that has no program
			return ev
		}),
		GrantsFor:       FileGrants(Pointers(p.Grants())),
		InvariantsFor:   FileInvariants(Pointers(p.Invariants)),
		BudgetsFor:      FileBudgets(Pointers(p.Budgets)),
		CapabilitiesFor: FileCapabilities(Pointers(p.Tasks)...),
	}
}

// Pointers returns a pointer to each element.
func Pointers[T any](list []T) []*T {
	pointers := make([]*T, len(list))
	for i := range list {
		pointers[i] = &list[i]
	}
	return pointers
}

// IsCrowded reports whether a view with this limit would leave anything out.
func (p *Policy) IsCrowded(a *lang.Action, limit int) bool {
	v := NewSpace(logic.NewBudget(0)).View(p, a, limit)
	return v.Partial || len(v.Registered) < len(p.Targets)
}

// someResources returns sorted patterns or, if they are many more than limit, some
// of them. It prefers those that start as the action's resources do.
func someResources(patterns []string, a *lang.Action, limit int) []string {
	if (len(patterns)+7)/8 <= limit {
		return patterns
	}
	literal, _, _ := a.Resource.Cut()
	at, _ := slices.BinarySearch(patterns, literal)
	at = min(max(at-limit/2, limit), len(patterns)-limit)
	return append(patterns[:limit:limit], patterns[at:at+limit]...)
}
