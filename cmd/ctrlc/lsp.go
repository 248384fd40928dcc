package main

import (
	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/compiler/lsp"
)

func newLSP() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp [PATH...]",
		Short: "Check and complete policies in an editor",
		Long: `Lsp is a language server, which an editor starts and talks to on standard input
and output. It shows what check would report as you type, and offers quick fixes,
completion, hover and go to definition.

It finds each policy/ directory by itself. Name paths only for a policy that is
elsewhere; together they are one policy, as they are for check. Any other file whose
schema key says that it is a policy is checked alone, as is ctrlrun.yaml. Any other
test is checked with the named paths, or else with the nearest policy above it.

It notices changes on disk, and shows up to 1,000 diagnostics a file.`,
		Example: "  ctrlc lsp\n  ctrlc lsp rules/ tests/",
		RunE: func(cmd *cobra.Command, paths []string) error {
			return unusable(lsp.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), lsp.Options{Paths: paths, Version: version()}))
		},
	}
	cmd.Flags().Bool("stdio", true, "accepted because some editors add it")
	cmd.Flag("stdio").Hidden = true
	return cmd
}
