package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
)

func newToken() *cobra.Command {
	var who principalFlag
	var keyPath string
	ttl := period(time.Hour)
	cmd := &cobra.Command{
		Use:   "token --signing-key FILE --as AGENT/USER",
		Short: "Sign a token for your own agent, when you have no issuer",
		Long: `Token prints a bearer token that "serve --token-key FILE.pub" accepts. Make the key
with ctrlc keygen, for that server alone, and keep it where no tool can read it.

Calls with the same agent and user share one task, and so all that it has lost. Name
each conversation as a user of its own.`,
		Example: "  ctrlc token --signing-key agents --as clerk/visit-17",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			key, err := keyfile.ReadPrivate(keyPath)
			if err != nil {
				return unusable(err)
			}
			token, err := identity.Issue(key, who.Agent, who.User, time.Now().Add(time.Duration(ttl)))
			if err != nil {
				return fmt.Errorf("--as: %w", err)
			}
			return say(cmd.OutOrStdout(), "%s", token)
		},
	}
	who.addTo(cmd, "whose token it is: `AGENT/USER`")
	addSingle(cmd, &keyPath, "signing-key", "the `FILE` with the private key")
	cmd.Flags().Var(&ttl, "ttl", "how long it can be used")
	require(cmd, "signing-key")
	return cmd
}
