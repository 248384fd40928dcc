package replayreport

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/runtime/replay"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

// Run takes the calls of trace files through a replayer, and into a report.
type Run struct {
	Replayer *replay.Replayer
	Report   *Report
	// Out is the report's writer.
	Out *bufio.Writer
	// Wrap lets the caller count the bytes that are read.
	Wrap func(io.Reader) io.Reader
	// Warnings are for after the report.
	Warnings []string

	isOutOfOrder bool            // which is said only once
	misfits      map[string]bool // likewise; the policy bounds how many there can be
}

// Play replays the traces in order. It leaves out the counts after an error, since they would look like those of the whole trace.
func (r *Run) Play(ctx context.Context, paths []string) error {
	r.misfits = map[string]bool{}
	for _, path := range paths {
		if err := r.playFile(ctx, path); err != nil {
			return cmp.Or(err, r.Out.Flush())
		}
	}
	return cmp.Or(r.Report.finish(r.Replayer.Conversations()), r.Out.Flush())
}

func (r *Run) playFile(ctx context.Context, path string) error {
	wrap := func(in io.Reader) io.Reader { return input.Flushing{In: r.Wrap(in), Out: r.Out} }
	later := func(warning string) { r.Warnings = append(r.Warnings, warning) }
	return input.Trace(path, wrap, later, func(path string, lines *trace.Reader) error { return r.playLines(ctx, path, lines) })
}

func (r *Run) playLines(ctx context.Context, path string, lines *trace.Reader) error {
	for call, err := range r.Replayer.Read(ctx, lines) {
		if err != nil {
			return err
		}
		if call.OutOfOrder && !r.isOutOfOrder {
			r.isOutOfOrder = true
			r.Warnings = append(r.Warnings, fmt.Sprintf(
				"%s:%d: time goes back here, so a budget with a window may count other calls than it did then; sort the lines by time", path, lines.Number()))
		}
		for _, why := range call.Misfits {
			if !r.misfits[why] {
				r.misfits[why], r.Warnings = true, append(r.Warnings, fmt.Sprintf("%s:%d: %s", path, lines.Number(), why))
			}
		}
		if err := r.Report.add(path, lines.Number(), call); err != nil {
			return err
		}
	}
	return nil
}

// Compare gives record each call of the traces, as two bundles answer it.
func Compare(ctx context.Context, before, after *bundle.Bundle, paths []string, wrap func(io.Reader) io.Reader, warn func(string), record func(string, *trace.Comparison)) error {
	var replayers [2]*replay.Replayer
	options := replay.Options{Now: time.Now()}
	for i, b := range [...]*bundle.Bundle{before, after} {
		replayer, err := replay.Open(ctx, b, options)
		if err != nil {
			return err
		}
		defer replayer.Close()
		replayers[i] = replayer
	}
	compare := func(path string, lines *trace.Reader) error {
		for call, err := range replay.Compare(ctx, replayers[0], replayers[1], lines) {
			if err != nil {
				return err
			}
			record(path, call)
		}
		return nil
	}
	for _, path := range paths {
		if err := input.Trace(path, wrap, warn, compare); err != nil {
			return err
		}
	}
	return nil
}
