package tree

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
)

// outline writes everything that a tree says.
func outline(n *Node) string {
	text := fmt.Sprintf("(%s %q %t", n.Kind, n.Text, n.Ambiguous)
	if n.Kind != Null || n.Text != "" { // what is not written is placed at whatever follows
		text += fmt.Sprintf(" %d:%d", n.line, n.column)
	}
	for _, item := range n.Items {
		text += outline(item)
	}
	for _, e := range n.Entries {
		text += outline(e.Key) + outline(e.Value)
	}
	return text + ")"
}

// agrees fails if pieces give anything but what the whole does, and reports whether they gave anything.
func agrees(t *testing.T, text string, size int) (cut bool) {
	t.Helper()
	file, log := &diag.File{Text: text}, new(report.Log)
	joined := parseInPieces(file, text, size)
	if joined == nil {
		return false
	}
	whole, ok := parseWhole(file, text, log)
	if !ok || len(whole) != 1 || log.Diagnostics != nil {
		t.Fatalf("%q passes in pieces of %d, but whole it has %d documents and faults %v", text, size, len(whole), log.Diagnostics)
	}
	if got, want := outline(joined), outline(whole[0]); got != want {
		t.Fatalf("%q in pieces of %d is\n%s, want\n%s", text, size, got, want)
	}
	return true
}

var joinable = []string{
	"? a\n: 1\n? b\n: 2\n? c\n: 3\n",
	"a: 1\nb: 2\nc: 3\nd: 4\n",
	"a: 1\r\nb: 2\r\nc: 3\r\nd: 4\r\n",
	"# policy\n---\na:\n  b: [1, 2]\n\n  # note\n  c: {d: no}\n  e: 'x'\nf: é\n",
	"a:\n- x\n- y: 1\n  z: 2\n- - w\n  - v\nb:\n  - u\n  - t\n",
	"a: |+\n  text\n\nb: >\n  folded\nc: plain\nd:\ne: 1\n",
}

var onlyWhole = []string{
	"a: !\n b: 1\n   c: 2\n   d: 3\n",
	"a: 1\nb: 2\nc: 3\na: 4\n",
	"a: 1\nb: 2\n---\nc: 3\nd: 4\n",
	"a: 1\n...\nb: 2\nc: 3\nd: 4\n",
	"a: 1\rb: 2\nc: 3\nd: 4\ne: 5\n",
	"a: \"1\nb: 2\nc: 3\nd: 4\"\n",
	"a: [\nb: 2,\nc: 3,\nd: 4]\n",
	"a:\n  {b: 1}\n  c: 2\n  d: 3\n  e: 4\n",
	"a: |\n  b: 1\n  c: 2\n  d: 3\n  e: 4\n",
	"a:\n    b: 1\n  c: 2\n  d: 3\n  e: 4\n",
	"a: &x\n b: 1\n   c: 2\n   d: 3\n",
	"a: &x 1\nb: 2\nc: 3\nd: *x\n",
	"<<: {d: 1}\nb: 2\nc: 3\n<<: {e: 1}\n",
	"%TAG !! tag:other:\n---\na: 1\nb: 2\nc: 3\nd: !!str 4\n",
	"a:\n  b: 1\n  c: 2\n  d: 3\n  e: " + strings.Repeat("[", MaxDepth-1) + strings.Repeat("]", MaxDepth-1) + "\n",
}

func TestPieces(t *testing.T) {
	for want, texts := range map[bool][]string{true: joinable, false: onlyWhole} {
		for _, text := range texts {
			cut := false
			for size := 1; size < len(text); size++ {
				cut = agrees(t, text, size) || cut
			}
			if want && !cut {
				t.Errorf("%q is never read in pieces", text)
			}
		}
	}
}

func TestPiecesOfRandomLines(t *testing.T) {
	starts := []string{"", "", "", "- ", "- - ", "? ", ": ", "\t", "\uFEFF", "# "}
	ends := []string{
		"k%d: 1", "k%d: 1", "k%d: 1", "k%d:", "k%d:", "k%d: |", "k%d: >+", "k%d: |1", "k%d: 'q", "k%d: [", "k%d: {a: 1}", "k%d: &a", "k%d: *a",
		"plain%d", "q%d'", "%d]", "{a: %d}", "--- # %d", "k: %d",
	}
	random, cut := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var text strings.Builder
		for i, indent := 0, 0; i < 5; i++ {
			if random.IntN(3) == 0 {
				indent = random.IntN(3)
			}
			text.WriteString(strings.Repeat(" ", indent) + starts[random.IntN(1+random.IntN(len(starts)))])
			fmt.Fprintf(&text, ends[random.IntN(1+random.IntN(len(ends)))]+"\n", i)
		}
		if agrees(t, text.String(), 1+random.IntN(12)) {
			cut++
		}
	}
	if cut < 500 {
		t.Errorf("only %d texts were read in pieces", cut)
	}
}

func FuzzPieces(f *testing.F) {
	for _, text := range append(joinable, onlyWhole...) {
		f.Add(text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\u0085\u2028\u2029") { // refused before parsing
			agrees(t, text, 1+int(size%32))
		}
	})
}
