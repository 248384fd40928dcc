// Package chain turns the events of one commit into a row of the store, and a row back into
// the same events. A row leaves out whatever can be worked out again, such as the hashes.
package chain

import (
	"crypto/ed25519"
	"crypto/subtle"
	"encoding/base64"
	"sync/atomic"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// seqBits is how much of a row's id is the seq. The rest is the chain.
const seqBits = 40

// maxSeq is the most events that one chain can hold.
const maxSeq = 1<<seqBits - 1

// ID returns the id of the row that ends with an event. A chain's rows are one range of ids.
func ID(chain, seq int64) int64 { return chain<<seqBits | seq }

// Head is the end of a chain. A Head with only Chain set stands for an empty chain.
type Head struct {
	Chain, Seq int64
	Order      int64 // of the last commit
	Hash       string
	State      []byte // the last signature, the last event's common fields, and the summary of the block that is not full yet
}

// Row is one commit.
type Row struct {
	ID      int64
	Body    []byte
	Summary []byte // of the block that the row ends, or nil
}

// Seq returns the seq of the row's last event.
func (row Row) Seq() int64 { return row.ID & maxSeq }

// Writer signs commits. It is safe for concurrent use.
type Writer struct {
	signer *audit.Signer
	last   atomic.Pointer[signed]
}

type signed struct{ hash, signature string }

// NewWriter returns a writer that signs with key.
func NewWriter(key ed25519.PrivateKey) *Writer { return &Writer{signer: audit.NewSigner(key)} }

// Append makes events, of which there is at least one, the next commit after head. Their
// times are whole microseconds. It fills in their places and hashes, and may be given them again
// with another head.
//
// The list all holds committed heads, of which only Chain, Seq and Order are read. They must be no
// older than anything that was read to make the events, which then sort after their causes.
func (w *Writer) Append(head Head, all []Head, events []*audit.Event) (Row, Head) {
	order, others := max(events[len(events)-1].Time.UnixMicro(), head.Order+1), int64(0)
	for _, h := range all {
		if h.Chain != head.Chain {
			order, others = max(order, h.Order+1), others+h.Seq
		}
	}
	vouched, before, block := w.readState(head)
	form := byte(continued)
	if vouched == "" || block == (summary{}) {
		form, before = whole, texts{}
	}
	end := audit.Head{Seq: head.Seq, Hash: head.Hash}
	for i, e := range events {
		e.Order, e.Others, e.PrevSignature = 0, 0, ""
		if i == 0 {
			e.Order, e.Others, e.PrevSignature = order, others, vouched
		}
		place(e, head.Chain, end.Seq+1, w.signer.KeyID())
		e.Link(&end)
		block.add(e)
	}
	last := events[len(events)-1]
	last.Signature = w.signer.Sign(last.Hash)
	w.last.Store(&signed{last.Hash, last.Signature})

	signature, _ := base64.StdEncoding.DecodeString(last.Signature) // it has just been encoded
	row := Row{ID: ID(head.Chain, end.Seq), Body: pack(events, signature, form, &before)}
	if end.Seq/blockEvents != head.Seq/blockEvents {
		row.Summary, block = block.append(nil), summary{}
	}
	return row, Head{head.Chain, end.Seq, order, end.Hash, block.append(before.append(signature))}
}

// place fills in the fields that a row does not hold for each event.
func place(e *audit.Event, chain, seq int64, key string) {
	e.Schema, e.Chain, e.Seq, e.Key, e.Signature = audit.Schema, chain, seq, key, ""
	if e.Permit = 0; e.Type == audit.Commitment { // it always comes just after its permit
		e.Permit = seq - 1
	}
}

// readState returns the digest of the head's signature if that is the writer's own. A verifier
// need not check a signature that a later one covers, so the writer must never cover a head that was
// forged in the store. Ed25519 is deterministic, and signing again is cheaper than verifying.
func (w *Writer) readState(head Head) (vouched string, before texts, block summary) {
	if len(head.State) == 0 {
		return "", before, block
	}
	r := reader{data: head.State}
	signature, before := base64.StdEncoding.EncodeToString(r.take(ed25519.SignatureSize)), r.texts()
	last := w.last.Load()
	if last == nil || last.hash != head.Hash {
		last = &signed{head.Hash, w.signer.Sign(head.Hash)}
	}
	if !r.isDamaged && subtle.ConstantTimeCompare([]byte(last.signature), []byte(signature)) == 1 {
		vouched = audit.SignatureDigest(signature)
	}
	return vouched, before, readSummary(r.data)
}
