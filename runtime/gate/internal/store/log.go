package store

import (
	"fmt"
	"slices"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
)

// Log is the audit log, with a row for each commit. Releases up to store version 3
// wrote a line for each event instead, and those lines begin chain 0.
type Log struct{ tx *Tx }

// Heads returns the committed end of each chain that has events, in the order of the chains.
func (t Log) Heads() (heads []audit.ChainHead) {
	var h audit.ChainHead
	t.tx.query("SELECT id, seq, hash FROM chains WHERE seq > 0 ORDER BY id").each(func() { heads = append(heads, h) }, &h.Chain, &h.Seq, &h.Hash)
	return heads
}

// Rows returns up to limit commits of a chain that end after one seq, and not after another.
func (t Log) Rows(id, after, end, limit int64) (rows []chain.Row) {
	var row chain.Row
	t.tx.query("SELECT id, body FROM commits WHERE id > ? AND id <= ? ORDER BY id LIMIT ?", chain.ID(id, after), chain.ID(id, end), limit).
		each(func() { rows = append(rows, row) }, &row.ID, &row.Body)
	return rows
}

// Summaries is [Log.Rows] for only the commits that end a block, with summaries and no bodies.
func (t Log) Summaries(id, after, end, limit int64) (rows []chain.Row) {
	var row chain.Row
	t.tx.query("SELECT id, summary FROM commits WHERE summary IS NOT NULL AND id > ? AND id <= ? ORDER BY id LIMIT ?", chain.ID(id, after), chain.ID(id, end), limit).
		each(func() { rows = append(rows, row) }, &row.ID, &row.Summary)
	return rows
}

// BlockStart returns the seq that ends a chain's last full block up to seq, or 0.
func (t Log) BlockStart(id, seq int64) int64 {
	var row chain.Row
	t.tx.query("SELECT id FROM commits WHERE summary IS NOT NULL AND id > ? AND id <= ? ORDER BY id DESC LIMIT 1", chain.ID(id, 0), chain.ID(id, seq)).first(&row.ID)
	return row.Seq()
}

// Line is an event that an earlier release wrote.
type Line struct {
	Seq  int64
	Text []byte
}

// Lines returns up to limit of those that follow event seq.
func (t Log) Lines(seq, limit int64) (lines []Line) {
	var line Line
	t.tx.query("SELECT seq, line FROM events WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit).each(func() { lines = append(lines, line) }, &line.Seq, &line.Text)
	return lines
}

// LastLine returns the last of them, or nil.
func (t Log) LastLine() (line []byte) {
	t.tx.query("SELECT line FROM events ORDER BY seq DESC LIMIT 1").first(&line)
	return line
}

// Remove deletes the oldest of a chain's events up to seq, but only about limit of them,
// so that it holds nobody up for long. It returns false if there were none.
func (t Log) Remove(id, seq, limit int64) bool {
	var first int64
	switch old := t.tx.on(key("pruned", "")); { // no call reads these rows, so none has to wait
	case id == 0 && t.tx.peek("SELECT seq FROM events WHERE seq <= ? ORDER BY seq LIMIT 1", seq).first(&first):
		old.exec("DELETE FROM events WHERE seq <= ?", min(first+limit, seq))
	case t.tx.peek("SELECT id FROM commits WHERE id > ? AND id <= ? ORDER BY id LIMIT 1", chain.ID(id, 0), chain.ID(id, seq)).first(&first):
		old.exec("DELETE FROM commits WHERE id >= ? AND id <= ?", first, min(first+limit, chain.ID(id, seq)))
	default:
		return false
	}
	return true
}

// Boundary returns the event that ends the last archive, or nil.
func (t Log) Boundary() *audit.Event {
	if e := setting[audit.Event](t.tx, "boundary"); e.Hash != "" {
		return &e
	}
	return nil
}

// SetBoundary makes the log begin after a boundary. Ends are those of the chains that it shortens.
func (t Log) SetBoundary(e *audit.Event, ends map[int64]chain.End) {
	t.save("boundary", e)
	for id, end := range ends {
		t.save(fmt.Sprint("pruned ", id), &end)
	}
}

// LastPruned returns the seq of the last event that was pruned from a chain, and a stand-in for
// its row, or else 0 and nil. It costs less than [Log.Boundary], which names every chain.
func (t Log) LastPruned(id int64) (int64, *chain.Commit) {
	if end := setting[chain.End](t.tx, fmt.Sprint("pruned ", id)); end.Hash != "" {
		return end.Seq, end.Commit()
	}
	return 0, nil
}

type rotationList struct {
	Rotations []audit.Rotation `json:"rotations"`
}

// Rotations returns the rotations of the gate's key, oldest first.
func (t Log) Rotations() []audit.Rotation { return setting[rotationList](t.tx, "rotations").Rotations }

// AddRotation records one more.
func (t Log) AddRotation(r audit.Rotation) {
	t.save("rotations", &rotationList{append(slices.Clip(t.Rotations()), r)})
}

func (t Log) save(name string, record any) {
	t.tx.exec("INSERT INTO settings (name, body) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body", name, encode(record))
}
