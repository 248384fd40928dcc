package lsp

import (
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// scalar is a key or a value. A word with no colon after it yet may become either.
type scalar struct {
	span                 // between any quotes
	quote          byte  // zero if there are none
	holder         *node // the mapping that it would be a key of, or the node that it would be the value of
	entry          *node // set if it has its colon
	isKey, isValue bool
}

// scanner makes an outline of YAML, JSON or CUE. It never fails, and goes by indentation
// to recover from a bracket or a quote that has not been closed yet.
type scanner struct {
	text   string
	at     int
	format tree.Format
	cursor int
	found  *scalar // the one at the cursor
}

// scan returns a text's outline, and the scalar at an offset, which is nil if there is none.
func scan(text string, format tree.Format, cursor int) (outline, *scalar) {
	s := &scanner{text: text, format: format, cursor: cursor}
	if format == tree.YAML {
		documents := s.blocks()
		return documents, s.found
	}
	root := &node{indent: -1}
	for s.at < len(text) { // scanning resumes after a stray closing bracket
		s.flow(root, '{', -1, 0)
	}
	return outline{root}, s.found
}

func (s *scanner) peek(offset int) byte {
	if offset < len(s.text) {
		return s.text[offset]
	}
	return '\n'
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }
func isBlank(c byte) bool { return c == ' ' || c == '\t' || isBreak(c) }

func (s *scanner) lineEnd(from int) int {
	for !isBreak(s.peek(from)) {
		from++
	}
	return from
}

// skipSpace passes over spaces and comments, and in YAML anchors and tags. If it passes a line
// break, it returns the column that it stops in, and otherwise -1.
func (s *scanner) skipSpace() (column int) {
	lineStart := -1
	for s.at < len(s.text) {
		switch c, isYAML := s.text[s.at], s.format == tree.YAML; {
		case isBreak(c):
			s.at++
			lineStart = s.at
		case isBlank(c):
			s.at++
		case isYAML && c == '#', !isYAML && c == '/' && s.peek(s.at+1) == '/':
			s.at = s.lineEnd(s.at)
		case lineStart >= 0:
			return s.at - lineStart
		case isYAML && (c == '&' || c == '!' && s.peek(s.at+1) == '!'):
			for !isBlank(s.peek(s.at)) {
				s.at++
			}
		default:
			return -1
		}
	}
	return -1
}

// blocks reads YAML that is laid out by indentation.
func (s *scanner) blocks() outline {
	top := &node{indent: -1}
	documents := outline{top}
	lineStart, afterKey := 0, false
	for {
		column := s.skipSpace()
		if s.at >= len(s.text) {
			return documents
		}
		isDash := s.text[s.at] == '-' && isBlank(s.peek(s.at+1))
		if column >= 0 {
			lineStart, afterKey = s.at-column, false
			// A list may stand in the column of its key.
			for top.indent > column || top.indent == column && (top.isItem || !isDash) {
				top = top.parent
			}
		}
		column = s.at - lineStart
		switch c := s.text[s.at]; {
		case column == 0 && strings.HasPrefix(s.text[s.at:], "---"):
			top = &node{indent: -1}
			documents, s.at = append(documents, top), s.at+len("---")
		case isDash && !afterKey:
			top = top.add(&node{isItem: true, indent: column})
			s.at++
		case c == '{' || c == '[':
			s.at++
			s.flow(top, c, top.indent, 0)
		case c == '|' || c == '>':
			start := s.lineEnd(s.at)
			s.at = s.indentedEnd(start, top.indent)
			s.note(scalar{span: span{start, s.at}, holder: top, isValue: true})
		default:
			found := s.scalar(top, top.indent, false)
			if !afterKey && s.colon(found, false) {
				top, afterKey = s.addKey(found, top), true
				top.indent = column
				continue
			}
			if afterKey && found.quote == 0 {
				if end := s.indentedEnd(s.at, top.indent); end > s.at { // it goes on over more lines
					s.at, found.end = end, end
				}
			}
			found.isKey, found.isValue = !afterKey, len(top.children) == 0
			s.note(found)
		}
	}
}

// indentedEnd returns the end of the last of the following lines that are indented further than indent.
func (s *scanner) indentedEnd(end, indent int) int {
	for at, column := end, 0; at < len(s.text); at++ {
		switch c := s.text[at]; {
		case isBreak(c):
			column = 0
		case isBlank(c):
			column++
		case column <= indent || at-column == end:
			return end
		default:
			end = s.lineEnd(at)
			at = end - 1
		}
	}
	return end
}

// flow reads what follows an opening bracket, up to the closing one or a line that is indented too little.
func (s *scanner) flow(holder *node, bracket byte, indent, depth int) {
	var open *node // the key whose value comes next
	for {
		before := s.at
		column := s.skipSpace()
		if s.at >= len(s.text) {
			return
		}
		c := s.text[s.at]
		if c == '}' || c == ']' {
			s.at++
			return
		}
		if 0 <= column && column <= indent {
			s.at = before
			return
		}
		if column >= 0 && open != nil && open.hasValue {
			open = nil // CUE needs no comma, and in other formats it may not have been typed yet
		}
		target := open
		if c != ',' && target == nil {
			if target = holder; bracket == '[' {
				target = holder.add(&node{isItem: true})
			}
		}
		switch {
		case c == ',':
			s.at, open = s.at+1, nil
		case (c == '{' || c == '[') && depth < tree.MaxDepth:
			s.at++
			if s.flow(target, c, indent, depth+1); open != nil {
				open.hasValue = true
			}
		default:
			switch found := s.scalar(target, indent, true); {
			case !s.colon(found, true):
				found.isKey, found.isValue = target == holder, target != holder
				s.note(found)
			case s.format == tree.CUE || open == nil: // in CUE, a: b: c is short for a: {b: c}
				open = s.addKey(found, target)
			default:
				open = s.addKey(found, holder)
			}
		}
	}
}

// scalar reads at least one byte.
func (s *scanner) scalar(holder *node, indent int, inBrackets bool) scalar {
	found := scalar{holder: holder}
	if c := s.text[s.at]; c == '"' || c == '\'' {
		found.quote, found.span = c, s.quoted(indent)
		return found
	}
	found.start, found.end = s.at, s.at+1
	for s.at++; !s.endsPlain(inBrackets); s.at++ {
		if !isBlank(s.text[s.at]) {
			found.end = s.at + 1
		}
	}
	return found
}

func (s *scanner) endsPlain(inBrackets bool) bool {
	switch c := s.peek(s.at); c {
	case '\n', '\r':
		return true
	case ',', '[', ']', '{', '}':
		return inBrackets
	case ':':
		return s.colon(scalar{}, inBrackets)
	case '#':
		return s.format == tree.YAML && isBlank(s.text[s.at-1])
	case '"', ' ':
		return s.format != tree.YAML
	}
	return false
}

// quoted reads a string. One that is not closed ends with its line.
func (s *scanner) quoted(indent int) span {
	quote := s.text[s.at : s.at+1]
	if s.format == tree.CUE && strings.HasPrefix(s.text[s.at:], `"""`) {
		quote = `"""`
	}
	start := s.at + len(quote)
	for at := start; at < len(s.text); at++ {
		switch c := s.text[at]; {
		case c == '\\' && quote != "'", s.format == tree.YAML && quote == "'" && strings.HasPrefix(s.text[at:], "''"):
			at++
		case strings.HasPrefix(s.text[at:], quote):
			s.at = at + len(quote)
			return span{start, at}
		case isBreak(c) && len(quote) == 1 && !s.continues(at, indent):
			at = len(s.text)
		}
	}
	s.at = s.lineEnd(start)
	return span{start, s.at}
}

// continues reports whether a string can go on after the line break at an offset.
func (s *scanner) continues(at, indent int) bool {
	next := len(s.text) - len(strings.TrimLeft(s.text[at:], " \t\r\n"))
	return s.format == tree.YAML && indent >= 0 && next-strings.LastIndexAny(s.text[:next], "\r\n")-1 > indent
}

// colon reports whether the colon of a key comes next.
func (s *scanner) colon(after scalar, inBrackets bool) bool {
	at := s.at
	for s.peek(at) == ' ' {
		at++
	}
	next := s.peek(at + 1)
	return s.peek(at) == ':' && (s.format != tree.YAML || after.quote != 0 || isBlank(next) || inBrackets && strings.IndexByte(",[]{}", next) >= 0)
}

// addKey also passes over the colon.
func (s *scanner) addKey(key scalar, holder *node) *node {
	s.at += strings.IndexByte(s.text[s.at:], ':') + 1
	key.holder, key.isKey, key.entry = holder, true, holder.add(&node{key: s.text[key.start:key.end], keyAt: key.span})
	s.note(key)
	return key.entry
}

func (s *scanner) note(found scalar) {
	if found.isValue && !found.holder.hasValue {
		found.holder.value, found.holder.valueAt, found.holder.hasValue = s.text[found.start:found.end], found.span, true
	}
	if found.touches(s.cursor) {
		s.found = new(found)
	}
}
