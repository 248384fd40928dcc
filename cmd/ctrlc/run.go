package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/child"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/telemetry"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

type runFlags struct {
	launcher
	who                 principalFlag
	resource, exception string
	facts               factFlag
	wait                bool
}

func newRun() *cobra.Command {
	f := runFlags{launcher: launcher{showsNotices: true, project: "."}}
	cmd := &cobra.Command{
		Use:   "run (--bundle FILE --as AGENT[/USER] | --gate URL) [flags] REQUEST.json -- CMD...",
		Short: "Run a command if the gate permits a request",
		Long: `Run proposes the request, which holds only "action" and "arguments". If the gate
permits it, CMD runs with the decided arguments on its standard input, as one line
of JSON, and its outcome is logged. Its standard output is the result that facts are
taken from. Output that narrows the task or gives a fact is held back until that is
recorded. CMD exits with 119 to say that nothing happened, which gives back the effect
key and the budget. Any other failure is ambiguous, and with --gate so is that one.

Exit status: 0 it ran and succeeded; 1 it ran and failed, or its result is withheld;
2 wrong usage; 3 denied, also when the store fails; 4 waiting for approval, which the
same request spends when it is run again; 5 nothing happened, because CMD exited with
119 or could not be started.`,
		Example: "  ctrlc run --bundle policy.bundle --as support-7/user-1 refund.json -- ./refund.sh",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("give one request file, then --, then the command")
			}
			if f.exception != "" && f.authorityKeys == nil && f.remote.url == "" {
				return errors.New("--exception needs --authority-key, to say who may sign one")
			}
			return f.check()
		},
		RunE: func(_ *cobra.Command, args []string) error {
			return f.traced(func(ctx context.Context) error { return f.run(ctx, args[0], args[1:]) })
		},
	}
	f.addToAdapter(cmd)
	f.remote.addTo(cmd, "exception", "wait")
	f.who.addTo(cmd, "who is asking")
	addSingle(cmd, &f.who.Task, "task", "the `ID` of the task that the call belongs to")
	addSingle(cmd, &f.resource, "resource", "the `RESOURCE` of an action that has no template for one")
	cmd.Flags().Var(&f.facts, "fact", "give a fact that the policy declares as \"given: call\"; repeat for more")
	addSingle(cmd, &f.exception, "exception", "offer the signed exception in this `FILE`")
	f.addAuthorityKeys()
	f.addTimes("stop the command after this long, and record its outcome as ambiguous")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "wait for a person's answer instead of exiting with 4")
	return cmd
}

func (f *runFlags) run(ctx context.Context, requestPath string, argv []string) error {
	request, options, malformed := f.readRequest(requestPath)
	if malformed != nil && !isRefusal(malformed) {
		return malformed
	}
	// From here a signal stops the command and not this process, which has an outcome to record.
	ctx, stop := commandSignals(ctx)
	defer stop()
	if err := f.start(ctx); err != nil {
		return err
	}
	defer f.close()
	g, stderr := f.service(), f.cmd.ErrOrStderr()
	if malformed != nil {
		return denied(g.Decline(ctx, f.who.Principal, request.Action, &gate.Refusal{Reason: runtime.InvalidRequest, Err: malformed}))
	}
	command := &child.Command{Argv: argv, Env: telemetry.ChildEnv(ctx, f.environ(ctx)), Stdout: f.cmd.OutOrStdout(), Stderr: stderr}
	defer command.Close()
	for {
		_, err := g.Execute(ctx, f.who.Principal, request, command.Run, options...)
		refusal, _ := errors.AsType[*gate.Refusal](err)
		if refusal == nil || refusal.Reason != gate.ApprovalRequired {
			stop() // the outcome is recorded, and releasing output may block
			return f.conclude(command, refusal, err)
		}
		wording := gate.Wording{HowToApprove: f.howToApproveHere, IsLocal: f.host != nil}
		if f.wait {
			wording.Advice = gate.AdviceKeptOpen
		}
		fmt.Fprintln(stderr, refusal.Message(wording))
		if f.wait {
			line := progress.Start(stderr, "waiting")
			err = g.Wait(ctx, f.who.Principal, refusal.Approval)
			line.Stop()
		}
		if !f.wait || ctx.Err() != nil {
			return &exitError{status: exitWaiting}
		} else if err != nil {
			return denied(err)
		}
	}
}

// start opens the gate. A refused bundle is a denial, since status 1 is for a command that was permitted.
func (f *runFlags) start(ctx context.Context) error {
	if err := f.load(); isRefusal(err) {
		return denied(err)
	} else if err != nil {
		return err
	}
	if err := f.open(ctx); err != nil {
		return denied(err)
	}
	// A server tells its mode with the call's answer, since the cached policy may be old.
	if f.host != nil && f.policy.Program().Mode == lang.Observe {
		warn(f.cmd.ErrOrStderr(), "the policy is in observe mode, so a call that it denies still runs")
	}
	return nil
}

// readRequest reads the request's file and the exception's.
func (f *runFlags) readRequest(path string) (runtime.Request, []gate.Option, error) {
	dir, err := os.Getwd()
	if err != nil {
		return runtime.Request{}, nil, unusable(err)
	}
	request, written, err := input.Call(path)
	options := []gate.Option{gate.WithResource(f.resource), gate.WithFacts(f.facts), gate.OnThisMachine(dir), gate.AsWritten(written)}
	if err == nil && f.exception != "" {
		var e gate.Exception
		err = input.Document(f.exception, "an exception", &e)
		options = append(options, gate.WithException(e))
	}
	return request, options, inputError(err)
}

// conclude releases the command's output, unless the gate refuses that.
func (f *runFlags) conclude(command *child.Command, refusal *gate.Refusal, err error) error {
	switch {
	case refusal != nil && !refusal.Ran:
		return denied(err)
	case !command.Started && refusal == nil:
		return &exitError{exitNothingHappened, fmt.Errorf("the command could not be started, so nothing happened: %w", err)}
	case !command.Started:
		return refused(fmt.Errorf("the command could not be started, and the gate did not take its outcome: %w", err))
	case refusal != nil && command.Held:
		return refused(fmt.Errorf("the command ran, and its output is withheld: %w", err))
	case refusal != nil:
		return refused(fmt.Errorf("the command ran, and the gate did not take its outcome: %w", err))
	}
	if lost := command.Release(); lost != nil {
		return refused(fmt.Errorf("the command ran, and its output is lost: %w", errors.Join(lost, err)))
	}
	switch {
	case command.Declined && f.remote.url != "":
		return &exitError{exitNothingHappened, errors.New("the command says that nothing happened; the gate cannot check that, so its outcome is recorded as ambiguous")}
	case command.Declined:
		return &exitError{exitNothingHappened, errors.New("the command says that nothing happened, so its outcome is recorded as failed")}
	case err != nil:
		return refused(fmt.Errorf("the command failed, and its outcome is recorded as ambiguous: %w", err))
	}
	return nil
}
