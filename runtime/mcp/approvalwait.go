package mcp

import (
	"context"
	"errors"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

const (
	// maxWaiting bounds the calls of one view that are kept open for a person, since each reads the store.
	maxWaiting = 64
	// progressInterval is well below the minute after which clients give up on a silent call.
	progressInterval = 5 * time.Second
)

// do is [call.attempt], repeated when a person has answered the call's request for approval.
// Nothing is reserved in between, so a call that is cancelled there has spent nothing.
func (c *call) do(ctx context.Context) (wire.Object, error) {
	g := c.gateway
	for deadline := time.Now().Add(g.config.Wait); ; {
		result, err := c.attempt(ctx)
		required, _ := errors.AsType[*gate.Refusal](err)
		if required == nil || required.Reason != gate.ApprovalRequired || required.Ran {
			return result, err
		}
		if question, err := c.getApproval(ctx, required, deadline); question != nil || err != nil {
			return question, err
		}
		c.policy, c.backend, c.release = g.currentPolicy(), nil, func() {}
	}
}

// getApproval returns nothing once the request has been answered, either way. Otherwise it
// returns the result that asks a stateless client, or the call's refusal.
func (c *call) getApproval(ctx context.Context, required *gate.Refusal, deadline time.Time) (question wire.Object, _ error) {
	g, asks := c.gateway, c.mayAskClient(ctx)
	if !asks && g.config.Wait == 0 {
		return nil, required
	}
	defer c.view.waiting.Add(-1)
	if c.view.waiting.Add(1) > maxWaiting {
		return nil, required
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.lifetime, cancel)()
	defer context.AfterFunc(c.presence, cancel)()

	err := error(required)
	if asks {
		question, err = c.askClient(ctx, required)
	}
	if gate.Reason(err) == gate.ApprovalRequired && ctx.Err() == nil && time.Now().Before(deadline) {
		g.warn("a call of %q waits for the approval %s", c.action, required.Approval)
		limited, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		err = c.waitForAnswer(limited, required, g.wording(gate.AdviceKeptOpen))
	}
	if ctx.Err() != nil { // nobody would get the result, so an approval is left for the next call
		return nil, required
	}
	return question, err
}

// waitForAnswer sends progress until the request is answered. It returns required if ctx ends first.
func (c *call) waitForAnswer(ctx context.Context, required *gate.Refusal, w gate.Wording) error {
	for ctx.Err() == nil {
		if token := c.meta["progressToken"]; token != nil && c.session != nil {
			_ = c.session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ // fails only if the client has gone
				ProgressToken: token, Progress: c.progressSent, Message: required.Message(w),
			})
			c.progressSent++
		}
		interval, cancel := context.WithTimeout(ctx, progressInterval)
		err := c.gateway.config.Gate.Wait(interval, c.who, required.Approval)
		if cancel(); gate.Reason(err) != gate.ApprovalRequired {
			return err
		} else if latest, _ := errors.AsType[*gate.Refusal](err); latest.Progress != "" {
			required.Progress = latest.Progress
		}
	}
	return required
}

type presenceKey struct{}

// withPresence gives calls a context that ends when their client has left, or the gateway is
// about to stop. That ends a wait for approval, though not a call that is running.
func withPresence(ctx, presence context.Context) context.Context {
	return context.WithValue(ctx, presenceKey{}, presence)
}

func presenceOf(ctx context.Context, extra *sdk.RequestExtra) context.Context {
	found := ctx.Value(presenceKey{})
	if extra != nil && extra.TokenInfo != nil {
		found = extra.TokenInfo.Extra["presence"]
	}
	if presence, ok := found.(context.Context); ok {
		return presence
	}
	return ctx
}
