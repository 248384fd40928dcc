package runtime

import (
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// taskPlan finds a template's capabilities and events by action.
type taskPlan struct {
	*lang.Task
	capabilities, events *pattern.Index[[]int32]
}

func newTaskPlan(t *lang.Task) *taskPlan {
	capabilities, events := map[string][]int32{}, map[string][]int32{}
	for i, c := range t.Template.Ceiling {
		for _, p := range c.Actions {
			capabilities[p] = append(capabilities[p], int32(i))
		}
	}
	for i, e := range t.Template.Events {
		if e.After != nil {
			for _, p := range e.After.Actions {
				events[p] = append(events[p], int32(i))
			}
		}
	}
	return &taskPlan{t, pattern.NewIndex(pattern.Actions, capabilities), pattern.NewIndex(pattern.Actions, events)}
}

// readTask checks the shape of the context's task.
func (c *call) readTask(d *Decision) bool {
	task := c.ctx.Task
	if task.Template == "" || task.State == "" {
		return d.refuse("a task needs a template and a state")
	}
	const boundDepth = value.MaxDepth - 3 // inside the line, its context and the task
	var err error
	if c.bound, err = c.reader.Object(task.Bound, boundDepth); err != nil {
		return d.refuse("the task's bound values: " + err.Error())
	}
	return true
}

// presentState finds the state of a task that the principal may act in.
func (c *call) presentState(d *Decision) (*taskPlan, *lang.State, bool) {
	task := c.ctx.Task
	if task == nil {
		return nil, nil, d.deny(NoTask)
	}
	// This holds with tasks off too: dropping a template must not free its tasks.
	t := c.tasks[task.Template]
	if t == nil || t.Digest != task.TemplateDigest {
		return nil, nil, d.deny(TaskInvalid)
	}
	state := t.Template.State(task.State)
	if state == nil || !pattern.Subjects.MatchAny(t.Template.Agents, c.ctx.Principal.Agent) {
		return nil, nil, d.deny(TaskInvalid)
	}
	if expired(task.ExpiresAt, c.ctx.Now) {
		return nil, nil, d.deny(TaskExpired)
	}
	return t, state, true
}

func (c *call) checkTask(d *Decision) bool {
	t, state, ok := c.presentState(d)
	if !ok {
		return false
	}
	reason := OutsideCeiling
	c.lists = t.capabilities.AppendMatches(c.lists[:0], c.action)
	for _, list := range c.lists {
		for _, i := range list {
			if capability := &t.Template.Ceiling[i]; c.uses(capability) {
				if lang.InSet(state.Allow, capability.Name) {
					return true
				}
				reason = CapabilityRemoved
			}
		}
	}
	return d.deny(reason)
}

func (c *call) uses(capability *lang.Capability) bool {
	for _, name := range capability.Bind {
		if !lang.FitsBinding(c.env.Args().Get(name), c.bound.Get(name)) {
			return false
		}
	}
	return c.admits(&capability.Scope) && c.env.Eval(capability.When) == expr.True
}

func (c *call) firedEvents() Events {
	t := c.tasks[c.ctx.Task.Template]
	var fired Events
	c.lists = t.events.AppendMatches(c.lists[:0], c.action)
	for _, list := range c.lists {
		for _, i := range list {
			if c.catches(t.Template.Events[i].After) {
				fired = Events{&t.Template, fired.bits | 1<<i}
			}
		}
	}
	return fired
}
