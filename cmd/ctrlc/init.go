package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/scaffold"
	"github.com/ctrlc-policy/ctrlc/compiler"
)

const (
	policyDir   = "policy"
	codingAgent = "coding-agent"
)

func newInit() *cobra.Command {
	var from initFlags
	var preset string
	cmd := &cobra.Command{
		Use:   "init [--preset NAME | --from-config FILE | --from-mcp --prefix P -- SERVER...]",
		Short: "Start a policy in policy/",
		Long: `Init writes a small policy and its tests to policy/. The policy gets a name of its
own, which chooses its store.

With --preset coding-agent the policy is for a coding agent's own shell, files and web.

With --from-config it runs every server in an MCP client's configuration, and with
--from-mcp one server. It saves their catalogs of tools, and writes a policy in which
each tool has typed arguments and needs approval. Resources and prompts need it too. It
calls no tool. One whose name or schema a policy cannot hold is left out, and so denied.
If a server fails, the others are still written, and the exit status is 1.

It never changes a file. If policy/ has a policy already, --from-config and --from-mcp
add files for the servers that it lacks, and without them init refuses.`,
		Example: "  ctrlc init\n  ctrlc init --preset coding-agent\n  ctrlc init --from-config .mcp.json\n  ctrlc init --from-mcp --prefix fs -- mcp-server-filesystem /srv/app",
		Args:    from.checkArgs,
		RunE: func(cmd *cobra.Command, server []string) error {
			next := editAndBuild
			if preset == codingAgent {
				next = `next: read it, then run "ctrlc install CLIENT", such as "ctrlc install claude-code"`
			} else if cmd.Flags().Changed("preset") {
				return unusable(fmt.Errorf("--preset: there is no preset %q; the only one is %s", preset, codingAgent))
			}
			err := scaffold.CheckNoPolicy(policyDir)
			if (from.isMCP || from.config.path != "") && (err == nil || errors.Is(err, scaffold.ErrNotEmpty)) {
				return from.run(cmd, server, err != nil)
			} else if err != nil {
				return unusable(err)
			}
			files, err := scaffold.Starter(preset)
			if err == nil {
				err = writeSources(cmd, scaffold.WithName(files))
			}
			if err != nil {
				return err
			}
			return say(cmd.OutOrStdout(), "%s", next)
		},
	}
	from.addTo(cmd)
	addSingle(cmd, &preset, "preset", "start from the ready-made policy of this `NAME`: "+codingAgent)
	cmd.MarkFlagsMutuallyExclusive("preset", "from-config")
	cmd.MarkFlagsMutuallyExclusive("preset", "from-mcp")
	return cmd
}

const editAndBuild = `next: edit it, then run "ctrlc check", "ctrlc test" and "ctrlc build"`

func writeSources(cmd *cobra.Command, sources []compiler.Source) error {
	paths, err := scaffold.Write(policyDir, sources)
	for i := 0; err == nil && i < len(paths); i++ {
		err = say(cmd.OutOrStdout(), "wrote %s", paths[i])
	}
	return unusable(err)
}
