package lang

import "time"

// Break is why a delegation gets no authority from its parent.
type Break uint8

// The breaks, in the order that they are looked for.
const (
	Unbroken Break = iota
	ParentMissing
	ParentNotDelegable
	ParentExpired
	TooDeep
	Wider
)

// CheckLink judges one link of a chain of delegations, leaving revocation aside.
// The parent is nil if there is none, and a child of a grant in the policy is at
// depth 1. The Widening says where a child is Wider.
func (a *Authority) CheckLink(parent, child *Grant, depth int64, now time.Time) (Break, Widening) {
	switch {
	case parent == nil:
		return ParentMissing, Widening{}
	case !parent.Delegable:
		return ParentNotDelegable, Widening{}
	case parent.Expired(now):
		return ParentExpired, Widening{}
	case a == nil || depth > a.MaxDelegationDepth:
		return TooDeep, Widening{}
	}
	if where := child.Widens(parent, Delegated); where.Dimension != "" {
		return Wider, where
	}
	return Unbroken, Widening{}
}
