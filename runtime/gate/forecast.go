package gate

import (
	"maps"
	"slices"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/memory"
)

// forecast is what the steps of one call will do to its task. Nothing in it is stored.
type forecast struct {
	call    *attempt
	firedBy map[string][]string // event → the texts of up to two steps that fire it
	facts   *memory.Task
	writes  map[string][]runtime.Write // by a step's text
	claims  map[string][]memory.Claim
}

func (a *attempt) newForecast() *forecast {
	return &forecast{a, map[string][]string{}, a.factsOf(a.task), map[string][]runtime.Write{}, map[string][]memory.Claim{}}
}

// add notes the events and the writes of one step.
func (f *forecast) add(text string, parts []*attempt) *Refusal {
	for _, m := range parts {
		for _, event := range m.fires {
			if texts := f.firedBy[event]; len(texts) < 2 && !slices.Contains(texts, text) && !f.call.task.hasFired(event) {
				f.firedBy[event] = append(texts, text)
			}
		}
		writes, refusal := m.ownWrites()
		if refusal != nil {
			return refusal
		}
		if writes != nil {
			f.writes[text] = append(f.writes[text], writes...)
		}
	}
	f.claim(text)
	return nil
}

func (f *forecast) claim(text string) {
	for _, w := range f.writes[text] {
		f.claims[text] = append(f.claims[text], f.call.policy.claim(f.facts, w))
	}
}

func (f *forecast) unclaim(text string) {
	for _, c := range f.claims[text] {
		f.facts.Release(c)
	}
	delete(f.claims, text)
}

// release leaves the facts as they were found, since a scratch gate keeps them in memory.
func (f *forecast) release() {
	for text := range f.claims {
		f.unclaim(text)
	}
}

// decideWithout decides a step's parts in the task as all the other steps would leave it.
func (f *forecast) decideWithout(text string, parts []*attempt) *Refusal {
	a, task, hasNarrowed := f.call, f.call.task.clone(), false
	for _, name := range slices.Sorted(maps.Keys(f.firedBy)) {
		for _, v := range task.versions() {
			if events := v.among([]string{name}); events != nil && !slices.Equal(f.firedBy[name], []string{text}) {
				hasNarrowed = v.apply(events[0]) || hasNarrowed
			}
		}
	}
	f.unclaim(text)
	defer f.claim(text)
	if !hasNarrowed && len(f.claims) == 0 {
		return nil
	}
	for _, m := range parts {
		later := &attempt{txn: a.txn, proposal: m.proposal, action: m.action, event: m.event, whole: &attempt{task: &task}}
		if a.facts != nil {
			later.facts = a.readFacts(f.facts)
		}
		if refusal := later.decideReadings(); refusal != nil {
			return a.refusedBy(m, refusal)
		}
		if m.fires = append(m.fires, later.fires...); later.decision.Verdict.StricterThan(m.decision.Verdict) {
			m.decision.Verdict, m.decision.Reason, m.decision.Event = later.decision.Verdict, later.decision.Reason, later.decision.Event
		}
	}
	return nil
}
