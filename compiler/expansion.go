package compiler

import (
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// expansion is how much more the sources hold than is written in them. Each file
// is held to the limits as it is read, and this holds all of them together, or a
// few small files could fill any memory.
type expansion struct{ nodes, bytes int }

func (e *expansion) isPastLimit() bool {
	return e.nodes > tree.MaxExpandedNodes || e.bytes > tree.MaxExpandedBytes
}

// admit counts a file's documents, and reports the file that passes the limit.
func (e *expansion) admit(f *parsed) {
	if f.roots == nil || e.isPastLimit() {
		return
	}
	held := expansion{-len(f.file.Text), -len(f.file.Text)}
	for _, root := range f.roots {
		held.add(root)
	}
	if e.nodes, e.bytes = e.nodes+max(held.nodes, 0), e.bytes+max(held.bytes, 0); e.isPastLimit() {
		f.roots[0].Fail(&f.log, tooExpanded("with this file, aliases and CUE"))
	}
}

// repeat counts a catalog that is named once more, and reports whether there was room.
func (e *expansion) repeat(catalog, name *tree.Node, log *report.Log) bool {
	if e.isPastLimit() {
		return false
	}
	if e.add(catalog); e.isPastLimit() {
		name.Fail(log, tooExpanded("catalogs that are named many times"))
	}
	return !e.isPastLimit()
}

func tooExpanded(cause string) *fault.Fault {
	return fault.New(fault.LimitExceeded, "%s expand the sources by more than ten million nodes or %d MiB", cause, tree.MaxExpandedBytes>>20).
		WithHelp("use a pattern or a shared selector instead of repeating data")
}

func (e *expansion) add(n *tree.Node) {
	e.nodes, e.bytes = e.nodes+1, e.bytes+len(n.Text)
	for i := range len(n.Text) {
		if n.Text[i] < ' ' && n.Text[i] != '\n' {
			e.bytes += len(`\u0000`) - 1 // as a bundle would hold it
		}
	}
	for _, item := range n.Items {
		e.add(item)
	}
	for _, entry := range n.Entries {
		e.add(entry.Key)
		e.add(entry.Value)
	}
}
