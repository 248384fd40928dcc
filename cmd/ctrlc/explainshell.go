package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/explain"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

// explainShell shows how a script is read in this directory, and decides it if there is a policy.
func explainShell(cmd *cobra.Command, command string, args []string, trust *trustFlags, environment string) error {
	dir, err := os.Getwd()
	if err != nil {
		return unusable(err)
	}
	home, _ := os.UserHomeDir() // without one, ~ is unknown
	script, out := &explain.Script{Parts: shell.Read(command, shell.Env{Dir: dir, Home: home})}, cmd.OutOrStdout()
	if _, missing := compiler.DefaultPath(); len(args) == 0 && errors.Is(missing, compiler.ErrNoPolicy) {
		return unusable(script.WriteText(out, nil, paletteFor(out)))
	}
	paths, request := splitRequest(args)
	p, err := loadPolicy(cmd, paths, trust)
	if err != nil {
		return err
	}
	dir, _ = shell.Resolve(dir, shell.Env{})
	context, err := explain.ShellContext(p.Program(), dir, request, environment)
	if err != nil {
		return unusable(err)
	}
	if err := script.Decide(p.Bundle, context, time.Now()); err != nil {
		return refused(err)
	}
	if err := script.WriteText(out, p.Locate, paletteFor(out)); err != nil {
		return unusable(err)
	}
	return noteObserveMode(out, p.Program())
}
