package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"
)

// migrations holds the statements that bring each version to the next. Add to the
// end; a released one never changes. Times are microseconds since 1970, and a body
// is JSON.
var migrations = []string{`
CREATE TABLE meta (
	version BIGINT NOT NULL, digest_key TEXT NOT NULL, environment TEXT NOT NULL DEFAULT '',
	serial BIGINT NOT NULL DEFAULT 0, serial_digest TEXT NOT NULL DEFAULT '',
	seq BIGINT NOT NULL DEFAULT 0, head TEXT NOT NULL DEFAULT '', next_deadline BIGINT NOT NULL DEFAULT 0,
	revocations BIGINT NOT NULL DEFAULT 0, delegations BIGINT NOT NULL DEFAULT 0);
CREATE TABLE events (seq BIGINT PRIMARY KEY, line TEXT NOT NULL);

CREATE TABLE commitments (permit BIGINT PRIMARY KEY, state TEXT NOT NULL, deadline BIGINT, body TEXT NOT NULL);
CREATE INDEX commitments_due ON commitments (deadline) WHERE deadline IS NOT NULL;
CREATE TABLE effects (id TEXT PRIMARY KEY, permit BIGINT NOT NULL) /* clustered */;

CREATE TABLE approvals (id TEXT PRIMARY KEY, state TEXT NOT NULL, open_for TEXT, deadline BIGINT, body TEXT NOT NULL);
CREATE UNIQUE INDEX approvals_open ON approvals (open_for) WHERE open_for IS NOT NULL;
CREATE INDEX approvals_due ON approvals (deadline) WHERE deadline IS NOT NULL;
CREATE TABLE spent_exceptions (id TEXT PRIMARY KEY) /* clustered */;

CREATE TABLE accounts (id TEXT PRIMARY KEY, total BIGINT NOT NULL, oldest BIGINT NOT NULL) /* clustered */;
CREATE TABLE charges (
	permit BIGINT NOT NULL, account TEXT NOT NULL, item TEXT NOT NULL, amount BIGINT NOT NULL, at BIGINT NOT NULL,
	PRIMARY KEY (permit, account, item)) /* clustered */;
CREATE INDEX charges_by_age ON charges (account, at);
CREATE INDEX charges_by_item ON charges (account, item) WHERE item <> '';

CREATE TABLE delegations (
	id TEXT PRIMARY KEY, agent TEXT NOT NULL, for_user TEXT NOT NULL, expires BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX delegations_by_holder ON delegations (agent, for_user, expires);
CREATE TABLE revoked_grants (id TEXT PRIMARY KEY) /* clustered */;

CREATE TABLE templates (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE tasks (graph TEXT PRIMARY KEY, version BIGINT NOT NULL, body TEXT NOT NULL)`, `
CREATE TABLE joined_tasks (id TEXT PRIMARY KEY, graph TEXT NOT NULL) /* clustered */`, `
ALTER TABLE delegations ADD COLUMN changed BIGINT NOT NULL DEFAULT 0;
CREATE INDEX delegations_by_change ON delegations (agent, for_user, changed);
CREATE INDEX commitments_ambiguous ON commitments (permit) WHERE state = 'ambiguous'`, `
ALTER TABLE meta ADD COLUMN key_id TEXT NOT NULL DEFAULT '';
ALTER TABLE meta ADD COLUMN epoch BIGINT NOT NULL DEFAULT 0;
CREATE TABLE changes (seq BIGINT PRIMARY KEY, task TEXT NOT NULL);
CREATE TABLE settled_effects (permit BIGINT PRIMARY KEY, sweep_at BIGINT, body TEXT NOT NULL);
CREATE INDEX settled_effects_to_sweep ON settled_effects (sweep_at) WHERE sweep_at IS NOT NULL;
CREATE TABLE chains (id BIGINT PRIMARY KEY, seq BIGINT NOT NULL, ord BIGINT NOT NULL, hash TEXT NOT NULL, state BYTEA);
CREATE TABLE commits (id BIGINT PRIMARY KEY, body BYTEA NOT NULL, summary BYTEA);
CREATE INDEX commits_summaries ON commits (id, summary) WHERE summary IS NOT NULL;
INSERT INTO chains (id, seq, ord, hash) SELECT 0, seq, 0, head FROM meta;
ALTER TABLE accounts ADD COLUMN fraction BIGINT NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN fraction BIGINT NOT NULL DEFAULT 0;
ALTER TABLE commitments ADD COLUMN client_key TEXT;
CREATE INDEX commitments_by_client ON commitments (client_key, permit) WHERE client_key IS NOT NULL AND deadline IS NOT NULL;
ALTER TABLE accounts ADD COLUMN budget TEXT NOT NULL DEFAULT '';
ALTER TABLE accounts ADD COLUMN holder TEXT NOT NULL DEFAULT '';
CREATE INDEX accounts_by_holder ON accounts (budget, holder);
ALTER TABLE tasks ADD COLUMN template TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN ends BIGINT NOT NULL DEFAULT 9223372036854775807;
UPDATE tasks SET template = ` + asJSON("body") + ` ->> 'template';
CREATE INDEX tasks_by_end ON tasks (ends, graph);
CREATE INDEX tasks_by_template ON tasks (template, ends, graph);
ALTER TABLE meta ADD COLUMN next_sweep BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN sweep_at BIGINT DEFAULT 0;
CREATE INDEX accounts_to_sweep ON accounts (sweep_at);
ALTER TABLE commitments ADD COLUMN sweep_at BIGINT DEFAULT 0;
CREATE INDEX commitments_to_sweep ON commitments (sweep_at) WHERE deadline IS NULL;
CREATE INDEX commitments_with_effects ON commitments (permit) WHERE ` + endedWithEffect + `;
ALTER TABLE approvals ADD COLUMN sweep_at BIGINT DEFAULT 0;
CREATE INDEX approvals_to_sweep ON approvals (sweep_at) WHERE deadline IS NULL;
ALTER TABLE tasks ADD COLUMN sweep_at BIGINT DEFAULT 0;
CREATE INDEX tasks_to_sweep ON tasks (sweep_at);
ALTER TABLE joined_tasks ADD COLUMN keeps_task BOOLEAN NOT NULL DEFAULT TRUE;
CREATE INDEX joined_tasks_by_task ON joined_tasks (graph) WHERE keeps_task;
ALTER TABLE delegations ADD COLUMN sweep_at BIGINT DEFAULT 0;
CREATE INDEX delegations_to_sweep ON delegations (sweep_at);
CREATE TABLE agents (name TEXT PRIMARY KEY) /* clustered */;
INSERT INTO agents SELECT agent FROM (SELECT agent FROM delegations
	UNION SELECT ` + asJSON("body") + ` -> 'by' ->> 'agent' FROM delegations
	UNION SELECT ` + asJSON("body") + ` -> 'subject' ->> 'agent' FROM commitments
	UNION SELECT ` + asJSON("body") + ` -> 'subject' ->> 'agent' FROM approvals
	UNION SELECT ` + asJSON("line") + ` -> 'subject' ->> 'agent' FROM events WHERE line LIKE '%"type":"denial"%') AS seen WHERE agent IS NOT NULL;
CREATE TABLE suspensions (agent TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE task_calls (task TEXT NOT NULL, action TEXT NOT NULL, agent TEXT NOT NULL, ends BIGINT, PRIMARY KEY (task, action, agent)) /* clustered */;
INSERT INTO task_calls SELECT graph, '', agent, CAST(unixepoch((` + asJSON("body") + ` ->> 'expires_at') /* time */) + 1 AS BIGINT) * 1000000 FROM tasks
	JOIN (SELECT DISTINCT ` + asJSON("body") + ` -> 'task' ->> 'graph' AS task, ` + asJSON("body") + ` -> 'subject' ->> 'agent' AS agent
	FROM commitments WHERE state NOT IN ('open', 'expired')) AS calls ON task = graph;
CREATE INDEX task_calls_by_agent ON task_calls (agent, ends, task) WHERE action = '';
CREATE TABLE fact_summaries (task TEXT PRIMARY KEY, deadline BIGINT NOT NULL, body TEXT NOT NULL) /* clustered */;
CREATE INDEX fact_summaries_due ON fact_summaries (deadline);
CREATE TABLE facts (task TEXT NOT NULL, fact TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (task, fact, id))`,
}

// asJSON reads a column as JSON, in which PostgreSQL refuses a NUL. Backslashes are spelt
// another way first, so that a name such as CORP\u00001 is not taken to hold one.
func asJSON(column string) string {
	return "replace(replace(" + column + `, '\\', '\u005c'), '\u0000', '\u0020') /* json */`
}

func errNewer(version int) error {
	return fmt.Errorf("the store is of version %d, and this ctrlc knows only up to %d", version, len(migrations))
}

var errForeign = errors.New("this database is not a ctrlc store, and has been left as it is")

// upgradeTimeout bounds the statements of an upgrade. They index every call that the store has
// kept, so under [Timeout] a large store could never be opened.
const upgradeTimeout = time.Hour

// migrate connects and takes the lock within ctx, and upgrades an older store within upgrading.
func (q *queue) migrate(ctx, upgrading context.Context, create bool) error {
	var retry Tx // each try has a connection and a transaction of its own
	retry.whileBusy(func() {
		tx := q.connect(ctx)
		tx.checkSearchPath()
		tx.migrate(upgrading, create)
		if retry.err = tx.err; tx.Failed() {
			q.disconnect()
		}
	})
	return retry.err
}

func (tx *Tx) migrate(upgrading context.Context, create bool) {
	version := tx.version()
	if version == 0 && !create {
		tx.Fail(fmt.Errorf("no store has been made there: %w", fs.ErrNotExist))
	}
	if tx.peek(tx.dialect.configure).first(new(any)); version == len(migrations) {
		return
	}
	tx.control(tx.dialect.begin)
	tx.peek(tx.dialect.lockSchema).first(new(any))
	if version = tx.version(); version > 0 { // another process may have got there first
		tx.ctx = upgrading
	}
	for ; version < len(migrations) && !tx.Failed(); version++ {
		for statement := range strings.SplitSeq(tx.dialect.types.Replace(migrations[version]), ";") {
			tx.control(statement)
		}
		if version == 0 {
			tx.control("INSERT INTO meta (version, digest_key) VALUES (0, ?)", rand.Text()+rand.Text())
		}
		tx.control("UPDATE meta SET version = ?", version+1)
	}
	tx.control("COMMIT")
	tx.flush()
}

// version is 0 where a store can be made. It fails on one that cannot be used.
func (tx *Tx) version() (version int) {
	var metas, others int
	tx.peek(tx.dialect.inspect).first(&metas, &others)
	switch {
	case tx.Failed() || metas+others == 0:
	case metas == 0:
		tx.Fail(errForeign)
	case !tx.peek("SELECT version, digest_key FROM meta").first(&version, new(string)) || version < 1:
		tx.err = errors.Join(errors.New("the table called meta is damaged, or is not a ctrlc store's"), tx.err)
	case version > len(migrations):
		tx.Fail(errNewer(version))
	}
	return version
}

// tableNames lists the tables of an up-to-date store.
func tableNames() (names []string) {
	for _, match := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(strings.Join(migrations, ";"), -1) {
		names = append(names, match[1])
	}
	return names
}

// checkTables finds a table that was dropped while no process was running.
func (tx *Tx) checkTables() {
	tx.peek("SELECT 1 FROM " + strings.Join(tableNames(), ", ") + " WHERE 1 = 0").first(new(int))
}
