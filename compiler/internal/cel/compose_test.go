package cel

import (
	"testing"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
)

// expectSameWhole holds a tree to the one that text gives when cel-go parses all of it.
func expectSameWhole(t *testing.T, text string, root *expr.Expr) {
	t.Helper()
	l := lowering{text: text}
	l.scan()
	if whole := new(Compiler).lower(&l); l.problems != nil || expr.Compare(*whole, *root) != 0 {
		t.Fatalf("%s\ngives %s in parts, and %s whole, with %v", text, root, whole, l.problems)
	}
}

func TestCombinationsNeedNoShapesOfTheirOwn(t *testing.T) {
	var c Compiler
	for _, text := range []string{
		"args.a < 1 && args.b", "args.b || args.a < 2 && (args.c)", "!(args.b && args.b) || ((args.a > 3 || args.c) && args.d)",
	} {
		root, _ := c.Compile(text)
		expectSameWhole(t, text, root)
	}
	if len(c.shapes) != 2 {
		t.Errorf("two kinds of test took %d shapes", len(c.shapes))
	}
}
