package testcase

import (
	"slices"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/compiler/policytest"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// lowerFacts converts a mapping of facts, whose names and types it checks.
func (c *checker) lowerFacts(n *tree.Node) value.Value {
	if c.known == nil || n.Kind != tree.Mapping {
		return c.lowerArguments(n)
	}
	checkDigits(n, c.log)
	var members []value.Member
	for _, e := range n.Entries {
		checkKnown(c.log, e.Key, c.known.facts, fault.UnknownFact, "fact", "name one of the policy's facts")
		f := c.known.program.Fact(e.Key.Text)
		if f == nil {
			continue
		}
		v, ok := e.Value.Data(c.log, func() argtype.Shape { return f.WholeType().Alternatives() })
		if _, fits := f.WholeType().Extract(v.Interface(), new(value.Arena)); ok && !fits && !c.namesEveryReason() {
			c.log.Error(e.Span(), fault.New(fault.TypeMismatch, "this does not fit the type of the fact %q%s, so it would be unknown", f.Name, shapeNote(f)).
				WithHelp("correct it; if it is meant, expect a reason"))
		}
		members = append(members, value.Member{Key: f.Name, Value: v})
	}
	return value.OfObject(members)
}

func shapeNote(f *lang.Fact) string {
	return map[expr.Shape]string{expr.Set: " (a list of its values)", expr.Table: " (a mapping from keys to its values)"}[f.Shape()]
}

func (c *checker) namesEveryReason() bool {
	return !slices.ContainsFunc(c.calls, func(call source.TestCall) bool { return call.Expect.Reason == "" })
}

// lowerCallFacts converts the facts that the host gives with one call.
func (c *checker) lowerCallFacts(at tree.Entry) value.Value {
	if at.Value == nil || !isKind(at, tree.Mapping, c.log) {
		return value.Value{}
	}
	for _, e := range at.Value.Entries {
		if c.known == nil {
			break
		}
		if f := c.known.program.Fact(e.Key.Text); f != nil && f.BelongsToTask() {
			c.log.Error(e.Key.Span(), fault.New(fault.InvalidValue, "the fact %q belongs to the task, so a call cannot give it", f.Name).
				WithHelp("move it to the facts of the case's context"))
		}
	}
	return c.lowerFacts(at.Value)
}

// lowerOutcome converts how a call ends: its result with its labels, or its error.
func (c *checker) lowerOutcome(s *source.TestCall, action *lang.Action, call *policytest.Call) {
	call.Error, call.NotExecuted = s.Error, s.NotExecuted
	if s.NotExecuted && s.Value.Get("error") == nil {
		c.log.Error(s.Value.Find("not_executed").Key.Span(), fault.New(fault.MissingKey, `"not_executed" needs "error"`).WithHelp("say how the call failed"))
	}
	if s.Result == nil || !c.hasTemplate(s.Value.Find("result").Key) || action == nil {
		return
	}
	result := s.Value.Find("result")
	given, sources := result.Value, c.known.keptFrom(action)
	switch {
	case pattern.Actions.MatchAny(c.template.Classify, action.Name):
		if given.Kind != tree.Mapping {
			c.log.Error(result.Span(), fault.New(fault.TypeMismatch, "%q classifies %q, so its result is a mapping of labels, unclassified and value", c.template.Name, action.Name).
				WithHelp("put what the tool returns under value"))
			return
		}
		var described source.ClassifiedResult
		source.Decode(given, source.TestV1, &described, c.log)
		described.Origin = result
		call.Events, given = c.eventsOf(&described.Classification, false), (*tree.Node)(described.Returned)
	case sources == nil && (given.Get("labels") != nil || given.Get("unclassified") != nil):
		c.log.Error(result.Span(), fault.New(fault.InvalidValue, "%q does not classify %q, so its results never have labels", c.template.Name, action.Name).
			WithHelp("add the action to the template's classify, or remove this"))
	}
	if given == nil {
		return
	}
	if s.Error != "" {
		c.log.Error(result.Key.Span(), fault.New(fault.ConflictingKeys, "a call that has an error returns no value").WithHelp("remove one of them"))
	}
	call.Result = c.lowerResult(given, sources)
}

// lowerResult reads ambiguous scalars by the types of the facts that keep the whole result.
func (c *checker) lowerResult(n *tree.Node, sources []keeper) value.Value {
	log := c.log
	if sources == nil {
		log = new(report.Log) // nothing reads it
	}
	v, _ := n.Data(log, func() (shape argtype.Shape) {
		for _, s := range sources {
			if s.from.Value.Term == expr.Result {
				shape = slices.Concat(shape, s.fact.Type.Alternatives(), s.fact.WholeType().Alternatives())
			}
		}
		return shape
	})
	return v
}

// keeper is a fact with one of its sources.
type keeper struct {
	fact *lang.Fact
	from *lang.FactSource
}

// keptFrom returns the sources that name an action.
func (n *names) keptFrom(a *lang.Action) []keeper {
	return slices.Concat(n.keepers.AppendMatches(nil, a.Name)...)
}
