package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/scaffold"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
)

// initFlags are the flags with which init starts from servers' tools.
type initFlags struct {
	catalogFlags
	isMCP bool
}

func (f *initFlags) addTo(cmd *cobra.Command) {
	addSingle(cmd, &f.config.path, "from-config", "start from the tools of every server in this `FILE`, an MCP client's configuration")
	cmd.Flags().BoolVar(&f.isMCP, "from-mcp", false, "start from the tools of the MCP server whose command follows --")
	cmd.MarkFlagsMutuallyExclusive("from-config", "from-mcp")
	addSingle(cmd, &f.prefix, "prefix", "with --from-mcp, the tool t becomes the action `P`.t")
	f.addTimeout(cmd)
}

func (f *initFlags) checkArgs(cmd *cobra.Command, args []string) error {
	switch {
	case !f.isMCP && (f.prefix != "" || cmd.Flags().Changed("timeout") && f.config.path == "" || cmd.ArgsLenAtDash() == 0):
		return errors.New("--prefix, --timeout and a server's command need --from-mcp")
	case !f.isMCP && len(args) == 1 && f.config.path == "":
		return fmt.Errorf("init takes no argument; if that is a client's configuration, write --from-config %s", gatestore.ShellWord(args[0]))
	case !f.isMCP:
		return cobra.NoArgs(cmd, args)
	case f.prefix == "" || cmd.ArgsLenAtDash() != 0 || len(args) == 0:
		return errors.New("--from-mcp needs --prefix, then --, then the server's command")
	case (mcp.Config{Prefix: f.prefix, Command: args}).Check() != nil:
		return fmt.Errorf("--prefix: %q cannot start an action's name; give a word such as fs", f.prefix)
	}
	return nil
}

func (f *initFlags) run(cmd *cobra.Command, command []string, hasPolicy bool) (err error) {
	var policy *compiler.Result
	has := func(string) bool { return false }
	if hasPolicy {
		if policy, err = compileToEdit(cmd, policyDir); err != nil {
			return err
		}
		has = scaffold.Has(policy)
	}
	config := mcp.Config{Prefix: f.prefix, Command: command}
	if !f.isMCP {
		config, err = f.fromConfig(cmd, func(name string) bool { return !has(name) })
	} else if has(f.prefix) {
		err = unusable(fmt.Errorf(`the policy has the prefix %q already; choose another, or save its catalog again with "ctrlc tools update"`, f.prefix))
	}
	if err != nil {
		return err
	}
	catalogs, err := f.list(cmd, config)
	if err != nil {
		return err
	}
	catalogs = slices.DeleteFunc(catalogs, func(c scaffold.Catalog) bool {
		isEmpty := c.Tools == nil && c.Parts == nil
		if isEmpty && !f.isMCP {
			_ = say(cmd.ErrOrStderr(), "server %q: it has no tool that a policy can name", c.Prefix)
		}
		return isEmpty
	})
	switch {
	case len(catalogs) == 0 && f.isMCP:
		return refused(errors.New("nothing was written: the server has no tool that a policy can name"))
	case len(catalogs) == 0 && (!hasPolicy || f.failed > 0):
		return refused(errors.New("nothing was written, since no server gave tools for the policy"))
	case len(catalogs) == 0:
		return say(cmd.OutOrStdout(), "nothing to add: the policy has every server that has tools")
	}
	if err := f.write(cmd, policy, catalogs); err != nil {
		return err
	} else if f.failed > 0 {
		return refused(fmt.Errorf("the policy lacks %s, whose tools are denied; correct that, and run this command again", english.Count(f.failed, "server")))
	} else if f.isMCP {
		return say(cmd.OutOrStdout(), editAndBuild)
	}
	return say(cmd.OutOrStdout(), `next: edit it, then run "ctrlc install %s"`, gatestore.ShellWord(f.config.path))
}

// write adds to policy, or starts one if that is nil.
func (f *initFlags) write(cmd *cobra.Command, policy *compiler.Result, catalogs []scaffold.Catalog) (err error) {
	var files []compiler.Source
	switch {
	case policy != nil:
		files, err = scaffold.Add(policyDir, policy, catalogs)
	case f.isMCP:
		files, err = scaffold.ForServer(catalogs[0])
	default:
		files, err = scaffold.ForServers(catalogs)
	}
	if err != nil {
		return refused(fmt.Errorf("nothing was written: %w", err))
	} else if policy == nil {
		files = scaffold.WithName(files)
	}
	var found []string
	for _, c := range catalogs {
		where := ""
		if !f.isMCP {
			where = fmt.Sprintf(" in %q", c.Prefix)
		}
		if c.Tools != nil {
			found = append(found, fmt.Sprintf("found %s%s, each of which will need approval", english.Count(len(c.Tools), "tool"), where))
		}
		if c.Parts != nil {
			found = append(found, fmt.Sprintf("found %ss%s, each of which will need approval", strings.Join(c.Parts, "s and "), where))
		}
	}
	if err := sayLines(cmd.OutOrStdout(), found); err != nil {
		return err
	}
	return writeSources(cmd, files)
}
