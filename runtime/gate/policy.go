package gate

import (
	"cmp"
	"context"
	"sync"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// policy is a bundle and the environment that it is enforced in.
type policy struct {
	*bundle.Bundle
	*runtime.Evaluator
	environment    string
	isCandidate    bool        // it is only tried, and so has no serial to keep to
	digestKey      string      // the store's, for hashing before it is locked
	factsDigest    string      // of the facts that belong to a task
	otherTemplates []lang.Task // versions that the bundle lacks and live tasks have; see [Host.learnTemplates]
	pathUses       sync.Map    // action → *pathUse
}

// Swap puts another bundle in force. Commitments made under the old one can no
// longer be redeemed. If it fails, the old one stays. It refuses, as [BundleRefused],
// what [bundle.CheckReplacement] does.
func (h *Host) Swap(ctx context.Context, b *bundle.Bundle) error {
	ev, err := runtime.New(b)
	if err != nil {
		return err
	}
	p := &policy{Bundle: b, Evaluator: ev, environment: cmp.Or(h.config.Environment, b.Program().DefaultEnvironment()), factsDigest: b.Program().TaskFactsDigest()}
	h.swapping.Lock()
	defer h.swapping.Unlock()
	if current := h.policy.Load(); current != nil {
		if err := bundle.CheckReplacement(current.Bundle, b); err != nil {
			return &Refusal{Reason: BundleRefused, Err: err}
		} else if b.Serial() < current.Serial() { // the store would take the previous release for a while
			return refuse(StaleBundle, "serial %d is in force, and this bundle's verified serial is %d", current.Serial(), b.Serial())
		}
	}
	h.incoming.Store(p)
	defer h.incoming.Store(nil)
	err = h.transact(ctx, func(t *txn) *Refusal {
		if t.Meta.Environment != "" && t.Meta.Environment != p.environment {
			return refuse(WrongEnvironment, "the store belongs to %q, not %q", t.Meta.Environment, p.environment)
		}
		if refusal := t.checkSerial(p); refusal != nil {
			return refusal
		}
		t.Meta.Environment, p.digestKey = p.environment, t.Meta.DigestKey
		if t.noteRelease(b); b.Serial() == t.Meta.Serial { // a host that starts on the previous release changes nothing
			t.recordBundle(b)
		}
		h.sweeper.next.Store(t.nextSweep()) // otherwise each short-lived process would run a step of the sweep
		return nil
	})
	// The change is in the store by now, and a broken sink must not keep a narrower policy out.
	if err != nil && Reason(err) != SinkFailed {
		return err
	}
	h.policy.Store(p)
	return nil
}

// inForce returns the policy to decide by. A new signed bundle counts as soon as the store has
// its serial, before Swap has returned, since the old one may be stale from then.
func (t *txn) inForce() *policy {
	if p := t.host.incoming.Load(); p != nil && p.Serial() == t.Meta.Serial && p.Digest() == t.Meta.SerialDigest && p.environment == t.Meta.Environment {
		return p
	}
	return t.host.policy.Load()
}

// current returns the policy in force.
func (t *txn) current() (*policy, *Refusal) {
	p := t.inForce()
	if p == nil {
		return nil, errNoBundle()
	}
	return p, t.checkSerial(p)
}

func errNoBundle() *Refusal { return refuse(StaleBundle, "the gate has no bundle") }

func (p *policy) observes() bool { return p.Program().Mode == lang.Observe }

// recordBundle logs a change of the bundle or of its signer. A new store's first bundle
// is not logged, since it changes nothing and each decision names it.
func (t *txn) recordBundle(b *bundle.Bundle) {
	next, last := store.Bundle{Digest: b.Digest(), Signer: keyID(b.Signer())}, t.Settings.LastBundle()
	if next == last {
		return
	}
	grants := t.Settings.KnownGrants()
	for _, g := range b.Program().Grants() {
		grants = append(grants, g.ID)
	}
	t.Settings.Save(next, lang.Set(grants))
	t.recordBudgets(b.Program())
	if last.Digest != "" || t.Meta.Seq > 0 {
		t.log(audit.Event{Type: audit.BundleChanged, Bundle: next.Digest, Previous: last.Digest, Mode: new(b.Program().Mode), Observed: b.Program().Observed, Signer: next.Signer})
	} else { // a new store has nothing to delete
		t.ScheduleSweep(t.now.Add(sweepInterval))
	}
}
