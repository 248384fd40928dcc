package store

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

// history has, for each table, the columns and values of row n of many that no list below prints.
var history = map[string][2]string{
	"commitments":     {"permit, state, body", "n, 'committed', '{}'"},
	"settled_effects": {"permit, body", `n, '["k","a","b","","","0"]'`},
	"approvals":       {"id, state, body", "'apr' || n, 'spent', '{}'"},
	"delegations":     {"id, agent, for_user, expires, body", "'dlg' || n, 'a', '', n, '{}'"},
	"tasks":           {"graph, template, version, ends, body", "'tsk' || n, 'usual', 1, n % 2 * 2199023255552 + n, '{}'"}, // half are live
	"task_calls":      {"task, action, agent, ends", "'tsk' || n, '', 'usual' || n % 5, n % 2 * 2199023255552 + n"},
	"joined_tasks":    {"id, graph", "'join' || n, 'tsk' || n"},
	"accounts":        {"id, budget, holder, total, oldest", "'account' || n, 'usual', 'h' || n, 1, n"},
	"charges":         {"permit, account, item, amount, at", "n, 'account' || n % 50, '', 1, 1000000 + n"},
}

type anyTables = Tables[struct{}, struct{}, struct{}, struct{}]

// TestListsReadLittleMoreThanTheyPrint runs the queries of each list command, and of the sweep,
// beside a long history. On PostgreSQL it counts the rows that were read. On SQLite, whose
// plans do not depend on the data, it checks that each plan searches the expected index.
func TestListsReadLittleMoreThanTheyPrint(t *testing.T) {
	const page, mostRows = 10, 100
	now := time.UnixMicro(1 << 40)
	live := TaskPosition{Ends: now.UnixMicro()}
	accounts := []Account{{ID: "account1"}, {ID: "account2"}, {ID: "account9"}}
	lists := []struct {
		name, index string
		run         func(*anyTables)
	}{
		{"effects list", "commitments_with_effects", func(t *anyTables) { t.Commitments.EndedAfter(1000, page); t.Effects.SettledAfter(1000, page) }},
		{"effects list --state running", "commitments_due", func(t *anyTables) { t.Commitments.UnfinishedAfter(0, "running", page) }},
		{"effects list --state ambiguous", "commitments_ambiguous", func(t *anyTables) { t.Commitments.AmbiguousAfter(0, now, page) }},
		{"approvals list", "approvals_due", func(t *anyTables) { t.Approvals.PendingAfter(now, "", page) }},
		{"delegations list", "delegations_1", func(t *anyTables) { t.Delegations.After("dlg2", page) }},
		{"task list", "tasks_by_end", func(t *anyTables) { t.Tasks.After(live, "", "", page) }},
		{"task list --agent", "task_calls_by_agent", func(t *anyTables) { t.Tasks.After(live, "", "usual1", page); t.Tasks.After(live, "", "rare", page) }},
		{"task list --all", "tasks_by_end", func(t *anyTables) { t.Tasks.After(TaskPosition{Ends: 1000}, "", "", page) }},
		{"task list --all --template", "tasks_by_template", func(t *anyTables) { t.Tasks.After(TaskPosition{}, "rare", "", page) }},
		{"task list --all --agent", "task_calls_by_agent", func(t *anyTables) { t.Tasks.After(TaskPosition{}, "", "usual1", page) }},
		{"budgets list", "accounts_by_holder", func(t *anyTables) { t.Accounts.Of("rare", "", page); t.Accounts.Of("usual", "h2", page) }},
		{"budgets list, sums", "charges_by_age", func(t *anyTables) { t.Accounts.Since(accounts, 1000100, false) }},
		{"budgets list, distinct values", "charges_by_age", func(t *anyTables) { t.Accounts.Since(accounts, 1004900, true) }},
		{"the sweep", "commitments_to_sweep", func(t *anyTables) {
			t.Accounts.Due(page)
			t.Commitments.Due(page)
			t.Effects.Due(page)
			t.Approvals.Due(page)
			t.Tasks.Due(page)
			t.Tasks.IsJoined("tsk0")
			t.Delegations.Due(page)
		}},
	}
	scan := regexp.MustCompile(`SCAN (` + strings.Join(tableNames(), "|") + `)\b`)
	storetest.Each(t, func(t *testing.T, location string) {
		ctx := context.Background()
		s, err := Open(ctx, location, true)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		err = s.Update(ctx, func(tx *Tx) {
			for table, row := range history {
				tx.exec("INSERT INTO " + table + " (" + row[0] + ") WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5000) SELECT " + row[1] + " FROM numbers")
				if tx.dialect.isRemote { // as autovacuum would
					tx.exec("ANALYZE " + table)
				}
			}
		})
		for i := 0; err == nil && i < len(lists); i++ {
			list := lists[i]
			var rows int64
			var plan string
			err = s.reader.runLocked(ctx, &job{work: func(tx *Tx) {
				var tables anyTables
				tables.Bind(tx)
				tx.Now = now
				if run := func() { list.run(&tables) }; tx.dialect.isRemote {
					rows = rowsRead(tx, run)
				} else {
					plan = plansOf(tx, run)
				}
			}})
			if rows > mostRows || !s.dialect.isRemote && (scan.MatchString(plan) || !strings.Contains(plan, list.index)) {
				t.Errorf("%s reads %d rows, or does not search %s:\n%s", list.name, rows, list.index, plan)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func rowsRead(tx *Tx, run func()) int64 {
	const query = `SELECT CAST(sum(pg_stat_get_xact_tuples_returned(oid)) AS BIGINT) FROM pg_class WHERE relnamespace = CAST(current_schema() AS regnamespace)`
	var before, after int64
	tx.query(query).first(&before)
	run()
	tx.query(query).first(&after)
	return after - before
}

// plansOf explains the statements that run prepares.
func plansOf(tx *Tx, run func()) (plans string) {
	for query, statement := range tx.session.statements {
		tx.Fail(statement.Close())
		delete(tx.session.statements, query)
	}
	run()
	for _, query := range slices.Sorted(maps.Keys(tx.session.statements)) {
		var step string
		tx.query("EXPLAIN QUERY PLAN "+query, make([]any, strings.Count(query, "?"))...).each(func() { plans += step + "\n" }, new(any), new(any), new(any), &step)
	}
	return plans
}
