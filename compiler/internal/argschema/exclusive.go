package argschema

import (
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang/argtype"
)

// requireExclusive refuses a oneOf unless no value can fit two of its
// alternatives. Only then does it mean the same as a union.
func (w *lowering) requireExclusive(alternatives []alternative) {
	for i := range alternatives {
		a := &alternatives[i]
		for j := 0; a.choices != nil && j < i && !w.failed; j++ {
			b := &alternatives[j]
			w.spend(len(a.choices) * len(b.choices))
			for _, c := range a.choices {
				isRival := func(d choice) bool { return d.oneOf == c.oneOf && d.index != c.index }
				if slices.ContainsFunc(b.choices, isRival) && !w.disjoint(&a.Type, &b.Type) {
					w.leave(c.oneOf, `a "oneOf" whose alternatives may overlap`,
						"write anyOf, or tell the alternatives apart by type or by a required const")
				}
			}
		}
	}
}

// disjoint reports whether it can prove that no value has both types.
func (w *lowering) disjoint(a, b *argtype.Type) bool {
	switch {
	case a == nil || b == nil || !w.spend(1+len(a.Enum.Items())+len(b.Enum.Items())):
		return false
	case a.AnyOf != nil:
		return !slices.ContainsFunc(a.Alternatives(), func(t *argtype.Type) bool { return !w.disjoint(t, b) })
	case !a.Enum.IsZero():
		return !slices.ContainsFunc(a.Enum.Items(), b.Accepts)
	case b.AnyOf != nil || !b.Enum.IsZero():
		return w.disjoint(b, a)
	case !a.Kind.Holds(b.Kind) && !b.Kind.Holds(a.Kind):
		return true
	}
	switch max(a.Kind, b.Kind) {
	case argtype.Integer, argtype.Number:
		return isAbove(a, b) || isAbove(b, a)
	case argtype.String:
		return isLonger(a.MinLength, b.MaxLength) || isLonger(b.MinLength, a.MaxLength)
	case argtype.Array:
		return isLonger(a.MinItems, b.MaxItems) || isLonger(b.MinItems, a.MaxItems) ||
			max(a.MinItems, b.MinItems) > 0 && w.disjoint(a.Items, b.Items)
	case argtype.Object:
		return w.requiresWhatIsRefused(a, b) || w.requiresWhatIsRefused(b, a)
	}
	return false
}

// requiresWhatIsRefused reports whether a requires a member that b cannot have.
func (w *lowering) requiresWhatIsRefused(a, b *argtype.Type) bool {
	for i := 0; i < len(a.Properties) && w.spend(1); i++ {
		p := &a.Properties[i]
		if !p.Required {
			continue
		}
		if q := b.Property(p.Name); q != nil && w.disjoint(p.Type, q.Type) || q == nil && (b.Closed || w.disjoint(p.Type, b.Others)) {
			return true
		}
	}
	return false
}
