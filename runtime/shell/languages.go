package shell

import (
	goruntime "runtime"
	"slices"
	"strings"
)

// hasWord reports whether one of the names is in text, in or out of quotes, with no letter
// on either side.
func hasWord(text string, names ...string) bool {
	isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	return slices.ContainsFunc(strings.FieldsFunc(text, isSeparator), func(w string) bool { return slices.Contains(names, w) })
}

func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// isSafeAwk reports whether a program only reads its input and prints. Versions of awk
// disagree on where a regular expression ends, so names are refused even inside strings.
func isSafeAwk(program string) bool {
	if len(program) > 8<<10 || hasAny(program, "system", "getline", "ARGV", "ARGC", "SYMTAB", "ENVIRON", "extension", "gettext", "@", "\\\n") {
		return false
	}
	// Without getline, only a print statement can name a file or a command.
	for _, rest, found := strings.Cut(program, "print"); found; _, rest, found = strings.Cut(rest, "print") {
		if redirects(rest) {
			return false
		}
	}
	return true
}

// redirects reports whether the print statement that rest begins with may have > or |.
func redirects(rest string) bool {
	depth := 0
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '"':
			end := indexBare(rest[i+1:], `"`)
			if end < 0 {
				return strings.ContainsAny(rest[i:], ">|")
			}
			i += end + 1
		case '/', '#': // the end of the statement is no longer certain
			return strings.ContainsAny(rest[i:], ">|")
		case '(':
			depth++
		case ')':
			depth--
		case '>', '|':
			if depth <= 0 {
				return true
			}
		case ';', '}':
			return false
		}
	}
	return false
}

// awk leaves out the operands that set a variable. gawk opens a connection for /inet/...
func (c *call) awk() {
	for i, w := range c.take() {
		if strings.HasPrefix(w.text, "/inet") {
			c.doubt(w.text + " is a connection")
		}
		if name, _, ok := strings.Cut(w.text, "="); i > 0 && ok && strings.Trim(name, wordCharacters) == "" && !exists(within(c.dir, w.text)) && !strings.HasPrefix(name, "ARG") {
			continue
		}
		c.operands = append(c.operands, w)
	}
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// yq takes its first operand as a file if there is one of that name.
func (c *call) yq() {
	if len(c.operands) > 0 && inList("e,eval,ea,eval-all", c.operands[0].text) {
		c.operands = c.operands[1:]
	}
	if len(c.operands) > 0 && (c.dir == "" || !isDir(within(c.dir, c.operands[0].text)) && exists(within(c.dir, c.operands[0].text))) {
		c.use("yq", c.operands[0])
		c.marks["filter"] = true
	}
}

func (c *call) sed() {
	scripts := c.valuesOf("own")
	// The sed of BSD takes the word after -i as a suffix, and so it is usually given ''.
	if c.has("edit") && len(c.operands) > 0 && c.operands[0].isKnown && c.operands[0].text == "" {
		if c.operands = c.operands[1:]; scripts == nil && len(c.operands) > 0 && exists(within(c.dir, c.operands[0].text)) {
			c.use("edit", c.operands[0])
		}
	} else if c.has("edit") && goruntime.GOOS != "linux" && len(c.valuesOf("pattern")) == 0 {
		c.doubt("sed -i may take the next word as a suffix")
	}
	if scripts == nil && !c.has("runs") && len(c.operands) > 0 {
		scripts, c.operands = c.operands[:1], c.operands[1:]
	}
	var lines []string
	for _, w := range scripts {
		if lines = append(lines, w.text); !w.isKnown {
			c.doubt(notWorkedOut)
		}
	}
	s := sedScript{rest: strings.Join(lines, "\n")}
	if !s.parse() {
		c.doubt("the sed script is not known to be safe")
	}
	c.values = append(c.values, s.files...)
	for _, suffix := range c.valuesOf("pattern") {
		if strings.ContainsAny(suffix.text, "*/") {
			c.doubt("the backup may be anywhere")
		}
		for _, w := range c.operands {
			c.use("write", word{text: w.text + suffix.text, isKnown: w.isKnown})
		}
	}
}

const sedDelimiters = "/|#,:@!%_~;=+^."

// sedScript reads the commands that every sed takes in the same way.
type sedScript struct {
	rest  string
	files []value
}

func (s *sedScript) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

func (s *sedScript) accept(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *sedScript) line() (line string) {
	line, s.rest, _ = strings.Cut(s.rest, "\n")
	return line
}

func (s *sedScript) parse() bool {
	for s.skip(" \t\n;"); s.rest != ""; s.skip(" \t\n;") {
		if !s.address() || s.accept(",") && !s.address() {
			return false
		}
		if s.skip(" \t!"); s.rest == "" || !s.command() {
			return false
		}
	}
	return true
}

func (s *sedScript) address() bool {
	delimiter := byte('/')
	if s.skip(" "); len(s.rest) > 1 && s.rest[0] == '\\' && strings.IndexByte(sedDelimiters, s.rest[1]) >= 0 {
		delimiter, s.rest = s.rest[1], s.rest[2:]
	} else if !s.accept("/") {
		s.skip("0123456789$~+ ")
		return true
	}
	ok := s.delimited(delimiter, true)
	s.skip("IM ")
	return ok
}

// delimited skips to the end of a regular expression or replacement. Versions differ on a
// delimiter inside brackets, so that is refused.
func (s *sedScript) delimited(delimiter byte, isPattern bool) bool {
	end := indexBare(s.rest, string(delimiter)+"\n")
	if end < 0 || s.rest[end] == '\n' {
		return false
	}
	text := s.rest[:end]
	s.rest = s.rest[end+1:]
	for open := indexBare(text, "["); isPattern && open >= 0; open = indexBare(text, "[") {
		text = strings.TrimPrefix(strings.TrimPrefix(text[open+1:], "^"), "]")
		for !strings.HasPrefix(text, "]") {
			if text == "" || text[0] == delimiter {
				return false
			}
			size := 1
			if len(text) > 1 && text[0] == '[' && strings.IndexByte(":.=", text[1]) >= 0 {
				if size = strings.Index(text[2:], text[1:2]+"]") + 4; size < 4 {
					return false
				}
			}
			text = text[size:]
		}
	}
	return true
}

func (s *sedScript) command() bool {
	name := s.rest[0]
	s.rest = s.rest[1:]
	switch name {
	case '{', '}':
		return true
	case 'p', 'P', 'd', 'D', 'n', 'N', 'g', 'G', 'h', 'H', 'x', 'z', 'F', '=':
	case 'q', 'Q', 'l':
		s.skip(" 0123456789")
	case ':', 'b', 't', 'T':
		s.skip(" ")
		s.skip(wordCharacters)
		// The label of BSD runs to the end of the line, which could hide the start of a text.
		if line, _, _ := strings.Cut(s.rest, "\n"); strings.HasSuffix(line, `\`) {
			return false
		}
	case '#':
		s.line()
		return true
	case 'a', 'i', 'c':
		for line := s.line(); strings.HasSuffix(line, `\`); line = s.line() {
			if strings.HasSuffix(line, `\\`) {
				return false
			}
		}
		return true
	case 'r', 'R':
		return s.file("read")
	case 'w', 'W':
		return s.file("write")
	case 's', 'y':
		if s.rest == "" || strings.IndexByte(sedDelimiters, s.rest[0]) < 0 {
			return false
		}
		delimiter := s.rest[0]
		if s.rest = s.rest[1:]; !s.delimited(delimiter, name == 's') || !s.delimited(delimiter, false) {
			return false
		}
		if s.skip("gpiImM0123456789"); s.accept("w") {
			return s.file("write")
		}
	default:
		return false
	}
	s.skip(" \t")
	return s.rest == "" || strings.IndexByte(";\n}", s.rest[0]) >= 0
}

func (s *sedScript) file(role string) bool {
	s.skip(" \t")
	name := s.line()
	s.files = append(s.files, value{role, known(name)})
	return name != "" && name != "-"
}
