package install

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// hookTimeout is how long a client is told to wait for the hook.
const hookTimeout = 30 * time.Second

type object = map[string]any

// hookClient says where and how one coding agent's hooks are set.
type hookClient struct {
	projectFile string
	// The user's file is userFile in the directory that homeVariable names, or else in homeDir.
	homeVariable, homeDir, userFile string

	events []string
	// entry returns an item of an event's list.
	entry       func(c command) object
	isVersioned bool
	// offSwitch is the pointer of a setting that turns every hook off when it has the value off.
	offSwitch, off string
	// next says what the user must still do.
	next string
}

// inGroup wraps a handler for the clients that list groups of them. With no matcher, it is run for every tool.
func inGroup(handler object) object { return object{"hooks": []object{handler}} }

// command is how a client is to run the hook.
type command struct {
	words []string
	// script runs the words in PowerShell on Windows, and otherwise in a POSIX shell.
	script    string
	isWindows bool
}

func blockingHandler(script string) object {
	return object{"type": "command", "command": script, "timeout": hookTimeout.Seconds(), "onFailure": "block"}
}

func claudeEntry(c command) object {
	handler := blockingHandler(c.script)
	if c.isWindows { // where its shell may be either kind; with args it uses none
		handler["command"], handler["args"] = c.words[0], c.words[1:]
	}
	return inGroup(handler)
}

var hookClients = map[string]*hookClient{
	"claude-code": {
		projectFile: ".claude/settings.local.json", homeVariable: "CLAUDE_CONFIG_DIR", homeDir: ".claude", userFile: "settings.json",
		events: []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit"}, entry: claudeEntry,
		offSwitch: "/disableAllHooks", off: "true", next: "restart Claude Code",
	},
	"codex": {
		projectFile: ".codex/hooks.json", homeVariable: "CODEX_HOME", homeDir: ".codex", userFile: "hooks.json",
		events: []string{"PreToolUse", "PostToolUse", "UserPromptSubmit"},
		entry:  func(c command) object { return inGroup(blockingHandler(c.script)) },
		next:   "restart Codex, and trust the project and then the hooks in /hooks; until you do, Codex skips them",
	},
	"gemini": {
		projectFile: ".gemini/settings.json", homeVariable: "GEMINI_CLI_HOME", userFile: ".gemini/settings.json",
		events: []string{"BeforeTool", "AfterTool", "BeforeAgent"},
		entry: func(c command) object {
			return inGroup(object{"type": "command", "name": entryName, "command": c.script, "timeout": hookTimeout.Milliseconds()})
		},
		offSwitch: "/hooksConfig/enabled", off: "false", next: "restart Gemini CLI; it skips the hooks in a folder that you have not trusted",
	},
	"copilot": {
		projectFile: ".github/hooks/ctrlc.json", homeVariable: "COPILOT_HOME", homeDir: ".copilot", userFile: "hooks/ctrlc.json",
		events: []string{"preToolUse", "postToolUse", "postToolUseFailure", "userPromptSubmitted"}, isVersioned: true,
		entry: func(c command) object {
			shell := "bash"
			if c.isWindows {
				shell = "powershell"
			}
			return object{"type": "command", shell: c.script, "timeoutSec": hookTimeout.Seconds()}
		},
		offSwitch: "/disableAllHooks", off: "true", next: "restart Copilot CLI",
	},
	"cursor": {
		projectFile: ".cursor/hooks.json", homeDir: ".cursor", userFile: "hooks.json", isVersioned: true,
		events: []string{"preToolUse", "beforeShellExecution", "postToolUse", "postToolUseFailure", "beforeSubmitPrompt", "subagentStart"},
		entry: func(c command) object {
			return object{"command": c.script, "timeout": hookTimeout.Seconds(), "failClosed": true}
		},
		next: "restart Cursor",
	},
}

// IsHookClient reports whether name is a coding agent's.
func IsHookClient(name string) bool { return hookClients[name] != nil }

// settingsPath returns the absolute path of the user's settings, or of those of the project in the working directory.
func (c *hookClient) settingsPath(forUser bool) (string, error) {
	if !forUser {
		return filepath.Abs(c.projectFile)
	}
	home, err := os.UserHomeDir()
	if dir := os.Getenv(c.homeVariable); err == nil || dir != "" {
		return filepath.Abs(filepath.Join(cmp.Or(dir, filepath.Join(home, c.homeDir)), c.userFile))
	}
	return "", err
}

// SettingsFiles returns the files, of the user and of a project, that say whether the coding agents
// run a hook and with which flags. The project may be empty.
func SettingsFiles(project string) (files []string) {
	for _, c := range hookClients {
		if path, err := c.settingsPath(true); err == nil {
			files = append(files, path)
		}
		if project != "" {
			files = append(files, filepath.Join(project, c.projectFile))
		}
	}
	if project != "" { // its disableAllHooks turns off those of the other files
		files = append(files, filepath.Join(project, ".claude/settings.json"))
	}
	return files
}

// IsMisspeltClient reports whether name is a bare word, such as "claude", that is no file.
func IsMisspeltClient(name string) bool {
	_, err := os.Stat(name)
	return err != nil && !strings.ContainsAny(name, `./\`)
}
