package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/cursorfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

type exportFlags struct {
	store                       storeFlags
	bundle                      bundleFlags
	log                         logFlags
	cursor                      string
	cursorFile                  cursorfile.File
	follow                      bool
	operation, resource, effect string
}

func newAuditExport() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the log, one JSON event a line",
		Long: `Export prints every event, or only those that match all the filters given. The log
holds digests under a key that stays in the store, so this is the way to look a value
up. Only an unfiltered export can be verified.`,
		Example: "  ctrlc audit export > log.jsonl\n  ctrlc audit export --resource payment:EU-17\n  ctrlc audit export --follow --cursor-file cursor >> log.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.operation != "" && f.bundle.path == "" {
				return errors.New("--operation needs --bundle, to work out the operation")
			}
			b, err := f.bundle.load()
			if err != nil {
				return err
			}
			query, err := f.log.query()
			if err != nil {
				return err
			}
			if query.After, err = f.start(); err != nil {
				return err
			}
			return f.store.use(cmd, func(ctx context.Context, host *gate.Host) error {
				operator := host.Operator(shellActor(""))
				if query.Calls, err = f.filter(ctx, operator, b); err != nil {
					return err
				}
				return f.print(cmd, operator, query)
			})
		},
	}
	f.store.addTo(cmd)
	f.bundle.addTo(cmd, "the bundle `FILE` that chooses the default store, and gives --operation its defaults and resource")
	f.log.addTo(cmd)
	addSingle(cmd, &f.cursor, "cursor", "only events after this `CURSOR`, the last seq read of each chain, as in 0:120,1:48")
	addSingle(cmd, &f.cursorFile.Path, "cursor-file", "start from the cursor in this `FILE` if it exists, and keep it up to date")
	cmd.Flags().BoolVar(&f.follow, "follow", false, "go on printing new events until interrupted")
	addSingle(cmd, &f.operation, "operation", "only the operation that the request in this `FILE` stands for")
	addSingle(cmd, &f.resource, "resource", "only calls on this `RESOURCE`")
	addSingle(cmd, &f.effect, "effect", "only calls with this effect `KEY`")
	// Only a decision names its resource, so the rest of a call could not be found from a cursor.
	cmd.MarkFlagsMutuallyExclusive("resource", "cursor", "cursor-file")
	return cmd
}

func (f *exportFlags) start() (audit.Cursor, error) {
	if f.cursor != "" {
		return audit.ParseCursor(f.cursor)
	}
	cursor, err := f.cursorFile.Load()
	return cursor, unusable(err)
}

func (f *exportFlags) filter(ctx context.Context, operator *gate.Operator, b *bundle.Bundle) (filter audit.Filter, err error) {
	if filter.Resource, err = operator.ResourceDigest(ctx, f.resource); err != nil {
		return filter, err
	}
	if filter.Effect, err = operator.EffectDigest(ctx, f.effect); err != nil || f.operation == "" {
		return filter, err
	}
	request, _, err := input.Call(f.operation)
	if err != nil {
		return filter, inputError(err)
	}
	environment, err := operator.Environment(ctx)
	if err != nil {
		return filter, err
	}
	op, err := gate.NewOperation(b, request, f.resource, environment)
	if err == nil {
		filter.Operation, err = operator.OperationDigest(ctx, op)
	}
	return filter, err
}

func (f *exportFlags) print(cmd *cobra.Command, operator *gate.Operator, query gate.LogQuery) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	if query.Follow = f.follow; f.follow || f.cursorFile.Path != "" {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // so that the cursor is saved
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends it at once
	}
	if f.follow {
		stderr = io.Discard // there is no end to show progress towards
	}
	line, w := progress.Streaming(cmd.OutOrStdout(), stderr, "exporting")
	defer line.Stop()
	out := bufio.NewWriterSize(w, 64<<10)
	query.Progress = line.Set
	query.Reached = func(cursor audit.Cursor) error {
		if err := out.Flush(); err != nil {
			return err
		}
		return f.cursorFile.Save(cursor, os.Stdout)
	}
	for text, err := range operator.Search(ctx, query) {
		if err == nil {
			_, err = out.Write(append(diag.PrintableJSON(text), '\n'))
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	return out.Flush()
}
