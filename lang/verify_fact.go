package lang

import (
	"iter"
	"regexp"
	"strconv"
	"sync"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// A fact's name must also work in --fact NAME=VALUE.
var factName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`) })

func (v *verifier) factTypesAreWellFormed(at *place) {
	for _, f := range v.program.Facts {
		if problem := f.Type.Check(); problem != nil {
			v.report(at.in(f.Name).in("type"), problem)
		}
	}
}

func (v *verifier) fact(at *place, f *Fact) {
	if expr.IsReserved(f.Name) {
		v.report(at, fault.New(fault.PrincipalCondition, "%q cannot name a fact, because no condition sees the principal or its context", f.Name).
			WithHelp("say who may act with a grant's subject; if the fact is about something else, rename it, as in customer"))
	} else if !factName().MatchString(f.Name) {
		v.report(at, fault.New(fault.InvalidValue, "%q cannot name a fact", f.Name).
			WithHelp(`start with an ASCII letter or "_", and go on with those, digits and "-"`))
	}
	v.exactlyOne(at, "given", f.Given != 0, "keep", f.Keep != 0)
	if (f.Given == 0) == (f.Keep == 0) {
		return // the other checks depend on which was meant
	}
	v.atMostOne(at, "given", f.Given != 0, "from", f.From != nil)
	if f.Keep != 0 && f.From == nil {
		v.reportMissing(at, "nothing gives the fact "+quote(f.Name)+" a value", "add from: [{actions: [PATTERN], value: result}]", "from")
	}
	if f.BelongsToTask() && v.program.Tasks == nil {
		v.report(at, fault.New(fault.MissingKey, "the fact %q belongs to a task, and the policy has no tasks", f.Name).
			WithHelp("add a template under tasks, or have the host supply the fact with given: call")).needs(Path{"tasks", AnyName})
	}
	checkFilled(v, at.in("from"), f.From)
	for i := 0; i < len(f.From) && f.Keep != 0; i++ {
		v.factSource(at, f, i)
	}
}

func (v *verifier) factSource(fact *place, f *Fact, i int) {
	at, s := fact.in("from").in(strconv.Itoa(i)), &f.From[i]
	uses := v.selector(at, &s.Selector, guards)
	switch {
	case s.Key != nil && f.Keep != KeepLatest:
		v.report(at.in("key"), fault.New(fault.ConflictingKeys, "key makes a table, which needs keep: latest").
			WithHelp("remove key, or keep the latest value")).Note(fact.path("keep"), "the fact keeps %s", f.Keep)
	case f.Keep == KeepLatest && (s.Key != nil) != f.IsTable():
		v.report(at, fault.New(fault.MissingKey, "some entries of from have a key and others do not").
			WithHelp("give each a key to make a table, or none to keep one value")).needs(fact.path("from"))
	case v.formula(at.in("key"), s.Key, inKey):
		uses = append(uses, keyUse(s.Key))
	}
	if s.Value == nil {
		v.reportMissing(at, "value is missing", "write value: result", "value")
	} else if v.formula(at.in("value"), s.Value, inValue) {
		uses = append(uses, valueUse(s.Value, f))
	}
	v.fitActions(at, s.Actions, uses, guards)
}

var conditionRoots = []expr.Root{expr.Facts, expr.Now}

// refusesResult explains the fault of a condition that is well formed but for reading the result.
func (v *verifier) refusesResult(at *place, e *expr.Expr) bool {
	_, problem := e.Check(expr.Facts, expr.Now, expr.Result)
	return problem == nil && !v.readsOnly(at, e.Reads(), inCondition)
}

// formula is [verifier.condition] for a formula.
func (v *verifier) formula(at *place, f *expr.Formula, refuse restriction) bool {
	if f == nil {
		return false
	}
	if problem := f.Check(expr.Facts, expr.Now, expr.Result); problem != nil {
		v.report(at, problem)
		return false
	}
	return v.readsOnly(at, f.Reads(), refuse)
}

// restriction says why an expression may not make a read where it is, or returns nil.
type restriction func(expr.Read) *fault.Fault

// readsOnly reports the first read that is refused, and whether there is none.
func (v *verifier) readsOnly(at *place, reads iter.Seq[expr.Read], refuse restriction) bool {
	r, problem := firstRefused(reads, refuse)
	if problem != nil {
		f := v.report(at, problem)
		f.Test, f.Term = r.Test, r.Term
	}
	return problem == nil
}

// firstRefused is a function of its own so that no place escapes to the heap through the loop.
func firstRefused(reads iter.Seq[expr.Read], refuse restriction) (expr.Read, *fault.Fault) {
	for r := range reads {
		if problem := refuse(r); problem != nil {
			return r, problem
		}
	}
	return expr.Read{}, nil
}

func inCondition(r expr.Read) *fault.Fault {
	if r.Root != expr.Result {
		return nil
	}
	return fault.New(fault.UnsupportedExpression, "a call has no result yet when it is decided").
		WithHelp("only the value of a fact reads result; keep it under facts, and read that in later calls")
}

func inKey(r expr.Read) *fault.Fault {
	if r.Root == expr.Args {
		return nil
	}
	return fault.New(fault.UnsupportedExpression, "a key reads only args, not %s", r.Root).
		WithHelp("the entry must be known before the call runs, so that no other call relies on it meanwhile")
}

func inValue(r expr.Read) *fault.Fault {
	if r.Root == expr.Args || r.Root == expr.Result {
		return nil
	}
	return fault.New(fault.UnsupportedExpression, "a value reads only args and result, not %s", r.Root).
		WithHelp("test it in the when of this entry, or in the rule that reads the fact")
}

// inCapability keeps a ceiling from changing after its task has started.
func (v *verifier) inCapability(r expr.Read) *fault.Fault {
	const help = "a ceiling is fixed when its task starts; put this test in a rule or an invariant"
	if r.Root == expr.Now {
		return fault.New(fault.UnsupportedExpression, "a capability cannot read now").WithHelp(help)
	}
	if r.Root == expr.Facts {
		if f := v.program.Fact(r.Steps[0].Text()); f != nil && (f.Given == GivenCall || f.Keep != 0) {
			return fault.New(fault.UnsupportedExpression, "a capability reads only facts with given: task, and %q is not one", f.Name).WithHelp(help)
		}
	}
	return nil
}
