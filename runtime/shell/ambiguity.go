package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ambiguity says why a shell may split a script into other commands than the parser did, or
// returns "". The shell may be bash, zsh or dash.
func ambiguity(text string, file *syntax.File) string {
	if strings.ContainsAny(text, "\r\x00") { // the parser drops these
		return "the script has a carriage return or a NUL"
	}
	// Shells join lines before they look for operators such as $(, and the parser does not.
	for line := range strings.Lines(text) {
		if start, ok := strings.CutSuffix(line, "\\\n"); ok && strings.TrimRight(start, `$\<>&|(`) != start {
			return "a line ends with a backslash after an operator"
		}
	}
	substitutionEnd, isTimed := uint(0), false
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Comment:
			if strings.HasSuffix(n.Text, "\\\n") {
				return "a comment ends with a backslash"
			}
		case *syntax.Redirect:
			// The parser unquotes the last line in its own way. Inside <( ), bash also stops at END).
			isHere := n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc
			if isHere && (!isPlainDelimiter(textIn(text, n.Word)) || n.Pos().Offset() < substitutionEnd) {
				return "the end of a here-document is not certain"
			}
		case *syntax.ProcSubst:
			substitutionEnd = max(substitutionEnd, n.End().Offset())
		case *syntax.TimeClause:
			isTimed = true
		case *syntax.CallExpr:
			if isTimed && n.Assigns != nil {
				return "in dash, an assignment after time is the name of a program"
			}
			isTimed = false
		case *syntax.Subshell: // where sh is bash, this is arithmetic
			if strings.HasPrefix(textIn(text, n), "((") {
				return "(( may start arithmetic"
			}
		case *syntax.TestClause:
			if strings.Contains(textIn(text, n), "\n") {
				return "in dash, each line of [[ ]] is a command"
			}
		case *syntax.Stmt:
			if at := slices.IndexFunc(n.Redirs, redirectsBoth); at >= 0 && n.Cmd != nil && n.Cmd.End().After(n.Redirs[at].Pos()) {
				return "in dash, the words after &> are another command"
			}
		}
	}
	return ""
}

func isPlainDelimiter(text string) bool {
	return strings.Trim(strings.Trim(strings.TrimPrefix(text, `\`), `'"`), wordCharacters+"-.") == ""
}
