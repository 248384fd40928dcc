package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSummary(t *testing.T) {
	for name, tc := range map[string]struct {
		body, want string
		status     int
	}{
		"skip":          {`t.Run("db", func(t *testing.T) { t.Log("noise"); t.Skip("no server") })`, "skip\tsample\tno server\n\tTestIt/db\nok  \tsample\t", 0},
		"required skip": {`t.Run("db", func(t *testing.T) { t.Skip("no server") })`, "skip\tsample\tno server\n", 1},
		"required pass": {``, "ok  \tsample\t", 0},
		"fail":          {`t.Error("wrong answer")`, "wrong answer\n--- FAIL: TestIt", 1},
		"panic":         {`go panic("in the background"); select {}`, "panic: in the background", 1},
		"broken":        {`missing()`, "undefined: missing", 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("CTRLC_REQUIRE_TOOLS", map[bool]string{true: "1"}[strings.HasPrefix(name, "required")])
			for file, text := range map[string]string{
				"go.mod":    "module sample\n",
				"x_test.go": "package sample\nimport \"testing\"\nfunc TestQuiet(t *testing.T) { t.Log(\"noise\") }\nfunc TestIt(t *testing.T) { " + tc.body + " }\n",
			} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var out strings.Builder
			status := run([]string{"-C", dir, "-vet=off", "."}, &out)
			got := out.String()
			if status != tc.status || !strings.Contains(got, tc.want) || strings.Contains(got, "noise") || strings.HasSuffix(got, "\nFAIL\n") != (status != 0) {
				t.Errorf("status %d, and\n%s", status, got)
			}
		})
	}
}
