package shell

import (
	"path"
	"slices"
	"strings"
)

// find reads the directories and the expression of find. The entry's options are its primaries.
func (c *call) find() {
	args := c.take()
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x"}, args[0].text) {
		c.marks["follow"] = c.marks["follow"] || args[0].text == "-L"
		args = args[1:]
	}
	// -follow applies to the actions before it too.
	c.marks["follow"] = c.marks["follow"] || slices.ContainsFunc(args, func(w word) bool { return w.text == "-follow" })
	var roots []word
	for ; len(args) > 0 && !isOption(args[0]) && args[0].text != "(" && args[0].text != "!"; args = args[1:] {
		roots = append(roots, args[0])
	}
	if roots == nil {
		roots = []word{known(".")}
	}
	for _, root := range roots {
		c.use("read", root)
	}
	// A -name narrows what later actions see, as long as the expression only has "and".
	var only []string
	isPlain := !slices.ContainsFunc(args, func(w word) bool { return slices.Contains([]string{"(", "-o", "-or", ","}, w.text) })
	for previous := ""; len(args) > 0; {
		w, name := args[0], args[0].text
		args = args[1:]
		o, ok := c.entry.options["-"+name]
		switch {
		case slices.Contains([]string{"(", ")", "!", ","}, name):
		case slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, name):
			if strings.HasPrefix(name, "-ok") {
				c.doubt(name + " waits for a person to answer")
			}
			args = c.findExec(name, args, roots, only)
		case name == "-delete":
			c.marks["change"] = true
			c.use("write", c.findFiles(roots, only))
		case !w.isKnown:
			c.anything(w)
			c.unknown(c.text, "the expression may run a command")
		case !ok:
			c.doubt(name + " is not a known option of find")
		default:
			if name == "-name" && isPlain && previous != "!" && previous != "-not" && len(args) > 0 && isSimple(args[0].text) {
				only = []string{args[0].text}
			}
			args = c.takeValues(name, o, "", false, args)
		}
		previous = name
	}
}

// findExec reads the command of -exec, and returns the arguments after it.
func (c *call) findExec(name string, args, roots []word, only []string) []word {
	end := 0
	for end < len(args) && args[end].text != ";" && (args[end].text != "+" || end == 0 || args[end-1].text != "{}") {
		if strings.HasPrefix(args[end].text, ";") {
			c.doubt("on BSD, " + args[end].text + " ends the command")
		}
		end++
	}
	if end == 0 || end == len(args) {
		c.doubt(name + " has no command, or no end")
	}
	if end == 0 {
		return args
	}
	words := replace(args[:end], "{}", word{isInput: true})
	for i, w := range args[:end] {
		if w.text == "{}" {
			words[i] = c.findFiles(roots, only)
			words[i].isMany = end < len(args) && args[end].text == "+"
		}
	}
	dir := c.dir
	c.stdin = nil
	if strings.HasSuffix(name, "dir") {
		dir = ""
	}
	c.run(c.text, words, dir)
	return args[min(end+1, len(args)):]
}

// findFiles returns a word for every file that find could reach.
func (c *call) findFiles(roots []word, only []string) word {
	w := &walk{reader: c.reader, only: only, listsAll: true, followsLinks: c.has("follow")}
	for _, root := range roots {
		name, ok := resolve(within(c.dir, root.text))
		if only == nil || matchesAny(only, path.Base(root.text)) {
			w.found = append(w.found, name)
		}
		if !ok || !root.isKnown || !w.from(name) {
			return word{}
		}
	}
	return word{isFound: true, found: w.found}
}
