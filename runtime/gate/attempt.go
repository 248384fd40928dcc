package gate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// attempt is a proposal inside one transaction. It only reads until it knows that
// everything can be reserved.
type attempt struct {
	*txn
	*proposal
	action string

	event    audit.Event // what every event about this call says
	context  runtime.Context
	decision runtime.Decision
	task     *Task
	chain    []*Delegation // from the one that admitted the call up to its root
	fires    []string
	facts    *callFacts // nil if the policy has none
	waiver   *Exception
	waived   []string // the violated invariants that the waiver lifts
	approval *Approval
	effect   string // the digest of the key to reserve, if any
	charges  []*charge

	observing    bool // see [attempt.isObserved]
	effectKey    string
	effectAction string
	lapsedPermit int64            // that of the call whose lapsed key this one takes
	members      []*attempt       // one for each part
	whole        *attempt         // of a part, the call that it belongs to
	decider      *attempt         // the step with the strictest verdict
	ownDecision  runtime.Decision // before those of the parts were added

	keptBy *policy // in a shadow's trial, the policy in force, which the state is kept for

	otherRequests []runtime.Request   // the call with its paths resolved
	links         map[string][]string // what each of those paths was resolved to
}

// callEvent returns the fields that all the events about a call share.
func (p Principal) callEvent(policy *policy, action string) audit.Event {
	e := audit.Event{Subject: p.subject(), Claims: p.loggedClaims(), Action: action, Bundle: policy.Digest()}
	if policy.Program().Action(action) == nil {
		e.Action, e.Undeclared = "", escapeName(action)
	}
	return e
}

// escapeName makes an agent's text short and safe to show.
func escapeName(name string) string {
	const longest = 128
	if len(name) > longest {
		name = name[:longest] + "..."
	}
	quoted := strconv.QuoteToASCII(name)
	return quoted[1 : len(quoted)-1]
}

// run decides a call, and reserves or logs what follows from that.
func (a *attempt) run() *Refusal {
	refusal := a.check()
	switch {
	case refusal == errRepeat:
		return nil
	case refusal == errNeedsAnalysis, refusal == errBacklog:
		return refusal
	case a.runsAnyway(refusal):
		return a.observe(refusal)
	case refusal == nil:
		refusal = a.checkApproval()
	}
	switch {
	case refusal == nil:
		a.noteAnswer(nil)
		return a.permit(nil)
	case refusal == errBacklog, refusal.Reason == ApprovalRequired: // neither is a denial
		return refusal
	}
	return a.deny(refusal)
}

// check takes a call through the checks that come before its approval, in the order that their
// refusals are documented. A shadow's trial takes the same ones. An observed call stops once it is decided.
func (a *attempt) check() *Refusal {
	a.event = a.who.callEvent(a.policy, a.action)
	if refusal := a.checkRequest(); refusal != nil && a.isPart {
		return a.refusedBy(a, refusal)
	} else if refusal != nil {
		return refusal
	}
	if refusal := a.checkParts(); refusal != nil {
		return refusal
	}
	if a.isRepeat() {
		return errRepeat
	}
	if refusal := a.loadTask(); refusal != nil {
		return refusal
	}
	a.observing = a.isObserved()
	refusal := a.decideAll()
	if refusal == errNeedsAnalysis || refusal == errBacklog {
		return refusal
	}
	a.addDefaults()
	if refusal != nil || a.observing {
		return refusal
	}
	if refusal := a.findWrites(); refusal != nil {
		return refusal
	}
	if refusal := a.checkKept(); refusal != nil {
		return refusal
	}
	if refusal := a.checkEffect(); refusal != nil {
		return refusal
	}
	return a.checkBudgets()
}

// decideAll has the evaluator decide each reading of the call and of its parts.
func (a *attempt) decideAll() *Refusal {
	refusal := a.decideReadings()
	if refusal != errNeedsAnalysis {
		refusal = a.decideParts(refusal)
	}
	return refusal
}

// checkRequest makes the checks that come before the policy's. They hold in observe mode too:
// an agent that could name a protected file there could rewrite what will be enforced.
func (a *attempt) checkRequest() *Refusal {
	if a.malformed != nil && a.malformed.Reason == runtime.InvalidRequest { // the evaluator also reports this first
		return a.malformed
	}
	if refusal := cmp.Or(a.who.check(a.now), a.checkNotSuspended(a.who.Agent), a.checkSerial(a.policy), a.malformed); refusal != nil {
		return refusal
	}
	a.noteAgent(a.who.Agent)
	a.event.Operation = a.digest("operation", a.call.text)
	a.event.Resource, a.event.Effect = a.digest("resource", a.call.operation.Resource), a.digest("effect", a.call.effect)
	return a.paths.protected
}

// runsAnyway reports whether observe mode lets the call run, given what [attempt.check] returned.
func (a *attempt) runsAnyway(r *Refusal) bool {
	isAlwaysRefused := r != nil && (r.Reason == runtime.InvalidRequest || r.Reason == AgentSuspended || r.Reason == runtime.AuthorityEscalation && r.Dimension != "")
	return a.observing && !isAlwaysRefused
}

func (a *attempt) deny(refusal *Refusal) *Refusal {
	if a.noteAnswer(refusal); !a.dry {
		a.noteCause(refusal)
		e := a.event
		e.Type, e.Reason, e.Grant, e.Approval = audit.Denial, refusal.Reason, refusal.Grant, refusal.Approval
		a.log(a.withShadow(e, runtime.Deny))
	}
	return refusal
}

// noteCause names, in the call's event, the part of the policy that refuses it.
func (a *attempt) noteCause(r *Refusal) {
	a.event.Invariant, a.event.Budget, a.event.Ancestor, a.event.Dimension = r.Invariant, r.Budget, r.Ancestor, r.Dimension
}

// readContext makes the evaluator's context from the store. [attempt.supply] adds the delegations.
func (a *attempt) readContext() {
	a.context = runtime.Context{
		Principal:   runtime.Principal{Agent: a.who.Agent, User: a.who.User},
		Environment: a.policy.environment, Now: a.now, Resource: a.resource, Verdicts: a.verdicts, ChargesBudgets: true, DecidesShell: true,
	}
	if a.who.Task != "" {
		a.enterTask()
	}
	a.openFacts()
}

func (a *attempt) decide() *Refusal {
	a.readContext()
	if a.isLate != nil && a.isLate() {
		return &Refusal{Reason: StoreUnavailable}
	}
	if refusal := a.checkOwnTask(); refusal != nil {
		return refusal
	}
	d, held := a.decideWithDelegations()
	if d.Reason == runtime.InvariantAmbiguous && a.verdicts == nil && a.host.config.Analyzers != nil {
		return errNeedsAnalysis
	}
	if d.Reason == runtime.InvariantViolated && a.exception != nil {
		if refusal := a.checkException(); refusal != nil {
			refusal.Invariant = d.Invariant
			return refusal
		}
		// They are waived one at a time, so that the log names only those that the call violates.
		for d.Reason == runtime.InvariantViolated && slices.Contains(a.exception.Invariants, d.Invariant) && !slices.Contains(a.waived, d.Invariant) {
			a.waiver, a.waived = a.exception, append(a.waived, d.Invariant)
			a.context.Waived = a.waived
			d = a.policy.Decide(a.call.request, a.context)
		}
	}
	a.decision, a.fires = d, d.Fires.Names()
	a.chain = chainFrom(d.Grant, held)
	if d.Verdict == runtime.Deny {
		return a.blameSuspension(a.policy.refusalOf(&d, a.action, a.call.completed))
	}
	return a.decideEdits()
}

// observe lets the call run, and records what enforcing would have done. It spends
// no authorization, and charges only what enforcing would have.
func (a *attempt) observe(refusal *Refusal) *Refusal {
	if refusal := a.findWrites(); refusal == errBacklog {
		return refusal
	} else if refusal != nil {
		return a.deny(refusal)
	}
	a.waiver = nil
	duplicate := a.checkEffect() // even a refused call runs, so it takes its key if that is free
	if refusal = cmp.Or(refusal, duplicate); refusal == nil {
		refusal = a.checkBudgets()
	}
	if refusal == errBacklog {
		return refusal
	}
	a.noteAnswer(refusal)
	wouldHave := &audit.WouldHave{Decision: a.decision.Verdict, Reason: a.decision.Reason}
	if refusal != nil {
		wouldHave, a.charges = &audit.WouldHave{Decision: runtime.Deny, Reason: refusal.Reason}, nil
		a.noteCause(refusal)
	}
	// A denial may have come before the events were worked out, and the task must still narrow.
	for _, m := range a.steps() {
		uncharged := m.context
		uncharged.ChargesBudgets = false
		for _, request := range append(m.otherRequests, m.call.request) {
			entailed, denial := a.policy.Entails(request, uncharged)
			if denial != nil {
				return a.deny(refusalOf(denial))
			}
			a.fires = slices.Concat(a.fires, entailed.Fires.Names(), m.firedInEdits(request, uncharged))
		}
	}
	return a.permit(wouldHave)
}
