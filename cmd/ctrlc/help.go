package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

const (
	purpose      = `ctrlc checks a policy for what AI agents may do, and enforces it on each call.`
	exitStatuses = `Exit status: 0 success; 1 the policy, bundle or act was refused; 2 wrong usage, or a
path or store that cannot be used; 3 denied (run); 4 waiting (run and task start);
5 permitted, but nothing happened (run).`

	everyday = "Everyday commands"
	other    = "Other"
)

// addGroup lists commands under a heading in the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// setShortHelp makes the root's help fit one screen. Every other command keeps cobra's.
func setShortHelp(root *cobra.Command) {
	usual := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			printShortHelp(cmd.OutOrStdout(), root)
		} else {
			usual(cmd, args)
		}
	})
}

// printShortHelp gives each everyday command a line, and each other group one line of names.
func printShortHelp(w io.Writer, root *cobra.Command) {
	lines := map[string]string{}
	for _, cmd := range root.Commands() {
		if cmd.GroupID == everyday {
			lines[everyday] += fmt.Sprintf("  %-10s %s\n", cmd.Name(), cmd.Short)
		} else {
			lines[cmd.GroupID] += " " + cmd.Name()
		}
	}
	fmt.Fprintf(w, "%s\n\nUsage: ctrlc COMMAND [flags]\n\n%s:\n%s\nMore commands:\n", purpose, everyday, lines[everyday])
	for _, group := range root.Groups() {
		if group.ID != everyday {
			fmt.Fprintf(w, "  %-17s%s\n", group.Title, lines[group.ID])
		}
	}
	fmt.Fprintf(w, "\n%s\n\nRun \"ctrlc COMMAND --help\" for what a command does, and its flags.\n", exitStatuses)
}
