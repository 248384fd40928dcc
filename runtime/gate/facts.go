package gate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
	"github.com/ctrlc-policy/ctrlc/runtime/internal/memory"
)

// factUse is what a call has to do with facts. Its record holds it only until the call
// ends, since it has keys and arguments.
type factUse struct {
	// Reads are kept only while the commitment is open.
	Reads  []memory.Read `json:"reads,omitzero"`
	Writes []factWrite   `json:"writes,omitzero"`
	// Declarations is the digest of the facts that Writes were worked out from.
	Declarations string `json:"declarations,omitzero"`
}

type factWrite struct {
	Write       runtime.Write `json:"write"`
	Claim       memory.Claim  `json:"claim"`
	HasNoResult bool          `json:"has_no_result,omitzero"`
	// IsUnpermitted says that the call runs only because it is observed. What it writes becomes unknown.
	IsUnpermitted bool `json:"is_unpermitted,omitzero"`
}

func (r *record) writes() []factWrite {
	if r.Facts == nil {
		return nil
	}
	return r.Facts.Writes
}

// giveFacts checks the facts that a dispatcher gives, and returns those of a task that starts with them.
func (request *taskRequest) giveFacts(p *policy) *Refusal {
	var err error
	if request.givenFacts, err = p.Program().AdmitFacts(lang.GivenTask, request.inputs.facts); err == nil {
		request.newFacts, err = memory.New(request.givenFacts)
	}
	if err != nil {
		return &Refusal{Reason: runtime.InvalidRequest, Err: err}
	}
	return nil
}

// admitFacts checks and copies the facts that come with a call.
func (p *policy) admitFacts(facts map[string]any) (map[string]value.Value, *Refusal) {
	admitted, err := memory.AdmitCall(p.Program(), facts)
	if err != nil {
		return nil, &Refusal{Reason: runtime.InvalidRequest, Err: err}
	}
	return admitted, nil
}

func (task *Task) hasFacts() bool {
	return task.template.FactsDigest != "" || slices.ContainsFunc(task.edited, func(t *lang.TaskTemplate) bool { return t.FactsDigest != "" })
}

// factsOf returns nil if the task has no facts, or has them no longer.
func (t *txn) factsOf(task *Task) *memory.Task {
	if task == nil || !task.hasFacts() {
		return nil
	}
	return t.Facts.Get(task.Graph)
}

// checkSameFacts refuses to join a task with a value that it was not started with.
func (t *txn) checkSameFacts(task *Task, given map[string]value.Value) *Refusal {
	facts := t.factsOf(task)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if facts == nil || !facts.IsDropped(name) && !facts.Holds(name, given[name]) {
			refusal := refuse(runtime.TaskInvalid, "task %s is live, and was not started with this value; end it before starting another", task.Graph)
			refusal.Fact = name
			return refusal
		}
	}
	return nil
}

func (t *txn) lapseFacts() (more bool) {
	page := t.Facts.Overdue(t.now, pageSize)
	for _, task := range page {
		if t.Full {
			return true
		}
		t.Facts.Delete(task)
	}
	return len(page) == pageSize
}

// callFacts is the facts as one attempt finds them, in all the readings of its call.
type callFacts struct {
	*memory.Reader
	task   *memory.Task
	writes []factWrite
}

// openFacts lets the evaluator look facts up.
func (a *attempt) openFacts() {
	if a.policy.Program().Facts == nil {
		return
	}
	if a.facts == nil {
		a.facts = a.readFacts(a.factsOf(a.task))
	}
	a.context.FactReader = a.facts.Reader
}

func (a *attempt) readFacts(task *memory.Task) *callFacts {
	reader := memory.NewReader(a.policy.Program(), task, a.givenFacts)
	if a.conversation != "" {
		reader.Conversation = shorten(a.digest("conversation", a.conversation))
	}
	return &callFacts{Reader: reader, task: task}
}

// findWrites works out what the call and its parts write.
func (a *attempt) findWrites() *Refusal {
	if a.facts == nil {
		return nil
	}
	for _, m := range a.steps() {
		writes, refusal := m.ownWrites()
		if refusal != nil {
			return refusal
		}
		for _, w := range writes {
			// Nothing says which part a result came from, so no part may take a value from it.
			a.facts.writes = append(a.facts.writes, factWrite{Write: w, HasNoResult: m != a || a.isPart && a.members != nil})
		}
	}
	if a.sharesTask && a.conversation == "" && a.facts.writes != nil {
		return refuse(runtime.InvalidRequest, "this call gives a fact, so the program that makes it must name its conversation")
	}
	return nil
}

// ownWrites returns what one request writes. A call through a symbolic link writes the
// entries of each name that its path has.
func (a *attempt) ownWrites() (writes []runtime.Write, _ *Refusal) {
	if a.facts == nil || a.facts.task == nil || !mayWrite(a.policy.Program(), a.action) {
		return nil, nil
	}
	uncharged := a.context
	uncharged.ChargesBudgets = false
	readings, taken := slices.Concat([]runtime.Request{a.call.request}, a.otherRequests), map[factSource]int{}
	for _, request := range readings {
		entailed, denial := a.policy.Entails(request, uncharged)
		if denial != nil {
			return nil, refusalOf(denial)
		}
		for _, w := range entailed.Writes {
			if a.Full && countValues(w.Arguments) > store.ManyItems { // a transaction takes only one large write
				return nil, errBacklog
			}
			isSameEntry := func(o runtime.Write) bool { return o.Fact == w.Fact && o.Key == w.Key && o.AnyKey == w.AnyKey }
			if i := slices.IndexFunc(writes, isSameEntry); i < 0 || a.policy.Program().Fact(w.Fact).IsSet() {
				writes = append(writes, w)
			} else if first := &writes[i]; w.Unsure || !slices.Equal(w.Sources, first.Sources) {
				first.Unsure = true
			}
			for _, position := range w.Sources {
				taken[factSource{w.Fact, position}]++
			}
		}
	}
	// A link inside a trusted directory may lead out of it, so a source must take every reading.
	for i := range writes {
		w := &writes[i]
		sure := slices.DeleteFunc(w.Sources, func(position int) bool { return taken[factSource{w.Fact, position}] < len(readings) })
		w.Sources, w.Unsure = sure, w.Unsure || len(sure) < len(w.Sources)
	}
	return writes, nil
}

// factSource is one of a fact's "from" entries.
type factSource struct {
	fact     string
	position int
}

func mayWrite(p *lang.Program, action string) bool {
	return slices.ContainsFunc(p.Facts, func(f lang.Fact) bool {
		return slices.ContainsFunc(f.From, func(s lang.FactSource) bool { return pattern.Actions.MatchAny(s.Actions, action) })
	})
}

// readsDigest stands for all that the call has read, and is empty if that is nothing.
func (a *attempt) readsDigest() string {
	if a.facts == nil {
		return ""
	}
	if reads := a.facts.Reads(); len(reads) > 0 {
		return a.digest("facts", toJSON(&reads))
	}
	return ""
}

// claimFacts makes what the call writes unknown to other calls, and notes what it read.
func (a *attempt) claimFacts(r *record, wouldHave *audit.WouldHave) {
	if a.facts == nil {
		return
	}
	r.Facts = new(factUse)
	// Enforced rules read what an observed call writes, at once or when enforcing begins. So it
	// gives values only if enforcing would have let it run, both now and when it is redeemed.
	feedsEnforced := a.observing && a.facts.writes != nil
	isUnpermitted := feedsEnforced && wouldHave.Decision != runtime.Allow
	if !a.redeem && (!a.observing || feedsEnforced && !isUnpermitted) {
		r.Facts.Reads = a.facts.Reads()
	}
	for _, w := range a.facts.writes {
		w.Claim, w.IsUnpermitted = a.policy.claim(a.facts.task, w.Write), isUnpermitted
		w.Claim.Conversation = a.facts.Conversation
		r.Facts.Writes = append(r.Facts.Writes, w)
	}
	if r.Facts.Writes != nil {
		r.Facts.Declarations = a.policy.factsDigest
		a.Facts.Update(a.task.Graph, a.facts.task)
	}
}

func (p *policy) claim(facts *memory.Task, w runtime.Write) memory.Claim {
	return facts.Claim(p.Program().Fact(w.Fact), memory.Write{Key: w.Key, AnyKey: w.AnyKey, Unsure: w.Unsure, Values: w.Values})
}

// checkReads refuses a commitment whose decision would now read something else. The facts of
// the call are compared only if the executor gives them again.
func (t *txn) checkReads(p *policy, r *record, again map[string]any) *Refusal {
	if r.Facts == nil || r.Facts.Reads == nil {
		return nil
	}
	given, _ := p.admitFacts(again) // [Executor.Redeem] has checked the names
	var facts *memory.Task
	if r.Task != nil {
		facts = t.Facts.Get(r.Task.Graph)
	}
	for _, w := range r.Facts.Writes {
		if facts != nil {
			facts.Release(w.Claim) // only in memory: a call's own claims hide nothing from it
		}
	}
	now := memory.NewReader(p.Program(), facts, given)
	for _, read := range r.Facts.Reads {
		// A commitment of the next release may have read a fact that this one lacks.
		if f := p.Program().Fact(read.Fact); f == nil || (again != nil || f.BelongsToTask()) && now.HasChanged(read) {
			return &Refusal{Reason: StaleFact, Fact: read.Fact}
		}
	}
	return nil
}

// gain is what a result gives for one write. The zero gain is a value that went missing.
type gain struct {
	values   []value.Value
	complete bool
	misfit   string
	overflow string // like misfit, if the task had no room; each run of the transaction sets it again
}

func (g gain) isLarge() bool { return len(g.values) > store.ManyItems }

// gainsOf reads a result before the store is locked. If this process has other declarations
// by now, or the result cannot be read, the values count as missing.
func (h *Host) gainsOf(r *record, result any) []gain {
	gains, p := make([]gain, len(r.writes())), h.policy.Load()
	if len(gains) == 0 || p == nil || p.factsDigest != r.Facts.Declarations {
		return gains
	}
	v, _ := recovering(func() (value.Value, error) { return resultOf(result), nil })
	for i, w := range r.writes() {
		f, g := p.Program().Fact(w.Write.Fact), &gains[i]
		if w.IsUnpermitted {
			continue
		} else if w.HasNoResult {
			g.values, g.complete = w.Write.Values(f, value.Value{})
		} else if g.values, g.complete = w.Write.Values(f, v); !g.complete && h.config.Misfit != nil {
			g.misfit = w.Write.Misfit(f, v)
		}
	}
	return gains
}

// settleFacts ends a call's claims. Only a committed call has gains.
func (t *txn) settleFacts(r *record, outcome audit.Outcome, gains []gain) {
	writes := r.writes()
	if r.Facts = nil; writes == nil {
		return
	}
	facts := t.Facts.Get(r.Task.Graph)
	if facts == nil { // the task is over
		return
	}
	for i, w := range writes {
		switch outcome {
		case Committed:
			if gains[i].overflow = ""; facts.Commit(w.Claim, gains[i].values, gains[i].complete) {
				gains[i].overflow = fmt.Sprintf("the fact %q misses a value: a task holds at most %d values in %d MiB", w.Claim.Fact, memory.MaxValues, memory.MaxBytes>>20)
			}
		case Failed:
			facts.Release(w.Claim)
		default:
			facts.Lose(w.Claim)
		}
	}
	t.Facts.Update(r.Task.Graph, facts)
}
