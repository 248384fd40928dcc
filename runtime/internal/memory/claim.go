package memory

import (
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Write is what a call writes of one fact. The fields are those of [runtime.Write].
type Write struct {
	Key            string
	AnyKey, Unsure bool
	Values         func(f *lang.Fact, result value.Value) (values []value.Value, complete bool)
}

// Claim is a call's hold on what it writes of one fact. It is settled once, by [Task.Commit], [Task.Lose] or
// [Task.Release]. None of them needs the fact's declaration, so any process can do so.
type Claim struct {
	Fact string    `json:"fact"`
	Keep lang.Keep `json:"keep"`
	Key  string    `json:"key,omitzero"`
	// IDs are those of the entries that it holds. With Any, it holds them all.
	IDs []string `json:"ids,omitzero"`
	Any bool     `json:"any,omitzero"`
	At  int64    `json:"at"`
	// WithoutResult says that the call may give a "first" fact its value whatever the result is.
	WithoutResult bool `json:"without_result,omitzero"`
	// Conversation is added to [Entry.Conversations].
	Conversation string `json:"conversation,omitzero"`
}

// Claim makes what a call will write unknown until the claim is settled. A value that
// is never replaced stays known. Of a set, it holds the elements that do not depend on the result,
// or all of them if it is unknown which sources take the call.
func (t *Task) Claim(declared *lang.Fact, w Write) Claim {
	t.Clock, t.Claims = t.Clock+1, t.Claims+1
	f := t.fact(declared.Name)
	c := Claim{Fact: f.Name, Keep: declared.Keep, Key: w.Key, At: t.Clock}
	var elements []value.Value
	if declared.Keep != lang.KeepLatest {
		elements, _ = w.Values(declared, value.Value{})
		c.WithoutResult = declared.Keep == lang.KeepFirst && (w.Unsure || len(elements) > 0)
	}
	switch {
	case w.AnyKey || w.Unsure && declared.IsSet() || len(elements) > MaxValues:
		c.Any = true
		f.Writers++
	case declared.IsSet():
		c.IDs = idsOfElements(elements)
	case declared.IsTable():
		c.IDs = []string{idOf([]byte(w.Key))}
	default:
		c.IDs = []string{singleID}
	}
	t.load(f, c.IDs...)
	for _, id := range c.IDs {
		e := t.change(f, id)
		e.Overlapped, e.Writers = e.Writers > 0, e.Writers+1
	}
	return c
}

func idsOfElements(elements []value.Value) (ids []string) {
	for _, v := range elements {
		ids = append(ids, idOfElement(v))
	}
	return ids
}

// Release settles the claim of a call that had no effect, which puts back what was there.
func (t *Task) Release(c Claim) {
	t.Clock, t.Claims = t.Clock+1, t.Claims-1
	f := t.fact(c.Fact)
	if c.Any {
		f.Writers--
	}
	t.load(f, c.IDs...)
	for _, id := range c.IDs {
		e := t.change(f, id)
		e.Writers--
		e.Overlapped = e.Overlapped && e.Writers > 0
	}
}

// Lose settles the claim of a call that may have had its effect. A "latest" entry, and any other
// value that the call would have added whatever its result, stay unknown until a later call gives them.
func (t *Task) Lose(c Claim) {
	t.Release(c)
	f := t.fact(c.Fact)
	if c.Any {
		f.Incomplete = true
		f.LostAt = t.Clock
	}
	for _, id := range c.IDs {
		if e := t.change(f, id); c.Keep == lang.KeepLatest || (c.Keep == lang.KeepAll || c.WithoutResult) && !e.hasValue() {
			t.drop(f, e)
		}
	}
}

// Commit settles the claim of a call that had its effect, with the distinct values that it gave.
// They are not complete if it should have given another, which is absent or mistyped.
// It reports whether the task had no room for some of them.
func (t *Task) Commit(c Claim, values []value.Value, complete bool) (overflowed bool) {
	t.overflowed = len(values) > MaxValues
	switch c.Keep {
	case lang.KeepAll:
		t.commitElements(c, values, complete)
	case lang.KeepFirst:
		t.commitFirst(c, values, complete)
	default:
		t.commitLatest(c, values, complete)
	}
	return t.overflowed
}

func (t *Task) commitElements(c Claim, values []value.Value, complete bool) {
	t.Release(c)
	if len(values) > MaxValues { // the rest cannot fit, so they are not looked up
		values, complete = values[:MaxValues], false
	}
	f, ids := t.fact(c.Fact), idsOfElements(values)
	t.load(f, ids...)
	for i, id := range ids {
		if e := f.entries[id]; e == nil || !e.hasValue() {
			complete = t.add(c, id, "", values[i]) && complete
		} else {
			t.confirm(c, id)
		}
	}
	if !complete {
		f.Incomplete = true
	}
}

// differedPrefix starts the id of a lost entry that marks a conversation; see [Task.commitFirst].
const differedPrefix = "differed "

func (t *Task) commitFirst(c Claim, values []value.Value, complete bool) {
	t.Release(c)
	f := t.fact(c.Fact)
	switch e := t.change(f, singleID); {
	case e.hasValue() && complete && e.isHiddenFrom(c.Conversation):
		// A conversation whose own first value differs must not take on another's later.
		if differed := t.change(f, differedPrefix+c.Conversation); !value.Equal(e.Value, values[0]) {
			t.drop(f, differed)
		} else if !differed.Lost && !f.Incomplete {
			t.confirm(c, singleID)
		}
	case e.hasValue(), f.Incomplete:
	case !complete: // or !has() would say that no such call was made
		t.drop(f, e)
	case !t.add(c, singleID, "", values[0]): // no later value may take its place
		f.Incomplete = true
	}
}

func (t *Task) commitLatest(c Claim, values []value.Value, complete bool) {
	f := t.fact(c.Fact)
	if !complete || c.Any || t.change(f, c.IDs[0]).Overlapped {
		t.Lose(c)
		return
	}
	t.Release(c)
	e := t.change(f, c.IDs[0])
	// The same value again is no change, so a second look at an order leaves its approval good.
	isSame := e.hasValue() && e.ClaimedAt > f.LostAt && value.Equal(e.Value, values[0])
	if isSame || t.add(c, c.IDs[0], c.Key, values[0]) {
		e.ClaimedAt = c.At
		t.confirm(c, c.IDs[0])
	} else {
		t.drop(f, e)
	}
}

// add keeps a call's value, and reports whether it fits.
func (t *Task) add(c Claim, id, key string, v value.Value) bool {
	f := t.fact(c.Fact)
	e := f.entries[id]
	if e == nil {
		e = new(Entry)
	}
	if !t.put(f, e, key, v) {
		t.overflowed = true
		return false
	}
	if f.entries[id], f.changed[id], e.Conversations = e, e, nil; c.Conversation != "" {
		e.Conversations = []string{c.Conversation}
	}
	return true
}

// confirm shows an entry to the conversation of a call that has given the same value again. Its
// version stays, since nothing changes for those that knew it.
func (t *Task) confirm(c Claim, id string) {
	f := t.fact(c.Fact)
	if !f.entries[id].isHiddenFrom(c.Conversation) {
		return
	}
	if e := t.change(f, id); c.Conversation == "" {
		e.Conversations = nil
	} else {
		e.Conversations = append([]string{c.Conversation}, e.Conversations[:min(len(e.Conversations), MaxConversations-1)]...)
	}
}

// put gives an entry a value, unless that would pass a limit.
func (t *Task) put(f *fact, e *Entry, key string, v value.Value) bool {
	bytes := t.Bytes - e.size() + (&Entry{Key: key, Value: v}).size()
	if bytes > MaxBytes || !t.count(e) {
		return false
	}
	e.Key, e.Value, e.admitted, e.Lost = key, v, value.Value{}, false
	t.Bytes, e.Version, f.Version = bytes, t.Clock, t.Clock
	return true
}

// drop makes an entry unknown. If there is no room to say so of a new one, every miss is unknown.
func (t *Task) drop(f *fact, e *Entry) {
	if !t.count(e) {
		f.Incomplete = true
		return
	}
	t.Bytes, f.Version = t.Bytes-e.size(), t.Clock
	e.Key, e.Value, e.admitted, e.Lost = "", value.Value{}, value.Value{}, true
}

// count makes room for an entry that is about to get a value or to be lost.
func (t *Task) count(e *Entry) bool {
	if !e.counts() {
		if t.Values >= MaxValues {
			return false
		}
		t.Values++
	}
	return true
}
