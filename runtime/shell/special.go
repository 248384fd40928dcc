package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readSpecial reads what the table cannot describe. It leaves in c.operands those that
// the entry's forms should still be applied to.
func (c *call) readSpecial() {
	switch c.entry.reader {
	case "":
	case "cd":
		c.cd()
	case "sh":
		c.shell()
	case "eval":
		c.eval()
	case "env":
		c.env()
	case "xargs":
		c.xargs()
	case "find":
		c.find()
	case "fd":
		c.fd()
	case "test":
		c.testCommand()
	case "printf":
		c.printf()
	case "copy":
		c.copy()
	case "sed":
		c.sed()
	case "awk":
		c.awk()
	case "yq":
		c.yq()
	case "gzip":
		c.gzip()
	case "unzip":
		c.unzip()
	case "tar":
		c.tar()
	case "git":
		c.git()
	case "api":
		c.api()
	default:
		c.doubt("the table names no reader for " + c.program)
	}
}

// take removes the operands and returns them.
func (c *call) take() []word {
	operands := c.operands
	c.operands = nil
	return operands
}

func (c *call) cd() {
	operands, target := c.take(), c.home
	if len(operands) > 0 {
		target = within(c.dir, operands[0].text)
	}
	// -, -1 and +1 name directories that the shell was in before.
	isPlain := len(operands) == 0 && c.program == "cd" || len(operands) == 1 && c.program != "popd" && operands[0].text != "" && !strings.ContainsAny(operands[0].text[:1], "+-")
	// cd takes .. from the path as it was written. If that leads nowhere, bash follows the links.
	written := filepath.Clean(target)
	if target == "" || !isPlain || c.why != "" || c.elsewhere || !isDir(target) && strings.Contains(target, "..") {
		c.doubt("the directory cannot be worked out")
		c.after = stay("")
		return
	}
	c.after = outcome{written, c.dir}
	resolved, _ := resolve(written)
	isTouched := slices.ContainsFunc(c.written, func(name string) bool { return strings.HasPrefix(resolved+"/", name+"/") })
	if isDir(written) && !isTouched && c.program == "cd" { // dash has no pushd
		c.after.failed = never
	}
}

func (c *call) shell() {
	operands, lang := c.take(), syntax.LangBash
	if c.program == "sh" || c.program == "dash" {
		lang = syntax.LangPOSIX
	}
	switch {
	case c.has("script") && len(operands) > 0 && operands[0].isKnown && !strings.HasPrefix(operands[0].text, "+"):
		c.stdin = nil
		c.script(operands[0].text, lang, c.dir)
	case !c.has("script") && len(operands) > 0:
		c.doubt(c.program + " runs a file")
		c.use("read", operands[0])
	case !c.has("script") && c.stdin != nil && c.stdin.isKnown:
		// The commands share their input with the shell, and so can change what it reads next.
		c.doubt(c.program + " runs its input")
		input := c.stdin.text
		c.stdin = nil
		c.script(input, lang, c.dir)
	default:
		c.doubt("the script cannot be worked out")
		c.unknown(c.text, c.why)
	}
}

func (c *call) eval() {
	var texts []string
	c.stdin = nil
	for _, w := range c.take() {
		if !w.isKnown {
			c.unknown(c.text, "the script cannot be worked out")
			return
		}
		texts = append(texts, w.text)
	}
	c.after = c.script(strings.Join(texts, " "), syntax.LangBash, c.dir)
}

func (c *call) env() {
	words := c.take()
	defer c.scope()()
	// Without PATH, bash looks for programs in the directory. -C leaves PWD as it was.
	if c.has("resets") {
		c.extra = "that env removes or leaves out of date"
	}
	for ; len(words) > 0 && words[0].isKnown && strings.Contains(words[0].text, "="); words = words[1:] {
		name, text, _ := strings.Cut(words[0].text, "=")
		c.setVariable(c.text, name, known(text), true)
	}
	switch {
	case len(words) > 0:
		c.wrap(words)
	case c.has("lost"):
		c.unknown(c.text, "the command that env runs cannot be worked out")
	default:
		c.doubt(showsEnvironment)
	}
}

// showsEnvironment is a reason for doubt because variables often hold keys, and no request names them.
const showsEnvironment = "it prints the environment"

func (c *call) xargs() {
	words := c.take()
	c.stdin = nil
	if len(words) == 0 {
		words = []word{known("echo")}
	}
	markers := c.valuesOf("own")
	if c.has("braces") { // a bare -i overrides an earlier marker
		markers = append(markers, known("{}"))
	}
	for _, marker := range markers {
		words = replace(words, marker.text, word{isInput: true})
	}
	// A later -L or -n turns the replacing off, so the input may be added in either case.
	if markers == nil || c.has("batches") {
		words = append(slices.Clip(words), word{isInput: true, isMany: true})
	}
	c.wrap(words)
}

// replace returns the words with another in place of each that contains marker.
func replace(words []word, marker string, with word) []word {
	words = slices.Clone(words)
	for i, w := range words {
		if w.isKnown && strings.Contains(w.text, marker) {
			words[i] = with
		}
	}
	return words
}

// fd reads the command after -x or -X, and leaves the rest to the table.
func (c *call) fd() {
	args := c.take()
	at := slices.IndexFunc(args, func(w word) bool { return slices.Contains([]string{"-x", "-X", "--exec", "--exec-batch"}, w.text) })
	var command []word
	if at >= 0 {
		args, command = args[:at], args[at+1:]
	}
	c.entry.marks = slices.DeleteFunc(c.entry.marks, func(mark string) bool { return mark == "raw" })
	c.parse(nil, args)
	c.enterDir()
	if len(c.operands) == 0 { // with no pattern it lists everything
		c.operands = []word{known("")}
	}
	if at < 0 {
		return
	}
	if len(command) == 0 || slices.ContainsFunc(command, func(w word) bool { return w.text == ";" }) {
		c.doubt("the command that fd runs cannot be worked out")
		c.marks["lost"] = true
	}
	input := word{isInput: true, isMany: true}
	c.stdin = nil
	c.wrap(append(replace(command, "{", input), input))
}

// testCommand allows the operators that look at files and text. -v evaluates a subscript.
func (c *call) testCommand() {
	for _, w := range c.take() {
		if isOption(w) && !listed("@tests", w.text) || strings.Contains(w.text, "[") || !w.isKnown {
			c.doubt("this test is not understood")
		}
	}
}

// printf can set a variable with -v or %n, and zsh evaluates the arguments of %d, as in PATH=1.
func (c *call) printf() {
	words := c.take()
	if len(words) == 0 {
		return
	}
	isSafe := words[0].isKnown && !words[0].isMany
	hasText := slices.ContainsFunc(words[1:], func(w word) bool { return !accepts("number", strings.Trim(strings.Replace(w.text, ".", "", 1), "-")) })
	for _, directive := range strings.Split(strings.ReplaceAll(words[0].text, "%%", ""), "%")[1:] {
		isString := strings.IndexAny(strings.TrimLeft(directive, "0123456789-."), "sbq") == 0
		setsVariable := strings.HasPrefix(strings.TrimLeft(directive, "0123456789$#+-.* 'hlLjzt"), "n")
		isSafe = isSafe && !setsVariable && (isString || !hasText)
	}
	if !isSafe {
		c.doubt("printf may set a variable")
	}
}

// copy reads cp, mv and ln, whose last operand is a file or the directory to put files in.
func (c *call) copy() {
	sources, targets := c.take(), c.valuesOf("own")
	if len(targets) == 0 && len(sources) > 1 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	if len(targets) != 1 || !targets[0].isKnown || slices.ContainsFunc(sources, func(w word) bool { return !w.isKnown }) {
		c.doubt("the files cannot be worked out")
		c.someFile(ActionWrite, c.text)
		for _, target := range targets {
			c.use("write", target)
		}
		c.operands = sources
		return
	}
	target := targets[0]
	full, _ := resolve(within(c.dir, target.text))
	// An earlier command may have made the directory.
	mayBeDir := len(sources) > 1 || strings.HasSuffix(target.text, "/") || isDir(full) || slices.ContainsFunc(c.written, func(name string) bool { return strings.HasPrefix(name+"/", full+"/") })
	for _, source := range sources {
		var places []string
		if !isDir(full) || c.has("onto") {
			places = append(places, target.text)
		}
		if mayBeDir {
			places = append(places, target.text+"/"+path.Base(source.text))
		}
		from := len(c.parts)
		c.use(c.entry.forms[0].roles[0], source)
		root, _ := resolve(within(c.dir, source.text))
		for _, place := range places {
			c.use("write", known(place))
			for _, p := range c.parts[from:] {
				name, _ := p.Request.Arguments["path"].(string)
				if inside, ok := strings.CutPrefix(name, root+"/"); ok && p.Request.Action == ActionRead {
					c.use("write", known(place+"/"+inside))
				}
			}
		}
	}
}

// gzip tries a name with a suffix too, and replaces the one with the other.
func (c *call) gzip() {
	suffix := ".gz"
	if strings.HasPrefix(c.program, "b") {
		suffix = ".bz2"
	} else if strings.Contains(c.program, "xz") {
		suffix = ".xz"
	}
	// For bzip2 and xz, a -d overrides an earlier -t or -l.
	c.marks["dry"] = c.has("dry") || c.has("tests") && !c.has("unpacks") || len(c.operands) == 0
	for _, w := range c.operands {
		other, hasSuffix := strings.CutSuffix(w.text, suffix)
		if !hasSuffix {
			other += suffix
		}
		if !c.has("dry") {
			c.use("write", word{text: other, isKnown: w.isKnown})
		} else if w.isKnown && !hasSuffix && exists(within(c.dir, other)) {
			c.use("read", known(other))
		}
	}
}

// unzip takes the archive's name as a glob, and tries it with a suffix too. It skips a -.
func (c *call) unzip() {
	if len(c.operands) == 0 {
		return
	}
	name := c.operands[0].text
	if name == "-" || strings.ContainsAny(name, `*?[\`) {
		c.use("read", word{})
	}
	for _, other := range []string{name + ".zip", name + ".ZIP"} {
		if exists(within(c.dir, other)) {
			c.use("read", known(other))
		}
	}
}

// tar reads its archive, or writes it when creating one. What it extracts is not known.
func (c *call) tar() {
	for _, archive := range c.valuesOf("own") {
		if strings.Contains(archive.text, ":") {
			c.doubt("the archive may be on another host")
		}
		role := "read"
		if c.has("create") {
			role = "output"
		}
		inner := c.dir
		c.dir = c.after.ok // -C does not apply to the archive
		c.use(role, archive)
		c.dir = inner
	}
	if c.has("extract") && !c.has("stdout") {
		c.marks["change"] = true
		c.someFile(ActionWrite, c.text)
	}
}

// repositoryOf returns the top of the work tree that holds dir, or else dir. isBare says
// that git would find a repository that is not in .git first.
func repositoryOf(dir string) (top string, isBare bool) {
	dir, ok := resolve(dir)
	if !ok {
		return "", false
	}
	for _, above := range upwards(dir) {
		if exists(above+"/.git/HEAD") || exists(above+"/.git") && !isDir(above+"/.git") {
			return above, false
		}
		if exists(above+"/HEAD") && path.Base(above) != ".git" {
			return above, true
		}
	}
	return dir, false
}

// git obeys the configuration of the repository that it finds, which can name programs to
// run. A policy can protect .git, but ordinary files can be laid out as a bare repository.
func (c *call) git() {
	c.watched = append(c.watched, "HEAD", ".git")
	top, isBare := repositoryOf(c.dir)
	if top == "" {
		c.doubt("the directory cannot be worked out")
	} else if isBare {
		c.doubt(top + " may be a bare repository, whose configuration can run programs")
	}
	// git diff compares any two trees when one is outside a work tree, or when it runs in .git.
	dir, _ := resolve(c.dir)
	hasWorkTree := exists(top+"/.git") && !strings.Contains(dir+"/", "/.git/")
	for _, w := range c.operands {
		name, _ := resolve(within(c.dir, w.text))
		if slices.Equal(c.subcommand, []string{"diff"}) && (!hasWorkTree || !strings.HasPrefix(name+"/", top+"/")) {
			c.marks["plain"] = true
		}
	}
	if c.has("tracked") { // git grep takes revisions and patterns of paths, so all files count
		for _, w := range c.take() {
			if !w.isKnown || strings.HasPrefix(w.text, ":") || slices.Contains(strings.Split(w.text, "/"), "..") || path.IsAbs(w.text) {
				c.changeDir(word{text: top, isKnown: w.isKnown && top != ""})
			}
			if isOption(w) {
				c.doubt("the operand " + w.text + " looks like an option")
			}
		}
		c.use("tree", known("."))
	}
}

// api reads gh api, which sends a POST if it has fields and no method.
func (c *call) api() {
	isQuery := len(c.operands) == 1 && c.operands[0].text == "graphql"
	isGet := false
	for _, v := range c.values {
		isGet = isGet || v.role == "method"
		isQuery = isQuery && !strings.Contains(v.word.text, "mutation") && !strings.Contains(v.word.text, "=@") && v.role != "read"
	}
	if c.has("body") && !isGet && !isQuery {
		c.marks["change"] = true
	}
}
