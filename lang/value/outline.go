package value

import "math/bits"

// Outline is a string's length and its first, middle and last eight bytes. It
// compares with ==, in registers, and strings with different outlines differ.
type Outline struct {
	head, middle, tail uint64
	size               uint
}

// outlined is the length up to which an outline holds every byte.
const outlined = 24

// OutlineOf returns the outline of s.
func OutlineOf(s string) Outline {
	switch n := uint(len(s)); {
	case n >= 8:
		return Outline{wordAt(s, 0), wordAt(s, (n-8)/2), wordAt(s, n-8), n}
	case n >= 4:
		return Outline{head: halfWordAt(s, 0), tail: halfWordAt(s, n-4), size: n}
	case n > 0:
		return Outline{head: uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16, size: n}
	}
	return Outline{}
}

// IsWhole reports whether only one string has this outline.
func (o Outline) IsWhole() bool { return o.size <= outlined }

// IsASCII reports whether the outline shows that its string is ASCII.
func (o Outline) IsASCII() bool { return o.IsWhole() && (o.head|o.middle|o.tail)&highBits == 0 }

// Fingerprint sums up the outline. It is no defence against strings that were
// chosen to collide.
func (o Outline) Fingerprint() uint64 {
	return o.head + bits.RotateLeft64(o.middle, 20) + bits.RotateLeft64(o.tail, 43)
}
