package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/describe"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/install"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/compiler"
)

type installFlags struct {
	sources           sourceFlags
	remote            remoteFlags
	registry          bundleFlags
	output            string
	leave             []string
	isDryRun, forUser bool
}

func newInstall() *cobra.Command {
	f := installFlags{sources: sourceFlags{format: format{name: "text"}}}
	cmd := &cobra.Command{
		Use:   "install FILE|CLIENT [PATH...] [flags] [-- FLAGS...]",
		Short: "Build the policy, and put it in front of a client's tools",
		Long: `Install builds the policy, and replaces the servers in a client's configuration FILE with one
gateway that guards them all. It shows the change, keeps a backup, and leaves the rest of
the file alone. The servers move to a private file in your state directory.

Run it again after editing the policy or adding a server. Flags after -- are for
"ctrlc gateway", and are kept until you give others. The agent is "assistant" unless they
have --as. Nothing is changed if the gateway could not run one of the servers.

With a coding agent's name as CLIENT (claude-code, codex, copilot, cursor or gemini), install
adds "ctrlc hook" to that client's settings for this project, or with --user for all your
projects. Flags after -- are then the hook's. The bundle goes in your state directory, since
in the project it would stop every search that opens it.

With --gate or --bundle, nothing is built, and the gateway or the hook asks that server or
follows that registry.`,
		Example: "  ctrlc install .mcp.json\n  ctrlc install .vscode/mcp.json -- --as coder/user-1 --start-task coding\n  ctrlc install claude-code",
		RunE:    f.run,
	}
	cmd.Flags().BoolVar(&f.sources.strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringVarP(&f.output, "output", "o", defaultBundle, "the bundle `FILE` to write")
	cmd.Flags().StringArrayVar(&f.leave, "leave", nil, "keep the server `NAME` outside the gateway, unguarded (repeatable)")
	cmd.Flags().BoolVar(&f.forUser, "user", false, "edit the CLIENT's settings for all your projects")
	cmd.Flags().BoolVar(&f.isDryRun, "dry-run", false, "show the change, and write nothing")
	f.registry.addTo(cmd, "follow the signed bundle at `oci://REF`, in place of building one")
	f.remote.addTo(cmd, "leave", "user", "dry-run")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if name, ok := strings.CutPrefix(err.Error(), "unknown flag: --"); ok && newGateway().Flags().Lookup(name) != nil {
			return fmt.Errorf("--%s is a flag of the gateway; put it after --", name)
		}
		return err
	})
	return cmd
}

func (f *installFlags) run(cmd *cobra.Command, args []string) error {
	paths, flags := splitAtDash(cmd, args)
	if err := f.checkRemote(cmd, paths, flags); err != nil {
		return err
	}
	switch isHook := len(paths) > 0 && install.IsHookClient(paths[0]); {
	case len(paths) == 0:
		return errors.New("name the client's configuration file, or a coding agent")
	case isHook && f.leave != nil:
		return errors.New("--leave is for the servers in a configuration file")
	case !isHook && f.forUser:
		return errUserNeedsClient
	case f.remote.url != "" || f.registry.path != "":
		return f.installRemote(cmd, paths[0], flags)
	case isHook:
		return f.installHook(cmd, paths[0], paths[1:], flags)
	}
	return f.installGateway(cmd, paths[0], paths[1:], flags)
}

// build compiles the policy, and says how a client is to start ctrlc with the bundle. It writes nothing.
func (f *installFlags) build(cmd *cobra.Command, sources []string, output string, flags []string) (*compiler.Result, install.Gateway, error) {
	policy, err := f.sources.compileFor(cmd, sources, output)
	if err != nil {
		return nil, install.Gateway{}, err
	}
	program, errProgram := install.OwnPath()
	bundle, errBundle := filepath.Abs(output)
	return policy, install.Gateway{Program: program, Bundle: bundle, Flags: flags}, unusable(cmp.Or(errProgram, errBundle))
}

func (f *installFlags) writeBundle(cmd *cobra.Command, path string, policy *compiler.Result) error {
	if f.isDryRun {
		return nil
	} else if err := safefile.Replace(path, policy.Data); err != nil {
		return unusable(err)
	}
	return say(cmd.OutOrStdout(), "wrote %s: %s", path, describe.Summary(policy.Bundle.Program()))
}

func nothingChanged(err error) error { return unusable(fmt.Errorf("nothing was changed: %w", err)) }

func applyChange(cmd *cobra.Command, change *install.Change, isDryRun bool, ifEmpty, next string) error {
	out := cmd.OutOrStdout()
	if err := sayLines(out, change.Lines); err != nil {
		return err
	} else if change.IsEmpty() {
		return say(out, "%s", ifEmpty)
	} else if isDryRun {
		return say(out, "nothing was written")
	}
	written, err := change.Apply()
	if err != nil {
		return unusable(err)
	}
	return sayLines(out, append(written, next))
}
