package compiler

import (
	"context"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// expansion is the size of the sources, with aliases and other repeats written out.
// Each file is checked against the limits as it is read. This checks their total,
// because enough small files could still fill any memory.
type expansion struct{ nodes, bytes int }

func (e *expansion) isPastLimit() bool { return e.nodes > tree.MaxValues || e.bytes > tree.MaxText }

// addWritten counts what is written in a file before it is parsed, and reports the file
// that passes the limit.
func (e *expansion) addWritten(ctx context.Context, f *parsed) {
	if f.file == nil || e.isPastLimit() {
		return
	}
	room, written := tree.MaxValues-e.nodes, f.written()
	e.nodes, e.bytes = e.nodes+written.nodes, e.bytes+written.bytes
	if written.nodes > room {
		tree.Count(ctx, f.file, room, &f.log) // reports the place where the limit is passed
	} else if e.isPastLimit() {
		f.log.Error(diag.Span{File: f.file}, tooMuchText())
	}
}

// addExpanded adds what aliases, escapes or CUE made of a file, beyond what addWritten counted.
func (e *expansion) addExpanded(f *parsed) {
	if f.roots == nil || e.isPastLimit() {
		return
	}
	written := f.written()
	if e.nodes, e.bytes = e.nodes+max(f.expanded.nodes-written.nodes, 0), e.bytes+max(f.expanded.bytes-written.bytes, 0); e.isPastLimit() {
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

func tooMuchText() *fault.Fault {
	return fault.New(fault.LimitExceeded, "with this file, the sources are larger than %d MiB", tree.MaxText>>20).WithHelp("split the policy")
}

func tooExpanded(cause string) *fault.Fault {
	return fault.New(fault.LimitExceeded, "%s expand the sources to more than ten million nodes or %d MiB", cause, tree.MaxText>>20).
		WithHelp("use a pattern or a shared selector instead of repeating data")
}

func (e *expansion) add(nodes ...*tree.Node) {
	for _, n := range nodes {
		e.nodes, e.bytes = e.nodes+1, e.bytes+len(n.Text)
		for i := range len(n.Text) {
			if n.Text[i] < ' ' && n.Text[i] != '\n' {
				e.bytes += len(`\u0000`) - 1 // a bundle holds it as an escape
			}
		}
		if !n.IsScalar() {
			e.add(n.Items...)
			for _, entry := range n.Entries {
				e.add(entry.Key, entry.Value)
			}
		}
	}
}
