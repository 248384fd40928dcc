package argtype

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Accepts reports whether v is of type t.
func (t *Type) Accepts(v value.Value) bool { return t.accepts(v, new(validation)) }

// Admit checks v, and returns it with its defaults filled in and the decimals that t
// declares marked. It may change v's storage, and takes new storage from arena. If it
// refuses an object because of a member, blame is that member's name.
func (t *Type) Admit(v value.Value, arena *value.Arena) (admitted value.Value, blame string, ok bool) {
	return t.admit(v, arena, new(validation))
}

// validation is the state of one call of Accepts or Admit.
type validation struct {
	answers answers
	// filled counts the defaults that were filled in. With maxFilled set, it stops above that.
	filled, maxFilled int
}

// answers keeps what each type said of each list and object. Without it, a recursive
// union would take time exponential in the depth of a value.
type answers map[question]bool

// question is the key of a cached answer. It identifies a list or an object by the address of its first part.
type question struct {
	of     *Type
	item   *value.Value
	member *value.Member
}

// once calls test, unless t has been asked about v before.
func (known *answers) once(t *Type, v value.Value, test func() bool) bool {
	q := question{of: t}
	switch {
	case len(v.Items()) > 0:
		q.item = &v.Items()[0]
	case len(v.Members()) > 0:
		q.member = &v.Members()[0]
	default:
		return test()
	}
	answer, ok := (*known)[q]
	if !ok {
		if answer = test(); *known == nil {
			*known = answers{}
		}
		(*known)[q] = answer
	}
	return answer
}

func (t *Type) accepts(v value.Value, state *validation) bool {
	_, _, ok := t.admit(v, nil, state)
	return ok
}

// acceptsOnce is accepts for a definition. It looks first for a missing member or a wrong
// tag, so that a tagged union goes down into only one of its alternatives.
func (t *Type) acceptsOnce(v value.Value, state *validation) bool {
	for i := 0; v.Kind() == value.Object && i < len(t.Properties); i++ {
		p := &t.Properties[i]
		if m := v.Get(p.Name); m.IsZero() && p.Required || !m.IsZero() && !p.Type.lists(m) {
			return false
		}
	}
	return state.answers.once(t, v, func() bool { return t.accepts(v, state) })
}

// lists reports whether v is in the enum of t, or t has none.
func (t *Type) lists(v value.Value) bool {
	if t == nil || t.Enum.IsZero() {
		return true
	}
	found, _ := t.Enum.Search(v)
	return found
}

// admit only checks when arena is nil. It makes every test of a whole list or object
// before it changes a part, so that tests see the value as it was sent.
func (t *Type) admit(v value.Value, arena *value.Arena, state *validation) (value.Value, string, bool) {
	switch {
	case t == nil:
		return v, "", true
	case t.AnyOf != nil:
		for i := range t.AnyOf {
			// A branch is checked first, so that one that fails changes nothing.
			if branch := &t.AnyOf[i]; branch.accepts(v, state) {
				if arena == nil {
					return v, "", true
				}
				return branch.admit(v, arena, state)
			}
		}
		return v, "", false
	case (t.AllOf != nil || t.Not != nil) && !t.passesAllOfAndNot(v, state):
		return v, "", false
	case t.Ref != 0 && (arena == nil || t.target == nil):
		return v, "", t.target != nil && t.target.acceptsOnce(v, state)
	case t.Ref != 0:
		return t.target.admit(v, arena, state)
	case !t.Kind.Holds(KindOf(v)) || !t.Enum.IsZero() && !t.lists(v):
		return v, "", false
	}
	switch v.Kind() {
	case value.Int, value.Float:
		if t.Kind == Number {
			v = v.AsDeclared()
		}
		return v, "", t.inRange(v) && (t.MultipleOf.IsZero() || isMultiple(v, t.MultipleOf))
	case value.String:
		return v, "", t.acceptsText(v.Text())
	case value.List:
		return v, "", t.admitItems(v.Items(), arena, state)
	case value.Object:
		if !isBetween(len(v.Members()), t.MinMembers, t.MaxMembers) || t.ByName != nil && !t.passesNameRules(v, state) {
			return v, "", false
		}
		return t.admitObject(v, arena, state)
	}
	return v, "", true
}

func (t *Type) passesAllOfAndNot(v value.Value, state *validation) bool {
	for i := range t.AllOf {
		if !t.AllOf[i].accepts(v, state) {
			return false
		}
	}
	return t.Not == nil || !t.Not.accepts(v, state)
}

func (t *Type) passesNameRules(object value.Value, state *validation) bool {
	for _, rule := range t.ByName {
		for _, m := range object.Members() {
			if rule.Names.accepts(value.OfString(m.Key), state) && !rule.Type.accepts(m.Value, state) {
				return false
			}
		}
	}
	return true
}

// isMultiple works on decimal digits, because in floating point 0.07 is no multiple of 0.01.
func isMultiple(v, step value.Value) bool {
	digits, exponent := decimal(v)
	divisor, divisorExponent := decimal(step)
	if exponent < divisorExponent { // v has a digit in a place where no multiple has one
		return digits == 0
	}
	remainder := digits % divisor
	for range min(exponent-divisorExponent, 64) { // the divisor has fewer factors than 64
		high, low := bits.Mul64(remainder, 10)
		remainder = bits.Rem64(high, low, divisor)
	}
	return remainder == 0
}

// decimal writes the size of a number as digits × 10^exponent, with as few digits as it can.
func decimal(v value.Value) (digits uint64, exponent int) {
	if v.Kind() == value.Int {
		for digits = uint64(max(v.Int(), -v.Int())); digits != 0 && digits%10 == 0; digits /= 10 {
			exponent++
		}
		return digits, exponent
	}
	var space [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(space[:0], math.Abs(v.Float()), 'e', -1, 64), []byte("e"))
	exponent, _ = strconv.Atoi(string(power))
	for _, c := range mantissa {
		if c != '.' {
			digits, exponent = digits*10+uint64(c-'0'), exponent-1
		}
	}
	return digits, exponent + 1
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

func hasRepeats(items []value.Value) bool {
	var space [16]value.Value
	return len(value.OfSet(append(space[:0], items...)).Items()) < len(items)
}

func (t *Type) admitItems(items []value.Value, arena *value.Arena, state *validation) bool {
	if !isBetween(len(items), t.MinItems, t.MaxItems) || t.Unique && hasRepeats(items) {
		return false
	}
	for i := 0; i < len(items) && t.Item(i) != nil; i++ {
		item, _, ok := t.Item(i).admit(items[i], arena, state)
		if !ok {
			return false
		}
		if arena != nil {
			items[i] = item
		}
	}
	return true
}

func (t *Type) admitObject(v value.Value, arena *value.Arena, state *validation) (value.Value, string, bool) {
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
		if admitted, _, ok := memberType.admit(m.Value, arena, state); !ok {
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
		case arena != nil && (state.maxFilled == 0 || state.filled <= state.maxFilled):
			if state.filled++; filled == nil {
				filled = append(arena.Members(len(members) + len(t.Properties) - known)[:0], members...)
			}
			fallback, _, _ := p.Type.admit(arena.Clone(p.Default), arena, state)
			filled = append(filled, value.Member{Key: p.Name, Value: fallback})
		}
	}
	if filled != nil {
		v = value.OfObject(filled)
	}
	return v, blame, !refused
}
