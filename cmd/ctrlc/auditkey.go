package main

import (
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func newAuditKey() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the public key that verifies the log, as PEM",
		Long: `Key prints the gate's public key, and after it any that were rotated to that one.
With --gate-key and no --store it opens no store, and prints that key alone.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := store.findPolicy(cmd); err != nil {
				return err
			}
			key, err := store.Key(cmd.Context())
			if err != nil {
				return unusable(err)
			}
			keys := []ed25519.PublicKey{key.Public().(ed25519.PublicKey)}
			if store.KeyFile == "" || store.Store != "" {
				if err := store.use(cmd, func(ctx context.Context, host *gate.Host) error {
					earlier, err := host.Operator(shellActor("")).EarlierKeys(ctx)
					keys = append(keys, earlier...)
					return err
				}); err != nil {
					store.Warn("any earlier keys are left out: " + gatestore.Redact(err.Error()))
				}
			}
			text, err := keyfile.EncodePublic(keys...)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return unusable(err)
		},
	}
	store.addTo(cmd)
	cmd.AddCommand(newAuditKeyRotate())
	return cmd
}

func newAuditKeyRotate() *cobra.Command {
	var operator operatorFlags
	var nextFile string
	var isLost bool
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Replace the gate's key, so that the old one signs nothing more",
		Long: `Rotate hands the log to a new key. Every process that still holds the old key is
refused from then on, and must start again with the new one. Commitments that the old
key signed can no longer be redeemed. audit verify follows the change from the old key.

A default key is replaced in its file. With --gate-key, name its successor with --new-key.

If the old key is lost, give --lost and --new-key, and from then on name the new key with
--gate-key. audit verify and audit prune then need a --key for each of the two.`,
		Example: "  ctrlc audit key rotate\n  ctrlc audit key rotate --store gate.db --gate-key gate --new-key gate-2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var next ed25519.PrivateKey
			if nextFile != "" {
				if next, err = keyfile.ReadPrivate(nextFile); err != nil {
					return unusable(err)
				}
			} else if operator.KeyFile != "" || isLost {
				return errors.New("only a default key is replaced in its file; make a key with ctrlc keygen, and give it as --new-key")
			}
			if err := operator.findPolicy(cmd); err != nil {
				return err
			}
			if isLost {
				operator.KeyFile = nextFile
				err = operator.use(cmd, func(ctx context.Context, host *gate.Host) error {
					return host.Operator(operator.actor()).ReplaceLostKey(ctx)
				})
			} else if next, err = operator.Rotate(cmd.Context(), operator.actor(), next); err != nil {
				err = gateError(err)
			}
			if err != nil {
				return err
			}
			return say(cmd.OutOrStdout(), "the gate's key is now %s; restart every process that holds the old one", bundle.KeyID(next.Public().(ed25519.PublicKey)))
		},
	}
	operator.addTo(cmd)
	addSingle(cmd, &nextFile, "new-key", "the `FILE` with the new private key (default: make one)")
	cmd.Flags().BoolVar(&isLost, "lost", false, "go on without the old key")
	return cmd
}
