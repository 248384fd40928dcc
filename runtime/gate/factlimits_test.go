package gate_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/storetest"
)

func payees(n int) (names []string) {
	for i := range n {
		names = append(names, "p"+strconv.Itoa(i))
	}
	return names
}

func TestATaskHolds100000Values(t *testing.T) {
	storetest.Slow(t)
	onEachStore(t, helpdesk, func(r *rig) {
		who := r.withOrder()
		r.gives(who, ask("history"), payees(99_998))
		r.gives(who, ask("history"), []string{"p1", "last"})
		r.knows(no, who, "payee", "eve")
		r.knows(yes, who, "all_payees", payees(60_000))
		r.gives(who, getOrder("A"), order("sent")) // which takes no more room
		r.knows(no, who, "pending", "A")

		r.gives(who, ask("history"), "over")
		r.knows(yes, who, "payee", "last")
		r.knows(unknown, who, "payee", "over")
		r.knows(unknown, who, "payees", 99_999)
		r.knows(no, who, "seen", "B")
		r.gives(who, getOrder("B"), order("pending"))
		r.knows(unknown, who, "seen", "B")
		r.knows(yes, who, "seen", "A")
		r.begin(who, ask("refund", "id", "A"))(gate.Ambiguous, nil)
		r.call(runtime.NoMatchingRule, who, ask("refund", "id", "A"))
		r.expect(r.Dispatcher(staff).End(r.ctx, who.Task), "")
		same(r, "rows once it has ended", r.stored("value"), 0)
	})
}

// A transaction takes one large write, and puts the others off.
func TestLargeWritesAtOnce(t *testing.T) {
	storetest.Slow(t)
	onEachStore(t, helpdesk, func(r *rig) {
		who := r.start("chat")
		r.tally(r.race(func(r *rig, i int) error {
			request, result := ask("history"), payees(501+i)
			if i%10 == 0 {
				request = ask("refund_all", "ids", payees(501+i))
			}
			return errorOf(r.Gate().Execute(r.ctx, who, request, r.returning(result)))
		}), map[string]int{"": 100})
		r.knows(yes, who, "payees", 600)
		r.knows(yes, who, "refunded", "p590")
		r.knows(no, who, "refunded", "p591")
	})
}

func TestATaskHolds16MiB(t *testing.T) {
	onEachStore(t, helpdesk, func(r *rig) {
		const room = 100
		var warnings []string
		r = r.another(func(c *gate.Config) { c.Misfit = func(_, why string) { warnings = append(warnings, why) } })
		who := r.start("chat", asking(strings.Repeat("x", 16<<20-room-len(`""`))))
		fits := strings.Repeat("y", room-len(`A{"status":""}`))
		r.gives(who, getOrder("A"), order(fits))
		r.knows(no, who, "pending", "A")
		r.gives(who, getOrder("A"), order("pending"))
		r.knows(yes, who, "pending", "A")
		r.gives(who, getOrder("A"), order(fits+"y"))
		r.knows(unknown, who, "pending", "A")
		r.gives(who, getOrder("A"), order(fits)) // the lost value has left its room
		r.knows(no, who, "pending", "A")
		same(r, "warnings", strings.Join(warnings, "\n"), `the fact "orders" misses a value: a task holds at most 100000 values in 16 MiB`)

		// The first value did not fit, and a later one must not pass for it.
		r.gives(who, ask("login"), "al")
		r.gives(who, getOrder("A"), order("pending"))
		r.gives(who, ask("login"), "eve")
		r.knows(unknown, who, "customer", "eve")
	})
}

// BenchmarkCallInAFullTask makes the same calls, in turn, in a task of nearly 100,000 values and
// in an almost empty one. Each has its own store. The metric full/empty is the ratio of their times.
func BenchmarkCallInAFullTask(b *testing.B) {
	for name, location := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			var rounds [2]func(i int)
			for i, size := range []int{1, 99_000} {
				host := sure(gate.Open(b.Context(), gate.Config{Store: location(b), Key: rigKey, Bundle: bundleOf(helpdesk)}))
				b.Cleanup(func() { _ = host.Close() })
				who := gate.Principal{Agent: "ann", Task: sure(host.Dispatcher(staff).Start(b.Context(), "chat", nil)).Graph}
				call := func(request runtime.Request, result any) {
					sure(host.Gate().Execute(b.Context(), who, request, func(context.Context, gate.Operation) (any, error) { return result, nil }))
				}
				call(ask("history"), payees(size))
				rounds[i] = func(n int) {
					payee := fmt.Sprint("new", n%500)
					call(ask("history"), payee)
					call(ask("is_payee", "id", payee), nil)
					call(getOrder(n%400), order(payee))
					call(ask("not_pending", "id", n%400), nil)
				}
			}
			var took [2]time.Duration
			for n := 0; b.Loop(); n++ {
				for i, round := range rounds {
					start := time.Now()
					round(n)
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "full/empty")
		})
	}
}
