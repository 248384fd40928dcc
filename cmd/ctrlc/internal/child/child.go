// Package child runs a program as the body of a gated call.
package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// grace is how long a program has to end once it is asked to, and how long whatever
// it left behind may keep its output open.
const grace = 5 * time.Second

// Command is a program to run once. Close it afterwards.
type Command struct {
	Argv           []string
	Stdout, Stderr io.Writer

	// Started says that the program began to run, and Held that its output has been kept back.
	Started, Held bool

	stdout, stderr spool
}

// Run is a [gate.Func]. Only a program that never started has provably done nothing.
func (c *Command) Run(ctx context.Context, op gate.Operation) (any, error) {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Stdin = bytes.NewReader(append(op.Arguments, '\n'))
	cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
	if c.Held = gate.MustHold(ctx); c.Held {
		cmd.Stdout, cmd.Stderr = &c.stdout, &c.stderr
	}
	cmd.Cancel, cmd.WaitDelay = func() error { return stop(cmd.Process) }, grace
	if err := cmd.Start(); err != nil {
		return nil, gate.NotExecuted(err)
	}
	c.Started = true
	switch err := cmd.Wait(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left something running
		return nil, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("it was stopped: %w", context.Cause(ctx))
	default:
		return nil, err
	}
}

// Release writes the output that was kept back.
func (c *Command) Release() error {
	return errors.Join(c.stdout.copyTo(c.Stdout), c.stderr.copyTo(c.Stderr))
}

// Close drops the output that was kept back.
func (c *Command) Close() {
	c.stdout.discard()
	c.stderr.discard()
}
