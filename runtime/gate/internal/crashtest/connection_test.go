//go:build unix

package crashtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"io"
	"math"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

// storeWith returns the store's URL with some settings changed.
func (w *world) storeWith(settings map[string]string) string {
	location, err := url.Parse(w.store)
	w.must(err)
	query := location.Query()
	for name, value := range settings {
		query.Set(name, value)
	}
	location.RawQuery = query.Encode()
	return location.String()
}

func TestSessionsAreTerminated(t *testing.T) {
	w, name := newWorld(t, storetest.Postgres(t)), "crashtest_"+rand.Text()
	admin, err := pgx.Connect(t.Context(), w.store)
	w.must(err)
	defer admin.Close(context.Background())
	terminate := func() (sessions int) {
		w.must(admin.QueryRow(t.Context(), "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name = $1", name).Scan(&sessions))
		return sessions
	}
	settle := func() {
		for terminate() > 0 {
			time.Sleep(time.Millisecond)
		}
	}
	p := w.spawn()
	p.want("", command{Do: "open", Store: w.storeWith(map[string]string{"application_name": name})})
	settle()
	p.want("", refund(0)) // losing an idle session refuses nothing

	refused := 0
	for id := 1; refused < 20 && id < 1000; id++ {
		p.commitment = nil
		p.send(refund(id))
		time.Sleep(time.Duration(id%20) * time.Millisecond)
		terminate()
		if w.expect(p.receive(), "", gate.StoreUnavailable).Reason != "" {
			refused++
		}
		settle()
		p.retry(id, p.commitment)
	}
	if w.judgeRefunds(); refused < 20 {
		t.Errorf("only %d calls were interrupted", refused)
	}
}

// proxy stands between the gate and the server, and hangs up at a chosen commit.
type proxy struct {
	before, after atomic.Int64 // count commits down to the one to cut
	roundTrips    atomic.Int64
}

func (w *world) startProxy() (*proxy, string) {
	config, err := pgconn.ParseConfig(w.store)
	w.must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.Cleanup(func() { _ = listener.Close() })
	x := new(proxy)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial(pgconn.NetworkAddress(config.Host, config.Port))
			check(err)
			go x.serve(client, server)
		}
	}()
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	return x, w.storeWith(map[string]string{"host": host, "port": port, "sslmode": "disable"})
}

func (x *proxy) serve(client, server net.Conn) {
	go relay(server, client, 1, func(kind byte, body string) bool {
		return kind == 'C' && body == "COMMIT\x00" && x.after.Add(-1) == 0
	})
	prepared := map[string]string{}
	relay(client, server, 0, func(kind byte, body string) bool {
		var query string
		switch fields := strings.SplitN(body, "\x00", 3); kind {
		case 'P':
			prepared[fields[0]] = fields[1]
		case 'B':
			query = prepared[fields[1]]
		case 'Q':
			query = fields[0]
			x.roundTrips.Add(1)
		case 'S':
			x.roundTrips.Add(1)
		}
		return query == "COMMIT" && x.before.Add(-1) == 0
	})
}

// relay copies messages until cut says to drop one. Each starts with a byte for its
// kind, except a client's first, and then its length.
func relay(from, to net.Conn, firstKindSize int64, cut func(kind byte, body string) bool) {
	defer from.Close()
	defer to.Close()
	for kindSize := firstKindSize; ; kindSize = 1 {
		var message bytes.Buffer
		if _, err := io.CopyN(&message, from, kindSize+4); err != nil {
			return
		}
		length := int64(binary.BigEndian.Uint32(message.Bytes()[kindSize:]))
		if _, err := io.CopyN(&message, from, length-4); err != nil || cut(message.Bytes()[0], message.String()[kindSize+4:]) {
			return
		}
		if _, err := message.WriteTo(to); err != nil {
			return
		}
	}
}

func TestEachStepOfACallIsOneRoundTrip(t *testing.T) {
	o := newOutage(t)
	fewest := int64(math.MaxInt64)
	for id := range 20 { // the first calls read more, as does one after a pause
		o.commits.roundTrips.Store(0)
		_, err := o.Gate().Execute(t.Context(), o.who, command{Action: "pay.metered", ID: id, Amount: 1}.request(), func(context.Context, gate.Operation) (any, error) { return nil, nil })
		o.must(err)
		fewest = min(fewest, o.commits.roundTrips.Load())
	}
	if fewest != 2 {
		t.Errorf("a call in a task, with a budget, takes %d round trips", fewest)
	}
}

func TestAListTakesNoRoundTripForEachRow(t *testing.T) {
	const rows = 70
	w := newWorld(t, storetest.Postgres(t))
	x, proxied := w.startProxy()
	config := command{Store: proxied}.config(w.dir)
	config.Bundle = compiler.Compile([]compiler.Source{{Path: "p.yaml", Data: []byte(strings.Replace(policy, "per: all", "per: task", 1))}}, compiler.Options{}).Bundle
	h, err := gate.Open(t.Context(), config)
	w.must(err)
	defer h.Close()
	for id := range rows {
		_, err := h.Gate().Execute(t.Context(), w.lead(h), command{Action: "pay.metered", ID: id, Amount: 3}.request(), func(context.Context, gate.Operation) (any, error) { return nil, nil })
		w.must(err)
	}
	x.roundTrips.Store(0)
	var listed []string
	for task, err := range h.Operator(operator).Tasks(t.Context(), gate.TaskFilter{}) {
		w.must(err)
		listed = append(listed, task.Agents...)
	}
	for account, err := range h.Operator(operator).Accounts(t.Context(), gate.AccountFilter{}) {
		w.must(err)
		listed = append(listed, account.Used)
	}
	if trips := x.roundTrips.Load(); trips >= rows || strings.Join(listed, "") != strings.Repeat("lead", rows)+strings.Repeat("3", rows) {
		t.Errorf("%d round trips listed %q", trips, listed)
	}
}

func TestConnectionIsCutAtEachCommit(t *testing.T) {
	for _, when := range []string{"before", "after"} {
		t.Run(when, func(t *testing.T) {
			w := newWorld(t, storetest.Postgres(t))
			x, location := w.startProxy()
			countdown := map[string]*atomic.Int64{"before": &x.before, "after": &x.after}[when]
			p := w.spawn()
			p.want("", command{Do: "open", Store: location})
			cuts := 0
			for form := range 2 {
				for commit := 1; ; commit++ {
					id := 2*commit + form
					countdown.Store(int64(commit))
					p.commitment = nil
					r := p.do(refund(id))
					if countdown.Swap(0) > 0 { // the line has no more commits
						w.expect(r, "")
						break
					}
					w.expect(r, gate.StoreUnavailable, "") // an outcome is tried again
					cuts++
					p.retry(id, p.commitment)
				}
			}
			if found := w.judgeRefunds(); cuts < 10 || (found.unheard > 0) != (when == "after") || found.ambiguous > 0 {
				t.Errorf("of %d commits that were cut, %d took effect and %d left a call ambiguous", cuts, found.unheard, found.ambiguous)
			}
		})
	}
}
