package store

import (
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
)

// Tasks are the tasks, who has joined them and what was called in them. A column
// called graph holds a task's id.
type Tasks[T any] struct{ tx *Tx }

const (
	getTask   = "SELECT body FROM tasks WHERE graph = ?"
	getJoined = "SELECT graph FROM joined_tasks WHERE id = ?"
)

func (t Tasks[T]) on(task string) keyed   { return t.tx.on(key("task", task)) }
func (t Tasks[T]) onJoin(id string) keyed { return t.tx.on(key("join", id)) }
func (tx *Tx) onCalls(task string) keyed  { return tx.on(key("calls", task)) }

// Insert adds a task.
func (t Tasks[T]) Insert(task, template string, version int64, ends time.Time, record *T) {
	body := encode(record)
	t.on(task).exec("INSERT INTO tasks (graph, template, version, ends, body) VALUES (?, ?, ?, ?, ?)", task, template, version, ends.UnixMicro(), body)
	t.on(task).put([]string{body}, getTask, task)
}

// Update changes a task, which must be at the version from.
func (t Tasks[T]) Update(task string, from, to int64, ends time.Time, record *T) {
	body := encode(record)
	t.on(task).execOne("UPDATE tasks SET version = ?, ends = ?, body = ? WHERE graph = ? AND version = ?", to, ends.UnixMicro(), body, task, from)
	t.on(task).put([]string{body}, getTask, task)
	if !ends.After(t.tx.Now) {
		t.tx.onCalls(task).exec("UPDATE task_calls SET ends = ? WHERE task = ? AND action = ''", ends.UnixMicro(), task)
	}
}

// Get returns one task.
func (t Tasks[T]) Get(task string) *T { return readOne[T](t.on(task), getTask, task) }

// TaskPosition is a task's place in the order of [Tasks.After].
type TaskPosition struct {
	Ends int64 // math.MaxInt64 for a task that an earlier release wrote
	ID   string
}

// ListedTask is a task, with its place and the agents that have worked in it.
type ListedTask[T any] struct {
	TaskPosition
	Record *T
	Agents []string
}

// After lists the tasks that follow a position. An empty template or agent stands for any.
func (t Tasks[T]) After(after TaskPosition, template, agent string, limit int) (all []ListedTask[T]) {
	if !IsName(template) || !IsName(agent) {
		return nil
	}
	query, args := "SELECT ends, graph, body FROM tasks WHERE (ends, graph) > (?, ?)", []any{after.Ends, after.ID}
	if agent != "" {
		query = "SELECT calls.ends, task, body FROM task_calls AS calls JOIN tasks ON graph = task WHERE (calls.ends, task) > (?, ?) AND action = '' AND agent = ?"
		args = append(args, agent)
	}
	if template != "" {
		query, args = query+" AND template = ?", append(args, template)
	}
	var ids []string
	var id, body string
	t.tx.query(query+" ORDER BY 1, 2 LIMIT ?", append(args, limit)...).each(func() {
		all, ids = append(all, ListedTask[T]{TaskPosition: after, Record: decode[T](t.tx, []byte(body))}), append(ids, after.ID)
	}, &after.Ends, &after.ID, &body)
	agents := map[string][]string{}
	for _, args := range batches(ids, 1) {
		t.tx.query("SELECT task, agent FROM task_calls WHERE task IN "+listOf(len(args))+" AND action = '' ORDER BY task, agent", args...).
			each(func() { agents[id] = append(agents[id], agent) }, &id, &agent)
	}
	for i := range all {
		all[i].Agents = agents[all[i].ID]
	}
	if t.tx.Failed() {
		return nil
	}
	return all
}

// Join makes an id, which stands for a principal and a template, lead to a task. Without
// keepsTask the task may be swept, and the id then leads to one that is gone.
func (t Tasks[T]) Join(id, task string, keepsTask bool) {
	t.onJoin(id).exec("INSERT INTO joined_tasks (id, graph, keeps_task) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET graph = excluded.graph", id, task, keepsTask)
	t.onJoin(id).put([]string{task}, getJoined, id)
}

// Leave undoes [Tasks.Join].
func (t Tasks[T]) Leave(id string) { t.onJoin(id).execOne("DELETE FROM joined_tasks WHERE id = ?", id) }

// Joined returns the task that an id leads to.
func (t Tasks[T]) Joined(id string) (task string, found bool) {
	if rows := t.onJoin(id).read(getJoined, id); rows != nil {
		return rows[0], true
	}
	return "", false
}

// NoteStart says that a call starts in a task, which changes what [Commitments.RunningIn] finds.
func (t Tasks[T]) NoteStart(task string) { t.tx.onCalls(task).change() }

// NoteCall records that an agent has worked in a task. The action is empty for joining.
// Each agent also gets a row with no action, which has a copy of the task's end, so that
// [Tasks.After] finds one agent's live tasks by an index. The copy is never too early.
func (t Tasks[T]) NoteCall(task, action, agent string) {
	t.tx.onCalls(task).exec(`INSERT INTO task_calls (task, action, agent, ends)
		VALUES (?, '', ?, (SELECT ends FROM tasks WHERE graph = ?)), (?, ?, ?, NULL) ON CONFLICT DO NOTHING`, task, agent, task, task, action, agent)
}

// Actions lists the actions that have been called in a task.
func (t Tasks[T]) Actions(task string) []string {
	return slices.Clone(t.tx.onCalls(task).read("SELECT DISTINCT action FROM task_calls WHERE task = ? AND action <> '' ORDER BY action", task))
}

// HasAgent reports whether an agent has worked in a task.
func (t Tasks[T]) HasAgent(task, agent string) bool {
	return slices.Contains(t.tx.onCalls(task).read("SELECT DISTINCT agent FROM task_calls WHERE task = ? ORDER BY agent", task), agent)
}

// Templates are the templates that tasks have been started from, by digest.
type Templates struct{ tx *Tx }

func (t Templates) on() keyed { return t.tx.on(key("templates", "")) }

// Add adds a template, unless it is there. It looks first, so that tasks start side by side.
func (t Templates) Add(digest string, template *lang.TaskTemplate) {
	if t.on().read("SELECT digest FROM templates WHERE digest = ?", digest) == nil {
		t.on().exec("INSERT INTO templates (digest, body) VALUES (?, ?)", digest, encode(template))
	}
}

// Get returns one template.
func (t Templates) Get(digest string) *lang.TaskTemplate {
	return readOne[lang.TaskTemplate](t.on(), "SELECT body FROM templates WHERE digest = ?", digest)
}

// Digests lists them all.
func (t Templates) Digests() []string {
	return slices.Clone(t.on().read("SELECT digest FROM templates ORDER BY digest"))
}
