package docs_test

import (
	"strings"
	"testing"
)

// TestQuickstart runs the page's console blocks, which are marked as fragments only
// because they need npm's filesystem server.
func TestQuickstart(t *testing.T) {
	p := page{terminal: newTerminal(t)}
	p.needs("node", "mcp-server-filesystem")
	for _, block := range fence.FindAllStringSubmatch(read(t, "quickstart.md"), -1) {
		p.run(strings.Fields(strings.Replace(block[1], "console fragment", "console", 1)), block[2])
	}
}
