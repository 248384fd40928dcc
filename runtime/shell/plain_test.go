package shell

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// An uncertain script could run any program, so a rule that denies one program denies it.
// Everyday scripts with variables and substitutions must not be treated so.
func TestSpelling(t *testing.T) {
	for want, scripts := range map[spelling][]string{
		plain: {"echo 'a\\\nb' \"c\" # d", "diff <(ls) <(ls 'a')", "case a in (a) ls;; b|c) ;; esac", "cat <<E\n\nE\n", "cat <<-'E'\n\tE", "cat 'a'\\\n b"},
		elaborate: {
			"git commit -m \"$(cat <<'EOF'\nIt's (so) \"good\"\nEOF\n)\"", "git commit -m \"a \\`b\\` \\\nc\"", "git add é",
			"echo $a ${b:-c} \"$? $((1 + 2))\" `date +%s`", "f() { a=(1 \"2\"); }", "for ((i=0; i<2; i++)); do :; done",
			"cat <<E\n$(echo 'a') $b\nE\nls", "cat <<E\n$b\nE",
		},
		uncertain: {"echo $a \"$\\\n(rm x)\"", "echo '\x01'", "echo $'\\''", "echo $(cat <<E\nE)\nrm x\nE\n)", "echo `echo \\`ls\\``"},
	} {
		for _, script := range scripts {
			file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
			if err != nil {
				t.Errorf("%q: %v", script, err)
			} else if got := spellingOf(script, file); got != want {
				t.Errorf("%q: got %d, want %d", script, got, want)
			}
		}
	}
}

func TestTheParserAndTheScannerMustAgree(t *testing.T) {
	file, err := syntax.NewParser().Parse(strings.NewReader("echo 'a;b'"), "")
	if err != nil {
		t.Fatal(err)
	}
	if spellingOf("echo 'a;b'", file) != plain || spellingOf("echo  a;b ", file) != uncertain {
		t.Error("a quote that only the parser saw was not noticed")
	}
}
