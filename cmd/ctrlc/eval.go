package main

import (
	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/evalstream"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

func newEval() *cobra.Command {
	var trust trustFlags
	var environment string
	cmd := &cobra.Command{
		Use:   "eval BUNDLE [FILE]",
		Short: "Decide requests, one JSON object a line",
		Long: `Eval reads requests from FILE or standard input and writes one decision for each,
in order. It answers as soon as a line arrives, so a program can talk to it over
pipes. A bad line is denied and the run goes on; blank lines are skipped.

With an environment from --environment or a variable, a line that names another is denied.`,
		Example: `  echo '{"action":"ledger.read"}' | ctrlc eval policy.bundle`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := trust.load(args[0])
			if err != nil {
				return err
			}
			ev, err := runtime.New(b)
			if err != nil {
				return refused(err)
			}
			in, err := input.Open(args[1:])
			if err != nil {
				return unusable(err)
			}
			defer input.Close(in)
			line, out := progress.Streaming(cmd.OutOrStdout(), cmd.ErrOrStderr(), "deciding")
			defer line.Stop()
			return unusable(evalstream.Decide(ev, environment, line.Reading(in), out))
		},
	}
	trust.addTo(cmd)
	addEnvironment(cmd, &environment)
	return cmd
}
