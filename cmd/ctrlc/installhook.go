package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/install"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/lang"
)

// installHook builds the policy, and has a coding agent ask "ctrlc hook" about every call.
func (f *installFlags) installHook(cmd *cobra.Command, client string, sources, flags []string) error {
	hooks, err := install.ReadHooks(client, f.forUser, gatestore.StateDir())
	if err == nil {
		_, err = install.KeptFlags(hooks.Args, nil) // it refuses to replace a gate or a registry with a file
	}
	if err != nil {
		return nothingChanged(err)
	}
	output := f.output
	if !cmd.Flags().Changed("output") {
		output = hooks.BundlePath()
	}
	if safefile.IsAmong(output, []string{hooks.Path}) {
		return errors.New("--output names the client's settings")
	}
	policy, g, err := f.build(cmd, sources, output, flags)
	if err != nil {
		return err
	}
	change, err := planHook(hooks, client, g, policy.Bundle.Program())
	if err != nil {
		return nothingChanged(err)
	}
	if !f.isDryRun {
		err = unusable(os.MkdirAll(hooks.Dir, 0o700))
	}
	if err := cmp.Or(err, f.writeBundle(cmd, g.Bundle, policy)); err != nil {
		return err
	}
	return applyChange(cmd, change, f.isDryRun, hooks.Path+" is up to date", "next: "+hooks.Next)
}

func planHook(hooks *install.Hooks, client string, g install.Gateway, policy *lang.Program) (*install.Change, error) {
	kept, err := install.KeptFlags(hooks.Args, g.Remote)
	if err != nil {
		return nil, err
	} else if g.Flags == nil {
		g.Flags = kept
	}
	source := g.Remote
	if source == nil {
		source = []string{"--bundle", g.Bundle}
	}
	args, err := hookArgs(client, slices.Concat(source, g.Flags), policy)
	if err != nil {
		return nil, err
	}
	return hooks.Install(g.Program, args)
}

// hookArgs parses the hook's flags, and adds those that it needs.
func hookArgs(client string, args []string, policy *lang.Program) ([]string, error) {
	f := new(hookFlags)
	cmd := f.command()
	if err := cmp.Or(cmd.ParseFlags(args), f.remote.check(cmd)); err != nil {
		return nil, fmt.Errorf("the hook's flags: %w", err)
	} else if cmd.Flags().NArg() > 0 {
		return nil, errors.New("after --, give only flags of the hook")
	}
	more, err := install.Options{Agent: f.who.Agent, Template: f.template, Record: f.record, Deadline: time.Duration(f.deadline)}.CompleteHook(client, policy)
	if client == "cursor" && !cmd.Flags().Changed("shell-event") {
		more = append(more, "--shell-event")
	}
	return slices.Concat(args, more), err
}
