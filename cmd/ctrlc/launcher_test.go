//go:build unix

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryAdapterProtectsTheSameFiles(t *testing.T) {
	f := newFleet(t, toolboxPolicy+"  file.write: {decision: allow}\n").startServer("--role", "runner=laptop")
	local := []string{"--bundle", f.path("policy.bundle"), "--as", "bot"}
	for flagsFile, flags := range map[string][]string{f.path("policy.bundle"): local, f.tokenFile(): f.gateFlags()} {
		g, free := f.connectWith("{}", flags), f.home+"/notes"
		for _, path := range []string{free, flagsFile, f.home + "/.local/state/ctrlc/logins/a", f.home + "/.codex/hooks.json"} {
			check, status := f.has, exitDenied
			if path == free {
				check, status = f.lacks, 0
			}
			check(g.call("send", fmt.Sprintf(`{"path":%q}`, path)), "protected_file")

			event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":%[1]q,"cwd":%[2]q,"tool_name":"Write","tool_input":{"file_path":%[1]q}}`, path, f.project)
			check(f.onLaptop(0, event, append([]string{"hook", "claude-code"}, flags...)...), "protected_file")

			f.must(os.WriteFile(f.project+"/request.json", fmt.Appendf(nil, `{"action":"file.write","arguments":{"path":%q}}`, path), 0o600))
			check(f.onLaptop(status, "", slices.Concat([]string{"run", "request.json"}, flags, []string{"--", "true"})...), "protected_file")
		}
	}
}

func TestAGatewaySaysHowSeveralPeopleApproveAtAServer(t *testing.T) {
	policy := strings.Replace(toolboxPolicy, "box.pay: {", "box.pay: {approvals_required: 2, ", 1)
	f := newFleet(t, policy).startServer("--role", "runner=laptop")
	f.has(f.connectRemote("{}").call("pay", `{"n":1}`), "People other than the requester", "An approver must run")
}

func TestRunOutlivesAClosedStandardError(t *testing.T) {
	s := &site{T: t, dir: builtDir(t, racePolicy+"mode: observe\n")}
	s.write("mail", `{"action":"mail"}`)
	reader, closed, err := os.Pipe()
	orFatal(t, err)
	defer closed.Close()
	orFatal(t, reader.Close())
	cmd := s.run("mail", "echo sent")
	cmd.Stderr = closed
	if out, err := cmd.Output(); err != nil || string(out) != "sent\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestADirectoryForSettingsMayBeMadeButNotReplaced(t *testing.T) {
	f := newFleet(t, toolboxPolicy+"  file.write: {decision: allow}\n  file.read: {decision: allow}\n  shell.run: {decision: allow}\n").startServer("--role", "runner=laptop")
	for _, flags := range [][]string{{"--bundle", f.path("policy.bundle"), "--as", "bot"}, f.gateFlags()} {
		for i, line := range []string{
			"allow mkdir .github", "allow mkdir -p .claude .github/hooks && touch .github/a.yml",
			"deny mkdir .github/hooks/ctrlc.json", "deny mkdir a && mv a .github", "deny mkdir $(mv a .github)", "deny mkdir a; ln -s a .claude",
			`deny mkdir() { mv a .github; }; mkdir .github`,
		} {
			want, command, _ := strings.Cut(line, " ")
			event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"%d","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, i, f.project, command)
			reply := f.onLaptop(0, event, append([]string{"hook", "claude-code"}, flags...)...)
			if !strings.Contains(reply, `"permissionDecision":"`+want+`"`) || want == "deny" && !strings.Contains(reply, "protected_file") {
				t.Errorf("%s %s: got %s", flags[0], line, reply)
			}
		}
	}
}

func TestEveryAdapterSaysTheSameOfACallThatWaits(t *testing.T) {
	f := newFleet(t, toolboxPolicy+"  file.write: {decision: approve}\n").startServer("--role", "runner=laptop")
	same := regexp.MustCompile(`ctrlc: waiting for approval apr_\w+(\n|\\n)Nothing ran \(approval_required\)\. Ask a person.*(\n|\\n)An? \w+ must run:`)
	event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"1","cwd":%q,"tool_name":"Write","tool_input":{"file_path":"a"}}`, f.project)
	f.must(os.WriteFile(f.project+"/request.json", []byte(`{"action":"file.write","arguments":{"path":"/a"}}`), 0o600))
	for _, flags := range [][]string{{"--bundle", f.path("policy.bundle"), "--as", "bot"}, f.gateFlags()} {
		for _, said := range []string{
			f.connectWith("{}", flags).call("pay", `{"n":1}`),
			f.onLaptop(0, event, append([]string{"hook", "claude-code", "--no-ask"}, flags...)...),
			f.onLaptop(exitWaiting, "", slices.Concat([]string{"run", "request.json"}, flags, []string{"--", "true"})...),
		} {
			if !same.MatchString(said) {
				t.Errorf("with %s: %s", flags[0], said)
			}
		}
	}
}
