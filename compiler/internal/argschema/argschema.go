// Package argschema lowers a JSON Schema to an argument type.
//
// The jsonschema library checks the schema and resolves its references (document.go,
// library.go). What it gives is read as a union of branches, with sibling keywords
// distributed over them (read.go). The branches are then written in a normal form, so
// that two spellings of one schema give one digest (normal.go).
package argschema

import (
	"sync"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// Author is who wrote a schema, which decides what becomes of a keyword that
// ctrlc cannot enforce.
type Author bool

// The authors.
const (
	Policy Author = false // the keyword is an error
	Tool   Author = true  // the keyword is left to the tool
)

// References and unions multiply, so work is counted. A schema may grow to
// maxGrowth times its written size, and beyond that draws on a reserve that the
// whole policy shares.
const (
	maxGrowth = 32
	reserve   = 200_000 * partCost

	partCost = 32 // of one value or type, where a byte of text or a comparison costs 1
)

// maxStopped is how many schemas may pass a limit, since each first uses up all of its room.
const maxStopped = 20

// Lowerer lowers the schemas of one policy.
type Lowerer struct {
	log      *report.Log
	reserve  int
	library  *library
	patterns *sync.Map // string → *expr.Regexp
	// literal reads the schema as the first release did: see [Literal].
	literal bool
	// isFact says that the schema is for a value of any type, where arguments are an object.
	isFact bool
	// stopped counts the schemas that passed a limit, and stoppedTries those that did so in Try.
	stopped      int
	stoppedTries atomic.Int32
}

// New returns a Lowerer that reports to log.
func New(log *report.Log) *Lowerer {
	return &Lowerer{log: log, reserve: reserve, library: new(library), patterns: new(sync.Map)}
}

// lowering is the work on one schema.
type lowering struct {
	*Lowerer
	root     tree.Entry
	author   Author
	document *document
	failed   bool
	room     int // negative once a limit is passed
	depth    int
	// hops is how many more references may be written out on the way down.
	hops        int
	isRecursive bool
	// targets has what each reference leads to, or nil while that is being read.
	targets map[any]*schema
	unread  []*jsonschema.Schema
	negated map[*jsonschema.Schema]bool
	// exact writes types that mean just what JSON Schema says: see [lowering.exactly].
	exact bool
	// sketchDepth is the depth at which a sketch stops, or 0: see [lowering.sketching].
	sketchDepth int

	// The rest is for a policy's recursive schema: see recursion.go.
	isLazy       bool
	allowsRef    bool // as argtype does, only inside a member or an item
	placeholders map[*jsonschema.Schema]*schema
	definitions  []definition
	numbers      map[string]int // of the definitions, from 1
}

// Lower returns the type of a call's arguments. After an error it returns nil,
// and has marked the schema as faulty.
func (l *Lowerer) Lower(root tree.Entry, author Author) *argtype.Type {
	t := l.lower(root, author)
	if t == nil {
		root.Value.Faulty = true
	}
	return t
}

// LowerFact is Lower for the type of a fact.
func (l *Lowerer) LowerFact(root tree.Entry) *argtype.Type {
	l.isFact = true
	defer func() { l.isFact = false }()
	return l.Lower(root, Policy)
}

// Try returns what Lower would, or nil if the schema has an error or needs the
// reserve, or if many others did. It reports nothing and marks nothing, so several goroutines may call it at once.
func (l *Lowerer) Try(root tree.Entry, author Author) *argtype.Type {
	if l.stoppedTries.Load() >= maxStopped {
		return nil
	}
	alone := Lowerer{log: new(report.Log), library: l.library, patterns: l.patterns}
	t := alone.lower(root, author)
	l.stoppedTries.Add(int32(alone.stopped))
	return t
}

// IsExhausted reports whether so many schemas have passed a limit that the rest should be left unread.
func (l *Lowerer) IsExhausted() bool { return l.stopped >= maxStopped }

// Literal returns the type of a tool's schema with every reference written out, without
// null for a default of null, and without numbers beyond 64 bits. The first release
// wrote such types. It returns nil if the type would be much larger than size bytes.
func Literal(root tree.Entry, size int) *argtype.Type {
	const costPerByte = 8 // at most, in a bundle
	l := Lowerer{log: new(report.Log), reserve: min(reserve, costPerByte*size), library: new(library), patterns: new(sync.Map), literal: true}
	return l.lower(root, Tool)
}

func (l *Lowerer) lower(root tree.Entry, author Author) *argtype.Type {
	document, compiled, problem := l.library.read(root, author)
	if problem != nil {
		l.log.Error(root.Span(), problem)
		return nil
	}
	w := lowering{
		Lowerer: l, root: root, author: author, document: document, room: l.reserve + maxGrowth*sizeOf(root.Value), hops: maxReadDepth,
		targets: map[any]*schema{}, negated: map[*jsonschema.Schema]bool{}, isLazy: author == Policy && compiled.isRecursive,
	}
	if w.isLazy {
		w.placeholders, w.numbers = map[*jsonschema.Schema]*schema{}, map[string]int{}
	}
	s := w.readOnce(compiled.root)
	if !l.isFact {
		s = w.meet(s, anObject)
	}
	for len(w.unread) > 0 { // reading one may add more
		next := w.unread[0]
		w.unread = w.unread[1:]
		w.readOnce(next)
	}
	var t argtype.Type
	if !w.failed {
		w.limitHops(s)
		t = w.normal(s, false)
	}
	if !w.failed && w.isLazy && !isNever(&t) {
		w.define(&t)
	}
	if !w.failed && isNever(&t) && l.isFact {
		w.fail(root.Span(), fault.New(fault.TypeMismatch, "no value fits this schema").WithHelp("describe one value of the fact, as in {type: string}"))
	} else if !w.failed && isNever(&t) {
		w.fail(root.Span(), fault.New(fault.TypeMismatch, "a call's arguments are an object, and no object fits this schema").
			WithHelp("write type: object, and describe each argument under properties"))
	}
	l.reserve = max(min(l.reserve, w.room), 0)
	if w.failed {
		if w.room < 0 {
			l.stopped++
		}
		return nil
	}
	return &t
}

func (w *lowering) fail(at diag.Span, problem *fault.Fault) {
	if w.room >= 0 { // past a limit the schema is only partly read, so further errors would be false
		w.log.Error(at, problem)
	}
	w.failed = true
}

func (w *lowering) stop(problem *fault.Fault) {
	w.fail(w.root.Span(), problem)
	w.room = -1
}

// spend reports whether there is room for some more work.
func (w *lowering) spend(cost int) bool {
	if w.room >= cost {
		w.room -= cost
	} else if w.room >= 0 {
		w.stop(fault.New(fault.LimitExceeded, "references, unions and defaults expand this schema to more than %d times its size", maxGrowth).
			WithHelp("describe only the parts that the policy reads, and leave the rest as {}"))
	}
	return w.room >= 0
}

// descend goes one level down, unless that is past the limit.
func (w *lowering) descend(limit int) bool {
	if w.depth >= limit {
		w.stop(tree.TooDeep())
	}
	if w.room < 0 {
		return false
	}
	w.depth++
	return true
}

func (w *lowering) ascend() { w.depth-- }

func sizeOf(n *tree.Node) int {
	size := partCost + len(n.Text)
	for _, item := range n.Items {
		size += sizeOf(item)
	}
	for _, e := range n.Entries {
		size += len(e.Key.Text) + sizeOf(e.Value)
	}
	return size
}
