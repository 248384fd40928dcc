package docs_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A mermaid block that follows "`ctrlc graph ARGUMENTS`:" is that command's output.
var drawn = regexp.MustCompile("(?ms)`ctrlc (graph [^`\n]+)`:\n\n```mermaid\n(.*?)^```$")

func TestGraphsAreCurrent(t *testing.T) {
	found := 0
	for _, path := range pages(t) {
		for _, block := range drawn.FindAllStringSubmatch(read(t, path), -1) {
			found++
			cmd := exec.Command(ctrlc(t), strings.Fields(block[1])...)
			cmd.Dir = ".."
			if got, err := cmd.CombinedOutput(); err != nil || string(got) != block[2] {
				t.Errorf("%s: ctrlc %s now prints (%v):\n%s", path, block[1], err, got)
			}
		}
	}
	if found == 0 {
		t.Error("no page shows a graph")
	}
}
