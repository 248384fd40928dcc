package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/install"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/scaffold"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/hook"
)

// installGateway builds the policy, and puts the servers of a client's configuration behind one gateway.
func (f *installFlags) installGateway(cmd *cobra.Command, path string, sources, flags []string) error {
	switch {
	case install.IsMisspeltClient(path):
		return fmt.Errorf("%q is neither a file nor a coding agent (%s)", path, strings.Join(hook.Clients(), ", "))
	case safefile.IsAmong(f.output, []string{path}):
		return errors.New("--output names the client's configuration")
	case len(sources) == 0 && scaffold.CheckNoPolicy(policyDir) == nil:
		return unusable(fmt.Errorf(`there is no policy here; name its path after the file, or write one with "ctrlc init --from-config %s"`, gatestore.ShellWord(path)))
	}
	policy, g, err := f.build(cmd, sources, f.output, flags)
	if err != nil {
		return err
	}
	plan, err := f.planGateway(cmd, path, g, policy.Bundle.Program())
	if err != nil {
		return nothingChanged(err)
	}
	has := scaffold.Has(policy)
	for _, name := range plan.Servers {
		if !has(name) {
			warn(cmd.ErrOrStderr(), `the policy has no action for the server %q, so its tools are denied; add them with "ctrlc init --from-config"`, name)
		}
	}
	if err := f.writeBundle(cmd, f.output, policy); err != nil {
		return err
	}
	return applyChange(cmd, &plan.Change, f.isDryRun, path+" is up to date", restartClient)
}

func (f *installFlags) planGateway(cmd *cobra.Command, path string, g install.Gateway, policy *lang.Program) (*install.Installation, error) {
	g.StateDir, g.Leave = gatestore.StateDir(), f.leave
	plan, err := install.Plan(path, g)
	if err != nil {
		return nil, err
	} else if err := checkGatewayArgs(plan.Args, policy); err != nil {
		return nil, err
	}
	for _, note := range plan.Notes {
		warn(cmd.ErrOrStderr(), "%s", note)
	}
	return plan, nil
}

const restartClient = "next: restart the client; its tools are now named SERVER__TOOL, so any rules of its own about the old names no longer apply"

// checkGatewayArgs parses the gateway's flags, as the gateway will when a client starts it.
func checkGatewayArgs(args []string, program *lang.Program) error {
	f := new(gatewayFlags)
	cmd := f.command()
	if err := cmd.ParseFlags(args); err != nil {
		return fmt.Errorf("the gateway's flags: %w", err)
	} else if err := cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups()); err != nil {
		return fmt.Errorf("the gateway's flags: %w", err)
	}
	paths := pathFlags(cmd)
	switch relative := slices.IndexFunc(paths, pathFlag.isRelative); {
	case f.listen.Address != "":
		return errors.New("a client speaks to its gateway on the standard streams; leave out --listen")
	case relative >= 0:
		return fmt.Errorf("a client may start the gateway in any directory, so give --%s an absolute path", paths[relative].name)
	}
	return install.Options{Task: f.who.Task, Template: f.template, Record: f.record}.CheckGateway(program)
}
