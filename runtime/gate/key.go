package gate

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"slices"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// RotateFrom hands the log from old, the key that has signed it so far, to the key that this
// gate was opened with. From then on every gate that holds old is refused as [KeyRetired], and
// a verifier that trusts old follows the log to the new key. Doing it again changes nothing.
func (o *Operator) RotateFrom(ctx context.Context, old ed25519.PrivateKey) error {
	if len(old) != ed25519.PrivateKeySize || old.Equal(o.host.config.Key) {
		return refuse(runtime.InvalidRequest, "a rotation needs two different Ed25519 keys")
	}
	rotation := audit.NewRotation(old, o.host.config.Key)
	return o.changeKey(ctx, func(t *txn) *Refusal {
		if slices.Contains(t.Log.Rotations(), rotation) {
			return nil
		}
		signer, err := lastSigner(&t.Meta, t.Log)
		switch t.Fail(err); {
		case t.isRetired(rotation.OldID()):
			return refuse(KeyRetired, "the key %s has been rotated out already", rotation.OldID())
		case signer != "" && signer != rotation.OldID():
			return refuse(runtime.InvalidRequest, "the log is signed by key %s, and not by %s", signer, rotation.OldID())
		}
		t.Log.AddRotation(rotation)
		t.log(audit.Event{Type: audit.KeyChanged, By: &o.actor, Previous: rotation.OldID(), Rotation: &rotation, Heads: t.Log.Heads()})
		return nil
	})
}

// ReplaceLostKey hands the log to the key that this gate was opened with, when the one that has
// signed it so far is lost. Nothing vouches for the change, so a verifier must be given both.
func (o *Operator) ReplaceLostKey(ctx context.Context) error {
	return o.changeKey(ctx, func(t *txn) *Refusal {
		previous, _ := lastSigner(&t.Meta, t.Log) // it is "unknown" if the last event cannot be read
		if previous != "" && previous != t.host.keyID {
			t.log(audit.Event{Type: audit.KeyChanged, By: &o.actor, Previous: previous})
		}
		return nil
	})
}

// changeKey lapses nothing first, since no event of the new key may come before the change.
func (o *Operator) changeKey(ctx context.Context, work func(*txn) *Refusal) error {
	if refusal := o.check(); refusal != nil {
		return refusal
	}
	return o.host.transactAs(ctx, o.host.store.Update, (*txn).checkNotRetired, o.unlessSuspended(work))
}

// EarlierKeys returns the keys that were rotated to this gate's, the latest first. Each was named
// by its successor, so nobody can add one by writing to the store.
func (o *Operator) EarlierKeys(ctx context.Context) (keys []ed25519.PublicKey, err error) {
	err = o.view(ctx, func(t *txn) *Refusal {
		keys = audit.KeysUpTo(t.host.keys[0], t.Log.Rotations())[1:]
		return nil
	})
	return keys, err
}

// checkKey refuses a gate whose key is not the log's. One event that it signed would keep the
// log from verifying for good, and the other gates would take its commitments for forged.
func (t *txn) checkKey() *Refusal {
	if t.host.store.IsScratch() {
		return nil
	}
	signer, err := lastSigner(&t.Meta, t.Log)
	if t.Fail(err); signer == "" || signer == t.host.keyID {
		return nil
	}
	return cmp.Or(t.checkNotRetired(), refuse(WrongKey,
		"the store's log is signed by key %s, and not by %s; use that key, or change it with `ctrlc audit key rotate`", signer, t.host.keyID))
}

// checkNotRetired refuses a gate whose key has been rotated out.
func (t *txn) checkNotRetired() *Refusal {
	if t.Meta.KeyID != "" && t.Meta.KeyID != t.host.keyID && t.isRetired(t.host.keyID) {
		return refuse(KeyRetired, "the gate's key has been rotated out; start again with the key %s", t.Meta.KeyID)
	}
	return nil
}

func (t *txn) isRetired(id string) bool {
	return slices.ContainsFunc(t.Log.Rotations(), func(r audit.Rotation) bool { return r.OldID() == id })
}

// lastSigner returns the id of the key that signed the last event, or "" if the log is empty.
func lastSigner(meta *store.Meta, log store.Log) (string, error) {
	if meta.KeyID != "" {
		return meta.KeyID, nil
	}
	line := log.LastLine() // a store from before version 4 names its key only there
	if line == nil {
		return "", nil
	}
	e, err := audit.Parse(line)
	if err != nil {
		return "unknown", err
	}
	return e.Key, nil
}

func keyID(key ed25519.PublicKey) string {
	if key == nil {
		return ""
	}
	return bundle.KeyID(key)
}
