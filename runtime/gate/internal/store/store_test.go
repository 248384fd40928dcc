package store

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location, true)
	if err != nil {
		t.Fatal(err)
	}
	s.Signer = testSigner
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func update(t *testing.T, s *Store, work func(*Tx)) {
	t.Helper()
	if err := s.Update(t.Context(), work); err != nil {
		t.Error(err)
	}
}

func logOne(tx *Tx) {
	Log{tx}.Add(&audit.Event{Type: audit.Denial, Time: time.Now().UTC().Truncate(time.Microsecond)})
}

var testSigner = chain.NewWriter(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))

// whenLocked runs work only under the lock of the whole store, and not as a draft.
func whenLocked(work func(*Tx)) func(*Tx) {
	return func(tx *Tx) {
		if tx.lockStore() {
			work(tx)
		}
	}
}

// write reads the end of a table and adds to it, which only the lock makes safe. It also logs an event.
func write(line string) func(*Tx) {
	return func(tx *Tx) {
		var last int64
		tx.query("SELECT coalesce(max(seq), 0) FROM events").first(&last)
		tx.exec("INSERT INTO events (seq, line) VALUES (?, ?)", last+1, line)
		logOne(tx)
	}
}

func written(t *testing.T, s *Store) (all []string) {
	t.Helper()
	var lines []Line
	must(t, s.View(t.Context(), func(tx *Tx) { lines = Log{tx}.Lines(0, 1e6) }))
	for i, line := range lines {
		if all = append(all, string(line.Text)); line.Seq != int64(i+1) {
			t.Fatalf("line %d has seq %d", i+1, line.Seq)
		}
	}
	return all
}

func (s *Store) await(condition func() bool) {
	for met := false; !met; runtime.Gosched() {
		s.writer.mu.Lock()
		met = condition()
		s.writer.mu.Unlock()
	}
}

// lineUp lines jobs up behind a transaction that stays open until finish is called.
func lineUp(t *testing.T, s *Store, jobs ...func(*Tx)) (finish func() []error) {
	var wg sync.WaitGroup
	entered, release := make(chan bool), make(chan bool)
	wg.Go(func() { update(t, s, whenLocked(func(*Tx) { close(entered); <-release })) })
	<-entered
	errs := make([]error, len(jobs))
	for i, work := range jobs {
		wg.Go(func() { errs[i] = s.Update(t.Context(), whenLocked(work)) })
		s.await(func() bool { return len(s.writer.waiting) > i })
	}
	return func() []error {
		close(release)
		wg.Wait()
		return errs
	}
}

func TestWaitingCallersShareACommit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s, sizes := open(t, location), map[*Tx]int{}
		jobs := slices.Repeat([]func(*Tx){func(tx *Tx) { sizes[tx]++; write("x")(tx) }}, maxBatch+10)
		if err := errors.Join(lineUp(t, s, jobs...)()...); err != nil || len(sizes) != 2 || len(written(t, s)) != len(jobs) {
			t.Errorf("%d jobs took %d transactions: %v", len(jobs), len(sizes), err)
		}
	})
}

func TestBadJobDoesNotHarmItsBatch(t *testing.T) {
	for want, bad := range map[string]func(*Tx){
		"gave up":        func(tx *Tx) { tx.Fail(errors.New("gave up")) },
		"no_such_table":  func(tx *Tx) { tx.exec("DELETE FROM no_such_table") },
		"constraint":     func(tx *Tx) { tx.execOne("INSERT INTO events (seq, line) VALUES (?, ?)", 1, "again") },
		"a row changed":  func(tx *Tx) { tx.execOne("DELETE FROM effects") },
		"line":           func(tx *Tx) { tx.query("SELECT line FROM events").first(new(int)) },
		"plain panic":    func(*Tx) { panic("plain panic") },
		"panic mid-rows": func(tx *Tx) { tx.query("SELECT seq FROM events").each(func() { panic("panic mid-rows") }, new(int)) },
	} {
		t.Run(want, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, location string) {
				s := open(t, location)
				spoil := func(tx *Tx) { write("bad")(tx); bad(tx) }
				for i, err := range lineUp(t, s, write("a"), spoil, write("b"), spoil, write("c"))() {
					if (err != nil) != (i%2 == 1) || err != nil && !strings.Contains(err.Error(), want) {
						t.Errorf("job %d: %v", i, err)
					}
				}
				if got := written(t, s); !slices.Equal(got, []string{"a", "b", "c"}) {
					t.Errorf("the log has %q", got)
				}
			})
		})
	}
}

func TestJobThatEndsItsGoroutineFailsItsBatch(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		if errs := lineUp(t, s, write("a"), write("b"), func(*Tx) { runtime.Goexit() })(); !errors.Is(errs[1], errAbandoned) {
			t.Errorf("a job that was not committed got %v", errs[1])
		}
		update(t, s, write("after"))
		if got := written(t, s); !slices.Equal(got, []string{"after"}) {
			t.Errorf("the log has %q", got)
		}
	})
}

func TestCloseFinishesWhatIsQueued(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s, closed := open(t, location), make(chan error)
		finish := lineUp(t, s, write("a"), write("b"))
		go func() { closed <- s.Close() }()
		s.await(func() bool { return s.writer.closed })
		if err := s.Update(t.Context(), write("late")); err == nil || !strings.Contains(err.Error(), "closed") {
			t.Errorf("after Close: %v", err)
		}
		if err := errors.Join(append(finish(), <-closed, s.Close())...); err != nil {
			t.Error(err)
		}
		if got := written(t, open(t, location)); !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("the log has %q", got)
		}
	})
}

func TestOpensInOneProcessExcludeEachOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				s, err := Open(t.Context(), location, true)
				if err != nil {
					t.Error(err)
					return
				}
				defer s.Close()
				s.Signer = testSigner
				for j := range 10 {
					update(t, s, write(fmt.Sprint(i, j)))
				}
			})
		}
		wg.Wait()
		if got := written(t, open(t, location)); len(got) != 80 {
			t.Errorf("the log has %d lines", len(got))
		}
	})
}

func TestBusyStoreLetsAnotherIn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		busy, other := open(t, location), open(t, location)
		var wg sync.WaitGroup
		var stop atomic.Bool
		var commits atomic.Int64
		for range 2 {
			wg.Go(func() {
				for !stop.Load() {
					update(t, busy, whenLocked(func(tx *Tx) { commits.Add(1); write("busy")(tx) }))
				}
			})
		}
		for range 3 {
			for seen := commits.Load(); commits.Load() == seen; {
				time.Sleep(time.Millisecond)
			}
			update(t, other, write("in"))
		}
		stop.Store(true)
		wg.Wait()
		if got := len(written(t, other)); got != int(commits.Load())+3 {
			t.Errorf("the log has %d lines, of which %d are the busy store's", got, commits.Load())
		}
	})
}

func TestWorkSeesItsOwnWrites(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		seen, left := int64(0), int64(-1)
		update(t, open(t, location), func(tx *Tx) {
			write("a")(tx)
			tx.query("SELECT count(*) FROM events").first(&seen)
			write("b")(tx)
			tx.exec("DELETE FROM events")
			tx.query("SELECT count(*) FROM events").first(&left)
		})
		if seen != 1 || left != 0 {
			t.Errorf("it saw %d lines, and left %d", seen, left)
		}
	})
}

func TestPostgresUsesTheIndexOfASmallTable(t *testing.T) {
	var plan string
	update(t, open(t, storetest.Postgres(t)), func(tx *Tx) {
		write("a")(tx)
		tx.exec("ANALYZE events")
		tx.query("EXPLAIN SELECT line FROM events WHERE seq = 1").first(&plan)
	})
	if !strings.HasPrefix(plan, "Index Scan") {
		t.Errorf("the plan is %s", plan)
	}
}

func TestAViewIsASnapshotThatWaitsForNoWriter(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		update(t, s, write("a"))
		finish := lineUp(t, s, write("b"))
		for _, locked := range []*Store{s, open(t, location)} {
			if got := written(t, locked); !slices.Equal(got, []string{"a"}) {
				t.Errorf("the log has %q", got)
			}
			if err := locked.TryUpdate(t.Context(), write("x")); !IsOutage(err) {
				t.Errorf("TryUpdate got %v", err)
			}
		}
		var lines []Line
		must(t, s.View(t.Context(), whenLocked(func(tx *Tx) {
			tx.Fail(errors.Join(finish()...))
			lines = Log{tx}.Lines(0, 10)
		})))
		must(t, s.TryUpdate(t.Context(), write("c")))
		if got := written(t, s); len(lines) != 1 || !slices.Equal(got, []string{"a", "b", "c"}) {
			t.Errorf("the snapshot had %v, and the log has %q", lines, got)
		}
	})
}

func TestAViewCannotWrite(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		for _, work := range []func(*Tx){
			write("x"),
			func(tx *Tx) { tx.Meta.Environment = "x" },
			func(tx *Tx) { Exceptions{tx}.Spend("x") },
			func(tx *Tx) { Accounts{tx}.Refund(1) },
		} {
			if err := s.View(t.Context(), work); err == nil || !strings.Contains(err.Error(), "a read tried to change") {
				t.Errorf("got %v", err)
			}
		}
	})
}

// This setting makes a session look as it does on a standby.
func TestAServerThatCannotWriteIsNotRead(t *testing.T) {
	location := storetest.Postgres(t)
	open(t, location)
	if _, err := Open(t.Context(), location+"&default_transaction_read_only=on", false); !IsOutage(err) {
		t.Errorf("got %v", err)
	}
}
