package shell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const notWorkedOut = "a word cannot be worked out before the script runs"

// word is one argument of a command. The zero word is one of which nothing is known.
type word struct {
	text    string
	isKnown bool
	// isMany says that the number of words is uncertain. A known word has it if it comes
	// from braces, which dash leaves as one word.
	isMany bool
	// isPipe marks <(...) and >(...), whose commands have been read.
	isPipe bool
	// isInput marks what xargs or fd supplies.
	isInput bool
	// isFound marks the {} of find, which stands for some of the files in found.
	isFound bool
	found   []string
	// likely is what an unknown word is if $HOME and $PWD have their usual values.
	likely string
}

func known(text string) word { return word{text: text, isKnown: true} }

// special has the characters that mean something in a flattened word unless escaped.
const special = `\*?[]{},~=!^-`

func escape(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

func unescape(flat string) string {
	var b strings.Builder
	for i := 0; i < len(flat); i++ {
		if flat[i] == '\\' && i+1 < len(flat) {
			i++
		}
		b.WriteByte(flat[i])
	}
	return b.String()
}

// indexBare returns the index of the first of chars that is not escaped, or -1.
func indexBare(flat, chars string) int {
	for i := 0; i < len(flat); i++ {
		if flat[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, flat[i]) >= 0 {
			return i
		}
	}
	return -1
}

// flatten joins the parts of a word, with a backslash before each special character that
// was quoted. It reads the commands in any part that it cannot work out.
func (r *reader) flatten(parts []syntax.WordPart, dir string) (flat string, ok bool) {
	var b strings.Builder
	ok = true
	for i, part := range parts {
		text, isKnown := "", false
		switch p := part.(type) {
		case *syntax.Lit:
			text, isKnown = p.Value, i == len(parts)-1 || !strings.HasSuffix(p.Value, "$")
		case *syntax.SglQuoted:
			if text, isKnown = escape(p.Value), true; p.Dollar {
				text, isKnown = escape(controlEscapes.Replace(p.Value)), dollarQuote().MatchString(r.textOf(&syntax.Word{Parts: parts}))
			}
		case *syntax.DblQuoted:
			text, isKnown = doubleQuoted(p)
		}
		if !isKnown {
			ok = false
			r.substitutions(part, dir)
		}
		// A tilde stays as it is if any of the name after it is quoted, even by empty quotes.
		if b.Len() == 1 && b.String() == "~" {
			ok = false
		}
		if i > 0 && b.Len() == 0 && strings.HasPrefix(text, "~") {
			b.WriteByte('\\')
		}
		b.WriteString(text)
	}
	return b.String(), ok
}

// dollarQuote matches the words in which $'...' is worked out, such as -d$'\t'. dash keeps the $
// and the backslashes, so a longer text could be another script or option there.
var dollarQuote = token(`(-[a-zA-Z]+|--[a-z-]+=)?\$'\^?(\\[ntr])+\$?'$`)

var controlEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r")

func doubleQuoted(q *syntax.DblQuoted) (string, bool) {
	var b strings.Builder
	for _, part := range q.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			return "", false
		}
		for i := 0; i < len(lit.Value); i++ {
			if lit.Value[i] == '\\' && i+1 < len(lit.Value) && strings.IndexByte("\"\\$`", lit.Value[i+1]) >= 0 {
				i++
			}
			b.WriteByte(lit.Value[i])
		}
	}
	return escape(b.String()), !q.Dollar
}

// expand returns the words that a program would receive for w.
func (r *reader) expand(w *syntax.Word, dir string) []word {
	flat, ok := r.flatten(w.Parts, dir)
	if _, isPipe := w.Parts[0].(*syntax.ProcSubst); isPipe && len(w.Parts) == 1 {
		return []word{{text: "/dev/fd/63", isKnown: true, isPipe: true}}
	}
	if !ok {
		_, isQuoted := w.Parts[0].(*syntax.DblQuoted)
		return []word{{isMany: !isQuoted || len(w.Parts) > 1 || hasList(r.textOf(w)), likely: r.likely(r.textOf(w), dir)}}
	}
	choices, ok := r.braces(flat, 0)
	var words []word
	for _, choice := range choices {
		choice, isKnown := r.tilde(choice)
		matches, isListed := r.glob(choice, dir)
		ok = ok && isKnown && isListed && (choice != "" || len(choices) == 1)
		for _, match := range matches {
			words = append(words, word{text: match, isKnown: true, isMany: len(choices) > 1})
			// As one word, braces could be another option, or lead to another directory.
			isPlain := !strings.HasPrefix(match, "-") && !strings.Contains(flat, "..") || strings.HasPrefix(flat, "--include=")
			ok = ok && (len(choices) == 1 || isPlain)
		}
	}
	if !ok {
		return []word{{isMany: true}}
	}
	return words
}

// likely guesses a word that starts with $HOME or $PWD. The word stays unknown, and the file is
// requested as well, so that a policy which asks about unknown files still refuses this one.
func (r *reader) likely(text, dir string) string {
	name, rest, _ := strings.Cut(strings.ReplaceAll(text, `"`, ""), "/")
	start := map[string]string{"$HOME": r.home, "${HOME}": r.home, "$PWD": dir, "${PWD}": dir}[name]
	if start == "" || strings.ContainsAny(rest, "$`'\\") {
		return ""
	}
	return start + "/" + rest
}

// hasList reports whether quoted text may still be several words, as "$@" is.
func hasList(text string) bool {
	return strings.Contains(text, "$@") || strings.Contains(text, "${") && strings.ContainsAny(text, "@!")
}

// braces expands each {a,b} at or after from. It does not work out ranges or nested lists.
func (r *reader) braces(flat string, from int) ([]string, bool) {
	open := indexBare(flat[from:], "{")
	if open < 0 {
		return []string{flat}, true
	}
	open += from
	rest := flat[open+1:]
	if indexBare(rest, ",") < 0 && !strings.Contains(rest, "..") {
		return []string{flat}, true
	}
	end := indexBare(rest, "{}")
	if end < 0 || rest[end] == '{' || len(flat) > 1024 {
		return nil, false
	}
	inside := rest[:end]
	if indexBare(inside, ",") < 0 {
		// In @{1}..@{2} the braces are text. In a{b}c,d} bash looks past the first one.
		if strings.Contains(inside, "..") || indexBare(rest, ",") >= 0 {
			return nil, false
		}
		return r.braces(flat, open+1+end)
	}
	var all []string
	for inside += ","; inside != ""; {
		comma := indexBare(inside, ",")
		more, ok := r.braces(flat[:open]+inside[:comma]+rest[end+1:], open)
		if !ok || !r.spend() {
			return nil, false
		}
		all, inside = append(all, more...), inside[comma+1:]
	}
	return all, true
}

func (r *reader) tilde(flat string) (string, bool) {
	if flat == "~" || strings.HasPrefix(flat, "~/") {
		return escape(r.home) + flat[1:], r.home != ""
	}
	// bash expands a tilde in name=~ too, and zsh turns =name into the path of a program.
	name, value, _ := strings.Cut(flat, "=")
	isSpecial := syntax.ValidName(name) && (strings.HasPrefix(value, "~") || strings.Contains(value, ":~")) || name == "" && strings.Trim(value, "=") != ""
	return flat, !isSpecial && !strings.HasPrefix(flat, "~")
}

func isGlob(flat string) bool {
	open := indexBare(flat, "[")
	return indexBare(flat, "*?") >= 0 || open >= 0 && indexBare(flat[open:], "]") >= 0
}

// glob returns the names that flat matches, or its own text if it matches none.
func (r *reader) glob(flat, dir string) ([]string, bool) {
	if !isGlob(flat) {
		return []string{unescape(flat)}, true
	}
	if strings.HasPrefix(flat, "/") {
		dir = "/"
	}
	if dir == "" || r.elsewhere || !isPortable(flat) {
		return nil, false
	}
	matches, isPastGlob := []string{""}, false
	for i, component := range strings.Split(flat, "/") {
		var next []string
		if isGlob(component) {
			r.watched, isPastGlob = append(r.watched, asPattern(component)), true
		} else if isPastGlob && component != "" { // a new file of this name is another match
			r.watched = append(r.watched, component+"*")
		}
		for _, prefix := range matches {
			if i > 0 {
				prefix += "/"
			}
			names, ok := r.matchIn(dir+"/"+prefix, component)
			if !ok {
				return nil, false
			}
			for _, name := range names {
				next = append(next, prefix+name)
			}
		}
		matches = next
	}
	matches = slices.DeleteFunc(matches, func(match string) bool {
		_, err := os.Lstat(dir + "/" + match)
		return err != nil
	})
	if len(matches) == 0 {
		return []string{unescape(flat)}, true
	}
	return matches, true
}

// isPortable reports whether a glob means the same to every shell and to path.Match. They
// differ on **, an escaped slash, [^a], named classes and ranges of letters.
func isPortable(glob string) bool {
	for _, rest := range strings.Split(strings.ReplaceAll(glob, `\[`, "_"), "[")[1:] {
		set, _, isClosed := strings.Cut(strings.TrimPrefix(rest, "!"), "]")
		if !isClosed || strings.Trim(set, wordCharacters+".") != "" && strings.Trim(set, "0123456789-") != "" {
			return false
		}
	}
	return !hasAny(glob, "**", `\/`, `\[!`, `\\[`)
}

func asPattern(glob string) string { return strings.ReplaceAll(glob, "[!", "[^") }

// matchIn returns the names in a directory that one component of a glob matches.
func (r *reader) matchIn(dir, component string) (names []string, ok bool) {
	if !isGlob(component) {
		return []string{unescape(component)}, !r.late()
	}
	pattern, showsHidden := asPattern(component), strings.HasPrefix(unescape(component), ".")
	// Older shells let .* match the parent directory.
	isParent, err := path.Match(pattern, "..")
	dir, ok = resolve(dir)
	if err != nil || !ok {
		return nil, false
	}
	if isParent && showsHidden {
		names = []string{".", ".."}
	}
	entries, ok := r.readDir(filepath.FromSlash(dir))
	for _, entry := range entries {
		name := entry.Name()
		// ? and [ ] match one byte or one character, depending on the locale.
		ok = ok && (indexBare(component, "?[") < 0 || utf8.RuneCountInString(name) == len(name))
		if isMatch, _ := path.Match(pattern, name); isMatch && (showsHidden || name[0] != '.') {
			names, ok = append(names, name), ok && r.spend()
		}
	}
	return names, ok
}
