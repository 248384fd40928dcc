package mcp

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// maxQueued is the most bytes of one call's notifications, or of the server's standard
// error, that may wait to be sent. More are dropped.
const maxQueued = 1 << 20

// notifier sends a call's progress and log messages to the client. They are queued, so
// that a client that does not read cannot delay the server's other answers.
type notifier struct {
	ctx     context.Context
	session *sdk.ServerSession
	token   any     // the client's, for progress
	offset  float64 // added to the server's progress, which must go on rising after the gateway's own
	task    string
	held    bool // the result may narrow the task, so nothing is sent until the gate releases it
	sending sync.WaitGroup

	running  context.Context // the gate's
	exchange *exchange       // if not nil, it knows the request that is open now

	mu       sync.Mutex
	queue    []notification
	size     int
	flushing bool
	sealed   bool
}

type notification struct {
	params wire.Object
	isLog  bool
	size   int
}

func (n *notifier) progress(params wire.Object) { n.add(params, false) }

func (n *notifier) add(params wire.Object, isLog bool) {
	message := notification{params, isLog, len(params.JSON())}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sealed || n.size+message.size > maxQueued {
		return
	}
	n.queue, n.size = append(n.queue, message), n.size+message.size
	if !n.held && !n.flushing {
		n.flushing = true
		n.sending.Go(n.flush)
	}
}

// seal makes add drop further messages, and returns those that are held.
func (n *notifier) seal() (held []json.RawMessage) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sealed = true
	for i := 0; n.held && i < len(n.queue); i++ {
		held = append(held, n.queue[i].params.JSON())
	}
	return held
}

func (n *notifier) flush() {
	for {
		n.mu.Lock()
		n.flushing = len(n.queue) > 0
		if !n.flushing {
			n.mu.Unlock()
			return
		}
		message := n.queue[0]
		n.queue, n.size = n.queue[1:], n.size-message.size
		n.mu.Unlock()
		_ = n.send(message) // fails only if the client has gone
	}
}

//nolint:staticcheck // logging is deprecated, and still in use
func (n *notifier) send(message notification) error {
	to := recipient{n.ctx, n.session, n.token}
	if e := n.exchange; e != nil {
		e.mu.Lock()
		to = e.recipient
		e.mu.Unlock()
	}
	if to.ctx == nil || to.ctx.Err() != nil || !message.isLog && to.token == nil { // a request that is over gets no more notifications
		return nil
	}
	if message.isLog {
		return to.session.Log(to.ctx, &sdk.LoggingMessageParams{
			Level: sdk.LoggingLevel(message.params.Text("level")), Logger: message.params.Text("logger"), Data: json.RawMessage(message.params.Get("data")),
		})
	}
	progress, _ := strconv.ParseFloat(string(message.params.Get("progress")), 64)
	total, _ := strconv.ParseFloat(string(message.params.Get("total")), 64)
	if total > 0 {
		total += n.offset
	}
	return to.session.NotifyProgress(to.ctx, &sdk.ProgressNotificationParams{
		ProgressToken: to.token, Progress: progress + n.offset, Total: total, Message: message.params.Text("message"),
	})
}
