package gate_test

import (
	"crypto/ed25519"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

func grantOf(text string) lang.Grant { return sure(lang.ParseGrant([]byte(text))) }

func TestEventsNameInvariantsAndWhoWaivedThem(t *testing.T) {
	const policy = `
actions: {pay: {decision: allow}}
invariants:
  large: {actions: [pay], require: args.amount <= 10, waivable: true}
  huge: {actions: [pay], require: args.amount <= 100, waivable: true}
`
	onEachStore(t, policy, func(r *rig) {
		r.call(runtime.InvariantViolated, ann, pay(1, 20))
		same(r, "invariant", r.last(audit.Denial).Invariant, "large")
		r.call(runtime.InvariantViolated, ann, pay(1, 200), gate.WithException(r.exception(ann, pay(1, 200), "huge")))
		same(r, "the one that was not waived", r.last(audit.Denial).Invariant, "large")

		r.call("", ann, pay(1, 20), gate.WithException(r.exception(ann, pay(1, 20), "huge", "large")))
		permit := r.last(audit.Permit)
		same(r, "waived", strings.Join(permit.Waived, " "), "large")
		same(r, "signer", permit.Signer, bundle.KeyID(publicOf(authorityKey)[0]))
	}, func(c *gate.Config) { c.AuthorityKeys = append(publicOf(strayKey), c.AuthorityKeys...) })

	onEachStore(t, "mode: observe"+policy, func(r *rig) {
		r.call("", ann, pay(1, 20))
		same(r, "invariant", r.last(audit.Permit).Invariant, "large")
	})
}

func TestEventsNameTheFailingAncestor(t *testing.T) {
	const policy = `
actions: {read: {decision: allow}, mail: {decision: allow}}
authority:
  grants: [{id: root, subject: {agent: ann}, actions: [read, mail], delegable: true, expires_at: 2032-01-01T00:00:00Z}]
`
	onEachStore(t, policy, func(r *rig) {
		cat := gate.Principal{Agent: "cat"}
		upper := r.delegate("", ann, "root", grantOf(`{"subject":{"agent":"bob"},"actions":["read","mail"],"delegable":true,"expires_at":"2031-06-01T00:00:00Z"}`))
		lower := r.delegate("", bob, upper, grantOf(`{"subject":{"agent":"cat"},"actions":["read"],"expires_at":"2031-06-01T00:00:00Z"}`))
		r.call("", cat, ask("read"))
		denied := func(reason, ancestor, dimension string) {
			t.Helper()
			same(r, "the refusal's ancestor", r.call(reason, cat, ask("read")).Ancestor, ancestor)
			e := r.last(audit.Denial)
			same(r, "grant, ancestor and dimension", [3]string{e.Grant, e.Ancestor, e.Dimension}, [3]string{lower, ancestor, dimension})
		}
		r.reload(strings.Replace(policy, "actions: [read, mail]", "actions: [read]", 1))
		denied(runtime.AuthorityEscalation, upper, "actions")
		r.reload(strings.Replace(policy, "id: root", "id: other", 1))
		denied(runtime.AuthorityEscalation, "root", "")
		r.reload(policy)
		r.expect(r.Operator(staff).Revoke(r.ctx, upper), "")
		denied(runtime.AuthorityRevoked, upper, "")
		r.expect(r.Operator(staff).Revoke(r.ctx, "root"), "")
		denied(runtime.AuthorityRevoked, "root", "")
	})
}

func TestAnUndeclaredActionIsLoggedEscapedAndShort(t *testing.T) {
	onEachStore(t, "actions: {read: {decision: deny}}", func(r *rig) {
		for action, want := range map[string]string{
			"fs.delete": "fs.delete", "a\x1b[2J\n\u202e": `a\x1b[2J\n\u202e`, strings.Repeat("x", 1<<20): strings.Repeat("x", 128) + "...",
		} {
			r.call(runtime.UnknownAction, ann, ask(action))
			e := r.last(audit.Denial)
			same(r, "action and undeclared", [2]string{e.Action, e.Undeclared}, [2]string{"", want})
		}
		r.call(runtime.ActionDecision, ann, ask("read"))
		same(r, "undeclared", r.last(audit.Denial).Undeclared, "")
	})
}

func TestChangesOfBundleAreCheckedAndLogged(t *testing.T) {
	const policy = "\nactions: {read: {decision: deny}}"
	onEachStore(t, policy, func(r *rig) {
		first := r.config.Bundle.Digest()
		r.restart()
		r.expect(r.Swap(r.ctx, bundleOf("mode: observe"+policy)), gate.BundleRefused)
		r.expect(r.Swap(r.ctx, bundleOf("name: other"+policy)), gate.BundleRefused)
		signed := sure(bundle.Sign(compileRig("mode: observe"+policy).Data, authorityKey, 1))
		r.expect(r.Swap(r.ctx, sure(bundle.Read(signed, bundle.Trust{}))), gate.BundleRefused) // nobody checked the signature
		r.call(runtime.ActionDecision, ann, ask("read"))
		same(r, "changes", len(r.logged(audit.BundleChanged)), 0)

		trusted := sure(bundle.Read(signed, bundle.Trust{Keys: publicOf(authorityKey)}))
		r.expect(r.Swap(r.ctx, trusted), "")
		r.call("", ann, ask("read"))
		e := r.last(audit.BundleChanged)
		same(r, "the change", [4]string{e.Previous, e.Bundle, e.Mode.String(), e.Signer}, [4]string{first, trusted.Digest(), "observe", bundle.KeyID(trusted.Signer())})
	})
	onEachStore(t, policy, func(r *rig) {
		r.another(func(c *gate.Config) { c.Bundle = bundleOf("mode: observe" + policy) })
		same(r, "a change at start", r.last(audit.BundleChanged).Mode.String(), "observe")
	})
}

func TestOfTwoFirstHostsOnlyOneKeySigns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		var reasons [2]string
		var hosts sync.WaitGroup
		for i, key := range []ed25519.PrivateKey{rigKey, strayKey} {
			config := gate.Config{Store: location, Key: key, Bundle: bundleOf(goldenPolicy)}
			hosts.Go(func() {
				host, err := gate.Open(t.Context(), config)
				if reasons[i] = gate.Reason(err); err == nil {
					reasons[i] = gate.Reason(host.Operator(staff).Revoke(t.Context(), "old"))
					_ = host.Close()
				}
			})
		}
		hosts.Wait()
		if reasons[0]+reasons[1] != gate.WrongKey {
			t.Errorf("the hosts got %q", reasons)
		}
	})
}

func TestAnotherKeyIsRefusedUntilItReplacesALostOne(t *testing.T) {
	// Each store's log so far is signed by rigKey.
	reopen := func(t *testing.T, location string) {
		old := goldenRig(t, location, nil)
		old.expect(errorOf(gate.Open(old.ctx, gate.Config{Store: location, Key: strayKey, Bundle: bundleOf(goldenPolicy), Now: old.now})), gate.WrongKey)
		r := old.another(func(c *gate.Config) { c.Key = strayKey })
		r.advance(time.Hour) // a read would log what has lapsed
		r.expect(errorOf(r.Operator(staff).SuspendUnseen(r.ctx, "bob", "")), gate.WrongKey)
		r.expect(errorOf(r.Operator(staff).Checkpoint(r.ctx)), gate.WrongKey)
		same(r, "the log verifies with its own key", sure(audit.Verify(r.Operator(staff).Log(r.ctx), publicOf(rigKey))).OK(), true)
		old.reload(goldenPolicy)
		old.call(runtime.NoTask, ann, ask("mail"))

		for range 2 {
			r.expect(r.Operator(staff).ReplaceLostKey(r.ctx), "")
		}
		r.reload(goldenPolicy)
		r.call(runtime.NoTask, ann, ask("mail"))
		old.call(gate.WrongKey, ann, ask("mail"))
		changes := r.logged(audit.KeyChanged)
		same(r, "changes", len(changes), 1)
		same(r, "keys", [2]string{changes[0].Previous, changes[0].Key}, [2]string{bundle.KeyID(publicOf(rigKey)[0]), bundle.KeyID(publicOf(strayKey)[0])})
		same(r, "the log verifies", sure(audit.Verify(r.Operator(staff).Log(r.ctx), append(publicOf(rigKey), publicOf(strayKey)...))).OK(), true)
	}
	storetest.Each(t, func(t *testing.T, location string) {
		r := goldenRig(t, location, bundleOf(goldenPolicy))
		r.call(runtime.NoTask, ann, ask("mail"))
		reopen(t, location)
	})
	released := storetest.SQLite(t)
	sure(0, os.WriteFile(released, sure(os.ReadFile("testdata/golden/v3/gate.db")), 0o600))
	reopen(t, released)
}
