package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// outcome is the working directory after a command succeeds, and after it fails.
// An empty directory is unknown.
type outcome struct{ ok, failed string }

// never is the directory of an outcome that cannot happen.
const never = "never"

func stay(dir string) outcome { return outcome{dir, dir} }

func (o outcome) either() string { return join(o.ok, o.failed) }

// orStay allows for a failure before the directory is changed.
func (o outcome) orStay(dir string) outcome { return outcome{o.ok, join(o.failed, dir)} }

// join returns the directory where two paths through a script meet.
func join(a, b string) string {
	switch {
	case a == never:
		return b
	case b == never || a == b:
		return a
	}
	return ""
}

func (r *reader) script(text string, lang syntax.LangVariant, dir string) outcome {
	// The parser recurses at each bracket, and has no limit of its own.
	if len(text) > maxScript || strings.Count(text, "(")+strings.Count(text, "{") > 10_000 {
		r.unknown(text, "the script is too large to read")
		return stay("")
	}
	file, err := syntax.NewParser(syntax.Variant(lang), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		r.unknown(text, "the script does not parse: "+err.Error())
		return stay("")
	}
	level, first := spellingOf(text, file), len(r.parts)
	if level == uncertain {
		r.unknown(text, "a shell may split the script in another way")
	}
	defer func(outer string) { r.source = outer }(r.source)
	r.source = text
	out := r.list(file.Stmts, dir)
	if level != plain && !slices.ContainsFunc(r.parts[first:], isUnknown) {
		r.unknownSyntax(text, "the script is not written in plain forms")
	}
	return out
}

func isUnknown(p Part) bool {
	return p.Request.Arguments["effect"] == EffectUnknown
}

func (r *reader) textOf(n syntax.Node) string { return textIn(r.source, n) }

func textIn(source string, n syntax.Node) string {
	end := min(int(n.End().Offset()), len(source))
	return source[min(int(n.Pos().Offset()), end):end]
}

func (r *reader) list(stmts []*syntax.Stmt, dir string) outcome {
	out := stay(dir)
	for _, s := range stmts {
		out = r.stmt(s, out.either())
	}
	return out
}

// branch reads statements that run only from the directory from. If that cannot happen,
// they are still read, as if in dir, but they do not affect what follows.
func (r *reader) branch(from, dir string, stmts ...*syntax.Stmt) outcome {
	if from != never {
		return r.list(stmts, from)
	}
	r.list(stmts, dir)
	return stay(never)
}

func (r *reader) stmt(s *syntax.Stmt, dir string) outcome {
	if s == nil || !r.enter(r.source) {
		return stay(dir)
	}
	defer r.leave()
	defer func(outer *word) { r.stdin = outer }(r.stdin)
	for _, redirect := range s.Redirs {
		r.redirect(redirect, dir)
	}
	if _, isSimple := s.Cmd.(*syntax.CallExpr); !isSimple {
		r.stdin = nil
	}
	out := r.command(s.Cmd, dir)
	if slices.ContainsFunc(s.Redirs, mayFail) {
		out = out.orStay(dir)
	}
	switch {
	case slices.ContainsFunc(s.Redirs, redirectsBoth): // dash runs it in the background
		return stay(join(dir, out.either()))
	case s.Background:
		return stay(dir)
	case s.Negated:
		return outcome{out.failed, out.ok}
	}
	return out
}

func redirectsBoth(d *syntax.Redirect) bool { return d.Op == syntax.RdrAll || d.Op == syntax.AppAll }

// mayFail reports whether a redirection could stop its command from running.
func mayFail(d *syntax.Redirect) bool {
	target := d.Word.Lit()
	return target != "/dev/null" && (d.Op != syntax.DplOut || target != "1" && target != "2")
}

func (r *reader) command(cmd syntax.Command, dir string) outcome {
	switch c := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return r.simple(c, dir)
	case *syntax.BinaryCmd:
		return r.binary(c, dir)
	case *syntax.Subshell:
		r.list(c.Stmts, dir)
	case *syntax.Block:
		return r.list(c.Stmts, dir)
	case *syntax.TimeClause:
		return r.stmt(c.Stmt, dir).orStay(dir) // dash has no such keyword
	case *syntax.IfClause:
		return stay(r.conditional(c, dir))
	case *syntax.WhileClause:
		return r.loop(slices.Concat(c.Cond, c.Do), dir)
	case *syntax.ForClause:
		if each, ok := c.Loop.(*syntax.WordIter); ok && !c.Select {
			r.plainWords(each, dir, each.Items...)
			r.setVariable(r.textOf(each), each.Name.Value, word{text: r.textOf(each)}, false)
		} else {
			r.opaque(c.Loop, dir)
		}
		return r.loop(c.Do, dir)
	case *syntax.CaseClause:
		r.plainWords(c.Word, dir, c.Word)
		for _, item := range c.Items {
			r.plainWords(c.Word, dir, item.Patterns...)
			dir = join(dir, r.list(item.Stmts, dir).either())
		}
	case *syntax.TestClause:
		r.test(c.X, dir)
	case *syntax.DeclClause:
		if c.Variant.Value != "export" {
			r.unknownSyntax(r.textOf(c), c.Variant.Value+" is not understood")
		} else if len(c.Args) == 0 {
			r.unknownSyntax(r.textOf(c), showsEnvironment)
		}
		for _, a := range c.Args {
			r.assignment(a, dir, false)
		}
	case *syntax.FuncDecl:
		r.taint = "the script defines a function"
		r.unknownSyntax(r.textOf(c), r.taint)
		// The function may be called from any directory, and may leave it.
		if r.stmt(c.Body, dir).either() != dir {
			return stay("")
		}
	default:
		r.opaque(c, dir)
	}
	return stay(dir)
}

func (r *reader) binary(c *syntax.BinaryCmd, dir string) outcome {
	x := r.stmt(c.X, dir)
	switch c.Op {
	case syntax.AndStmt:
		y := r.branch(x.ok, dir, c.Y)
		return outcome{y.ok, join(x.failed, y.failed)}
	case syntax.OrStmt:
		y := r.branch(x.failed, dir, c.Y)
		return outcome{join(x.ok, y.ok), y.failed}
	}
	defer func(outer *word) { r.stdin = outer }(r.stdin)
	if _, isSimple := c.Y.Cmd.(*syntax.CallExpr); isSimple {
		r.stdin = &word{}
	}
	// zsh runs the end of a pipeline in the shell itself, and bash does not.
	return stay(join(dir, r.stmt(c.Y, dir).either()))
}

func (r *reader) conditional(c *syntax.IfClause, dir string) string {
	after := never
	for ; c != nil; c = c.Else {
		cond := r.list(c.Cond, dir)
		after = join(after, r.branch(cond.ok, dir, c.Then...).either())
		if cond.failed != never {
			dir = cond.failed
		}
	}
	return join(after, dir)
}

// loop reads a body again, from an unknown directory, if one round leaves the directory.
func (r *reader) loop(body []*syntax.Stmt, dir string) outcome {
	moved := false
	for _, s := range body {
		moved = moved || r.stmt(s, dir).either() != dir
	}
	if !moved {
		return stay(dir)
	}
	r.list(body, "")
	return stay("")
}

// opaque marks a node as unknown, and still reads the commands inside it.
func (r *reader) opaque(n syntax.Node, dir string) {
	r.unknownSyntax(r.textOf(n), "this syntax is not understood")
	r.substitutions(n, dir)
}

func (r *reader) substitutions(n syntax.Node, dir string) {
	defer func(outer *word) { r.stdin = outer }(r.stdin)
	r.stdin = nil
	syntax.Walk(n, func(inner syntax.Node) bool {
		s, ok := inner.(*syntax.Stmt)
		if ok {
			dir = join(dir, r.stmt(s, dir).either())
		}
		return !ok
	})
}

// plainWords reads words that the shell uses itself, and that no program receives.
func (r *reader) plainWords(at syntax.Node, dir string, words ...*syntax.Word) {
	isKnown := true
	for _, w := range words {
		_, ok := r.flatten(w.Parts, dir)
		isKnown = isKnown && ok
	}
	if !isKnown {
		r.unknownSyntax(r.textOf(at), notWorkedOut)
	}
}

// test reads [[ ]]. Its tests of numbers and variables evaluate text, which can run commands.
func (r *reader) test(x syntax.TestExpr, dir string) {
	if !r.enter(r.source) {
		return
	}
	defer r.leave()
	switch t := x.(type) {
	case *syntax.Word:
		r.plainWords(t, dir, t)
		return
	case *syntax.UnaryTest:
		if slices.Contains(strings.Fields("! -e -f -d -r -w -x -s -L -h -n -z -b -c -p -S -g -u -k -O -G -N"), t.Op.String()) {
			r.test(t.X, dir)
			return
		}
	case *syntax.BinaryTest:
		// To dash, < and > are redirections, and && and || start a command. No program is called -f.
		_, isUnary := t.Y.(*syntax.UnaryTest)
		isHarmlessAnd := t.Op == syntax.AndTest && isUnary && strings.HasPrefix(strings.TrimPrefix(r.textOf(t.Y), "! "), "-")
		if isHarmlessAnd || slices.Contains(strings.Fields("= == != -nt -ot -ef"), t.Op.String()) {
			r.test(t.X, dir)
			r.test(t.Y, dir)
			return
		}
	}
	r.opaque(x, dir)
}

func (r *reader) simple(c *syntax.CallExpr, dir string) outcome {
	var words []word
	for _, w := range c.Args {
		words = append(words, r.expand(w, dir)...)
	}
	// A POSIX shell keeps the variables that are set before a special built-in.
	isForCommand := len(words) > 0 && !inList(":,exec,eval,set,.", words[0].text)
	if isForCommand && c.Assigns != nil {
		defer r.scope()()
	}
	for _, a := range c.Assigns {
		r.assignment(a, dir, isForCommand)
	}
	if len(words) == 0 {
		return stay(dir)
	}
	return r.run(r.textOf(c), words, dir)
}

// scope returns a function that forgets the variables set in the meantime.
func (r *reader) scope() func() {
	taint, extra := r.taint, r.extra
	return func() { r.taint, r.extra = taint, extra }
}

func (r *reader) assignment(a *syntax.Assign, dir string, isForCommand bool) {
	if a.Name == nil || a.Index != nil || a.Array != nil || a.Append || a.Naked {
		r.taint, r.home = "the script sets a variable in a way that is not understood", ""
		r.opaque(a, dir)
		return
	}
	value := known("")
	if a.Value != nil {
		flat, ok := r.flatten(a.Value.Parts, dir)
		if value = known(unescape(flat)); !ok {
			value = word{}
			r.unknownSyntax(r.textOf(a), notWorkedOut)
		}
	}
	r.setVariable(r.textOf(a), a.Name.Value, value, isForCommand)
}

// setVariable makes what follows unknown, unless the variable cannot change what runs.
func (r *reader) setVariable(text, name string, value word, isForCommand bool) {
	// Programs read upper-case names, and a few with underscores. zsh ties "path" to PATH.
	isOwn := strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") == "" && !strings.HasSuffix(name, "path") && !strings.HasSuffix(name, "cmd")
	// A shell evaluates the values of some variables, such as PS4, and arithmetic can evaluate any.
	isCode := strings.ContainsAny(value.text, "$`=")
	isPlain := value.isKnown && !isCode && !strings.Contains(value.text, "/")
	if isOwn && !isCode || isPlain && listed("@variables", name+"="+value.text) {
		return
	}
	if name == "HOME" {
		r.home = ""
	}
	// Each variable that steers the loader or the C library has PATH or an underscore in its name.
	if isForCommand && isPlain && !strings.Contains(name, "_") && !strings.Contains(strings.ToUpper(name), "PATH") {
		r.extra = name
		return
	}
	why := "the variable " + name + " may change what runs"
	r.taint = cmp.Or(r.taint, why)
	r.unknownSyntax(text, why)
}

func (r *reader) redirect(d *syntax.Redirect, dir string) {
	text, descriptor := r.textOf(d), ""
	if d.N != nil {
		descriptor = d.N.Value
	}
	isInput := slices.Contains([]syntax.RedirOperator{syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc}, d.Op)
	// /dev/stdin and /dev/stdout open again whatever file is there, however it was opened before.
	if isInput && !inList(",0", descriptor) || !isInput && !inList(",1,2", descriptor) {
		r.unknownSyntax(text, "this use of a file descriptor is not understood")
	}
	if isInput || d.Op == syntax.RdrInOut {
		r.stdin = nil
	}
	switch d.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		r.hereDocument(d, text, dir)
		return
	}
	for _, w := range r.expand(d.Word, dir) {
		// bash expands the name after >& twice. After >&-, a later 2>&1 fails.
		if d.Op == syntax.DplIn || d.Op == syntax.DplOut && !inList("1,2,/dev/null", w.text) {
			r.unknownSyntax(text, "this use of a file descriptor is not understood")
		}
		if d.Op == syntax.DplIn || d.Op == syntax.DplOut && w.isKnown && strings.Trim(w.text, "0123456789-") == "" {
			continue
		}
		// To zsh, >! is an operator. dash expands no globs or braces here.
		ok := !strings.HasPrefix(w.text, "!") && !w.isMany && !isGlob(r.textOf(d.Word))
		if isInput || d.Op == syntax.RdrInOut {
			ok = r.file(ActionRead, text, w, dir) && ok
		}
		if !isInput {
			ok = r.file(ActionWrite, text, w, dir) && ok
		}
		if !ok {
			r.unknownSyntax(text, "the file cannot be worked out")
		}
	}
}

func (r *reader) hereDocument(d *syntax.Redirect, text, dir string) {
	body, isQuoted := d.Hdoc, d.Word.Lit() == "" || strings.Contains(d.Word.Lit(), `\`)
	if d.Op == syntax.WordHdoc {
		body = d.Word
	}
	if body == nil {
		return
	}
	input, ok := body.Lit(), true
	if d.Op == syntax.WordHdoc || !isQuoted {
		input, ok = r.flatten(body.Parts, dir)
		if d.Op == syntax.WordHdoc {
			input = unescape(input)
		}
	}
	if !ok {
		r.unknownSyntax(text, notWorkedOut)
		return
	}
	r.stdin = new(known(input))
}
