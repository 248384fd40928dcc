// Package logic searches formulas over variables that each range over a few
// numbered cells.
//
// A search cuts a variable's range in two, simplifies the formulas in each half, and
// repeats. A test stays undecided in only a logarithmic number of those ranges, so ten
// thousand bounds or equalities on one variable cost little more than reading them.
package logic

import "slices"

// Var is a variable. During a search its cell is known to be in [Low, High).
type Var struct {
	Low, High int
	bit       uint64

	testCount testCount // working space for choosing a cut
	sampled   int       // the cell that sample last chose
}

// Init gives v its size. Variables with the same id modulo 64 slow a search down
// but do not mislead it.
func (v *Var) Init(id, size int) { *v = Var{High: size, bit: 1 << (id % 64)} }

type operator uint8

const (
	constant operator = iota
	member
	and
	or
	not
)

// Formula is a two-valued statement about variables. It never changes.
type Formula struct {
	op    operator
	vars  uint64 // the bits of the variables under it
	parts []*Formula

	v        *Var
	edges    []int // a cell is a member if an odd number of these are at or below it
	priority int32 // how much sooner a search should cut on v
}

// The constants, which are compared by identity.
var (
	True  = &Formula{}
	False = &Formula{}
)

// Bool returns True or False.
func Bool(b bool) *Formula {
	if b {
		return True
	}
	return False
}

// In says that v is in [edges[0], edges[1]), or [edges[2], edges[3]), and so on.
// The edges must ascend.
func In(v *Var, edges ...int) *Formula {
	if len(edges) == 2 && edges[0] == edges[1] {
		return False
	}
	if inside, lowIsMember := v.open(edges); len(inside) == 0 {
		return Bool(lowIsMember)
	}
	return &Formula{op: member, vars: v.bit, v: v, edges: append(make([]int, 0, len(edges)), edges...)}
}

// Among is [In] for a test that picks out a few cells. Searches cut on such tests first, since
// most of them then become false.
func Among(v *Var, edges ...int) *Formula { return In(v, edges...).withPriority(1) }

// Fork is [In] for a test that chooses between tests of different variables. Cutting on those
// variables settles nothing until it is known, so searches cut on it before all others.
func Fork(v *Var, edges ...int) *Formula { return In(v, edges...).withPriority(1 << 10) }

func (f *Formula) withPriority(priority int32) *Formula {
	if f.op == member {
		f.priority = priority
	}
	return f
}

// open returns the edges inside the variable's range, and whether its lowest
// cell is a member.
func (v *Var) open(edges []int) (inside []int, lowIsMember bool) {
	from, _ := slices.BinarySearch(edges, v.Low+1)
	to, _ := slices.BinarySearch(edges, v.High)
	return edges[from:to], from%2 == 1
}

func (f *Formula) settle() *Formula {
	if edges, lowIsMember := f.v.open(f.edges); len(edges) == 0 {
		return Bool(lowIsMember)
	}
	return f
}

// sample picks one cell of the variable's range. It keeps its last choice while it can,
// since a value that avoided the other entries once will probably do so again.
func (v *Var) sample() int {
	if v.sampled < v.Low || v.sampled >= v.High {
		v.sampled = v.Low
	}
	return v.sampled
}

// And says that all parts hold.
func And(parts ...*Formula) *Formula { return join(and, parts) }

// Or says that some part holds.
func Or(parts ...*Formula) *Formula { return join(or, parts) }

// Implies says that then holds wherever given does.
func Implies(given, then *Formula) *Formula { return Or(Not(given), then) }

// Iff says that a and b agree.
func Iff(a, b *Formula) *Formula { return If(a, b, Not(b)) }

// If is then where condition holds, and otherwise elsewhere.
func If(condition, then, otherwise *Formula) *Formula {
	return Or(And(condition, then), And(Not(condition), otherwise))
}

// Not says that f does not hold.
func Not(f *Formula) *Formula {
	switch f.op {
	case constant:
		return Bool(f == False)
	case not:
		return f.parts[0]
	case member:
		flipped := *f
		if flipped.edges = f.edges[1:]; f.edges[0] != 0 {
			flipped.edges = append([]int{0}, f.edges...)
		}
		return &flipped
	}
	return &Formula{op: not, vars: f.vars, parts: []*Formula{f}}
}

func join(op operator, parts []*Formula) *Formula {
	neutral, open := Bool(op == and), 0
	last := neutral
	for _, part := range parts {
		if part.op != constant {
			last = part
			open++
		} else if part != neutral {
			return part
		}
	}
	if open < 2 {
		return last
	}
	f := &Formula{op: op, parts: make([]*Formula, 0, open)}
	for _, part := range parts {
		if part != neutral {
			f.parts, f.vars = append(f.parts, part), f.vars|part.vars
		}
	}
	return f
}

// Settle simplifies f by the current ranges, to a constant if they decide it.
func (b *Budget) Settle(f *Formula) *Formula { return b.simplify(f, ^uint64(0)) }

// simplify looks only at the variables with the given bits.
func (b *Budget) simplify(f *Formula, vars uint64) *Formula {
	b.steps--
	switch {
	case f.vars&vars == 0:
		return f
	case f.op == member:
		return f.settle()
	case f.op == not:
		if inner := b.simplify(f.parts[0], vars); inner != f.parts[0] {
			return Not(inner)
		}
		return f
	}
	base, changed, decisive := len(b.stack), false, Bool(f.op == or)
	for _, part := range f.parts {
		simpler := b.simplify(part, vars)
		b.stack, changed = append(b.stack, simpler), changed || simpler != part
		if simpler == decisive {
			break
		}
	}
	if changed {
		f = join(f.op, b.stack[base:])
	}
	b.stack = b.stack[:base]
	return f
}

// holdsAtSample reports whether f holds when each variable takes its sample.
func (b *Budget) holdsAtSample(f *Formula) bool {
	b.steps--
	switch f.op {
	case constant:
		return f == True
	case member:
		below, _ := slices.BinarySearch(f.edges, f.v.sample()+1)
		return below%2 == 1
	case not:
		return !b.holdsAtSample(f.parts[0])
	}
	for _, part := range f.parts {
		if b.holdsAtSample(part) == (f.op == or) {
			return f.op == or
		}
	}
	return f.op == and
}

// eachTest calls visit for each test in f, until the steps run out.
func (b *Budget) eachTest(f *Formula, visit func(test *Formula)) {
	for i := 0; i < len(f.parts) && b.Spend(1); i++ {
		b.eachTest(f.parts[i], visit)
	}
	if f.op == member {
		visit(f)
	}
}
