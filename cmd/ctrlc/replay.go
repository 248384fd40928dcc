package main

import (
	"bufio"
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/replayreport"
	"github.com/ctrlc-policy/ctrlc/runtime/replay"
)

func newReplay() *cobra.Command {
	var trust trustFlags
	var output format
	var options replay.Options
	cmd := &cobra.Command{
		Use:   "replay POLICY TRACE...",
		Short: "Show what a policy would do with recorded calls",
		Long: `Replay takes the calls of traces, in order, through a gate with an empty store
of its own. POLICY is a bundle, or a file or directory of sources. A TRACE of "-" is
standard input. No tool runs, and approvals are taken as given.

As text it prints the calls whose decision differs from the recorded one, and
counts. As JSON it prints a decision for each call.

Exit status: 0 no decision differs; 1 one does, or the policy was refused;
2 a trace cannot be read or has a bad line.`,
		Example: "  ctrlc replay policy/ monday.jsonl tuesday.jsonl\n  zcat week.jsonl.gz | ctrlc replay --format json policy.bundle -",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := loadPolicy(cmd, args[:1], &trust)
			if err != nil {
				return err
			}
			size, err := input.SizeOfTraces(args[1:])
			if err != nil {
				return unusable(err)
			}
			replayer, err := replay.Open(cmd.Context(), p.Bundle, options)
			if err != nil {
				return gateError(err)
			}
			defer replayer.Close()

			line, out := progress.Reporting(cmd.OutOrStdout(), cmd.ErrOrStderr(), "replaying")
			line.Set(0, size)
			run := replayreport.Run{Replayer: replayer, Wrap: line.Adding, Out: bufio.NewWriterSize(out, 64<<10)}
			run.Report = replayreport.New(run.Out, p.Program(), output.name == "json")
			err = run.Play(cmd.Context(), args[1:])
			line.Stop()
			for _, warning := range run.Warnings {
				err = cmp.Or(err, say(cmd.ErrOrStderr(), "ctrlc: warning: %s", warning))
			}
			if err == nil && run.Report.Differing() > 0 {
				return errReported
			}
			return unusable(err)
		},
	}
	output.addTo(cmd, "text", "json")
	trust.addTo(cmd)
	addEnvironment(cmd, &options.Environment)
	return cmd
}
