package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newLogout() *cobra.Command {
	var target loginTarget
	cmd := &cobra.Command{
		Use:   "logout (SERVER | --gate URL) [flags]",
		Short: "Delete the saved login to a gate or a remote MCP server",
		Long: `Logout deletes the tokens that login saved, and running gateways stop sending them.
It does not revoke them at the issuer.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := target.find(args)
			if err != nil {
				return err
			}
			if found, err := file.Delete(); err != nil {
				return unusable(err)
			} else if !found {
				return refused(errors.New("no login is saved for that server"))
			}
			return say(cmd.OutOrStdout(), "logged out")
		},
	}
	target.addTo(cmd)
	return cmd
}
