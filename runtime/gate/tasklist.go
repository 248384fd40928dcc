package gate

import (
	"context"
	"iter"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// TaskFilter chooses tasks. The zero value chooses every task that is not over.
type TaskFilter struct {
	// All adds the tasks that have ended or expired, while the store still has them.
	All bool `json:"all,omitzero"`
	// Template keeps the tasks of one template.
	Template string `json:"template,omitzero"`
	// Agent keeps the tasks that this agent has joined or finished a call in.
	Agent string `json:"agent,omitzero"`
}

// ListedTask is a task, and who works in it.
type ListedTask struct {
	// ID is the task's.
	ID string `json:"id"`
	// Status is live, outdated, ended or expired. An outdated task can do nothing, and may keep
	// its agent from joining another until it is ended.
	Status string `json:"status"`
	// Agents have joined it or finished a call in it.
	Agents []string `json:"agents"`
	// Task is its state.
	Task runtime.TaskState `json:"task"`
}

// Tasks lists tasks, in the order that they end.
func (o *Operator) Tasks(ctx context.Context, filter TaskFilter) iter.Seq2[*ListedTask, error] {
	return pages(ctx, &o.role, func(t *txn, after store.TaskPosition) ([]*ListedTask, store.TaskPosition) {
		return t.listTasks(filter, after)
	})
}

func (t *txn) listTasks(filter TaskFilter, after store.TaskPosition) (page []*ListedTask, last store.TaskPosition) {
	if now := t.now.UnixMicro(); !filter.All && after.Ends < now {
		after = store.TaskPosition{Ends: now}
	}
	for _, row := range t.Tasks.After(after, filter.Template, filter.Agent, pageSize) {
		last = row.TaskPosition
		if task := t.taskOf(row.Record); task != nil && (filter.All || !task.isOver(t.now)) {
			page = append(page, &ListedTask{task.Graph, task.status(t.now), append([]string{}, row.Agents...), task.Record()})
		}
	}
	return page, last
}

func (task *Task) isOver(now time.Time) bool {
	return task.Ended && !task.Outdated || now.After(task.ExpiresAt)
}

func (task *Task) status(now time.Time) string {
	switch {
	case task.Ended && !task.Outdated:
		return "ended"
	case now.After(task.ExpiresAt):
		return "expired"
	case task.Ended:
		return "outdated"
	}
	return "live"
}

// ends returns when a task will be over, or now if it has been ended.
func (task *Task) ends(now time.Time) time.Time {
	if task.isOver(now) {
		return earliest(now, task.ExpiresAt)
	}
	return task.ExpiresAt
}
