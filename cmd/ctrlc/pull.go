package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/oci"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/reload"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
)

func newPull() *cobra.Command {
	var flags registryFlags
	var output string
	var allowsLower bool
	cmd := &cobra.Command{
		Use:   "pull REF",
		Short: "Download a bundle from an OCI registry",
		Long: `Pull downloads a bundle and verifies it before it writes. The file is replaced
atomically, and left alone if anything fails or if it holds a later release.

` + registryHelp,
		Example: "  ctrlc pull registry.example.com/agents/policy:v42 --key release.pub -o prod.bundle",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" || output == "-" {
				return errors.New("--output needs the name of a file")
			}
			ref, err := oci.ParseReference(args[0])
			if err != nil {
				return err
			}
			trust, err := flags.trust()
			if err != nil {
				return err
			}
			var data []byte
			var manifestDigest string
			if err := flags.transfer(cmd, ref, func(ctx context.Context, options oci.Options) (err error) {
				data, manifestDigest, err = oci.Pull(ctx, ref, options)
				return err
			}); err != nil {
				return err
			}
			b, err := bundle.Read(data, trust)
			if err != nil && trust.Digest == manifestDigest {
				err = fmt.Errorf("%w; that is the manifest's digest, which goes after @ in the reference", err)
			}
			if err != nil {
				return refused(fmt.Errorf("%s: %w", ref, err))
			}
			if have := existingBundle(output); have != nil && !allowsLower {
				if err := reload.CheckOrder(ref.String(), have, b); err != nil {
					return refused(fmt.Errorf("%s was not replaced: %w; if you mean it, add --allow-lower-serial", output, err))
				}
			}
			if err := safefile.Replace(output, data); err != nil {
				return unusable(err)
			}
			return sayTransfer(cmd.OutOrStdout(), "wrote "+output, b, manifestDigest)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", defaultBundle, "the `FILE` to write")
	cmd.Flags().BoolVar(&allowsLower, "allow-lower-serial", false, "replace the file even if it has a higher serial, or another bundle with the same one")
	return cmd
}

// existingBundle returns nil unless path is a regular file that holds a bundle, whoever signed it.
func existingBundle(path string) *bundle.Bundle {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // reading a pipe would block
		return nil
	}
	b, _ := new(trustFlags).load(path)
	return b
}
