package docs_test

import (
	"os"
	"strings"
	"testing"
)

// TestEmbeddingIsSmall follows the page as far as its first program, and weighs that
// against one that does nothing. Both are linked without debugging information.
func TestEmbeddingIsSmall(t *testing.T) {
	t.Parallel()
	const limit = 2_500_000
	p := page{terminal: newTerminal(t)}
	for _, block := range fence.FindAllStringSubmatch(read(t, "go-api.md"), -1) {
		if p.run(strings.Fields(block[1]), block[2]); block[1] == "console" {
			break
		}
	}
	write(t, p.path("empty/main.go"), "package main\n\nfunc main() {}\n")
	size := func(dir string) int64 {
		p.script("go build -ldflags='-s -w' -o weighed " + dir)
		info, err := os.Stat(p.path("weighed"))
		must(t, err)
		return info.Size()
	}
	added := size(".") - size("./empty")
	if t.Logf("the evaluator adds %d bytes", added); added >= limit {
		t.Errorf("that is not under %d", limit)
	}
}
