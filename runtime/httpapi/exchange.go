package httpapi

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/gatewire"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/httpauth"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/httpbody"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/inflight"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/monitor"
)

// These header values are shared by every answer, to save allocations.
var (
	jsonType  = []string{"application/json"}
	linesType = []string{"application/x-ndjson"}
	textType  = []string{monitor.ContentType}
	noStore   = []string{"no-store"}
)

// exchange is one request and its answer.
type exchange struct {
	*Server
	route  *route
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	began  time.Time
	caller identity.Identity
	status int // 0 until the answer has begun
	memory inflight.Request

	// Working memory, which the next exchange reuses.
	body, out []byte
	decoder   decoder
}

var exchanges = sync.Pool{New: func() any {
	x := new(exchange)
	x.decoder.reserve = x.reserve
	return x
}}

// maxKept is the largest buffer that goes back to the pool, so that one large request does not hold memory for ever.
const maxKept = 64 << 10

func (s *Server) serve(rt *route, w http.ResponseWriter, r *http.Request) {
	x := exchanges.Get().(*exchange)
	x.Server, x.route, x.w, x.r, x.began, x.status = s, rt, w, r, time.Now(), 0
	x.extendDeadline(x.began)
	if s.config.Identity != nil { // only the provider and the gate use the context
		// A caller that hangs up, or a shutdown, must not lose an outcome that was sent.
		var cancel context.CancelFunc
		x.ctx, cancel = context.WithDeadline(context.WithoutCancel(r.Context()), x.began.Add(s.config.Timeout))
		defer cancel()
	}
	x.answer()
	rt.served.Record(x.status, time.Since(x.began))
	if max(cap(x.body), cap(x.out)) <= maxKept {
		x.w, x.r, x.ctx, x.caller, x.memory = nil, nil, nil, identity.Identity{}, inflight.Request{}
		exchanges.Put(x)
	}
}

func (x *exchange) answer() {
	defer x.memory.Release()
	err := x.authorize()
	if err == nil && x.route.request != nil {
		err = x.readBody()
	}
	if err == nil {
		err = x.route.handle(x)
	}
	if err != nil {
		x.fail(err)
	}
}

// extendDeadline allows twice the timeout for writing, so that a refusal for a timeout can
// still be sent. It fails only for a writer with no connection, which cannot block.
func (x *exchange) extendDeadline(now time.Time) {
	_ = http.NewResponseController(x.w).SetWriteDeadline(now.Add(2 * x.config.Timeout))
}

// authorize checks the caller's credential, rate and role. It runs before the body is read,
// so that a caller who is refused takes no memory.
func (x *exchange) authorize() (err error) {
	if x.route.roles == nil {
		return nil
	}
	if x.config.Identity != nil {
		if x.caller, err = x.identify(x.r.Header); err != nil {
			if gate.Reason(err) == unauthenticated && !errors.Is(err, identity.ErrDeclined) {
				x.backoff.Fail(x.r)
				x.extendDeadline(time.Now())
			}
			return err
		}
	}
	if x.limiter != nil && !x.limiter.Allow(x.caller.Agent, x.caller.User, x.began) {
		return refuse(rateLimited, "too many requests from this principal")
	}
	if x.config.Identity == nil {
		return nil
	}
	return x.require(x.route.roles...)
}

func (x *exchange) identify(header http.Header) (identity.Identity, error) {
	id, err := x.config.Identity.Identify(x.ctx, header)
	if err == nil && (id.Agent == "" || !id.ExpiresAt.IsZero() && x.began.After(id.ExpiresAt)) {
		err = errors.New("the credential names no agent, or has expired")
	}
	switch {
	case err == nil:
		return id, nil
	case errors.Is(err, identity.ErrUnavailable):
		return id, refuse(identityUnavailable, "%w", err)
	}
	x.refusals.Refused(x.r, err)
	if errors.Is(err, identity.ErrInsufficientScope) {
		return id, refuse(httpauth.InsufficientScope, "%w", err)
	}
	return id, refuse(unauthenticated, "%w", err)
}

// require refuses a caller who holds none of the roles.
func (x *exchange) require(roles ...Role) error {
	switch {
	case slices.ContainsFunc(roles, func(role Role) bool { return x.holders.holds(&x.caller, role) }):
		return nil
	case roles[0] == agent:
		return notAnAgent()
	case roles[0] == runner:
		return refuse(roleRequired, "to run its own calls, an identity needs the role runner, for one template, and none of the gate's other roles")
	}
	return refuse(roleRequired, "this needs one of the roles %q", roles)
}

func notAnAgent() error {
	return refuse(roleRequired, "an identity that holds one of the gate's other roles cannot act as an agent")
}

func (x *exchange) readBody() error {
	if !httpbody.IsJSON(x.r.Header) {
		if x.route.isAuthZEN() { // AuthZEN requires status 400 here
			return malformed(errNotJSON)
		}
		return refuse(notJSON, "%w", errNotJSON)
	}
	_ = http.NewResponseController(x.w).SetReadDeadline(x.began.Add(x.config.Timeout))
	limit := x.config.MaxBody
	if x.route.request == reflect.TypeFor[redemption]() || x.route.path == gatewire.CallsPath || x.route.path == gatewire.FinishPath {
		// A redemption repeats a proposal with a commitment, a resource, defaults, and numbers written in full.
		// A runner's call repeats its arguments too, as they were written and in its parts.
		limit = 8*limit + 64<<10
	}
	body, err := x.memory.Read(x.r, inflight.Caller{Agent: x.caller.Agent, User: x.caller.User}, x.body, limit)
	switch x.body = bytes.TrimPrefix(body, byteOrderMark); {
	case err == nil:
		return nil
	case errors.Is(err, inflight.ErrTooLong):
		x.w.Header().Set("Connection", "close")
		if x.route.path == gatewire.CallsPath {
			return refuse(tooLarge, "the call is larger than %d bytes; it holds its arguments twice, so they may be about half of that", limit)
		}
		return refuse(tooLarge, "the body is larger than %d bytes", limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(timedOut, "the body did not arrive within %v", x.config.Timeout)
	case errors.Is(err, inflight.ErrOverloaded), errors.Is(err, inflight.ErrTooCostly):
		return memoryRefusal(err)
	}
	return malformed(errors.New("the body was cut short"))
}

// reserve takes more memory than the body alone suggested.
func (x *exchange) reserve(cost int) error {
	if err := x.memory.Add(x.r, cost); err != nil {
		return memoryRefusal(err)
	}
	return nil
}

// memoryRefusal turns a failed reservation into a refusal.
func memoryRefusal(err error) error {
	if errors.Is(err, inflight.ErrTooCostly) {
		return refuse(tooLarge, "%w", err)
	}
	return refuse(inflight.Overloaded, "%w", err)
}

var (
	byteOrderMark = []byte("\ufeff")
	errNotJSON    = errors.New("send one Content-Type, application/json, in UTF-8 and with no Content-Encoding")
)

func (x *exchange) writeHeader(status int, contentType []string) {
	header := x.w.Header()
	header["Content-Type"], header["Cache-Control"] = contentType, noStore
	x.status = status
	x.w.WriteHeader(status)
}

// send adds a line feed to body and writes it. The next exchange reuses the buffer.
func (x *exchange) send(status int, contentType []string, body []byte) {
	x.writeHeader(status, contentType)
	x.out = append(body, '\n')
	_, _ = x.w.Write(x.out) // it fails only if the caller has gone
}

func (x *exchange) sendJSON(status int, pointer any) {
	x.send(status, jsonType, codec.AppendInOrder(x.out[:0], pointer))
}
