package value

import (
	"encoding/binary"
	"unicode/utf8"
	"unsafe"
)

// A request is mostly short ASCII strings, so these look at eight bytes at a time.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// wordAt and halfWordAt do not check that s is long enough.
func wordAt(s string, i uint) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

func halfWordAt(s string, i uint) uint64 {
	return uint64(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:]))
}

// IsText reports whether s is valid UTF-8.
func IsText(s string) bool {
	var set uint64
	switch n := uint(len(s)); {
	case n > outlined:
		return utf8.ValidString(s)
	case n >= 8:
		set = wordAt(s, 0) | wordAt(s, (n-8)/2) | wordAt(s, n-8)
	case n >= 4:
		set = halfWordAt(s, 0) | halfWordAt(s, n-4)
	case n > 0:
		set = uint64(s[0] | s[n/2] | s[n-1])
	}
	return set&highBits == 0 || utf8.ValidString(s)
}

// IsPlain reports whether s is ASCII without upper case. Two plain strings that
// differ do so by more than letter case.
func IsPlain(s string) bool {
	var w uint64
	switch n := uint(len(s)); {
	case n >= 8:
		for rest := s; len(rest) > 8; rest = rest[8:] {
			if !isPlainWord(wordAt(rest, 0)) {
				return false
			}
		}
		w = wordAt(s, n-8)
	case n >= 4:
		w = halfWordAt(s, 0) | halfWordAt(s, n-4)<<32
	case n > 0:
		w = uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16
	}
	return isPlainWord(w)
}

// Adding to an ASCII byte sets its high bit from a chosen value up.
func isPlainWord(w uint64) bool {
	fromA, pastZ := w+(0x80-'A')*eachByte, w+(0x7f-'Z')*eachByte
	return (w|fromA&^pastZ)&highBits == 0
}
