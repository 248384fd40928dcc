package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
)

func newKeygen() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "keygen -o NAME",
		Short: "Make a key pair for signing",
		Long: `Keygen writes a new Ed25519 private key to NAME, which only you can read, and its
public key to NAME.pub. Both are PEM. If either file exists, it writes nothing.`,
		Example: "  ctrlc keygen -o release",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name == "" || name == "-" || strings.HasSuffix(strings.ToLower(name), ".pub") {
				return errors.New("--output needs a name for the private key's file, without .pub")
			}
			public, private, err := ed25519.GenerateKey(nil)
			if err == nil {
				err = keyfile.WritePair(name, private)
			}
			if exists, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrExist) {
				err = fmt.Errorf("%s exists, and a key is never overwritten; choose another name", exists.Path)
			}
			if err != nil {
				return unusable(err)
			}
			return say(cmd.OutOrStdout(), "wrote %s (keep it secret) and %[1]s.pub: key %s", name, bundle.KeyID(public))
		},
	}
	cmd.Flags().StringVarP(&name, "output", "o", "", "write `NAME` and NAME.pub")
	return cmd
}
