package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/install"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/remote"
)

const takesNoPrompts = `the gate's policy has the fact "` + gate.RequestFact + `", and a gate on a server takes no prompts to fill it`

func needsPrompts(policy *lang.Program) bool {
	request := policy.Fact(gate.RequestFact)
	return request != nil && request.Given == lang.GivenTask
}

// installRemote has a client's hook or gateway ask a gate on a server, or follow a registry. It builds nothing.
func (f *installFlags) installRemote(cmd *cobra.Command, target string, flags []string) error {
	find := f.gateSource
	if f.remote.url == "" {
		find = f.registrySource
	}
	source, policy, err := find(cmd, target)
	if err != nil {
		return err
	}
	g := install.Gateway{Remote: source, Flags: flags}
	if g.Program, err = install.OwnPath(); err != nil {
		return unusable(err)
	}
	if !install.IsHookClient(target) {
		plan, err := f.planGateway(cmd, target, g, policy)
		if err != nil {
			return nothingChanged(err)
		}
		return applyChange(cmd, &plan.Change, f.isDryRun, target+" is up to date", restartClient)
	}
	hooks, err := install.ReadHooks(target, f.forUser, gatestore.StateDir())
	if err != nil {
		return nothingChanged(err)
	}
	change, err := planHook(hooks, target, g, policy)
	if err != nil {
		return nothingChanged(err)
	}
	return applyChange(cmd, change, f.isDryRun, target+" is up to date", "next: "+hooks.Next)
}

// gateSource returns the flags that name the gate, and an empty policy, since the server chooses the task.
func (f *installFlags) gateSource(cmd *cobra.Command, target string) ([]string, *lang.Program, error) {
	// A machine may be set up before its user has logged in, so a gate that does not answer stops nothing.
	if g, err := f.remote.open(cmd.Context(), remote.Config{}); err != nil {
		warn(cmd.ErrOrStderr(), "warning: every call will be denied until the gate answers: %v", err)
	} else if install.IsHookClient(target) && needsPrompts(g.Policy().Bundle.Program()) {
		return nil, nil, refused(errors.New("nothing was changed: " + takesNoPrompts))
	}
	source, err := install.WithPaths([]string{"--gate", f.remote.url}, "--gate-token", f.remote.tokenFile)
	return source, new(lang.Program), unusable(err)
}

// registrySource returns the flags that name and check the bundle, and leaves a first good copy of it.
func (f *installFlags) registrySource(*cobra.Command, string) ([]string, *lang.Program, error) {
	source := []string{"--bundle", f.registry.path}
	if f.registry.trust.digest != "" {
		source = append(source, "--digest", string(f.registry.trust.digest))
	}
	b, err := f.registry.load()
	if err != nil {
		return nil, nil, err
	}
	source, err = install.WithPaths(source, "--key", f.registry.trust.keyFiles...)
	return source, b.Program(), unusable(err)
}

// checkRemote refuses what only a policy on this machine could use.
func (f *installFlags) checkRemote(cmd *cobra.Command, paths, flags []string) error {
	for _, flag := range flags {
		if name, _, _ := strings.Cut(flag, "="); name == "--gate" || name == "--gate-token" {
			return fmt.Errorf("put %s before --", name)
		} else if strings.Contains(flag, registryScheme) {
			return errors.New("put --bundle oci://REF and its --key before --")
		}
	}
	switch isInRegistry := strings.HasPrefix(f.registry.path, registryScheme); {
	case f.remote.url != "" && len(paths) > 1:
		return errors.New("with --gate the server has the policy; name no path of one")
	case f.registry.path != "" && !isInRegistry:
		return errors.New("--bundle takes oci://REF here; a policy on this machine is built from its PATH")
	case isInRegistry && (len(paths) > 1 || cmd.Flags().Changed("output") || f.sources.strict):
		return errors.New("with --bundle nothing is built; leave out the policy's path, --output and --strict")
	case !isInRegistry && (f.registry.trust.keyFiles != nil || f.registry.trust.digest != ""):
		return errors.New("--key and --digest check the bundle of --bundle oci://REF")
	case slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, registryScheme) }):
		return errors.New("put --bundle before oci://REF")
	}
	return f.remote.check(cmd)
}
