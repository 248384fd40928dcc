package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
)

// howToApprove returns commands that answer a request, ready to paste. They work from any
// directory, even if ctrlc is not on the PATH.
func (l *launcher) howToApprove(id string) string {
	if l.host == nil {
		return fmt.Sprintf("An approver must run:\n  ctrlc approvals show %[1]s --gate %[2]s\n  ctrlc approvals approve %[1]s --gate %[2]s", gatestore.ShellWord(id), gatestore.ShellWord(l.remote.url))
	}
	store, err := l.store.Shareable()
	if err != nil {
		return ""
	}
	program, _ := os.Executable()
	return approvalCommands(cmp.Or(program, "ctrlc"), store, id)
}

// howToApproveHere returns shorter commands, for the terminal and directory that ctrlc was started in.
func (l *launcher) howToApproveHere(id string) string {
	if l.host == nil {
		return l.howToApprove(id)
	}
	return approvalCommands("ctrlc", l.store.FromHere(defaultBundle), id)
}

// approvalCommands needs a location that holds no password.
func approvalCommands(program string, l gatestore.Location, id string) string {
	where := ""
	for _, flag := range [...][2]string{{"store", l.Store}, {"gate-key", l.KeyFile}} {
		if flag[1] != "" {
			where += " --" + flag[0] + " " + gatestore.ShellWord(flag[1])
		}
	}
	return fmt.Sprintf("A person must run:\n  %[1]s approvals show %[2]s%[3]s\n  %[1]s approvals approve %[2]s%[3]s --as USER", gatestore.ShellWord(program), id, where)
}
