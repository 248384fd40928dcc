package audit

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/runtime/internal/names"
)

// story follows what is still open as a log is read. Of what has finished it keeps
// only the ids that must not come again.
type story struct {
	faults      *Faults
	permits     map[int64]call
	commitments map[string]call
	executions  map[string]call
	ambiguous   map[string]call
	compiled    map[[16]byte]struct{} // hashes of commitments' ids
	spent       map[string]bool       // authorizations
	approved    map[string]call
	tasks       map[string]*Transition
}

// call is what must stay the same from a permit to its outcome.
type call struct {
	subject        Subject
	operation      string
	authorizations string
}

func callOf(e *Event) call {
	c := call{operation: e.Operation, authorizations: strings.Join(e.Authorizations, " ")}
	if e.Subject != nil {
		c.subject = *e.Subject
	}
	return c
}

func newStory(faults *Faults) *story {
	return &story{
		faults: faults, permits: map[int64]call{}, commitments: map[string]call{}, executions: map[string]call{},
		ambiguous: map[string]call{}, compiled: map[[16]byte]struct{}{},
		spent: map[string]bool{}, approved: map[string]call{}, tasks: map[string]*Transition{},
	}
}

// take removes what an event cites, and checks that it is about the same call.
func take[K comparable](s *story, open map[K]call, key K, e *Event, what string) {
	cited, ok := open[key]
	delete(open, key)
	switch this := callOf(e); {
	case !ok:
		s.faults.add(e.Seq, "this %s cites no earlier %s that is still unused", e.Type, what)
	case this.subject != cited.subject || e.Subject == nil:
		s.faults.add(e.Seq, "this %s has another subject than its %s", e.Type, what)
	case this.operation != cited.operation || e.Operation == "":
		s.faults.add(e.Seq, "this %s has another operation than its %s", e.Type, what)
	case this.authorizations != cited.authorizations:
		s.faults.add(e.Seq, "this %s has other authorizations than its %s", e.Type, what)
	}
}

func (s *story) follow(e *Event) {
	switch e.Type {
	case Permit:
		s.permits[e.Seq] = callOf(e)
	case Commitment:
		take(s, s.permits, e.Permit, e, "permit")
		hash := sha256.Sum256([]byte(e.Commitment))
		if _, again := s.compiled[[16]byte(hash[:])]; again || e.Commitment == "" {
			s.faults.add(e.Seq, "this commitment has no id of its own")
		}
		s.compiled[[16]byte(hash[:])] = struct{}{}
		s.commitments[e.Commitment] = callOf(e)
	case Expiry:
		take(s, s.commitments, e.Commitment, e, "commitment")
	case Execution:
		take(s, s.commitments, e.Commitment, e, "commitment")
		s.executions[e.Commitment] = callOf(e)
		s.spend(e)
	case Result:
		take(s, s.executions, e.Commitment, e, "execution")
		if e.Outcome == Ambiguous {
			s.ambiguous[e.Commitment] = callOf(e)
		}
	case Resolution:
		take(s, s.ambiguous, e.Commitment, e, "ambiguous outcome")
	case ApprovalGranted:
		s.approved[e.Approval] = callOf(e)
	case ApprovalRejected:
		delete(s.approved, e.Approval)
	case TaskStarted, TaskNarrowed:
		s.move(e)
	}
}

func (s *story) spend(e *Event) {
	for _, id := range e.Authorizations {
		if s.spent[id] {
			s.faults.add(e.Seq, "this execution spends %q a second time", id)
		} else if strings.HasPrefix(id, names.ApprovalPrefix) {
			bare := *e
			bare.Authorizations = nil
			take(s, s.approved, id, &bare, "approval")
		}
		s.spent[id] = true
	}
}

func (s *story) move(e *Event) {
	t := e.Transition
	if t == nil {
		s.faults.add(e.Seq, "this %s has no evidence", e.Type)
		return
	}
	last := s.tasks[t.Graph]
	s.tasks[t.Graph] = t
	switch {
	case e.Type == TaskStarted:
		if last != nil || t.After.Version != 1 {
			s.faults.add(e.Seq, "task %q starts a second time, or not at version 1", t.Graph)
		}
	case last == nil:
		s.faults.add(e.Seq, "task %q was never started", t.Graph)
	case t.Before == nil || *t.Before != last.After || t.After.Version != last.After.Version+1:
		s.faults.add(e.Seq, "task %q does not go on from version %d to the next", t.Graph, last.After.Version)
	case t.CeilingDigest != last.CeilingDigest || slices.ContainsFunc(t.Allowed, func(c string) bool { return !slices.Contains(last.Allowed, c) }):
		s.faults.add(e.Seq, "task %q regains a capability", t.Graph)
	}
}
