package hook

import (
	"cmp"
	"strings"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

var cursor = client{
	read: readCursor,
	tools: withClaudeTools(map[string]tool{
		"Shell": inSystemShell(func(c *call) {
			if runsScript("working_directory")(c); c.event.isDirAssumed {
				declineLastingCd(c)
			}
		}),
		"Delete": writesFile,
		// A search that names its place by a key that is missing here would pass as one of the project.
		"Grep": searchesFiles("glob", cursorDirKeys...), "Glob": listsFiles(cursorDirKeys...), "LS": listsFiles(cursorDirKeys...),
	}),
	decide: func(verdict runtime.Verdict, reason string) map[string]any {
		if verdict == runtime.Allow {
			return map[string]any{"permission": "allow"}
		}
		return map[string]any{"permission": permissionWords[verdict], "user_message": reason, "agent_message": reason}
	},
	// With failClosed, no output may count as a failure, and so may {} from an event that can deny.
	pass: func(e *Event) string {
		switch e.kind {
		case userPrompt:
			return `{"continue":true}` + "\n"
		case beforeCall, subagentStart:
			return `{"permission":"allow"}` + "\n"
		}
		return "{}\n"
	},
}

var cursorDirKeys = []string{"file_path", "path", "paths", "target_directory"}

var cursorEvents = map[string]eventKind{
	"preToolUse": beforeCall, "beforeShellExecution": beforeCall, "beforeMCPExecution": beforeCall, "beforeReadFile": beforeCall,
	"postToolUse": afterCall, "postToolUseFailure": afterCall, "beforeSubmitPrompt": userPrompt, "subagentStart": subagentStart,
}

func readCursor(e *Event, p fields) {
	e.kind, e.conversation = p.kind(cursorEvents), p.required("conversation_id")
	if roots := p.texts("workspace_roots"); roots != nil {
		e.workspace = roots[0]
	}
	e.dir, e.isDirAssumed = cmp.Or(p.optional("cwd"), e.workspace), p.optional("cwd") == ""
	event := p.Get("hook_event_name").Text()
	switch event {
	case "beforeSubmitPrompt":
		e.prompt, e.isSurelyUsers = p.optional("prompt"), true
	case "subagentStart":
		e.conversation, e.subagent = cmp.Or(p.optional("parent_conversation_id"), e.conversation), p.required("subagent_id")
	case "beforeShellExecution":
		e.tool, e.input, e.canAsk = "Shell", p.only("command"), true
	case "beforeReadFile":
		e.tool, e.input = "Read", p.only("file_path")
	case "beforeMCPExecution":
		e.tool, e.input, e.canAsk = "MCP:"+p.required("tool_name"), p.object("tool_input").Value, true
	default:
		e.tool, e.input = p.required("tool_name"), p.object("tool_input").Value
		e.precedesShellEvent = event == "preToolUse" && e.tool == "Shell"
		if e.tool != "Shell" { // the event that decides a command may have no id
			e.id = p.optional("tool_use_id")
		}
	}
	// It does not name the server, so the call must pass as each server's tool of that name, and as none.
	if name, found := strings.CutPrefix(e.tool, "MCP:"); found {
		e.mcpActions, e.isAlsoOther = func(action string) bool { return strings.HasSuffix(action, "."+name) }, true
	}
	e.setResult(p.Get("tool_output"), event == "postToolUse")
	// Without an id, a denied call cannot be told from an identical one that is running.
	if e.id != "" && p.optional("failure_type") == "permission_denied" {
		e.outcome = gate.Failed
	}
}
