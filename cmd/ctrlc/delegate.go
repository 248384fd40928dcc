package main

import (
	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/lang"
)

func newDelegate() *cobra.Command {
	var flags launcher
	var by principalFlag
	var parent string
	cmd := &cobra.Command{
		Use:   "delegate --bundle FILE --as AGENT[/USER] --parent ID GRANT.json",
		Short: "Hand part of a grant to another agent",
		Long: `Delegate records a grant made from another, and prints its id. GRANT.json is spelled
like a grant in a policy, without an id. It inherits nothing: leaving out what the
parent restricts is a widening, and is refused with the dimension.`,
		Example: "  ctrlc delegate --bundle policy.bundle --as team-lead/lead-1 --parent team-lead grant.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var grant lang.Grant
			if err := input.Document(args[0], "a grant in JSON", &grant); err != nil {
				return inputError(err)
			}
			if err := flags.load(); err != nil {
				return err
			} else if err := flags.open(cmd.Context()); err != nil {
				return gateError(err)
			}
			defer flags.close()
			made, err := flags.host.Operator(shellActor("")).Delegate(cmd.Context(), by.Principal, parent, grant)
			if err != nil {
				return gateError(err)
			}
			return say(cmd.OutOrStdout(), "%s", made.ID)
		},
	}
	flags.addTo(cmd)
	by.addTo(cmd, "who delegates, and must hold the parent")
	addSingle(cmd, &parent, "parent", "the `ID` of the grant or delegation to make it from")
	require(cmd, "parent")
	return cmd
}
