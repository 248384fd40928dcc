package shell

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
)

// The table of programs. programs/README.md describes its entries. A process reads one
// script, so the text is searched for the few entries that are needed.
var (
	//go:embed programs/text.txt
	textTools string
	//go:embed programs/git.txt
	gitTools string
	//go:embed programs/packages.txt
	packageTools string
	//go:embed programs/services.txt
	serviceTools string
	//go:embed programs/system.txt
	systemTools string
)

// row is one entry of the table as it is written.
type row struct {
	path []string // the program and its subcommands, each a list with commas
	body string
}

// allRows yields the heading and the body of each entry.
func allRows() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, text := range []string{textTools, gitTools, packageTools, serviceTools, systemTools} {
			for text != "" {
				end := strings.IndexByte(text, '\n') + 1
				for end < len(text) && text[end] == ' ' {
					end += strings.IndexByte(text[end:], '\n') + 1
				}
				heading, body, ok := strings.Cut(text[:end], " =")
				if ok && text[0] != '#' && !yield(heading, body) {
					return
				}
				text = text[end:]
			}
		}
	}
}

func inList(list, name string) bool {
	for item := range strings.SplitSeq(list, ",") {
		if item == name {
			return true
		}
	}
	return false
}

func rowsOf(program string) (rows []row) {
	for heading, body := range allRows() {
		if names, _, _ := strings.Cut(heading, " "); inList(names, program) {
			rows = append(rows, row{strings.Fields(heading), body})
		}
	}
	return rows
}

// listed reports whether a list in the table, such as @variables, has a value.
func listed(list, value string) bool {
	return oneOf(strings.Fields(rowsOf(list)[0].body), value)
}

// oneOf compares a value with choices. One that ends in * is a prefix.
func oneOf(choices []string, value string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool {
		prefix, isPrefix := strings.CutSuffix(choice, "*")
		return choice == value || isPrefix && strings.HasPrefix(value, prefix)
	})
}

// entry is what is known of a program, or of one of its subcommands.
type entry struct {
	options     map[string]option
	forms       []form
	marks       []string
	unless      []string // files of settings that could make it run something else
	reader      string   // the name of code that reads what the table cannot describe
	hasChildren bool
}

type option struct {
	roles      []string // one for each value
	isAttached bool     // the value is optional, and so is part of the same word
	marks      []string
}

// form gives the role of each operand, when all of the marks are set.
type form struct {
	marks   []string
	roles   []string
	repeats bool // the last role is for all further operands
}

// find merges the rows for a subcommand into the entry of its parent.
func find(rows []row, subcommand []string, parent entry) (e entry, ok bool) {
	e = entry{options: parent.options, unless: parent.unless, reader: parent.reader}
	if e.options == nil || slices.Contains(parent.marks, "local") {
		e.options = map[string]option{}
		if help, ok := parent.options["--help"]; ok {
			e.options["--help"] = help
		}
	}
	for _, mark := range parent.marks {
		if inList("long,mixes,splits", mark) { // these describe the program's parser
			e.marks = append(e.marks, mark)
		}
	}
	for _, row := range rows {
		path := row.path[1:]
		if len(path) < len(subcommand) || !slices.EqualFunc(path[:len(subcommand)], subcommand, inList) {
			continue
		}
		ok = true
		if len(path) > len(subcommand) {
			e.hasChildren = true
		} else {
			e.parse(row.body)
		}
	}
	return e, ok
}

func (e *entry) parse(body string) {
	for token := range strings.FieldsSeq(body) {
		switch token[0] {
		case '@':
			e.parse(rowsOf(token)[0].body)
		case '+':
			e.marks = append(e.marks, split(token[1:], "+")...)
		case '!':
			e.unless = append(e.unless, token[1:])
		case '~':
			e.reader = token[1:]
		case '-':
			e.parseOption(token)
		default:
			marks, roles, _ := strings.Cut(strings.TrimSuffix(token, ")"), "(")
			roles, repeats := strings.CutSuffix(roles, "...")
			e.forms = append(e.forms, form{split(marks, "+"), split(roles, ":"), repeats})
		}
	}
}

func (e *entry) parseOption(token string) {
	names, marks, _ := strings.Cut(token, "+")
	o := option{marks: split(marks, "+")}
	if at := strings.IndexAny(names, "=?"); at >= 0 {
		o.isAttached, o.roles = names[at] == '?', strings.Split(names[at+1:], ":")
		names = names[:at]
	}
	if long, ok := strings.CutPrefix(names, "--"); ok {
		for name := range strings.SplitSeq(long, ",") {
			e.options["--"+name] = o
		}
		return
	}
	for _, letter := range names[1:] {
		e.options["-"+string(letter)] = o
	}
}

func split(text, separator string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, separator)
}
