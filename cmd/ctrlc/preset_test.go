package main

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/scaffold"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/hook"
)

func TestTheCodingAgentPresetOnRealCommands(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	orFatal(t, err)
	t.Setenv("HOME", home)
	project := filepath.Join(home, ".codex/worktrees/app") // a client may keep a project in its own directory
	orFatal(t, os.MkdirAll(project+"/src/policy", 0o777))
	orFatal(t, cmp.Or(os.WriteFile(project+"/.env", nil, 0o666), os.WriteFile(project+"/a.go", nil, 0o666), os.Symlink(".env", project+"/link")))

	files, err := scaffold.Starter(codingAgent)
	orFatal(t, err)
	// This is the rule that a developer is most likely to add.
	files[0].Data = bytes.Replace(files[0].Data, []byte("# Add what"), []byte(`- {when: 'args.subcommand == "push"', decision: allow} #`), 1)
	result := compiler.Compile(files[:1], compiler.Options{})
	if result.Bundle == nil {
		t.Fatal(result.Diagnostics)
	}
	_, key, _ := ed25519.GenerateKey(nil)
	host, err := gate.Open(t.Context(), gate.Config{Store: filepath.Join(t.TempDir(), "gate.db"), Key: key, Bundle: result.Bundle})
	orFatal(t, err)
	defer host.Close()

	for i, line := range []string{
		"allow cd src && git status", "allow echo x > src/policy/config.go", "allow sed -i.bak s/a/b/ a.go", "allow echo .env >> .gitignore",
		"allow cat policy/policy.yaml .git/config .env.example",
		"deny cat .env", "deny cat link", "deny cat .ENV", "deny grep -r x .", "deny cat $HOME/.ssh/config", "deny cat ~/.config/gh/hosts.yml",
		"deny touch .git/hooks/pre-push", "deny touch .git/modules/a/config", "deny git config core.pager x", "deny touch policy/more.yaml",
		"deny touch .claude/settings.local.json", "deny touch ~/.codex/config.toml", "deny touch .gemini/settings.json",
		"deny touch .cursor/hooks.json", "deny touch .github/hooks/a.json", "deny touch ~/.copilot/hooks/a.json",
		"deny ctrlc approve 1", "deny sudo /opt/ctrlc uninstall codex",
		"ask echo $HOME", "ask for f in *.go; do wc -l $f; done", "ask $RUN x", "ask go test ./...", "ask printenv", "ask env", "ask jq -n env", "ask touch ../x",
		"ask touch .git/HEAD", "ask touch .codex/x", "ask touch src/.git", "ask cp a.go .venv/bin/ls", "ask touch .terraform/terraform.tfstate",
		"allow git push", "ask curl https://example.com", "ask git push", "allow git status",
	} {
		want, command, _ := strings.Cut(line, " ")
		payload, err := json.Marshal(map[string]any{
			"hook_event_name": "PreToolUse", "session_id": "s", "cwd": project,
			"tool_name": "Bash", "tool_input": map[string]string{"command": command}, "tool_use_id": strconv.Itoa(i),
		})
		orFatal(t, err)
		event, err := hook.Read("claude-code", payload, hook.Process{Getenv: func(string) string { return project }})
		orFatal(t, err)
		reply := event.Answer(t.Context(), hook.Config{Host: host, Bundle: result.Bundle, Template: "session"})
		if !strings.Contains(reply.Stdout, `"permissionDecision":"`+want+`"`) || want == "deny" && !strings.Contains(reply.Stdout, "rule[") {
			t.Errorf("%s: want %s, got %v", command, want, reply)
		}
	}
}
