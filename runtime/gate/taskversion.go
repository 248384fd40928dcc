package gate

import (
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// TaskEdit is a task's state in a version of its template other than the one that it started with.
type TaskEdit = runtime.TaskEdit

// version is a task's place in one of its templates. The pointers lead into the task.
type version struct {
	*lang.TaskTemplate
	digest string
	state  *string
	fired  *[]string
	suffix string // tells its events from those of the task's other versions
}

// versions returns the task's own template, and then its edits.
func (task *Task) versions() []version {
	all := []version{{&task.template, task.TemplateDigest, &task.State, &task.Fired, ""}}
	for i := range task.Edits {
		e := &task.Edits[i]
		all = append(all, version{task.edited[i], e.TemplateDigest, &e.State, &e.Fired, suffixOf(e.TemplateDigest)})
	}
	return all
}

func suffixOf(digest string) string { return "@" + digest[len("sha256:"):][:12] }

// qualify gives events of this version the names that they have in the task.
func (v version) qualify(events []string) (names []string) {
	for _, event := range events {
		names = append(names, event+v.suffix)
	}
	return names
}

// among returns those of this version's events that a list of qualified names has.
func (v version) among(names []string) (events []string) {
	for _, e := range v.Events {
		if slices.Contains(names, e.Name+v.suffix) {
			events = append(events, e.Name)
		}
	}
	return events
}

// apply fires an event, and reports whether that changed anything.
func (v version) apply(event string) bool {
	next, _ := v.Next(*v.state, event)
	if next == *v.state && lang.InSet(*v.fired, event) {
		return false
	}
	*v.state, *v.fired = next, lang.Set(append(slices.Clone(*v.fired), event))
	return true
}

func (task *Task) anyVersion(test func(version) bool) bool {
	return slices.ContainsFunc(task.versions(), test)
}

func (task *Task) hasVersion(digest string) bool {
	return task.anyVersion(func(v version) bool { return v.digest == digest })
}

func (task *Task) hasFired(name string) bool {
	return task.anyVersion(func(v version) bool { return slices.Contains(v.qualify(*v.fired), name) })
}

func (task *Task) classifies(action string) bool {
	return task.anyVersion(func(v version) bool { return pattern.Actions.MatchAny(v.Classify, action) })
}

func (task *Task) binds(argument string) bool {
	return task.anyVersion(func(v version) bool { return v.Binds(argument) })
}

// startedAt relies on a task always expiring after the shortest lifetime of its versions.
func (task *Task) startedAt() time.Time {
	shortest := task.template.TTLSeconds
	for _, template := range task.edited {
		shortest = min(shortest, template.TTLSeconds)
	}
	return task.ExpiresAt.Add(-time.Duration(shortest) * time.Second)
}

// endUnder returns when the task would expire if it took on a template.
func (task *Task) endUnder(template *lang.TaskTemplate) time.Time {
	return earliest(task.ExpiresAt, task.startedAt().Add(time.Duration(template.TTLSeconds)*time.Second))
}

// intersect leaves in Allowed the names that every version allows, and returns those that it took out.
func (task *Task) intersect() (lost []string) {
	had := task.Allowed
	for _, v := range task.versions() {
		allowed := v.State(*v.state).Allow
		task.Allowed = slices.DeleteFunc(slices.Clone(task.Allowed), func(name string) bool { return !lang.InSet(allowed, name) })
	}
	lost = slices.DeleteFunc(slices.Clone(had), func(name string) bool { return lang.InSet(task.Allowed, name) })
	task.Removed = lang.Set(slices.Concat(task.Removed, lost))
	return lost
}
