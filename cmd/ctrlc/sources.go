package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/progress"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

// sourceFlags are the flags of every command that compiles.
type sourceFlags struct {
	strict bool
	format format
}

func (f *sourceFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on warnings too")
	f.format.addTo(cmd, "text", "json", "sarif", "github")
}

func (f *sourceFlags) isText() bool { return f.format.name == "text" }

// compile prints the diagnostics, and fails unless there is a bundle to go on with.
func (f *sourceFlags) compile(cmd *cobra.Command, paths []string, options compiler.Options) (*compiler.Result, error) {
	result, err := compileShowingProgress(cmd, paths, options)
	if err != nil {
		return nil, err
	}
	if err := f.write(cmd, result.Diagnostics); err != nil {
		return nil, unusable(err)
	}
	if result.Bundle == nil || f.strict && len(diag.Faults(result.Diagnostics)) > 0 {
		return nil, errReported
	}
	return result, nil
}

func compileShowingProgress(cmd *cobra.Command, paths []string, options compiler.Options) (*compiler.Result, error) {
	defer progress.Start(cmd.ErrOrStderr(), "compiling").Stop()
	return compilePaths(cmd.Context(), paths, options)
}

func compilePaths(ctx context.Context, paths []string, options compiler.Options) (*compiler.Result, error) {
	if len(paths) == 0 {
		path, err := compiler.DefaultPath()
		if err != nil {
			return nil, unusable(err)
		}
		paths = []string{path}
	}
	result, err := compiler.CompilePathsContext(ctx, paths, options)
	return result, unusable(err)
}

func (f *sourceFlags) write(cmd *cobra.Command, list []diag.Diagnostic) error {
	switch f.format.name {
	case "json":
		return diag.WriteJSON(cmd.OutOrStdout(), list)
	case "sarif":
		return diag.WriteSARIF(cmd.OutOrStdout(), list, checkoutRoot(), version())
	case "github":
		return diag.WriteGitHub(cmd.OutOrStdout(), list, checkoutRoot())
	}
	if len(list) == 0 {
		return nil
	}
	out := cmd.ErrOrStderr()
	if err := diag.WriteText(out, list, paletteFor(out)); err != nil {
		return err
	}
	errors, warnings := diag.Count(list, diag.Error), diag.Count(list, diag.Warning)
	if errors == 0 && warnings > 0 && f.strict {
		return say(out, "%s, and --strict allows none", english.Count(warnings, "warning"))
	}
	return say(out, "%s, %s", english.Count(errors, "error"), english.Count(warnings, "warning"))
}

// checkoutRoot returns the repository's root, since code hosts want file names relative to it.
func checkoutRoot() string { return cmp.Or(os.Getenv("GITHUB_WORKSPACE"), ".") }

// compileFor compiles a policy whose bundle is to be written to output.
func (f *sourceFlags) compileFor(cmd *cobra.Command, paths []string, output string) (*compiler.Result, error) {
	if output == "" || output == "-" {
		return nil, errors.New("--output needs the name of a file")
	}
	result, err := f.compile(cmd, paths, compiler.Options{})
	if err == nil && safefile.IsAmong(output, result.Files) {
		return nil, unusable(fmt.Errorf("%s is a source of this policy; choose another output", output))
	}
	return result, err
}

// compileToEdit is for a command that changes a policy's files, and so needs one without errors.
func compileToEdit(cmd *cobra.Command, path string) (*compiler.Result, error) {
	policy, err := compileShowingProgress(cmd, []string{path}, compiler.Options{SkipAnalysis: true})
	if err == nil && policy.Bundle == nil {
		return nil, reportErrors(cmd, policy)
	}
	return policy, err
}
