package gate

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

// recordCall gives [Config.Record] a call's last attempt, which ended in err. It runs after the
// transaction and returns nothing, so it has no say in the decision.
func (h *Host) recordCall(ctx context.Context, a *attempt, err error) {
	if h.config.Record == nil || a == nil || a.dry || a.action == "" { // a request that could not be read has no action
		return
	}
	refusal, _ := errors.AsType[*Refusal](err)
	isRepeat := err == nil && a.result == nil
	if isRepeat || Reason(err) == StoreUnavailable || Reason(err) == SinkFailed { // nothing was decided
		return
	}
	_, _ = recovering(func() (any, error) {
		line := a.tracedCall()
		a.traceAnswer(&line, refusal)
		h.config.Record(&trace.Line{Conversation: line.Conversation, Time: a.startTime(), Start: a.tracedStart(ctx)}, line)
		return nil, nil
	})
}

// conversationOf names the calls of one agent and user in one task, or in none.
func conversationOf(agent, user, task string) string {
	if task == "" {
		return lang.FormatSubject(agent, user)
	}
	return lang.FormatSubject(agent, user) + " " + task
}

func (a *attempt) tracedCall() trace.Line {
	line := trace.Line{
		Conversation: conversationOf(a.who.Agent, a.who.User, ""), Time: a.now, Action: a.action,
		Arguments: jsonData(a.arguments), Resource: a.resource, Facts: jsonData(a.proposal.facts), Links: nonEmpty(a.paths.leadsTo), Hook: a.hook != nil,
	}
	if a.task != nil {
		line.Conversation = conversationOf(a.who.Agent, a.who.User, a.task.Graph)
	}
	steps := map[string]int{}
	stepOf := func(text string) int {
		if steps[text] == 0 {
			steps[text] = len(steps) + 1
		}
		return steps[text]
	}
	if a.isPart {
		line.Step = stepOf(a.text)
	}
	for _, p := range a.parts {
		line.Parts = append(line.Parts, trace.Part{Action: p.requested, Arguments: jsonData(p.arguments), Links: nonEmpty(p.paths.leadsTo), Step: stepOf(p.text)})
	}
	return line
}

// jsonData returns a copy of an object, or nil if it is empty or is not JSON data.
func jsonData(object map[string]any) map[string]any {
	v, err := value.Of(object)
	if err != nil || len(object) == 0 {
		return nil
	}
	data, _ := v.Interface().(map[string]any)
	return data
}

func (a *attempt) traceAnswer(line *trace.Line, refusal *Refusal) {
	verdict, reason := a.answer.Verdict, a.answer.Reason
	switch {
	case refusal == nil:
		if a.result.WouldHave != nil {
			line.Status = trace.Observed
		} else if a.hook != nil && a.hook.answer.Ask {
			line.Status = trace.Asked
		}
		if a.reserved.dependsOnOutcome() {
			line.Running = a.reserved.traceID()
		}
	case refusal.Reason == ApprovalRequired:
		verdict, reason, line.Status = runtime.Approve, a.decision.Reason, trace.Waiting
	case refusal.Reason == ApprovalRejected:
		verdict, reason, line.Status = runtime.Approve, a.decision.Reason, trace.Rejected
	default:
		verdict, reason = runtime.Deny, refusal.Reason
		// The policy's own checks of the arguments come before a context is made, and can be played again.
		wasDecided := !a.context.Now.IsZero() || reason == runtime.InvalidArguments
		lacksTask := a.who.Task != "" && a.task == nil
		if !wasDecided || lacksTask || slices.Contains(notFromPolicy, reason) {
			line.Status = trace.Blocked
		}
	}
	if line.Decision = &verdict; verdict != runtime.Allow {
		line.Reason = reason
	}
}

// notFromPolicy are the refusals that depend on something that a trace does not hold.
var notFromPolicy = []string{UnresolvedPath, OwnCall, AgentSuspended, NotAnApprover, ExceptionForged, ExceptionExpired, AuthorizationSpent, runtime.AuthorityRevoked}

// startTime is when the call's task started, so that it ends at the same time in a replay.
func (a *attempt) startTime() time.Time {
	if a.task == nil {
		return time.Time{}
	}
	return a.task.ExpiresAt.Add(-time.Duration(a.task.template.TTLSeconds) * time.Second)
}

func (a *attempt) tracedStart(ctx context.Context) *trace.Start {
	start := &trace.Start{Principal: runtime.Principal{Agent: a.who.Agent, User: a.who.User}, Resume: true}
	if a.task == nil {
		return start
	}
	start.Task, start.TaskID, start.Bound = a.task.Template, a.task.Graph, a.task.Bound
	fired := a.task.Fired
	if a.hook != nil && a.hook.narrowed != nil {
		fired = a.hook.firedBefore
	}
	// The store keeps no labels, so record each label whose events have all fired already.
	start.Labels = slices.DeleteFunc(labelsOf(&a.task.template), func(label string) bool {
		return slices.ContainsFunc(labelling{labels: []string{label}}.events(&a.task.template), func(event string) bool { return !slices.Contains(fired, event) })
	})
	if len(start.Labels) == 0 {
		start.Labels = nil
	}
	start.Facts = a.taskFacts(ctx)
	return start
}

// dependsOnOutcome reports whether later decisions depend on when and how a call ends.
func (r *record) dependsOnOutcome() bool {
	return r.writes() != nil || r.mayNarrow() || r.Charged || r.Effect != ""
}

func (r *record) traceID() string { return strconv.FormatInt(r.Permit, 36) }

// endOf returns the line that ends a call, or nil if none is needed. An error's own text is
// left out, as is all of a result that no fact reads.
func (h *Host) endOf(r *record, outcome Outcome, result any) *trace.Line {
	if h.config.Record == nil || !r.dependsOnOutcome() {
		return nil
	}
	line := &trace.Line{Conversation: conversationOf(r.Subject.Agent, r.Subject.User, r.TaskID), Time: h.config.Now().UTC().Truncate(time.Microsecond), Ends: r.traceID()}
	if p := h.policy.Load(); outcome != Committed {
		line.Error, line.NotExecuted = outcome.String(), outcome == Failed
	} else if r.writes() != nil && p != nil && p.factsDigest == r.Facts.Declarations {
		line.Result, _ = recovering(func() (value.Value, error) { return readByFacts(p.Program(), r.writes(), resultOf(result)), nil })
	}
	return line
}

func (h *Host) recordEnd(line *trace.Line) {
	if line != nil {
		_, _ = recovering(func() (any, error) { h.config.Record(nil, *line); return nil, nil })
	}
}
