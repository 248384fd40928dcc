package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// Hook decides for a client that runs its own tools. The client tells of each call before
// it runs, and perhaps afterwards, each time through a new process.
type Hook struct{ role }

// Hook returns the role for such a client. The actor is the client, and not its agent.
func (h *Host) Hook(actor Actor, options ...RoleOption) *Hook {
	return &Hook{h.role(actor, options)}
}

// HookCall is a call that a client is about to run.
type HookCall struct {
	// ID is what the client calls it, which [Hook.After] is given again.
	ID string
	// Conversation is the client's id for it. Only a gate on a server uses it, as [RunnerCall.Conversation].
	Conversation string
	// IsUnique says that no other call has the ID, so that hearing of it twice is one call.
	IsUnique bool
	// Text is the whole call. An approver is shown it, and an approval is good for no other.
	Text string
	// Parts are what it does. There must be at least one.
	Parts []Part
	// CanAsk says that the client can put the call to its user.
	CanAsk bool
	// PartsUnder, if not nil, returns the parts that the call has under a candidate; see [Host.SetShadow].
	PartsUnder func(*lang.Program) []Part
}

// HookAnswer is the answer to a call that is not refused.
type HookAnswer struct {
	// Ask says that the client must put the call to its user.
	Ask bool
	// Observing says that the call is only observed, so that this is no permission.
	Observing bool
	// Part has the strictest verdict, and Decision is its decision.
	Part     Part
	Decision runtime.Decision
}

// repeatWindow is how long after a call a second copy of the same hook may still tell of it.
const repeatWindow = 10 * time.Second

// Before decides a call's parts as [WithParts] does, and starts the call. Its events fire at
// once, and its result counts as unclassified, because the client may never report it.
//
// A call that needs approval is left to the client's user if the client can ask, no part names
// approvers or needs other people, and nobody has answered already.
// Otherwise it is refused as [ApprovalRequired].
func (k *Hook) Before(ctx context.Context, who Principal, call HookCall, options ...Option) (HookAnswer, error) {
	if len(call.Parts) == 0 {
		return HookAnswer{}, errNoParts()
	}
	p := &proposal{who: who, isPart: true, text: call.Parts[0].Text}
	if err := k.start(ctx, p, call, append([]Option{WithParts(call.Parts[1:]...)}, options...)); err != nil {
		return HookAnswer{}, err
	}
	return p.hook.answer, nil
}

func errNoParts() *Refusal { return refuse(runtime.InvalidRequest, "the call has no parts") }

// start proposes the call's first part, with the others that p has.
func (k *Hook) start(ctx context.Context, p *proposal, call HookCall, options []Option) error {
	if refusal := cmp.Or(k.check(), k.checkNotOwn(p.who.Agent)); refusal != nil {
		return refusal
	}
	p.redeem, p.hook = true, &hookCall{HookCall: call, client: &k.actor}
	defer p.unlockDisk(k.host)
	err := k.host.propose(ctx, p, call.Parts[0].Request, options)
	if err == nil && p.hook.narrowed != nil {
		err = k.host.collectAcks(ctx, p.hook.narrowed, p.hook.fired)
	}
	// A runner that repeats the call may have been permitted meanwhile, and so gets nothing back.
	if err != nil && p.reserved != nil && (!p.isElsewhere || !p.hook.mayRepeat) {
		k.host.abandon(ctx, p.reserved, err)
	}
	return err
}

// After records how the latest running call with an id ended. If that call had one part,
// facts are taken from the result. It refuses as [NotExecuting] if there is no such call.
func (k *Hook) After(ctx context.Context, who Principal, id string, outcome Outcome, result any) error {
	if outcome.String() == "" {
		return errNoOutcome()
	} else if refusal := k.checkNotOwn(who.Agent); refusal != nil {
		return refusal
	}
	var r *record
	err := k.view(ctx, func(t *txn) *Refusal {
		if r = t.Commitments.RunningFor(t.clientKey(who, id)); r == nil {
			return refuse(NotExecuting, "no call with that id is running")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return k.host.report(ctx, r, outcome, result, &k.actor)
}

func (t *txn) clientKey(who Principal, id string) string {
	return shorten(t.digest("client call", toJSON(&[]string{who.Agent, who.User, id})))
}

// hookCall is a [HookCall] on its way through the gate.
type hookCall struct {
	HookCall
	client *Actor

	answer   HookAnswer
	narrowed *Task
	fired    []string
	// firedBefore are the events that the task had fired before this call.
	firedBefore []string
	// mayRepeat says that the call's permit is given again to a second copy of it.
	mayRepeat bool
}

// hookRecord is what the store keeps of a hook's call, to know it again.
type hookRecord struct {
	// Parts is empty if the call may not be repeated.
	Parts string `json:"parts,omitzero"`
	Asked bool   `json:"asked,omitzero"`
	// SelfRun says that a [Runner] made it.
	SelfRun  bool `json:"self_run,omitzero"`
	Observed bool `json:"observed,omitzero"`
}

// isRepeat answers a call that has only just been permitted. A client that loads another
// client's settings too runs the hook twice.
func (a *attempt) isRepeat() bool {
	if a.hook == nil {
		return false
	}
	a.hook.answer, a.hook.narrowed = HookAnswer{Observing: a.policy.observes(), Part: a.hook.Parts[0]}, nil
	if !a.hook.IsUnique {
		return false
	}
	r := a.Commitments.RunningFor(a.clientKey(a.who, a.hook.ID))
	if r == nil || r.Hook == nil || r.Hook.Parts != a.callDigest() || r.Bundle != a.policy.Digest() || a.now.Sub(r.CreatedAt) > repeatWindow {
		return false
	}
	if r.Hook.Asked && !a.hook.CanAsk {
		return false
	}
	a.hook.answer.Observing = a.hook.answer.Observing || r.Hook.Observed
	if a.hook.answer.Ask, a.hook.answer.Decision.Verdict = r.Hook.Asked, runtime.Allow; r.Hook.Asked {
		a.hook.answer.Decision.Verdict = runtime.Approve
	}
	return true
}

// callDigest stands for a hook's call as the client gave it.
func (a *attempt) callDigest() string {
	texts := []string{a.who.Task, a.hook.Text, a.call.text}
	for _, m := range a.members {
		texts = append(texts, m.call.text)
	}
	return shorten(a.digest("hook call", toJSON(&texts)))
}

// askInClient leaves a request for approval to the client's user, if that is allowed.
func (a *attempt) askInClient(request *Approval) bool {
	if a.hook == nil || !a.hook.CanAsk || !request.mayBeAnsweredInClient() {
		return false
	}
	a.hook.answer.Ask = true
	e := a.event
	e.Type, e.Reason, e.Grant, e.By = audit.ApprovalRequested, a.decision.Reason, a.decision.Grant, a.hook.client
	a.log(a.withShadow(e, runtime.Approve))
	return true
}

// startInClient narrows the task for a call that is about to be stored as running.
func (a *attempt) startInClient(r *record) {
	r.Hook = &hookRecord{Asked: a.hook.answer.Ask, SelfRun: a.isElsewhere, Observed: a.observing}
	a.hook.answer.Observing, a.hook.mayRepeat = a.observing, a.hook.IsUnique
	a.hook.answer.Part, a.hook.answer.Decision = Part{a.decider.call.request, a.decider.text}, a.decision
	if a.noteCall(r); r.mayNarrow() {
		a.hook.firedBefore = slices.Clone(a.task.Fired)
		a.narrowByResult(a.task, r, labelling{unclassified: r.Classify})
		a.hook.narrowed, a.hook.fired, r.Classify = a.task, r.Fires, false
		if slices.ContainsFunc(a.task.Awaiting, func(owed Acknowledgement) bool { return slices.Contains(r.Fires, owed.Event) }) {
			a.hook.mayRepeat = false // it may yet be refused, and a repeat would not wait
		}
		if a.isPart {
			r.Fires = nil
		} else { // its runner holds the result, which is withheld if the task is over by then
			r.Fired = slices.Clone(r.Fires)
		}
	}
	if a.hook.mayRepeat {
		r.Hook.Parts = a.callDigest()
	}
}

func (a *Approval) mayBeAnsweredInClient() bool { return a.Approvers == nil && a.Required == 0 }
