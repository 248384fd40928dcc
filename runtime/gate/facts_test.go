package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// helpdesk has two actions for each probe, which a call passes if its condition is true and if it is false.
var helpdesk = `
facts:
  request: {given: task, type: {type: string}}
  plan: {given: call, type: {enum: [free, pro]}}
  device: {given: call, type: {type: string}}
  customer: {keep: first, type: {type: string}, from: [{actions: [login], value: result}]}
  payees: {keep: all, type: {type: string}, from: [{actions: [history], value: result}]}
  refunded: {keep: all, type: {type: string}, from: [{actions: [refund], value: args.id}, {actions: [refund_all], value: args.ids}]}
  balance: {keep: latest, type: {type: number}, from: [{actions: [get_balance], value: result}]}
  orders:
    keep: latest
    type: {type: object, properties: {status: {type: string}}}
    from: [{actions: [get_order, cancel, amend], key: args.id, value: result}]
tasks:
  chat: {ttl: PT1H, agents: ["*"], ceiling: {all: {actions: ["*"]}}}
actions:
  login: {decision: allow}
  history: {decision: allow}
  get_balance: {decision: allow}
  get_order: {decision: allow}
  refund_all: {decision: allow}
  idle: {decision: allow}
  cancel: {effect: "cancel:{id}:{try}", rules: [{when: 'facts.orders[args.id].status == "pending"', decision: allow}]}
  amend: {rules: [{when: 'facts.orders[args.id].status == "pending" && facts.plan == "pro"', decision: approve}]}
  refund: {rules: [{when: '!(args.id in facts.refunded)', decision: allow}]}
` + probes(map[string]string{
	"pending": `facts.orders[args.id].status == "pending"`, "seen": `args.id in facts.orders`, "orders": `size(facts.orders) == args.id`,
	"payee": `args.id in facts.payees`, "payees": `size(facts.payees) == args.id`, "all_payees": `args.id.all(p, p in facts.payees)`,
	"refunded": `args.id in facts.refunded`, "customer": `facts.customer == args.id`, "logged_in": `has(facts.customer)`,
	"asked": `facts.request == args.id`, "pro": `facts.plan == "pro"`, "rich": `facts.balance > 0.25`,
})

func probes(conditions map[string]string) (actions string) {
	for name, condition := range conditions {
		actions += fmt.Sprintf("  is_%s: {rules: [{when: '%s', decision: allow}]}\n  not_%[1]s: {rules: [{when: '!(%[2]s)', decision: allow}]}\n", name, condition)
	}
	return actions
}

const yes, no, unknown = "true", "false", "unknown"

// knows checks what a probe's condition comes to.
func (r *rig) knows(want string, who gate.Principal, probe string, id any, options ...gate.Option) {
	r.t.Helper()
	got := unknown
	for prefix, truth := range map[string]string{"is_": yes, "not_": no} {
		if _, err := r.Gate().DryRun(r.ctx, who, ask(prefix+probe, "id", id), options...); err == nil {
			got = truth
		} else {
			r.expect(err, runtime.NoMatchingRule)
		}
	}
	same(r, fmt.Sprintf("%s %.40v", probe, id), got, want)
}

// gives runs a call that returns a result.
func (r *rig) gives(who gate.Principal, request runtime.Request, result any, options ...gate.Option) {
	r.t.Helper()
	r.expect(errorOf(r.Gate().Execute(r.ctx, who, request, r.returning(result), options...)), "")
}

func (w *world) returning(result any) gate.Func {
	return func(context.Context, gate.Operation) (any, error) {
		w.runs.Add(1)
		return result, nil
	}
}

// begin starts a call, and returns the function that ends it.
func (r *rig) begin(who gate.Principal, request runtime.Request) func(gate.Outcome, any) {
	r.t.Helper()
	p := r.propose(who, request)
	r.redeem("", p, who)
	return func(outcome gate.Outcome, result any) {
		r.t.Helper()
		r.expect(r.Executor(staff).Report(r.ctx, p.Commitment, outcome, result), "")
	}
}

func order(status string) map[string]any { return map[string]any{"status": status, "card": marker} }
func getOrder(id any) runtime.Request    { return ask("get_order", "id", id) }

// cancelOfA has another effect key for each try.
func cancelOfA(try int) runtime.Request { return ask("cancel", "id", "A", "try", try) }

func onPlan(name any) gate.Option { return gate.WithFacts(map[string]any{"plan": name}) }
func asking(text any) gate.Input  { return gate.Facts(map[string]any{"request": text}) }

// stored counts the rows whose body holds a text, in all the tables that a fact could get into.
func (r *rig) stored(text string) (count int) {
	db := r.database()
	defer db.Close()
	for _, table := range []string{"facts", "fact_summaries", "commitments", "approvals", "tasks"} {
		var n int
		r.expect(db.QueryRow("SELECT count(*) FROM "+table+" WHERE body LIKE $1", "%"+text+"%").Scan(&n), "")
		count += n
	}
	return count
}

func TestOnlyACommittedCallAddsAValue(t *testing.T) {
	onEachStore(t, helpdesk, func(r *rig) {
		who, other := r.start("chat"), r.start("chat")
		refusal := r.call(runtime.NoMatchingRule, who, cancelOfA(1))
		same(r, "the hint", refusal.Fact == "orders" && strings.Contains(refusal.Error(), "call get_order"), true)

		for _, outcome := range []gate.Outcome{gate.Failed, gate.Ambiguous} {
			r.begin(who, ask("history"))(outcome, []string{"eve"})
			r.begin(who, ask("login"))(outcome, "eve")
			r.knows(no, who, "payee", "eve")
			r.knows(no, who, "logged_in", 0)
		}
		r.knows(yes, who, "payees", 0)
		r.gives(who, ask("history"), []string{"bo", "al", "bo"})
		r.gives(who, ask("history"), "cy\x00")
		r.gives(who, ask("login"), 7) // mistyped
		r.gives(who, ask("login"), marker)
		r.gives(who, ask("login"), "eve")
		r.gives(who, getOrder("A"), order("pending"))
		r.gives(who, getOrder(7), order("sent"))

		r.restart()
		r.knows(yes, who, "payee", "cy\x00")
		r.knows(no, who, "payee", "eve")
		r.knows(unknown, who, "payee", 1)
		r.knows(yes, who, "payees", 3)
		r.knows(yes, who, "customer", marker)
		r.knows(yes, who, "orders", 2)
		r.knows(no, who, "pending", 7)
		r.knows(no, who, "seen", "B")
		r.knows(no, other, "payee", "al")
		r.knows(yes, gate.Principal{Agent: "bob", Task: who.Task}, "pending", "A")
		same(r, "rows with a member that the type does not list", r.stored("card"), 0)
		r.gives(who, cancelOfA(1), order("cancelled"))
		r.call(runtime.NoMatchingRule, who, cancelOfA(2))
	})
}

type reply struct{ body string }

func (r reply) ToolResult() any { return gate.Text(r.body) }

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic(marker) }

func TestTheFormsOfAResult(t *testing.T) {
	const text = `{"status": "pending"}` + "\n"
	type tagged struct {
		State string `json:"status"`
	}
	onEachStore(t, helpdesk, func(r *rig) {
		who := r.start("chat")
		for _, result := range []any{
			gate.Text(text), []byte(text), json.RawMessage(text), reply{text}, sure(value.Parse([]byte(text))),
			tagged{"pending"}, &tagged{"pending"}, map[string]string{"status": "pending"},
			json.RawMessage(`{"status": "pending", "id": 18446744073709551615}`), map[string]any{"status": "pending", "id": uint64(1<<64 - 1)},
		} {
			r.gives(who, getOrder("A"), order("sent"))
			r.gives(who, getOrder("A"), result)
			r.knows(yes, who, "pending", "A")
		}
		for _, result := range []any{nil, text, gate.Text("pending"), (*tagged)(nil), make(chan int), panicky{}, map[string]any{"status": 1}} {
			r.gives(who, getOrder("A"), order("pending"))
			r.gives(who, getOrder("A"), result)
			r.knows(unknown, who, "pending", "A")
			r.knows(unknown, who, "seen", "A")
		}
		for result, want := range map[any]string{0.3: yes, 0.25: no, gate.Text("1e300"): yes, 1e19: yes, 5e-324: no, "1": unknown} {
			r.gives(who, ask("get_balance"), result)
			r.knows(want, who, "rich", 0)
		}

		// An adapter that forgets the result cannot make a set look as if it lacked something.
		r.gives(who, ask("history"), "al")
		r.gives(who, ask("history"), nil)
		r.knows(yes, who, "payee", "al")
		r.knows(unknown, who, "payee", "eve")

		for action, want := range map[string]bool{"history": true, "idle": false} {
			sure(r.Gate().Execute(r.ctx, who, ask(action), func(ctx context.Context, op gate.Operation) (any, error) {
				same(r, "MustHold for "+action, gate.MustHold(ctx), want)
				return r.target(ctx, op)
			}))
		}
	})
}

// The arguments of a call that is reported from elsewhere come back from the store.
func TestAValueMayComputeWithDecimalArguments(t *testing.T) {
	onEachStore(t, `
facts: {left: {keep: latest, type: {type: number}, from: [{actions: [spend], value: "args.amount > 0.05 ? result.had - args.amount : 0"}]}}
tasks: {chat: {ttl: PT1H, agents: ["*"], ceiling: {all: {actions: ["*"]}}}}
actions:
  spend: {decision: allow, arguments: {properties: {amount: {type: number}}}}
`+probes(map[string]string{"exact": "facts.left == 0.2"}), func(r *rig) {
		direct, elsewhere, result := r.start("chat"), r.start("chat"), gate.Text(`{"had": 0.3}`)
		r.gives(direct, ask("spend", "amount", 0.1), result)
		r.knows(yes, direct, "exact", 0)
		r.begin(elsewhere, ask("spend", "amount", 0.1))(gate.Committed, result)
		r.knows(yes, elsewhere, "exact", 0)
	})
}

func TestGivenFacts(t *testing.T) {
	onEachStore(t, helpdesk, func(r *rig) {
		d := r.Dispatcher(staff)
		for _, inputs := range [][]gate.Input{
			{asking(1)}, {asking("a"), asking("a")}, {asking(strings.Repeat("\n", 9<<20))},
			{gate.Facts(map[string]any{"requests": "a"})}, {gate.Facts(map[string]any{"plan": "pro"})}, {gate.Facts(map[string]any{"customer": "a"})},
		} {
			r.expect(errorOf(d.Start(r.ctx, "chat", nil, inputs...)), runtime.InvalidRequest)
		}
		who := ann
		who.Task = sure(d.Join(r.ctx, ann, "chat", nil, asking(marker))).Graph
		r.gives(who, ask("login"), "al")
		same(r, "joined with the same value", sure(d.Join(r.ctx, ann, "chat", nil, asking(marker))).Graph, who.Task)
		same(r, "joined with none", sure(d.Join(r.ctx, ann, "chat", nil)).Graph, who.Task)
		same(r, "the fact at fault", r.expect(errorOf(d.Join(r.ctx, ann, "chat", nil, asking("other"))), runtime.TaskInvalid).Fact, "request")
		r.knows(yes, who, "asked", marker)
		r.knows(yes, who, "customer", "al")
		sure(d.Join(r.ctx, bob, "chat", nil))
		r.expect(errorOf(d.Join(r.ctx, bob, "chat", nil, asking("late"))), runtime.TaskInvalid)

		r.knows(yes, who, "pro", 0, onPlan("pro"))
		r.knows(no, who, "pro", 0, onPlan("free"))
		r.knows(unknown, who, "pro", 0, onPlan("gold"))
		r.knows(unknown, who, "pro", 0)
		for _, name := range []string{"plans", "request", "customer"} {
			r.call(runtime.InvalidRequest, who, ask("idle"), gate.WithFacts(map[string]any{name: marker}))
		}
	})
}

func TestFactsOfACallNeedNoTask(t *testing.T) {
	onEachStore(t, "facts: {plan: {given: call, type: {type: string}}}\nactions:\n"+probes(map[string]string{"pro": `facts.plan == "pro"`}), func(r *rig) {
		r.call(runtime.NoMatchingRule, ann, ask("is_pro"))
		r.redeem("", r.propose(ann, ask("is_pro"), onPlan("pro")), ann)
	})
}

func TestFactsGoWithTheirTask(t *testing.T) {
	onEachStore(t, helpdesk, func(r *rig) {
		for name, end := range map[string]func(gate.Principal){
			"ended":   func(who gate.Principal) { r.expect(r.Dispatcher(staff).End(r.ctx, who.Task), "") },
			"expired": func(who gate.Principal) { r.advance(time.Minute + tick); r.task(who) },
		} {
			who := r.start("chat", asking(marker))
			r.advance(59 * time.Minute)
			r.gives(who, ask("history"), marker)
			r.gives(who, getOrder(marker), order(marker))
			r.gives(who, ask("refund", "id", marker), nil)
			finish := r.begin(who, getOrder(marker+"2"))
			same(r, "rows while it lives", r.stored(marker), 5)
			end(who)
			finish(gate.Committed, order(marker))
			same(r, "rows once it has "+name, r.stored(marker)+r.stored("clock"), 0)
		}

		// A host whose clock is behind must not take the deleted sets for empty ones.
		who := r.start("chat")
		r.advance(2 * time.Hour)
		r.task(who)
		r.advance(-2 * time.Hour)
		r.knows(unknown, who, "refunded", "A")
	})
}

func TestACallThatEndsUnderOtherDeclarationsGivesNoValue(t *testing.T) {
	for name, changed := range map[string]string{
		"keep": strings.Replace(helpdesk, "customer: {keep: first", "customer: {keep: latest", 1),
		"type": strings.Replace(helpdesk, "properties: {status: {type: string}}", "properties: {status: {type: string}, card: {type: string}}", 1),
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, helpdesk, func(r *rig) {
				d, who := r.Dispatcher(staff), ann
				who.Task = sure(d.Join(r.ctx, ann, "chat", nil)).Graph
				r.gives(who, ask("login"), "al")
				r.gives(who, getOrder("A"), order("pending"))
				finish, before := r.begin(who, getOrder("A")), r.another()

				r.reload(changed)
				finish(gate.Committed, order("pending"))
				before.knows(unknown, who, "pending", "A")
				// A new task would let the agent log in as another customer.
				same(r, "the task", sure(d.Join(r.ctx, ann, "chat", nil)).Graph, who.Task)
				r.call("", who, ask("idle"))
			})
		})
	}
}

func TestObserveModeKeepsWhatAnAllowedCallGave(t *testing.T) {
	onEachStore(t, "mode: observe"+helpdesk, func(r *rig) {
		who := r.start("chat")
		r.gives(who, getOrder("A"), order("pending"))
		p := r.propose(who, ask("is_pending", "id", "A"))
		same(r, "after its result", p.WouldHave.Decision, runtime.Allow)
		r.gives(who, getOrder("A"), order("sent"))
		r.redeem("", p, who)
		r.gives(ann, getOrder("A"), order("pending")) // with no task
	})
}

func TestACallThroughALinkWritesEachNameOfItsPath(t *testing.T) {
	root := makeTree(t, "file", "link -> file")
	onEachStore(t, `
facts: {files: {keep: latest, type: {type: string}, from: [{actions: [read], key: args.path, value: result}]}}
tasks: {chat: {ttl: PT1H, agents: ["*"], ceiling: {all: {actions: ["*"]}}}}
actions:
  read: {decision: allow}
`+probes(map[string]string{"old": `facts.files[args.id] == "old"`}), func(r *rig) {
		who := r.start("chat")
		r.gives(who, ask("read", "path", root+"/file"), "old", gate.OnThisMachine(root))
		r.knows(yes, who, "old", root+"/file")
		r.gives(who, ask("read", "path", root+"/link"), "new", gate.OnThisMachine(root))
		r.knows(no, who, "old", root+"/file")
		r.knows(no, who, "old", root+"/link")
	})
}

func TestASourceMustTakeEachNameOfAPath(t *testing.T) {
	root := makeTree(t, "trusted/a", "other/b", "trusted/same -> a", "trusted/out -> ../other/b", "other/in -> ../trusted/a")
	onEachStore(t, strings.ReplaceAll(`
facts:
  payees: {keep: all, type: {type: string}, from: [{actions: [read], when: 'under(args.it, "ROOT/trusted")', value: result}]}
  payee: {keep: first, type: {type: string}, from: [{actions: [read], when: 'under(args.it, "ROOT/trusted")', value: result}]}
tasks: {chat: {ttl: PT1H, agents: ["*"], ceiling: {all: {actions: ["*"]}}}}
actions:
  read: {decision: allow}
`, "ROOT", root)+probes(map[string]string{"listed": "args.id in facts.payees", "named": "has(facts.payee)"}), func(r *rig) {
		for path, want := range map[string]string{"trusted/a": yes, "trusted/same": yes, "other/b": no, "trusted/out": unknown, "other/in": unknown} {
			who := r.start("chat")
			r.gives(who, ask("read", "it", root+"/"+path), path, gate.OnThisMachine(root))
			r.knows(want, who, "listed", path)
			r.knows(want, who, "named", path)
		}
	})
}
