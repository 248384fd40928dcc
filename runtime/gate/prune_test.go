package gate_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

func linesIn(path string) []string {
	return strings.Split(strings.TrimSpace(string(sure(os.ReadFile(path)))), "\n")
}

// prune moves everything so far to a new archive, and returns its lines.
func (r *rig) prune() []string {
	r.t.Helper()
	r.advance(time.Second)
	path := filepath.Join(r.t.TempDir(), "archive.jsonl")
	moved := sure(r.Operator(staff).Prune(r.ctx, r.now(), path))
	for _, line := range linesIn(path) {
		r.fits("event", []byte(line))
	}
	same(r, "events in the archive", r.verifies("the archive", streamOf(linesIn(path))), moved)
	return linesIn(path)
}

func (r *rig) rows() (n int) {
	db := r.database()
	defer db.Close()
	sure(0, db.QueryRow("SELECT (SELECT count(*) FROM commits) + (SELECT count(*) FROM events)").Scan(&n))
	return n
}

func TestPruningMovesEventsAndForgetsNothingElse(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		r := newRig(t, location, goldenPolicy)
		who := r.start("work")
		r.call("", who, pay(1, 10))
		r.call("", who, pay(2, 10))
		r.expect(r.Operator(staff).Revoke(r.ctx, "old"), "")
		r.approve(who, ask("send"))
		open, early := r.propose(who, pay(3, 10)), r.checkpoint()
		first := r.prune()
		same(r, "rows left", r.rows(), 1)
		same(r, "who pruned", *r.last(audit.LogPruned).By, staff)

		r.redeem("", open, who)
		second := r.prune() // the call is open across both boundaries
		r.report("", open, gate.Committed)
		r.call("", who, ask("send"))
		r.call(gate.DuplicateEffect, who, pay(1, 1))
		r.call(gate.BudgetExhausted, who, pay(4, 1))
		r.call(runtime.AuthorityRevoked, gate.Principal{Agent: "eve", Task: who.Task}, ask("send"))
		r.withheld(gate.AcknowledgementMissing, who, ask("read"), r.target)
		r.verifies("the rest", r.Operator(staff).Log(r.ctx), r.checkpoint())

		r = r.another(func(c *gate.Config) { c.Key, c.Bundle = strayKey, nil })
		r.expect(r.Operator(staff).RotateFrom(r.ctx, rigKey), "")
		third, rest, end := r.prune(), r.search(gate.LogQuery{}), r.checkpoint()
		r.verifies("the rest, from the first key", streamOf(rest), end)
		r.verifies("the last two", streamOf(third, rest), end)
		same(r, "events in all", r.verifies("all", streamOf(first, second, third, rest), early, end), end.Events())
		same(r, "without the second", sure(audit.Verify(streamOf(first, third, rest), publicOf(rigKey))).OK(), false)
		r.expect(r.searchError(gate.LogQuery{After: audit.Cursor{0: 1}}), gate.NotFound)
	})
}

func TestAReleasedLogCanBePrunedInParts(t *testing.T) {
	golden, location := filepath.Join("testdata", "golden", "v3"), storetest.SQLite(t)
	sure(0, os.WriteFile(location, sure(os.ReadFile(filepath.Join(golden, "gate.db"))), 0o600))
	r := newRig(t, location, goldenPolicy)
	released, path := linesIn(filepath.Join(golden, "log.jsonl")), filepath.Join(t.TempDir(), "archive")
	moved := sure(r.Operator(staff).Prune(r.ctx, epoch, path))
	same(r, "a part was moved", moved > 0 && moved < int64(len(released)), true)
	same(r, "the archive", fmt.Sprint(linesIn(path)[:moved]), fmt.Sprint(released[:moved]))
	r.verifies("the rest", r.Operator(staff).Log(r.ctx))
	same(r, "a search", len(r.search(gate.LogQuery{Agent: "cat"})), strings.Count(fmt.Sprint(released[moved:]), `"subject":{"agent":"cat"`))
	r.verifies("all", streamOf(linesIn(path), r.prune(), r.search(gate.LogQuery{})), r.checkpoint())
	same(r, "rows left", r.rows(), 1)
}

func TestAPruneThatIsRefusedRemovesNothing(t *testing.T) {
	r, other, dir := newRig(t, storetest.SQLite(t), shop), newRig(t, storetest.SQLite(t), shop), t.TempDir()
	r.call("", ann, ask("look"))
	other.call("", ann, ask("look"))
	prune := func(name string) error {
		return errorOf(r.Operator(staff).Prune(r.ctx, epoch.Add(time.Second), filepath.Join(dir, name)))
	}
	same(r, "events older than the first", sure(r.Operator(staff).Prune(r.ctx, epoch, filepath.Join(dir, "none"))), 0)
	same(r, "a missing directory", prune("no/such") != nil, true)
	same(r, "files", len(sure(os.ReadDir(dir))), 0)
	for name, text := range map[string]string{"notes": "mine\n", "empty": "", "export": strings.Join(r.search(gate.LogQuery{}), "\n"), "foreign": strings.Join(other.prune(), "\n")} {
		sure(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		r.expect(prune(name), runtime.InvalidRequest)
		same(r, name, string(sure(os.ReadFile(filepath.Join(dir, name)))), text)
	}
	r.tamper("UPDATE commits SET body = CAST(replace(body, 'ann', 'bob') AS BLOB) WHERE id = 3")
	r.expect(prune("new"), gate.StoreUnavailable)
	same(r, "rows", r.rows(), 2)
	r.tamper("UPDATE commits SET body = CAST(replace(body, 'bob', 'ann') AS BLOB) WHERE id = 3")
	r.expect(prune("new"), "")
	r.expect(prune("new"), runtime.InvalidRequest)
}

const killedPrune = "CTRLC_TEST_KILLED_PRUNE"

// pruneAndDie kills its own process when the gate reads the clock for the nth time, which it does in every transaction.
func pruneAndDie(location, archive string, n int) {
	host := sure(gate.Open(context.Background(), gate.Config{Store: location, Key: rigKey, Now: func() time.Time {
		if n--; n == 0 {
			_ = sure(os.FindProcess(os.Getpid())).Kill()
			select {}
		}
		return epoch
	}}))
	sure(host.Operator(staff).Prune(context.Background(), epoch.Add(time.Second), archive))
	sure(0, host.Close())
}

func TestAPruneKilledAtAnyStepLosesNoEvent(t *testing.T) {
	if args := strings.Split(os.Getenv(killedPrune), "\n"); len(args) == 3 {
		pruneAndDie(args[0], args[1], sure(strconv.Atoi(args[2])))
		return
	}
	storetest.Slow(t)
	storetest.Each(t, func(t *testing.T, location string) {
		r, dir := newRig(t, location, shop), t.TempDir()
		var archived []string
		stages := map[string]bool{}
		for n, finished := 1, false; !finished; n++ {
			r.call("", ann, ask("look"))
			archive, before := filepath.Join(dir, fmt.Sprint(n)), r.search(gate.LogQuery{})
			child := exec.Command(os.Args[0], "-test.run=^TestAPruneKilledAtAnyStepLosesNoEvent$")
			child.Env = append(os.Environ(), fmt.Sprintf("%s=%s\n%s\n%d", killedPrune, location, archive, n))
			out, err := child.CombinedOutput()
			if finished = err == nil; !finished && len(out) > 0 {
				t.Fatalf("%v: %s", err, out)
			}
			_, noFile := os.Stat(archive)
			isCut := r.search(gate.LogQuery{})[0] != before[0]
			stages[fmt.Sprint(noFile == nil, isCut, finished)] = true
			same(r, "cut before there was an archive", isCut && noFile != nil, false)
			r.verifies("the log after the kill", r.Operator(staff).Log(r.ctx))

			if _, err := r.Operator(staff).Prune(r.ctx, epoch.Add(time.Second), archive); !isCut {
				r.expect(err, "")
			}
			archived = append(archived, linesIn(archive)...)
			end := r.checkpoint()
			same(r, "events", r.verifies("all", streamOf(archived, r.search(gate.LogQuery{})), end), end.Events())
			same(r, "rows left", r.rows(), 1)
		}
		same(r, "stages at which it was killed", len(stages), 4)
	})
}
