package shell

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// everyOption is the variable that includes the programs in slowPrograms and many more pairs, which takes minutes.
const everyOption = "TEST_EVERY_OPTION"

const slowPrograms = "npm,pnpm,yarn,pip,conda,brew,gem,yq,kubectl,helm,terraform,docker,docker-compose,gh,apt,wget"

// wordsByRole are words that the reader accepts in the roles that take no plain name.
var wordsByRole = map[string]string{
	"read": "a.txt", "tree": "a.txt", "revision": "HEAD", "chart": "a.txt", "dir": "src", "command": "true", "awk": "1", "jq": ".", "yq": ".",
	"url": "http://example.com/", "method": "GET", "setting": "color.ui=never", "resource": "pods",
}

func wordFor(role string) string {
	if choices, isList := strings.CutPrefix(role, "{"); isList {
		return strings.FieldsFunc(choices, func(r rune) bool { return strings.ContainsRune(",*}", r) })[0]
	} else if w, ok := wordsByRole[role]; ok {
		return w
	}
	return "1"
}

// pathsOf lists each program and subcommand that a heading stands for.
func pathsOf(heading string) [][]string {
	paths := [][]string{nil}
	for names := range strings.FieldsSeq(heading) {
		var longer [][]string
		for _, path := range paths {
			for name := range strings.SplitSeq(names, ",") {
				longer = append(longer, append(slices.Clip(path), name))
			}
		}
		paths = longer
	}
	return paths
}

// commandsOf returns a command for each subcommand of a row, and one for each of its own options.
func commandsOf(heading, body string) (commands []string) {
	paths := pathsOf(heading)
	first := paths[0][0]
	paths = slices.DeleteFunc(paths, func(path []string) bool {
		_, err := exec.LookPath(path[0])
		return err != nil || inList(slowPrograms, first) && os.Getenv(everyOption) == ""
	})
	if len(paths) == 0 {
		return nil
	}
	e := entry{options: map[string]option{}}
	e.parse(body)
	var operands []string
	if len(e.forms) > 0 {
		for _, role := range e.forms[len(e.forms)-1].roles {
			operands = append(operands, wordFor(role))
		}
	}
	add := func(path, option []string) {
		commands = append(commands, Quote(slices.Concat(path, option, operands)))
	}
	for _, path := range paths {
		add(path, nil)
	}
	program, _ := find(rowsOf(paths[0][0]), nil, entry{})
	for _, name := range slices.Sorted(maps.Keys(e.options)) {
		o, words := e.options[name], []string{name}
		if slices.Contains(program.marks, "long") || program.reader == "find" {
			words[0] = name[1:]
		}
		for _, role := range o.roles {
			if !o.isAttached {
				words = append(words, wordFor(role))
			}
		}
		add(paths[0], words)
	}
	return commands
}

// runEveryOption runs each subcommand and option of the installed programs that is said to change nothing.
func runEveryOption(t *testing.T) {
	env, ran := newProject(t, t.TempDir()), 0
	for heading, body := range allRows() {
		var script strings.Builder
		for _, command := range commandsOf(heading, body) {
			if got := summary(Read(command, env), env); strings.HasPrefix(got, EffectRead) && !strings.Contains(got, ">") {
				ran++
				script.WriteString("timeout -k 1 0.5 " + command + " </dev/null >/dev/null 2>&1\n") // some, such as tail -f, never end
			}
		}
		if script.Len() == 0 {
			continue
		}
		if changed, _ := runForReal(t, script.String()); changed != nil {
			t.Errorf("an option of %q changed %v", heading, changed)
		}
	}
	if t.Log("ran ", ran, " options"); ran == 0 {
		t.Error("no option was run")
	}
}
