package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/describe"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
)

func newVerify() *cobra.Command {
	var trust trustFlags
	cmd := &cobra.Command{
		Use:   "verify BUNDLE",
		Short: "Load a bundle as a runtime would",
		Long: `Verify checks a bundle's digest and every rule that the compiler enforces, and
exits 1 if a runtime would refuse it. It checks signatures only if given --key,
and then one by any of the keys is enough.`,
		Example: "  ctrlc verify policy.bundle --digest sha256:…\n  ctrlc verify policy.bundle --key release.pub --key standby.pub",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := trust.load(args[0])
			if err != nil {
				return err
			}
			if err := say(cmd.OutOrStdout(), "ok %s: %s", b.Digest(), describe.Summary(b.Program())); err != nil {
				return err
			}
			return saySigning(cmd.OutOrStdout(), b)
		},
	}
	trust.addTo(cmd)
	return cmd
}

// saySigning prints a line about a signed bundle, and nothing about another.
func saySigning(w io.Writer, b *bundle.Bundle) error {
	if key := b.Signer(); key != nil {
		return say(w, "verified: serial %d, signed by key %s", b.Serial(), bundle.KeyID(key))
	}
	if serial, keyIDs := b.Unverified(); keyIDs != nil {
		return say(w, "unverified: claims serial %d and %s; check with --key", serial, english.Count(len(keyIDs), "signature"))
	}
	return nil
}
