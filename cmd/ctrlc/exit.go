package main

import (
	"errors"
	"fmt"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// Exit statuses.
const (
	exitRefused         = 1
	exitUsage           = 2
	exitDenied          = 3
	exitWaiting         = 4
	exitNothingHappened = 5
)

// exitError ends the program with a status. A nil err has been reported already.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return "failed"
	}
	return e.err.Error()
}

// errReported is a refusal whose reasons have been printed.
var errReported = &exitError{status: exitRefused}

func refused(err error) error { return &exitError{exitRefused, err} }

// unusable gives exit status 2 to an error about a file or store that cannot be used. It passes nil through.
func unusable(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitUsage, err}
}

// gateError gives exit status 1 to the gate's refusals, and 2 to a store or a file that cannot be used.
func gateError(err error) error {
	if _, ours := errors.AsType[*exitError](err); ours {
		return err
	}
	if reason := gate.Reason(err); reason != "" && reason != gate.StoreUnavailable && reason != gate.GateUnavailable {
		return refused(fmt.Errorf("refused: %w", err))
	}
	return unusable(err)
}

func denied(err error) error { return &exitError{exitDenied, fmt.Errorf("denied: %w", err)} }

func isRefusal(err error) bool {
	failure, ok := errors.AsType[*exitError](err)
	return ok && failure.status == exitRefused
}

// inputError gives exit status 1 to a file that is invalid, and 2 to one that cannot be read.
func inputError(err error) error {
	if _, isInvalid := errors.AsType[*input.InvalidError](err); isInvalid {
		return refused(err)
	}
	return unusable(err)
}
