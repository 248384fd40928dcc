package store

import (
	"hash/fnv"
	"slices"
)

// Key names some rows, whether or not they exist, and is what locks them. Every statement
// that changes a row must use the same key as those that read it.
type Key int64

// wholeStore is the lock that every transaction shares, and that stops all others if one takes it exclusively.
const wholeStore Key = 0

func key(kind, id string) Key {
	h := fnv.New64a()
	for _, part := range [...]string{kind, "\n", id} {
		h.Write([]byte(part))
	}
	return Key(h.Sum64()>>1 | 1)
}

// A read is a query whose one column is text, and its answer. It never changes once that is set.
type read struct {
	key   Key
	query string
	args  []any
	rows  []string
	// isEstimate says that the rows may be wrong even for the transaction that noted them.
	isEstimate bool
}

func (r *read) asksSame(other *read) bool {
	return r.query == other.query && slices.Equal(r.args, other.args)
}

func (r *read) isSame(other *read) bool { return r.asksSame(other) && slices.Equal(r.rows, other.rows) }

// An entry holds the reads of one key, oldest first.
type entry struct {
	reads     []*read
	isWritten bool
}

func (e *entry) find(r *read) int {
	return slices.IndexFunc(e.reads, r.asksSame)
}

func (e *entry) add(r *read) {
	if i := e.find(r); i >= 0 {
		e.reads = slices.Delete(e.reads, i, i+1)
	}
	e.reads = append(e.reads, r)
}

// keyed runs statements on the rows of one key.
type keyed struct {
	tx  *Tx
	key Key
}

// on limits the locks of statements to one key. With [wholeStore] it is for reading the rows
// that only [Tx.exec] changes, which are remembered until the next epoch and need no check.
func (tx *Tx) on(k Key) keyed { return keyed{tx, k} }

func (o keyed) entry() *entry {
	if o.tx.dialect.isScratch { // it has no drafts, and its one transaction would remember everything
		return new(entry)
	}
	k := o.tx.Meta.cacheKey(o.key)
	e := o.tx.known[k]
	if e == nil {
		if e = new(entry); o.tx.known == nil {
			o.tx.known = map[Key]*entry{}
		}
		o.tx.known[k] = e
	}
	return e
}

// read returns the rows of a query whose one column is text. The arguments must be comparable.
func (o keyed) read(query string, args ...any) []string {
	return o.answer(&read{key: o.key, query: query, args: args}, false)
}

// readRare is [keyed.read] for rows that seldom exist. A draft that has not seen them assumes that they do not.
func (o keyed) readRare(query string, args ...any) []string {
	return o.answer(&read{key: o.key, query: query, args: args}, true)
}

// estimate is [keyed.readRare], but the commit does not check the answer. Use [keyed.require] for what
// depends on it.
func (o keyed) estimate(query string, args ...any) []string {
	return o.answer(&read{key: o.key, query: query, args: args, isEstimate: true}, true)
}

// require makes a draft's commit depend on a query having no rows. Outside a draft it does
// nothing, because an estimate is then exact.
func (o keyed) require(query string, args ...any) {
	if d := o.tx.draft; d != nil {
		d.guards = append(d.guards, &read{key: o.key, query: query, args: args})
	}
}

func (o keyed) answer(r *read, isRare bool) []string {
	tx := o.tx
	if tx.lock(o.key, false); tx.draft != nil {
		r = tx.guess(o.entry(), r, isRare)
	} else {
		r.rows, r.isEstimate = tx.peek(r.query, r.args...).texts(), false
		o.entry().add(r)
	}
	if tx.Failed() {
		return nil
	}
	return r.rows
}

// exec is [Tx.exec] for the key's rows.
func (o keyed) exec(query string, args ...any) { o.write(&statement{query: query, args: args}) }

// execOne is [Tx.execOne] for the key's rows.
func (o keyed) execOne(query string, args ...any) {
	o.write(&statement{query: query, args: args, check: changesOne, failure: errChanged})
}

func (o keyed) write(s *statement) {
	o.change()
	o.tx.send(s)
}

// change says that a statement under another key changes what this one's reads find.
func (o keyed) change() {
	if o.tx.mayWrite() {
		o.tx.lock(o.key, true)
		*o.entry() = entry{isWritten: true}
	}
}

// put says what a read will find after the last write. Without it, reading what a draft has
// written ends the draft, and the next step must ask the database.
func (o keyed) put(rows []string, query string, args ...any) {
	o.entry().add(&read{key: o.key, query: query, args: args, rows: rows})
}

// putEstimate is [keyed.put] for [keyed.estimate].
func (o keyed) putEstimate(rows []string, query string, args ...any) {
	o.entry().add(&read{key: o.key, query: query, args: args, rows: rows, isEstimate: true})
}
