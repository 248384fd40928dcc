package argschema

import (
	"sort"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// A tool's schema may grow by these amounts, and by maxGrowth if it is not recursive. Past that, its
// deepest references are left for the tool to check. A recursive one gets less, since it has to be cut
// somewhere, and each further definition would double its size.
const (
	recursiveGrowth = 4
	toolAllowance   = 2000 * partCost
)

// limitHops chooses how many references deep a tool's schema is written out. The answer
// depends on that schema alone, so that a gateway gets the type that the compiler got.
func (w *lowering) limitHops(s *schema) {
	if w.author != Tool || w.literal || len(w.targets) == 1 { // the root is always a target
		return
	}
	growth := maxGrowth
	if w.isRecursive {
		growth = recursiveGrowth
	}
	room := toolAllowance + growth*sizeOf(w.root.Value)
	overflows := func(hops int) bool {
		trial := lowering{Lowerer: New(new(report.Log)), root: w.root, author: Tool, room: room, hops: hops}
		trial.normal(s, false)
		return trial.room < 0
	}
	if overflows(w.hops) {
		w.hops = max(sort.Search(tree.MaxDepth, overflows)-1, 0)
	}
}

// outline returns b without what it says of members and elements.
func (b *branch) outline() *branch {
	cut := *b
	cut.items, cut.tuple, cut.others, cut.properties, cut.required = nil, nil, nil, nil, nil
	cut.names, cut.rules, cut.nots = nil, nil, nil
	return &cut
}
