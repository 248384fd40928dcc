package store

import (
	"slices"
	"sync"
)

const (
	cacheBytes   = 4 << 20 // in each of the two generations
	readsPerKey  = 16
	bytesPerItem = 64 // what an argument or a row costs besides its text
)

// cache holds the answers that this process last had. Each was true of the store at some time,
// and is checked again by the commit that relies on it, so a stale one costs only a retry.
type cache struct {
	mu            sync.Mutex
	recent, older map[Key]*entry
	bytes         int
}

func (c *cache) find(k Key, r *read) (rows []string, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(k)
	if e == nil {
		return nil, false
	}
	if i := e.find(r); i >= 0 {
		return e.reads[i].rows, true
	}
	return nil, false
}

// entry keeps a key that is in use from being dropped with its generation.
func (c *cache) entry(k Key) *entry {
	e := c.recent[k]
	if e == nil {
		if e = c.older[k]; e != nil {
			delete(c.older, k)
			c.keep(k, e, e.reads)
		}
	}
	return e
}

func (c *cache) keep(k Key, e *entry, added []*read) {
	if c.recent == nil || c.bytes > cacheBytes {
		c.recent, c.older, c.bytes = map[Key]*entry{}, c.recent, 0
	}
	c.recent[k] = e
	for _, r := range added {
		c.bytes += bytesPerItem * (2 + len(r.args) + len(r.rows))
		for _, row := range r.rows {
			c.bytes += len(row)
		}
	}
}

// note adds reads that are known to be of committed rows.
func (c *cache) note(k Key, reads ...*read) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(k)
	if e == nil {
		e = new(entry)
	}
	for _, r := range reads {
		e.add(r)
	}
	e.reads = slices.Delete(e.reads, 0, max(len(e.reads)-readsPerKey, 0))
	c.keep(k, e, reads)
}

func (c *cache) forget(k Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.recent, k)
	delete(c.older, k)
}

// learn caches what a transaction read and wrote. If that may not have committed, it only forgets the rows
// that were written.
func (c *cache) learn(tx *Tx, isCommitted bool) {
	for k, e := range tx.known {
		if e.isWritten {
			c.forget(k)
		}
		if isCommitted && e.reads != nil && (e.isWritten || tx.draft == nil) { // the rest of a draft came from here
			c.note(k, e.reads...)
		}
	}
}
