package gate

import (
	"context"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// maxParts bounds the decisions that one call takes while the store is locked.
const maxParts = 10_000

// maxPartsText bounds the texts of all parts together. Each file that a command names repeats the
// command's text in digests, approvals and reports, so their size grows as its square.
const maxPartsText = 16 << 20

// Part is one of several things that a call does, such as a command in a script.
type Part struct {
	Request runtime.Request
	// Text is what the agent wrote for it. Parts with the same text are one step of the call.
	Text string
}

// WithParts decides more requests together with the call's own. The call gets the strictest
// verdict and needs at most one approval. It fires the events, pays the budgets and writes
// the facts of them all, or of none. [Refusal.Part] says which part refused it.
func WithParts(parts ...Part) Option {
	return func(p *proposal) { p.givenParts = append(p.givenParts, parts...) }
}

// ApprovalPart is a part of a call that needs approval.
type ApprovalPart struct {
	// Action is the action's name.
	Action string `json:"action"`
	// Arguments come from the agent's text, so escape them for display.
	Arguments map[string]any `json:"arguments"`
	// Text is what the agent wrote for this part.
	Text string `json:"text,omitzero"`
	// Reason is the rule that asks for approval.
	Reason string `json:"reason"`
	// Rule says when that rule applies.
	Rule string `json:"rule,omitzero"`
}

// prepareParts does for each part what [Host.prepare] does for the call.
func (h *Host) prepareParts(ctx context.Context, p *proposal, parts []Part) error {
	p.parts, p.partsText = nil, 0
	if err := h.addParts(ctx, p, parts); err != nil {
		return err
	}
	if p.recorded != nil && len(p.recorded.Parts) > 0 { // its scripts were read where it ran
		return nil
	}
	// The gate promises the evaluator to read every script, in a part as in the call itself.
	for _, q := range append([]*proposal{p}, p.parts...) {
		if q.malformed == nil && p.malformed == nil {
			var commands []Part
			commands, q.malformed = q.shellParts()
			if err := h.addParts(ctx, p, commands); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Host) addParts(ctx context.Context, p *proposal, parts []Part) error {
	if len(p.parts)+len(parts) > maxParts {
		p.malformed = refuse(runtime.InvalidRequest, "the call has more than %d parts", maxParts)
		return nil
	}
	for _, part := range parts {
		p.partsText += len(part.Text)
	}
	if p.partsText > maxPartsText {
		p.malformed = refuse(runtime.InvalidRequest, "the call's parts have more than %d MiB of text; name fewer files in one command", maxPartsText>>20)
		return nil
	}
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		q := &proposal{
			who: p.who, facts: p.facts, dry: p.dry, policy: p.policy, text: part.Text,
			isLocal: p.isLocal, dirs: p.dirs, disk: p.disk,
			isElsewhere: p.isElsewhere, report: p.report, position: len(p.parts) + 1,
		}
		if err := h.prepare(ctx, q, part.Request); err != nil {
			return err
		}
		p.parts = append(p.parts, q)
	}
	return nil
}

// checkParts is [attempt.checkRequest] for each part.
func (a *attempt) checkParts() *Refusal {
	for _, p := range a.parts {
		m := &attempt{txn: a.txn, proposal: p, action: p.requested, event: a.who.callEvent(a.policy, p.requested), whole: a}
		if refusal := m.checkRequest(); refusal != nil {
			return a.refusedBy(m, refusal)
		}
		a.members = append(a.members, m)
	}
	return nil
}

// refusedBy makes the log and the refusal name a part.
func (a *attempt) refusedBy(m *attempt, refusal *Refusal) *Refusal {
	if refusal == errNeedsAnalysis {
		a.unanalyzed = m.proposal
		return refusal
	}
	if !a.goesOnAfterRefusal() || a.isPart { // otherwise the call runs, and its commitment must name its own operation
		a.nameInLog(m)
	}
	named := *refusal
	named.Part = &Part{runtime.Request{Action: m.action}, m.text}
	if m.call != nil {
		named.Part.Request = m.call.request
	}
	return &named
}

func (a *attempt) nameInLog(m *attempt) {
	a.event.Action, a.event.Undeclared, a.event.Operation, a.event.Resource = m.event.Action, m.event.Undeclared, m.event.Operation, m.event.Resource
}

// steps returns the call's own request and its parts.
func (a *attempt) steps() []*attempt { return append([]*attempt{a}, a.members...) }

// decideParts decides the parts, given the refusal of the call's own request, and keeps the
// strictest verdict.
func (a *attempt) decideParts(refusal *Refusal) *Refusal {
	if a.isPart && refusal != nil {
		refusal = a.refusedBy(a, refusal)
	}
	for _, m := range a.members {
		if refusal != nil && !a.goesOnAfterRefusal() {
			return refusal
		}
		if a.facts != nil {
			m.facts = &callFacts{Reader: a.facts.Reader, task: a.facts.task}
		}
		if own := m.decideReadings(); own == errNeedsAnalysis || own != nil && refusal == nil {
			if refusal = a.refusedBy(m, own); own == errNeedsAnalysis {
				return refusal
			}
		}
	}
	if refusal == nil && a.members != nil {
		refusal = a.decideAfterOtherSteps()
	}
	a.ownDecision, a.decider = a.decision, a
	for _, m := range a.members {
		a.fires = append(a.fires, m.fires...)
		if refusal == nil && m.decision.Verdict.StricterThan(a.decision.Verdict) {
			a.decision.Verdict, a.decision.Reason, a.decision.Event, a.decider = m.decision.Verdict, m.decision.Reason, m.decision.Event, m
		}
	}
	if a.isPart && refusal == nil {
		a.nameInLog(a.decider)
	}
	return refusal
}

// decideAfterOtherSteps decides each part again, as if the call's other steps had fired their
// events and claimed their facts. Otherwise one script could do what two calls could not.
func (a *attempt) decideAfterOtherSteps() *Refusal {
	if a.task == nil {
		return nil
	}
	var texts []string
	byText := map[string][]*attempt{}
	for _, m := range a.steps() {
		if m.whole != nil || m.isPart { // the call's own request is a step only if it is one of the parts
			if byText[m.text] == nil {
				texts = append(texts, m.text)
			}
			byText[m.text] = append(byText[m.text], m)
		}
	}
	if len(texts) < 2 {
		return nil
	}
	others := a.newForecast()
	defer others.release()
	for _, text := range texts {
		if refusal := others.add(text, byText[text]); refusal != nil {
			return refusal
		}
	}
	for _, text := range texts {
		if refusal := others.decideWithout(text, byText[text]); refusal != nil {
			return refusal
		}
	}
	return nil
}

// needingApproval returns the steps whose own verdict is to ask.
func (a *attempt) needingApproval() []*attempt {
	return slices.DeleteFunc(a.steps(), func(m *attempt) bool { return m.own().Verdict != runtime.Approve })
}

// own returns a step's decision without those of its parts.
func (a *attempt) own() *runtime.Decision {
	if a.decider != nil {
		return &a.ownDecision
	}
	return &a.decision
}

// approvers returns who may answer for every step that asks. It is nil if none names anyone.
func (a *attempt) approvers() (all []string, _ *Refusal) {
	for _, m := range a.needingApproval() {
		switch named := a.policy.Program().Action(m.action).Approvers; {
		case all == nil:
			all = named
		case named != nil && !slices.Equal(all, named):
			if all = lang.Set(append(coveredBy(all, named), coveredBy(named, all)...)); len(all) == 0 {
				return nil, a.refusedBy(m, refuse(NotAnApprover, "nobody may approve all the parts of this call; make a call for each"))
			}
		}
	}
	return all, nil
}

func coveredBy(patterns, others []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return !pattern.Subjects.Covers(others, p) })
}

// partsDigest stands for all the parts and where their paths lead. It is empty for a plain call.
func (a *attempt) partsDigest() string {
	if a.members == nil && a.hook == nil {
		return ""
	}
	var text []byte
	if a.hook != nil {
		text = append(value.AppendString(text, a.hook.Text), a.call.text...)
	}
	for _, m := range a.members {
		text = append(append(value.AppendString(text, m.text), m.call.text...), toJSON(&m.links)...)
	}
	return a.digest("parts", string(text))
}

// describeParts tells the approver what the call is, and which of its parts ask.
func (a *attempt) describeParts(request *Approval) {
	if request.PartsDigest == "" {
		return
	}
	for _, m := range a.needingApproval() {
		if m != a || a.isPart {
			arguments, _ := m.call.operation.Arguments.Interface().(map[string]any)
			request.Parts = append(request.Parts, ApprovalPart{m.action, arguments, m.text, m.own().Reason, m.describeRule(m.own().Reason)})
		}
	}
	if request.Parts != nil {
		request.Rule = "" // the reason may be a part's, and each part has its own
	}
	if a.hook != nil {
		request.Call = a.hook.Text
	}
	if a.isPart {
		first := request.Parts[0]
		request.Action, request.Arguments, request.Resource = first.Action, first.Arguments, a.decider.call.operation.Resource
	}
}

// takePartsEffect makes a part's effect key the call's. A call holds only one.
func (a *attempt) takePartsEffect() *Refusal {
	a.effectKey, a.effectAction = a.call.effect, a.action
	for _, m := range a.members {
		if m.event.Effect != "" && a.effectKey != "" {
			return a.refusedBy(m, refuse(DuplicateEffect, "two parts of the call have effect keys; make a call for each"))
		}
		if m.event.Effect != "" {
			a.event.Effect, a.effectKey, a.effectAction = m.event.Effect, m.call.effect, m.action
		}
	}
	return nil
}
