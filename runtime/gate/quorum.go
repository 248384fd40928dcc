package gate

import (
	"fmt"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
)

func (a *Approval) setProgress() { a.Progress = fmt.Sprintf("%d of %d", len(a.ApprovedBy), a.Required) }

func (a *Approval) waiting() *Refusal {
	return &Refusal{Reason: ApprovalRequired, Approval: a.ID, Progress: a.Progress}
}

// setQuorum gives a request the highest quorum of the steps that ask, and says who cannot be part of it.
func (a *attempt) setQuorum(request *Approval) *Refusal {
	for _, m := range a.needingApproval() {
		request.Required = max(request.Required, a.policy.Program().Action(m.action).Quorum())
	}
	if request.Required == 0 {
		return nil
	}
	if a.who.User == "" { // the requester is unknown, and of two approvers at least one is someone else
		request.Required = max(request.Required, 2)
	}
	request.setProgress()
	names := []string{a.who.Agent, a.who.User}
	for _, m := range a.steps() {
		for _, link := range m.chain {
			names = append(names, link.By.Agent, link.By.User)
		}
	}
	request.Requesters = lang.Set(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
	if !lang.CanApprove(request.Approvers, request.Required, request.Requesters) {
		return refuse(NotAnApprover, "this call needs %d of %q to approve it, and its requesters %q do not count", request.Required, request.Approvers, request.Requesters)
	}
	return nil
}

// checkCounts says why the approver cannot be part of a request's quorum.
func (r *Approver) checkCounts(a *Approval) *Refusal {
	switch {
	case !r.actor.Verified:
		return refuse(UnverifiedApprover, "a name that was only typed does not count for this request; sign in to the console or the API of ctrlc serve")
	case r.hasNoUser: // it may be a program, or a second identity of someone who has answered
		return refuse(UnverifiedApprover, "an identity with no user does not count for this request; the server needs --user-header or --jwt-user-claim")
	case sharePerson(a.Requesters, r.names()) || lang.HasPerson(a.Requesters, r.ownAgent):
		return refuse(OwnRequest, "whoever made a call, or delegated the right to it, cannot approve it")
	case sharePerson(a.ApprovedAs, r.names()):
		return refuse(AlreadyApproved, "it has %s approvals, and needs another person's", a.Progress)
	}
	return nil
}

// count adds the approver to a request's quorum, and reports whether that is now complete.
func (r *Approver) count(a *Approval) bool {
	a.ApprovedBy, a.ApprovedAs = append(a.ApprovedBy, r.actor), lang.Set(slices.Concat(a.ApprovedAs, r.names()))
	a.setProgress()
	return int64(len(a.ApprovedBy)) >= a.Required
}

func (r *Approver) names() []string { return append([]string{r.actor.Name}, r.otherNames...) }

func sharePerson(a, b []string) bool {
	return slices.ContainsFunc(b, func(name string) bool { return lang.HasPerson(a, name) })
}

// meetsQuorumOf reports whether the approvals that a has would also do for request.
func (a *Approval) meetsQuorumOf(request *Approval) bool {
	isNoApprover := func(by Actor) bool { return !mayApprove(request.Approvers, by.Name) }
	return request.Required == 0 || int64(len(a.ApprovedBy)) >= request.Required &&
		!slices.ContainsFunc(a.ApprovedBy, isNoApprover) && !sharePerson(a.ApprovedAs, request.Requesters)
}
