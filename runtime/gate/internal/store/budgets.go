package store

import "github.com/ctrlc-policy/ctrlc/lang"

// Budget is what the store remembers of a budget, so that its accounts can be listed and
// cleared without a bundle.
type Budget struct {
	Policy   string   `json:"policy,omitzero"`
	Name     string   `json:"name"`
	Per      lang.Per `json:"per"`
	Sum      string   `json:"sum,omitzero"`
	Distinct string   `json:"distinct,omitzero"`
	Limit    int64    `json:"limit"`
	// Window is in seconds, and 0 for the life of a task. Longest is the longest that it has been.
	Window  int64 `json:"window,omitzero"`
	Longest int64 `json:"longest,omitzero"`
	// Removed says that its policy no longer has it.
	Removed bool `json:"removed,omitzero"`
}

type budgetList struct {
	Budgets []Budget `json:"budgets"`
}

// Budgets returns what [Settings.SaveBudgets] was last given.
func (t Settings) Budgets() []Budget { return setting[budgetList](t.tx, "budgets").Budgets }

// SaveBudgets records the budgets of the bundle in force, and of all before it.
func (t Settings) SaveBudgets(all []Budget) {
	t.tx.exec("INSERT INTO settings (name, body) VALUES ('budgets', ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body", encode(&budgetList{all}))
}

// Of lists a budget's accounts whose holders are from or later, in that order.
func (t Accounts) Of(budget, from string, limit int) []Account {
	return t.list(t.tx.query(selectAccounts+"WHERE budget = ? AND holder >= ? ORDER BY holder LIMIT ?", budget, from, limit))
}

// Unnamed lists, by id, the accounts of earlier releases that follow an id and have no budget or holder yet.
func (t Accounts) Unnamed(after string, limit int) []Account {
	return t.list(t.tx.query(selectAccounts+"WHERE budget = '' AND holder = '' AND id > ? ORDER BY id LIMIT ?", after, limit))
}

const selectAccounts = "SELECT id, budget, holder, total, fraction, oldest FROM accounts "

func (t Accounts) list(q rows) (all []Account) {
	var a Account
	q.each(func() { all = append(all, a) }, &a.ID, &a.Budget, &a.Holder, &a.Total.Whole, &a.Total.Fraction, &a.Oldest)
	return all
}

// Use is what an account has used in a window.
type Use struct {
	Total Amount
	First int64 // the microsecond at which the first of what makes up the total was last charged
}

// Since returns, by id, the use of accounts after a microsecond. It leaves older charges where they are.
func (t Accounts) Since(accounts []Account, start int64, isDistinct bool) map[string]Use {
	uses := map[string]Use{}
	var ids, withLapsed []string
	for _, a := range accounts {
		ids = append(ids, a.ID)
	}
	var id string
	var use Use
	keep := func() { uses[id] = use }
	for rows, args := range batches(ids, 1) {
		if isDistinct {
			t.tx.query("SELECT account, count(*), min(latest) FROM (SELECT account, max(at) AS latest FROM charges WHERE account IN "+listOf(len(args))+
				" AND at > ? GROUP BY account, item) AS items GROUP BY account", append(args, start)...).each(keep, &id, &use.Total.Whole, &use.First)
		} else {
			t.tx.query("SELECT column1, coalesce((SELECT at FROM charges WHERE account = batch.column1 AND at > ? AND (amount > 0 OR fraction > 0) ORDER BY at LIMIT 1), 0) FROM "+rows,
				append([]any{start}, args...)...).each(keep, &id, &use.First)
		}
	}
	for _, a := range accounts {
		if first := uses[a.ID].First; !isDistinct && first != 0 {
			if uses[a.ID] = (Use{a.Total, first}); a.Oldest <= start {
				withLapsed = append(withLapsed, a.ID)
			}
		}
	}
	var lapsed Amount
	for _, args := range batches(withLapsed, 1) {
		t.tx.query("SELECT account, amount, fraction FROM charges WHERE account IN "+listOf(len(args))+" AND at <= ?", append(args, start)...).
			each(func() { uses[id] = Use{uses[id].Total.Minus(lapsed), uses[id].First} }, &id, &lapsed.Whole, &lapsed.Fraction)
	}
	return uses
}
