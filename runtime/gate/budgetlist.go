package gate

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// Account is what one agent, user or task has used of a budget.
type Account struct {
	// ID is the store's name for the account.
	ID string `json:"id"`
	// Budget names the budget.
	Budget string `json:"budget"`
	// Per says who has an account of their own.
	Per lang.Per `json:"per"`
	// Holder is the agent, user or task; omitted for per: all.
	Holder string `json:"holder,omitzero"`
	// Used is an exact decimal, such as "98.7". It includes calls that have yet to end.
	Used string `json:"used"`
	// Limit may be reached but not passed.
	Limit int64 `json:"limit"`
	// Spent says that the limit has been reached.
	Spent bool `json:"spent,omitzero"`
	// WindowSeconds is the rolling window; omitted, the life of the task.
	WindowSeconds int64 `json:"window_seconds,omitzero"`
	// FreesAt is when the oldest of what is used leaves the window; omitted, never.
	FreesAt time.Time `json:"frees_at,omitzero"`
}

// AccountFilter chooses accounts. The zero value chooses them all.
type AccountFilter struct {
	// Budget keeps the accounts of one budget. A name that no budget has is refused as [NotFound].
	Budget string `json:"budget,omitzero"`
	// Holder keeps those of one agent, user or task.
	Holder string `json:"holder,omitzero"`
}

// Accounts lists the accounts that have used something, by budget and holder. Limits and
// windows are those of the last bundle that was put in force.
func (o *Operator) Accounts(ctx context.Context, filter AccountFilter) iter.Seq2[*Account, error] {
	return func(yield func(*Account, error) bool) {
		var budgets []store.Budget
		err := o.view(ctx, func(t *txn) *Refusal {
			budgets = slices.DeleteFunc(t.Settings.Budgets(), func(b store.Budget) bool { return b.Removed || b.Name != cmp.Or(filter.Budget, b.Name) })
			if t.Settings.LastBundle().Digest == "" && t.Accounts.Unnamed("", 1) != nil {
				return refuse(StaleBundle, "the store has been upgraded, and knows its budgets only once a host has started on it with a bundle")
			} else if filter.Budget != "" && len(budgets) == 0 {
				return refuse(NotFound, "no bundle in force has a budget called %q", filter.Budget)
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
			return
		}
		for _, b := range budgets {
			unnamed, err := o.unnamedAccounts(ctx, b, filter.Holder)
			if err != nil {
				yield(nil, err)
				return
			}
			for account, err := range o.accountsOf(ctx, b, filter.Holder, unnamed) {
				if !yield(account, err) || err != nil {
					return
				}
			}
		}
	}
}

// unnamedAccounts returns, with their holders, those that an earlier release made and that no
// call or sweep has named since. A single holder's account is found without them.
func (o *Operator) unnamedAccounts(ctx context.Context, b store.Budget, holder string) (all []store.Account, _ error) {
	if holder != "" || b.Per == lang.PerAll {
		return nil, nil
	}
	for a, err := range pages(ctx, &o.role, func(t *txn, after string) (page []store.Account, last string) {
		for _, a := range t.Accounts.Unnamed(after, pageSize) {
			page, last = append(page, t.findHolder(a, map[string]store.Budget{t.budgetID(b): b})), a.ID
		}
		return page, last
	}) {
		if err != nil {
			return nil, err
		} else if a.Budget != "" {
			all = append(all, a)
		}
	}
	return all, nil
}

func (o *Operator) accountsOf(ctx context.Context, b store.Budget, holder string, unnamed []store.Account) iter.Seq2[*Account, error] {
	return pages(ctx, &o.role, func(t *txn, from string) (page []*Account, next string) {
		var stored []store.Account
		if holder != "" || b.Per == lang.PerAll {
			stored = append(stored, t.account(b, holder))
		} else if stored = t.Accounts.Of(t.budgetID(b), from, pageSize+1); len(stored) > pageSize {
			stored, next = stored[:pageSize], stored[pageSize].Holder
		}
		for _, a := range unnamed {
			if from <= a.Holder && (next == "" || a.Holder < next) {
				stored = append(stored, t.account(b, a.Holder))
			}
		}
		slices.SortFunc(stored, func(x, y store.Account) int { return strings.Compare(x.Holder, y.Holder) })
		stored = slices.CompactFunc(stored, func(x, y store.Account) bool { return x.ID == y.ID }) // one may have been named meanwhile
		return slices.DeleteFunc(t.describeAccounts(b, stored...), func(a *Account) bool { return a.Used == "0" }), next
	})
}

// describeAccounts leaves lapsed charges where they are, so it works in a snapshot.
func (t *txn) describeAccounts(b store.Budget, stored ...store.Account) (all []*Account) {
	start := int64(math.MinInt64)
	if b.Window > 0 {
		start = t.now.UnixMicro() - b.Window*1e6
	}
	uses := t.Accounts.Since(stored, start, b.Distinct != "")
	for _, a := range stored {
		used := uses[a.ID].Total
		account := &Account{ID: a.ID, Budget: b.Name, Per: b.Per, Holder: a.Holder, Limit: b.Limit, Spent: used.Whole >= b.Limit, WindowSeconds: b.Window}
		account.Used = strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%0*d", used.Whole, runtime.MaxDecimalPlaces, used.Fraction), "0"), ".")
		if b.Window > 0 && used != (store.Amount{}) {
			account.FreesAt = time.UnixMicro(uses[a.ID].First).UTC().Add(time.Duration(b.Window) * time.Second)
		}
		all = append(all, account)
	}
	return all
}

func storedBudget(b *lang.Budget) store.Budget {
	sum, distinct := b.Measure()
	return store.Budget{Name: b.Name, Per: b.Per, Sum: sum, Distinct: distinct, Limit: b.Limit, Window: b.WindowSeconds, Longest: b.WindowSeconds}
}

// accountID depends on what the budget measures, so one that comes to measure something else
// starts from nothing.
func (t *txn) accountID(b store.Budget, holder string) string {
	return shorten(t.digest("account", fmt.Sprintf("%q", [...]string{b.Name, b.Per.String(), b.Sum, b.Distinct, holder})))
}

// budgetID is what all of a budget's accounts have in common.
func (t *txn) budgetID(b store.Budget) string { return t.accountID(b, "")[:12] }

func (t *txn) account(b store.Budget, holder string) store.Account {
	return t.named(t.Accounts.Get(t.accountID(b, holder)), b, holder)
}

// named fills in what an account that has never been charged lacks.
func (t *txn) named(a store.Account, b store.Budget, holder string) store.Account {
	if a.Budget == "" {
		a.Budget, a.Holder = t.budgetID(b), holder
	}
	return a
}

// recordBudgets notes the budgets of a bundle that is put in force.
func (t *txn) recordBudgets(p *lang.Program) {
	all := t.Settings.Budgets()
	positions := map[string]int{}
	for i, b := range all {
		all[i].Removed, positions[t.budgetID(b)] = b.Removed || b.Policy == p.Name, i
	}
	for i := range p.Budgets {
		b := storedBudget(&p.Budgets[i])
		b.Policy = p.Name
		at, isKnown := positions[t.budgetID(b)]
		if !isKnown {
			all = append(all, b)
			continue
		}
		if before := all[at].Longest; before == 0 || b.Longest != 0 && before > b.Longest {
			b.Longest = before
		}
		all[at] = b
	}
	if all != nil {
		slices.SortStableFunc(all, func(a, b store.Budget) int { return strings.Compare(a.Name, b.Name) })
		t.Settings.SaveBudgets(all)
	}
}
