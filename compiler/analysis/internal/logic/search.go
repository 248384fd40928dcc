package logic

import (
	"math/bits"
	"slices"
)

// Outcome is the result of a search.
type Outcome uint8

// The outcomes. Only Impossible is a proof.
const (
	Undecided Outcome = iota
	Impossible
	Found
)

// Search looks for ranges in which every goal holds and accept returns true. It
// works on the earlier goals first. A nil accept takes any ranges.
func (b *Budget) Search(goals []*Formula, accept func() bool) Outcome {
	// Alternatives over different variables are searched apart, or the cases of each
	// would multiply those of the others.
	for i, f := range goals[:min(len(goals), 2)] {
		alternatives := appendCases(nil, f)
		if len(alternatives) < 2 || len(alternatives) > maxCases || bits.OnesCount64(f.vars) <= fewVariables {
			continue
		}
		outcome, others := Impossible, slices.Delete(slices.Clone(goals), i, i+1)
		for _, alternative := range alternatives {
			switch b.searchWhole(append([]*Formula{alternative}, others...), accept) {
			case Found:
				return Found
			case Undecided:
				outcome = Undecided
			}
		}
		return outcome
	}
	return b.searchWhole(goals, accept)
}

const (
	maxCases     = 256
	fewVariables = 4
)

// appendCases splits f into alternatives: f holds exactly where one of them does.
func appendCases(cases []*Formula, f *Formula) []*Formula {
	op, parts := f.op, f.parts
	if op == not && len(f.parts[0].parts) <= maxCases {
		op, parts = and+or-f.parts[0].op, nil
		for _, part := range f.parts[0].parts {
			parts = append(parts, Not(part))
		}
	}
	// A conjunction is taken apart at its first compound part.
	compound := slices.IndexFunc(parts, func(part *Formula) bool { return part.op != member })
	switch {
	case len(cases)+len(parts) > maxCases || op == not || op == and && compound < 0 || parts == nil:
		return append(cases, f)
	case op == or:
		for _, part := range parts {
			cases = appendCases(cases, part)
		}
		return cases
	}
	start, rest := len(cases), And(slices.Concat(parts[:compound], parts[compound+1:])...)
	cases = appendCases(cases, parts[compound])
	for i := start; i < len(cases); i++ {
		cases[i] = And(cases[i], rest)
	}
	return cases
}

func (b *Budget) searchWhole(goals []*Formula, accept func() bool) Outcome {
	list := make([]goal, 0, fewGoals)
	for _, f := range goals {
		b.steps -= len(f.parts)
		if list = appendGoals(list, f); f == False {
			return Impossible
		}
	}
	// One part of the space may be full of ranges that hold no real request, so each new try
	// visits the halves in a different, fixed order.
	for try := range uint64(maxTries) {
		s := search{Budget: b, accept: accept, shuffle: try}
		switch found, _ := s.run(list); {
		case found:
			return Found
		case b.Spent() || 0 < s.rejected && s.rejected < maxRejected:
			return Undecided
		case s.rejected == 0:
			return Impossible
		}
	}
	return Undecided
}

// So many goals, or variables, are kept on the stack.
const fewGoals = 24

// goal is what is left of a formula, and every variable that the formula had.
type goal struct {
	*Formula
	depends uint64
}

func appendGoals(list []goal, f *Formula) []goal {
	switch f.op {
	case constant:
	case and:
		for _, part := range f.parts {
			list = appendGoals(list, part)
		}
	default:
		list = append(list, goal{f, f.vars})
	}
	return list
}

type search struct {
	*Budget
	accept   func() bool
	rejected int
	shuffle  uint64 // zero takes the lower half first
}

const (
	maxTries    = 12
	maxRejected = 16 // in one try
)

// run searches the current ranges. If it finds nothing, it returns the variables that caused
// the failure. If the variable just cut is not among them, its other half would fail too, and
// is skipped.
func (s *search) run(goals []goal) (found bool, blame uint64) {
	const everything = ^uint64(0)
	if s.Spent() || s.rejected >= maxRejected {
		return false, 0
	}
	if len(goals) == 0 {
		if s.accept == nil || s.accept() {
			return true, 0
		}
		s.rejected++
		return false, everything
	}
	v, at := s.chooseCut(goals)
	low, high := v.Low, v.High
	s.cuts = append(s.cuts, v)
	defer func() { v.Low, v.High, s.cuts = low, high, s.cuts[:len(s.cuts)-1] }()
	halves := [...][2]int{{low, at}, {at, high}}
	if s.shuffle *= 0x9e3779b97f4a7c15; s.shuffle>>63 == 1 || v.sampled >= at { // a sample stays where it is if it can
		slices.Reverse(halves[:])
	}
	room := make([]goal, 0, fewGoals)
	if len(goals) > fewGoals {
		room = make([]goal, 0, len(goals))
	}
	for _, half := range halves {
		v.Low, v.High = half[0], half[1]
		before := s.steps
		rest, failed := s.narrow(room, goals, v)
		if failed == 0 {
			kept := before - s.steps
			s.hold(kept)
			found, failed = s.run(rest)
			if s.hold(-kept); found {
				return true, 0
			}
		}
		if failed&v.bit == 0 {
			return false, failed
		}
		blame |= failed
	}
	return false, blame
}

// narrow appends the goals as they are after v's range shrank, or blames one that failed.
func (s *search) narrow(rest, goals []goal, v *Var) (_ []goal, blame uint64) {
	for _, g := range goals {
		switch g.Formula = s.simplify(g.Formula, v.bit); g.Formula {
		case False:
			return nil, g.depends
		case True:
		default:
			rest = append(rest, g)
		}
	}
	return rest, 0
}

func (s *search) chooseCut(goals []goal) (*Var, int) {
	for _, g := range goals {
		if v, at := s.forcedCut(g.Formula); v != nil {
			return v, at
		}
	}
	return s.busiestCut(goals[0].Formula)
}

// forcedCut finds a cut that leaves f false on one side.
func (b *Budget) forcedCut(f *Formula) (*Var, int) {
	b.steps--
	switch f.op {
	case member:
		edges, lowIsMember := f.v.open(f.edges)
		if !lowIsMember {
			return f.v, edges[0]
		} else if len(edges)%2 == 1 {
			return f.v, edges[len(edges)-1]
		}
	case and:
		for _, part := range f.parts {
			if v, at := b.forcedCut(part); v != nil {
				return v, at
			}
		}
	}
	return nil, 0
}
