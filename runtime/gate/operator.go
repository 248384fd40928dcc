package gate

import (
	"context"
)

// Operator is a person who looks after the gate.
type Operator struct{ role }

// Operator returns the role that suspends, revokes, resolves effects and reads the log.
func (h *Host) Operator(actor Actor, options ...RoleOption) *Operator {
	return &Operator{h.role(actor, options)}
}

// Environment returns the environment that the store belongs to, or "" if no bundle
// has been used with it yet.
func (o *Operator) Environment(ctx context.Context) (environment string, err error) {
	err = o.view(ctx, func(t *txn) *Refusal {
		environment = t.Meta.Environment
		return nil
	})
	return environment, err
}
