package gate

import (
	"context"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
)

// log adds an event to the transaction's commit.
func (t *txn) log(e audit.Event) {
	if t.host.store.IsScratch() { // nobody could read its log
		return
	}
	t.Meta.KeyID, e.Time = t.host.keyID, t.now
	t.Fail(chain.Check(&e)) // now, or it would fail the others in its commit too
	t.Log.Add(&e)
	t.noteChange(&e)
	t.events = append(t.events, &e)
}

// linesForSink returns the lines of those committed events that the sink takes.
func (h *Host) linesForSink(events []*audit.Event) (lines [][]byte) {
	for _, e := range events {
		if takes := h.config.SinkTakes; h.config.Sink != nil && (takes == nil || takes(*e)) {
			lines = append(lines, e.Line())
		}
	}
	return lines
}

// Checkpoint signs the present end of each of the log's chains. Keep it away from the store.
func (o *Operator) Checkpoint(ctx context.Context) (c audit.Checkpoint, err error) {
	err = o.view(ctx, func(t *txn) *Refusal {
		c = o.host.signer.CheckpointChains(t.Log.Heads(), t.Log.Rotations(), t.now)
		return t.checkKey()
	})
	return c, err
}

// OperationDigest returns what stands for an operation in the log.
func (o *Operator) OperationDigest(ctx context.Context, op Operation) (string, error) {
	text, err := op.MarshalJSON()
	if err != nil {
		return "", &Refusal{Reason: runtime.InvalidRequest, Err: err}
	}
	return o.digest(ctx, "operation", string(text))
}

// ResourceDigest returns what stands for a resource in the log.
func (o *Operator) ResourceDigest(ctx context.Context, resource string) (string, error) {
	return o.digest(ctx, "resource", resource)
}

// EffectDigest returns what stands for an effect key in the log.
func (o *Operator) EffectDigest(ctx context.Context, key string) (string, error) {
	return o.digest(ctx, "effect", key)
}

func (o *Operator) digest(ctx context.Context, kind, text string) (digest string, err error) {
	err = o.view(ctx, func(t *txn) *Refusal {
		digest = t.digest(kind, text)
		return nil
	})
	return digest, err
}
