package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/install"
)

func newUninstall() *cobra.Command {
	var isDryRun, forUser bool
	cmd := &cobra.Command{
		Use:   "uninstall FILE|CLIENT",
		Short: "Take the gateway or the hook out of a client's settings",
		Long: `Uninstall takes the gateway out of a client's configuration, and puts back the servers that
were behind it. Edits made since "ctrlc install" are kept. The policy, its store and the
backups stay where they are. With a coding agent's name, it takes out "ctrlc hook".`,
		Example: "  ctrlc uninstall .mcp.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if install.IsHookClient(args[0]) {
				return uninstallHook(cmd, args[0], forUser, isDryRun)
			} else if forUser {
				return errUserNeedsClient
			}
			change, err := install.PlanRemoval(args[0])
			if err != nil {
				return nothingChanged(err)
			}
			return applyChange(cmd, change, isDryRun, args[0]+" has no installed gateway", "next: restart the client")
		},
	}
	cmd.Flags().BoolVar(&forUser, "user", false, "edit the CLIENT's settings for all your projects")
	cmd.Flags().BoolVar(&isDryRun, "dry-run", false, "show the change, and write nothing")
	return cmd
}

func uninstallHook(cmd *cobra.Command, client string, forUser, isDryRun bool) error {
	hooks, err := install.ReadHooks(client, forUser, gatestore.StateDir())
	var change *install.Change
	if err == nil {
		change, err = hooks.Uninstall()
	}
	if err != nil {
		return nothingChanged(err)
	}
	return applyChange(cmd, change, isDryRun, hooks.Path+" has no installed hook", "next: restart the client")
}

// errUserNeedsClient is for --user beside a file's name.
var errUserNeedsClient = errors.New("--user is for a coding agent's name, and not for a file")
