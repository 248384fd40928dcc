package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func newAudit() *cobra.Command {
	return parentOf("audit", "Export, verify and prune the gate's log", newAuditExport(), newAuditKey(), newAuditCheckpoint(), newAuditVerify(), newAuditPrune())
}

func newAuditCheckpoint() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "checkpoint",
		Short: "Print a signed statement of where the log ends",
		Long: `Checkpoint signs each chain's length and last hash. Keep it where whoever can write the
store cannot: audit verify needs one to see that a log was cut short or rewritten.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.use(cmd, func(ctx context.Context, host *gate.Host) error {
				c, err := host.Operator(shellActor("")).Checkpoint(ctx)
				if err != nil {
					return err
				}
				return printObject(cmd.OutOrStdout(), &c)
			})
		},
	}
	store.addTo(cmd)
	return cmd
}

func newAuditVerify() *cobra.Command {
	var signers trustFlags
	var checkpointFiles []string
	var output format
	var isAppended bool
	cmd := &cobra.Command{
		Use:   "verify FILE... --key PUB",
		Short: "Check an exported log",
		Long: `Verify reads a whole export from FILE, or standard input for "-", and needs no store.
Several files are read as one: archives, oldest first, and then the export.
It reports two checks. Chain: no event was altered, reordered or removed. Correlation:
each execution follows from its own permit, and nothing was spent twice. It exits
with 1 if either fails, and names the events.`,
		Example: "  ctrlc audit verify log.jsonl --key gate.pub --checkpoint monday.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			trust, err := signers.trust()
			if err != nil {
				return err
			}
			checkpoints := make([]audit.Checkpoint, len(checkpointFiles))
			for i, path := range checkpointFiles {
				if err := input.Document(path, "one checkpoint", &checkpoints[i]); err != nil {
					return inputError(err)
				}
			}
			verify := audit.Verify
			if isAppended {
				verify = audit.VerifyAppended
			}
			line := progress.Start(cmd.ErrOrStderr(), "verifying")
			var advice string
			report, err := verify(input.WithAdvice(input.LinesOfFiles(args, line.Reading), &advice), trust.Keys, checkpoints...)
			if line.Stop(); err != nil {
				return unusable(err)
			}
			if output.name == "json" {
				err = printObject(cmd.OutOrStdout(), report)
			} else if err = printAuditReport(cmd.OutOrStdout(), report, len(checkpoints)); err == nil && advice != "" {
				err = say(cmd.OutOrStdout(), "help: %s", advice)
			}
			if err == nil && !report.OK() {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&signers.keyFiles, "key", nil, "trust the public keys in this file, `PUB`; repeat to trust more")
	cmd.Flags().StringArrayVar(&checkpointFiles, "checkpoint", nil, "require the log to reach the checkpoint in this `FILE`; repeat for more")
	cmd.Flags().BoolVar(&isAppended, "appended", false, "the file was collected with a cursor or --follow, so concurrent commits of different chains may stand in any order")
	output.addTo(cmd, "text", "json")
	require(cmd, "key")
	return cmd
}

func printAuditReport(w io.Writer, report *audit.Report, checkpoints int) error {
	against := english.Count(checkpoints, "checkpoint")
	if checkpoints == 0 {
		against = "no checkpoint to show whether the end is missing"
	}
	events := english.Count(int(report.Events), "event")
	if report.Pruned > 0 {
		events += fmt.Sprintf(" after %d in archives", report.Pruned)
	}
	if report.Unchecked > 0 {
		events += fmt.Sprintf(" (%d can be correlated only with those)", report.Unchecked)
	}
	return unusable(errors.Join(
		say(w, "%s, %s", events, against),
		printFaults(w, "chain", report.Chain),
		printFaults(w, "correlation", report.Correlation),
	))
}

func printFaults(w io.Writer, check string, faults audit.Faults) error {
	if faults.Count == 0 {
		return say(w, "%s: ok", check)
	}
	summary := english.Count(int(faults.Count), "fault")
	if int(faults.Count) > len(faults.First) {
		summary += fmt.Sprintf(", of which the first %d follow", len(faults.First))
	}
	err := say(w, "%s: %s", check, summary)
	for i := 0; err == nil && i < len(faults.First); i++ {
		err = say(w, "  %s", faults.First[i])
	}
	return err
}
