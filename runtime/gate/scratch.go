package gate

import (
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// Scratch is a gate that shows what a policy would do with a series of calls. It has the rules
// of any other gate, but runs no tool, keeps no log and forgets everything when it is closed.
// Approvals and acknowledgements are taken as given. It is safe for concurrent use.
//
// It is exported only for package replay, and may change in any release.
type Scratch struct{ host *Host }

// OpenScratch opens a gate on a new store in memory. It needs only [Config.Bundle], and does
// not use Store, Key or Sink. Set [Config.Now] to choose the time of each step.
func OpenScratch(ctx context.Context, config Config) (*Scratch, error) {
	if config.Bundle == nil {
		return nil, errors.New("gate: a scratch gate needs a bundle")
	}
	config.Store, config.Sink = "", nil
	_, config.Key, _ = ed25519.GenerateKey(nil) // it cannot fail
	h, err := openHost(ctx, config, store.OpenScratch)
	if err != nil {
		return nil, err
	}
	return &Scratch{h}, nil
}

// dispatcher has a name that no agent has, so that any agent may work in its tasks.
func (s *Scratch) dispatcher() *Dispatcher {
	return s.host.Dispatcher(Actor{Name: "scratch " + s.host.keyID})
}

// Start is [Dispatcher.Start].
func (s *Scratch) Start(ctx context.Context, template string, bound map[string]any, inputs ...Input) (*Task, error) {
	return s.dispatcher().Start(ctx, template, bound, inputs...)
}

// Task is [Dispatcher.Task].
func (s *Scratch) Task(ctx context.Context, id string) (*Task, error) {
	return s.dispatcher().Task(ctx, id)
}

// Close frees the store.
func (s *Scratch) Close() error { return s.host.Close() }

// noteAnswer keeps a refusal as a decision, for [Scratch.Play]. If the evaluator denied for
// the same reason, its decision is kept whole.
func (a *attempt) noteAnswer(r *Refusal) {
	if a.answer = a.decision; r == nil || a.answer.Verdict == runtime.Deny && a.answer.Reason == r.Reason {
		return
	}
	a.answer = runtime.Decision{
		Reason: r.Reason, Resource: a.decision.Resource,
		Grant: r.Grant, Ancestor: r.Ancestor, Dimension: r.Dimension, Invariant: r.Invariant, Budget: r.Budget, Argument: r.Argument,
	}
	if r.Err != nil {
		a.answer.Detail = r.Err.Error()
	}
}
