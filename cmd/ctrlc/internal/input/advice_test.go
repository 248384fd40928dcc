package input

import (
	"strings"
	"testing"
)

func TestLineAdvice(t *testing.T) {
	for line, want := range map[string]string{
		`{"action":"a"}`:                     "",
		`{"action":"“a”, // b},"}`:           "",
		`{"action":1,"action":2}`:            "",
		`{"action":"a"`:                      "",
		`{`:                                  "on one line",
		`[`:                                  "on one line",
		`{"action":"a"},`:                    "on one line",
		`[{"action":"a"}]`:                   "no list",
		`{"action":"a",}`:                    "trailing commas",
		`{"action":"a"} // b`:                "no comments",
		`# exported`:                         "no comments",
		`{“action”:"a"}`:                     "curly quote",
		`{action:a}`:                         "a shell may have removed",
		`'{"action":"a"}'`:                   "single",
		"```json":                            "Markdown fence",
		"{\"action\":\u00a0\"a\"}":           "no-break",
		"\ufeff{\"action\":\"a\"}":           "byte order mark",
		"{\"action\":\"caf\xe9\"}":           "not UTF-8",
		"{\x00\"\x00a\x00":                   "UTF-16",
		"{\"action\":\"a\"}\r{\"action\":1}": "carriage return",
	} {
		if got := LineAdvice([]byte(line)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
