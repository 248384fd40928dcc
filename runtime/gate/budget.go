package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// An account holds the running total of its charges, so a new one costs the same
// however many came before. Each leaves the total once, when it leaves the window.
type account struct {
	id     string
	total  int64
	oldest int64 // no charge is older
}

// charge is what one call will add to one account.
type charge struct {
	account
	budget *lang.Budget
	amount int64
	items  []string // digests of the values that a distinct budget counts
}

// checkBudgets prepares the charges, if every one fits. A delegate's spending also
// counts against each agent above it, in the budgets that would apply to that agent.
func (a *attempt) checkBudgets(own []runtime.Charge) *Refusal {
	if a.policy.Program().Budgets == nil {
		return nil
	}
	all := slices.Clip(own)
	for _, link := range a.chain {
		above := a.context
		above.Principal = runtime.Principal{Agent: link.By.Agent, User: cmp.Or(link.By.User, a.who.User)}
		entailed, denial := a.policy.Entails(a.call.request, above)
		if denial != nil {
			return refusalOf(denial)
		}
		all = append(all, entailed.Charges...)
	}
	seen := map[[2]string]bool{}
	for _, due := range all {
		if key := [2]string{due.Budget, due.Account}; !seen[key] {
			seen[key] = true
			c := a.prepareCharge(a.policy.Program().Budget(due.Budget), due)
			if c == nil {
				return errBacklog
			}
			if c.amount > c.budget.Limit-c.total && c.amount > 0 {
				return &Refusal{Reason: BudgetExhausted, Budget: due.Budget}
			}
			a.charges = append(a.charges, c)
		}
	}
	return nil
}

// prepareCharge returns nil if the account still has charges to forget.
func (t *txn) prepareCharge(budget *lang.Budget, due runtime.Charge) *charge {
	// A budget that comes to measure something else starts from nothing.
	id := t.digest("account", fmt.Sprintf("%q", [...]string{budget.Name, budget.Per.String(), budget.Sum, budget.Distinct, due.Account}))
	c := &charge{account: t.account(shorten(id)), budget: budget, amount: due.Amount}
	if start := t.now.UnixMicro() - budget.WindowSeconds*1e6; budget.WindowSeconds > 0 && c.oldest <= start {
		if t.Full {
			return nil
		}
		if t.forget(&c.account, start); c.oldest <= start {
			return nil
		}
	}
	for _, v := range due.Values {
		item := shorten(t.digest("item", v))
		if c.items = append(c.items, item); t.counts(c.id, item) {
			c.amount--
		}
	}
	return c
}

// shorten keeps 128 bits of a digest that many rows repeat.
func shorten(digest string) string { return digest[len(digest)-32:] }

func (t *txn) account(id string) account {
	a := account{id: id, oldest: math.MaxInt64}
	t.Row("SELECT total, oldest FROM accounts WHERE id = ?", id).Scan(&a.total, &a.oldest)
	return a
}

func (t *txn) saveAccount(a account) {
	t.Exec("INSERT INTO accounts (id, total, oldest) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET total = excluded.total, oldest = excluded.oldest", a.id, a.total, a.oldest)
}

func (t *txn) counts(account, item string) bool {
	return t.Row("SELECT 1 FROM charges WHERE account = ? AND item = ? AND item <> '' LIMIT 1", account, item).Scan(new(int))
}

// removed is what was deleted from one account.
type removed struct {
	amount int64
	items  []string
}

// remove runs a query that deletes charges, and takes them off their accounts. A
// distinct value counts for as long as any charge has it.
func (t *txn) remove(query string, args ...any) {
	var id, item string
	var amount int64
	byAccount := map[string]*removed{}
	t.Row(query, args...).Each(func() {
		if byAccount[id] == nil {
			byAccount[id] = new(removed)
		}
		if r := byAccount[id]; item == "" {
			r.amount += amount
		} else {
			r.items = append(r.items, item)
		}
	}, &id, &item, &amount)
	for id, r := range byAccount {
		for _, item := range lang.Set(r.items) {
			if !t.counts(id, item) {
				r.amount++
			}
		}
		t.ExecOne("UPDATE accounts SET total = total - ? WHERE id = ?", r.amount, id)
	}
}

// forget drops about a page of the charges made at or before start, oldest first.
func (t *txn) forget(a *account, start int64) {
	t.remove(`DELETE FROM charges WHERE account = ? AND at <= coalesce(
		(SELECT at FROM charges WHERE account = ? AND at <= ? ORDER BY at LIMIT 1 OFFSET ?), ?)
		RETURNING account, item, amount`, a.id, a.id, start, 4*pageSize, start)
	*a = t.account(a.id)
	a.oldest = math.MaxInt64
	t.Row("SELECT at FROM charges WHERE account = ? ORDER BY at LIMIT 1", a.id).Scan(&a.oldest)
	t.saveAccount(*a)
}

func (t *txn) refund(permit int64) {
	t.remove("DELETE FROM charges WHERE permit = ? RETURNING account, item, amount", permit)
}

// redate starts the window of a commitment's charges now that it is being used.
func (t *txn) redate(permit int64) {
	now := t.now.UnixMicro()
	t.Exec("UPDATE charges SET at = ? WHERE permit = ?", now, permit)
	t.Exec("UPDATE accounts SET oldest = ? WHERE oldest > ? AND id IN (SELECT account FROM charges WHERE permit = ?)", now, now, permit)
}

func (t *txn) applyCharge(c *charge, r *record, at time.Time) {
	const insert = "INSERT INTO charges (permit, account, item, amount, at) VALUES (?, ?, ?, ?, ?)"
	for _, item := range c.items {
		t.ExecOne(insert, r.Permit, c.id, item, 0, at.UnixMicro())
	}
	if c.items == nil {
		t.ExecOne(insert, r.Permit, c.id, "", c.amount, at.UnixMicro())
	}
	t.saveAccount(account{c.id, c.total + c.amount, min(c.oldest, at.UnixMicro())})
	// An alert of 0 is crossed by the first thing spent.
	if alert := c.budget.Alert; alert != nil && c.total < max(*alert, 1) && c.total+c.amount >= max(*alert, 1) {
		e := r.event(audit.BudgetAlert)
		e.Budget = c.budget.Name
		t.log(e)
	}
}
