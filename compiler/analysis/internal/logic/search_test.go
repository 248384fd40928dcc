package logic

import "testing"

// Each level of a search keeps its own copy of the goals that remain.
func TestSearchGivesUpBeforeItHoldsTooMuch(t *testing.T) {
	for n, want := range map[int]Outcome{1000: Found, 5000: Undecided} {
		goals := make([]*Formula, n)
		for i := range goals {
			v := new(Var)
			v.Init(i, 2)
			goals[i] = In(v, 1, 2)
		}
		if got := NewBudget(1<<30).Search(goals, nil); got != want {
			t.Errorf("%d goals: got outcome %d, want %d", n, got, want)
		}
	}
}
