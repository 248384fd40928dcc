package lang

import (
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

const useFacts = `For "log in first", keep the login's result under facts, and write a rule such as has(facts.customer)`

// stateChecker proves that a task template's states only ever narrow.
type stateChecker struct {
	*verifier
	*TaskTemplate
	at        Path
	malformed map[string]bool // capabilities that cannot be compared

	// Facts already reported, so that one mistake gives one finding.
	widened    map[[2]string]bool // state, capability
	kept       map[[2]string]bool // state, capability
	undermined map[[2]string]bool // event, capability
	unsure     map[string]bool    // states that allow a misspelt capability

	capabilityNames, stateNames []string
	leftBy                      map[string]*ceilingIndex // by event
}

func (m *stateChecker) path(steps ...string) Path { return slices.Concat(m.at, steps) }

func (m *stateChecker) reportAt(at Path, problem *fault.Fault) *Finding {
	f := m.report(nil, problem)
	f.At = at
	return f
}

func (m *stateChecker) verify() {
	m.widened, m.kept, m.undermined, m.unsure = map[[2]string]bool{}, map[[2]string]bool{}, map[[2]string]bool{}, map[string]bool{}
	m.capabilityNames, m.stateNames, m.leftBy = names(m.Ceiling), names(m.States), map[string]*ceilingIndex{}
	for _, e := range m.Events {
		m.capabilitiesExist(m.path("events", e.Name, "remove"), e.Remove)
	}
	if !m.ListsStates() {
		m.unlistedStates()
		return
	}
	for _, s := range m.States {
		allow := m.path("states", s.Name, "allow")
		if !isSet(s.Allow) {
			m.reportAt(allow, fault.New(fault.InvalidValue, "the list is not sorted, or repeats an entry"))
		}
		m.unsure[s.Name] = !m.capabilitiesExist(allow, s.Allow)
	}
	initial := m.declaredState(m.path("initial"), m.Initial)
	wellFormed := initial != nil
	for i, t := range m.Transitions {
		if i > 0 && CompareTransitions(m.Transitions[i-1], t) >= 0 {
			m.reportAt(m.path("transitions", t.From, t.On), fault.New(fault.MalformedTransition, "the transition from %q on %q is repeated or out of order", t.From, t.On))
		}
		wellFormed = m.transition(t) && wellFormed
	}
	if initial != nil {
		m.nothingAbove(initial)
	}
	if wellFormed { // otherwise the missing transition is probably the misspelt one
		m.noTransitionMissing()
	}
}

// unlistedStates checks a template in which each set of events is a state. Those narrow by their
// construction, and of the states after an event, the one after that event alone allows the most.
func (m *stateChecker) unlistedStates() {
	if m.Initial != Baseline || m.Transitions != nil || len(m.Events) <= MaxDerivedEvents {
		m.reportAt(m.path("states"), fault.New(fault.MissingKey, "the task template %q lists no states", m.Name)).needs(m.at)
		return
	}
	for i := range m.Events {
		e := &m.Events[i]
		at := m.path("events", e.Name)
		if e.Name == Baseline || strings.Contains(e.Name, "+") {
			m.reportAt(at, fault.New(fault.InvalidValue, "an event called %q would give two derived states one name", e.Name))
		}
		m.removalApplied(at, e, new(m.derivedState(1<<i)))
	}
}

func (m *stateChecker) capabilitiesExist(at Path, list []string) bool {
	return m.passes(func() {
		for _, name := range list {
			if m.Capability(name) == nil {
				m.reportAt(slices.Concat(at, Path{name}), fault.New(fault.UnknownCapability, "the ceiling has no capability %q", name).
					WithHelp("declare it under ceiling").WithCandidates(name, m.capabilityNames)).needs(m.path("ceiling", AnyName))
			}
		}
	})
}

func (m *stateChecker) declaredState(at Path, name string) *State {
	s := m.State(name)
	if s == nil {
		m.reportAt(at, fault.New(fault.UnknownState, "there is no state %q", name).
			WithHelp("declare it under states").WithCandidates(name, m.stateNames)).needs(m.path("states", AnyName))
	}
	return s
}

// transition checks t and reports whether all its names are declared.
func (m *stateChecker) transition(t Transition) bool {
	at := func(steps ...string) Path { return slices.Concat(m.at, Path{"transitions", t.From, t.On}, steps) }
	from, to, event := m.declaredState(at("from", t.From), t.From), m.declaredState(at("to"), t.To), m.Event(t.On)
	if event == nil {
		m.reportAt(at("on"), fault.New(fault.UnknownEvent, "there is no event %q", t.On).
			WithHelp("declare it under events").WithCandidates(t.On, names(m.Events))).needs(m.path("events", AnyName))
	}
	if from == nil || to == nil {
		return false
	}
	regained := m.onlyIn(to, from)
	for _, c := range regained {
		m.widened[[2]string{to.Name, c}] = true
		f := m.reportAt(at("to"), fault.New(fault.WideningTransition, "%q → %q gives back %q", t.From, t.To, c).
			WithHelp("a task never regains a capability; start a new task instead. %s", useFacts)).needs(m.path("states", from.Name))
		if i := slices.IndexFunc(m.Events, func(e Event) bool { return InSet(e.Remove, c) }); i >= 0 {
			f.Note(m.path("events", m.Events[i].Name, "remove", c), "%q is removed by %q", c, m.Events[i].Name)
		} else {
			f.Note(m.path("states", from.Name, "allow"), "%q is not allowed by %q", c, from.Name)
		}
	}
	if event != nil && regained == nil {
		m.removalApplied(at("to"), event, to)
	}
	return event != nil
}

// onlyIn returns the capabilities that s allows and other does not.
func (m *stateChecker) onlyIn(s, other *State) []string {
	var extra []string
	rest := other.Allow
	for _, c := range s.Allow {
		for len(rest) > 0 && rest[0] < c {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] == c { // as it always is in a sound template
			continue
		}
		if !InSet(other.Allow, c) && m.Capability(c) != nil && !m.unsure[other.Name] {
			extra = append(extra, c)
		}
	}
	return extra
}

func (m *stateChecker) nothingAbove(initial *State) {
	for i := range m.States {
		s := &m.States[i]
		for _, c := range m.onlyIn(s, initial) {
			if !m.widened[[2]string{s.Name, c}] {
				m.reportAt(m.path("states", s.Name, "allow", c),
					fault.New(fault.WideningTransition, "%q allows %q, which the initial state %q lacks", s.Name, c, initial.Name).
						WithHelp("a task starts with all that it will ever have; remove it here or allow it from the start. %s", useFacts)).
					Note(m.path("initial"), "the task starts in %q", initial.Name).needs(m.path("states", initial.Name))
			}
		}
	}
}

func (m *stateChecker) removalApplied(at Path, e *Event, to *State) {
	for _, c := range e.Remove {
		covering := m.covering(to, e, c)
		if covering == nil {
			continue
		}
		removal := m.path("events", e.Name, "remove", c)
		m.kept[[2]string{to.Name, c}] = true
		switch {
		case covering.Name == c:
			m.reportAt(at, fault.New(fault.RemovalNotApplied, "%q still allows %q, which %q removes", to.Name, c, e.Name).
				WithHelp("take it out of that state, or go to another state")).Note(removal, "%q is removed", c)
		case !m.undermined[[2]string{e.Name, c}]:
			m.undermined[[2]string{e.Name, c}] = true
			m.reportAt(removal, fault.New(fault.RemovalNotApplied, "removing %q changes nothing: %q still allows %q, which contains it", c, to.Name, covering.Name).
				WithHelp("remove %q too, or narrow it", covering.Name)).
				Note(m.path("ceiling", covering.Name), "%q is declared", covering.Name).needs(m.path("ceiling", covering.Name), m.path("ceiling", c))
		}
	}
}

// covering returns a capability of s that allows all that the named one does, or nil. That is the named
// one itself, or one that contains it and that e does not remove.
func (m *stateChecker) covering(s *State, e *Event, name string) *Capability {
	c := m.Capability(name)
	if c == nil || InSet(s.Allow, name) {
		return c
	}
	if m.malformed[name] {
		return nil
	}
	if m.leftBy[e.Name] == nil {
		var left []*Capability
		for i := range m.Ceiling {
			if other := &m.Ceiling[i]; !m.malformed[other.Name] && !InSet(e.Remove, other.Name) {
				left = append(left, other)
			}
		}
		m.leftBy[e.Name] = newCeilingIndex(left)
	}
	return c.keptBy(m.leftBy[e.Name].containing(c), s)
}

func (m *stateChecker) noTransitionMissing() {
	for _, name := range m.Reachable() {
		s := m.State(name)
		for _, e := range m.Events {
			if _, moves := m.Next(name, e.Name); moves {
				continue
			}
			for _, c := range e.Remove {
				// A fault in the transition into this state has been reported already.
				if covering := m.covering(s, &e, c); covering != nil && !m.kept[[2]string{name, c}] {
					m.reportAt(m.path("states", name), fault.New(fault.MissingTransition, "%q allows %q but has no transition on %q, which removes it", name, c, e.Name).
						WithHelp("add {from: %s, on: %s, to: …}, leading to a state without it", name, e.Name)).
						Note(m.path("events", e.Name, "remove", c), "%q is removed", c).needs(m.path("transitions"), m.path("ceiling", covering.Name))
					break
				}
			}
		}
	}
}
