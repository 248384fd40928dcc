//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const racePolicy = `schema: ctrlc.policy/v1
actions:
  mail: {decision: approve}
  pay: {effect: "pay:{id}", decision: allow}
  export: {decision: allow}
  wipe: {decision: allow}
invariants:
  small: {actions: [wipe], require: args.rows < 10, waivable: true}
budgets:
  exports: {actions: [export], sum: rows, per: all, limit: 500, window: P1D}
`

// site is a directory with a bundle and a request for each action, and no store yet.
type site struct {
	*testing.T
	dir   string
	store []string // the flags that name it
}

func newSite(t *testing.T, store ...string) *site {
	s := &site{t, builtDir(t, racePolicy), store}
	for _, action := range []string{"mail", "pay", "export", "wipe"} {
		s.write(action, `{"action":"`+action+`","arguments":{"id":"a","rows":90}}`)
	}
	return s
}

func (s *site) write(name, text string) {
	orFatal(s.T, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666))
}

func (s *site) output(args ...string) string {
	s.Helper()
	out, err := program(s.T, s.dir, args...).CombinedOutput()
	if err != nil {
		s.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (s *site) operate(args ...string) string {
	s.Helper()
	return s.output(append(args, s.store...)...)
}

func (s *site) run(action, script string, flags ...string) *exec.Cmd {
	return program(s.T, s.dir, slices.Concat([]string{"run", "--bundle", "policy.bundle", "--as", "bot"}, s.store, flags, []string{action, "--", "sh", "-c", script})...)
}

// race has 16 processes ask for an action, and checks how many lines their commands
// wrote, their exit statuses, and that every loser gives a reason that fits.
func (s *site) race(action string, winners, loserStatus int, reason string, flags ...string) {
	s.Helper()
	s.write("target", "")
	var all []*exec.Cmd
	var inputs []io.WriteCloser
	for range 16 {
		cmd := s.run("-", "cat >> target", flags...)
		in, err := cmd.StdinPipe()
		orFatal(s.T, err)
		cmd.Stderr = new(bytes.Buffer)
		orFatal(s.T, cmd.Start())
		all, inputs = append(all, cmd), append(inputs, in)
	}
	// Each waits for the end of its request, so they reach the store together.
	request, err := os.ReadFile(filepath.Join(s.dir, action))
	orFatal(s.T, err)
	for _, in := range inputs {
		_, err := in.Write(request)
		orFatal(s.T, err)
	}
	for _, in := range inputs {
		orFatal(s.T, in.Close())
	}
	statuses := map[int]int{0: 0}
	for _, cmd := range all {
		if said := cmd.Stderr.(*bytes.Buffer); cmd.Wait() != nil && !regexp.MustCompile(reason).Match(said.Bytes()) {
			s.Errorf("%s: a loser said %q, want %s", action, said, reason)
		}
		statuses[cmd.ProcessState.ExitCode()]++
	}
	target, err := os.ReadFile(filepath.Join(s.dir, "target"))
	orFatal(s.T, err)
	if ran := bytes.Count(target, []byte("\n")); ran != winners || !maps.Equal(statuses, map[int]int{0: winners, loserStatus: 16 - winners}) {
		s.Errorf("%s ran %d times, want %d; exit statuses %v", action, ran, winners, statuses)
	}
}

func (s *site) verifyLog() {
	s.Helper()
	s.write("log", s.operate("audit", "export"))
	s.write("pub", s.operate("audit", "key"))
	s.output("audit", "verify", "log", "--key", "pub")
}

var approvalID = regexp.MustCompile(`apr_[0-9a-f]{32}`)

var races = map[string]func(*site){
	"effect": func(s *site) { s.race("pay", 1, exitDenied, "duplicate_effect|effect_in_progress") },
	"budget": func(s *site) { s.race("export", 5, exitDenied, "budget_exhausted") },
	"approval": func(s *site) {
		s.race("mail", 0, exitWaiting, "waiting for approval apr_")
		ids := approvalID.FindAllString(s.operate("approvals", "list"), -1)
		if len(ids) != 1 {
			s.Fatalf("the requests are %v, want one", ids)
		}
		s.operate("approvals", "approve", ids[0], "--as", "dana")
		s.race("mail", 1, exitWaiting, "waiting for approval apr_")
	},
	"exception": func(s *site) {
		s.output("keygen", "-o", "authority")
		s.write("exception", s.output("exception", "issue", "--bundle", "policy.bundle", "--signing-key", "authority", "--as", "bot", "--invariant", "small", "wipe"))
		s.race("wipe", 1, exitDenied, "authorization_spent", "--exception", "exception", "--authority-key", "authority.pub")
	},
}

// The log verifies under one key only if all the processes agreed on it.
func TestProcessesRaceOnAFreshDirectory(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts many processes")
	}
	for name, race := range races {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			race(s)
			s.verifyLog()
		})
	}
}

func TestProcessesRaceOnPostgres(t *testing.T) {
	store := postgresSchema(t)
	s := newSite(t, "--store", store)
	for _, race := range races {
		race(s)
	}
	s.verifyLog()

	elsewhere := newSite(t, "--store", store)
	if out, _ := elsewhere.run("mail", "true").CombinedOutput(); !bytes.Contains(out, []byte("store_unavailable: the store's key is not at")) || !bytes.Contains(out, []byte("from the host that made the store")) {
		t.Errorf("without the key, another user got %q", out)
	}
	out, _ := elsewhere.run("mail", "true", "--gate-key", s.serverKey()).CombinedOutput()
	if !approvalID.Match(out) || bytes.Contains(out, []byte("postgres:")) {
		t.Errorf("with the store's key, another user got %q", out)
	}
	if out, err := program(t, s.dir, "stats", "--store", postgresSchema(t)).CombinedOutput(); err == nil {
		t.Errorf("an unused database passed for a store: %q", out)
	}
}

// postgresSchema returns the URL of an empty schema.
func postgresSchema(t *testing.T) string {
	server := os.Getenv("CTRLC_TEST_POSTGRES")
	if server == "" {
		stop := t.Skip
		if os.Getenv("CTRLC_REQUIRE_TOOLS") != "" {
			stop = t.Fatal
		}
		stop("set CTRLC_TEST_POSTGRES to a postgres:// URL to test on PostgreSQL")
	}
	ctx, schema := context.Background(), "cli_"+strings.ToLower(rand.Text())
	conn, err := pgx.Connect(ctx, server)
	orFatal(t, err)
	_, err = conn.Exec(ctx, "CREATE SCHEMA "+schema)
	orFatal(t, err)
	t.Cleanup(func() {
		defer conn.Close(ctx)
		_, err := conn.Exec(ctx, "DROP SCHEMA "+schema+" CASCADE")
		orFatal(t, err)
	})
	location, err := url.Parse(server)
	orFatal(t, err)
	location.RawQuery = strings.TrimPrefix(location.RawQuery+"&search_path="+schema, "&")
	return location.String()
}

// startAndRead returns the first line that a process writes to standard error.
func startAndRead(t *testing.T, cmd *exec.Cmd) string {
	pipe, err := cmd.StderrPipe()
	orFatal(t, err)
	orFatal(t, cmd.Start())
	line, err := bufio.NewReader(pipe).ReadString('\n')
	orFatal(t, err)
	return line
}

func wantStatus(t *testing.T, cmd *exec.Cmd, status int) {
	t.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
		t.Errorf("it ended with %v, want exit status %d", err, status)
	}
}

func TestSignalStillRecordsTheOutcome(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		s := newSite(t)
		cmd := s.run("pay", "echo started >&2; exec sleep 600")
		startAndRead(t, cmd)
		orFatal(t, cmd.Process.Signal(signal))
		wantStatus(t, cmd, exitRefused)
		if effects := s.operate("effects", "list"); !strings.Contains(effects, "pay:a  ambiguous") {
			t.Errorf("after %v:\n%s", signal, effects)
		}
	}
}

func TestWaitEndsWithTheAnswer(t *testing.T) {
	for answer, status := range map[string]int{"approve": 0, "reject": exitDenied, "interrupt": exitWaiting} {
		s := newSite(t)
		cmd := s.run("mail", "touch ran", "--wait")
		if id := approvalID.FindString(startAndRead(t, cmd)); answer == "interrupt" {
			orFatal(t, cmd.Process.Signal(syscall.SIGTERM))
		} else {
			s.operate("approvals", answer, id, "--as", "dana")
		}
		wantStatus(t, cmd, status)
		if _, err := os.Stat(filepath.Join(s.dir, "ran")); (err == nil) != (status == 0) {
			t.Errorf("after %s: %v", answer, err)
		}
	}
}

// Each process holds the pipe open, so its end shows that none is left.
func TestStoppingReachesDescendants(t *testing.T) {
	for name, script := range map[string]string{
		"willing":  `sh -c 'sleep 600 & echo started >&2; wait' & wait`,
		"stubborn": `sh -c 'trap "" TERM; sleep 600 & echo started >&2; wait' & wait`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := newSite(t).run("pay", script)
			held, holder, err := os.Pipe()
			orFatal(t, err)
			defer held.Close()
			cmd.Stdout = holder
			startAndRead(t, cmd)
			orFatal(t, holder.Close())
			orFatal(t, cmd.Process.Signal(syscall.SIGTERM))
			wantStatus(t, cmd, exitRefused)
			orFatal(t, held.SetReadDeadline(time.Now().Add(time.Minute))) // ends a hang
			_, err = io.ReadAll(held)
			orFatal(t, err)
		})
	}
}

func TestAMalformedRequestIsLogged(t *testing.T) {
	s := newSite(t)
	s.write("bad", `{"action":"pay","secret-key":1}`)
	s.output("keygen", "-o", "authority")
	for _, cmd := range []*exec.Cmd{s.run("bad", "true"), s.run("pay", "true", "--exception", "bad", "--authority-key", "authority.pub")} {
		orFatal(t, cmd.Start())
		wantStatus(t, cmd, exitDenied)
	}
	if log := s.operate("audit", "export"); strings.Count(log, `"reason":"invalid_request"`) != 2 || strings.Contains(log, "secret-key") {
		t.Errorf("the log is:\n%s", log)
	}
	s.verifyLog()
}
