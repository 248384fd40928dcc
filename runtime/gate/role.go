package gate

import (
	"context"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// Actor is who holds a role, for the log.
type Actor = audit.Actor

// role is the part that every role but the agent's has.
type role struct {
	host  *Host
	actor Actor
}

// check refuses an actor that the log could not name.
func (r *role) check() *Refusal {
	if r.actor.Name == "" || !isName(r.actor.Name) {
		return refuse(runtime.NoPrincipal, "a role needs the name of whoever holds it")
	}
	return nil
}

func (r *role) transact(ctx context.Context, work func(*txn) *Refusal) error {
	if refusal := r.check(); refusal != nil {
		return refusal
	}
	return r.host.transact(ctx, work)
}
