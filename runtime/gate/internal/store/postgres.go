package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// serverSettings are the names and values that every transaction needs.
func serverSettings() (names, values []string) {
	return []string{"synchronous_commit", "enable_seqscan", "jit", "idle_in_transaction_session_timeout"}, []string{
		"on",
		// A plan that is made while a table is small is kept while it grows, so it must use
		// indexes. That makes the scan of meta look costly, which would turn on the JIT.
		"off", "off",
		// A host that dies holding a lock must not stop the others for long.
		strconv.FormatInt(Timeout.Milliseconds()/2, 10),
	}
}

func openPostgres(location string, _ bool) (*sql.DB, error) {
	config, err := parsePostgresURL(location)
	// The parser's message may quote the password, and it takes other text for key=value settings.
	if err != nil || !strings.HasPrefix(location, "postgres://") && !strings.HasPrefix(location, "postgresql://") {
		return nil, errors.New("the store's URL is not a valid postgres:// one")
	}
	config.ValidateConnect = refuseStandby
	names, values := serverSettings()
	if path, isSet := config.RuntimeParams["search_path"]; isSet { // a pooler refuses it in a connection's first message
		names, values = append(names, "search_path"), append(values, path)
		delete(config.RuntimeParams, "search_path")
	}
	return stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		return configure(ctx, conn, names, values)
	})), nil
}

// refuseStandby refuses a server that would answer reads, and could be too far behind to know of a
// revocation. It lets in a role that is itself set to be read-only, such as one that exports the log.
func refuseStandby(ctx context.Context, conn *pgconn.PgConn) error {
	err := pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn)
	if err != nil {
		results, _ := conn.Exec(ctx, `SELECT 1 FROM pg_settings WHERE name = 'default_transaction_read_only'
			AND source IN ('user', 'database user') AND NOT pg_is_in_recovery()`).ReadAll() // the first error says more
		if len(results) == 1 && len(results[0].Rows) == 1 {
			return nil
		}
	}
	return err
}

// server is the state of one connection to PostgreSQL.
type server struct {
	// settings is nil on a direct connection. Behind a pooler each transaction may get another
	// session, so each sends these again, and no statement is prepared.
	settings *statement
	texts    map[statementKind]*preparedText
	builder  pgx.ExtendedQueryBuilder
}

type statementKind struct {
	query string
	check check
}

type preparedText struct {
	name, text string
	isPrepared bool
}

const setAll = "SELECT count(set_config(name, value, pg_backend_pid() <> ?)), pg_backend_pid() FROM unnest(CAST(? AS TEXT[]), CAST(? AS TEXT[])) AS settings (name, value)"

// configure applies the settings to a session that is this connection's own. A pooler is known
// by the process id that it gave the connection, which is not that of a real session.
func configure(ctx context.Context, conn *pgx.Conn, names, values []string) error {
	s := &server{texts: map[statementKind]*preparedText{}}
	conn.PgConn().CustomData()["ctrlc"] = s
	var actual int32
	claimed := int32(conn.PgConn().PID()) //nolint:gosec // the protocol's type is signed
	err := conn.QueryRow(ctx, numberArguments(setAll), pgx.QueryExecModeExec, claimed, names, values).Scan(nil, &actual)
	if actual != claimed {
		s.settings = &statement{query: setAll, args: []any{0, names, values}}
	}
	return err
}

func numberArguments(query string) string {
	for n := 1; strings.Contains(query, "?"); n++ {
		query = strings.Replace(query, "?", "$"+strconv.Itoa(n), 1)
	}
	return query
}

// divisionByZero is how a failed check stops the statements that were sent after it. Plain SQL
// has no other way to raise an error.
const divisionByZero = "22012"

func (s *server) textOf(st *statement) *preparedText {
	kind := statementKind{st.query, st.check}
	if s.texts[kind] == nil {
		text := st.query
		switch st.check {
		case changesOne:
			text = "WITH changed AS (" + text + " RETURNING 1) SELECT 1 / CAST(count(*) = 1 AS INT) AS ctrlc_check FROM changed"
		case isTrue:
			text = "SELECT 1 / CAST((" + text + ") IS TRUE AS INT) AS ctrlc_check"
		case hasRows:
			text = "SELECT 1 / CAST(ARRAY(" + text + ") IS NOT DISTINCT FROM CAST(? AS TEXT[]) AS INT) AS ctrlc_check"
		}
		s.texts[kind] = &preparedText{name: "ctrlc" + strconv.Itoa(len(s.texts)), text: numberArguments(text)}
	}
	return s.texts[kind]
}

// flush sends the statements that are held back, and reads their answers, in one round trip.
func (tx *Tx) flush() {
	all := tx.pending
	if tx.pending = nil; len(all) == 0 || tx.Failed() {
		return
	}
	tx.Fail(tx.session.conn.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn()
		s := conn.PgConn().CustomData()["ctrlc"].(*server)
		if s.settings != nil && conn.PgConn().TxStatus() == 'I' {
			at := 0
			if strings.HasPrefix(all[0].query, "BEGIN") {
				at = 1
			}
			all = slices.Insert(all, at, s.settings)
		}
		answered, err := s.exchange(tx.ctx, conn, all)
		if tx.isAnswered = tx.isAnswered || answered > 0; err != nil && answered < len(all) {
			tx.job = all[answered].job
		}
		return err
	}))
}

// exchange returns how many of the statements succeeded.
func (s *server) exchange(ctx context.Context, conn *pgx.Conn, all []*statement) (answered int, err error) {
	pipeline := conn.PgConn().StartPipeline(ctx)
	defer func() { err = cmp.Or(err, pipeline.Close()) }()
	preparing := map[*preparedText]bool{}
	for i, st := range all {
		if err := s.builder.Build(conn.TypeMap(), nil, st.args); err != nil {
			return i, err
		}
		text, values, formats := s.textOf(st), s.builder.ParamValues, s.builder.ParamFormats
		if s.settings != nil {
			pipeline.SendQueryParams(text.text, values, nil, formats, nil)
			continue
		}
		if !text.isPrepared && !preparing[text] {
			preparing[text] = true
			pipeline.SendPrepare(text.name, text.text, nil)
		}
		pipeline.SendQueryPrepared(text.name, values, formats, nil)
	}
	if err := pipeline.Sync(); err != nil {
		return 0, err
	}
	for i, st := range all {
		result, err := pipeline.GetResults()
		if _, isPrepared := result.(*pgconn.StatementDescription); isPrepared {
			s.textOf(st).isPrepared = true
			result, err = pipeline.GetResults()
		}
		if reader, ok := result.(*pgconn.ResultReader); ok {
			err = readResult(conn, reader, st)
		} else if err == nil {
			err = errors.New("the server did not answer a statement")
		}
		if st.check != unchecked && serverCode(err) == divisionByZero {
			return i, st.failure
		} else if err != nil {
			return i, err
		}
	}
	return len(all), nil
}

func readResult(conn *pgx.Conn, reader *pgconn.ResultReader, st *statement) (err error) {
	for more := st.visit != nil; more && reader.NextRow(); {
		err = pgx.ScanRow(conn.TypeMap(), reader.FieldDescriptions(), reader.Values(), st.into...)
		more = err == nil && st.visit()
	}
	tag, closeErr := reader.Close()
	if st.changed != nil {
		*st.changed = tag.RowsAffected()
	}
	return cmp.Or(closeErr, err)
}

// serverCode returns the SQLSTATE of an error from PostgreSQL, and "" for any other.
func serverCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
