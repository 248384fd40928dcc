package gate_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

// Each directory under testdata/golden holds what one release wrote, which every
// later one must read. A released one is never changed or removed.
var newGolden = flag.String("new-golden", "", "write a store and its log to testdata/golden/`NAME`")

const goldenPolicy = `
actions:
  pay: {decision: allow, effect: "pay:{id}", arguments: {properties: {id: {type: integer}, amount: {type: number}}}}
  send: {decision: approve}
  read: {decision: allow}
  mail: {decision: allow}
  view: {decision: allow, resource: "doc:{id}", effect: "view:{id}"}
authority:
  grants:
    - {id: root, subject: {agent: ann}, actions: ["*"], delegable: true, expires_at: 2032-01-01T00:00:00Z}
    - {id: old, subject: {agent: eve}, actions: ["*"]}
invariants:
  cap: {actions: [pay], require: args.amount <= 10, waivable: true}
budgets:
  daily: {actions: [pay], sum: amount, per: agent, limit: 30, alert: 20, window: P1D}
  seen: {actions: [view], distinct: id, per: user, limit: 2, window: P1D}
tasks:
  work:
    version: 1
    ttl: PT1H
    agents: ["*"]
    ceiling: {usual: {actions: [pay, send, read, view]}, mail: {actions: [mail]}}
    events: {secret: {after: {actions: [read]}, remove: [mail], acks: [proxy]}}
  relay: {version: 1, ttl: PT1H, agents: ["*"], ceiling: {usual: {actions: [send, view], bind: [id]}}}
`

func goldenRig(t *testing.T, location string, b *bundle.Bundle) *rig {
	r := &rig{t: t, ctx: t.Context(), world: new(world)}
	r.config = gate.Config{Store: location, Key: rigKey, Bundle: b, AuthorityKeys: publicOf(authorityKey), Now: r.now}
	return r.another()
}

func writeGolden(t *testing.T, dir string) {
	r := goldenRig(t, storetest.SQLite(t), bundleOf(goldenPolicy))
	writeRarerThings(r)
	who := r.start("work")
	exception := r.exception(who, pay(1, 20), "cap")
	r.call("", who, pay(1, 20), gate.WithException(exception))
	// Up to version 3 this was 5. The budget refuses the same calls only if the fraction is kept.
	_, _ = r.Gate().Execute(r.ctx, who, ask("pay", "id", 2, "amount", 4.5), r.failing(errBroken))
	r.approve(who, ask("send"))
	r.withheld(gate.AcknowledgementMissing, who, ask("read"), r.target)
	grant := share("bob")
	grant.Actions, grant.Resources, grant.Constraints = []string{"pay"}, nil, nil
	r.delegate("", ann, "root", grant)
	r.expect(r.Operator(staff).Revoke(r.ctx, "old"), "")
	open := r.propose(who, pay(3, 1))

	var log []byte
	for line, err := range r.Operator(staff).Log(r.ctx) {
		log = append(append(log, sure(line, err)...), '\n')
	}
	r.saveGolden(dir, map[string][]byte{
		"policy.bundle": compileRig(goldenPolicy).Data, "log.jsonl": log,
		"gate.pub":        pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: sure(x509.MarshalPKIXPublicKey(rigKey.Public()))}),
		"checkpoint.json": codec.Append(nil, new(sure(r.Operator(staff).Checkpoint(r.ctx)))),
		"commitment.json": sure(json.Marshal(open.Commitment)), "exception.json": sure(json.Marshal(exception)),
	})
}

// saveGolden closes the gate, and writes its store and some files to a new directory.
func (r *rig) saveGolden(dir string, files map[string][]byte) {
	r.expect(errors.Join(r.Close(), os.MkdirAll(filepath.Dir(dir), 0o777), os.Mkdir(dir, 0o777)), "")
	if store.IsURL(r.config.Store) {
		schema := sure(url.Parse(r.config.Store)).Query().Get("search_path")
		dump := sure(exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", "--schema", schema, os.Getenv("CTRLC_TEST_POSTGRES")).Output())
		dump = regexp.MustCompile(`(?m)^(--.*|\\.*)?\n`).ReplaceAll(dump, nil)
		files["dump.sql"] = bytes.ReplaceAll(dump, []byte(schema), []byte("golden_store"))
	} else {
		db := r.database()
		defer db.Close()
		sure(db.Exec("PRAGMA page_size = 1024; VACUUM INTO ?", filepath.Join(dir, "gate.db"))) // small pages make a small file
	}
	for name, data := range files {
		r.expect(os.WriteFile(filepath.Join(dir, name), data, 0o666), "")
	}
}

// joinRelay returns ann in her one task of that template.
func (r *rig) joinRelay(inputs ...gate.Input) gate.Principal {
	task := sure(r.Dispatcher(staff).Join(r.ctx, ann, "relay", map[string]any{"id": 1}, inputs...))
	return gate.Principal{Agent: "ann", User: "u1", Task: task.Graph, Claims: map[string]string{"team": "a"}}
}

// writeRarerThings leaves each kind of event and row that the oldest golden store lacks.
func writeRarerThings(r *rig) {
	r.advance(-20 * time.Minute)
	r.restartWith("mode: observe" + goldenPolicy)
	r.call("", ann, ask("mail"))
	r.reload(goldenPolicy)
	source := r.start("work")
	unused := r.propose(source, ask("view", "id", 9))
	r.advance(20 * time.Minute)
	r.redeem(gate.CommitmentExpired, unused, source)

	r.call("", source, ask("view", "id", 2))
	_, _ = r.Gate().Execute(r.ctx, source, ask("view", "id", 3), r.failing(errBroken))
	r.expect(r.Operator(staff).Resolve(r.ctx, "view:3", gate.Committed), "")
	r.withheld(gate.AcknowledgementMissing, source, ask("read"), r.target)
	sure(r.Acknowledger("proxy", staff).Acknowledge(r.ctx, source.Task, 2))
	who := r.joinRelay(gate.Transferred(source.Task))
	r.expect(r.Dispatcher(staff).End(r.ctx, source.Task), "")
	r.expect(r.Approver(staff).Reject(r.ctx, r.call(gate.ApprovalRequired, who, ask("send", "id", 1)).Approval), "")
	r.call(gate.ApprovalRequired, who, ask("send", "id", 1, "again", true))
	r.call(gate.BudgetExhausted, who, ask("view", "id", 1))

	grant := share("cat")
	grant.Actions = []string{"view"}
	r.expect(r.Operator(staff).Revoke(r.ctx, r.delegate("", ann, "root", grant)), "")
	grant.ExpiresAt = grant.ExpiresAt.AddDate(5, 0, 0)
	r.delegate(gate.Containment, ann, "root", grant)
}

func readRarerThings(r *rig) {
	for kind := audit.Permit; kind <= audit.BudgetAlert; kind++ {
		r.last(kind)
	}
	who := r.joinRelay()
	r.call(gate.ApprovalRejected, who, ask("send", "id", 1))
	asked := len(r.logged(audit.ApprovalRequested))
	r.call(gate.ApprovalRequired, who, ask("send", "id", 1, "again", true))
	same(r, "requests, once the pending one is joined", len(r.logged(audit.ApprovalRequested)), asked)
	r.call(gate.BudgetExhausted, who, ask("view", "id", 1))
	r.call(runtime.AuthorityRevoked, gate.Principal{Agent: "cat", User: "u1", Task: who.Task}, ask("view", "id", 1))
	next, err := r.Dispatcher(staff).Start(r.ctx, "work", nil, gate.Transferred(who.Task))
	r.expect(err, gate.AcknowledgementMissing)
	r.lost(gate.Principal{Task: next.Graph}, "mail")
}

// restoreDump loads what pg_dump wrote of the schema golden_store into a new one, and returns its URL.
func restoreDump(t *testing.T, dump string) string {
	location := storetest.Postgres(t)
	dump = regexp.MustCompile(`(?m)^(\\|CREATE SCHEMA ).*$`).ReplaceAllString(dump, "") // a backslash starts a command for psql
	db := sure(sql.Open("pgx", location))
	defer db.Close()
	sure(db.Exec(strings.ReplaceAll(dump, "golden_store", sure(url.Parse(location)).Query().Get("search_path"))))
	return location
}

func copyGoldenStore(t *testing.T, dir string) string {
	if strings.HasSuffix(dir, "postgres") {
		return restoreDump(t, string(sure(os.ReadFile(filepath.Join(dir, "dump.sql")))))
	}
	location := storetest.SQLite(t)
	sure(0, os.WriteFile(location, sure(os.ReadFile(filepath.Join(dir, "gate.db"))), 0o600))
	return location
}

func TestOperatorsSeeEarlierWorkBeforeAnyNewCall(t *testing.T) {
	for _, release := range []string{"v3", "v3-postgres"} {
		t.Run(release, func(t *testing.T) {
			r := goldenRig(t, copyGoldenStore(t, filepath.Join("testdata", "golden", release)), nil)
			var refusal error
			for _, err := range r.Operator(staff).Accounts(r.ctx, gate.AccountFilter{}) {
				refusal = err
			}
			r.expect(refusal, gate.StaleBundle)
			abilities := sure(r.Operator(staff).Can(r.ctx, bundleOf(goldenPolicy), ann))
			same(r, "ann is unseen", abilities.Unseen, false)
			mail := abilities.Actions[slices.IndexFunc(abilities.Actions, func(a gate.Ability) bool { return a.Action == "mail" })]
			same(r, "mail", mail.Reason, runtime.CapabilityRemoved)

			r.reload(goldenPolicy)
			r.accounts(gate.AccountFilter{}, "daily ann 26/30 false 24h0m0s, seen u1 2/2 true 24h0m0s")
			delegate := gate.Principal{Agent: "bob", User: "u1", Task: mail.Task}
			r.expect(errorOf(r.Gate().DryRun(r.ctx, delegate, pay(9, 1))), "")
			r.expect(errorOf(r.Operator(staff).Suspend(r.ctx, "anne", "")), gate.NotFound)
			r.expect(errorOf(r.Operator(staff).Suspend(r.ctx, "ann", "")), "")
			r.call(gate.AgentSuspended, delegate, pay(9, 1))
		})
	}
}

func TestAnUpgradeReadsOddNamesAndTimes(t *testing.T) {
	for _, release := range []string{"v3", "v3-postgres"} {
		t.Run(release, func(t *testing.T) {
			const name = `CORP\u00001 "é😀"`
			old := &rig{config: gate.Config{Store: copyGoldenStore(t, filepath.Join("testdata", "golden", release))}}
			old.tamper(`UPDATE commitments SET body = replace(body, '"agent":"ann"', '"agent":` + string(sure(json.Marshal(name))) + `')`)
			old.tamper(`UPDATE approvals SET body = replace(body, '"action":"send"', '"action":"\\\u0000\\ud800"')`)
			old.tamper(`UPDATE tasks SET body = replace(body, '"expires_at":"2031', '"expires_at":"9999')`)
			r := goldenRig(t, old.config.Store, nil)
			var years []int
			for task, err := range r.Operator(staff).Tasks(r.ctx, gate.TaskFilter{Agent: name}) {
				years = append(years, sure(task, err).Task.ExpiresAt.Year())
			}
			same(r, "its live task", slices.Contains(years, 9999), true)
			r.expect(errorOf(r.Operator(staff).Suspend(r.ctx, name, "")), "")
		})
	}
}

func TestWhatEarlierReleasesWroteStillWorks(t *testing.T) {
	if *newGolden != "" {
		writeGolden(t, filepath.Join("testdata", "golden", *newGolden))
	}
	for _, release := range sure(os.ReadDir(filepath.Join("testdata", "golden"))) {
		t.Run(release.Name(), func(t *testing.T) {
			file := func(name string) []byte {
				return sure(os.ReadFile(filepath.Join("testdata", "golden", release.Name(), name)))
			}
			isDump := strings.HasSuffix(release.Name(), "-postgres")
			r := goldenRig(t, copyGoldenStore(t, filepath.Join("testdata", "golden", release.Name())), sure(bundle.Read(file("policy.bundle"), bundle.Trust{})))

			var checkpoint audit.Checkpoint
			var commitment gate.Commitment
			var exception gate.Exception
			r.expect(codec.Unmarshal(file("checkpoint.json"), &checkpoint), "")
			r.expect(json.Unmarshal(file("commitment.json"), &commitment), "")
			r.expect(json.Unmarshal(file("exception.json"), &exception), "")
			block, _ := pem.Decode(file("gate.pub"))
			keys := []ed25519.PublicKey{sure(x509.ParsePKIXPublicKey(block.Bytes)).(ed25519.PublicKey)}
			exported := sure(audit.Verify(func(yield func([]byte, error) bool) {
				bytes.Lines(file("log.jsonl"))(func(line []byte) bool { return yield(line, nil) })
			}, keys, checkpoint))
			same(r, "the export verifies", exported.OK() && exported.Events == checkpoint.Seq, true)

			r.runs.Store(3)
			if release.Name() != "v1" {
				r.runs.Add(4)
				readRarerThings(r)
			}
			who := gate.Principal{Agent: "ann", User: "u1", Task: commitment.Terms.Task.Graph}
			as := func(agent string) gate.Principal { return gate.Principal{Agent: agent, User: "u1", Task: who.Task} }
			r.expect(r.present(commitment, who, sure(gate.NewOperation(r.config.Bundle, pay(3, 1), "", ""))), "")
			if isDump { // it was made while a call was running
				var running gate.Commitment
				r.expect(json.Unmarshal(file("running.json"), &running), "")
				r.runs.Add(1)
				r.call(gate.EffectInProgress, who, pay(6, 0))
				r.expect(r.Executor(staff).Report(r.ctx, running, gate.Committed, nil), "")
				r.call(gate.DuplicateEffect, who, pay(6, 0))
			}
			r.call(gate.AuthorizationSpent, who, pay(1, 20), gate.WithException(exception))
			r.call(gate.DuplicateEffect, who, pay(1, 1))
			r.call(gate.AmbiguousEffect, who, pay(2, 1))
			r.call(gate.BudgetExhausted, as("bob"), pay(4, 5))
			r.call("", as("bob"), pay(4, 4))
			r.call(runtime.AuthorityRevoked, as("eve"), ask("send"))
			r.call("", who, ask("send"))
			r.call(runtime.CapabilityRemoved, who, ask("mail"))
			r.withheld(gate.AcknowledgementMissing, who, ask("read"), r.target)
			r.advance(24 * time.Hour)
			r.call("", r.start("work"), pay(5, 10))
			r.audit()
			same(r, "the store carries the export on", sure(audit.Verify(r.Operator(staff).Log(r.ctx), keys, checkpoint)).OK(), true)
		})
	}
}
