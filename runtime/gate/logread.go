package gate

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// summaryPage is how many summaries one snapshot reads. They are much smaller than rows.
const summaryPage = 8192

// commit is one row of the log.
type commit struct {
	*chain.Commit
	text []byte // of the one event that an earlier release wrote
}

func oneEvent(e *audit.Event, text []byte) commit {
	return commit{&chain.Commit{Events: []*audit.Event{e}}, text}
}

func (c commit) line(i int) []byte {
	if c.text != nil {
		return c.text
	}
	c.Link()
	return c.Events[i].Line()
}

// logReader reads between two places in the log, one snapshot for each page.
type logReader struct {
	*role
	ctx     context.Context
	mayHold func(summary []byte) bool // nil to read every block
}

// commits merges the chains in the order of an export. The first of a chain's commits may begin before from.
func (r logReader) commits(from audit.Cursor, heads []audit.ChainHead) iter.Seq2[commit, error] {
	type stream struct {
		first commit
		next  func() (commit, error, bool)
	}
	byOrder := func(a, b stream) int {
		x, y := a.first.Events[0], b.first.Events[0]
		return cmp.Or(cmp.Compare(x.Order, y.Order), cmp.Compare(x.Chain, y.Chain))
	}
	return func(yield func(commit, error) bool) {
		var streams []stream
		advance := func(next func() (commit, error, bool)) bool {
			first, err, ok := next()
			if err != nil {
				yield(commit{}, err)
			} else if ok {
				at, _ := slices.BinarySearchFunc(streams, stream{first, next}, byOrder)
				streams = slices.Insert(streams, at, stream{first, next})
			}
			return err == nil
		}
		for _, h := range heads {
			if after := from[h.Chain]; after < h.Seq {
				next, stop := iter.Pull2(func(yield func(commit, error) bool) {
					if err := r.readChain(h, after, func(c commit) bool { return yield(c, nil) }); err != nil {
						yield(commit{}, err)
					}
				})
				defer stop()
				if !advance(next) {
					return
				}
			}
		}
		for len(streams) > 0 {
			s := streams[0]
			if streams = slices.Delete(streams, 0, 1); !yield(s.first, nil) || !advance(s.next) {
				return
			}
		}
	}
}

// readChain visits the commits of one chain after a seq, until visit returns false.
func (r logReader) readChain(h audit.ChainHead, after int64, visit func(commit) bool) error {
	for isOld := h.Chain == 0; isOld; {
		lines, err := logPage(r, 0, after, func(log store.Log) []store.Line { return log.Lines(after, pageSize) })
		if err != nil {
			return err
		}
		for _, line := range lines {
			e, err := audit.Parse(line.Text)
			if err != nil { // it is exported all the same, for a verifier to report
				e = &audit.Event{Seq: line.Seq}
			}
			if after = line.Seq; !visit(oneEvent(e, line.Text)) {
				return nil
			}
		}
		isOld = len(lines) == pageSize
	}
	spans, err := r.spans(h, after)
	if err != nil {
		return err
	}
	for _, s := range spans {
		if more, err := r.readSpan(h.Chain, s, visit); !more {
			return err
		}
	}
	return nil
}

// readSpan begins at the start of a block, or of what a prune left, since a row needs those before it.
func (r logReader) readSpan(id int64, s span, visit func(commit) bool) (more bool, err error) {
	var before *chain.Commit
	for at, isFirst := s.after, true; at < s.end; isFirst = false {
		rows, err := logPage(r, id, at, func(log store.Log) []chain.Row {
			from := at
			if isFirst {
				from, before = log.BlockStart(id, at), nil
				if start, last := log.LastPruned(id); from <= start {
					from, before = start, last
				}
			}
			return log.Rows(id, from, s.end, pageSize)
		})
		if err != nil {
			return false, err
		} else if rows == nil || rows[len(rows)-1].Seq() <= at {
			return false, refuse(StoreUnavailable, "events %d to %d of chain %d are missing from the log", at+1, s.end, id)
		}
		for _, row := range rows {
			if before, err = row.Read(before); err != nil {
				return false, &Refusal{Reason: StoreUnavailable, Err: err}
			}
			if at = row.Seq(); at > s.after && !visit(commit{Commit: before}) {
				return false, nil
			}
		}
	}
	return true, nil
}

// span is the events of a chain after one seq, up to and with another.
type span struct{ after, end int64 }

// spans leaves out the blocks whose summaries rule them out.
func (r logReader) spans(h audit.ChainHead, after int64) (spans []span, err error) {
	add := func(end int64) {
		if last := len(spans) - 1; last >= 0 && spans[last].end == after {
			spans[last].end = end
		} else {
			spans = append(spans, span{after, end})
		}
	}
	for more := r.mayHold != nil; more; {
		rows, err := logPage(r, h.Chain, after, func(log store.Log) []chain.Row { return log.Summaries(h.Chain, after, h.Seq, summaryPage) })
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if r.mayHold(row.Summary) {
				add(row.Seq())
			}
			after = row.Seq()
		}
		more = len(rows) == summaryPage
	}
	add(h.Seq) // the last block has no summary yet
	return spans, nil
}

// logPage reads what follows a seq on a chain, unless a prune has taken some of that.
func logPage[T any](r logReader, id, after int64, read func(store.Log) []T) (page []T, err error) {
	err = r.view(r.ctx, func(t *txn) *Refusal {
		if start, _ := t.Log.LastPruned(id); after < start {
			return &Refusal{Reason: NotFound, Err: fmt.Errorf("events %d to %d of chain %d have been pruned; read them from the archive", after+1, start, id)}
		}
		page = read(t.Log)
		return nil
	})
	return page, err
}

// startOf returns where a log begins, given its boundary or nil.
func startOf(boundary *audit.Event) audit.Cursor {
	if boundary == nil {
		return audit.Cursor{}
	}
	return audit.CursorAt(boundary.Heads)
}
