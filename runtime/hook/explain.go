package hook

import (
	"cmp"
	"fmt"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

const taskIsOver = "This conversation's task is over, so no tool will run. Ask the user to start a new conversation."

// conversationAdvice replaces [gate.Refusal.Advice] where each conversation is a task.
var conversationAdvice = map[string]string{
	runtime.TaskInvalid: taskIsOver,
	runtime.TaskExpired: taskIsOver,
	runtime.NoTask:      "The policy has tasks, and the hook was not given --start-task. Tell the user.",
}

// explain says why a call is refused, in words that a model can act on.
func (e *Event) explain(r *gate.Refusal, c Config) string {
	w := gate.Wording{HowToApprove: c.HowToApprove, IsLocal: c.Host != nil}
	if w.IsLocal {
		w.Advice = conversationAdvice[r.Reason]
	}
	if r.Part != nil && r.Reason != gate.ApprovalRequired {
		bare := *r
		bare.Part = nil
		w.Headline = "denied: " + e.describe(*r.Part, bare.Error())
		if isIncomplete(r.Part.Request) && cmp.Or(w.Advice, r.Advice()) == gate.AdviceDoNotRetry {
			w.Advice = "Part of this cannot be worked out before it runs. If you can, write it with plain paths and no variables or substitutions. Otherwise tell the user what you needed."
		}
	}
	return r.Message(w)
}

// question says why a person is asked.
func (e *Event) question(answer gate.HookAnswer, c Config) string {
	reason := answer.Decision.Reason
	if rule := gate.DescribeRule(c.Bundle.Program(), answer.Part.Request, reason); rule != "" {
		reason += ": " + rule
	} else if answer.Decision.Event != "" {
		reason += fmt.Sprintf(" after the event %q", answer.Decision.Event)
	}
	return e.describe(answer.Part, reason)
}

// mainArguments say what a request of each built-in action is about.
var mainArguments = map[string]string{
	shell.ActionRun: "program", shell.ActionRead: "path", shell.ActionWrite: "path", shell.ActionFetch: "url", actionSearch: "query", actionOther: "name",
}

func isIncomplete(r runtime.Request) bool {
	key, isBuiltIn := mainArguments[r.Action]
	return isBuiltIn && (r.Arguments[key] == nil || r.Action == shell.ActionRun && r.Arguments["args"] == nil)
}

// describe names a part, and the reason for its verdict.
func (e *Event) describe(part gate.Part, reason string) string {
	what := part.Request.Action
	if about, ok := part.Request.Arguments[mainArguments[what]].(string); ok && mainArguments[what] != "" {
		what += fmt.Sprintf(" %.300q", about)
	}
	if what += fmt.Sprintf(" in %.300q", part.Text); reason != "" {
		what += ": " + reason
	}
	if why := e.unclear[part.Text]; why != "" {
		what += fmt.Sprintf(" (%.300s)", why)
	}
	return what
}
