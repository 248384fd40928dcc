package argtype

import (
	"unicode/utf8"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Accepts reports whether v is of type t.
func (t *Type) Accepts(v value.Value) bool {
	_, _, ok := t.admit(v, nil)
	return ok
}

// Admit checks v, whose storage it may change, and returns it with defaults
// filled in and declared fractions marked. If it refuses an object, blame is
// the member at fault.
func (t *Type) Admit(v value.Value, arena *value.Arena) (admitted value.Value, blame string, ok bool) {
	return t.admit(v, arena)
}

// admit only checks when arena is nil.
func (t *Type) admit(v value.Value, arena *value.Arena) (value.Value, string, bool) {
	switch {
	case t == nil:
		return v, "", true
	case t.AnyOf != nil:
		for i := range t.AnyOf {
			// Checked first, so that a branch that fails leaves nothing behind.
			if branch := &t.AnyOf[i]; branch.Accepts(v) {
				if arena == nil {
					return v, "", true
				}
				return branch.admit(v, arena)
			}
		}
		return v, "", false
	case !t.Kind.Holds(KindOf(v)):
		return v, "", false
	case !t.Enum.IsZero():
		if found, _ := t.Enum.Search(v); !found {
			return v, "", false
		}
	}
	switch v.Kind() {
	case value.Int, value.Float:
		if t.Kind == Number {
			v = v.AsDeclared()
		}
		return v, "", t.inRange(v)
	case value.String:
		return v, "", t.acceptsText(v.Text())
	case value.List:
		return v, "", t.admitItems(v.Items(), arena)
	case value.Object:
		return t.admitObject(v, arena)
	}
	return v, "", true
}

func (t *Type) inRange(v value.Value) bool {
	return (t.Minimum.IsZero() || value.Compare(v, t.Minimum) >= 0) &&
		(t.Maximum.IsZero() || value.Compare(v, t.Maximum) <= 0) &&
		(t.Above.IsZero() || value.Compare(v, t.Above) > 0) &&
		(t.Below.IsZero() || value.Compare(v, t.Below) < 0)
}

func (t *Type) acceptsText(text string) bool {
	// There is no need to count characters if the fewest and the most that it could have both fit.
	fewest := (len(text) + utf8.UTFMax - 1) / utf8.UTFMax
	if (int64(fewest) < t.MinLength || !isBetween(len(text), 0, t.MaxLength)) && !isBetween(utf8.RuneCountInString(text), t.MinLength, t.MaxLength) {
		return false
	}
	return t.Pattern == nil || t.Pattern.Match(text)
}

func isBetween(n int, least int64, most *int64) bool {
	return int64(n) >= least && (most == nil || int64(n) <= *most)
}

func (t *Type) admitItems(items []value.Value, arena *value.Arena) bool {
	for i := 0; t.Items != nil && i < len(items); i++ {
		item, _, ok := t.Items.admit(items[i], arena)
		if !ok {
			return false
		}
		if arena != nil {
			items[i] = item
		}
	}
	return isBetween(len(items), t.MinItems, t.MaxItems)
}

func (t *Type) admitObject(v value.Value, arena *value.Arena) (value.Value, string, bool) {
	members := v.Members()
	known, refused, blame := 0, false, ""
	// The lowest name is blamed, since a Go map arrives in any order.
	refuse := func(name string) {
		if !refused || name < blame {
			refused, blame = true, name
		}
	}
	for i := range members {
		m := &members[i]
		memberType := t.Others
		if p := t.Property(m.Key); p != nil {
			memberType = p.Type
			known++
		} else if t.Closed {
			refuse(m.Key)
			continue
		}
		if admitted, _, ok := memberType.admit(m.Value, arena); !ok {
			refuse(m.Key)
		} else if arena != nil {
			m.Value = admitted
		}
	}
	var filled []value.Member
	for i := 0; known < len(t.Properties) && i < len(t.Properties); i++ {
		switch p := &t.Properties[i]; {
		case !p.Required && p.Default.IsZero(), !v.Get(p.Name).IsZero():
		case p.Required:
			refuse(p.Name)
		case arena != nil:
			if filled == nil {
				filled = append(arena.Members(len(members) + len(t.Properties) - known)[:0], members...)
			}
			fallback, _, _ := p.Type.admit(arena.Clone(p.Default), arena)
			filled = append(filled, value.Member{Key: p.Name, Value: fallback})
		}
	}
	if filled != nil {
		v = value.OfObject(filled)
	}
	return v, blame, !refused
}
