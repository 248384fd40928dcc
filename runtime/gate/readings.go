package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// maxReadings bounds how many times one call is decided.
const maxReadings = 64

// mostReadings allows a large call fewer, since each is decided while the store is locked.
func (c *canonicalCall) mostReadings() int {
	const room, valueCost = 32 << 20, 64 // in bytes of text
	return min(maxReadings, 1+room/(len(c.text)+valueCost*countValues(c.completed)))
}

func countValues(v value.Value) int {
	n := 1
	for _, item := range v.Items() {
		n += countValues(item)
	}
	for _, m := range v.Members() {
		n += countValues(m.Value)
	}
	return n
}

// readings returns the other calls that this one could mean, because its paths pass through
// links. There is one for each way to choose a spelling of each argument.
func (a *attempt) readings() ([]runtime.Request, *Refusal) {
	if refusal := a.checkDirectoriesRead(a.action); refusal != nil {
		return nil, refusal
	}
	if a.followGivenDirectories(); len(a.paths.leadsTo)+len(a.paths.unresolved) == 0 {
		return nil, nil
	}
	isTested := maps.Clone(a.policy.pathUse(a.action).arguments)
	for _, d := range a.context.Delegations {
		findPathTests(&expr.Expr{Op: expr.And, Of: d.Grant.Constraints}, isTested)
	}
	all := []runtime.Request{{Action: a.action, Arguments: a.call.completed.Interface().(map[string]any)}}
	most := a.call.mostReadings()
	for _, m := range a.call.completed.Members() {
		spellings, err := a.spellings(m, isTested[m.Key], most)
		if err == nil && len(all)*(1+len(spellings)) > most {
			err = fmt.Errorf("the call's links give it more meanings than the %d that a call of its size may have", most)
		}
		if err != nil {
			return nil, &Refusal{Reason: UnresolvedPath, Argument: m.Key, Err: err}
		}
		for _, request := range all { // which does not visit what it appends
			for _, spelling := range spellings {
				request.Arguments = maps.Clone(request.Arguments)
				request.Arguments[m.Key] = spelling
				all = append(all, request)
			}
		}
	}
	return all[1:], nil
}

// spellings returns an argument with its paths replaced by what they lead to. The nth has the
// nth other spelling of each path, or its last, so the last has them all fully resolved.
func (a *attempt) spellings(m value.Member, isTested bool, most int) (all []any, err error) {
	for n := range most {
		isNew := false
		spelling := replacePaths(m.Key, m.Value.Interface(), isTested, func(path string) string {
			if isTested {
				err = cmp.Or(err, a.paths.unresolved[path])
			}
			others := a.paths.leadsTo[path]
			if others == nil {
				return path
			}
			if a.links == nil {
				a.links = map[string][]string{}
			}
			a.links[path], isNew = others, isNew || n < len(others)
			return others[min(n, len(others)-1)]
		})
		if err != nil || !isNew {
			break
		}
		all = append(all, spelling)
	}
	return all, err
}

// replacePaths changes, in place, each path in v, which is or is inside the member called key.
func replacePaths(key string, v any, isPath bool, replace func(string) string) any {
	isPath = isPath || hasWord(key, pathWords)
	switch v := v.(type) {
	case string:
		if isPath || strings.Contains(v, "/") && hasWord(key, placeWords) { // a target called "prod" is no path
			return replace(v)
		}
	case []any:
		for i, item := range v {
			v[i] = replacePaths(key, item, isPath, replace)
		}
	case map[string]any:
		for key, member := range v {
			v[key] = replacePaths(key, member, isPath, replace)
		}
	}
	return v
}

// decideReadings decides the call as it is written and in each other reading. It keeps the
// strictest verdict and the events and charges of them all.
func (a *attempt) decideReadings() *Refusal {
	refusal := a.decide()
	if refusal != nil && !a.goesOnAfterRefusal() {
		return refusal
	}
	readings, unresolved := a.readings()
	a.otherRequests, refusal = readings, cmp.Or(refusal, unresolved)
	for i := 0; refusal == nil && i < len(readings); i++ {
		refusal = a.decideReading(readings[i])
	}
	return refusal
}

func (a *attempt) decideReading(request runtime.Request) *Refusal {
	p := *a.proposal
	other := &attempt{txn: a.txn, proposal: &p, action: a.action, event: a.event, facts: a.facts, whole: a.whole}
	call, refusal := p.policy.canonical(request, p.resource)
	if refusal == nil {
		call.text = a.call.text // an exception is for the operation that will run
		p.call = call
		refusal = other.decide()
	}
	if refusal != nil {
		if refusal.Err == nil && refusal != errNeedsAnalysis {
			refusal.Err = a.explainLinks()
		} else if strings.HasPrefix(refusal.Reason, "rule[") {
			refusal.Err = fmt.Errorf("%w; %w", refusal.Err, a.explainLinks())
		}
		return refusal
	}
	if other.decision.Verdict.StricterThan(a.decision.Verdict) {
		a.decision.Verdict, a.decision.Reason, a.decision.Event = other.decision.Verdict, other.decision.Reason, other.decision.Event
	}
	if other.waiver != nil {
		a.waiver, a.waived = other.waiver, append(a.waived, other.waived...)
	}
	a.decision.Charges = slices.Concat(a.decision.Charges, other.decision.Charges)
	a.fires = append(a.fires, other.fires...)
	return nil
}

func (a *attempt) explainLinks() error {
	path := slices.Min(slices.Collect(maps.Keys(a.links)))
	return fmt.Errorf("%.200q is also %.200q, through a symbolic link", path, a.links[path][len(a.links[path])-1])
}
