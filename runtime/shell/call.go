package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// call is one simple command, read against its program's entry.
type call struct {
	*reader
	text, dir string
	program   string
	entry     entry
	marks     map[string]bool
	options   int     // how many were given
	values    []value // of the options
	operands  []word
	why       string // the first thing that was not understood
	after     outcome

	subcommand        []string
	subcommandUnknown bool
}

type value struct {
	role string
	word word
}

var systemDirs = []string{"", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/"}

// run adds the part for one command, and then those for what it reads, writes and runs.
func (r *reader) run(text string, words []word, dir string) outcome {
	if !r.enter(text) {
		return stay(dir)
	}
	defer r.leave()
	if !words[0].isKnown || words[0].isMany {
		r.unknown(text, "the program cannot be worked out before the script runs")
		return stay(dir)
	}
	home, program := path.Split(words[0].text)
	c := &call{reader: r, text: text, dir: dir, program: program, marks: map[string]bool{}, why: r.taint, after: stay(dir)}
	if !slices.Contains(systemDirs, home) {
		c.doubt(words[0].text + " is outside the system's directories")
	}
	if program == "set" && len(words) == 1 {
		c.doubt(showsEnvironment)
	}
	arguments, at := map[string]any{"program": program}, len(r.parts)
	r.add(ActionRun, text, "", arguments)
	c.read(words[1:])
	if home != "" { // only the shell's own cd changes its directory
		c.after = stay(dir)
	}

	args := []any{}
	for _, w := range words[1:] {
		if w.isKnown {
			args = append(args, w.text)
		} else if !w.isInput && !w.isFound {
			c.doubt(notWorkedOut)
		}
	}
	if len(args) == len(words)-1 {
		arguments["args"] = args
	}
	if !c.subcommandUnknown {
		arguments["subcommand"] = strings.Join(c.subcommand, " ")
	}
	arguments["effect"], r.parts[at].Why = c.effect(), c.why
	return c.after
}

func (c *call) doubt(why string) { c.why = cmp.Or(c.why, why) }

func (c *call) has(mark string) bool { return c.marks[mark] || slices.Contains(c.entry.marks, mark) }

func (c *call) effect() string {
	switch {
	case c.why != "":
		return EffectUnknown
	case c.marks["change"] || c.has("change") && !c.has("dry") || c.has("always"):
		return EffectChange
	}
	return EffectRead
}

func (c *call) read(args []word) {
	rows := rowsOf(c.program)
	if len(rows) == 0 || strings.HasPrefix(c.program, "@") {
		c.doubt(c.program + " is not a known program")
		return
	}
	c.entry, _ = find(rows, nil, entry{})
	if c.extra != "" && !c.has("inert") && c.program != "env" {
		c.doubt("the variable " + c.extra + " may change what runs")
	}
	for _, w := range args {
		if name, ok := strings.CutPrefix(w.text, "@"); ok && c.has("responses") {
			c.doubt(c.program + " takes more arguments from " + name)
			c.use("read", known(name))
		}
	}
	// For these commands of zsh, --help is the name of a file.
	if len(args) == 1 && inList("--version,--help", args[0].text) && !inList("cd,pushd,eval,source,.", c.program) {
		c.marks["help"] = true
	} else {
		c.parse(rows, args)
	}
	// In these, any one word can be a script, or can start or end a command.
	if inList("find,fd,sh,sed,env,cd", c.entry.reader) && slices.ContainsFunc(args, c.isUncertain) {
		c.doubt(notWorkedOut)
	}
	c.enterDir()
	c.checkSettings()
	// gh repo edit -h and the make -v of BSD take the next option as a value.
	isHelp := c.has("help") && (c.options <= 1 || c.subcommand == nil && !c.has("change")) || c.has("top") && c.subcommand == nil
	if isHelp && len(c.operands) == 0 && len(c.values) == 0 {
		c.entry.marks = nil
		return
	}
	if c.has("runs") {
		c.doubt(strings.Join(append([]string{c.program}, c.subcommand...), " ") + " runs code that is not shown")
	}
	c.readSpecial()
	for _, v := range c.values {
		c.use(v.role, v.word)
	}
	c.useOperands()
}

// parse sorts the arguments into a subcommand, options and operands.
func (c *call) parse(rows []row, args []word) {
	if c.has("raw") {
		c.operands = args
		return
	}
	if c.has("bundled") && len(args) > 0 && args[0].isKnown && !strings.HasPrefix(args[0].text, "-") {
		letters := args[0].text
		args = args[1:]
		for _, letter := range letters { // each takes its value from the next word
			args = c.option("-"+string(letter), args)
		}
	}
	optionsEnded, suffixes := false, 0
	for len(args) > 0 {
		w := args[0]
		args = args[1:]
		wantsSubcommand := c.entry.hasChildren && len(c.operands) == 0
		// On BSD, the options of most programs end at the first operand.
		if !optionsEnded && isOption(w) && len(c.operands) > suffixes && !c.has("mixes") {
			c.doubt(w.text + " comes after an operand, where it may not be an option")
		}
		switch {
		case !optionsEnded && w.isKnown && w.text == "--":
			optionsEnded, c.marks["dashes"] = !c.has("passes") || c.has("dashes"), true
			continue
		case !optionsEnded && w.text == "-" && c.program == "env":
			optionsEnded, c.marks["resets"] = true, true
			continue
		case !optionsEnded && isOption(w):
			args = c.option(w.text, args)
			// To the sed of BSD, the empty word in -i '' is a value, so options may follow it.
			if c.entry.reader == "sed" && w.text == "-i" && len(c.operands) == 0 && len(args) > 0 && args[0].text == "" {
				suffixes = 1
			}
			continue
		case !w.isKnown:
			c.subcommandUnknown = c.subcommandUnknown || wantsSubcommand
			if !optionsEnded && !w.isFound {
				c.anything(w)
			}
		case wantsSubcommand:
			longer := append(slices.Clip(c.subcommand), w.text)
			if child, ok := find(rows, longer, c.entry); ok {
				if c.subcommand, c.entry = longer, child; optionsEnded { // git stash -- list stashes a file
					c.doubt("the subcommand comes after --")
				} else if c.has("first") && c.options > 0 {
					c.doubt("after an option, " + w.text + " may not be a subcommand")
				}
				continue
			}
			if len(c.entry.forms) == 0 {
				c.subcommand = longer
				c.doubt(c.program + " " + strings.Join(longer, " ") + " is not a known subcommand")
				return
			}
		}
		c.operands = append(c.operands, w)
		if c.has("stop") {
			c.operands = append(c.operands, args...)
			return
		}
	}
}

// isUncertain reports whether a word may be other than it looks. sed takes find's names as files.
func (c *call) isUncertain(w word) bool {
	return (w.isMany || !w.isKnown) && (!w.isFound || c.entry.reader != "sed")
}

func isOption(w word) bool { return w.isKnown && len(w.text) > 1 && w.text[0] == '-' }

// isNumber reports whether text starts with the sign and then a digit.
func isNumber(text string, sign byte) bool {
	return len(text) > 1 && text[0] == sign && '0' <= text[1] && text[1] <= '9'
}

// option reads one word of options, and returns the arguments after its values.
func (c *call) option(text string, args []word) []word {
	if c.has("numbers") && strings.Contains(text, "=") { // for -len=1, xxd takes the next word
		c.unknownOption(text, true)
		return args
	}
	if c.has("long") && text[1] != '-' {
		if c.has("numbers") && strings.IndexAny(text, "0123456789") == 2 {
			text = text[:2] + "=" + text[2:]
		}
		text = "-" + text
	}
	if text[1] == '-' {
		name, attached, isAttached := strings.Cut(text, "=")
		o, ok := c.entry.options[name]
		if !ok || isAttached && o.roles == nil {
			c.unknownOption(text, !isAttached)
			return args
		}
		return c.takeValues(name, o, attached, isAttached, args)
	}
	for i := 1; i < len(text); i++ {
		name := "-" + text[i:i+1]
		o, ok := c.entry.options[name]
		if !ok {
			c.unknownOption(name, true)
			break
		}
		attached := text[i+1:]
		if attached != "" && slices.Contains(o.marks, "apart") {
			c.doubt(text + " may be other options than " + name)
			c.subcommandUnknown = c.subcommandUnknown || c.entry.hasChildren
		}
		if _, takesCount := c.entry.options["-9"]; takesCount && o.roles != nil && isNumber(text, '-') {
			c.doubt(text + " may be a count and its unit") // as in head -99c
		}
		if o.roles != nil && strings.HasPrefix(attached, "=") && len(attached) > 1 {
			// Some programs drop the = of -o=x and others keep it, so both are checked.
			if !strings.HasPrefix(o.roles[0], "{") {
				c.values = append(c.values, value{o.roles[0], known(attached)})
			}
			attached = attached[1:]
		}
		if args = c.takeValues(name, o, attached, attached != "", args); o.roles != nil {
			break
		}
	}
	return args
}

func (c *call) unknownOption(name string, mayTakeValue bool) {
	c.doubt(name + " is not a known option of " + strings.Join(append([]string{c.program}, c.subcommand...), " "))
	if mayTakeValue && len(c.operands) == 0 {
		c.subcommandUnknown = c.subcommandUnknown || c.entry.hasChildren
		c.marks["lost"] = true // the first operand may be this option's value
	}
}

func (c *call) takeValues(name string, o option, attached string, isAttached bool, args []word) []word {
	c.options++
	for _, mark := range o.marks {
		c.marks[mark] = true
	}
	for i, role := range o.roles {
		w := known(attached)
		switch {
		case i == 0 && isAttached:
			if c.has("splits") {
				c.checkValue(name, role, w)
			}
		case o.isAttached:
			return args
		case len(args) == 0:
			c.doubt(name + " has no value")
			return nil
		default:
			w, args = args[0], args[1:]
			if c.checkValue(name, role, w); slices.Contains(o.marks, "joined") {
				c.doubt(name + " may not take the next word as its value")
			}
			if w.isMany {
				c.subcommandUnknown = c.subcommandUnknown || c.entry.hasChildren
				c.anything(w)
			}
		}
		c.values = append(c.values, value{role, w})
	}
	return args
}

// checkValue allows for a version of the program in which the option takes no value. There,
// the word is another option or an operand. Versions differ most on options of one letter.
func (c *call) checkValue(name, role string, w word) {
	if isOption(w) && role != "pattern" && !isNumber(w.text, '-') {
		c.doubt("the value of " + name + " looks like an option")
	}
	if role != "" || len(name) > 2 {
		return
	}
	file := within(c.dir, w.text)
	if c.elsewhere && len(w.text) > 1 && path.IsAbs(w.text) || !c.elsewhere && exists(file) && !isDir(file) {
		c.doubt("the value of " + name + " is the name of a file")
	}
}

// anything allows for a word that could be any of the program's options or operands.
func (c *call) anything(w word) {
	if !w.isInput || !c.has("inert") {
		c.doubt(notWorkedOut)
	}
	var roles []string
	for _, o := range c.entry.options {
		roles = append(roles, o.roles...)
	}
	for _, f := range c.entry.forms {
		roles = append(roles, f.roles...)
	}
	for _, action := range []string{ActionRead, ActionWrite, ActionFetch} {
		if slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(actionsOf(role), action) }) {
			c.someFile(action, c.text)
		}
	}
}

// useOperands gives each operand its role, by the first form whose marks are all set.
func (c *call) useOperands() {
	var f form
	for _, candidate := range c.entry.forms {
		if !slices.ContainsFunc(candidate.marks, func(mark string) bool { return !c.has(mark) }) {
			f = candidate
			break
		}
	}
	operands := c.operands
	// An option such as -f - uses up the pipe.
	isPiped := c.has("piped") && c.stdin != nil && !slices.ContainsFunc(c.valuesOf("read"), func(w word) bool { return w.text == "-" })
	if c.has("here") && len(operands) == len(f.roles)-1 && !isPiped {
		operands = append(operands, known("."))
	}
	for i, w := range operands {
		if i >= len(f.roles) && !f.repeats {
			c.doubt(c.program + " has an operand that is not understood")
			return
		}
		role := f.roles[min(i, len(f.roles)-1)]
		if role == "command" {
			c.wrap(operands[i:])
			return
		}
		if w.isMany && (i < len(f.roles)-1 || !f.repeats) { // it may fill later places too
			c.anything(w)
			if slices.Contains(f.roles, "command") {
				c.marks["lost"] = true
			}
		}
		// Not every program honours --, and to uniq, +1 is an option.
		if (isOption(w) || isNumber(w.text, '+')) && role != "pattern" && !strings.HasPrefix(role, "{") && !c.has("inert") && c.effect() == EffectRead {
			c.doubt("the operand " + w.text + " looks like an option")
		}
		c.use(role, w)
	}
}

// wrap reads the command that this one runs.
func (c *call) wrap(words []word) {
	if c.has("lost") {
		c.unknown(c.text, "the command that "+c.program+" runs cannot be worked out")
	}
	if out := c.run(c.text, words, c.dir); c.has("inline") {
		c.after = out.orStay(c.dir) // dash has no builtin, and zsh's command skips the shell's own cd
	}
}

// enterDir applies an option such as -C. Of two, git takes both and env only the last.
func (c *call) enterDir() {
	// The names from find are relative to the directory that find ran in.
	hasFound := slices.ContainsFunc(c.operands, func(w word) bool { return w.isFound })
	if dirs := c.valuesOf("dir"); len(dirs) == 1 && !hasFound {
		c.changeDir(dirs[0])
	} else if len(dirs) > 0 {
		c.changeDir(word{})
	}
}

func (c *call) changeDir(w word) {
	dir, ok := resolve(within(c.dir, w.text))
	if c.dir = dir; !ok || !w.isKnown || c.elsewhere {
		c.dir = ""
		c.doubt("the directory cannot be worked out")
	}
}

// checkSettings looks for a project's own files that can make the program run other code.
// Those in the home directory are the user's.
func (c *call) checkSettings() {
	if len(c.entry.unless) == 0 {
		return
	}
	dir, ok := resolve(c.dir)
	if !ok {
		c.doubt("the directory cannot be worked out")
		return
	}
	home, _ := resolve(c.home)
	for _, name := range c.entry.unless {
		c.watched = append(c.watched, path.Base(name))
		for _, above := range upwards(dir) {
			if file := path.Join(above, name); above != home && exists(file) {
				c.doubt(file + " can make " + c.program + " run other code")
			}
		}
	}
}

func (c *call) valuesOf(role string) (words []word) {
	for _, v := range c.values {
		if v.role == role {
			words = append(words, v.word)
		}
	}
	return words
}
