package gate

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// Task is the state of a task, which all its agents share.
type Task struct {
	// Graph identifies the task.
	Graph string `json:"id"`
	// Template names its template.
	Template string `json:"template"`
	// TemplateDigest is the template's digest when the task started.
	TemplateDigest string `json:"template_digest"`
	// CeilingDigest is the digest of its ceiling.
	CeilingDigest string `json:"ceiling_digest"`
	// State names its state.
	State string `json:"state"`
	// Version starts at 1 and rises by one with each event and each edit.
	Version int64 `json:"version"`
	// Allowed names the capabilities that it has in every version of its template.
	Allowed []string `json:"allowed"`
	// Removed names those that it has lost.
	Removed []string `json:"removed"`
	// Fired names the events that have fired.
	Fired []string `json:"fired"`
	// Edits has its state in each other version of its template that a call must pass.
	Edits []TaskEdit `json:"edits,omitzero"`
	// Inherited has the labels that references from other tasks brought.
	Inherited []string `json:"inherited,omitzero"`
	// InheritedEvents names the events that had fired in those tasks.
	InheritedEvents []string `json:"inherited_events,omitzero"`
	// InheritedUnclassified says that an input or a result was unclassified, so a reference from this task fires every event.
	InheritedUnclassified bool `json:"inherited_unclassified,omitzero"`
	// Awaiting lists the acknowledgements that are outstanding.
	Awaiting []Acknowledgement `json:"awaiting"`
	// Bound holds the argument values that the dispatcher fixed.
	Bound map[string]any `json:"bound,omitzero"`
	// ExpiresAt is its last instant. It is never extended.
	ExpiresAt time.Time `json:"expires_at"`
	// Ended says that it was ended, or that its template was removed.
	Ended bool `json:"ended,omitzero"`
	// Outdated says that it ended because its template was removed, and that no dispatcher has ended it since.
	Outdated bool `json:"outdated,omitzero"`

	// template comes from the store, so a task narrows by its own template whatever
	// bundle this process has.
	template     lang.TaskTemplate
	startedBy    string // the dispatcher's agent
	policy       string // the name of the policy that it was started under, if any
	origins      []origin
	edited       []*lang.TaskTemplate // one for each of Edits
	serial       int64                // of the release that it last took a version from
	factsDigest  string               // of the declarations that it was last used under
	lacksHistory bool                 // it was started by a release that kept no list of its calls
}

// taskRow is what the store keeps of a task.
type taskRow struct {
	Task
	StartedBy string   `json:"started_by,omitzero"`
	Policy    string   `json:"policy,omitzero"`
	Origins   []origin `json:"origins,omitzero"`
	Serial    int64    `json:"serial,omitzero"`
	// Redeclared says that FactsDigest takes the place of that of the task's own template.
	Redeclared  bool   `json:"redeclared,omitzero"`
	FactsDigest string `json:"facts_digest,omitzero"`
	// HasHistory is false in the rows of releases that kept neither a task's calls nor its origins.
	HasHistory bool `json:"has_history,omitzero"`
}

func (task *Task) row() *taskRow {
	row := &taskRow{Task: *task, StartedBy: task.startedBy, Policy: task.policy, Origins: task.origins, Serial: task.serial, HasHistory: !task.lacksHistory}
	if task.factsDigest != task.template.FactsDigest {
		row.Redeclared, row.FactsDigest = true, task.factsDigest
	}
	return row
}

// Record returns the task in the published task-state format.
func (task *Task) Record() runtime.TaskState {
	c := task.clone()
	s := runtime.NewTaskState(&c.template, c.State)
	s.Graph, s.TemplateDigest, s.CeilingDigest, s.StateVersion = c.Graph, c.TemplateDigest, c.CeilingDigest, c.Version
	s.ID, s.Version, s.Bound, s.ExpiresAt, s.Ended, s.Outdated = c.Graph, c.Version, c.Bound, c.ExpiresAt, c.Ended, c.Outdated
	if s.Edits = c.Edits; s.Edits != nil {
		s.Allowed, s.Removed = c.Allowed, lang.Set(append(s.Removed, c.Removed...))
	}
	s.Inherited, s.InheritedEvents, s.InheritedUnclassified = c.Inherited, c.InheritedEvents, c.InheritedUnclassified
	s.Fired, s.Awaiting = append([]string{}, c.Fired...), append([]Acknowledgement{}, c.Awaiting...) // written even if empty
	return s
}

// Acknowledgement is a confirmation that an enforcer owes.
type Acknowledgement = runtime.Acknowledgement

// task returns a task as it stands now, or nil.
func (t *txn) task(id string) *Task { return t.taskOf(t.Tasks.Get(id)) }

func (t *txn) taskOf(row *taskRow) *Task {
	if row == nil {
		return nil
	}
	task := &row.Task
	task.template, task.startedBy, task.policy, task.origins = *t.templateOf(row.TemplateDigest), row.StartedBy, row.Policy, row.Origins
	task.InheritedUnclassified, task.lacksHistory = task.InheritedUnclassified || !row.HasHistory, !row.HasHistory
	if task.serial, task.factsDigest = row.Serial, task.template.FactsDigest; row.Redeclared {
		task.factsDigest = row.FactsDigest
	}
	for _, e := range task.Edits {
		task.edited = append(task.edited, t.templateOf(e.TemplateDigest))
	}
	if t.Failed() {
		return nil
	}
	if t.ReadOnly && t.hasOverdue() { // a lapsed lease narrows the task before that is stored
		for _, r := range t.runningCalls(task.Graph) {
			if r.asOf(t.now).Lapsed {
				t.narrowByResult(task, r, labelling{unclassified: r.Classify})
			}
		}
	}
	return task
}

// saveTask stores a task that was read at the given version, and logs the events that say
// what changed. In a snapshot it does nothing, so the change is made only in memory.
func (t *txn) saveTask(task *Task, readAt int64, events ...audit.Event) {
	if t.ReadOnly {
		return
	}
	t.Tasks.Update(task.Graph, readAt, task.Version, task.ends(t.now), task.row())
	for _, e := range events {
		t.log(e)
	}
}

func (t *txn) templateOf(digest string) *lang.TaskTemplate {
	if known, ok := t.host.templates.Load(digest); ok {
		return known.(*lang.TaskTemplate)
	}
	template := t.Templates.Get(digest)
	if template == nil || lang.NewTask(*template).Digest != digest {
		t.Fail(errors.New("a task's template is missing or damaged"))
		return new(lang.TaskTemplate)
	}
	t.host.templates.Store(digest, template)
	return template
}

// enterTask puts the principal's task in the context. One that is unknown or ended
// gets a digest that no template has, so the evaluator refuses it in the usual order.
func (a *attempt) enterTask() {
	a.context.Task = &runtime.Task{Template: "unknown", State: "unknown"}
	task := a.task      // see [attempt.loadTask]
	if a.whole != nil { // a call's parts do not each load it
		task = a.whole.task
	} else if task == nil {
		task = a.txn.task(a.who.Task)
	}
	if a.task = nil; task == nil {
		return
	}
	if a.event.Graph = task.Graph; !task.Ended && task.follows(a.policy) {
		a.task, a.context.Task = task, task.contextIn(task.versions()[0])
	}
}

// contextIn returns the task as the evaluator sees it in one of its versions.
func (task *Task) contextIn(v version) *runtime.Task {
	return &runtime.Task{
		Graph: task.Graph, Template: v.Name, TemplateDigest: v.digest,
		State: *v.state, StateVersion: task.Version, ExpiresAt: task.ExpiresAt, Bound: task.Bound,
		Fired: append([]string{}, *v.fired...), // nil would mean that every event has fired
	}
}

// checkOwnTask refuses a call in a task that the caller started. An agent that could
// work in such a task would escape its restrictions by starting another.
func (a *attempt) checkOwnTask() *Refusal {
	if a.task != nil && a.task.startedBy == a.who.Agent {
		return refuse(OwnCall, "the agent %q started this task, and so cannot work in it", a.who.Agent)
	}
	return nil
}

// end ends a task. With no actor, it has ended because its template was removed.
func (t *txn) end(task *Task, reason string, by *Actor) {
	task.Ended, task.Outdated = true, by == nil
	t.Facts.Delete(task.Graph)
	t.saveTask(task, task.Version, audit.Event{Type: audit.TaskEnded, Graph: task.Graph, Reason: reason, By: by})
}

// fire applies events in order, by their qualified names. One that has fired before, and would
// leave the state as it is, changes nothing.
func (t *txn) fire(task *Task, names []string, trigger string) {
	readAt := task.Version
	var narrowings []audit.Event
	for _, name := range names {
		fits := false
		for _, v := range task.versions() {
			event := v.Event(strings.TrimSuffix(name, v.suffix))
			if event == nil || !strings.HasSuffix(name, v.suffix) || v.State(*v.state) == nil {
				continue
			}
			before := &audit.TaskState{State: task.State, Version: task.Version}
			if fits = true; v.apply(event.Name) {
				transition := task.advance(name, event.Acks, trigger)
				transition.Before = before
				narrowings = append(narrowings, audit.Event{Type: audit.TaskNarrowed, Graph: task.Graph, Transition: transition})
			}
		}
		if !fits {
			t.Fail(errors.New("a task does not fit its template"))
			return
		}
	}
	if narrowings != nil {
		t.saveTask(task, readAt, narrowings...)
	}
}

// advance counts an event that has been applied, and notes who must acknowledge it.
func (task *Task) advance(event string, enforcers []string, trigger string) *audit.Transition {
	task.Version++
	lost := task.intersect()
	task.Awaiting = slices.DeleteFunc(task.Awaiting, func(a Acknowledgement) bool { return a.Event == event })
	for _, enforcer := range enforcers {
		task.Awaiting = append(task.Awaiting, Acknowledgement{Enforcer: enforcer, Event: event, Version: task.Version})
	}
	transition := task.transition(trigger)
	transition.Event, transition.Removed, transition.Acknowledgements = event, lost, enforcers
	if enforcers != nil {
		transition.Outcome = audit.AwaitingAcknowledgement
	}
	return transition
}

func (task *Task) transition(trigger string) *audit.Transition {
	return &audit.Transition{
		Graph: task.Graph, Template: task.Template, CeilingDigest: task.CeilingDigest, Trigger: trigger,
		After: audit.TaskState{State: task.State, Version: task.Version}, Allowed: task.Allowed,
	}
}
