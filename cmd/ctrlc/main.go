// Command ctrlc checks and compiles policies for AI agents, and decides requests
// against the bundles that it builds.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/login"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/startup"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

func main() {
	startup.PaceCollector()
	var root *cobra.Command
	if startup.IsHook() { // building the other commands would take a twentieth of its time
		root = newEmptyRoot()
		root.AddCommand(newHook())
	} else {
		root = newRoot()
	}
	cmd, err := root.ExecuteC()
	login.Finish()
	if err == nil {
		return
	}
	if _, ours := errors.AsType[*exitError](err); !ours && cmd.Name() == "hook" {
		err = blockForUsage(os.Args[1:], err)
	}
	failure, ours := errors.AsType[*exitError](err)
	switch {
	case !ours:
		// Cobra's own messages have line breaks and tabs that we want to keep.
		fmt.Fprintf(os.Stderr, "ctrlc: %s\nRun \"%s --help\" for usage.\n", printableLines(gatestore.Redact(err.Error())), cmd.CommandPath())
		os.Exit(exitUsage)
	case failure.err != nil:
		fmt.Fprintf(os.Stderr, "ctrlc: %s\n", diag.Printable(gatestore.Redact(failure.err.Error())))
	}
	os.Exit(failure.status)
}

func newEmptyRoot() *cobra.Command {
	return &cobra.Command{
		Use:           "ctrlc",
		Short:         "A policy compiler for what AI agents may do",
		Long:          purpose + "\n\n" + exitStatuses,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
}

func newRoot() *cobra.Command {
	root := newEmptyRoot()
	cobra.EnableCommandSorting = false // each group is in the order of use
	addGroup(root, everyday, newInit(), newCheck(), newTest(), newExplain(), newInstall(), newApprovals(), newConsole(), newCan())
	addGroup(root, "Change a policy", newLearn(), newTools(), newDiff(), newReplay(), newEval(), newGraph(), newLSP())
	addGroup(root, "Ship a bundle", newBuild(), newKeygen(), newSign(), newPush(), newPull(), newVerify(), newInspect(), newCutover())
	addGroup(root, "Guard an agent", newGateway(), newHook(), newRun(), newServe(), newUninstall())
	addGroup(root, "Get credentials", newLogin(), newLogout(), newToken())
	addGroup(root, "Let it go ahead", newTask(), newDelegate(), newException())
	addGroup(root, "Stop and recover", newSuspend(), newResume(), newRevoke(), newEffects(), newStore())
	addGroup(root, "Watch the gate", newAudit(), newStats(), newBudgets(), newDelegations(), newSuspensions(), newTelemetry())
	addGroup(root, other, newSchema(), newConformance(), newVersion())
	root.SetCompletionCommandGroupID(other)
	root.SetHelpCommandGroupID(other)
	setShortHelp(root)
	addStoreBundles(root)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if !cmd.Runnable() { // cobra would answer an unknown subcommand with help and success
			cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	return root
}

// parentOf is a command that only holds others.
func parentOf(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(children...)
	return cmd
}
