package gate

import (
	"context"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

const (
	// feedLease is how long a feed stays with a process that has stopped renewing it.
	feedLease = 30 * time.Second
	// feedRenewal is how often a process renews a feed, or tries to take it.
	feedRenewal = 5 * time.Second
	feedBatch   = 256
)

// Feed hands each new event of the log to one of the processes that share a store. Its place
// is kept in the store, so an event may be handed out again after a crash, but is never missed.
// It is not safe for concurrent use.
//
// It is exported only for package webhook, and may change in any release.
type Feed struct {
	operator     *Operator
	name, holder string
	cursor       audit.Cursor
	isHeld       bool
	checkedAt    time.Time
}

// Feed returns the feed with a name, which the store keeps only as a keyed digest. A feed
// that the store has not seen begins at the log's end. Call [Feed.Hold] before reading.
func (o *Operator) Feed(ctx context.Context, name string) (*Feed, error) {
	_, heads, err := logReader{role: &o.role, ctx: ctx}.ends()
	if err != nil {
		return nil, err
	}
	f := &Feed{operator: o, name: name, holder: newID(""), cursor: audit.CursorAt(heads)}
	return f, f.claim(ctx, feedLease)
}

// Hold reports whether this process has the feed, for at least 25 seconds more.
func (f *Feed) Hold(ctx context.Context) (bool, error) {
	if f.operator.host.config.Now().Sub(f.checkedAt).Abs() < feedRenewal {
		return f.isHeld, nil
	}
	err := f.Save(ctx)
	return f.isHeld && err == nil, err
}

// Save stores the feed's place now, unless another process has taken the feed.
func (f *Feed) Save(ctx context.Context) error { return f.claim(ctx, feedLease) }

// Close stores the feed's place, and lets another process take over.
func (f *Feed) Close(ctx context.Context) error { return f.claim(ctx, -feedLease) }

func (f *Feed) claim(ctx context.Context, lease time.Duration) error {
	var cursor audit.Cursor // nil if another process has the feed
	var now time.Time
	err := f.operator.transact(ctx, func(t *txn) *Refusal {
		name := t.digest("feed", f.name)
		stored := t.Settings.Feed(name)
		if now, cursor = t.now, f.cursor; stored != nil && stored.Holder != f.holder {
			if cursor = nil; t.now.Before(stored.Until) {
				return nil
			}
		}
		if stored != nil && (cursor == nil || !f.isHeld) { // a claim may have committed without this process hearing so
			var err error
			if cursor, err = audit.ParseCursor(stored.Cursor); err != nil {
				return &Refusal{Reason: StoreUnavailable, Err: err}
			}
		}
		t.Settings.SaveFeed(name, store.Feed{Cursor: cursor.String(), Holder: f.holder, Until: t.now.Add(lease)})
		return nil
	})
	if err != nil {
		return err
	}
	if f.checkedAt, f.isHeld = now, cursor != nil; f.isHeld {
		f.cursor = cursor
	}
	return nil
}

// Read returns some of the next events that match, in order. It returns the same ones until they
// are given to [Feed.Pass]. It also says how many events were pruned before the feed reached them.
func (f *Feed) Read(ctx context.Context, match func(*audit.Event) bool) (events []*audit.Event, pruned int64, err error) {
	boundary, heads, err := logReader{role: &f.operator.role, ctx: ctx}.ends()
	if err != nil || audit.CursorAt(heads).Events() == f.cursor.Events() {
		return nil, 0, err
	}
	for id, seq := range startOf(boundary) {
		if seq > f.cursor[id] {
			pruned, f.cursor[id] = pruned+seq-f.cursor[id], seq
		}
	}
	q := LogQuery{After: f.cursor, Reached: func(end audit.Cursor) error {
		if events == nil {
			f.cursor = end
		}
		return nil
	}}
	err = f.operator.search(ctx, q, func(c commit, i int) bool {
		if match(c.Events[i]) {
			events = append(events, c.Events[i])
		}
		return len(events) < feedBatch
	})
	return events, pruned, err
}

// Pass moves the feed past an event. Pass events in the order that [Feed.Read] gave them.
func (f *Feed) Pass(e *audit.Event) { f.cursor[e.Chain] = max(f.cursor[e.Chain], e.Seq) }
