package hook

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

var copilot = client{
	read: readCopilot,
	tools: withClaudeTools(map[string]tool{
		"bash": runsInLastingShell, "Bash": runsInLastingShell, "powershell": runsUnreadScript,
		"view": readsFile, "create": writesFile, "edit": editsFile, "apply_patch": appliesPatch,
		"str_replace_editor": func(c *call) {
			if c.optional("command") == "view" {
				readsFile(c)
			} else {
				editsFile(c)
			}
		},
		"glob": listsFiles("path", "paths"), "grep": claudeTools["Grep"], "rg": claudeTools["Grep"],
		"web_fetch": fetchesURL, "web_search": searchesWeb,
	}),
	decide: func(verdict runtime.Verdict, reason string) map[string]any {
		return map[string]any{"permissionDecision": permissionWords[verdict], "permissionDecisionReason": reason}
	},
}

// errLeavesShellElsewhere is the refusal of a command that would change what later ones mean.
var errLeavesShellElsewhere = errors.New("this client does not say where a cd leaves its shell, so put the cd in a subshell: (cd DIR && COMMAND)")

// runsInLastingShell is a tool whose shell keeps its directory from one call to the next, which no event reports.
func runsInLastingShell(c *call) {
	runsScript("")(c)
	declineLastingCd(c)
}

func declineLastingCd(c *call) {
	if !slices.ContainsFunc(c.parts, func(p gate.Part) bool {
		program, _ := p.Request.Arguments["program"].(string)
		return slices.Contains([]string{"cd", "pushd", "popd"}, program)
	}) {
		return
	}
	// A redirection after the script shows where it could end.
	const probe = "> ctrlc-probe"
	var ends []any
	for _, part := range shell.Read(c.optional("command")+"\n"+probe, c.env) {
		if part.Request.Action == shell.ActionWrite && part.Text == probe {
			ends = append(ends, part.Request.Arguments["path"])
		}
	}
	if len(ends) != 1 || ends[0] != filepath.ToSlash(filepath.Join(c.env.Dir, "ctrlc-probe")) {
		c.event.declined = errLeavesShellElsewhere
	}
}

// withClaudeTools adds Claude Code's names, for a client that also uses those.
func withClaudeTools(own map[string]tool) map[string]tool {
	all := maps.Clone(claudeTools)
	maps.Copy(all, own)
	return all
}

func readCopilot(e *Event, p fields) {
	// The spelling of the event in its settings chooses between two formats.
	session, name, input, result, resultType, text := "sessionId", "toolName", "toolArgs", "toolResult", "resultType", "textResultForLlm"
	switch {
	case p.has("hook_event_name"):
		session, name, input, result, resultType, text = "session_id", "tool_name", "tool_input", "tool_result", "result_type", "text_result_for_llm"
		e.kind = p.kind(claudeEvents)
	case p.has(result) || p.has("error"):
		e.kind = afterCall
	case p.has("prompt") && !p.has(name):
		e.kind = userPrompt
	default:
		e.kind = beforeCall
	}
	e.conversation, e.dir = p.required(session), p.required("cwd")
	if e.workspace, e.canAsk = cmp.Or(e.process.Getenv("COPILOT_PROJECT_DIR"), e.dir), true; e.kind == userPrompt {
		// A subagent may have a session id of its own, so even a session's first prompt may be a model's.
		e.kind = ignored
		return
	}
	if e.tool = p.required(name); strings.HasPrefix(strings.TrimSpace(p.Get(input).Text()), "*** Begin Patch") {
		e.tool, e.input = "apply_patch", value.OfObject([]value.Member{{Key: "patch", Value: p.Get(input)}})
	} else {
		e.input = p.object(input).Value
	}
	e.mayBeSubagent, e.startsSubagent = true, slices.Contains([]string{"task", "Task", "Agent"}, e.tool)
	if e.readMCPName(); e.mcpActions == nil && strings.Contains(e.tool, "-") {
		e.mcpActions = joinedBy("-", e.tool)
	}
	e.setResult(p.Get(result).Get(text), p.Get(result).Get(resultType).Text() == "success")
}
