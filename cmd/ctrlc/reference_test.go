package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/reference/cli.md")

// TestReferenceIsCurrent holds docs/reference/cli.md to the commands' own help.
func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/reference/cli.md"
	root := newRoot()
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Written by: go test ./cmd/ctrlc -run Reference -update -->\n\n%s\n", root.Long)
	page.WriteString("\nWork that lasts over half a second shows its progress on standard error, if that is a terminal\nand `TERM` is not `dumb`. A command that prints as it goes shows none when its output is a pipe,\nbut `replay` does until its first output.\n")
	var describe func(*cobra.Command)
	describe = func(parent *cobra.Command) {
		for _, cmd := range slices.SortedFunc(slices.Values(parent.Commands()), func(a, b *cobra.Command) int { return strings.Compare(a.Name(), b.Name()) }) {
			if cmd.Name() == "completion" {
				page.WriteString("\n## ctrlc completion\n\nPrints a completion script for bash, zsh, fish or powershell. `ctrlc completion SHELL --help` says how to install it.\n")
				continue
			}
			if !cmd.HasSubCommands() && !cmd.Hidden {
				text := strings.TrimSpace(cmd.UseLine() + "\n\n" + cmd.Long)
				if cmd.Long == "" {
					text += "\n\n" + cmd.Short + "."
				}
				if flags := strings.TrimRight(cmd.LocalFlags().FlagUsages()+cmd.InheritedFlags().FlagUsages(), "\n"); flags != "" {
					text += "\n\n" + flags
				}
				fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n```\n", cmd.CommandPath(), text)
			}
			describe(cmd)
		}
	}
	describe(root)
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != page.String() {
		t.Errorf("docs/reference/cli.md is out of date (%v); run go test ./cmd/ctrlc -run Reference -update", err)
	}
}

func TestTheHelpNamesEveryCommandOnOneScreen(t *testing.T) {
	var help strings.Builder
	root := newRoot()
	root.SetOut(&help)
	root.SetArgs([]string{"--help"})
	orFatal(t, root.Execute())
	if lines := strings.Count(help.String(), "\n"); lines > 30 {
		t.Errorf("the help has %d lines", lines)
	}
	_, listed, _ := strings.Cut(help.String(), everyday)
	listed, _, _ = strings.Cut(listed, exitStatuses)
	for _, cmd := range root.Commands() {
		if !cmd.Hidden && (cmd.GroupID == "" || !slices.Contains(strings.Fields(listed), cmd.Name())) {
			t.Errorf("the help lacks %s", cmd.Name())
		}
	}
}
