package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/monitor"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/upstream"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// call is one decided request on its way through the gate. [view.newCall] makes one, the method's handler
// fills in the action, and [call.do] decides it, sends it and holds its result.
type call struct {
	gateway   *Gateway
	view      *view
	server    *server
	clientCtx context.Context // ends when the client cancels
	presence  context.Context // see [withPresence]
	session   *sdk.ServerSession
	version   string // the client's
	meta      map[string]any
	params    wire.Object // as they were written
	who       gate.Principal
	policy    *policy // in force before the decision

	clientRequest sdk.Request // nil for a call that the server or the gateway began

	// The method's handler sets these.
	action         string
	arguments      []byte // JSON, as it was written
	inputResponses sdk.InputResponseMap
	// declined, if set, is logged and returned in place of a decision. The server may then be nil.
	declined *gate.Refusal
	// check, if set, returns what the gate should know, and the gateway's own reason to refuse, if any.
	check func(*catalog) (options []gate.Option, reason string)
	// request returns what to send to the server for a permitted call.
	request func(*catalog, gate.Operation) upstream.Request
	// perform, in place of request, carries out a call that does not go to the server, such as
	// the server's own request to the client. No backend is started or checked for it.
	perform func(context.Context, gate.Operation) (wire.Object, error)

	// takesTask says that the client polls for a tool's result, or can.
	takesTask bool

	inputOffers wire.Object           // what the server may ask of the client
	exchange    *exchange             // nil unless the call may outlive its request
	running     context.Context       // the context that the gate gave to run
	inputError  atomic.Pointer[error] // why the server's question was refused

	roots          roots
	asksRootsLater bool     // the client is asked for roots only if the server wants them
	backend        *backend // nil until the call needs one
	release        func()

	notifier      *notifier // nil until the call is sent
	progressSent  float64   // the notifications sent while it waited for approval
	passesLogs    bool
	held          bool
	serverVersion string
	result        wire.Object
	output        Output
	// failure is the gateway's own reason for having no result.
	failure string
	status  upstream.StatusError // set if the server rejected the call with an HTTP status
}

// A stateless server may answer a call by asking for it to be repeated, with its own state
// or with the client's answers. Each repetition is a round.
const (
	maxRounds  = 32
	roundDelay = 10 * time.Millisecond // multiplied by the number of rounds so far
)

var (
	errToolFailed   = errors.New("the tool reported an error")
	errInputRefused = errors.New(ServerRequestRefused)
)

// newCall begins a call for a client's request, which must have parameters.
func (v *view) newCall(ctx context.Context, r sdk.Request, version string, s *server) *call {
	session, _ := r.GetSession().(*sdk.ServerSession)
	return &call{
		gateway: v.gateway, view: v, server: s, clientCtx: ctx, session: session, version: version, meta: r.GetParams().GetMeta(), params: paramsOf(r),
		who: principalOf(ctx, r.GetExtra()), policy: v.gateway.currentPolicy(), release: func() {}, presence: presenceOf(ctx, r.GetExtra()), clientRequest: r,
	}
}

// attempt returns the result, which may be [askForRoots]. The error is a [*gate.Refusal], or the
// [*jsonrpc.Error] that came in place of a result.
func (c *call) attempt(ctx context.Context) (wire.Object, error) {
	g := c.gateway
	if c.declined == nil && c.perform == nil {
		var ok bool
		if c.roots, ok = c.rootsOf(ctx); !ok {
			return askForRoots, nil
		}
	}
	if !g.running.enter() {
		return nil, &gate.Refusal{Reason: ServerUnavailable}
	}
	err := c.execute(ctx)
	g.metrics.decisions.Record(monitor.VerdictOf(err))
	g.running.leave() // what follows may wait on the client
	c.release()
	refusal, refused := errors.AsType[*gate.Refusal](err)
	if c.notifier != nil {
		c.backend.calls.finish(c.notifier, !refused, c.failure == "")
	}
	if c.held {
		g.recheckTask(c.who.Task)
	}
	switch {
	case refused:
		return nil, refusal
	case c.output.Error != nil:
		return nil, c.output.Error
	case c.status != 0:
		return nil, &gate.Refusal{Reason: c.failure, Err: c.server.withLoginAdvice(c.status)}
	case c.inputError.Load() != nil && c.failure == ServerRequestRefused:
		return nil, &gate.Refusal{Reason: c.failure, Err: *c.inputError.Load()}
	case c.result == nil:
		return nil, &gate.Refusal{Reason: c.failure}
	}
	return c.result, nil
}

func (c *call) execute(ctx context.Context) error {
	g := c.gateway.config.Gate
	arguments, err := wire.ParseArguments(c.arguments)
	if err != nil && c.declined == nil {
		c.declined = &gate.Refusal{Reason: runtime.InvalidRequest, Err: err}
	}
	if c.declined != nil {
		return g.Decline(ctx, c.who, c.action, c.declined)
	}
	request := runtime.Request{Action: c.action, Arguments: arguments}
	wasWaiting := c.gateway.awaitingApproval.has(request)
	// The gateway's own checks come first, so that their refusals spend no approval and fire no event.
	options, why := c.prepare(ctx, request, wasWaiting)
	if why != nil {
		return g.Decline(ctx, c.who, c.action, why)
	}
	_, err = g.Execute(ctx, c.who, request, c.run, options...)
	if gate.Reason(err) == gate.ApprovalRequired {
		c.gateway.awaitingApproval.add(request)
	} else if wasWaiting {
		c.gateway.awaitingApproval.remove(request)
	}
	return err
}

// prepare gets the server ready for the call. It returns the options for the gate, or why the call is refused.
func (c *call) prepare(ctx context.Context, request runtime.Request, wasWaiting bool) (options []gate.Option, why *gate.Refusal) {
	if c.perform != nil {
		return []gate.Option{gate.AsWritten(c.arguments)}, nil
	}
	denial := func() *gate.Refusal {
		_, err := c.gateway.config.Gate.DryRun(ctx, c.who, request, options...)
		if denial, ok := errors.AsType[*gate.Refusal](err); ok && denial.Reason != gate.ApprovalRequired {
			return denial
		}
		return nil
	}
	if c.view.own(c.server) == nil { // a call that the policy denies starts no process
		options, _ = c.inspect(c.server.first.catalog.Load())
		if denied := denial(); denied != nil {
			return nil, denied
		}
	}
	b, release, err := c.view.acquire(ctx, c.server)
	if err != nil {
		c.gateway.warn("%s", c.server.about(err.Error()))
		return nil, &gate.Refusal{Reason: ServerUnavailable}
	}
	if c.backend, c.release = b, release; wasWaiting {
		b.toolsChanged() // listing them shows whether the server is still there
	}
	b.firstCall.Do(c.matchHandshake)
	listed, options, reason := c.find(ctx)
	if reason == "" {
		reason = b.giveRoots(ctx, listed.conn, c.roots, func() bool { return denial() == nil })
	}
	switch reason {
	case "":
		return options, nil
	case ServerUnavailable:
		if b.loggedOut.Load() {
			why = cmp.Or(denial(), &gate.Refusal{Reason: reason, Err: b.withLoginAdvice(errUnauthorized)})
		}
	case UnknownTool, RootsUnavailable, RootsConflict:
		// The policy's denial takes precedence, so that a denied caller learns nothing about the server.
		why = denial()
	}
	return nil, cmp.Or(why, &gate.Refusal{Reason: reason})
}

// find lists the backend's tools if they may have changed, and inspects the call.
func (c *call) find(ctx context.Context) (_ *catalog, _ []gate.Option, reason string) {
	listed, err := c.backend.tools(ctx)
	if err != nil {
		c.backend.warn("%v", err)
		return nil, nil, ServerUnavailable
	}
	options, reason := c.inspect(listed)
	return listed, options, reason
}

// inspect returns what the gateway can tell the gate of a call, and its own reason to refuse
// it, if any. The catalog may be nil.
func (c *call) inspect(listed *catalog) (options []gate.Option, reason string) {
	if c.check != nil && listed != nil {
		options, reason = c.check(listed)
	}
	options = append(options, gate.AsWritten(c.arguments))
	if s := c.server; s.isChild() {
		dirs, given := []string{s.workDir}, c.roots.directories()
		if c.backend != nil {
			given = append(c.backend.roots.directories(), given...)
		}
		for _, dir := range slices.Concat(s.argumentDirs, given) {
			if !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
		options = append(options, gate.OnThisMachine(dirs...))
	}
	return options, reason
}

// run is the gate's [gate.Func].
func (c *call) run(ctx context.Context, op gate.Operation) (any, error) {
	g := c.gateway
	errorProvesNothingHappened := c.policy.actions[c.action].notExecutedOnError && g.currentPolicy().actions[c.action].notExecutedOnError
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.lifetime, cancel)()

	c.running, c.held = ctx, gate.MustHold(ctx)
	result, reason, err := c.send(ctx, op)
	// A call that did not run is tried once more, since a new session or new headers may fix it.
	if c.backend != nil && errors.Is(err, upstream.ErrNotRun) && !errors.As(err, &c.status) && ctx.Err() == nil {
		c.backend.toolsChanged()
		result, reason, err = c.send(ctx, op)
		errors.As(err, &c.status)
	}
	c.failure = reason
	if reason == "" {
		err = c.accept(ctx, result, err)
	} else {
		err = fmt.Errorf("%w: %s", upstream.ErrNotRun, reason)
	}
	if c.notifier != nil {
		c.output.Notifications = c.notifier.seal()
	}
	if errors.Is(err, upstream.ErrNotRun) || errors.Is(err, errToolFailed) && errorProvesNothingHappened {
		err = gate.NotExecuted(err)
	}
	return c.output, err
}

// send repeats the gateway's checks, since the bundle or the server may have changed meanwhile.
func (c *call) send(ctx context.Context, op gate.Operation) (_ wire.Object, reason string, _ error) {
	if c.perform != nil {
		result, err := c.perform(ctx, op)
		return result, "", err
	}
	b := c.backend
	listed, _, reason := c.find(ctx)
	if reason == "" {
		reason = b.giveRoots(ctx, listed.conn, c.roots, func() bool { return true })
	}
	if reason != "" {
		return nil, reason, nil
	}
	conn := listed.conn
	c.serverVersion = conn.Version()
	if !conn.IsStateless() {
		if c.asksRootsLater || !b.roots.enter(c.roots) {
			return nil, RootsUnavailable, nil
		}
		defer b.roots.leave(c.roots)
	}
	if c.notifier == nil {
		c.view.shownCatalog(c.server) // records the list that the client keeps seeing while the result is held
		c.notifier = &notifier{
			ctx: c.clientCtx, session: c.session, token: c.meta["progressToken"], offset: c.progressSent,
			task: c.who.Task, held: c.held, running: ctx, exchange: c.exchange,
		}
		c.passesLogs = b.calls.start(c.notifier)
	}
	request := c.request(listed, op)
	request.Logs, request.Roots, request.Owner = c.passesLogs, c.roots.declared || c.asksRootsLater, c
	request.Offers, c.output.Method = slices.Concat(c.inputOffers, request.Offers), request.Method
	if c.notifier.token != nil {
		request.Progress = c.notifier.progress
	}
	if c.passesLogs && (c.view.wantsLogs.Load() || c.meta[sdk.MetaKeyLogLevel] != nil) { //nolint:staticcheck // deprecated, and still in use
		conn.AskForLogs()
	}
	result, err := c.complete(ctx, conn, request)
	return result, "", err
}

// complete repeats a call while the server asks for that, up to maxRounds times. It never repeats one to a
// server with a handshake, which would run the tool again.
func (c *call) complete(ctx context.Context, conn *upstream.Conn, request upstream.Request) (wire.Object, error) {
	first := request.Params
	result, err := conn.Call(ctx, request)
	for round := time.Duration(0); err == nil && conn.IsStateless() && result.Text("resultType") == "input_required"; round++ {
		if round == maxRounds {
			c.inputError.CompareAndSwap(nil, new(fmt.Errorf("it needed more than %d rounds", maxRounds)))
			break
		}
		more := c.nextRound(ctx, result)
		if more == nil {
			break
		}
		time.Sleep(round * roundDelay)
		request.Params = slices.Concat(first, more)
		if result, err = conn.Call(ctx, request); errors.Is(err, upstream.ErrNotRun) {
			err = fmt.Errorf("the server began the call, and then: %s", err.Error()) // not wrapped, because it may have run
		}
	}
	if task := conn.TaskIn(request, result); task != nil {
		return c.followTask(ctx, conn, request, task)
	}
	return result, err
}

// nextRound returns the parameters that a result asks for, or nil if it asks for none or is refused.
func (c *call) nextRound(ctx context.Context, result wire.Object) (params wire.Object) {
	asks, err := wire.ParseObject(result.Get("inputRequests"))
	if err != nil && result.Get("inputRequests") != nil {
		return nil
	}
	if len(asks) > 0 {
		responses, err := c.answerAll(ctx, asks)
		if err != nil {
			return nil
		}
		params = params.With("inputResponses", responses.JSON())
	}
	if state := result.Get("requestState"); state != nil {
		params = params.With("requestState", state)
	}
	return params
}

// accept stores the server's answer, and returns the error for the gate to record. An answer
// that still asks the client for input is refused.
func (c *call) accept(ctx context.Context, result wire.Object, err error) error {
	if failure, ok := errors.AsType[*jsonrpc.Error](err); ok {
		if failure.Code == sdk.CodeURLElicitationRequired || failure.Code == sdk.CodeMissingRequiredClientCapabilities {
			failure = c.passError(ctx, failure)
		}
		if c.output.Error = failure; failure == nil {
			c.failure = ServerRequestRefused
		}
		return err
	}
	switch {
	case errors.Is(err, errInputRefused), gate.Reason(err) != "":
		c.failure = ServerRequestRefused
		return err
	case err != nil:
		cause := err.Error()
		c.failure = NoAnswer
		if errors.Is(err, upstream.ErrNotRun) {
			c.failure = ServerUnavailable
		} else if c.held {
			cause = "the cause is not shown, since it may quote a result that narrows the task"
		}
		warn := c.gateway.warn
		if c.backend != nil {
			c.backend.toolsChanged() // so that the next call finds a lost server before it spends anything
			if !c.held {             // the cause may quote another call's result
				warn = c.backend.warn
			}
		}
		warn("%s from %q: %s", c.failure, c.action, cause)
		return err
	case result.Get("resultType") != nil && result.Text("resultType") != "complete" || result.Get("inputRequests") != nil:
		c.failure = ServerRequestRefused
		return errInputRefused
	}
	c.result = withoutRefusal(result)
	if c.held { // no other result is classified, or gives a fact
		c.output.Result = result.JSON()
	}
	if string(result.Get("isError")) == "true" {
		return errToolFailed
	}
	return nil
}
