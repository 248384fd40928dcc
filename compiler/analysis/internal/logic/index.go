package logic

import (
	"cmp"
	"iter"
	"slices"
)

// index finds the entries of a list that may fire at a point, or together with a formula. It
// may name some that do not.
type index struct {
	budget  *Budget
	rows    []listed // an entry has one for each of its alternatives, which may test different variables
	all     rowSet
	columns []column
	// The results of queries. Only near's outlasts another query.
	found, nearby rowSet
}

// column divides one variable's cells into buckets, and has the rows that may fire in each.
type column struct {
	v      *Var
	starts []int // the first cell of each bucket
	// sets is a binary tree: bucket i is at maxBuckets+i, and node n is the union of 2n and 2n+1.
	sets [2 * maxBuckets]rowSet
}

const (
	maxBuckets  = 256
	maxColumns  = 16
	maxRowsEach = 8
	shortList   = 64 // it is quicker to try every entry than to make columns
)

func (b *Budget) newIndex(list []Entry) index {
	x := index{budget: b, rows: make([]listed, 0, len(list))}
	for i, e := range list {
		cases := []*Formula{e.Fires}
		if len(list) > shortList && b.Spend(len(e.Fires.parts)) {
			if split := appendCases(nil, e.Fires); len(split) <= maxRowsEach {
				cases = split
			}
		}
		for _, f := range cases {
			if f != False {
				x.rows = append(x.rows, listed{i, f})
			}
		}
	}
	words := (len(x.rows) + 63) / 64
	room := make(rowSet, 3*words)
	x.all, x.found, x.nearby = room[:words], room[words:2*words], room[2*words:]
	for row := range x.rows {
		x.all.add(row)
	}
	if len(list) > shortList {
		x.addColumns()
	}
	return x
}

// addColumns makes a column for each of the variables that are tested most.
func (x *index) addColumns() {
	var vars []*Var
	edges := map[*Var][]int{}
	for _, row := range x.rows {
		x.budget.eachTest(row.Formula, func(test *Formula) {
			if edges[test.v] == nil {
				vars = append(vars, test.v)
			}
			edges[test.v] = append(edges[test.v], test.edges...)
		})
	}
	slices.SortStableFunc(vars, func(v, w *Var) int { return cmp.Compare(len(edges[w]), len(edges[v])) })
	for _, v := range vars[:min(len(vars), maxColumns)] {
		x.columns = append(x.columns, x.newColumn(v, edges[v]))
	}
}

func (x *index) newColumn(v *Var, edges []int) column {
	c, words := column{v: v}, len(x.all)
	// Half the buckets start at edges that many tests share, such as that of an absent value, and
	// the others at even steps through the distinct edges.
	edges = append(edges, 0)
	slices.Sort(edges)
	for _, from := range [...][]int{edges, slices.Compact(slices.Clone(edges))} {
		for i := range maxBuckets / 2 {
			c.starts = append(c.starts, from[i*len(from)/(maxBuckets/2)])
		}
	}
	slices.Sort(c.starts)
	c.starts = slices.Compact(c.starts)
	room := make(rowSet, len(c.sets)*words)
	for n := range c.sets {
		c.sets[n] = room[n*words : (n+1)*words]
	}
	// First mark the buckets where each row comes or goes, and then carry the marks along.
	for i, row := range x.rows {
		for bucket := range x.reach(&c, row.Formula, true).changes() {
			c.sets[maxBuckets+bucket].add(i)
		}
	}
	for n := maxBuckets + 1; n < len(c.sets); n++ {
		for w := range words {
			c.sets[n][w] ^= c.sets[n-1][w]
		}
	}
	for n := maxBuckets - 1; n > 0; n-- {
		for w := range words {
			c.sets[n][w] = c.sets[2*n][w] | c.sets[2*n+1][w]
		}
	}
	return c
}

func (c *column) bucket(cell int) int {
	after, _ := slices.BinarySearch(c.starts, cell+1)
	return after - 1
}

// reach returns the buckets in which f may have the wanted result, or more.
func (x *index) reach(c *column, f *Formula, want bool) (reached bucketSet) {
	switch {
	case f.vars&c.v.bit == 0 || f.op == member && f.v != c.v || !x.budget.Spend(1):
		return everyBucket
	case f.op == not:
		return x.reach(c, f.parts[0], !want)
	case f.op == member:
		from := 0
		for i := 0; i <= len(f.edges); i++ {
			to := c.v.High
			if i < len(f.edges) {
				to = f.edges[i]
			}
			if from < to && (i%2 == 1) == want {
				reached.add(c.bucket(from), c.bucket(to-1)+1)
			}
			from = to
		}
		return reached
	}
	needsAll := (f.op == and) == want
	if needsAll {
		reached = everyBucket
	}
	for _, part := range f.parts {
		for w, word := range x.reach(c, part, want) {
			if needsAll {
				reached[w] &= word
			} else {
				reached[w] |= word
			}
		}
	}
	return reached
}

// entries yields the entry of each row in the set, in order and once, from the given entry on.
func (x *index) entries(set rowSet, start int) iter.Seq[int] {
	return func(yield func(int) bool) {
		last := -1
		for row := range set.from(x.firstRow(start)) {
			if i := x.rows[row].index; i != last {
				if last = i; !yield(i) {
					return
				}
			}
		}
	}
}

func (x *index) firstRow(entry int) int {
	first, _ := slices.BinarySearchFunc(x.rows, entry, func(row listed, i int) int { return row.index - i })
	return first
}

// Combining this many words of sets takes about one step.
const wordsPerStep = 16

// atSample returns the rows that may fire when each variable takes its sample.
func (x *index) atSample() rowSet {
	copy(x.found, x.all)
	for i := range x.columns {
		c := &x.columns[i]
		for w, word := range c.sets[maxBuckets+c.bucket(c.v.sample())] {
			x.found[w] &= word
		}
	}
	x.budget.Spend(len(x.columns) * len(x.all) / wordsPerStep)
	return x.found
}

// near returns the rows that may fire where an entry does.
func (x *index) near(entry int) rowSet {
	clear(x.nearby)
	for _, row := range x.rows[x.firstRow(entry):x.firstRow(entry+1)] {
		for w, word := range x.within(row.Formula) {
			x.nearby[w] |= word
		}
	}
	return x.nearby
}

// within returns the rows that may fire where f holds.
func (x *index) within(f *Formula) rowSet {
	copy(x.found, x.all)
	for i := range x.columns {
		c := &x.columns[i]
		reached := x.reach(c, f, true)
		if reached == everyBucket {
			continue
		}
		sets := c.appendSets(make([]rowSet, 0, fewGoals), &reached, 1, 0, maxBuckets)
		for w, word := range x.found {
			for _, set := range sets {
				if word &^= set[w]; word == 0 {
					break
				}
			}
			x.found[w] &^= word // those that are in none of the sets
		}
		x.budget.Spend(len(sets) * len(x.all) / wordsPerStep)
	}
	return x.found
}

// appendSets appends the fewest sets, under the node for buckets [from, to), that make up the wanted buckets.
func (c *column) appendSets(sets []rowSet, wanted *bucketSet, node, from, to int) []rowSet {
	var under, common bucketSet
	under.add(from, to)
	for w := range common {
		common[w] = under[w] & wanted[w]
	}
	switch common {
	case bucketSet{}:
		return sets
	case under:
		return append(sets, c.sets[node])
	}
	middle := (from + to) / 2
	return c.appendSets(c.appendSets(sets, wanted, 2*node, from, middle), wanted, 2*node+1, middle, to)
}
