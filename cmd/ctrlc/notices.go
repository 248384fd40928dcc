package main

import (
	"bytes"
	"context"
	"io"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// notices is a [gate.Sink] that tells the user what the gate noted and let pass.
type notices struct{ w io.Writer }

func (n notices) Publish(_ context.Context, lines [][]byte) error {
	for _, line := range lines {
		if !bytes.Contains(line, []byte("would_have")) && !bytes.Contains(line, []byte(audit.BudgetAlert.String())) {
			continue // most events, which need not be decoded
		}
		e, err := audit.Parse(line)
		if err != nil {
			return err
		}
		// A closed standard error is no reason to deny.
		if e.WouldHave != nil {
			_ = say(n.w, "ctrlc: observe mode: enforcing would have said %s (%s)", e.WouldHave.Decision, e.WouldHave.Reason)
		} else if e.Type == audit.BudgetAlert {
			_ = say(n.w, "ctrlc: budget %q has reached its alert", e.Budget)
		}
	}
	return nil
}
