package main

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/replayreport"
	"github.com/ctrlc-policy/ctrlc/compiler/analysis"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/replay"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

func newDiff() *cobra.Command {
	var trust trustFlags
	var output format
	var traces []string
	var showArguments bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a change lets agents do, and what it takes away",
		Long: `Diff compares two policies, each a bundle, a source file or a directory, by what
they permit. It exits 1 if anything widens or a widening cannot be ruled out.

JSON is one line, with these fields:

  complete        false if a widening was neither found nor ruled out
  undecided       the parts where that is so; maybe_narrowed has those for a narrowing
  recorded        with --trace: the "calls" replayed and "flipped", and the flips that fit
                  no change, as "other_widened" and "other_narrowed"
  changes         a list, in which each has:
    kind          widened or narrowed
    summary       text for people, whose wording may change
    request       input for "ctrlc eval", if one request shows the change
    trace         the lines of a trace, if it needs earlier calls; each has OLD's decision
    no_trace      true if it needs earlier calls and none were found
    before, after the verdicts of the request or last call, or the setting's two values
    flips         with --trace: a "count", and "examples" with "file", "line", "action",
                  "before" and "after"`,
		Example: "  ctrlc diff released.bundle policy/\n  ctrlc diff old/ new/ --format markdown",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if showArguments && traces == nil {
				return errors.New("--show-arguments needs --trace")
			}
			size, err := input.SizeOfTraces(traces)
			if err != nil {
				return unusable(err)
			}
			policies, err := loadEach(cmd, paths, &trust)
			if err != nil {
				return err
			}
			line := progress.Start(cmd.ErrOrStderr(), "comparing")
			difference, out := analysis.Diff(policies[0].Bundle, policies[1].Bundle), cmd.OutOrStdout()
			difference.FindTraces(func(b *bundle.Bundle, lines []trace.Line) ([]runtime.Verdict, error) {
				return replay.Verdicts(cmd.Context(), b, lines)
			})
			line.Stop()
			if traces != nil {
				line := progress.Start(cmd.ErrOrStderr(), "replaying")
				line.Set(0, size)
				err := replayreport.Compare(cmd.Context(), policies[0].Bundle, policies[1].Bundle, traces, line.Adding, warningsTo(cmd.ErrOrStderr()), difference.Record(showArguments))
				if line.Stop(); err != nil {
					return unusable(err)
				}
			}
			switch output.name {
			case "json":
				err = difference.WriteJSON(out)
			case "markdown":
				err = difference.WriteMarkdown(out)
			default:
				err = difference.WriteText(out, paletteFor(out))
			}
			if err == nil && (difference.Count(analysis.Widened) > 0 || !difference.Complete()) {
				return errReported
			}
			return unusable(err)
		},
	}
	trust.addTo(cmd)
	output.addTo(cmd, "text", "markdown", "json")
	cmd.Flags().StringArrayVar(&traces, "trace", nil, "show beside each change the calls that it flips in this trace `FILE`; repeat for more")
	cmd.Flags().BoolVar(&showArguments, "show-arguments", false, "show the arguments of those calls, which may be private")
	return cmd
}

// loadEach loads one policy from each path. Trust flags apply to the bundles
// among them, and are refused if there is none.
func loadEach(cmd *cobra.Command, paths []string, trust *trustFlags) ([]*policy, error) {
	policies, errs := make([]*policy, len(paths)), make([]error, len(paths))
	line := progress.Start(cmd.ErrOrStderr(), "loading")
	var loading sync.WaitGroup
	for i, path := range paths {
		flags := trust
		if !input.IsBundle(path) && slices.ContainsFunc(paths, input.IsBundle) {
			flags = new(trustFlags)
		}
		loading.Go(func() { policies[i], errs[i] = openPolicy(cmd.Context(), []string{path}, flags) })
	}
	loading.Wait()
	line.Stop()
	for i, p := range policies {
		if errs[i] == nil && p.Bundle == nil {
			errs[i] = reportErrors(cmd, p.compiled)
		}
	}
	return policies, cmp.Or(errs...)
}
