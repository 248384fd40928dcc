package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// An MCP task is a tool call that its client polls, and has nothing to do with a policy's tasks.
// The gateway follows a server's task to its end within the call's one execution, and gives the
// client a task of its own, whose result is held like any other.

const (
	taskPrefix     = "task-"
	taskPollMillis = "500"
)

var (
	taskMethods    = []string{"tasks/get", "tasks/cancel", "tasks/update", "tasks/result", "tasks/list"}
	tasksExtension = []byte(`{"` + wire.TasksExtension + `":{}}`)
	errUnknownTask = invalidParams("there is no such task, or it has expired")
)

// mcpTask is what a client that polls an exchange is told of it.
type mcpTask struct {
	id                      string // empty unless the exchange is a task
	message                 string
	created, updated, ended time.Time
	isCancelled             bool
}

// taskRequest is a request with one of the taskMethods, which the SDK does not know.
type taskRequest = sdk.ServerRequest[*sdk.ParamsBase]

func hasMCPTasks(conn *upstream.Conn) bool {
	if conn.IsStateless() {
		return conn.Has("extensions", wire.TasksExtension)
	}
	return conn.Has("tasks", "requests", "tools", "call")
}

func (g *Gateway) hasMCPTasks() bool {
	return slices.ContainsFunc(g.servers, func(s *server) bool {
		c := s.first.catalog.Load()
		return c != nil && hasMCPTasks(c.conn)
	})
}

// declaresTasks reports whether a stateless client's request says that it can poll.
func declaresTasks(meta map[string]any) bool {
	offers, _ := meta[sdk.MetaKeyClientCapabilities].(map[string]any)
	extensions, _ := offers["extensions"].(map[string]any)
	return extensions[wire.TasksExtension] != nil
}

// wantsTask reports whether a tool call's client has asked for a task, or would accept one.
func (c *call) wantsTask() bool {
	if c.version < wire.Stateless {
		return c.params.Has("task") && c.gateway.hasMCPTasks()
	}
	return declaresTasks(c.meta) && c.gateway.hasMCPTasks()
}

// offerTask lets the server run a tool as a task. The gateway polls for a client that cannot.
func (c *call) offerTask(request upstream.Request, conn *upstream.Conn, t *tool) upstream.Request {
	switch {
	case !hasMCPTasks(conn):
	case conn.IsStateless() && (c.takesTask || c.version < wire.Stateless):
		request.Offers = request.Offers.With("extensions", tasksExtension)
	case !conn.IsStateless() && (t.taskSupport == "required" || t.taskSupport == "optional" && c.takesTask):
		request.Params = request.Params.With("task", []byte("{}"))
	}
	return request
}

// followTask returns the result of the task that a server has begun.
func (c *call) followTask(ctx context.Context, conn *upstream.Conn, request upstream.Request, task wire.Object) (wire.Object, error) {
	if c.takesTask && c.version >= wire.Stateless {
		c.exchange.becomeTask() // without room for it, the request stays open
	}
	return conn.AwaitTask(ctx, request, task, upstream.TaskEvents{
		Status: func(message string) {
			if c.takesTask && len(message) <= maxQueued && !c.server.holds(c.who.Task) {
				c.exchange.update(func() { c.exchange.task.message = message })
			}
		},
		Input: func(requests wire.Object) (wire.Object, error) {
			responses, err := c.answerAll(ctx, requests)
			if err != nil {
				return nil, errInputRefused
			}
			return responses, nil
		},
	})
}

// becomeTask reports whether there was room.
func (e *exchange) becomeTask() bool {
	id := taskPrefix + rand.Text()
	if !e.keep(id) {
		return false
	}
	e.update(func() {
		e.task.id, e.task.created = id, time.Now()
		if e.recipient.ctx = nil; e.version < wire.Stateless { // in these versions the progress token lasts as long as the task
			e.recipient.ctx = e.view.gateway.lifetime
		}
	})
	return true
}

// created is the result that stands for a new task. It needs the lock.
func (e *exchange) created() wire.Object {
	if e.version < wire.Stateless {
		return wire.Object{}.With("task", e.describe(e.version).JSON())
	}
	return e.describe(e.version).With("resultType", []byte(`"task"`))
}

// describe needs the lock.
func (e *exchange) describe(version string) wire.Object {
	t, status, ttl := &e.task, "working", []byte("null")
	switch {
	case t.isCancelled:
		status = "cancelled"
	case e.isDone && (e.err != nil || version < wire.Stateless && e.result.Has("isError")):
		status = "failed"
	case e.isDone:
		status = "completed"
	case e.inputRequests() != nil:
		status = "input_required"
	}
	if e.isDone {
		ttl = strconv.AppendInt(nil, t.ended.Add(keepResult).Sub(t.created).Milliseconds(), 10)
	}
	unit := "Ms"
	if version < wire.Stateless {
		unit = ""
	}
	stamp := func(at time.Time) []byte { return wire.Quote(at.UTC().Format("2006-01-02T15:04:05.000Z")) }
	described := wire.Object{
		{Key: "taskId", Value: wire.Quote(t.id)}, {Key: "status", Value: wire.Quote(status)},
		{Key: "createdAt", Value: stamp(t.created)}, {Key: "lastUpdatedAt", Value: stamp(t.updated)},
		{Key: "ttl" + unit, Value: ttl}, {Key: "pollInterval" + unit, Value: []byte(taskPollMillis)},
	}
	message := t.message
	if status == "failed" && e.err == nil { // some clients never fetch the result of a task that has failed
		message, _ = textOf(wire.Objects(e.result.Get("content")))
	} else if e.isDone {
		message = ""
	}
	if message != "" {
		described = described.With("statusMessage", wire.Quote(message))
	}
	return described
}

// serveTask answers one of the taskMethods.
func (v *view) serveTask(ctx context.Context, method string, r *taskRequest) (result wire.Object, _ error) {
	version, params := r.ProtocolVersion(), paramsOf(r)
	isStateless := version >= wire.Stateless
	switch {
	case !v.gateway.hasMCPTasks(), isStateless && (method == "tasks/result" || method == "tasks/list"), !isStateless && method == "tasks/update":
		return nil, errNotOffered
	case isStateless && !declaresTasks(r.Params.Meta):
		data := wire.Object{}.With("requiredCapabilities", wire.Object{}.With("extensions", tasksExtension).JSON())
		return nil, &jsonrpc.Error{Code: sdk.CodeMissingRequiredClientCapabilities, Message: "the request does not declare tasks", Data: data.JSON()}
	case method == "tasks/list":
		return v.listTasks(), nil
	}
	v.exchanges.mu.Lock()
	e := v.exchanges.byName[params.Text("taskId")]
	v.exchanges.mu.Unlock()
	if e == nil || !strings.HasPrefix(params.Text("taskId"), taskPrefix) || isStateless != (e.version >= wire.Stateless) {
		return nil, errUnknownTask
	}
	switch method {
	case "tasks/result":
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(presenceOf(ctx, r.Extra), cancel)()
		return e.awaitResult(ctx, r.Session)
	case "tasks/update":
		e.deliver(params.Get("inputResponses"))
		return wire.Object{}, nil
	case "tasks/cancel":
		wasOver := false
		e.update(func() {
			wasOver = e.isDone || e.task.isCancelled
			e.task.isCancelled = e.task.isCancelled || !wasOver
		})
		if e.cancel(); isStateless {
			return wire.Object{}, nil
		} else if wasOver {
			return nil, invalidParams("the task has already ended")
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch result = e.describe(version); {
	case !isStateless:
	case result.Text("status") == "input_required":
		result = result.With("inputRequests", e.inputRequests().JSON())
	case result.Text("status") == "completed":
		result = result.With("result", v.gateway.resultIn(version, e.result).JSON())
	case result.Text("status") == "failed":
		failure, _ := json.Marshal(errorIn(version, v.gateway.asError(e.err))) // its data is JSON
		result = result.With("error", failure)
	}
	return result, nil
}

func (v *view) listTasks() wire.Object {
	v.exchanges.mu.Lock()
	defer v.exchanges.mu.Unlock()
	var tasks [][]byte
	for _, name := range slices.Sorted(maps.Keys(v.exchanges.byName)) {
		if e := v.exchanges.byName[name]; e.version < wire.Stateless {
			e.mu.Lock()
			if e.task.id != "" {
				tasks = append(tasks, e.describe(e.version).JSON())
			}
			e.mu.Unlock()
		}
	}
	return wire.Object{}.With("tasks", wire.List(tasks))
}

// awaitResult answers tasks/result. The task's questions go to the client while that waits.
func (e *exchange) awaitResult(ctx context.Context, session *sdk.ServerSession) (result wire.Object, err error) {
	related := func(o wire.Object) wire.Object {
		meta, _ := wire.ParseObject(o.Get("_meta"))
		return o.With("_meta", meta.With(wire.RelatedTask, wire.Object{}.With("taskId", wire.Quote(e.task.id)).JSON()).JSON())
	}
	send := func(q *openQuestion) {
		asking, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(q.ctx, cancel)()
		result, err := e.view.sendRaw(asking, session, q.method, related(q.params))
		e.update(func() {
			if i := slices.Index(e.waiting, q); asking.Err() != nil {
				q.isSent = false // the next tasks/result asks again
			} else if i >= 0 {
				q.answer <- answer{result.Without("_meta"), err}
				e.waiting = slices.Delete(e.waiting, i, i+1)
			}
		})
	}
	cancelled := e.until(ctx, func() bool {
		for _, q := range e.waiting {
			if !q.isSent && q.ctx.Err() == nil && ctx.Err() == nil {
				q.isSent = true
				go send(q)
			}
		}
		if result, err = e.result, e.err; e.task.isCancelled {
			err = invalidParams("the task was cancelled")
		}
		return e.isDone || e.task.isCancelled
	})
	if cancelled != nil {
		return nil, cancelled
	}
	return related(result), err
}
