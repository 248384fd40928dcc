package compiler_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/compiler"
)

// denying returns a policy of each format whose deny rule compares with operand, as it is written.
func denying(operand string) map[string]string {
	return map[string]string{
		"p.yaml": policyHead + "actions:\n  mail:\n    rules:\n    - decision: deny\n      when:\n        to_eq: " + operand + "\n",
		"p.json": `{"schema": "ctrlc.policy/v1", "actions": {"mail": {"rules": [{"decision": "deny", "when": {"to_eq": ` + operand + `}}]}}}`,
		"p.cue":  "schema: \"ctrlc.policy/v1\"\nactions: mail: rules: [{decision: \"deny\", when: to_eq: " + operand + "}]\n",
	}
}

func wantOne(t *testing.T, path, text, code, advice string) {
	t.Helper()
	result := compileText(path, text)
	if got := rendered(t, result); result.Bundle != nil || len(result.Diagnostics) != 1 ||
		string(result.Diagnostics[0].Code) != code || !strings.Contains(got, advice) {
		t.Errorf("%s, %+q: want one %s with %q, got:\n%s", path, text, code, advice, got)
	}
}

func TestPastedTextCannotDisarmARule(t *testing.T) {
	for operand, advice := range map[string]string{
		"\"eve\u00a0\"":     "no-break or other special space (U+00A0)",
		"\"\u202feve\"":     "(U+202F)",
		"\"eve\u200b\"":     `invisible character (U+200B)`,
		"\"\u202aeve\"":     `write "\u202aeve"`,
		"\"Zoe\u0308\"":     `write "Zo\u00eb" for the usual form, or "Zoe\u0308" for this one`,
		"\"é\u1112\u1161\"": "Unicode NFD",
	} {
		for path, text := range denying(operand) {
			wantOne(t, path, text, "ambiguous-value", advice)
		}
	}
	for operand, advice := range map[string]string{
		"“eve”":                     "curly quotes",
		"‘eve’":                     "curly quotes",
		"eve\u00a0":                 "U+00A0",
		"eve\u00a0# the attacker":   "U+00A0",
		"[bob,\u00a0eve]":           "U+00A0",
		">-\n          Zoe\u0308\n": "Unicode NFD",
	} {
		wantOne(t, "p.yaml", denying(operand)["p.yaml"], "ambiguous-value", advice)
	}
	for text, advice := range map[string]string{
		policyHead + "actions: {“mail”: {decision: deny}}":            "curly quotes",
		policyHead + "actions:\n\u00a0\u00a0mail: {decision: deny}":   "U+00A0",
		"“schema”: ctrlc.policy/v1\nactions: {}":                      "curly quotes",
		"schema: ctrlc.test/v1\ncases: [{request: {action: “mail”}}]": "curly quotes",
	} {
		wantOne(t, "p.yaml", text, "ambiguous-value", advice)
	}
}

func TestProseMayHoldAnyText(t *testing.T) {
	for _, prose := range []string{"« Rembourser » un client", "„Erstattung“ mit Beleg", "返金\u3000#12", "مبلغ (USD)\u200f", "श्रीमान्\u200c"} {
		text := policyHead + "actions:\n  a:\n    decision: allow\n    arguments:\n      properties:\n        n:\n          description: " + prose +
			"\n---\nschema: ctrlc.test/v1\ncases:\n- request: {action: a}\n  expect: {decision: allow}\n  name: " + prose
		if result := compileText("p.yaml", text); result.Bundle == nil {
			t.Errorf("%+q:\n%s", prose, rendered(t, result))
		}
		wantOne(t, "p.yaml", denying("\n          description: " + prose)["p.yaml"], "ambiguous-value", "")
	}
}

func TestUnusualTextThatIsMeant(t *testing.T) {
	for _, operand := range []string{
		`"Zoë"`, `"Zoe\u0308"`, `"eve\u00a0"`, `"\u200beve"`, `"“eve”"`, "\"10\u00a0kg\"", `"Eve’s"`,
		"\"\u212a\"", "\"हिन्दी\"", "\"👩\u200d💻\"", "\"❤\ufe0f\"", "\"q\u0308\"",
	} {
		digests := map[string]bool{}
		for path, text := range denying(operand) {
			if result := compileText(path, text); result.Bundle == nil {
				t.Errorf("%s, %+q:\n%s", path, operand, rendered(t, result))
			} else {
				digests[result.Bundle.Digest()] = true
			}
		}
		if len(digests) > 1 {
			t.Errorf("%+q: the formats disagree", operand)
		}
	}
}

func TestSyntaxErrorsNameTheirCause(t *testing.T) {
	for _, c := range []struct{ path, operand, advice string }{
		{"p.json", `“eve”`, "this is a curly quote"},
		{"p.json", "\u00a01", "no-break"},
		{"p.json", "\u200b1", "invisible character"},
		{"p.json", "1,\n", "no trailing commas"},
		{"p.json", "[1, ]", "no trailing commas"},
		{"p.json", "1 // one\n", "no comments"},
		{"p.json", "/* one */ 1", "no comments"},
		{"p.json", "'eve'", "not single ones"},
		{"p.json", "{to: 1}", "a key needs double quotes"},
		{"p.json", "\n<<<<<<< HEAD\n1", "merge conflict"},
		{"p.json", "NaN", "check the brackets"},
		{"p.yaml", `"eve”`, "a curly quote does not close"},
		{"p.yaml", "1\n\x1a", "invisible character"},
		{"p.cue", `“eve”`, "this is a curly quote"},
		{"p.cue", "\u00a01", "no-break"},
		{"p.cue", "\"\"\" \n\teve\n\t\"\"\"", "not even a space"},
	} {
		wantOne(t, c.path, denying(c.operand)[c.path], "syntax-error", c.advice)
	}
	wantOne(t, "p.yaml", "\ufeff\ufeff\ufeff"+policyHead+"#mode: observe\n#actions: {}", "syntax-error", "byte order mark")
	wantOne(t, "p.yaml", policyHead+"actions: {}\n---\n\ufeff"+policyHead, "syntax-error", "joining files")
	for path, text := range denying("1") {
		wantOne(t, path, "```\n"+text+"\n```\n", "syntax-error", "Markdown fence")
	}
}

func TestWhatEditorsAndGitLeaveInADirectory(t *testing.T) {
	const binary = "\x00\x05\x16\x07"
	for _, c := range []struct{ name, content, want string }{
		{"a.yaml~", binary, ""},
		{"#a.yaml#", binary, ""},
		{".a.yaml.swp", binary, ""},
		{"._a.yaml", binary, ""},
		{".DS_Store", binary, ""},
		{"Thumbs.db", binary, ""},
		{"a.yaml.orig", binary, ""},
		{"a.yaml:Zone.Identifier", "[ZoneTransfer]", ""},
		{"notes.txt", "../common\n", ""},
		{"OWNER", "nobody", ""},
		{"~$a.yaml", binary, "lock file"},
		{"grants.yaml.txt", "x", "would not be read"},
		{"Grants.YML.RTF", "x", "would not be read"},
		{"grants.yaml ", "x", "would not be read"},
		{"grants.jsonc", "x", "would not be read"},
		{"common", "../common", "core.symlinks"},
		{"grants.yaml", "../common/b.yaml", "core.symlinks"},
	} {
		layOut(t, "p/a.yaml, common/b.yaml")
		if err := os.WriteFile("p/"+c.name, []byte(c.content), 0o666); err != nil {
			t.Fatal(err)
		}
		result, err := compiler.CompilePaths([]string{"p"}, compiler.Options{})
		if c.want == "" && (err != nil || result.Bundle == nil) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q: got %v, want %q", c.name, err, c.want)
		}
	}
}
