package store

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
)

// ManyItems is the number of items above which a transaction counts as [Tx.Full].
const ManyItems = 500

// Amount is an exact decimal. Its fraction is never negative, so -0.25 is -1 and 0.75.
type Amount struct {
	Whole    int64
	Fraction int64 // in units of 1/fractionUnits
}

const fractionUnits = 1e18

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount {
	fraction := a.Fraction + b.Fraction
	return Amount{a.Whole + b.Whole + fraction/fractionUnits, fraction % fractionUnits}
}

// Minus returns a - b.
func (a Amount) Minus(b Amount) Amount {
	return a.Plus(Amount{-b.Whole - 1, fractionUnits - b.Fraction})
}

// Exceeds reports whether a > b.
func (a Amount) Exceeds(b Amount) bool {
	return cmp.Or(cmp.Compare(a.Whole, b.Whole), cmp.Compare(a.Fraction, b.Fraction)) > 0
}

// Accounts are what has been spent of budgets. A charge is an amount, or a list of items:
// the digests of distinct values, each of which counts once for as long as any charge has it.
type Accounts struct{ tx *Tx }

// Account holds the running total of its charges, so a new one costs the same however
// many came before.
type Account struct {
	ID     string
	Budget string // empty until it is charged, and in the accounts of earlier releases
	Holder string
	Total  Amount
	Oldest int64 // no charge is older than this microsecond

	isNamed bool // the store has its budget and holder
}

const getAccount = "SELECT total || ' ' || fraction || ' ' || oldest || ' ' || budget || ' ' || holder FROM accounts WHERE id = ?"

func (t Accounts) on(id string) keyed { return t.tx.on(key("account", id)) }

func (t Accounts) parse(id string, rows []string) Account {
	a := Account{ID: id, Oldest: math.MaxInt64}
	for _, row := range rows {
		a.Budget, a.Holder, _ = strings.Cut(t.tx.integers(row, &a.Total.Whole, &a.Total.Fraction, &a.Oldest), " ")
		a.isNamed = a.Budget != ""
	}
	return a
}

// Get returns an account, which is empty if it has never been charged. The transaction then
// conflicts with every other that charges it, which [Accounts.IsWithin] avoids.
func (t Accounts) Get(id string) Account { return t.parse(id, t.on(id).read(getAccount, id)) }

// Estimate returns an account as this process last saw it. Only [Accounts.IsWithin] makes it safe to rely on.
func (t Accounts) Estimate(id string) Account { return t.parse(id, t.on(id).estimate(getAccount, id)) }

// Bounds are limits on the whole part of an account's total, and on the age of its charges.
type Bounds struct {
	Least, Most int64
	After       int64 // every charge is later than this microsecond
}

func (b Bounds) hold(a Account) bool {
	return b.Least <= a.Total.Whole && a.Total.Whole <= b.Most && a.Oldest > b.After
}

// IsWithin reports whether an account is within bounds, and if so makes sure that it still is
// at the commit. It may wrongly report false.
func (t Accounts) IsWithin(estimate Account, b Bounds) bool {
	if !b.hold(estimate) {
		return false
	}
	t.on(estimate.ID).require("SELECT '' WHERE NOT coalesce((SELECT total BETWEEN ? AND ? AND oldest > ? FROM accounts WHERE id = ?), ?)",
		b.Least, b.Most, b.After, estimate.ID, b.hold(Account{Oldest: math.MaxInt64}))
	return true
}

// Charge adds a commitment's charge to an account, whatever its total is by then. If there are
// items, the amount must be the number of them that are new.
func (t Accounts) Charge(a Account, permit int64, amount Amount, items []string, at time.Time) {
	o := t.on(a.ID)
	if items == nil {
		o.exec("INSERT INTO charges (permit, account, item, amount, fraction, at) VALUES (?, ?, '', ?, ?, ?)",
			permit, a.ID, amount.Whole, amount.Fraction, at.UnixMicro())
	}
	for rows, args := range batches(items, 1) {
		o.exec("INSERT INTO charges (permit, account, item, amount, at) SELECT CAST(? AS BIGINT), CAST(? AS TEXT), column1, 0, CAST(? AS BIGINT) FROM "+rows,
			append([]any{permit, a.ID, at.UnixMicro()}, args...)...)
	}
	if t.add(a, amount, at.UnixMicro()); !a.isNamed {
		t.Name(a)
	}
	total := a.Total.Plus(amount)
	o.putEstimate([]string{fmt.Sprint(total.Whole, " ", total.Fraction, " ", min(a.Oldest, at.UnixMicro()), " ", a.Budget, " ", a.Holder)}, getAccount, a.ID)
}

// add changes an account's total, and moves [Account.Oldest] back to a microsecond if it is later.
func (t Accounts) add(a Account, amount Amount, at int64) {
	const units = "1000000000000000000" // fractionUnits
	t.on(a.ID).exec(`INSERT INTO accounts (id, budget, holder, total, fraction, oldest) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
		total = accounts.total + excluded.total + (accounts.fraction + excluded.fraction) / `+units+`,
		fraction = (accounts.fraction + excluded.fraction) % `+units+`,
		oldest = CASE WHEN excluded.oldest < accounts.oldest THEN excluded.oldest ELSE accounts.oldest END`,
		a.ID, a.Budget, a.Holder, amount.Whole, amount.Fraction, at)
}

// CountNew returns how many of the items no charge to the account has.
func (t Accounts) CountNew(id string, items []string) (count Amount) {
	for rows, args := range batches(items, 1) {
		for _, row := range t.on(id).read("SELECT CAST(count(*) AS TEXT) FROM "+rows+
			" WHERE (SELECT 1 FROM charges WHERE account = ? AND item = batch.column1 AND item <> '' LIMIT 1) IS NULL", append(args, id)...) {
			var n int64
			t.tx.integers(row, &n)
			count.Whole += n
		}
	}
	return count
}

// chargedBy lists the accounts that a commitment has charges in. Its own lock is enough, since
// only it adds to them.
func (t Accounts) chargedBy(permit int64) []string {
	return t.tx.onPermit(permit).read("SELECT DISTINCT account FROM charges WHERE permit = ? ORDER BY account", permit)
}

// Redate changes the time of a commitment's charges. Call it before the commitment is changed.
func (t Accounts) Redate(permit int64, to time.Time) {
	at := to.UnixMicro()
	for _, id := range t.chargedBy(permit) {
		known := t.on(id).estimate(getAccount, id)
		t.on(id).exec("UPDATE charges SET at = ? WHERE permit = ? AND account = ?", at, permit, id)
		t.on(id).exec("UPDATE accounts SET oldest = ? WHERE id = ? AND oldest > ?", at, id, at)
		t.on(id).putEstimate(known, getAccount, id)
	}
}

// Refund removes a commitment's charges. Call it before the commitment is changed.
func (t Accounts) Refund(permit int64) {
	if t.tx.mayWrite() {
		for _, id := range t.chargedBy(permit) {
			t.remove(id, "permit = ?", permit)
		}
	}
}

// Forget removes the oldest of the charges made at or before a microsecond, and returns the
// account as it then is. It stops after a few thousand, so some may be left.
func (t Accounts) Forget(id string, until int64) Account {
	t.on(id).change()
	t.tx.peek("SELECT at FROM charges WHERE account = ? AND at <= ? ORDER BY at LIMIT 1 OFFSET ?", id, until, 4*ManyItems).first(&until)
	t.remove(id, "at <= ?", until)
	t.on(id).exec("UPDATE accounts SET oldest = coalesce((SELECT min(at) FROM charges WHERE account = ?), ?) WHERE id = ?", id, int64(math.MaxInt64), id)
	return t.Get(id)
}

// remove deletes those of an account's charges that meet a condition, and takes them off its total.
func (t Accounts) remove(id, condition string, arg int64) {
	var removed Amount
	var items []string
	charges := " FROM charges WHERE account = ? AND " + condition
	rows := t.on(id).read("SELECT amount || ' ' || fraction || ' ' || item"+charges, id, arg)
	for _, row := range rows {
		var amount Amount
		if item := t.tx.integers(row, &amount.Whole, &amount.Fraction); item != "" { // an item's amount is 0
			items = append(items, item)
		}
		removed = removed.Plus(amount)
	}
	if rows != nil {
		t.tx.Full = t.tx.Full || len(rows) > ManyItems
		t.on(id).exec("DELETE"+charges, id, arg)
		t.add(Account{ID: id}, Amount{}.Minus(removed).Minus(t.CountNew(id, lang.Set(items))), math.MaxInt64)
	}
}

// batches yields items a few at a time, as the rows of a VALUES list of some width and its
// arguments. The sizes are powers of two, since a session keeps a prepared statement for each text.
func batches(items []string, width int) iter.Seq2[string, []any] {
	const largest = 128
	row := listOf(width)
	return func(yield func(string, []any) bool) {
		for rest := items; len(rest) > 0; {
			rows := min(1<<(bits.Len(uint(len(rest)/width))-1), largest)
			args := make([]any, rows*width)
			for i := range args {
				args[i] = rest[i]
			}
			if !yield("(VALUES "+row+strings.Repeat(", "+row, rows-1)+") AS batch", args) {
				return
			}
			rest = rest[len(args):]
		}
	}
}

// listOf returns n placeholders in parentheses.
func listOf(n int) string { return "(?" + strings.Repeat(", ?", n-1) + ")" }
