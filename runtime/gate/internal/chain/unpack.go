package chain

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// Commit is a row that has been read.
type Commit struct {
	// Events lack their hashes until [Commit.Link], which is most of the cost of reading.
	Events []*audit.Event
	before *Commit // the row before, until Link has taken the first event's prev from it
	texts  texts   // of the last event
}

// End is what a row may need of the one before it.
type End struct {
	Seq       int64  `json:"seq"`
	Hash      string `json:"hash"`
	Signature string `json:"signature"`
	Key       string `json:"key"`
	Texts     string `json:"texts"` // packed, in base64
}

// Commit returns a substitute for the pruned row that had this end, for reading the next row.
func (e End) Commit() *Commit {
	data, _ := base64.StdEncoding.DecodeString(e.Texts) // damage changes the next row's hashes
	r := reader{data: data}
	return &Commit{Events: []*audit.Event{{Hash: e.Hash, Signature: e.Signature, Key: e.Key}}, texts: r.texts()}
}

func (c *Commit) last() *audit.Event { return c.Events[len(c.Events)-1] }

// End links the commit, and returns its end.
func (c *Commit) End() End {
	c.Link()
	return End{c.last().Seq, c.last().Hash, c.last().Signature, c.last().Key, base64.StdEncoding.EncodeToString(c.texts.append(nil))}
}

// Link gives the events their hashes, unless they have them.
func (c *Commit) Link() {
	first := c.Events[0]
	if first.Hash != "" {
		return
	}
	if c.before != nil {
		first.Prev, c.before = c.before.End().Hash, nil
	}
	head := audit.Head{Seq: first.Seq - 1, Hash: first.Prev}
	for _, e := range c.Events {
		e.Link(&head)
	}
}

// Read needs the row before on the chain, except for the first of a block.
func (row Row) Read(before *Commit) (*Commit, error) {
	c, err := row.unpack(before)
	if err != nil {
		return nil, fmt.Errorf("the commit that ends with event %d of chain %d cannot be read: %w", row.Seq(), row.ID>>seqBits, err)
	}
	return c, nil
}

var errDamaged = errors.New("it is damaged, or the one before it is missing")

func (row Row) unpack(before *Commit) (c *Commit, err error) {
	r := reader{data: row.Body}
	form, signature := r.take(1)[0], base64.StdEncoding.EncodeToString(r.take(ed25519.SignatureSize))
	order, others := r.number(), r.number()
	var prev, prevSignature, key string
	switch c = new(Commit); {
	case form == whole:
		prev, prevSignature, key = r.text(), r.text(), r.text()
	case form == continued && before != nil:
		c.before, c.texts = before, before.texts
		prevSignature, key = audit.SignatureDigest(before.last().Signature), before.last().Key
	default:
		return nil, errDamaged
	}
	if c.Events, err = r.events(order, &c.texts); err != nil {
		return nil, err
	}
	for i, e := range c.Events {
		place(e, row.ID>>seqBits, row.Seq()-int64(len(c.Events)-1-i), key)
	}
	first := c.Events[0]
	first.Order, first.Others, first.Prev, first.PrevSignature = order, others, prev, prevSignature
	c.last().Signature = signature
	return c, nil
}

func (r *reader) events(order int64, texts *texts) (events []*audit.Event, err error) {
	for at := order; len(r.data) > 0; {
		e, subject, kind := new(audit.Event), new(audit.Subject), audit.Type(r.take(1)[0])
		at += r.number()
		mask := r.number()
		for i := range texts {
			if mask&(1<<i) != 0 {
				texts[i] = r.text()
			}
		}
		if mask&hasRare != 0 {
			if err := readRare(r.text(), e); err != nil {
				return nil, err
			}
		}
		for i, field := range common(e, subject) {
			*field = texts[i]
		}
		if mask&hasSubject != 0 {
			e.Subject = subject
		}
		e.Type, e.Time, e.Outcome = kind, time.UnixMicro(at).UTC(), audit.Outcome(mask>>outcomeBit) //nolint:gosec // a wrong value changes the hash
		events = append(events, e)
	}
	if r.isDamaged || events == nil {
		return nil, errDamaged
	}
	return events, nil
}
