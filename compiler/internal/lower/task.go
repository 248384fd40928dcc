package lower

import (
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// tasks counts the states of all templates before it derives any, because there may be
// more than a bundle can hold.
func (l *Lowered) tasks(documents []*Document) (tasks []lang.Task) {
	factsDigest := l.Program.TaskFactsDigest()
	for _, t := range section(l, documents, "tasks", func(d *Document) map[string]*source.Task { return d.Tasks }, l.task) {
		if l.size.isFull() || l.derived.isPastLimit() {
			l.lostNames["tasks"] = true
			return nil
		}
		if t.FactsDigest = factsDigest; t.needsStates {
			t.DeriveStates()
		}
		tasks = append(tasks, lang.NewTask(t.TaskTemplate))
	}
	return tasks
}

type template struct {
	lang.TaskTemplate
	needsStates bool // its states are still to be derived from its events
}

func (l *Lowered) task(name string, s *source.Task) template {
	t := lang.TaskTemplate{
		Name: name, Version: 1, TTLSeconds: int64(s.TTL), Agents: lang.Set(s.Agents), Classify: lang.Set(s.Classify),
		Ceiling: sortedByName(s.Ceiling, func(name string, c *source.Capability) lang.Capability {
			return lang.Capability{Name: name, Selector: l.selector(c.Selector), Bind: lang.Set(c.Bind)}
		}),
		Events: sortedByName(s.Events, func(name string, e *source.Event) lang.Event {
			event := lang.Event{Name: name, Labels: lang.Set(e.Labels), Remove: lang.Set(e.Remove), Acks: lang.Set(e.Acks)}
			if e.After != nil {
				event.After = new(l.selector(*e.After))
			}
			for _, written := range e.Review {
				review := lang.Review{Selector: l.selector(written.Selector)}
				review.Unless = l.condition(written.Unless, reader{patterns: review.Actions})
				event.Review = append(event.Review, review)
			}
			return event
		}),
	}
	if s.Version != nil {
		t.Version = *s.Version
	}
	if n := s.Value; n.Get("initial") == nil && n.Get("states") == nil && n.Get("transitions") == nil {
		return template{t, l.canDerive(&t, s)}
	}
	l.writtenStates(&t, s)
	return template{t, false}
}

func (l *Lowered) canDerive(t *lang.TaskTemplate, s *source.Task) bool {
	derivable, listsStates := true, len(t.Events) <= lang.MaxDerivedEvents
	for _, e := range t.Events {
		if e.Name == lang.Baseline || strings.Contains(e.Name, "+") {
			derivable = false
			l.log.Error(s.Events[e.Name].Key.Span(), fault.New(fault.InvalidValue, "an event called %q would give two derived states one name", e.Name).
				WithHelp("rename it, or write initial, states and transitions yourself"))
		}
		// lang.Verify cannot find this fault, because listing the states gives every event transitions.
		if written := s.Events[e.Name]; listsStates && e.Remove == nil && e.Review == nil && e.Acks == nil && !l.holdsMark(written.Value) {
			l.log.Error(written.Key.Span(), fault.New(fault.MissingKey, "the event %q removes nothing, so it would guard nothing", e.Name).
				WithHelp("list the capabilities that it takes away under remove, or the calls that then need approval under review"))
		}
	}
	if !derivable {
		s.Value.Incomplete = true
	}
	return derivable && (!listsStates || l.hasRoomToDerive(t, s) && l.size.add(derivedSize(t)))
}

// derivation counts the work of deriving states for all templates. One line of YAML can
// cause a thousand transitions, and each is verified against each capability.
type derivation struct{ transitions, allowances int }

func (d derivation) isPastLimit() bool { return d.transitions > 500_000 || d.allowances > 10_000_000 }

func (l *Lowered) hasRoomToDerive(t *lang.TaskTemplate, s *source.Task) bool {
	before, states := l.derived, 1<<len(t.Events)
	l.derived = derivation{before.transitions + states/2*len(t.Events), before.allowances + states*len(t.Ceiling)}
	if l.derived.isPastLimit() && !before.isPastLimit() {
		l.log.Error(s.Span(), fault.New(fault.LimitExceeded, "with %q, too many states would be derived", t.Name).
			WithHelp("each event doubles a template's states; merge some events, capabilities or templates"))
	}
	return !l.derived.isPastLimit()
}

func (l *Lowered) writtenStates(t *lang.TaskTemplate, s *source.Task) {
	for _, key := range [...]string{"initial", "states"} {
		if s.Value.Get(key) == nil && !s.Value.Incomplete && !isMarked(s.Value.Get("states")) {
			s.Value.Incomplete = true
			l.log.Error(s.Span(), fault.New(fault.MissingKey, "%q has only part of a state machine: there is no %q", t.Name, key).
				WithHelp("add it, or omit initial, states and transitions to have them derived"))
		}
	}
	t.Initial = s.Initial
	t.States = sortedByName(s.States, func(name string, state *source.State) lang.State {
		return lang.State{Name: name, Allow: lang.Set(state.Allow)}
	})
	for _, written := range s.Transitions {
		if written.On == "" || written.To == "" {
			continue // already an error
		}
		if t.Event(written.On) == nil {
			written.Value.Incomplete = true // so that the intended event is not also reported as unused
		}
		for _, from := range lang.Set(written.From) {
			key := [3]string{t.Name, from, written.On}
			if first, repeated := l.transitions[key]; repeated {
				l.log.Error(written.Span(), fault.New(fault.MalformedTransition, "%q has two transitions on %q", from, written.On).
					WithHelp("keep one, so that the next state is never in doubt"), diag.Note{Message: "the first is", Span: first.Span()})
				written.Value.Incomplete = true
				continue
			}
			l.transitions[key] = written.Origin
			t.Transitions = append(t.Transitions, lang.Transition{From: from, On: written.On, To: written.To})
		}
	}
	slices.SortFunc(t.Transitions, lang.CompareTransitions)
}
