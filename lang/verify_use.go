package lang

import (
	"iter"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// use is one place where a policy reads arguments: through a condition or a formula, or by
// naming one.
type use struct {
	key  string // where in the source it is
	test *expr.Expr

	formula  *expr.Formula
	argument string
	want     argtype.Shape // what the formula or the argument must be able to be; nil for anything
}

var (
	slotShape = argtype.Shape{{Kind: argtype.String}, {Kind: argtype.Integer}}
	sumShape  = argtype.Shape{{Kind: argtype.Integer}}
)

func slotUse(argument string) use { return use{argument: argument, want: slotShape} }
func sumUse(argument string) use  { return use{key: "sum", argument: argument, want: sumShape} }
func keyUse(f *expr.Formula) use  { return use{key: "key", formula: f, want: slotShape} }

// valueUse is a formula that gives a value to a fact. A set also takes a list of values.
func valueUse(f *expr.Formula, fact *Fact) use {
	want := argtype.Shape(fact.Type.Alternatives())
	if fact.IsSet() {
		want = append(want, &argtype.Type{Kind: argtype.Array, Items: fact.Type})
	}
	return use{key: "value", formula: f, want: want}
}

// formulaUse is a formula that must give one of some kinds, or anything if there are none.
func formulaUse(key string, f *expr.Formula, kinds ...argtype.Kind) use {
	u := use{key: key, formula: f}
	for _, kind := range kinds {
		u.want = append(u.want, &argtype.Type{Kind: kind})
	}
	return u
}

// reads yields what u's condition or formula reads.
func (u use) reads() iter.Seq[expr.Read] {
	if u.formula != nil {
		return u.formula.Reads()
	}
	return u.test.Reads()
}

// inputs returns the types that an expression is checked against, given that of the arguments.
func (v *verifier) inputs(t *argtype.Type) argtype.Inputs {
	if v.factTypes == nil {
		v.factTypes = argtype.Facts{}
		for i := range v.program.Facts {
			f := &v.program.Facts[i]
			v.factTypes[f.Name] = argtype.Fact{Type: f.Type, Shape: f.Shape()}
		}
	}
	return argtype.Inputs{Args: t, Facts: v.factTypes}
}

func (v *verifier) fit(u use, t *argtype.Type) []argtype.Misfit {
	switch {
	case u.test != nil:
		return v.inputs(t).Fit(u.test)
	case u.formula != nil:
		return v.inputs(t).FitFormula(u.formula, u.want)
	}
	shape, problem := t.Argument(u.argument)
	if problem == nil && u.want != nil && !slices.ContainsFunc(u.want, func(t *argtype.Type) bool { return shape.May(t.Kind) }) {
		problem = fault.New(fault.TypeMismatch, "%s is declared %s, but here it must be %s", u.argument, shape, u.want).
			WithHelp("use another argument, or change the schema")
	}
	if problem == nil {
		return nil
	}
	return []argtype.Misfit{{Fault: problem}}
}

func (v *verifier) reportMisfit(at *place, m argtype.Misfit, a *Action) {
	f := v.report(at, m.Fault)
	f.Test, f.Term, f.Operand = m.Test, m.Term, m.Operand
	if m.Fact != "" {
		if v.program.Fact(m.Fact) == nil {
			f.needs(Path{"facts", AnyName})
			return
		}
		declaration := Path{"facts", m.Fact}
		f.needs(declaration).Note(declaration, "the fact %q is declared", m.Fact)
		if m.Code == fault.UnknownFact || !readsArguments(m.Test) {
			return
		}
	}
	if a == nil {
		f.needs(Path{"actions", AnyName})
		return
	}
	f.needs(Path{"actions", a.Name, "arguments"})
	if a.Arguments != nil && m.Code != fault.PrincipalCondition {
		f.Note(Path{"actions", a.Name, "arguments"}, "the arguments of %q are declared", a.Name)
	}
}

// readsArguments reports whether the arguments of an action may be to blame for a misfit in e.
func readsArguments(e *expr.Expr) bool { return e == nil || len(e.Arguments()) > 0 }

// fitActions type-checks uses against the actions that patterns match. A guard
// must fit them all, and anything else at least one.
func (v *verifier) fitActions(at *place, patterns []string, uses []use, r role) {
	if len(uses) == 0 {
		return
	}
	var unfit []*Action
	fitted := false
	for _, p := range patterns {
		someFit, others := v.fitPattern(p, uses)
		fitted, unfit = fitted || someFit, append(unfit, others...)
	}
	if len(unfit) == 0 {
		if !fitted { // no action matches, but the uses can be wrong by themselves
			v.reportUses(at, uses, nil, nil)
		}
		return
	}
	slices.SortFunc(unfit, compareActions)
	unfit = slices.Compact(unfit)
	unfit = unfit[:min(len(unfit), enoughUnfit)]
	if a := v.lackingReserved(patterns, uses); a != nil { // this is an error even if other actions fit
		v.reportUses(at, uses, a, unfit)
		return
	}
	switch {
	case r == guards:
		first := len(v.findings)
		v.reportOnce(at, uses, unfit)
		for _, f := range v.findings[first:] {
			if f.Code == fault.UnknownArgument && v.anyDeclares(patterns, f.Written) { // so the name is not misspelt
				f.WithCandidates("", nil).WithHelp("this must fit every action that it selects; list only those that have the argument")
			}
		}
	case fitted:
		v.warnNeverAdmitted(at, uses, unfit)
	default: // the action that comes closest is most likely the one that was meant
		closest := slices.MinFunc(unfit, func(a, b *Action) int { return v.countMisfits(uses, a) - v.countMisfits(uses, b) })
		for _, f := range v.reportUses(at, uses, closest, unfit) {
			needsTypes(f, unfit)
		}
	}
}

func compareActions(a, b *Action) int { return strings.Compare(a.Name, b.Name) }

func (v *verifier) countMisfits(uses []use, a *Action) (n int) {
	for _, u := range uses {
		n += len(v.fit(u, a.Arguments))
	}
	return n
}

func needsTypes(f *Finding, actions []*Action) {
	for _, a := range actions {
		f.needs(Path{"actions", a.Name, "arguments"})
	}
}

// anyDeclares reports whether the schema of some action that patterns match lists an argument.
func (v *verifier) anyDeclares(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool {
		return slices.ContainsFunc(v.groupByType(p, []string{name}), func(group typeGroup) bool { return group[0].Arguments.Declares(name) })
	})
}

// lackingReserved returns an action for which a condition reads a reserved name
// that it does not declare, or nil.
func (v *verifier) lackingReserved(patterns []string, uses []use) *Action {
	tests := slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return u.argument != "" })
	for _, name := range argumentsOf(tests) {
		for i := 0; expr.IsReserved(name) && i < len(patterns); i++ {
			for _, group := range v.groupByType(patterns[i], []string{name}) {
				if !group[0].Arguments.Declares(name) {
					return group[0]
				}
			}
		}
	}
	return nil
}

// reportUses reports how uses misfit a, which may be nil. A misspelt argument may
// have been meant for one of the others.
func (v *verifier) reportUses(at *place, uses []use, a *Action, others []*Action) []*Finding {
	var t *argtype.Type
	if a != nil {
		t = a.Arguments
	}
	first := len(v.findings)
	for _, u := range uses {
		for _, m := range v.fit(u, t) {
			for i := 0; m.Code == fault.UnknownArgument && i < len(others); i++ {
				m.Candidates = append(m.Candidates, argtype.Shape(others[i].Arguments.Alternatives()).NamesNear(m.Written)...)
			}
			if u.key == "bind" {
				v.reportMisfit(at.in(u.key).in(u.argument), m, a)
			} else {
				v.reportMisfit(at.in(u.key), m, a)
			}
		}
	}
	return v.findings[first:]
}

// reportOnce reports each test or argument for the first action that it misfits.
func (v *verifier) reportOnce(at *place, uses []use, unfit []*Action) {
	type spot struct {
		test *expr.Expr
		path string
	}
	seen := map[spot]bool{}
	for _, a := range unfit {
		kept := len(v.findings)
		for _, f := range v.reportUses(at, uses, a, unfit) {
			if s := (spot{f.Test, f.At.String()}); !seen[s] {
				seen[s], v.findings[kept] = true, f
				kept++
			}
		}
		v.findings = v.findings[:kept]
	}
}

func (v *verifier) warnNeverAdmitted(at *place, uses []use, unfit []*Action) {
	var actions []string
	claim := "this can never admit"
	for _, a := range unfit {
		actions = append(actions, quote(a.Name))
		if !slices.ContainsFunc(uses, func(u use) bool { return v.alwaysFails(u, a.Arguments) }) {
			claim = "this does not fit, and may never admit,"
		}
	}
	list := strings.Join(actions, ", ")
	if len(actions) == enoughUnfit {
		list = strings.Join(actions[:enoughUnfit-1], ", ") + " and others"
	}
	// The first mismatch gives the place and the cause.
	first := len(v.findings)
	f := v.reportUses(at, uses, unfit[0], nil)[0]
	v.findings = v.findings[:first+1]
	f.Warning = true
	f.Fault = fault.New(fault.NeverAdmitted, "%s %s: %s", claim, list, f.Message).
		WithHelp("give those actions a grant or capability of their own, or leave them out of this one")
	needsTypes(f, unfit)
}

// alwaysFails reports whether u surely fails for all arguments of type t. A misfit
// under "or" or "not" need not make it.
func (v *verifier) alwaysFails(u use, t *argtype.Type) bool {
	return slices.ContainsFunc(v.fit(u, t), func(m argtype.Misfit) bool {
		isTest := func(e expr.Expr) bool { return expr.Compare(e, *m.Test) == 0 }
		return u.test == nil || m.NeverTrue && slices.ContainsFunc(u.test.Conjuncts(), isTest)
	})
}
