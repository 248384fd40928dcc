package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// spelling says how far the parser's reading of a script can be trusted. The shell that runs
// it may be bash, zsh or dash, and each differs from the parser somewhere.
type spelling int

const (
	plain     spelling = iota // has only forms that may be read
	elaborate                 // its commands can be found, but some part of it must be unknown
	uncertain                 // may hide any command
)

// spellingOf splits the text again without the parser, and compares the two results.
func spellingOf(text string, file *syntax.File) spelling {
	level, scanned := scan(text)
	var parsed []span
	visit := func(node syntax.Node) bool {
		if node == nil || level == uncertain {
			return false
		}
		level = max(level, spellingOfNode(text, node))
		switch n := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted, *syntax.Comment, *syntax.ProcSubst, *syntax.CmdSubst:
			parsed = append(parsed, span{int(n.Pos().Offset()), int(n.End().Offset())})
		case *syntax.Redirect:
			if n.Hdoc != nil {
				parsed = append(parsed, span{end: int(n.Hdoc.End().Offset())})
			}
			if n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc {
				return false
			}
		}
		return true
	}
	syntax.Walk(file, visit)
	byEnd := func(a, b span) int { return a.end - b.end }
	slices.SortFunc(parsed, byEnd)
	slices.SortFunc(scanned, byEnd)
	if !slices.Equal(parsed, scanned) {
		return uncertain
	}
	return level
}

// spellingOfNode lists the nodes and flags that are plain.
func spellingOfNode(text string, node syntax.Node) spelling {
	isPlain, isCertain := true, true
	switch n := node.(type) {
	case *syntax.File, *syntax.Comment, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.ProcSubst,
		*syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.CaseItem:
	case *syntax.Assign, *syntax.DeclClause, *syntax.UnaryTest, *syntax.BinaryTest: // the reader lists their forms
	case *syntax.CallExpr:
		isCertain = !slices.ContainsFunc(n.Args, func(w *syntax.Word) bool { return !endsWord(text[w.End().Offset():]) })
	case *syntax.Redirect:
		isCertain = endsWord(text[n.Word.End().Offset():])
	case *syntax.Stmt: // to dash, the words after &> are another command
		at := slices.IndexFunc(n.Redirs, redirectsBoth)
		isCertain = at < 0 || n.Cmd == nil || !n.Cmd.End().After(n.Redirs[at].Pos())
	case *syntax.TimeClause: // to dash, time is a program, and so is an assignment after it
		first := n.Stmt
		for first != nil {
			pipe, ok := first.Cmd.(*syntax.BinaryCmd)
			if !ok {
				break
			}
			first = pipe.X
		}
		if first != nil {
			call, ok := first.Cmd.(*syntax.CallExpr)
			isPlain, isCertain = ok && !first.Negated, !ok || call.Assigns == nil
		}
	case *syntax.TestClause: // to dash, each line is a command
		isCertain = !strings.Contains(textIn(text, n), "\n")
	case *syntax.ForClause:
		isPlain = !n.Select && !n.Braces
	case *syntax.WordIter:
		isPlain = n.InPos.IsValid() && syntax.ValidName(n.Name.Value)
	case *syntax.CaseClause:
		isPlain = !n.Braces
	default:
		isPlain = false
	}
	switch {
	case !isCertain:
		return uncertain
	case !isPlain:
		return elaborate
	}
	return plain
}
