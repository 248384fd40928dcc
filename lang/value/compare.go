package value

import (
	"cmp"
	"slices"
	"strings"
)

// SameType reports whether a and b have one JSON type; Int and Float are both
// numbers.
func SameType(a, b Value) bool {
	return a.kind == b.kind || a.IsNumber() && b.IsNumber()
}

// Equal reports whether a and b are the same JSON value. Member order does not
// count.
func Equal(a, b Value) bool {
	if a.kind != b.kind || a.n != b.n {
		return false
	}
	switch a.kind {
	case String:
		return a.Text() == b.Text()
	case Time:
		return a.nanoseconds() == b.nanoseconds()
	case List:
		return slices.EqualFunc(a.Items(), b.Items(), Equal)
	case Object:
		for _, m := range a.Members() {
			if !Equal(m.Value, b.Get(m.Key)) {
				return false
			}
		}
	}
	return true
}

// Compare orders all values: by JSON type, then numbers by size, strings by
// code point, and lists and objects by length and then content.
func Compare(a, b Value) int {
	if !SameType(a, b) {
		return cmp.Compare(a.kind, b.kind)
	}
	switch {
	case a.kind == Float || b.kind == Float:
		// This comparison is exact, because a Float is either below 2^53 in size or beyond every int64.
		return cmp.Compare(a.Float(), b.Float())
	case a.kind == String:
		return strings.Compare(a.Text(), b.Text())
	case a.n != b.n:
		return cmp.Compare(a.n, b.n)
	case a.kind == Time:
		return cmp.Compare(a.nanoseconds(), b.nanoseconds())
	case a.kind == List:
		return slices.CompareFunc(a.Items(), b.Items(), Compare)
	case a.kind == Object:
		var left, right [smallObject]Member
		x, y := sortedMembers(a, left[:0]), sortedMembers(b, right[:0])
		for i := range x {
			if c := compareKeys(x[i], y[i]); c != 0 {
				return c
			}
			if c := Compare(x[i].Value, y[i].Value); c != 0 {
				return c
			}
		}
	}
	return 0
}

func sortedMembers(v Value, spare []Member) []Member {
	members := v.Members()
	if len(members) <= smallObject {
		members = append(spare, members...)
		slices.SortFunc(members, compareKeys)
	}
	return members
}

// OfSet returns a list of the distinct items in the order of [Compare]. It owns
// items.
func OfSet(items []Value) Value {
	slices.SortFunc(items, Compare)
	return OfList(slices.CompactFunc(items, Equal))
}

// IsSet reports whether v is a list as [OfSet] makes them.
func (v Value) IsSet() bool {
	items := v.Items()
	for i := 1; i < len(items); i++ {
		if Compare(items[i-1], items[i]) >= 0 {
			return false
		}
	}
	return v.kind == List
}

// Search looks x up in a set. It also reports whether any element has x's type.
func (v Value) Search(x Value) (found, sameType bool) {
	items := v.Items()
	if len(items) <= smallObject {
		for _, item := range items {
			if item.n == x.n && Equal(item, x) { // the first test saves most calls
				return true, true
			}
			sameType = sameType || SameType(item, x)
		}
		return false, sameType
	}
	i, found := slices.BinarySearchFunc(items, x, Compare)
	return found, i < len(items) && SameType(items[i], x) || i > 0 && SameType(items[i-1], x)
}

// IsJSON reports whether v is present, and neither is nor holds a Time or a Duration.
func (v Value) IsJSON() bool {
	return Absent < v.kind && v.kind <= Object &&
		!slices.ContainsFunc(v.Items(), func(item Value) bool { return !item.IsJSON() }) &&
		!slices.ContainsFunc(v.Members(), func(m Member) bool { return !m.Value.IsJSON() })
}

// Depth counts the lists and objects around v's most deeply nested element.
func (v Value) Depth() int {
	if v.kind != List && v.kind != Object {
		return 0
	}
	deepest := 0
	for _, item := range v.Items() {
		deepest = max(deepest, item.Depth())
	}
	for _, m := range v.Members() {
		deepest = max(deepest, m.Value.Depth())
	}
	return deepest + 1
}
