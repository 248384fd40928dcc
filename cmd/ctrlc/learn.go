package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/learn"
)

func newLearn() *cobra.Command {
	var update string
	cmd := &cobra.Command{
		Use:   "learn TRACE...",
		Short: "Draft a policy from recorded calls",
		Long: `Learn prints a policy that allows what three or more calls did, asks about what was
seen less often, and says in comments what each rule rests on. A TRACE of "-" is
standard input. Review the draft before you enforce it.

With --update it writes into your YAML policy instead, which keeps its name, its catalogs
and all else. It replaces only the lines "NAME: {decision: approve}", as init writes
them, and denies such an action if it was never used. An entry on two lines stays.

A call that was refused supports nothing. One that only waited for a person, or that a
rule forbade in observe mode, supports only asking. An action's rules end by asking if
a call did not fit them, or if there were fewer than 20. Otherwise they deny the rest.

Directories are never the root, a system directory or a home. They leave out .env, .git
and .ssh, and hidden files too unless the tool's name says that it only reads. A public
mail domain is never allowed whole, nor is a command whose effect is unknown. A range
leaves out a rare number of another sign, or over three times the size of the rest.

Exit status: 0 there is a draft; 1 the policy to update has errors; 2 a trace cannot
be read, there are no calls, or the policy cannot be updated.`,
		Example: "  ctrlc learn calls.jsonl > draft.yaml\n  ctrlc learn calls.jsonl --update policy/policy.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var learner learn.Learner
			for _, path := range paths {
				if err := learner.AddFile(path, warningsTo(cmd.ErrOrStderr())); err != nil {
					return unusable(err)
				}
			}
			if learner.Calls() == 0 {
				return unusable(errors.New("the traces have no calls; record some with --record"))
			}
			finish := learner.Draft
			if cmd.Flags().Changed("update") {
				policy, err := compileToEdit(cmd, update)
				if err != nil {
					return err
				}
				finish = func() (string, error) { return learner.Update(cmd.Context(), update, policy) }
			}
			text, err := finish()
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), text)
			}
			return unusable(err)
		},
	}
	addSingle(cmd, &update, "update", "write the rules into the policy in this file or directory: `PATH`")
	return cmd
}
