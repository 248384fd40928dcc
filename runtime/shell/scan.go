package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// span is the place of a quoted text, comment or substitution. A here-document has only an end.
type span struct{ start, end int }

// token compiles its pattern on first use, so that other commands start no slower.
func token(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) })
}

// These are all the tokens that the scanner knows.
var (
	// A backslash may join two lines only beside a blank, where it cannot join two tokens.
	blankToken    = token(`[ \t]+(?:\\\n)?|\\\n[ \t]`)
	commentToken  = token(`#[^\n]*`)
	operatorToken = token(`[;&|<>]+`)
	hereToken     = token(`<<(-?)[ \t]*(?:(\w[\w.-]*)|\\(\w[\w.-]*)|'(\w[\w. -]*)'|"(\w[\w. -]*)")`)
	// dash has no $'...', so \' may not be in one.
	singleToken     = token(`'[^']*'|\$'(?:[^'\\]|\\[^'\n])*'`)
	bareToken       = token(`[\w!#%*+,./:=?@\[\]^{}~-]+|\\[ -~]`)
	foreignToken    = token(`\\?[^\x00-\x7f]+`) // in some locales, a byte of these is a blank
	quotedToken     = token("[^\"\\\\$`]+|\\\\[^\n]")
	variableToken   = token(`\$(?:[\w?$!#@*-]|\{[\w!#%*+,./:=?@\[\]^~$ -]+\})`)
	arithmeticToken = token(`\$?\(\([\w $+*/%<>=!;,-]*\)\)`)
	backquoteToken  = token("`[\\w $%*+,./:=?@|~-]*`")
	// Before these characters, no shell gives a meaning to $.
	dollarToken = token(`\$(?:$|[ \t\n/|);,.]|\\[^\n])`)
)

var (
	plainOperators     = strings.Fields("; ;; & && | || |& < <<< > >> >| >& &> &>>")
	elaborateOperators = strings.Fields("<> <& ;& ;;&")
)

func endsWord(rest string) bool {
	return rest == "" || strings.IndexByte(" \t\n;&|)<>`", rest[0]) >= 0 || blankToken().MatchString(rest)
}

// scanner splits a script into tokens on which all shells agree. It does not use the parser.
type scanner struct {
	text  string
	at    int
	level spelling
	spans []span
	// waiting has the here-documents whose bodies start on the next line.
	waiting []hereStart
	// depth counts the open substitutions, and pipes those that are <( ) or >( ).
	depth, pipes int
	// exposed is the text outside single quotes and quoted here-documents.
	exposed strings.Builder
}

type hereStart struct {
	delimiter           string
	depth               int
	isQuoted, stripTabs bool
}

func scan(text string) (spelling, []span) {
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }
	s := &scanner{text: text}
	if strings.ContainsFunc(text, isControl) || !s.commands() || s.waiting != nil {
		return uncertain, nil
	}
	// Whatever the tokens were, text that looks like a substitution is not plain.
	if hasAny(strings.ReplaceAll(s.exposed.String(), "\\\n", ""), "$(", "${", "$[", "`") {
		s.level = elaborate
	}
	return s.level, s.spans
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) take(n int) bool {
	s.exposed.WriteString(s.rest()[:n])
	s.at += n
	return n > 0
}

func (s *scanner) accept(t func() *regexp.Regexp) bool { return s.take(len(t().FindString(s.rest()))) }

func (s *scanner) acceptText(text string) bool {
	return strings.HasPrefix(s.rest(), text) && s.take(len(text))
}

// commands scans to the end of the script, or of the open substitution.
func (s *scanner) commands() bool {
	subshells, afterBlank := 0, true
	for s.rest() != "" {
		start, ok := s.at, true
		switch {
		case s.accept(blankToken):
			afterBlank = true
			continue
		case s.acceptText("\n"):
			if afterBlank = true; !s.hereBodies() {
				return false
			}
			continue
		case s.accept(commentToken):
			ok = afterBlank && s.pipes == 0 && s.text[s.at-1] != '\\'
			s.spans = append(s.spans, span{start, s.at})
		case s.acceptText("<("), s.acceptText(">("):
			s.pipes++
			ok = s.substitution(start) && endsWord(s.rest())
			s.pipes--
		case strings.HasPrefix(s.rest(), "(("): // arithmetic or two subshells, depending on the shell
			s.level, ok = elaborate, s.accept(arithmeticToken)
		case s.acceptText("("):
			subshells++
		case s.acceptText(")"):
			if subshells == 0 && s.depth > 0 {
				return true
			}
			subshells = max(subshells-1, 0) // a pattern of case has no opening bracket
		case hereToken().MatchString(s.rest()):
			m := hereToken().FindStringSubmatch(s.rest())
			s.waiting = append(s.waiting, hereStart{strings.Join(m[2:], ""), s.depth, m[2] == "", m[1] != ""})
			ok = s.take(len(m[0])) && s.pipes == 0 && endsWord(s.rest())
		case s.accept(operatorToken):
			if operator := s.text[start:s.at]; !slices.Contains(plainOperators, operator) {
				s.level, ok = elaborate, slices.Contains(elaborateOperators, operator)
			}
		default:
			ok = s.word()
		}
		if afterBlank = false; !ok {
			return false
		}
	}
	return s.depth == 0
}

func (s *scanner) substitution(start int) bool {
	s.depth++
	ok := s.depth < maxDepth && s.commands()
	s.depth--
	s.spans = append(s.spans, span{start, s.at})
	return ok
}

func (s *scanner) word() bool {
	for first := s.at; s.at == first || !endsWord(s.rest()) || strings.HasPrefix(s.rest(), "`"); {
		start := s.at
		switch quoted := singleToken().FindString(s.rest()); {
		case quoted != "":
			s.at += len(quoted)
			s.exposed.WriteString("''")
			s.spans = append(s.spans, span{start, s.at})
		case s.acceptText(`"`):
			if !s.doubleQuoted(start) {
				return false
			}
		case strings.HasPrefix(s.rest(), "\\\\\n"): // the parser may join these lines
			return false
		case s.accept(bareToken):
		case s.accept(foreignToken):
			s.level = elaborate
		case s.at > first && s.rest()[0] == '(': // a function, an array or a pattern
			s.level = elaborate
			return true
		case !s.expansion():
			return false
		}
	}
	return true
}

func (s *scanner) doubleQuoted(start int) bool {
	for !s.acceptText(`"`) {
		switch {
		case strings.HasPrefix(s.rest(), "\\\\\n"):
			return false
		case s.accept(quotedToken):
		case s.acceptText("\\\n"):
			s.level = elaborate
		case strings.HasPrefix(s.rest(), `$"`), strings.HasPrefix(s.rest(), "$'"):
			s.take(1)
		case !s.expansion():
			return false
		}
	}
	s.spans = append(s.spans, span{start, s.at})
	return true
}

// expansion scans what starts with $ or a backquote.
func (s *scanner) expansion() bool {
	start := s.at
	if dollarToken().MatchString(s.rest()) {
		return s.take(1)
	}
	s.level = elaborate
	if s.accept(backquoteToken) {
		s.spans = append(s.spans, span{start, s.at})
		return true
	}
	if strings.HasPrefix(s.rest(), "$((") {
		return s.accept(arithmeticToken)
	}
	return s.accept(variableToken) || s.acceptText("$(") && s.substitution(start)
}

func (s *scanner) hereBodies() bool {
	for _, here := range s.waiting {
		if here.depth != s.depth || !s.hereBody(here) {
			return false
		}
	}
	s.waiting = nil
	return true
}

func (s *scanner) hereBody(here hereStart) bool {
	start := s.at
	for whole := range strings.Lines(s.rest()) {
		line := strings.TrimSuffix(whole, "\n")
		isEmpty, end := s.at == start && whole[0] != '\t', s.at+len(line)
		if s.at += len(whole); here.stripTabs {
			line = strings.TrimLeft(line, "\t")
		}
		switch {
		case line == here.delimiter:
			if !isEmpty {
				s.spans = append(s.spans, span{end: end})
			}
			return true
		case s.depth > 0 && strings.HasPrefix(line, here.delimiter): // bash also stops at END)
			return false
		case here.isQuoted:
		case strings.HasSuffix(line, `\`): // shells join the lines before they look for the last
			return false
		case strings.ContainsAny(line, "$`\\"):
			s.level = elaborate
		}
	}
	return false
}
