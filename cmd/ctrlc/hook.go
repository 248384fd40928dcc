package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime/hook"
	"github.com/ctrlc-policy/ctrlc/runtime/remote"
)

const (
	// defaultHookDeadline is shorter than any client's own time-out, at which most would run the tool.
	defaultHookDeadline = period(8 * time.Second)
	// hookLease leaves time for the user to answer the client's question, and then for the tool to run.
	hookLease = period(time.Hour)
)

type hookFlags struct {
	launcher
	who                     principalFlag
	template                string
	hasShellEvent, neverAsk bool
	deadline                period
}

func newHook() *cobra.Command { return new(hookFlags).command() }

func (f *hookFlags) command() *cobra.Command {
	f.deadline, f.lease = defaultHookDeadline, hookLease
	cmd := &cobra.Command{
		Use:   "hook CLIENT (--bundle FILE | --gate URL) [flags]",
		Short: "Answer a coding agent that asks before it runs a tool",
		Long: `A coding agent's client runs this command with an event on standard input. The hook
turns a tool call into requests, has the gate decide them together, and answers in the
client's format. It never runs the tool. "ctrlc install CLIENT" sets it up.

CLIENT is ` + strings.Join(hook.Clients(), ", ") + `.
A relative path in a flag starts from the client's project directory. With --start-task,
which install adds if the policy has one template, each conversation is a task.
An approval is for one whole call in one conversation.

Exit status: 0 the answer is on standard output; 2 something failed, which blocks the call
or the prompt, and withholds a result where the client allows that.`,
		Example: "  ctrlc hook claude-code --bundle ~/policy.bundle --start-task session < event.json",
		Args: func(cmd *cobra.Command, args []string) error {
			return cmp.Or(cobra.ExactArgs(1)(cmd, args), f.remote.check(cmd))
		},
		ValidArgs: hook.Clients(),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.SetErr(io.Discard) // some clients read standard error as the answer, so only the reply goes there
			return f.traced(func(ctx context.Context) error { return sendReply(f.answerInTime(ctx, cmd.InOrStdin(), args[0])) })
		},
	}
	f.addToAdapter(cmd)
	f.remote.addTo(cmd, "deadline", "no-ask", "shell-event")
	cmd.Flags().Var(&f.who, "as", "who is asking (default: the client's name)")
	addSingle(cmd, &f.template, "start-task", "make each conversation a task of this `TEMPLATE`")
	cmd.Flags().Var(&f.deadline, "deadline", "block a call that is not decided in this time; keep it under the client's time-out")
	cmd.Flags().BoolVar(&f.neverAsk, "no-ask", false, "open a request for approval even where the client could ask its user, as for a run with nobody at it")
	cmd.Flags().BoolVar(&f.hasShellEvent, "shell-event", false, "for cursor: beforeShellExecution runs this hook too, so decide commands only there, where it can ask")
	return cmd
}

// blockForUsage answers wrong usage of the hook as the client that is named would understand.
func blockForUsage(args []string, err error) error {
	client := ""
	if i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(hook.Clients(), arg) }); i >= 0 {
		client = args[i]
	}
	return sendReply(hook.Block(client, err))
}

func sendReply(r hook.Reply) error {
	if r.Status != 0 { // only a failure quotes the store
		r.Stdout, r.Stderr = gatestore.Redact(r.Stdout), gatestore.Redact(r.Stderr)
	}
	fmt.Fprint(os.Stderr, r.Stderr)
	if _, err := fmt.Fprint(os.Stdout, r.Stdout); err != nil && r.Status == 0 {
		return unusable(err)
	} else if r.Status != 0 {
		return &exitError{status: r.Status}
	}
	return nil
}

// answerInTime covers reading the event too, which may never end.
func (f *hookFlags) answerInTime(ctx context.Context, stdin io.Reader, client string) hook.Reply {
	return hook.Within(client, time.Duration(f.deadline), func() hook.Reply { return f.answer(ctx, stdin, client) })
}

func (f *hookFlags) answer(ctx context.Context, stdin io.Reader, client string) hook.Reply {
	payload, err := io.ReadAll(io.LimitReader(stdin, value.MaxSize+1))
	if err != nil {
		return hook.Block(client, err)
	}
	dir, _ := os.Getwd() // without it, the workspace may be unknown
	event, err := hook.Read(client, payload, hook.Process{Dir: dir, Getenv: os.Getenv})
	if err != nil {
		return hook.Block(client, err)
	}
	if err := f.start(ctx, event.Workspace()); err != nil {
		return hook.Block(event.Client(), err)
	}
	defer f.close()
	c := hook.Config{HasShellEvent: f.hasShellEvent, NeverAsk: f.neverAsk, HowToApprove: f.howToApprove}
	if f.server != nil {
		return askServer(ctx, f.server, event, c)
	}
	c.Host, c.Bundle, c.Principal, c.Template = f.host, f.policy, f.who.Principal, f.template
	if f.bundle.registryErr != nil { // its text may be the registry's, which no model should read
		c.Warning = fmt.Sprintf(`the last good copy of %s decides, since it cannot be updated; "ctrlc can" with the hook's --bundle and --key says why`, f.bundle.mirror.Ref)
	}
	return event.Answer(ctx, c)
}

// start opens the gate with relative paths taken from the workspace. A client may run the hook wherever
// the model last went, and the model could have put a bundle of its own there.
func (f *hookFlags) start(ctx context.Context, workspace string) error {
	f.project = workspace
	f.shadow.fitHook(workspace, f.deadline)
	if slices.ContainsFunc(pathFlags(f.cmd), func(flag pathFlag) bool { return flag.isRelative() && flag.name != "shadow" }) {
		if workspace == "" {
			return errors.New("the client did not say where the project is, so give the hook absolute paths")
		} else if err := os.Chdir(workspace); err != nil {
			return err
		}
	}
	if err := f.load(); err != nil {
		return err
	}
	return f.open(ctx)
}

// askServer reads the event again if the server turns out to have a newer policy than the cached one.
func askServer(ctx context.Context, server *remote.Gate, event *hook.Event, c hook.Config) (reply hook.Reply) {
	c.Gate = server
	for try := 0; try < 3 && c.Bundle != server.Policy().Bundle; try++ {
		if c.Bundle, c.Warning = server.Policy().Bundle, ""; needsPrompts(c.Bundle.Program()) {
			c.Warning = takesNoPrompts + ", so rules that read it count against a call"
		}
		reply = event.Answer(ctx, c)
	}
	return reply
}
