package gate_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

func (r *rig) search(q gate.LogQuery) (lines []string) {
	for line, err := range r.Operator(staff).Search(r.ctx, q) {
		lines = append(lines, string(sure(line, err)))
	}
	return lines
}

func (r *rig) searchError(q gate.LogQuery) error {
	return errorOf(audit.Stats(r.Operator(staff).Search(r.ctx, q)))
}

func streamOf(parts ...[]string) audit.Lines {
	return func(yield func([]byte, error) bool) {
		slices.Values(slices.Concat(parts...))(func(line string) bool { return yield([]byte(line), nil) })
	}
}

// verifies checks lines from the first key, and returns how many events they have.
func (r *rig) verifies(what string, lines audit.Lines, checkpoints ...audit.Checkpoint) int64 {
	r.t.Helper()
	report := sure(audit.Verify(lines, publicOf(rigKey), checkpoints...))
	if !report.OK() {
		r.t.Fatalf("%s does not verify: %+v", what, report)
	}
	return report.Events
}

func (r *rig) checkpoint() audit.Checkpoint { return sure(r.Operator(staff).Checkpoint(r.ctx)) }

// newRig is a gate whose log is not audited afterwards.
func newRig(t *testing.T, location, policy string) *rig {
	return goldenRig(t, location, bundleOf(policy))
}

func TestASearchFindsWhatAScanWould(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		for i := range 50 {
			if r.advance(time.Minute); i%20 == 3 {
				r.call("", bob, pay(i, 1))
			} else {
				r.call("", ann, ask("look"))
			}
		}
		r.advance(-time.Hour) // a clock that goes back must not hide events
		r.call("", bob, ask("look"))
		all := r.search(gate.LogQuery{})
		for _, c := range []struct {
			q    gate.LogQuery
			want int
		}{
			{gate.LogQuery{Agent: "bob"}, 4}, {gate.LogQuery{Action: "pay"}, 3}, {gate.LogQuery{Agent: "ann", Action: "pay"}, 0},
			{gate.LogQuery{Since: epoch.Add(41 * time.Minute)}, 10}, {gate.LogQuery{Since: epoch.Add(24 * time.Minute), Agent: "bob"}, 2},
		} {
			want := slices.DeleteFunc(slices.Clone(all), func(line string) bool {
				e := sure(audit.Parse([]byte(line)))
				return e.Time.Before(c.q.Since) || !strings.HasPrefix(e.Subject.Agent, c.q.Agent) || !strings.HasPrefix(e.Action, c.q.Action)
			})
			same(r, fmt.Sprint(c.q), len(want) == 4*c.want && slices.Equal(r.search(c.q), want), true)
			same(r, "stats", fmt.Sprint(sure(r.Operator(staff).Stats(r.ctx, c.q))), fmt.Sprint(sure(audit.Stats(streamOf(want)))))
		}
		for _, seq := range []int64{5, 63, 64, 65, 67, 130, 204} {
			same(r, fmt.Sprint("after ", seq), slices.Equal(r.search(gate.LogQuery{After: audit.Cursor{0: seq}}), all[seq:]), true)
		}
		r.expect(r.searchError(gate.LogQuery{After: audit.Cursor{0: 1, 7: 1}}), gate.NotFound)
	})
}

func TestASearchDoesNotReadOtherBlocks(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), shop)
	for range 16 {
		r.call("", ann, ask("look"))
	}
	r.advance(time.Hour)
	r.call("", bob, pay(1, 1))
	r.tamper("UPDATE commits SET body = x'00' WHERE id <= 64")
	for _, q := range []gate.LogQuery{{Agent: "bob"}, {Action: "pay"}, {Since: r.now()}, {After: audit.Cursor{0: 64}}} {
		same(r, fmt.Sprint(q), len(r.search(q)), 4)
	}
	r.expect(r.searchError(gate.LogQuery{Agent: "ann"}), gate.StoreUnavailable)
}

func TestAFollowerMissesAndRepeatsNothing(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		const hosts, calls = 4, 15
		var writers sync.WaitGroup
		for i := range hosts {
			host := r.another()
			writers.Go(func() {
				for range calls {
					if _, err := host.Gate().Execute(r.ctx, gate.Principal{Agent: fmt.Sprint("a", i)}, ask("look"), r.target); err != nil {
						t.Error(err)
					}
				}
			})
		}
		var followed []string
		var cursor audit.Cursor
		for len(followed) < 4*hosts*calls && !t.Failed() { // each round is stopped, and the next goes on from its cursor
			ctx, stop := context.WithCancel(r.ctx)
			q := gate.LogQuery{After: cursor, Follow: true, Reached: func(c audit.Cursor) error {
				if cursor = c; len(followed) >= 4*hosts*calls || t.Failed() {
					stop()
				}
				return nil
			}}
			for line, err := range r.Operator(staff).Search(ctx, q) {
				if followed = append(followed, string(sure(line, err))); len(followed)%50 == 0 {
					stop()
				}
			}
			stop()
		}
		writers.Wait()
		report := sure(audit.VerifyAppended(streamOf(followed), publicOf(rigKey), r.checkpoint()))
		same(r, fmt.Sprintf("%+v", report), report.OK() && report.Events == 4*hosts*calls, true)
	})
}

func TestEventsSortAfterTheirCausesWhateverTheClocks(t *testing.T) {
	onEachStore(t, shop, func(r *rig) {
		var hosts []*rig
		for i := range 3 {
			hosts = append(hosts, r.another(func(c *gate.Config) { c.Now = func() time.Time { return r.now().Add(time.Duration(i) * time.Second) } }))
		}
		for i := range 6 {
			r.advance(10 * time.Second)
			approver, proposer, executor := hosts[(i+2)%3], hosts[(i+1)%3], hosts[i%3]
			r.expect(approver.Approver(staff).Approve(r.ctx, proposer.call(gate.ApprovalRequired, ann, ask("send")).Approval), "")
			p := proposer.propose(ann, ask("send"))
			executor.redeem("", p, ann)
			proposer.report("", p, gate.Committed)
		}
		same(r, "several chains", r.checkpoint().Chains != nil, store.IsURL(r.config.Store))
		first := r.search(gate.LogQuery{})
		r.advance(time.Minute)
		hosts[0].call("", ann, ask("look"))
		same(r, "what an export had", slices.Equal(r.search(gate.LogQuery{})[:len(first)], first), true)

		archive := filepath.Join(t.TempDir(), "archive")
		moved := sure(r.Operator(staff).Prune(r.ctx, epoch.Add(31*time.Second), archive))
		same(r, "a part was moved", moved > 0 && moved < int64(len(first)), true)
		r.verifies("the archive and the rest", streamOf(linesIn(archive), r.search(gate.LogQuery{})), r.checkpoint())
		r.runs.Store(int64(len(r.logged(audit.Execution))) - r.unrun) // the audit counts only those that are left
	})
}

func TestARoleThatCanOnlyReadExportsTheLog(t *testing.T) {
	r := newRig(t, storetest.Postgres(t), shop)
	r.call("", ann, pay(1, 1))
	r.propose(ann, pay(2, 1))
	r.advance(48 * time.Hour) // the commitment is overdue, and the reader cannot log that
	location, role := sure(url.Parse(r.config.Store)), "reader_"+strings.ToLower(rand.Text())
	query := location.Query()
	r.tamper(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 'p'; GRANT USAGE ON SCHEMA %s TO %[1]s; GRANT SELECT ON ALL TABLES IN SCHEMA %[2]s TO %[1]s", role, query.Get("search_path")))
	t.Cleanup(func() { r.tamper(fmt.Sprintf("DROP OWNED BY %s; DROP ROLE %[1]s", role)) })
	for _, readOnly := range []string{"off", "on"} {
		r.tamper("ALTER ROLE " + role + " SET default_transaction_read_only = " + readOnly)
		location.User = url.UserPassword(role, "p")
		reader := r.another(func(c *gate.Config) { c.Store, c.Bundle = location.String(), nil })
		same(r, "events", r.verifies("the export", reader.Operator(staff).Log(r.ctx), reader.checkpoint()), 6)
		r.expect(errorOf(reader.Operator(staff).Suspend(r.ctx, "bob", "")), gate.StoreUnavailable)
		r.expect(reader.Close(), "")
	}
}

func TestAfterARotationTheOldKeyIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		old := newRig(t, location, shop)
		old.call("", ann, pay(1, 1))
		old.propose(ann, pay(2, 1))
		old.advance(2 * time.Minute) // its expiry is overdue, and must not come before the rotation
		early := old.checkpoint()
		old.propose(ann, pay(3, 1))
		old.advance(50 * time.Second)
		unredeemed := old.propose(ann, pay(4, 1))
		next := old.another(func(c *gate.Config) { c.Key, c.Bundle = strayKey, nil })
		next.advance(20 * time.Second)

		next.expect(next.Operator(staff).RotateFrom(next.ctx, strayKey), runtime.InvalidRequest)
		next.expect(next.Operator(staff).RotateFrom(next.ctx, seededKey(9)), runtime.InvalidRequest)
		for range 2 {
			next.expect(next.Operator(staff).RotateFrom(next.ctx, rigKey), "")
		}
		old.call(gate.KeyRetired, ann, ask("look"))
		old.redeem(gate.KeyRetired, unredeemed, ann)
		old.expect(errorOf(old.Operator(staff).Checkpoint(old.ctx)), gate.KeyRetired)
		old.expect(errorOf(gate.Open(old.ctx, old.config)), gate.KeyRetired)
		old.expect(old.Operator(staff).RotateFrom(old.ctx, strayKey), gate.KeyRetired)
		old.expect(old.Operator(staff).ReplaceLostKey(old.ctx), gate.KeyRetired)
		next.reload(shop)
		next.redeem(gate.CommitmentForged, unredeemed, ann)
		next.call(gate.DuplicateEffect, ann, pay(1, 1))
		next.call("", ann, ask("look"))

		same(next, "changes of key", len(next.logged(audit.KeyChanged)), 1)
		same(next, "earlier keys", fmt.Sprint(sure(next.Operator(staff).EarlierKeys(next.ctx))), fmt.Sprint(publicOf(rigKey)))
		next.verifies("the log", next.Operator(staff).Log(next.ctx), early, next.checkpoint())
	})
}

func TestARotationAmongCallsLeavesASoundLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		r := newRig(t, location, shop)
		next := r.another(func(c *gate.Config) { c.Key, c.Bundle = strayKey, nil })
		var callers, started sync.WaitGroup
		for i := range 3 {
			host := r.another()
			started.Add(1)
			callers.Go(func() {
				var err error
				for n := 0; err == nil; n++ {
					if _, err = host.Gate().Execute(r.ctx, gate.Principal{Agent: fmt.Sprint("a", i)}, ask("look"), r.target); n == 0 {
						started.Done()
					}
				}
				if gate.Reason(err) != gate.KeyRetired {
					t.Error(err)
				}
			})
		}
		started.Wait()
		r.expect(next.Operator(staff).RotateFrom(r.ctx, rigKey), "")
		callers.Wait()
		next.verifies("the log", next.Operator(staff).Log(r.ctx), next.checkpoint())
	})
}
