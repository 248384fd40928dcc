package gate

import (
	"cmp"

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
	waiver   *Exception
	approval *Approval
	effect   string // the digest of the key to reserve, if any
	charges  []*charge
}

func (a *attempt) run() *Refusal {
	a.event = audit.Event{Subject: a.who.subject(), Claims: a.who.evidence(), Action: loggable(a.policy.Program(), a.action), Bundle: a.policy.Digest()}
	if refusal := cmp.Or(a.who.check(a.now), a.checkSerial(a.policy), a.malformed); refusal != nil {
		return a.deny(refusal)
	}
	a.event.Operation = a.digest("operation", a.call.text)
	a.event.Resource, a.event.Effect = a.digest("resource", a.call.operation.Resource), a.digest("effect", a.call.effect)

	refusal := a.decide()
	if refusal == errNeedsAnalysis {
		return refusal
	}
	if a.policy.observes() && !isRefusedEvenWhenObserving(refusal) {
		return a.observe(refusal)
	}
	if refusal == nil {
		refusal = a.checkEffect()
	}
	if refusal == nil {
		if refusal = a.checkBudgets(a.decision.Charges); refusal == errBacklog {
			return refusal
		}
	}
	if refusal == nil && a.decision.Verdict == runtime.Approve {
		if refusal = a.checkApproval(); refusal != nil && refusal.Reason == ApprovalRequired {
			return refusal
		}
	}
	if refusal != nil {
		return a.deny(refusal)
	}
	return a.permit(a.decision.Fires.Names(), nil)
}

func isRefusedEvenWhenObserving(r *Refusal) bool {
	return r != nil && (r.Reason == runtime.InvalidRequest || r.Reason == runtime.AuthorityEscalation && r.Dimension != "")
}

func (a *attempt) deny(refusal *Refusal) *Refusal {
	if !a.dry {
		e := a.event
		e.Type, e.Reason, e.Grant, e.Budget, e.Approval = audit.Denial, refusal.Reason, refusal.Grant, refusal.Budget, refusal.Approval
		a.log(e)
	}
	return refusal
}

// readContext makes the evaluator's context from the store, but for its authority.
func (a *attempt) readContext() {
	a.context = runtime.Context{
		Principal:   runtime.Principal{Agent: a.who.Agent, User: a.who.User},
		Environment: a.policy.environment, Now: a.now, Resource: a.resource, Verdicts: a.verdicts, ChargesBudgets: true,
	}
	if a.who.Task != "" {
		a.enterTask()
	}
}

func (a *attempt) decide() *Refusal {
	a.readContext()
	d, held := a.decideWithDelegations()
	if d.Reason == runtime.InvariantAmbiguous && a.verdicts == nil && a.host.config.Analyzers != nil {
		return errNeedsAnalysis
	}
	if d.Reason == runtime.InvariantViolated && a.exception != nil {
		if refusal := a.checkException(); refusal != nil {
			refusal.Invariant = d.Invariant
			return refusal
		}
		a.waiver, a.context.Waived = a.exception, a.exception.Invariants
		d = a.policy.Decide(a.call.request, a.context)
	}
	a.decision = d
	for link := held[d.Grant]; link != nil && len(a.chain) < len(held); link = held[link.Parent] {
		a.chain = append(a.chain, link)
	}
	if d.Verdict == runtime.Deny {
		return refusalOf(&d)
	}
	return nil
}

// observe lets the call run, and records what enforcing would have done. It spends
// no authorization, and charges only what enforcing would have.
func (a *attempt) observe(refusal *Refusal) *Refusal {
	a.waiver = nil
	duplicate := a.checkEffect()
	if refusal = cmp.Or(refusal, duplicate); refusal == nil {
		if refusal = a.checkBudgets(a.decision.Charges); refusal == errBacklog {
			return refusal
		}
	}
	wouldHave := &audit.WouldHave{Decision: a.decision.Verdict, Reason: a.decision.Reason}
	if refusal != nil {
		wouldHave, a.charges = &audit.WouldHave{Decision: runtime.Deny, Reason: refusal.Reason}, nil
	}
	quiet := a.context
	quiet.ChargesBudgets = false
	entailed, denial := a.policy.Entails(a.call.request, quiet)
	if denial != nil {
		return a.deny(refusalOf(denial))
	}
	return a.permit(entailed.Fires.Names(), wouldHave)
}
