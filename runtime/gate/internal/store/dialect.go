package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// dialect is all that differs between the two databases.
type dialect struct {
	open             func(location string, create bool) (*sql.DB, error)
	isRemote         bool
	isScratch        bool
	begin, beginRead string
	// lockSchema keeps two processes from migrating at once, before meta exists.
	lockSchema string
	// inspect counts the tables called meta, and what else rules out making a store here.
	inspect string
	// configure changes the database, and so waits until that is known to be ours.
	configure string
	types     *strings.Replacer
}

var (
	sqliteDialect = &dialect{
		open: openSQLite, begin: "BEGIN IMMEDIATE", beginRead: "BEGIN", lockSchema: "SELECT 1",
		inspect:   "SELECT count(*) FILTER (WHERE name = 'meta'), count(*) FROM sqlite_schema",
		configure: "PRAGMA journal_mode = WAL",
		// Only INTEGER makes a primary key the row id.
		types: strings.NewReplacer("BIGINT", "INTEGER", "/* clustered */", "WITHOUT ROWID"),
	}
	postgresDialect = &dialect{
		open: openPostgres, isRemote: true, begin: "BEGIN ISOLATION LEVEL READ COMMITTED",
		beginRead:  "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		lockSchema: "SELECT pg_advisory_xact_lock(hashtext('ctrlc schema'))",
		inspect:    "SELECT count(*), 0 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'meta'",
		configure:  "SELECT 1",
		types:      strings.NewReplacer("TEXT", `TEXT COLLATE "C"`, "/* json */", "::json", "unixepoch(", "date_part('epoch', ", "/* time */", "::timestamptz"),
	}
)

// IsURL reports whether a location names a server and not a file.
func IsURL(location string) bool { return strings.Contains(location, "://") }

func dialectOf(location string) *dialect {
	if IsURL(location) {
		return postgresDialect
	}
	return sqliteDialect
}

// tableIDs is an expression whose value changes when PostgreSQL finds another table under
// one of the store's names, and which fails when it finds none. The server works it out
// when it plans the query, not for each transaction.
func (d *dialect) tableIDs() string {
	if !d.isRemote {
		return "''"
	}
	return "ARRAY['" + strings.Join(tableNames(), "'::regclass, '") + "'::regclass]::oid[]::text"
}

// checkSearchPath refuses a search_path with a store in a schema other than its first.
// A new store would be made in the first, or has been, and would hide that one.
func (tx *Tx) checkSearchPath() {
	var first, hidden string
	if tx.dialect.isRemote && tx.peek(`SELECT current_schema(), n.nspname FROM pg_namespace n
		JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = 'meta'
		JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'digest_key'
		WHERE n.nspname = ANY (current_schemas(false)) AND n.nspname <> current_schema()`).first(&first, &hidden) {
		tx.Fail(fmt.Errorf("the schema %q comes first on the search_path, and would hide the store in %q; name one schema with search_path= in the store's URL", first, hidden))
	}
}

// deadline returns a transaction's context. SQLite gets no timeout: its wait for the lock
// has its own, and a context that can end costs a goroutine for each statement.
func (d *dialect) deadline() (context.Context, context.CancelFunc) {
	if d.isRemote {
		return context.WithTimeout(context.Background(), Timeout)
	}
	return context.Background(), func() {}
}
