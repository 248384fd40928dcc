package tree

import (
	"errors"
	"io"
	"math"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v4"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/parallel"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
)

// Parsing YAML is the largest part of a build, so a large file is shared among the
// processors. It is cut before lines that look like an entry of a block list or
// mapping, and each piece is parsed as a document. A cut was right if the pieces
// parse, and a block of the later one's kind and column is still open where the
// earlier one ends: a parser that read on would have added the entries to it.

// pieceSize is the least that is worth cutting off, in bytes.
const pieceSize = 16 << 10

type piece struct {
	text        string
	linesBefore int
	converted
}

// parseInPieces returns the one document in a file. It returns nil if the file has
// to be read whole: when it is small, has any fault, or has parts that refer to others.
func parseInPieces(file *diag.File, text string, size int) *Node {
	pieces := cutUp(text, size)
	if len(pieces) < 2 {
		return nil
	}
	var failed atomic.Bool
	parallel.Each(len(pieces), func(i int) {
		if !failed.Load() && !pieces[i].parse(file, i == 0) {
			failed.Store(true)
		}
	})
	if failed.Load() {
		return nil
	}
	return join(pieces)
}

func cutUp(text string, size int) (pieces []piece) {
	if strings.Contains(text, "\n...") || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
		return nil // a document may end early, or lines are not where we look for them
	}
	for start, lines := 0, 0; start < len(text); {
		end := start + pieceLength(text[start:], size)
		// With the line break before it, its first character is not taken for a file's.
		before := min(start, 1)
		pieces = append(pieces, piece{text: text[start-before : end], linesBefore: lines - before})
		start, lines = end, lines+strings.Count(text[start:end], "\n")
	}
	return pieces
}

// pieceLength ends a piece where its first line's block does, or else between size
// and twice that, at the last of the outermost lines.
func pieceLength(text string, size int) int {
	first, outermost, best, at := -1, math.MaxInt, 0, 0
	for line := range strings.Lines(text) {
		switch level := levelOf(line); {
		case level < 0:
		case first < 0:
			first = level
		case level < first:
			return at
		case at > 2*size && best > 0:
			return best
		case at >= size && level <= outermost:
			outermost, best = level, at
		}
		at += len(line)
	}
	return len(text)
}

// levelOf orders lines by indentation, with an item just inside a key of the same
// column. It is negative for a line that cannot start an entry.
func levelOf(line string) int {
	indent := len(line) - len(strings.TrimLeft(line, " "))
	switch content := strings.TrimLeft(line[indent:], "\t\r\n "); {
	case content == "" || content[0] == '#' || content[0] == ':':
		return -1
	case content[0] == '-' && (len(content) == 1 || content[1] <= ' '):
		return 2*indent + 1
	}
	return 2 * indent
}

// parse reports whether the piece is one faultless block that stands alone.
func (p *piece) parse(file *diag.File, isFirst bool) bool {
	loader, err := newLoader(p.text, new(bool))
	var document yaml.Node
	if err != nil || loader.Load(&document) != nil || !errors.Is(loader.Load(new(yaml.Node)), io.EOF) {
		return false
	}
	root, c := document.Content[0], newConverter(file, new(report.Log))
	// A later piece starts on its second line, unless that is "---" or the like.
	if !standsAlone(root) || !isFirst && root.Line != 2 {
		return false
	}
	c.linesBefore = p.linesBefore
	p.converted = c.convert(root, 0)
	return c.log.Diagnostics == nil
}

// standsAlone reports whether y is free of anchors, tags and merge keys. An alias
// without its anchor does not parse.
func standsAlone(y *yaml.Node) bool {
	for _, child := range y.Content {
		if !standsAlone(child) {
			return false
		}
	}
	return y.Anchor == "" && y.Style&yaml.TaggedStyle == 0 && y.Tag != "!!merge"
}

// join adds each piece to the block that it continues, or returns nil.
func join(pieces []piece) *Node {
	root, grown := pieces[0].node, map[*Node]bool{}
	for _, p := range pieces[1:] {
		block, depth := root, 0
		for block.isBlock && (block.Kind != p.node.Kind || block.column != p.node.column) {
			block, depth = block.last(), depth+1
		}
		if !block.isBlock || !p.node.isBlock || depth+p.height > MaxDepth {
			return nil
		}
		block.Items, block.Entries = append(block.Items, p.node.Items...), append(block.Entries, p.node.Entries...)
		grown[block] = true
	}
	var repeats report.Log
	for block := range grown {
		block.dropRepeats(&repeats)
	}
	if repeats.Diagnostics != nil {
		return nil
	}
	return root
}

func (n *Node) last() *Node {
	if n.Kind == List {
		return n.Items[len(n.Items)-1]
	}
	return n.Entries[len(n.Entries)-1].Value
}
