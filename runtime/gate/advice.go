package gate

import (
	"cmp"
	"fmt"

	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Advice that adapters also give for reasons of their own.
const (
	AdviceTryLater   = "Nothing ran. Try again later, and tell the user if it goes on."
	AdviceKeptOpen   = "The call stays open for an answer."
	AdviceDoNotRetry = "The policy does not allow this call. Do not retry it or reach the same effect another way; tell the user what you needed."
)

const othersMustApprove = "People other than the requester must sign in to the gate and approve it."

// Wording is what an adapter adds to a refusal's message. All of it is optional.
//
// It is exported only for ctrlc's own adapters, and may change in any release.
type Wording struct {
	// Headline and Advice replace the first line and the second.
	Headline, Advice string
	// HowToApprove returns the commands that answer a request for approval.
	HowToApprove func(approval string) string
	// IsLocal says that those commands take a typed name, which does not count where several must approve.
	IsLocal bool
}

// Message returns what every adapter tells a model of a refusal: a line that says what happened,
// one that says what to do next, and for a call that waits, how a person can answer it.
func (r *Refusal) Message(w Wording) string {
	if w.Advice == AdviceKeptOpen && r.Progress != "" { // there may be no link or command to say so
		w.Advice += " " + othersMustApprove
	}
	return fmt.Sprintf("ctrlc: %s\n%s%s", cmp.Or(w.Headline, r.headline()), cmp.Or(w.Advice, r.Advice()), r.HowToAnswer(w))
}

func (r *Refusal) headline() string {
	shown := *r
	if r.IsFailure() || r.Ran {
		shown.Err = nil // it may name hosts and paths
	}
	switch {
	case r.Ran:
		return "withheld: " + shown.Error()
	case r.Reason != ApprovalRequired:
		return "denied: " + shown.Error()
	case r.Progress != "":
		return fmt.Sprintf("waiting for approval %s, which has %s approvals", r.Approval, r.Progress)
	}
	return "waiting for approval " + r.Approval // scripts take the id from the end of this line
}

// HowToAnswer returns the last lines of [Refusal.Message], each after a line break: any detail, the
// console's link and the commands. It is empty unless the call waits for approval.
func (r *Refusal) HowToAnswer(w Wording) (lines string) {
	if r.Reason != ApprovalRequired || r.Ran {
		return ""
	}
	if r.Err != nil { // such as why the client's user was not asked
		lines = "\nNote: " + r.Err.Error()
	}
	if r.Link != "" {
		lines += "\nA person can answer it at " + r.Link
	}
	if w.HowToApprove != nil && (!w.IsLocal || r.Progress == "") {
		lines += "\n" + w.HowToApprove(r.Approval)
	}
	return lines
}

// IsFailure reports whether the gate could not do its work, as opposed to deciding against the call.
func (r *Refusal) IsFailure() bool {
	return r.Reason == StoreUnavailable || r.Reason == SinkFailed || r.Reason == GateUnavailable
}

// Advice tells a model what to do next.
func (r *Refusal) Advice() string {
	switch {
	case r.Ran:
		return "The call ran, and its result cannot be shown. Do not repeat it; tell the user."
	case r.Hint != "":
		return "The policy needs that call first. Make it, and then try this one again. If it is still denied, tell the user."
	case r.Progress != "":
		return "Nothing ran (approval_required). " + othersMustApprove + " Tell the user. Then repeat the call with the same arguments."
	case r.IsFailure():
		return AdviceTryLater
	}
	switch r.Reason {
	case ApprovalRequired:
		return "Nothing ran (approval_required). Ask a person to approve it, and do not do so yourself. Then repeat the call with the same arguments."
	case runtime.InvalidRequest, runtime.InvalidArguments:
		return "Correct the arguments and call again."
	case runtime.TaskInvalid, runtime.TaskExpired:
		return "This task is over or unknown, so no tool will run. Ask the user to start a new one."
	case StaleBundle:
		return AdviceTryLater
	case Unauthenticated:
		return "Nothing ran. Tell the user to log in to the gate again, and do not do so yourself."
	case ApprovalRejected:
		return "A person rejected this call. Do not retry it."
	case ApprovalClosed:
		return "The request for approval closed before this call could use it. Nothing ran. Ask the user whether to call again."
	case DuplicateEffect:
		return "This has been done already, and is done only once."
	case EffectInProgress:
		return "The same thing is being done by another call. Do not repeat it."
	case AmbiguousEffect:
		return "An earlier attempt may have taken effect. A person must check and resolve it first."
	case AgentSuspended:
		return "An operator has suspended this agent, or the one that delegated to it. Stop, and tell the user."
	case BudgetExhausted:
		return "This call would pass a limit. Tell the user."
	case ProtectedFile:
		return "This call names a file that ctrlc itself uses, or could move or replace a directory that holds one. No approval lifts this. Leave those files alone; tell the user what you needed."
	case UnresolvedPath:
		return "A path in this call cannot be followed to its file. Use a path without symbolic links, or tell the user."
	}
	return AdviceDoNotRetry
}
