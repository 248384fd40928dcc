package argschema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// alternative is one type of a union.
type alternative struct {
	argtype.Type
	choices []choice
}

// byKind returns a type for each kind among sorted values. Their numbers are
// integers unless one is a decimal or they were declared Number.
func byKind(values []value.Value, declared argtype.Kind) []argtype.Type {
	var types []argtype.Type
	for len(values) > 0 {
		kind, n := argtype.KindOf(values[0]), 0
		for ; n < len(values) && value.SameType(values[0], values[n]); n++ {
			kind = max(kind, argtype.KindOf(values[n]))
		}
		if kind == argtype.Integer && declared == argtype.Number {
			kind = declared
		}
		t := argtype.Type{Kind: kind}
		if kind != argtype.Null && (kind != argtype.Boolean || n < 2) { // null, or both booleans, need no enum
			t.Enum = value.OfList(values[:n])
		}
		types, values = append(types, t), values[n:]
	}
	return types
}

// union joins alternatives: their enums merged, without repeats, and in order.
func (w *lowering) union(alternatives []alternative) argtype.Type {
	if len(alternatives) == 1 {
		return alternatives[0].Type
	}
	var types []argtype.Type
	var listed []value.Value
	var listedKind argtype.Kind
	for i := range alternatives {
		t := &alternatives[i].Type
		if t.Enum.IsZero() || t.AllOf != nil || t.Not != nil {
			types = append(types, *t)
		} else if listed = append(listed, t.Enum.Items()...); t.Kind == argtype.Number {
			listedKind = t.Kind
		}
	}
	types = w.sorted(withoutCovered(append(types, byKind(value.OfSet(listed).Items(), listedKind)...)))
	switch len(types) {
	case 0:
		return never()
	case 1:
		return types[0]
	}
	return argtype.Type{AnyOf: types}
}

// withoutCovered drops each scalar type whose whole kind is there as well. A
// list or an object stays, for the defaults and numbers that it declares.
func withoutCovered(types []argtype.Type) []argtype.Type {
	var whole [argtype.Object + 1]bool
	for i := range types {
		whole[types[i].Kind] = whole[types[i].Kind] || isBare(&types[i])
	}
	return slices.DeleteFunc(types, func(t argtype.Type) bool {
		return t.Kind == argtype.Integer && whole[argtype.Number] ||
			argtype.Any < t.Kind && t.Kind < argtype.Array && whole[t.Kind] && !isBare(&t)
	})
}

// sorted orders types by kind and then by content, and drops repeats. The first
// type that fits a value fills in its defaults, so where there are any, types of
// one kind keep their written order.
func (w *lowering) sorted(types []argtype.Type) []argtype.Type {
	type keyed struct {
		*argtype.Type
		text string
	}
	var list []keyed
	seen, anyDefault := map[string]bool{}, false
	for i := range types {
		t := &types[i]
		if text := string(codec.Append(nil, t)); w.spend(len(text)/partCost) && !seen[text] {
			list, seen[text], anyDefault = append(list, keyed{t, text}), true, anyDefault || t.HasPart(mayHaveDefault)
		}
	}
	slices.SortStableFunc(list, func(a, b keyed) int {
		// Subtracting one makes Any, which is zero, sort last, so that a declared number is seen as one.
		kind := w.kindOf(a.Type)
		if order := cmp.Compare(kind-1, w.kindOf(b.Type)-1); order != 0 || anyDefault && (kind == argtype.Any || kind >= argtype.Array) {
			return order
		}
		return strings.Compare(a.text, b.text)
	})
	ordered := make([]argtype.Type, len(list))
	for i := range list {
		ordered[i] = *list[i].Type
	}
	return ordered
}

func mayHaveDefault(t *argtype.Type) bool {
	return t.Ref != 0 || slices.ContainsFunc(t.Properties, func(p argtype.Property) bool { return !p.Default.IsZero() })
}
