package gate

import (
	"context"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Join returns the live task that this agent and user last joined under a template,
// and starts one only if there is none, so that coming back restores nothing. It is
// atomic across processes, and takes no notice of who.Task or of tasks made by
// [Dispatcher.Start]. The inputs narrow the task in either case, as they do for Start.
//
// Bound values that differ from the live task's are refused as [runtime.TaskInvalid],
// since a second task would have all that the first has lost. So is a changed template,
// if the task has narrowed, until it expires or [Dispatcher.End] is called.
func (d *Dispatcher) Join(ctx context.Context, who Principal, template string, bound map[string]any, inputs ...Input) (*Task, error) {
	return d.dispatch(ctx, &who, template, bound, inputs)
}

func (t *txn) join(p *policy, who Principal, source *lang.Task, bound value.Value, carried labelling, by *Actor) (*Task, *Refusal) {
	if refusal := who.check(t.now); refusal != nil {
		return nil, refusal
	}
	name := source.Template.Name
	if !p.observes() && !pattern.Subjects.MatchAny(source.Template.Agents, who.Agent) {
		return nil, refuse(runtime.TaskInvalid, "the task template %q does not list the agent %q", name, who.Agent)
	}
	id := t.digest("join", toJSON(&[]string{who.Agent, who.User, name}))
	task := loadOne[Task](t, "SELECT t.body FROM joined_tasks j JOIN tasks t ON t.graph = j.graph WHERE j.id = ?", id)
	if task != nil && (task.Outdated || !task.Ended && task.TemplateDigest != source.Digest) {
		if len(task.Fired) > 0 && !t.now.After(task.ExpiresAt) {
			return nil, refuse(runtime.TaskInvalid, "task %s has narrowed and its template has changed; end it before starting another", task.Graph)
		}
		if !task.Ended {
			t.end(task, runtime.TaskInvalid, nil)
		}
	}
	if task == nil || task.Ended || t.now.After(task.ExpiresAt) {
		task = t.start(source, bound, carried, by)
		t.ExecOne("INSERT INTO joined_tasks (id, graph) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET graph = excluded.graph", id, task.Graph)
		return task, nil
	}
	if had, err := new(value.Arena).Object(task.Bound, value.MaxDepth); err != nil || !value.Equal(had, bound) {
		return nil, refuse(runtime.TaskInvalid, "task %s is live with other bound values; end it before starting another", task.Graph)
	}
	if carried.labels != nil || carried.unclassified { // an event that has fired brings one or the other
		task.inherit(carried)
		t.saveTask(task, task.Version)
	}
	return task, nil
}
