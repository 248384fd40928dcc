package compiler_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

// FuzzCompile holds that any text gives a bundle or a located error, never both,
// and that every diagnostic can be shown.
func FuzzCompile(f *testing.F) {
	paths, err := filepath.Glob("testdata/cases/*.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			f.Add(wantComments.ReplaceAllString(string(file.Data), ""), false)
		}
	}
	for _, piece := range pieces {
		f.Add(`{"schema":"ctrlc.policy/v1",`+piece[1:], true)
	}
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		text = strings.ReplaceAll(text, "tools", "tool") // a catalog's path could lead to any file
		result := compileText(map[bool]string{false: "p.yaml", true: "p.json"}[isJSON], text)
		shown := rendered(t, result)
		if failed := diag.Count(result.Diagnostics, diag.Error) > 0; failed != (result.Bundle == nil) || strings.Contains(shown, "a fault in ctrlc") {
			t.Errorf("bundle: %v, with:\n%s", result.Bundle != nil, shown)
		}
		for _, d := range result.Diagnostics {
			if s := d.Span; d.Help == "" || s.File == nil || s.Start > s.End || s.End > len(s.File.Text) {
				t.Errorf("%s has no help or no place:\n%s", d.Code, shown)
			}
		}
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && diag.IsHidden(r) }) {
			t.Errorf("a hidden character is shown raw: %q", shown)
		}
		var asJSON bytes.Buffer
		if err := diag.WriteJSON(&asJSON, result.Diagnostics); err != nil || !json.Valid(asJSON.Bytes()) {
			t.Errorf("not JSON (%v): %s", err, &asJSON)
		}
	})
}

var wantComments = regexp.MustCompile(` # want .*`)
