package mcp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	statePrefix = "ctrlc-"
	// keepResult is how long a result waits for its client once its call has ended.
	keepResult = 10 * time.Minute
	// A view's calls that outlive their requests may be this many, and keep this many bytes.
	maxExchanges     = 256
	maxExchangesSize = 64 << 20
)

var (
	errUnknownState = invalidParams("the requestState is not this call's, has been used, or has expired; nothing more ran")
	errTooManyOpen  = &jsonrpc.Error{Code: codeOverloaded, Message: "overloaded: too many calls are waiting for this client"}
)

// exchange is a call that may outlive the request that began it, because its client must come
// back with an answer or polls it as an MCP task. The gate sees one execution. The client gets only a random
// name for it, so it can forge nothing and never sees the server's own state.
type exchange struct {
	view    *view
	version string
	request [sha256.Size]byte // of the action and the arguments
	cancel  context.CancelFunc
	size    int // the lock of [exchanges] guards this

	mu        sync.Mutex
	changed   chan struct{} // closed, and replaced, at each change
	recipient recipient
	ahead     wire.Object // answers that came with the first request
	askers    int         // questions that are being decided, or wait for an answer
	waiting   []*openQuestion
	isDone    bool
	result    wire.Object
	err       error
	task      mcpTask
}

// recipient is where a call's notifications go. The context is nil between two requests.
type recipient struct {
	ctx     context.Context
	session *sdk.ServerSession
	token   any
}

type openQuestion struct {
	question
	ctx    context.Context
	isSent bool // to a client with a handshake
	answer chan answer
}

type answer struct {
	result wire.Object
	err    error
}

// exchanges are those of a view that have outlived a request, by requestState or task id.
type exchanges struct {
	mu     sync.Mutex
	byName map[string]*exchange
}

// serve is [call.do] for a client's request, whose answer finish makes.
func (c *call) serve(ctx context.Context, finish func(wire.Object, error) (wire.Object, error)) (wire.Object, error) {
	if c.server != nil && c.policy.decidesParts {
		c.inputOffers = c.policy.inputOffers(c.server, c.capabilities())
	}
	isStateless := c.version >= wire.Stateless
	c.takesTask = c.takesTask && c.server != nil
	mayPause := isStateless && c.inputOffers != nil || c.takesTask
	if state := c.params.Text("requestState"); isStateless && (mayPause && state != "" || strings.HasPrefix(state, statePrefix)) {
		return c.resume(ctx, state)
	} else if !mayPause {
		return finish(c.doTraced(ctx))
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e := &exchange{
		view: c.view, version: c.version, request: c.digest(), cancel: cancel, size: len(c.arguments),
		changed: make(chan struct{}), recipient: c.recipient(ctx),
	}
	if c.exchange = e; isStateless {
		e.ahead, _ = wire.ParseObject(c.params.Get("inputResponses"))
	} else if c.presence = running; !e.becomeTask() {
		cancel()
		return nil, errTooManyOpen
	}
	go func() {
		defer cancel()
		e.finish(finish(c.doTraced(running)))
	}()
	return e.await(ctx)
}

func (c *call) digest() [sha256.Size]byte {
	arguments, _ := wire.ParseArguments(c.arguments)    // a call that cannot be read is never paused
	text, _ := json.Marshal([]any{c.action, arguments}) // which sorts the keys
	return sha256.Sum256(text)
}

func (c *call) recipient(ctx context.Context) recipient {
	return recipient{ctx, c.session, c.meta["progressToken"]}
}

// resume gives a paused call the client's answers. Each requestState works once.
func (c *call) resume(ctx context.Context, state string) (wire.Object, error) {
	all, request := &c.view.exchanges, c.digest()
	all.mu.Lock()
	e := all.byName[state]
	isOwn := e != nil && e.request == request && strings.HasPrefix(state, statePrefix)
	if isOwn {
		delete(all.byName, state)
	}
	all.mu.Unlock()
	if !isOwn {
		return nil, errUnknownState
	}
	e.update(func() { e.recipient = c.recipient(ctx) })
	e.deliver(c.params.Get("inputResponses"))
	return e.await(ctx)
}

func (e *exchange) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	close(e.changed)
	e.changed, e.task.updated = make(chan struct{}), time.Now()
}

// until calls ready under the lock, at each change, until it returns true or ctx ends.
func (e *exchange) until(ctx context.Context, ready func() bool) error {
	for {
		e.mu.Lock()
		isReady, changed := ready(), e.changed
		e.mu.Unlock()
		if isReady {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// await answers one request: with the call's result, its task, or its questions. If the
// client cancels the request, that cancels the call.
func (e *exchange) await(ctx context.Context) (result wire.Object, err error) {
	var questions wire.Object
	cancelled := e.until(ctx, func() bool {
		switch {
		case e.task.id != "":
			result = e.created()
		case e.isDone:
			result, err = e.result, e.err
		case len(e.waiting) >= e.askers && e.inputRequests() != nil: // questions that were asked together go in one round
			questions, e.recipient = e.inputRequests(), recipient{}
		default:
			return false
		}
		return true
	})
	if cancelled != nil {
		e.cancel()
		return nil, cancelled
	} else if questions == nil {
		return result, err
	}
	state := statePrefix + rand.Text()
	if !e.keep(state) {
		e.cancel()
		return nil, errors.New("too many calls are waiting for this client; this one was begun, and is now cancelled")
	}
	return wire.Object{
		{Key: "resultType", Value: []byte(`"input_required"`)}, {Key: "inputRequests", Value: questions.JSON()}, {Key: "requestState", Value: wire.Quote(state)},
	}, nil
}

// inputRequests needs the lock.
func (e *exchange) inputRequests() (requests wire.Object) {
	for _, q := range e.waiting {
		if q.ctx.Err() == nil {
			requests = append(requests, wire.Member{Key: q.key, Value: q.json()})
		}
	}
	return requests
}

// expect counts questions that are still being decided, so that they reach the client together. Call done
// once for each. e may be nil.
func (e *exchange) expect(questions int) (done func()) {
	if e == nil {
		return func() {}
	}
	e.update(func() { e.askers += questions })
	return func() { e.update(func() { e.askers-- }) }
}

// ask waits until the client has come back with an answer.
func (e *exchange) ask(ctx context.Context, q question) (wire.Object, error) {
	open := &openQuestion{question: q, ctx: ctx, answer: make(chan answer, 1)}
	e.update(func() {
		e.waiting = append(e.waiting, open)
		if e.settle(q.key, e.ahead.Get(q.key)) {
			e.ahead = e.ahead.Without(q.key)
		}
	})
	select {
	case a := <-open.answer:
		return a.result, a.err
	case <-ctx.Done():
		e.update(func() { e.waiting = slices.DeleteFunc(e.waiting, func(o *openQuestion) bool { return o == open }) })
		return nil, ctx.Err()
	}
}

// deliver passes on the answers that were asked for. A question that gets none is asked again.
func (e *exchange) deliver(inputResponses []byte) {
	responses, _ := wire.ParseObject(inputResponses) // as far as they can be read
	e.update(func() {
		for _, m := range responses {
			e.settle(m.Key, m.Value)
		}
	})
}

// settle reports whether text answers a question that waits. It needs the lock.
func (e *exchange) settle(key string, text []byte) bool {
	i := slices.IndexFunc(e.waiting, func(q *openQuestion) bool { return q.key == key })
	result, err := wire.ParseObject(text)
	if i < 0 || err != nil || !result.Has(answerMembers[e.waiting[i].method]) {
		return false
	}
	e.waiting[i].answer <- answer{result: result}
	e.waiting = slices.Delete(e.waiting, i, i+1)
	return true
}

// answerMembers names, for each method, a member that its result must have.
var answerMembers = map[string]string{wire.Sampling: "role", wire.Elicitation: "action", rootsMethod: "roots"}

func (e *exchange) finish(result wire.Object, err error) {
	e.update(func() { e.isDone, e.result, e.err, e.task.ended = true, result, err, time.Now() })
	all := &e.view.exchanges
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, m := range result {
		e.size += len(m.Value)
	}
	all.makeRoom(e)
}

// keep stores the exchange under a name, unless there is no room.
func (e *exchange) keep(name string) bool {
	all := &e.view.exchanges
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName == nil {
		all.byName = map[string]*exchange{}
	}
	if all.byName[name] = e; !all.makeRoom(e) {
		delete(all.byName, name)
		return false
	}
	return true
}

// makeRoom forgets results that have waited too long, and then the oldest ones, other than
// spared's, until the limits hold. It needs the lock.
func (all *exchanges) makeRoom(spared *exchange) bool {
	for {
		size, oldest, oldestEnd := 0, "", time.Time{}
		for name, e := range all.byName {
			e.mu.Lock()
			ended := e.task.ended
			e.mu.Unlock()
			if !ended.IsZero() && time.Since(ended) > keepResult {
				delete(all.byName, name)
			} else if size += e.size; !ended.IsZero() && e != spared && (oldest == "" || ended.Before(oldestEnd)) {
				oldest, oldestEnd = name, ended
			}
		}
		if fits := len(all.byName) <= maxExchanges && size <= maxExchangesSize; fits || oldest == "" {
			return fits
		}
		delete(all.byName, oldest)
	}
}

// isEmpty also frees the results that have waited too long.
func (all *exchanges) isEmpty() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.makeRoom(nil)
	return len(all.byName) == 0
}
