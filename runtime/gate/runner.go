package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Runner is the role of a caller elsewhere that runs its own calls and says how they ended, such
// as a developer's laptop. Nothing that it says gives anything back:
//
//   - A call starts when it is permitted. Its events fire then, and its result is unclassified.
//   - A failure is recorded as ambiguous, and so frees no budget and no effect key.
//   - It has one task, which it cannot choose, end or give inputs to.
//   - A fact that it gives is unknown outside the conversations that gave the same value.
//
// The log marks its outcomes as self-reported. No path of its calls is looked up on this machine.
//
// It is exported only for package httpapi, and may change in any release.
type Runner struct {
	hook  *Hook
	who   Principal
	rules RunnerRules
}

// RunnerRules are the operator's choices about a [Runner]. They must never come from the runner.
type RunnerRules struct {
	// Template is that of its task. Only if it is empty may the principal name a task.
	Template string
	// MayAsk lets its own user answer for it, as a [ClientUser] or at a hook's question.
	MayAsk bool
}

const (
	// runnerDispatcher is who the log says has started a runner's task.
	runnerDispatcher = "ctrlc serve"
	// runnerCall starts the id of a runner's call, so that it cannot report a call of a [Hook].
	runnerCall = "runner "
)

// Runner returns the role of who, which must come from a verified credential.
func (h *Host) Runner(who Principal, rules RunnerRules) *Runner {
	// This is the one role that has a say over its holder's own calls.
	hook := h.Hook(Actor{Name: cmp.Or(who.User, who.Agent), Verified: true}, HeldBy(Principal{Agent: runnerDispatcher}))
	return &Runner{hook, who, rules}
}

// RunnerCall is a call that a [Runner] wants to run.
type RunnerCall struct {
	// Action is the action's name.
	Action string `json:"action" codec:"empty"`
	// Arguments are the call's.
	Arguments map[string]any `json:"arguments,omitzero"`
	// Exception is as for [WithException].
	Exception *Exception `json:"exception,omitzero"`
	// Conversation is the runner's name for the conversation, and must not come from the model. In a task
	// that the gate keeps, a call that gives a fact needs one, and the fact is unknown in any other.
	Conversation string `json:"conversation,omitzero"`
	// DryRun asks only how the call would be answered.
	DryRun bool `json:"dry_run,omitzero"`
	// Written is as for [AsWritten].
	Written string `json:"written,omitzero"`
	// Machine is what [Machine.Describe] found. Without it, paths are decided as they are written.
	Machine *MachineReport `json:"machine,omitzero"`
	// Hook is set if the call is a [HookCall].
	Hook *RunnerHook `json:"hook,omitzero"`
}

// RunnerHook is the rest of a [HookCall].
type RunnerHook struct {
	ID       string `json:"id"`
	IsUnique bool   `json:"is_unique,omitzero"`
	Text     string `json:"text,omitzero"`
	CanAsk   bool   `json:"can_ask,omitzero"`
}

// RunnerPermit is the answer to a [RunnerCall] that is not refused.
type RunnerPermit struct {
	Proposal
	HookAnswer HookAnswer
	// ID is for [Runner.Finish]. A dry run has none.
	ID    string
	Lease time.Duration
	// Hold is as for [MustHold], and WantsResult says that a fact reads the result.
	Hold, WantsResult bool
}

// Begin decides a call and starts it, as [Hook.Before] does.
func (r *Runner) Begin(ctx context.Context, call *RunnerCall) (*RunnerPermit, error) {
	h := r.hook.host
	who, err := r.enterTask(ctx)
	if err != nil {
		return nil, err
	}
	request := runtime.Request{Action: call.Action, Arguments: call.Arguments}
	p := &proposal{who: who, exception: call.Exception, written: []byte(call.Written), isElsewhere: true, report: call.Machine}
	if r.rules.Template != "" {
		p.sharesTask, p.conversation = true, call.Conversation
	}
	if err := h.admitReport(ctx, p, request.Action); err != nil {
		return nil, err
	}
	if call.DryRun {
		p.dry = true
		if err := h.propose(ctx, p, request, nil); err != nil {
			return nil, err
		}
		return &RunnerPermit{Proposal: *p.result}, nil
	}
	own := HookCall{ID: newID("cal_"), Parts: []Part{{request, p.text}}}
	if given := call.Hook; given != nil {
		own.ID, own.IsUnique, own.Text, own.CanAsk, p.isPart = given.ID, given.IsUnique, given.Text, given.CanAsk && r.rules.MayAsk, true
	}
	permit := &RunnerPermit{ID: own.ID, Lease: h.config.Lease}
	own.ID = runnerCall + own.ID
	if err := r.hook.start(ctx, p, own, nil); err != nil {
		return nil, err
	}
	if permit.HookAnswer = p.hook.answer; p.result != nil { // a repeated call of a hook has none
		permit.Proposal, permit.WantsResult = *p.result, p.reserved.writes() != nil
		permit.Commitment, permit.Hold = Commitment{}, permit.WantsResult || p.hook.narrowed != nil
	}
	return permit, nil
}

// Finish records how one of the runner's own calls ended, and returns nil if its result may be released.
func (r *Runner) Finish(ctx context.Context, id string, outcome Outcome, result any) error {
	if outcome == Failed { // only the runner says so
		outcome = Ambiguous
	}
	return r.hook.After(ctx, r.who, runnerCall+id, outcome, result)
}

// Decline is [Gate.Decline]. The reason is the runner's text, so the log takes it only if it has the form of a code.
func (r *Runner) Decline(ctx context.Context, action, reason string) error {
	if !isCode(reason) {
		reason = runtime.InvalidRequest
	}
	return r.hook.host.Gate().Decline(ctx, r.who, action, &Refusal{Reason: reason})
}

func isCode(text string) bool {
	for _, r := range text {
		if r != '_' && (r < 'a' || r > 'z') {
			return false
		}
	}
	return text != "" && len(text) <= 64
}

// OffersUntil is [Gate.OffersUntil] in the runner's task.
func (r *Runner) OffersUntil(ctx context.Context, actions []string) ([]string, time.Time, error) {
	who, err := r.enterTask(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	return r.hook.host.Gate().OffersUntil(ctx, who, actions)
}

// ClientUser returns the role of the runner's own user, if its rules allow that.
func (r *Runner) ClientUser(ctx context.Context) (*ClientUser, error) {
	if !r.rules.MayAsk {
		return nil, refuse(NotAnApprover, "the gate takes no answers from the caller's own client")
	}
	who, err := r.enterTask(ctx)
	if err != nil {
		return nil, err
	}
	return r.hook.host.ClientUser(who), nil
}
