package logic

// watcher keeps track of which parts of a large conjunction hold when each variable takes its
// sample. It looks again only at the parts whose variables have moved.
type watcher struct {
	parts     []*Formula
	readers   map[*Var][]int // the parts that test each variable
	inDoubt   []int          // the parts that are not known to hold
	isInDoubt []bool
}

func (b *Budget) newWatcher(f *Formula) watcher {
	w := watcher{parts: appendConjuncts(nil, f), readers: map[*Var][]int{}}
	w.isInDoubt = make([]bool, len(w.parts))
	for i, part := range w.parts {
		w.doubt(i)
		b.eachTest(part, func(test *Formula) {
			if list := w.readers[test.v]; list == nil || list[len(list)-1] != i {
				w.readers[test.v] = append(list, i)
			}
		})
	}
	return w
}

// appendConjuncts splits f into parts that must all hold. It takes "a implies b and c" apart too.
func appendConjuncts(parts []*Formula, f *Formula) []*Formula {
	switch {
	case f.op == and:
		for _, part := range f.parts {
			parts = appendConjuncts(parts, part)
		}
	case f.op == or && len(f.parts) == 2 && f.parts[0].op == member:
		for _, part := range appendConjuncts(nil, f.parts[1]) {
			parts = append(parts, Or(f.parts[0], part))
		}
	default:
		parts = append(parts, f)
	}
	return parts
}

func (w *watcher) doubt(part int) {
	if !w.isInDoubt[part] {
		w.isInDoubt[part], w.inDoubt = true, append(w.inDoubt, part)
	}
}

// moveSamples brings the samples into the ranges that a search has found.
func (w *watcher) moveSamples(b *Budget) {
	for _, v := range b.cuts {
		if before := v.sampled; v.sample() != before {
			b.Spend(len(w.readers[v]))
			for _, part := range w.readers[v] {
				w.doubt(part)
			}
		}
	}
}

// resetSamples moves each sample to its lowest cell, which is the simplest.
func (w *watcher) resetSamples(b *Budget) {
	if !b.Spend(len(w.parts)) {
		return
	}
	for v := range w.readers {
		v.sampled = v.Low
	}
	for part := range w.parts {
		w.doubt(part)
	}
}

// appendBroken appends up to limit parts that do not hold.
func (w *watcher) appendBroken(b *Budget, list []*Formula, limit int) []*Formula {
	for i := len(w.inDoubt) - 1; i >= 0 && limit > 0; i-- {
		if part, last := w.inDoubt[i], len(w.inDoubt)-1; b.holdsAtSample(w.parts[part]) {
			w.isInDoubt[part], w.inDoubt[i], w.inDoubt = false, w.inDoubt[last], w.inDoubt[:last]
		} else {
			list, limit = append(list, w.parts[part]), limit-1
		}
	}
	return list
}
