package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/gatewire"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/httpauth"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/inflight"
)

// The server's own reasons. A refusal may also have any of the gate's.
const (
	unauthenticated     = gate.Unauthenticated
	identityUnavailable = "identity_unavailable"
	roleRequired        = "role_required"
	rateLimited         = "rate_limited"
	tooLarge            = gatewire.TooLarge
	timedOut            = "timeout"
	notJSON             = "unsupported_media_type"
	internalError       = "internal_error"
)

// statuses gives the HTTP status of a reason. Any other reason gets 403.
var statuses = map[string]int{
	runtime.InvalidRequest: http.StatusBadRequest,
	unauthenticated:        http.StatusUnauthorized,
	gate.NotFound:          http.StatusNotFound,
	timedOut:               http.StatusRequestTimeout,
	tooLarge:               http.StatusRequestEntityTooLarge,
	notJSON:                http.StatusUnsupportedMediaType,
	rateLimited:            http.StatusTooManyRequests,
	internalError:          http.StatusInternalServerError,
	identityUnavailable:    http.StatusServiceUnavailable,
	inflight.Overloaded:    http.StatusServiceUnavailable,
	gate.StoreUnavailable:  http.StatusServiceUnavailable,
	gate.WrongKey:          http.StatusServiceUnavailable,
	gate.KeyRetired:        http.StatusServiceUnavailable,
	gate.SinkFailed:        http.StatusServiceUnavailable,
}

type refusal = gatewire.Refusal

func refuse(reason, format string, args ...any) error {
	return &gate.Refusal{Reason: reason, Err: fmt.Errorf(format, args...)}
}

func malformed(err error) error { return &gate.Refusal{Reason: runtime.InvalidRequest, Err: err} }

// fail answers with an error. The cause of a failure on our side may name files and
// hosts, so it goes to the server's owner instead.
func (x *exchange) fail(err error) {
	r, ok := errors.AsType[*gate.Refusal](err)
	if !ok {
		r = &gate.Refusal{Reason: internalError, Err: err}
	}
	status, listed := statuses[r.Reason]
	if r.Reason == gate.StaleBundle && (x.route.roles == nil || x.route.isAuthZEN()) { // a load balancer should try another server
		status = http.StatusServiceUnavailable
	} else if !listed {
		status = http.StatusForbidden
	}
	body := refusal{
		Reason: r.Reason, Ran: r.Ran, Approval: r.Approval, Link: r.Link, Grant: r.Grant, Ancestor: r.Ancestor, Dimension: r.Dimension,
		Invariant: r.Invariant, Budget: r.Budget, Argument: r.Argument, Fact: r.Fact, Hint: r.Hint, Progress: r.Progress,
	}
	if slices.Contains(x.route.roles, runner) {
		body.Message, body.Part = x.message(*r, status), gatewire.PartOf(r.Part)
		body.Directories, _ = errors.AsType[gate.UnreadDirectories](err)
	}
	if withTask, ok := errors.AsType[taskRefusal](err); ok {
		body.Task = withTask.task
	}
	if now := time.Now().Unix(); status < http.StatusInternalServerError && r.Err != nil {
		body.Detail = strings.ToValidUTF8(r.Err.Error(), "\uFFFD")
	} else if status >= http.StatusInternalServerError && x.config.Failed != nil && x.failedAt.Swap(now) != now {
		x.config.Failed(r)
	}
	switch r.Reason {
	case unauthenticated, httpauth.InsufficientScope:
		x.w.Header().Set("WWW-Authenticate", httpauth.Challenge(x.config.Identity, r.Err, ""))
	case inflight.Overloaded:
		body.Detail = r.Err.Error()
		fallthrough
	case rateLimited:
		x.w.Header().Set("Retry-After", "1")
	}
	if x.route.isAuthZEN() { // AuthZEN's errors are strings
		x.send(status, jsonType, value.AppendString(x.out[:0], strings.TrimSuffix(body.Reason+": "+body.Detail, ": ")))
		return
	}
	x.sendJSON(status, &body)
}

// message returns the text for a runner's model.
func (x *exchange) message(r gate.Refusal, status int) string {
	r.Ran = r.Ran || x.route.path == gatewire.FinishPath
	advice := ""
	if status >= http.StatusInternalServerError {
		r.Err = nil
	}
	if !r.Ran && (status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout) {
		advice = gate.AdviceTryLater
	}
	return strings.ToValidUTF8(r.Message(gate.Wording{Advice: advice}), "\uFFFD")
}
