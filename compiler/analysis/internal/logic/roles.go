package logic

import (
	"math/bits"
	"slices"
)

// Role is how much an entry does.
type Role uint8

// The roles, least first.
const (
	Shadowed  Role = iota // it is never the first to fire
	Redundant             // where it is, the list would answer the same without it
	Unsettled             // the steps ran out, so it may be decisive
	Decisive
)

// Roles raises each entry's role to the highest that it has for any request where given holds.
//
// Each entry gets its own searches, which at first ignore the rest of the list. When a search finds
// a point, an index says which other entries fire there, and only those join the next search. So
// the cost of an entry depends on its neighbours, and hardly on the length of the list.
func (b *Budget) Roles(list []Entry, given *Formula, roles []Role) {
	s := roleSearch{Budget: b, list: list, given: given, index: b.newIndex(list), shadowed: make([]bool, len(list))}
	if len(list) > shortList || bits.OnesCount64(given.vars) > 2*fewVariables {
		// What is given may be larger than the list, so its parts too join a search only when they are broken.
		s.given, s.watched = True, b.newWatcher(given)
	}
	s.lastWith = map[bool]int{}
	for i, e := range list {
		s.lastWith[e.Answer] = i
	}
	// Some steps are reserved for each entry, so that hard entries cannot use them all.
	reserved := b.Left() / max(4*len(list), 1)
	shadowedInARow := 0
	for i := range list {
		if roles[i] == Decisive || list[i].Fires == False {
			continue
		}
		const shares = 64 // one entry may use the spare steps of this many entries, but half at most until the last
		rest := len(list) - i
		spare := max(b.Left()-reserved*rest, 0) / max(rest/shares, min(rest, 2))
		b.within(min(reserved+spare, b.Left()), func() { roles[i] = max(roles[i], s.roleOf(i)) })
		if shadowedInARow++; !s.shadowed[i] {
			shadowedInARow = 0
		}
		if list[i].Fires == True || isTimeToCheck(shadowedInARow, 32) && s.coverEverything(i) {
			return // the rest are shadowed
		}
	}
}

// isTimeToCheck spaces out a check that may end a loop early, so that it adds little to the loop's cost.
func isTimeToCheck(count, first int) bool { return count >= first && bits.OnesCount(uint(count)) == 1 }

type roleSearch struct {
	*Budget
	list     []Entry
	given    *Formula
	watched  watcher
	index    index
	shadowed []bool
	lastWith map[bool]int // the last entry with each answer
	narrowed []savedRange // by isRuledOut

	entry   int        // the one being examined
	avoided []*Formula // more goals, learned from the points that were rejected
	differs bool       // at the last point found, the list answers otherwise without the entry
}

func (s *roleSearch) roleOf(i int) Role {
	// The samples of earlier entries usually help, but now and then they are the hardest place to start.
	role := Unsettled
	if s.within(s.Left()/4, func() { role = s.tryRoleOf(i) }); role != Unsettled {
		return role
	}
	s.watched.resetSamples(s.Budget)
	return s.tryRoleOf(i)
}

func (s *roleSearch) tryRoleOf(i int) Role {
	e := s.list[i]
	s.entry, s.avoided = i, s.avoided[:0]
	outcome := Impossible
	if e.Typical != nil && e.Typical != e.Fires {
		outcome = s.findClear(i, e.Typical)
	}
	if outcome != Found {
		outcome = s.findClear(i, e.Fires)
	}
	switch {
	case outcome == Impossible:
		s.shadowed[i] = true
		return Shadowed
	case outcome == Undecided:
		return Unsettled
	case s.differs:
		return Decisive
	}
	return [...]Role{Found: Decisive, Impossible: Redundant, Undecided: Unsettled}[s.findDifference()]
}

// findDifference looks for a point where the entry is the first to fire, and where a later
// entry, or the default, would answer otherwise.
func (s *roleSearch) findDifference() Outcome {
	e, tried := s.list[s.entry], 0
	last := s.lastWith[!e.Answer]
	for j := range s.index.entries(s.index.near(s.entry), s.entry+1) {
		if j > last {
			break
		} else if !s.Spend(1) {
			return Undecided
		}
		if s.list[j].Answer == e.Answer || s.isRuledOut(s.list[j]) {
			continue
		}
		if outcome := s.findClear(j, s.list[j].Fires, e.Fires); outcome != Impossible {
			return outcome
		}
		if tried++; isTimeToCheck(tried, 8) && s.findClear(j, e.Fires) == Impossible {
			return Impossible // entries with the same answer have taken all that is left
		}
	}
	if !e.Answer {
		return Impossible
	}
	return s.findClear(len(s.list), e.Fires)
}

// coverEverything reports whether some entry before the given one fires at every point.
func (s *roleSearch) coverEverything(end int) (covered bool) {
	s.entry, s.avoided = end, s.avoided[:0]
	s.within(s.Left()/4, func() { covered = s.findClear(end) == Impossible })
	return covered
}

// findClear looks for a point where the goals hold and nothing is in the entry's way: no earlier
// entry fires, and none before end that has the same answer. For one entry, end must not decrease.
func (s *roleSearch) findClear(end int, goals ...*Formula) Outcome {
	for {
		known := len(s.avoided)
		all := append(append(append(make([]*Formula, 0, fewGoals), goals...), s.avoided...), s.given)
		if outcome := s.Search(all, func() bool { s.examineSample(end); return true }); outcome != Found || len(s.avoided) == known {
			return outcome
		}
	}
}

// examineSample adds whatever is in the way at a point of the current ranges to what is
// avoided. If nothing is, it notes whether the entry makes a difference there.
func (s *roleSearch) examineSample(end int) {
	const few = 4 // each point adds only a few formulas, which keeps the next search small
	known, answer := len(s.avoided), s.list[s.entry].Answer
	s.watched.moveSamples(s.Budget)
	s.avoided = s.watched.appendBroken(s.Budget, s.avoided, known+few)
	// Entries are tried even where what is given is broken. One of them often ends the search at
	// once, while mending the given parts first can take all the steps.
	limit := len(s.avoided) + known + few
	s.differs = answer
	for k := range s.index.entries(s.index.atSample(), 0) {
		switch other := &s.list[k]; {
		case len(s.avoided) > known && (k >= end || len(s.avoided) >= limit):
			return
		case k == s.entry || s.shadowed[k] || !s.holdsAtSample(other.Fires):
		case k < s.entry || k < end && other.Answer == answer:
			s.avoided = append(s.avoided, Not(other.Fires))
		default:
			s.differs = other.Answer != answer
			return
		}
	}
}

// isRuledOut reports whether something that is avoided happens throughout the smallest ranges around
// where both the entry and another fire. That is much quicker than a search, and usually enough.
func (s *roleSearch) isRuledOut(other Entry) bool {
	defer func() {
		for _, was := range slices.Backward(s.narrowed) {
			was.v.Low, was.v.High = was.low, was.high
		}
		s.narrowed = s.narrowed[:0]
	}()
	// An entry that answers false also fires where its tests are unknown, so it narrows little until the other has.
	first, second := other.Fires, s.list[s.entry].Fires
	if !other.Answer {
		first, second = second, first
	}
	return !s.narrowTo(first, true) || !s.narrowTo(s.Settle(second), true) ||
		slices.ContainsFunc(s.avoided, func(f *Formula) bool { return s.Settle(f) == False })
}

// narrowTo trims cells off the ends of ranges where f cannot have the wanted result. It reports
// false if it finds that f cannot have it anywhere.
func (s *roleSearch) narrowTo(f *Formula, want bool) bool {
	s.steps--
	switch {
	case f.op == constant:
		return f == Bool(want)
	case f.op == not:
		return s.narrowTo(f.parts[0], !want)
	case f.op != member:
		needsAll := (f.op == and) == want
		return !needsAll || !slices.ContainsFunc(f.parts, func(part *Formula) bool { return !s.narrowTo(part, want) })
	}
	edges, lowIsMember := f.v.open(f.edges)
	if len(edges) == 0 {
		return lowIsMember == want
	}
	s.narrowed = append(s.narrowed, savedRange{f.v, f.v.Low, f.v.High})
	if lowIsMember != want {
		f.v.Low = edges[0]
	}
	if highIsMember := lowIsMember == (len(edges)%2 == 0); highIsMember != want {
		f.v.High = edges[len(edges)-1]
	}
	return true
}

type savedRange struct {
	v         *Var
	low, high int
}
