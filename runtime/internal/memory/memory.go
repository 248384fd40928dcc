// Package memory holds the facts of one task, and the rules by which calls change them.
// The gate keeps the entries in its store, and [runtime.Memory] keeps them in maps.
//
// A call takes a [Claim] on what it will write before it runs, and settles it afterwards.
// In between, other calls find those entries unknown.
package memory

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Limits on one task. An entry whose value was lost counts as a value of no size.
const (
	MaxValues = 100_000
	MaxBytes  = 16 << 20 // of JSON, and of the keys of tables
)

// MaxConversations is how many conversations an entry can name.
const MaxConversations = 16

// Summary is what a task knows about its facts without reading their entries. Its size
// depends only on the policy.
type Summary struct {
	// Clock rises with each claim and each settlement, and so puts them in order.
	Clock  int64          `json:"clock"`
	Values int64          `json:"values,omitzero"`
	Bytes  int64          `json:"bytes,omitzero"`
	Facts  []*FactSummary `json:"facts,omitzero"`
	// Claims counts those that are not settled.
	Claims int64 `json:"claims,omitzero"`
}

// FactSummary is what holds for all the entries of one fact.
type FactSummary struct {
	Name string `json:"name"`
	// Declaration is the digest of the declaration that its values are kept under.
	Declaration string `json:"declaration,omitzero"`
	// Dropped says that it is unknown for good. See [Task.Declare].
	Dropped bool `json:"dropped,omitzero"`
	// Version is the clock at its last change.
	Version int64 `json:"version,omitzero"`
	// Writers counts the claims that may write any entry.
	Writers int64 `json:"writers,omitzero"`
	// Incomplete says that it lacks a value that it should have, so a miss is unknown.
	Incomplete bool `json:"incomplete,omitzero"`
	// LostAt is when a call last ended that may have changed any entry of a table.
	LostAt int64 `json:"lost_at,omitzero"`
}

// Entry is a single fact, an element of a set or an entry of a table. The zero Entry is absent.
type Entry struct {
	// Key is a table's key, which is kept only beside a value.
	Key   string      `json:"key,omitzero"`
	Value value.Value `json:"value,omitzero"`
	// Conversations are the last [MaxConversations] that gave the value. Only they know it, or all if there are none.
	Conversations []string `json:"conversations,omitzero"`
	// Lost says that it may stand for something, but that it has no value to trust.
	Lost bool `json:"lost,omitzero"`
	// Version is the clock when the value last changed.
	Version int64 `json:"version,omitzero"`
	// ClaimedAt is when the call that gave the value took its claim.
	ClaimedAt int64 `json:"claimed_at,omitzero"`
	// Writers counts the claims on it.
	Writers int64 `json:"writers,omitzero"`
	// Overlapped says that each of those has overlapped another.
	Overlapped bool `json:"overlapped,omitzero"`

	admitted value.Value // Value with the marks of its type, once it has been read
}

func (e *Entry) hasValue() bool { return !e.Value.IsZero() }
func (e *Entry) counts() bool   { return e.hasValue() || e.Lost }

// isHiddenFrom reports whether a conversation finds the entry unknown. It must not find it absent,
// or a new conversation would escape the rules that the value tightens.
func (e *Entry) isHiddenFrom(conversation string) bool {
	return len(e.Conversations) > 0 && !slices.Contains(e.Conversations, conversation)
}

func (e *Entry) size() int64 {
	if !e.hasValue() {
		return 0
	}
	return int64(len(e.Key) + len(e.Value.AppendJSON(nil)))
}

// The id of an entry is short and plain whatever its key holds, so any database can index it.
const singleID = "-"

func idOf(key []byte) string {
	sum := sha256.Sum256(key)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func idOfElement(v value.Value) string { return idOf(v.AppendJSON(nil)) }

// Source loads the entries of one task, by fact and id. It leaves out those that are absent.
type Source interface {
	Some(fact string, ids []string) map[string]*Entry
	All(fact string) map[string]*Entry
}

// Task is the facts of one task. It loads an entry when it first needs it, so the cost of
// a call does not depend on how many there are.
type Task struct {
	Summary
	source Source // nil if every entry is in memory
	loaded map[string]*fact
	// overflowed says that a value of the current [Task.Commit] did not fit.
	overflowed bool
}

// fact is the part of one fact that is in memory.
type fact struct {
	*FactSummary
	entries map[string]*Entry
	isWhole bool // no entry is left to load
	changed map[string]*Entry
}

// Open returns a task whose entries are in source.
func Open(summary Summary, source Source) *Task {
	return &Task{Summary: summary, source: source, loaded: map[string]*fact{}}
}

// New returns a task that has only the facts that its dispatcher gave.
func New(given map[string]value.Value) (*Task, error) {
	t := Open(Summary{Clock: 1}, nil)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		f := t.fact(name)
		if !t.put(f, t.change(f, singleID), "", given[name]) {
			return nil, fmt.Errorf("the fact %q takes the task past %d MiB", name, MaxBytes>>20)
		}
	}
	return t, nil
}

// Give replaces the value of a given fact, and reports whether it fits.
func (t *Task) Give(name string, v value.Value) bool {
	t.Clock++
	f := t.fact(name)
	return t.put(f, t.change(f, singleID), "", v)
}

func (t *Task) fact(name string) *fact {
	if t.loaded[name] == nil {
		i := slices.IndexFunc(t.Facts, func(f *FactSummary) bool { return f.Name == name })
		if i < 0 {
			i, t.Facts = len(t.Facts), append(t.Facts, &FactSummary{Name: name})
		}
		t.loaded[name] = &fact{t.Facts[i], map[string]*Entry{}, t.source == nil, map[string]*Entry{}}
	}
	return t.loaded[name]
}

// load fetches entries together, ahead of their use.
func (t *Task) load(f *fact, ids ...string) {
	var missing []string
	for _, id := range ids {
		if !f.isWhole && f.entries[id] == nil {
			missing, f.entries[id] = append(missing, id), new(Entry)
		}
	}
	if missing != nil {
		maps.Copy(f.entries, t.source.Some(f.Name, missing))
	}
}

func (t *Task) loadWhole(f *fact) {
	if !f.isWhole {
		all := t.source.All(f.Name)
		maps.Copy(all, f.entries)
		f.entries, f.isWhole = all, true
	}
}

// get returns an entry to read.
func (t *Task) get(f *fact, id string) *Entry {
	// A decision may look up each element of a long list. Past this many, one query for
	// them all is quicker than a query for each.
	if len(f.entries) > max(1024, int(t.Values/16)) && f.entries[id] == nil {
		t.loadWhole(f)
	}
	if t.load(f, id); f.entries[id] == nil {
		return new(Entry)
	}
	return f.entries[id]
}

// change returns an entry to write.
func (t *Task) change(f *fact, id string) *Entry {
	if t.load(f, id); f.entries[id] == nil {
		f.entries[id] = new(Entry)
	}
	f.changed[id] = f.entries[id]
	return f.entries[id]
}

// Changes yields, for each fact, the entries to store by their ids. A nil one is to be removed.
func (t *Task) Changes() iter.Seq2[string, map[string]*Entry] {
	return func(yield func(string, map[string]*Entry) bool) {
		for name, f := range t.loaded {
			changed := maps.Clone(f.changed)
			for id, e := range changed {
				if !e.counts() && e.Writers == 0 {
					changed[id] = nil
				}
			}
			if !yield(name, changed) {
				return
			}
		}
	}
}

// Holds reports whether a single fact has the value v.
func (t *Task) Holds(name string, v value.Value) bool {
	return value.Equal(t.get(t.fact(name), singleID).Value, v)
}
