package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/describe"
	"github.com/ctrlc-policy/ctrlc/compiler"
)

func newCheck() *cobra.Command {
	var flags sourceFlags
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report every fault in a policy",
		Long: `Check reads files and directories, by default policy/ or ctrlrun.yaml, as one
policy and reports every fault in it. It writes no file.`,
		Example: "  ctrlc check\n  ctrlc check --strict --format json policy/",
		RunE: func(cmd *cobra.Command, paths []string) error {
			result, err := flags.compile(cmd, paths, compiler.Options{Now: time.Now()})
			if err != nil || !flags.isText() {
				return err
			}
			return say(cmd.OutOrStdout(), "ok: %s", describe.Summary(result.Bundle.Program()))
		},
	}
	flags.addTo(cmd)
	return cmd
}
