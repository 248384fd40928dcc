package main

import (
	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/describe"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
)

func newBuild() *cobra.Command {
	var flags sourceFlags
	var output string
	cmd := &cobra.Command{
		Use:   "build [PATH...]",
		Short: "Compile a policy into a bundle",
		Long: `Build checks a policy and writes its bundle, then prints the bundle's digest and
a summary. The file is replaced atomically, and left alone if anything fails.
A symbolic link is followed, and permissions are kept. Faults are reported as by check.`,
		Example: "  ctrlc build\n  ctrlc build policy/ common/grants.yaml -o prod.bundle",
		RunE: func(cmd *cobra.Command, paths []string) error {
			result, err := flags.compileFor(cmd, paths, output)
			if err != nil {
				return err
			}
			if err := safefile.Replace(output, result.Data); err != nil {
				return unusable(err)
			}
			out := cmd.OutOrStdout()
			if !flags.isText() { // standard output holds the diagnostics
				out = cmd.ErrOrStderr()
			}
			if err := say(out, "%s", result.Bundle.Digest()); err != nil {
				return err
			}
			return say(out, "wrote %s: %s", output, describe.Summary(result.Bundle.Program()))
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", defaultBundle, "the `FILE` to write")
	return cmd
}
