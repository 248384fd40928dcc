package runtime

import (
	"math/bits"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// planIndex finds an action's plan by name, more quickly than a map does. A name
// may be in one of a few neighbouring slots. Whatever does not fit there goes in a
// map, so names that collide cost no more than that.
type planIndex struct {
	slots    []*plan
	shift    uint
	overflow map[string]*plan
}

const neighbours = 2

// Multiplying by goldenRatio mixes all of a number into the product's high bits.
const goldenRatio = 0x9e3779b97f4a7c15

func newPlanIndex(actions int) planIndex {
	width := uint(bits.Len(uint(actions))) + 2
	return planIndex{slots: make([]*plan, 1<<width+neighbours), shift: 64 - width, overflow: map[string]*plan{}}
}

func (x *planIndex) home(name value.Outline) uint64 {
	return name.Fingerprint() * goldenRatio >> (x.shift % 64)
}

func (x *planIndex) add(p *plan) {
	slots := x.slots[x.home(p.name):][:neighbours]
	if free := slices.Index(slots, nil); free >= 0 {
		slots[free] = p
	} else {
		x.overflow[p.action.Name] = p
	}
}

// find returns nil for an action that is not declared.
func (x *planIndex) find(action string) *plan {
	name := value.OutlineOf(action)
	at := x.home(name)
	if p := x.slots[at]; p != nil && p.name == name && name.IsWhole() {
		return p
	}
	for _, p := range x.slots[at : at+neighbours] {
		if p == nil || p.name == name && p.action.Name == action {
			return p
		}
	}
	return x.overflow[action]
}
