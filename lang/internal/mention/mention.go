// Package mention finds a value that stands in a text as a whole, and not as a part of a longer
// address, URL, name or number. Only the characters that are listed here can end a value. Any other
// character counts as part of the same word, so a doubtful case is no match, and no version of Unicode
// changes an answer.
package mention

import (
	"strings"
	"unicode/utf8"
)

const (
	opening = `"([{<“”„«»「『（：`
	closing = `")]}>“”«»」』）`
	// leading and trailing are punctuation only at the edge of a word, like the dot of "a.example.".
	leading  = "'‘`*$€£¥#@¿¡"
	trailing = "'’`*$€£¥.,;:!?…。：！？"
	// commas separate values without a space, except before a digit, as in 1,000.
	commas = ",;—，、；"
	// gaps are the spaces that group digits, as in 1 000.
	gaps = " \u00a0\u2009\u202f"

	// maxPunctuation keeps the cost linear in a text that is all punctuation.
	maxPunctuation = 8
)

// In reports whether value stands in text as a whole. It takes linear time.
func In(text, value string) bool {
	if len(value) > len(text) || endsWord(first(value)) || endsWord(last(value)) {
		return false
	}
	// This is the search of Knuth, Morris and Pratt. A plain one would compare a long value again
	// at each place where it occurs as only a part.
	const shortPrefix = 32
	prefix := value[:min(len(value), shortPrefix)]
	var space [64]int32
	var borders []int32
	var shape shape
	for end, matched := 0, 0; ; {
		if matched == 0 {
			at := strings.Index(text[end:], prefix)
			if at < 0 {
				return false
			}
			end, matched = end+at+len(prefix), len(prefix)
		}
		for matched < len(value) && end < len(text) && text[end] == value[matched] {
			end, matched = end+1, matched+1
		}
		if borders == nil {
			shape = shapeOf(value)
		}
		if matched == len(value) && shape.startsAfter(text[:end-matched], value) && shape.endsBefore(text[end:]) {
			return true
		}
		if end == len(text) {
			return false
		}
		if borders == nil {
			borders = appendBorders(space[:0], value)
		}
		matched = int(borders[matched-1])
	}
}

// appendBorders gives, for each prefix of value, the length of the longest shorter prefix that
// it ends with.
func appendBorders(borders []int32, value string) []int32 {
	borders = append(borders, 0)
	for i, n := 1, int32(0); i < len(value); i++ {
		for n > 0 && value[i] != value[n] {
			n = borders[n-1]
		}
		if value[i] == value[n] {
			n++
		}
		borders = append(borders, n)
	}
	return borders
}

// shape is what a value looks like, where that changes what may stand beside it.
type shape struct{ isNumber, hasSlash bool }

func shapeOf(value string) shape {
	isOther := func(r rune) bool { return r != ' ' && (r < '+' || r > '9' || r == '/') } // anything but + , - . and digits
	return shape{!strings.ContainsFunc(value, isOther), strings.IndexByte(value, '/') >= 0}
}

func (s shape) startsAfter(before, value string) bool {
	if s.isNumber && isIn(gaps, last(before)) && isDigit(last(dropLast(before))) {
		return false
	}
	next := first(value)
	for n := 0; ; n++ {
		switch r := last(before); {
		case endsWord(r) || isIn(opening, r):
			return true
		case isIn(commas, r):
			return !isDigit(next)
		case r == ':':
			return value[0] != '/' && endsInLabel(dropLast(before))
		case n == maxPunctuation || !isIn(leading, r):
			return false
		default:
			before, next = dropLast(before), r
		}
	}
}

// endsInLabel reports whether the last word of text is made of ASCII letters, as "IBAN" is.
func endsInLabel(text string) bool {
	rest := strings.TrimRightFunc(text, func(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' })
	return len(rest) < len(text) && endsWord(last(rest))
}

func (s shape) endsBefore(after string) bool {
	if s.isNumber && isIn(gaps, first(after)) && isDigit(first(dropFirst(after))) {
		return false
	}
	if r := first(after); (r == '\'' || r == '’') && first(dropFirst(after)) == 's' {
		after = dropFirst(dropFirst(after))
	}
	for n := 0; ; n++ {
		switch r := first(after); {
		case endsWord(r) || isIn(closing, r):
			return true
		case isIn(commas, r) && !s.hasSlash && !isDigit(first(dropFirst(after))): // a URL's path may hold commas
			return true
		case n == maxPunctuation || !isIn(trailing, r):
			return false
		}
		after = dropFirst(after)
	}
}

// edge is what first and last give for an empty text.
const edge rune = -1

func first(text string) rune {
	if r, size := utf8.DecodeRuneInString(text); size > 0 {
		return r
	}
	return edge
}

func last(text string) rune {
	if r, size := utf8.DecodeLastRuneInString(text); size > 0 {
		return r
	}
	return edge
}

func dropFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[size:]
}

func dropLast(text string) string {
	_, size := utf8.DecodeLastRuneInString(text)
	return text[:len(text)-size]
}

func isIn(set string, r rune) bool { return strings.ContainsRune(set, r) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' || '０' <= r && r <= '９' }

// endsWord reports whether r is white space, or the edge of the text.
func endsWord(r rune) bool {
	switch r {
	case edge, ' ', '\t', '\n', '\v', '\f', '\r', 0x85, 0xa0, 0x1680, 0x2028, 0x2029, 0x202f, 0x205f, 0x3000:
		return true
	}
	return 0x2000 <= r && r <= 0x200a
}
