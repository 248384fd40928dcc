package memory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Reader is the [expr.FactReader] for one call. It notes what the call reads.
type Reader struct {
	// Conversation is the call's; see [Entry.Conversations]. Set it before the first read.
	Conversation string

	program *lang.Program
	task    *Task
	call    map[string]value.Value
	reads   map[place]Read
	wholes  map[string]value.Value // the sets and tables that have been read whole
}

// place is an entry or, with no id, a whole fact.
type place struct{ fact, id string }

// Read is something that a call read, and what it found. Two that are equal found the same value.
type Read struct {
	Fact string `json:"fact"`
	// ID is an entry's. It is empty for a whole set or table, and for a fact of the call.
	ID string `json:"id,omitzero"`
	// Version is the clock when the value last changed, or one of the marks below.
	Version int64 `json:"version,omitzero"`
	// Digest stands for the value of a fact of the call.
	Digest string `json:"digest,omitzero"`
}

// The versions of what has no value.
const (
	absent  = 0
	unknown = -1
)

// AdmitCall checks the names of the facts that a host gives with a call, and copies their
// values. One that is mistyped stays in the result with no value, which makes it unknown.
func AdmitCall(p *lang.Program, facts map[string]any) (map[string]value.Value, error) {
	var admitted map[string]value.Value
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		one, err := p.AdmitFacts(lang.GivenCall, map[string]any{name: facts[name]})
		if f := p.Fact(name); f == nil || f.Given != lang.GivenCall {
			return nil, err
		}
		if admitted == nil {
			admitted = map[string]value.Value{}
		}
		admitted[name] = one[name]
	}
	return admitted, nil
}

// NewReader reads a task's facts and those from [AdmitCall]. With a nil task, all the facts
// that belong to one are unknown. The task must not change while the reader is in use.
func NewReader(p *lang.Program, task *Task, call map[string]value.Value) *Reader {
	return &Reader{program: p, task: task, call: call, reads: map[place]Read{}, wholes: map[string]value.Value{}}
}

// Shape implements [expr.FactReader].
func (r *Reader) Shape(name string) expr.Shape {
	if f := r.program.Fact(name); f != nil {
		return f.Shape()
	}
	return expr.Single
}

// Fact implements [expr.FactReader].
func (r *Reader) Fact(name string) (value.Value, expr.Truth) {
	switch f := r.program.Fact(name); {
	case f == nil, !f.BelongsToTask() && r.task != nil && r.task.IsDropped(name): // the task's template means another fact by that name
		return value.Value{}, expr.Unknown
	case !f.BelongsToTask():
		return r.readCall(name)
	case f.Shape() == expr.Single:
		return r.readEntry(f, singleID)
	default:
		return r.readWhole(f)
	}
}

// Entry implements [expr.FactReader].
func (r *Reader) Entry(name, key string) (value.Value, expr.Truth) {
	if f := r.program.Fact(name); f != nil && f.IsTable() {
		return r.readEntry(f, idOf([]byte(key)))
	}
	return value.Value{}, expr.Unknown
}

// Contains implements [expr.FactReader].
func (r *Reader) Contains(name string, x value.Value) expr.Truth {
	f := r.program.Fact(name)
	if f == nil || !f.IsSet() || !f.MayHold(x) {
		return expr.Unknown
	}
	_, found := r.readEntry(f, idOfElement(x))
	return found
}

func (r *Reader) readCall(name string) (value.Value, expr.Truth) {
	v, isGiven := r.call[name]
	read, found := Read{Fact: name, Version: absent}, expr.False
	if isGiven && v.IsZero() {
		read.Version, found = unknown, expr.Unknown
	} else if isGiven {
		found = expr.True
	}
	if _, isNoted := r.reads[place{name, ""}]; !isNoted {
		if found == expr.True {
			read.Digest = idOfElement(v)
		}
		r.reads[place{name, ""}] = read
	}
	return v, found
}

func (r *Reader) readEntry(declared *lang.Fact, id string) (v value.Value, found expr.Truth) {
	read := Read{Fact: declared.Name, ID: id, Version: unknown}
	if found = expr.Unknown; r.task != nil {
		f := r.task.fact(declared.Name)
		e := r.task.get(f, id)
		if v, found = f.read(declared, e, r.Conversation); found != expr.Unknown {
			read.Version = e.Version
		}
	}
	r.reads[place{read.Fact, id}] = read
	return v, found
}

// read says what other calls may know of an entry.
func (f *fact) read(declared *lang.Fact, e *Entry, conversation string) (value.Value, expr.Truth) {
	isInDoubt := e.Lost || e.Writers > 0 || f.Writers > 0
	switch {
	case f.Dropped, e.isHiddenFrom(conversation):
		return value.Value{}, expr.Unknown
	case !e.hasValue() && !isInDoubt && !f.Incomplete:
		return value.Value{}, expr.False
	case !e.hasValue(), declared.Keep == lang.KeepLatest && (isInDoubt || e.ClaimedAt <= f.LostAt):
		return value.Value{}, expr.Unknown
	}
	if e.admitted.IsZero() {
		var ok bool
		if e.admitted, ok = declared.Admit(e.Value); !ok {
			return value.Value{}, expr.Unknown
		}
	}
	return e.admitted, expr.True
}

func (r *Reader) readWhole(declared *lang.Fact) (value.Value, expr.Truth) {
	whole, isRead := r.wholes[declared.Name]
	if !isRead {
		read := Read{Fact: declared.Name, Version: unknown}
		if whole = r.assemble(declared); !whole.IsZero() {
			read.Version = r.task.fact(declared.Name).Version
		}
		r.wholes[declared.Name], r.reads[place{declared.Name, ""}] = whole, read
	}
	if whole.IsZero() {
		return whole, expr.Unknown
	}
	return whole, expr.True
}

// assemble returns a set as a sorted list, and a table as an object. It is absent if any entry is unknown.
func (r *Reader) assemble(declared *lang.Fact) value.Value {
	if r.task == nil {
		return value.Value{}
	}
	f := r.task.fact(declared.Name)
	if f.Incomplete || f.Dropped || f.Writers > 0 {
		return value.Value{}
	}
	r.task.loadWhole(f)
	var elements []value.Value
	var members []value.Member
	for _, e := range f.entries {
		switch v, found := f.read(declared, e, r.Conversation); {
		case found == expr.Unknown:
			return value.Value{}
		case found == expr.False:
		case declared.IsSet():
			elements = append(elements, v)
		default:
			members = append(members, value.Member{Key: e.Key, Value: v})
		}
	}
	if declared.IsSet() {
		return value.OfSet(elements)
	}
	slices.SortFunc(members, func(a, b value.Member) int { return strings.Compare(a.Key, b.Key) })
	return value.OfObject(members)
}

// Reads returns what has been read so far, sorted.
func (r *Reader) Reads() []Read {
	return slices.SortedFunc(maps.Values(r.reads), func(a, b Read) int {
		return cmp.Or(strings.Compare(a.Fact, b.Fact), strings.Compare(a.ID, b.ID))
	})
}

// HasChanged reports whether reading the same thing again finds something else.
func (r *Reader) HasChanged(earlier Read) bool {
	if f := r.program.Fact(earlier.Fact); f != nil && earlier.ID != "" {
		r.readEntry(f, earlier.ID)
	} else {
		r.Fact(earlier.Fact)
	}
	return r.reads[place{earlier.Fact, earlier.ID}] != earlier
}
