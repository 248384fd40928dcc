package main

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/explain"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/lang"
)

func newExplain() *cobra.Command {
	var trust trustFlags
	var environment, script string
	cmd := &cobra.Command{
		Use:   "explain [POLICY...] [REQUEST]",
		Short: "Show why one request gets its decision",
		Long: `Explain decides one request and shows each step, with source lines unless POLICY
is a bundle. For a denial it shows the nearest grant or rule and what failed.
The nearest is the one with the fewest fields that do not fit. A test that is unknown
says why. Last come the facts that were read, and the calls that supply missing ones.

POLICY is a bundle or sources, by default policy/ or ctrlrun.yaml. REQUEST is a
file with one request as "ctrlc eval" reads it, on one line or several; without
it, or with "-", that is standard input. Of two or more arguments the last is the
request, and a lone one is the policy unless it holds a request. The exit status is 0
whatever the decision. --digest and --key are an error with sources.

With --shell, it shows how a command is read in this directory, and which part
decides. Nothing is run. REQUEST then gives only the context; without it the
call is the first of a new conversation. Without a policy, nothing is decided.`,
		Example: `  echo '{"action":"orders.read"}' | ctrlc explain
  ctrlc explain policy.bundle request.json
  ctrlc explain --shell 'git status && cat .env'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("shell") {
				return explainShell(cmd, script, args, &trust, environment)
			}
			paths, request := splitRequest(args)
			p, err := loadPolicy(cmd, paths, &trust)
			if err != nil {
				return err
			}
			line, err := input.OneRequest(request)
			if err == nil {
				line, err = input.InEnvironment(line, environment)
			}
			if err != nil {
				return unusable(err)
			}
			explanation, err := explain.Line(p.Bundle, line, time.Now())
			if err != nil {
				return refused(err)
			}
			out := cmd.OutOrStdout()
			err = explanation.WriteText(out, p.Locate, paletteFor(out))
			if advice := input.Advice(line); err == nil && advice != "" {
				err = say(out, "help: %s", advice)
			}
			if err != nil {
				return unusable(err)
			}
			return noteObserveMode(out, p.Program())
		},
	}
	trust.addTo(cmd)
	addEnvironment(cmd, &environment)
	cmd.Flags().StringVar(&script, "shell", "", "explain a shell `COMMAND` in place of a request")
	return cmd
}

func noteObserveMode(out io.Writer, p *lang.Program) error {
	if p.Mode != lang.Observe && p.Observed != nil {
		return say(out, "note: decisions are not enforced for the observed servers: %s", showServers(p.Observed))
	} else if p.Mode != lang.Observe {
		return nil
	}
	return say(out, "note: the policy is in observe mode, so its decisions are not enforced")
}

// splitRequest separates the policy's paths from the request's. A single argument is the policy,
// unless it looks like a request.
func splitRequest(args []string) (paths, request []string) {
	if len(args) > 1 || len(args) == 1 && (args[0] == "-" || input.IsRequest(args[0])) {
		return args[:len(args)-1], args[len(args)-1:]
	}
	return args, nil
}
