package logic

import "slices"

// Entry is one line of a decision list: the first entry that fires gives its
// answer, and if none does the answer is false.
type Entry struct {
	Fires  *Formula
	Answer bool
	// Typical, if set, implies Fires. It says where [Budget.Roles] should look first.
	Typical *Formula
}

// Decide returns the formula that holds where the list answers true.
func Decide(list []Entry) *Formula {
	answer := False
	for end := len(list); end > 0; {
		start := end
		var run []*Formula // entries with one answer share a node
		for ; start > 0 && list[start-1].Answer == list[end-1].Answer; start-- {
			run = append(run, list[start-1].Fires)
		}
		slices.Reverse(run)
		if list[start].Answer {
			answer = Or(append(run, answer)...)
		} else {
			answer = And(Not(Or(run...)), answer)
		}
		end = start
	}
	return answer
}

// Gain returns the formula that holds where loose answers true and tight false.
// Each step takes an entry from one list or, if the two have it in common, from
// both. A search then never has to find out that equal entries are equal.
func Gain(tight, loose []Entry, steps []Step) *Formula {
	gain := False
	var noneFires []*Formula // common entries since the last difference, none of which may fire
	t, l := len(tight), len(loose)
	for _, step := range slices.Backward(steps) {
		if step == Common {
			t, l = t-1, l-1
			noneFires = append(noneFires, Not(loose[l].Fires))
			continue
		}
		gain, noneFires = And(gain, And(noneFires...)), nil
		if step == LooseOnly {
			l--
			gain = If(loose[l].Fires, And(Bool(loose[l].Answer), Not(Decide(tight[t:]))), gain)
		} else {
			t--
			gain = If(tight[t].Fires, And(Bool(!tight[t].Answer), Decide(loose[l:])), gain)
		}
	}
	return And(gain, And(noneFires...))
}

// Step is one step of an alignment of two lists.
type Step uint8

// The steps.
const (
	Common Step = iota
	TightOnly
	LooseOnly
)
