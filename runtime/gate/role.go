package gate

import (
	"context"
	"iter"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// Actor is who holds a role, for the log. An actor that has an agent's name is taken
// to be that agent, and has no say over that agent's calls and tasks.
type Actor = audit.Actor

// RoleOption says more about who holds a role.
type RoleOption func(*role)

// HeldBy gives the identity that an actor works through, such as the console with
// which a user approves calls. The role then has no say over the calls of that
// identity's agent, for any user, or over its task. The actor's name is not compared.
func HeldBy(who Principal) RoleOption {
	return func(r *role) { r.ownAgent, r.ownTask, r.hasNoUser = who.Agent, who.Task, who.User == "" }
}

// AlsoKnownAs gives other names of the actor, such as the subject of a token beside its email
// address. They grant nothing. They keep a person who has several names from approving a call
// twice, or approving their own, where [Approval.Required] is set.
func AlsoKnownAs(names ...string) RoleOption {
	return func(r *role) { r.otherNames = names }
}

// role is the part that every role but the agent's has.
type role struct {
	host              *Host
	actor             Actor
	ownAgent, ownTask string
	hasNoUser         bool // it is held by an identity that names no user
	otherNames        []string
}

func (h *Host) role(actor Actor, options []RoleOption) role {
	r := role{host: h, actor: actor, ownAgent: actor.Name}
	for _, option := range options {
		option(&r)
	}
	return r
}

// check refuses an actor that the log could not name.
func (r *role) check() *Refusal {
	if r.actor.Name == "" || r.ownAgent == "" || !store.IsName(r.actor.Name) || !store.IsName(r.ownAgent) {
		return refuse(runtime.NoPrincipal, "a role needs the name of whoever holds it")
	}
	return nil
}

// checkNotOwn compares only the agent, since one agent may act for many users.
func (r *role) checkNotOwn(agent string) *Refusal {
	if agent == r.ownAgent {
		return refuse(OwnCall, "the agent %q has no say over its own calls and tasks", agent)
	}
	return nil
}

func (r *role) transact(ctx context.Context, work func(*txn) *Refusal) error {
	if refusal := r.check(); refusal != nil {
		return refusal
	}
	return r.host.transact(ctx, r.unlessSuspended(work))
}

// unlessSuspended keeps a suspended agent from acting through a role, such as to resume another.
func (r *role) unlessSuspended(work func(*txn) *Refusal) func(*txn) *Refusal {
	return func(t *txn) *Refusal {
		if refusal := t.checkNotSuspended(r.ownAgent); refusal != nil {
			return refusal
		}
		return work(t)
	}
}

func (r *role) view(ctx context.Context, work func(*txn) *Refusal) error {
	if refusal := r.check(); refusal != nil {
		return refusal
	}
	return r.host.view(ctx, work)
}

const pageSize = 500

// pages lists a table one snapshot at a time, so that no transaction stays open while the
// caller works. The zero position starts the list, and read returns it to end the list.
func pages[T any, P comparable](ctx context.Context, r *role, read func(t *txn, after P) (page []T, last P)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var first, after P
		for {
			var page []T
			var last P
			err := r.view(ctx, func(t *txn) *Refusal {
				page, last = read(t, after)
				return nil
			})
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
			if after = last; last == first {
				return
			}
		}
	}
}
