package logic

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func newVars(sizes ...int) []Var {
	vars := make([]Var, len(sizes))
	for i, size := range sizes {
		vars[i].Init(i, size)
	}
	return vars
}

// randomTest returns a range, two ranges or the rest, mostly of about the given width.
func randomTest(rng *rand.Rand, v *Var, width int) *Formula {
	low := rng.IntN(v.High)
	high := min(low+1+rng.IntN(width), v.High)
	switch rng.IntN(12) {
	case 0:
		return Not(In(v, low, high))
	case 1:
		return In(v, low)
	case 2:
		return In(v, 0, 1, low+2, high+2)
	}
	return In(v, low, high)
}

func randomList(rng *rand.Rand, vars []Var, n int) []Entry {
	list, share := make([]Entry, n), 1+rng.IntN(6)
	for i := range list {
		var tests, opposites []*Formula
		for j := range vars {
			test := randomTest(rng, &vars[j], max(vars[j].High/share, 1))
			tests, opposites = append(tests, test), append(opposites, Not(test))
		}
		e := Entry{Fires: And(tests...), Answer: rng.IntN(2) == 0}
		switch rng.IntN(10) {
		case 0:
			e.Fires = Not(Or(opposites...))
		case 1:
			e.Typical, e.Fires = e.Fires, And(Or(tests[0], randomTest(rng, &vars[1], 1)), And(tests[1:]...))
		}
		list[i] = e
	}
	return list
}

// rolesByBruteForce tries every point.
func rolesByBruteForce(vars []Var, list []Entry, given *Formula) []Role {
	b, roles := NewBudget(0), make([]Role, len(list))
	fires := func(e Entry) bool { return b.Settle(e.Fires) == True }
	var visit func(vars []Var)
	visit = func(vars []Var) {
		if len(vars) > 0 {
			v, size := &vars[0], vars[0].High
			for cell := range size {
				v.Low, v.High = cell, cell+1
				visit(vars[1:])
			}
			v.Low = 0
		} else if first := slices.IndexFunc(list, fires); first >= 0 && b.Settle(given) == True {
			role, rest := Decisive, list[first+1:]
			if next := slices.IndexFunc(rest, fires); list[first].Answer == (next >= 0 && rest[next].Answer) {
				role = Redundant
			}
			roles[first] = max(roles[first], role)
		}
	}
	visit(vars)
	return roles
}

func TestRolesAgreeWithBruteForce(t *testing.T) {
	// The last has more edges than a column has buckets.
	spaces := [][]int{{6, 6, 6, 6}, {2, 2, 2, 2, 2, 2, 2, 2, 2, 2}, {4, 4}, {3 * maxBuckets, 3}}
	seen := map[Role]int{}
	for seed := range uint64(96) {
		rng, vars := rand.New(rand.NewPCG(seed, 0)), newVars(spaces[seed%4]...)
		list := randomList(rng, vars, [...]int{8, 2 * shortList, 5 * shortList}[seed%3])
		given := Or(Bool(rng.IntN(3) == 0), In(&vars[0], 2), And(In(&vars[1], 1), Not(list[1].Fires), Implies(list[2].Fires, list[3].Fires)))
		want := rolesByBruteForce(vars, list, given)
		for _, steps := range []int{1 << 30, 200 * len(list), 0} {
			got := make([]Role, len(list))
			NewBudget(steps).Roles(list, given, got)
			for i, role := range got {
				if seen[role]++; role != want[i] && (role != Unsettled || steps == 1<<30) {
					t.Fatalf("seed %d, %d steps: entry %d has the role %d, not %d", seed, steps, i, role, want[i])
				}
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("only the roles %v came up", seen)
	}
}

func TestAnEntryTakesFewStepsInALongList(t *testing.T) {
	const n, size, stepsEach = 5000, 100_000, 400
	for name, test := range map[string]func(rng *rand.Rand, vars []Var, entry, field int) *Formula{
		"overlapping ranges": func(rng *rand.Rand, vars []Var, _, field int) *Formula {
			low := rng.IntN(size)
			return In(&vars[field], low, low+1+rng.IntN(size/5))
		},
		"one-sided bounds": func(rng *rand.Rand, vars []Var, _, field int) *Formula {
			bound := In(&vars[field], 1+rng.IntN(size-1))
			return [...]*Formula{bound, Not(bound)}[rng.IntN(2)]
		},
		"four of twelve fields": func(rng *rand.Rand, vars []Var, _, field int) *Formula {
			cell := rng.IntN(50)
			return Among(&vars[3*field+rng.IntN(3)], cell, cell+1)
		},
		"one field that tells them apart": func(_ *rand.Rand, vars []Var, entry, field int) *Formula {
			if field == 3 {
				return In(&vars[field], entry, entry+1)
			}
			return Among(&vars[field], 0, 1, 2+entry%7, 3+entry%7)
		},
	} {
		rng, vars, list := rand.New(rand.NewPCG(1, 0)), newVars(slices.Repeat([]int{size}, 12)...), make([]Entry, n)
		for i := range list {
			list[i] = Entry{Fires: And(test(rng, vars, i, 0), test(rng, vars, i, 1), test(rng, vars, i, 2), test(rng, vars, i, 3)), Answer: rng.IntN(2) == 0}
		}
		b, roles := NewBudget(1<<30), make([]Role, n)
		b.Roles(list, True, roles)
		if steps := (1<<30 - b.Left()) / n; steps > stepsEach || slices.Contains(roles, Unsettled) {
			t.Errorf("%s: %d steps an entry, and roles that begin %v", name, steps, roles[:4])
		}
	}
}

func TestRunningOutOfStepsDoesNotProveThatAllIsCovered(t *testing.T) {
	vars := newVars(4)
	list := []Entry{{Fires: In(&vars[0], 0, 2)}, {Fires: In(&vars[0], 2)}, {Fires: True}}
	for steps, want := range map[int]bool{0: false, 1000: true} {
		b := NewBudget(steps)
		s := roleSearch{Budget: b, list: list, given: True, index: b.newIndex(list), shadowed: make([]bool, len(list))}
		if got := s.coverEverything(2); got != want {
			t.Errorf("%d steps: got %t", steps, got)
		}
	}
}
