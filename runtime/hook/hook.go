// Package hook governs a coding agent's own tools. The agent's client asks a program before it
// runs one. [Read] turns that client's event into requests, and [Event.Answer] has a gate decide
// them together and says what to tell the client. Nothing here runs a tool.
//
// Most clients run the tool if their hook fails, so answer every failure with [Block].
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// client is one client's formats.
type client struct {
	// read fills in an event from its payload.
	read func(e *Event, payload fields)
	// tools are those that stand for built-in actions.
	tools map[string]tool
	// decide returns the JSON that gives a verdict on a call, or nil for no output.
	decide func(verdict runtime.Verdict, reason string) map[string]any
	// pass is the output that changes nothing.
	pass func(e *Event) string
	// hasSystemMessage says that the client shows a reply's systemMessage to its user, and not to the model.
	hasSystemMessage bool
}

var clients = map[string]*client{"claude-code": &claudeCode, "codex": &codex, "gemini": &gemini, "copilot": &copilot, "cursor": &cursor}

// Clients returns the names of the clients, sorted.
func Clients() []string { return slices.Sorted(maps.Keys(clients)) }

// Config says how events are decided. Host must have Bundle in force.
type Config struct {
	Host   *gate.Host
	Bundle *bundle.Bundle
	// Gate, in place of Host, is a gate on a server. That chooses the task, and takes no prompts.
	Gate gate.Service
	// Principal is the agent. Its name defaults to the client's.
	Principal gate.Principal
	// Template, if set, makes each conversation a task.
	Template string
	// NeverAsk opens a request for approval even if the client could ask, as when nobody is at it.
	NeverAsk bool
	// HasShellEvent says that Cursor also sends beforeShellExecution, at which it can ask. Its
	// earlier event for the same command is then passed over.
	HasShellEvent bool
	// HowToApprove, if not nil, tells a person how to answer a request.
	HowToApprove func(approval string) string
	// Warning is shown at each prompt, if the client has a way, and with each refusal and question. The model may see it.
	Warning string
}

// Reply is what the hook's process must print, and the status that it must exit with.
type Reply struct {
	Stdout, Stderr string
	Status         int
}

// Block returns the reply that stops a call whatever the event was, and whichever client sent it.
func Block(clientName string, cause error) Reply {
	return block(clientName, fmt.Sprintf("ctrlc: blocked, because its hook failed: %v\nDo not work around this; tell the user.", cause))
}

func block(clientName, reason string) Reply {
	r := Reply{Stderr: printable(reason) + "\n", Status: 2}
	if c := clients[clientName]; c != nil {
		output := c.decide(runtime.Deny, printable(reason))
		if clientName == "claude-code" { // Copilot CLI runs its hooks too, and some versions do not block at status 2 alone
			maps.Copy(output, clients["copilot"].decide(runtime.Deny, printable(reason)))
		}
		if clientName == "cursor" { // this is how a prompt is stopped
			output["continue"] = false
		}
		r.Stdout = toJSON(output)
	}
	return r
}

func toJSON(output map[string]any) string {
	if output == nil {
		return ""
	}
	v, _ := value.Of(output) // it holds only strings, and those are valid
	return v.String() + "\n"
}

// Answer decides or records the event.
func (e *Event) Answer(ctx context.Context, c Config) Reply {
	pass := Reply{}
	if e.client.pass != nil {
		pass.Stdout = e.client.pass(e)
	}
	warning := ""
	if c.Warning != "" {
		if warning = "\nctrlc: warning: " + c.Warning; e.kind == userPrompt && e.client.hasSystemMessage {
			pass.Stdout = toJSON(map[string]any{"systemMessage": printable(warning[1:])})
		}
	}
	if e.kind == ignored || e.precedesShellEvent && c.HasShellEvent {
		return pass
	}
	who := c.Principal
	who.Agent = cmp.Or(who.Agent, e.clientName)
	var hook *gate.Hook
	if actor := (gate.Actor{Name: e.clientName + " hook"}); c.Host != nil {
		hook, c.Gate = c.Host.Hook(actor), c.Host.Service(actor)
	} else if c.Template != "" {
		return Block(e.clientName, errors.New("only a Host gives each conversation a task"))
	} else if e.kind == userPrompt || e.kind == subagentStart {
		return pass
	}
	var err error
	if c.Template != "" && e.kind != afterCall {
		who.Task, err = hook.Join(ctx, who, gate.Conversation{ID: e.conversation, Template: c.Template, Parent: e.parentName(now())})
	}
	if err == nil && e.startsSubagent && who.Task != "" && c.Template != "" && e.kind == beforeCall {
		if err = e.expectSubagent(ctx, hook, who, c.Template); gate.Reason(err) == runtime.InvalidRequest && c.Bundle.Program().Mode == lang.Observe {
			err = nil
		}
	}
	switch {
	case err != nil:
	case e.kind == userPrompt:
		if err = hook.Prompt(ctx, who, e.prompt, e.isSurelyUsers); gate.Reason(err) == runtime.InvalidRequest && c.Bundle.Program().Mode == lang.Observe {
			err = nil
		}
	case e.kind == subagentStart:
		err = hook.Share(ctx, who, gate.Conversation{ID: e.subagent, Template: c.Template})
	case e.kind == afterCall:
		// A call that was denied, or whose lease has lapsed, has nothing left to record.
		err = c.Gate.After(ctx, who, e.callID(), e.outcome, e.result)
		if reason := gate.Reason(err); err != nil && reason != gate.NotExecuting && reason != gate.AmbiguousEffect {
			return block(e.clientName, fmt.Sprintf("ctrlc: the call ran, and its outcome was not recorded: %v\nDo not repeat it; tell the user.", err))
		}
		return pass
	default:
		var answer gate.HookAnswer
		if answer, err = e.decide(ctx, c, who); err == nil && answer.Ask {
			return e.reply(runtime.Approve, "ctrlc asks: "+e.question(answer, c)+warning)
		} else if err == nil && !answer.Observing {
			return e.reply(runtime.Allow, "ctrlc: allowed")
		}
	}
	if err == nil {
		return pass
	}
	refusal, _ := errors.AsType[*gate.Refusal](err)
	if refusal == nil || e.kind != beforeCall || refusal.IsFailure() {
		return Block(e.clientName, err)
	}
	return e.reply(runtime.Deny, e.explain(refusal, c)+warning)
}

func (e *Event) reply(verdict runtime.Verdict, reason string) Reply {
	return Reply{Stdout: toJSON(e.client.decide(verdict, printable(reason)))}
}

func (e *Event) decide(ctx context.Context, c Config, who gate.Principal) (gate.HookAnswer, error) {
	call := gate.HookCall{ID: e.callID(), Conversation: e.conversation, IsUnique: e.id != "", CanAsk: e.canAsk && !c.NeverAsk}
	var err error
	if call.Parts, call.Text, err = e.parts(c.Bundle.Program()); err != nil {
		return gate.HookAnswer{}, fmt.Errorf("the input of %.80q: %w", e.tool, err)
	}
	call.PartsUnder = func(candidate *lang.Program) []gate.Part {
		if e.mcpActions == nil { // only an MCP tool's action depends on the policy
			return call.Parts
		}
		parts, _, _ := e.parts(candidate) // a fault in the input does not depend on the policy
		return parts
	}
	if e.declined != nil && c.Bundle.Program().Mode != lang.Observe {
		return gate.HookAnswer{}, c.Gate.Decline(ctx, who, call.Parts[0].Request.Action, &gate.Refusal{Reason: runtime.InvalidRequest, Err: e.declined})
	}
	for _, part := range call.Parts {
		call.CanAsk = call.CanAsk && (!e.asksOnlyForKnownTools || part.Request.Action != actionOther)
	}
	options := []gate.Option{gate.OnThisMachine(slices.DeleteFunc([]string{e.dir}, func(dir string) bool { return dir == "" })...)}
	if f := c.Bundle.Program().Fact(gate.WorkspaceFact); f != nil && f.Given == lang.GivenCall && e.workspace != "" {
		options = append(options, gate.WithFacts(map[string]any{gate.WorkspaceFact: e.workspace}))
	}
	answer, err := c.Gate.Before(ctx, who, call, options...)
	if err == nil && e.willNotRun {
		err = c.Gate.After(ctx, who, call.ID, gate.Failed, nil)
	}
	return answer, err
}

// printable keeps an agent's text from steering the terminal that shows a reason.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || strconv.IsPrint(r) {
			return r
		}
		return '\uFFFD'
	}, text)
}
