package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefused(t *testing.T, location, want string) {
	t.Helper()
	if _, err := Open(t.Context(), location, true); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// A store that is in use never runs them again, so an edit would give new stores other tables.
func TestReleasedMigrationsNeverChange(t *testing.T) {
	for version, released := range map[int]string{
		3: "ab97e90b1a567098718e34ee0b530adab482c858350c3cd4b3df7293022e4f91",
		4: "0ebe9863da7fe9523b893fc47f856ce7029a76788ceaa16a1c86061621ef97c7",
	} {
		tables := dialectOf("postgres://").types.Replace(strings.Join(migrations[:version], ";"))
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(tables))); got != released {
			t.Errorf("the first %d now hash to %s; add a migration instead", version, got)
		}
	}
}

func TestMigration(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		released := slices.Clip(migrations)
		defer func() { migrations = released }()
		old := open(t, location)
		update(t, old, write("kept"))

		migrations = append(released, "CREATE TABLE extra (n BIGINT); DROP TABLE no_such_table")
		wantRefused(t, location, "no_such_table")
		// This would fail if half of the last one had stayed, or if it ran twice.
		migrations = append(released, "CREATE TABLE extra (n BIGINT); INSERT INTO extra VALUES (1)")
		open(t, location)
		s := open(t, location)
		update(t, s, func(tx *Tx) { tx.execOne("DELETE FROM extra") })

		migrations = released
		wantRefused(t, location, "knows only up to")
		if err := old.Update(t.Context(), write("stale")); err == nil || !strings.Contains(err.Error(), "knows only up to") {
			t.Errorf("a running older process got %v", err)
		}
		migrations = append(released, "")
		if got := written(t, s); !slices.Equal(got, []string{"kept"}) {
			t.Errorf("the log has %q", got)
		}
	})
}

func TestAnUpgradeMayOutlastTheTimeToConnect(t *testing.T) {
	location, released := storetest.Postgres(t), slices.Clip(migrations)
	defer func() { migrations = released }()
	must(t, open(t, location).Close())
	migrations = append(released, "LOCK TABLE events")
	s := newStore(postgresDialect)
	var err error
	s.db, err = openPostgres(location, false)
	must(t, err)
	defer s.Close()
	other, err := s.db.Begin()
	must(t, err)
	_, err = other.Exec("LOCK TABLE events")
	must(t, err)

	connecting, timeOut := context.WithCancel(t.Context())
	defer timeOut()
	done := make(chan error, 1)
	go func() { done <- s.reader.migrate(connecting, t.Context(), false) }()
	for isWaiting := false; !isWaiting && len(done) == 0; {
		must(t, other.QueryRow("SELECT count(*) > 0 FROM pg_locks WHERE relation = 'events'::regclass AND NOT granted").Scan(&isWaiting))
	}
	timeOut()
	must(t, errors.Join(other.Rollback(), <-done))
}

func TestStoreIsMadeOnlyIfAsked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		for range 2 {
			if _, err := Open(t.Context(), location, false); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v", err)
			}
		}
		open(t, location)
		s, err := Open(t.Context(), location, false)
		must(t, err)
		must(t, s.Close())
	})
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	contents := func(path string) []byte {
		data, err := os.ReadFile(path)
		must(t, err)
		return data
	}
	database := func(statements string) []byte {
		path := storetest.SQLite(t)
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.Exec(statements)
		must(t, errors.Join(err, db.Close()))
		return contents(path)
	}
	path := storetest.SQLite(t)
	must(t, open(t, path).Close())
	good := contents(path)
	for name, tc := range map[string]struct {
		data []byte
		want string
	}{
		"text":            {[]byte("schema: ctrlc.policy/v1\n"), "not a database"},
		"one byte":        {[]byte("\n"), "not a ctrlc store"},
		"other tables":    {database("CREATE TABLE orders (n)"), "not a ctrlc store"},
		"another's meta":  {database("CREATE TABLE meta (version); INSERT INTO meta VALUES (1)"), "not a ctrlc store"},
		"no settings":     {database("CREATE TABLE meta (version, digest_key)"), "damaged"},
		"newer":           {database("CREATE TABLE meta (version, digest_key); INSERT INTO meta VALUES (99, '')"), "version 99"},
		"cut short":       {good[:len(good)/2], "malformed"},
		"pages destroyed": {append(good[:4096:4096], bytes.Repeat([]byte{0xff}, len(good)-4096)...), "malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			path := storetest.SQLite(t)
			must(t, os.WriteFile(path, tc.data, 0o600))
			wantRefused(t, path, tc.want)
			if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || !bytes.Equal(contents(path), tc.data) {
				t.Errorf("the file was changed, or has company: %v", files)
			}
		})
	}
}

func TestPostgresTablesOfOthersAreLeftAlone(t *testing.T) {
	for table, want := range map[string]string{"meta": "not a ctrlc store", "tasks": "already exists"} {
		location := storetest.Postgres(t)
		db, err := openPostgres(location, true)
		must(t, err)
		_, err = db.Exec("CREATE TABLE " + table + " (version int)")
		must(t, err)
		wantRefused(t, location, want)
		var tables int
		must(t, db.QueryRow("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()").Scan(&tables))
		if must(t, db.Close()); tables != 1 {
			t.Errorf("%s: there are %d tables", table, tables)
		}
	}
}

func TestFilesArePrivateAndDurable(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix file modes")
	}
	dir := filepath.Join(t.TempDir(), "new")
	fresh, touched := filepath.Join(dir, "gate.db"), storetest.SQLite(t)
	must(t, errors.Join(os.WriteFile(touched, nil, 0o600), os.Chmod(touched, 0o666)))
	for _, path := range []string{fresh, touched} {
		var mode string
		var synchronous int
		update(t, open(t, path), func(tx *Tx) {
			write("x")(tx)
			tx.query("SELECT * FROM pragma_journal_mode, pragma_synchronous").first(&mode, &synchronous)
		})
		if mode != "wal" || synchronous != 2 {
			t.Errorf("journal_mode is %s, and synchronous %d", mode, synchronous)
		}
	}
	for _, path := range []string{dir, fresh, fresh + "-wal", fresh + "-shm", touched, touched + "-wal", touched + "-shm"} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
	}
}

func TestOddPaths(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix file names")
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{":memory:", "file:x.db", "a b/ü.db", "x?mode=memory", "x#y", "100%25.db", "-x", "a\nb"} {
		s := open(t, name)
		update(t, s, write(name))
		must(t, s.Close())
		if info, err := os.Stat(name); err != nil || info.Size() == 0 || !slices.Equal(written(t, open(t, name)), []string{name}) {
			t.Errorf("%q is not where the store went: %v", name, err)
		}
	}
	must(t, os.Symlink("-x", "link"))
	if got := written(t, open(t, "link")); !slices.Equal(got, []string{"-x"}) {
		t.Errorf("through a link, the log has %q", got)
	}
	wantRefused(t, "a b", "not a regular file")
	wantRefused(t, "x#y/gate.db", "not a directory")
}

func TestBadURLIsNotQuoted(t *testing.T) {
	for _, location := range []string{"postgres://u:hunter2@[bad/db", "mysql://u:hunter2@x/db?host=" + t.TempDir()} {
		if _, err := openPostgres(location, true); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}
