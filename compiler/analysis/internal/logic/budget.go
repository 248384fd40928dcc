package logic

// Budget bounds work by a count of steps, so that running out is repeatable.
type Budget struct {
	steps int
	held  int // the steps whose results the levels of a search still hold
	stack []*Formula
	cuts  []*Var // the variables that the levels of a search have narrowed

	// Done, if set, ends the budget when it is closed.
	Done     <-chan struct{}
	unpolled int // the steps since Done was last found open
}

// NewBudget returns a budget of so many steps.
func NewBudget(steps int) *Budget { return &Budget{steps: steps} }

// Spend takes steps, and reports whether the budget had them.
func (b *Budget) Spend(steps int) bool {
	const stepsPerPoll = 10_000
	b.steps -= steps
	if b.unpolled += steps; b.unpolled > stepsPerPoll {
		select {
		case <-b.Done:
			b.steps = -1
		default:
			b.unpolled = 0
		}
	}
	return b.steps >= 0
}

// A step allocates some tens of bytes at most, so this bounds memory however large the budget.
const maxHeld = 1 << 23

// hold records that the results of this many more steps are kept in memory. A negative number
// releases them. Keeping too many ends the budget.
func (b *Budget) hold(steps int) {
	if b.held += steps; b.held > maxHeld {
		b.steps = -1
	}
}

// within runs work on at most so many of the steps.
func (b *Budget) within(steps int, work func()) {
	kept := b.steps - steps
	b.steps = steps
	work()
	b.steps = kept + b.Left()
}

// Left returns the steps that remain.
func (b *Budget) Left() int { return max(b.steps, 0) }

// Spent reports whether the budget has run out.
func (b *Budget) Spent() bool { return b.steps < 0 }
