package store

import (
	"errors"
	"math/rand/v2"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
)

// maxChains bounds the log's chains, and with them the size of a checkpoint.
const maxChains = 4096

// errStale means that a commit assumed a head or settings that have changed.
var errStale = errors.New("another process has appended to the chain, or changed the settings")

// Add logs an event when the transaction commits. That fills in its place and hash.
func (t Log) Add(e *audit.Event) {
	if t.tx.mayWrite() {
		t.tx.events = append(t.tx.events, e)
	}
}

// ownChain is the chain that a process appends to. Nothing reserves it. A process starts on
// chain 0, and on a server moves whenever it finds that another has appended too. Each move is
// to a wider range, so there are about as many chains as processes that write at once.
type ownChain struct {
	head    chain.Head
	isKnown bool // the head has been read
	isSure  bool // there has been no sign since then that another process appended
	choices int64
}

// moveIfShared takes the head that the store has, and reports whether it chose another chain instead.
func (c *ownChain) moveIfShared(found chain.Head) bool {
	if !c.isKnown || found.Seq == c.head.Seq {
		c.head, c.isKnown, c.isSure = found, true, true
		return false
	}
	choices := min(max(2*c.choices, 8), maxChains)
	*c = ownChain{head: chain.Head{Chain: rand.Int64N(choices)}, choices: choices}
	return true
}

// seal appends the transaction's events to its chain as one commit, if the head is still the same.
func (tx *Tx) seal() {
	if tx.events == nil || tx.Failed() {
		return
	}
	head := tx.head
	others := chain.Head{Chain: -1, Seq: tx.Meta.Seq - head.Seq, Order: tx.Meta.order}
	row, next := tx.store.Signer.Append(head, []chain.Head{others}, tx.events)
	move := &statement{
		query: "UPDATE chains SET seq = ?, ord = ?, hash = ?, state = ? WHERE id = ? AND seq = ? AND hash = ?",
		args:  []any{next.Seq, next.Order, next.Hash, next.State, head.Chain, head.Seq, head.Hash}, check: changesOne, failure: errStale,
	}
	if head.Chain > 0 && head.Seq == 0 {
		move.query, move.args = "INSERT INTO chains (seq, ord, hash, state, id) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", move.args[:5]
	}
	tx.send(move)
	var summary any
	if row.Summary != nil {
		summary = row.Summary
	}
	tx.control("INSERT INTO commits (id, body, summary) VALUES (?, ?, ?)", row.ID, row.Body, summary)
	tx.head, tx.Meta.Seq, tx.Meta.order = next, tx.Meta.Seq+next.Seq-head.Seq, next.Order
}
