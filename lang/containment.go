package lang

import (
	"iter"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
)

// Dimension is a way in which a grant can be wider than another, named by its key.
type Dimension string

// The dimensions, in the order that they are checked.
const (
	DimSubject      Dimension = "subject"
	DimActions      Dimension = "actions"
	DimResources    Dimension = "resources"
	DimConstraints  Dimension = "constraints"
	DimEnvironments Dimension = "environments"
	DimExpiresAt    Dimension = "expires_at"
	DimDelegable    Dimension = "delegable"
)

// Widening is where a child reaches outside its parent. The zero Widening means
// that it does not.
type Widening struct {
	Dimension Dimension
	// Item is the child's pattern or environment that is outside. It is empty
	// when the child omits the whole dimension.
	Item string
	// Test is the parent's constraint that the child does not keep.
	Test *expr.Expr
}

// Relation is why one grant must be inside another.
type Relation uint8

// The relations.
const (
	// Delegated hands authority to one named agent, at run time.
	Delegated Relation = iota
	// Within is a policy's claim about two of its grants. Their subjects are free.
	Within
)

// Widens returns the first dimension in which g is wider than parent. Omitting
// what the parent restricts is a widening, never inheritance. Both grants must
// be well formed.
func (g *Grant) Widens(parent *Grant, relation Relation) Widening {
	if relation == Delegated && !g.Subject.mayHoldDelegationOf(&parent.Subject) {
		return Widening{Dimension: DimSubject}
	}
	if item, ok := patternsInside(pattern.Actions, g.Actions, parent.Actions); !ok {
		return Widening{Dimension: DimActions, Item: item}
	}
	if item, ok := patternsInside(pattern.Resources, g.Resources, parent.Resources); !ok {
		return Widening{Dimension: DimResources, Item: item}
	}
	if test := expr.FirstNotImplied(parent.Constraints, g.Constraints); test != nil {
		return Widening{Dimension: DimConstraints, Test: test}
	}
	if item, ok := namesInside(g.Environments, parent.Environments); !ok {
		return Widening{Dimension: DimEnvironments, Item: item}
	}
	if !parent.ExpiresAt.IsZero() && (g.ExpiresAt.IsZero() || g.ExpiresAt.After(parent.ExpiresAt)) {
		return Widening{Dimension: DimExpiresAt}
	}
	if g.Delegable && !parent.Delegable {
		return Widening{Dimension: DimDelegable}
	}
	return Widening{}
}

func (s *Subject) mayHoldDelegationOf(parent *Subject) bool {
	anyAgent := Subject{User: parent.User}
	return s.Agent != "" && pattern.IsLiteral(s.Agent) && pattern.IsLiteral(s.User) && anyAgent.Matches(s.Agent, s.User)
}

// patternsInside and namesInside take nil for "any".
func patternsInside(syntax pattern.Syntax, children, parents []string) (outside string, ok bool) {
	return allInside(children, parents, syntax.Covers)
}

func namesInside(children, parents []string) (outside string, ok bool) {
	return allInside(children, parents, InSet)
}

func allInside(children, parents []string, covers func([]string, string) bool) (outside string, ok bool) {
	if parents == nil {
		return "", true
	}
	for _, child := range children {
		if !covers(parents, child) {
			return child, false
		}
	}
	return "", children != nil
}

// keptBy checks whether the capabilities among others that a state allows together cover all of c's action
// patterns. If so it returns one of them, and otherwise nil.
func (c *Capability) keptBy(others iter.Seq[*Capability], s *State) *Capability {
	var uncovered []string
	for other := range others {
		if !InSet(s.Allow, other.Name) {
			continue
		}
		if uncovered == nil {
			uncovered = slices.Clone(c.Actions)
		}
		uncovered = slices.DeleteFunc(uncovered, func(action string) bool { return pattern.Actions.Covers(other.Actions, action) })
		if len(uncovered) == 0 {
			return other
		}
	}
	return nil
}

// Contains reports whether c admits every request that other does, going only by how
// the two are written. It may say no where a proof would say yes.
func (c *Capability) Contains(other *Capability) bool {
	_, actions := patternsInside(pattern.Actions, other.Actions, c.Actions)
	return actions && c.termsCover(other)
}

// termsCover reports whether narrower has every restriction that c has, apart from the actions. The tests
// of narrower must be sorted.
func (c *Capability) termsCover(narrower *Capability) bool {
	if expr.FirstNotImplied(c.When.Conjuncts(), narrower.When.Conjuncts()) != nil {
		return false
	}
	_, resources := patternsInside(pattern.Resources, narrower.Resources, c.Resources)
	_, environments := namesInside(narrower.Environments, c.Environments)
	return resources && environments && !slices.ContainsFunc(c.Bind, func(argument string) bool { return !InSet(narrower.Bind, argument) })
}
