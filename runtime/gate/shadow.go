package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// SetShadow makes a bundle the candidate. Each call is then also decided under it, on a snapshot,
// and the call's event says so if the answer is another or cannot be known. The candidate changes
// no answer and no state. Nil stands for a bundle that could not be read, which each event then says.
//
// The gate gives up on the candidate once it has kept a call waiting for timeout, or for a quarter
// of the time that the call's context has left.
func (h *Host) SetShadow(b *bundle.Bundle, timeout time.Duration) {
	c := &candidate{timeout: timeout}
	if b != nil {
		if ev, err := runtime.New(b); err == nil {
			c.policy = &policy{
				Bundle: b, Evaluator: ev, isCandidate: true,
				environment: cmp.Or(h.config.Environment, b.Program().DefaultEnvironment()), factsDigest: b.Program().TaskFactsDigest(),
			}
		}
	}
	h.candidate.Store(c)
}

// candidate is a policy that is tried beside the one in force.
type candidate struct {
	*policy // nil if the bundle could not be read
	timeout time.Duration
}

// trial is what a policy would do with a call. A call that is only observed counts as allowed.
type trial struct {
	verdict runtime.Verdict
	reason  string
	unknown string // if set, why there is no verdict
}

// shadow is a call's trial under the candidate, and on the same snapshot under the policy in force.
type shadow struct {
	digest          string
	inForce         *policy
	real, candidate trial
}

// tryCandidate runs before the call takes any lock, and before it has changed what the candidate reads.
func (h *Host) tryCandidate(ctx context.Context, given proposal, inForce *policy, request runtime.Request) *shadow {
	candidate := h.candidate.Load()
	switch {
	case candidate == nil || given.dry:
		return nil
	case candidate.policy == nil:
		return &shadow{inForce: inForce, candidate: trial{unknown: "unreadable"}}
	case candidate.Digest() == inForce.Digest():
		return nil
	}
	limit := candidate.timeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/4)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	s := &shadow{digest: candidate.Digest(), inForce: inForce}
	_, err := recovering(func() (struct{}, error) { return struct{}{}, s.try(ctx, h, given, candidate.policy, request) })
	if err != nil || ctx.Err() != nil {
		s.candidate = trial{unknown: "failed"}
	}
	return s
}

func (s *shadow) try(ctx context.Context, h *Host, given proposal, candidate *policy, request runtime.Request) error {
	hook := given.hook
	given.dry, given.redeem, given.hook = true, false, nil
	enforced, other, otherRequest := given, given, request
	enforced.policy, other.policy = s.inForce, candidate
	if hook != nil && hook.PartsUnder != nil {
		parts := hook.PartsUnder(candidate.Program())
		otherRequest, other.text, other.givenParts = parts[0].Request, parts[0].Text, parts[1:]
	}
	if err := h.prepareWhole(ctx, &enforced, request); err != nil {
		return err
	}
	if s.candidate.unknown = enforced.missingInput(candidate, hook); s.candidate.unknown != "" {
		return nil
	}
	if other.report != nil {
		other.report = new(*other.report)
		other.report.Bundle = candidate.Digest()
	}
	if err := h.prepareWhole(ctx, &other, otherRequest); err != nil {
		return err
	}
	return h.view(ctx, func(t *txn) *Refusal {
		t.isLate = func() bool { return ctx.Err() != nil }
		s.real = (&attempt{txn: t, proposal: new(enforced), action: request.Action}).try(s.inForce)
		s.candidate = (&attempt{txn: t, proposal: new(other), action: otherRequest.Action}).try(s.inForce)
		return nil
	})
}

// try checks a call on the state that the policy in force has kept.
func (a *attempt) try(inForce *policy) trial {
	if a.hasOverdue() {
		return trial{unknown: "state"}
	}
	a.keptBy = inForce
	switch refusal := a.check(); {
	case refusal == errNeedsAnalysis:
		return trial{unknown: "analyzer"}
	case a.runsAnyway(refusal):
		return trial{verdict: runtime.Allow, reason: lang.Observe.String()}
	case a.readsUnkeptFact(inForce):
		return trial{unknown: "facts"}
	case refusal == errBacklog:
		return trial{unknown: "state"}
	case refusal == errUnkeptTask, refusal == errUnkeptEffect, refusal == errUnkeptBudget:
		return trial{unknown: refusal.Reason}
	case refusal != nil:
		return trial{reason: refusal.Reason}
	}
	return trial{verdict: a.decision.Verdict, reason: a.decision.Reason}
}

// withShadow adds the candidate's answer to the event of a decision, unless it is the same.
func (a *attempt) withShadow(e audit.Event, enforced runtime.Verdict) audit.Event {
	s := a.shadow
	// A call that has waited for a person was compared when it first asked.
	if s == nil || a.approval != nil || e.Type == audit.Denial && e.Approval != "" || e.Type == audit.Permit && a.hook != nil && a.hook.answer.Ask {
		return e
	}
	answer := s.candidate
	if answer.unknown == "" && (s.inForce.Digest() != a.policy.Digest() || s.real.unknown == "" && s.real.verdict != enforced) {
		answer.unknown = "state" // another call or a reload came between the snapshot and the decision
	}
	if answer.unknown != "" {
		e.Shadow = &audit.Shadow{Bundle: s.digest, Enforced: enforced, Reason: answer.unknown}
	} else if answer.verdict != enforced {
		e.Shadow = &audit.Shadow{Bundle: s.digest, Enforced: enforced, Decision: &answer.verdict, Reason: answer.reason}
	}
	return e
}
