package logic

// testCount sums up the open tests of one variable.
type testCount struct {
	tests, priority int
	lowest, highest int // edges
}

func (t testCount) middle() int { return (t.lowest + t.highest) / 2 }

// busiestCut picks the variable whose tests have the highest priority, or else the one with
// the most tests, and the place to halve it. Some formula must be undecided.
func (b *Budget) busiestCut(formulas ...*Formula) (best *Var, at int) {
	seen := make([]*Var, 0, fewGoals)
	for _, f := range formulas {
		seen = b.count(seen, f)
	}
	var most testCount
	for _, v := range seen {
		if t := v.testCount; t.priority > most.priority || t.priority == most.priority && t.tests > most.tests {
			best, most = v, t
		}
		v.testCount = testCount{}
	}
	return best, most.middle()
}

func (b *Budget) count(seen []*Var, f *Formula) []*Var {
	b.steps--
	for _, part := range f.parts {
		seen = b.count(seen, part)
	}
	if f.op != member {
		return seen
	}
	edges, _ := f.v.open(f.edges)
	t := &f.v.testCount
	if t.tests++; t.tests == 1 {
		seen, t.lowest = append(seen, f.v), edges[0]
	}
	t.priority += int(f.priority)
	t.lowest, t.highest = min(t.lowest, edges[0]), max(t.highest, edges[len(edges)-1])
	return seen
}
