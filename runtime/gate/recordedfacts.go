package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/ctrlc-policy/ctrlc/lang"
)

// recordedFacts keeps the "given: task" facts that a recording's start lines hold, so that only
// a task's first call reads them from the store.
type recordedFacts struct {
	mu    sync.Mutex
	byKey map[string]map[string]any
	bytes int64
}

const maxRecordedFactBytes = 32 << 20

func (r *recordedFacts) get(key string) (given map[string]any, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	given, ok = r.byKey[key]
	return given, ok
}

func (r *recordedFacts) put(key string, given map[string]any, bytes int64) {
	const overhead = 1 << 10
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey == nil || r.bytes > maxRecordedFactBytes {
		r.byKey, r.bytes = map[string]map[string]any{}, 0
	}
	r.byKey[key], r.bytes = given, r.bytes+bytes+overhead
}

// taskFacts returns the task's "given: task" facts, or nil. Without them the start is still worth recording.
func (a *attempt) taskFacts(ctx context.Context) map[string]any {
	p, kept := a.policy.Program(), &a.host.recordedFacts
	isGiven := func(f lang.Fact) bool { return f.Given == lang.GivenTask }
	if !slices.ContainsFunc(p.Facts, isGiven) {
		return nil
	}
	key := a.givenVersions()
	given, ok := kept.get(key)
	if ok {
		return given
	}
	err := a.host.view(ctx, func(t *txn) *Refusal {
		given = map[string]any{}
		facts := t.factsOf(a.task)
		for i, f := range p.Facts {
			if facts != nil && isGiven(f) {
				if v := facts.Known(&p.Facts[i]); !v.IsZero() {
					given[f.Name] = v.Interface()
				}
			}
		}
		return nil
	})
	if given = jsonData(given); err == nil && key != "" {
		kept.put(key, given, a.facts.task.Bytes)
	}
	return given
}

// givenVersions names the state of the given facts, which a prompt or a new policy may change.
// It is empty if the call was refused before the task's facts were opened.
func (a *attempt) givenVersions() string {
	if a.facts == nil || a.facts.task == nil {
		return ""
	}
	key := a.policy.Digest() + a.task.Graph
	for _, f := range a.facts.task.Facts {
		if declared := a.policy.Program().Fact(f.Name); declared != nil && declared.Given == lang.GivenTask {
			key += fmt.Sprint(" ", *f)
		}
	}
	return key
}
