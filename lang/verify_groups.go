package lang

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// This file keeps thousands of wildcard selectors over thousands of typed actions
// from costing a type check for each pair.

const (
	// enoughUnfit is one more than the actions that a message names.
	enoughUnfit = 6
	// fewActions are quicker to check than to look up.
	fewActions = 8
)

// typeGroup is actions whose types have something in common, sorted by name.
type typeGroup []*Action

// cachedGroups divides some actions into groups, and caches the result under a key.
func (v *verifier) cachedGroups(key string, divide func() []typeGroup) []typeGroup {
	groups, ok := v.typeGroups[key]
	if !ok {
		if v.typeGroups == nil {
			v.typeGroups = map[string][]typeGroup{}
		}
		groups = divide()
		v.typeGroups[key] = groups
	}
	return groups
}

// fitPattern reports whether uses fit some action that p matches, and returns the
// first few that they do not fit.
func (v *verifier) fitPattern(p string, uses []use) (fitted bool, unfit []*Action) {
	actions := v.coverage.Actions(p)
	if !v.coverage.anyTyped {
		actions = actions[:min(len(actions), 1)]
	}
	if len(actions) <= fewActions {
		fit, unfit := v.splitByFit(actions, uses)
		return fit != nil, unfit
	}
	outcome := v.cachedGroups(v.usesKey(p, uses), func() []typeGroup {
		// A condition that was written for one action fits almost no other.
		fit, unfit := v.splitByFit(actions[:fewActions], uses)
		if fit == nil {
			fit, _ = v.splitByFit(v.likelyActions(p, uses), uses)
		}
		if fit != nil && len(unfit) >= enoughUnfit {
			return []typeGroup{fit, unfit}
		}
		unfit = nil
		for _, group := range v.groupByType(p, argumentsOf(uses)) {
			if v.countMisfits(uses, group[0]) == 0 {
				fit = group
			} else {
				unfit = append(unfit, group[:min(len(group), enoughUnfit)]...)
			}
		}
		slices.SortFunc(unfit, compareActions)
		return []typeGroup{fit, slices.Clone(unfit[:min(len(unfit), enoughUnfit)])}
	})
	return outcome[0] != nil, outcome[1]
}

// splitByFit returns one action that uses fit, if there is any, and all that they do not.
func (v *verifier) splitByFit(actions []*Action, uses []use) (fit, unfit typeGroup) {
	for i, a := range actions {
		if v.countMisfits(uses, a) == 0 {
			fit = actions[i : i+1]
		} else {
			unfit = append(unfit, a)
		}
	}
	return fit, unfit
}

// usesKey is the same for uses that differ only in literals that no type can
// tell apart, such as two limits.
func (v *verifier) usesKey(p string, uses []use) string {
	key := strconv.AppendQuote([]byte("survey"), p)
	for _, u := range uses {
		switch {
		case u.test == nil:
			key = fmt.Appendf(key, "%q%v", u.argument, u.formula)
			for _, t := range u.want {
				key = appendOutline(key, t)
			}
			continue
		case readsFacts(u.test): // the enums of facts are not indexed
			key = strconv.AppendQuote(key, u.test.String())
			continue
		}
		u.test.Walk(func(e *expr.Expr) {
			key = appendTerm(appendTerm(append(key, byte(e.Op)), e.Left), e.Right)
			key = append(strconv.AppendInt(key, int64(len(e.Of)), 10), '(')
			for _, literal := range literalsOf(e) {
				if key = append(key, byte(literal.Kind())); literal.Kind() == value.List || literal.Kind() == value.Object || v.mentioning(literal) != nil {
					key = literal.AppendJSON(key)
				}
			}
			key = append(key, byte(e.Literal().Kind()), ')')
		})
	}
	return string(key)
}

func readsFacts(e *expr.Expr) bool {
	for r := range e.Reads() {
		if r.Root == expr.Facts {
			return true
		}
	}
	return false
}

func appendTerm(key []byte, t expr.Term) []byte {
	if expr.IsComputed(t) {
		key = append(key, t.String()...)
	}
	return append(key, ';')
}

// literalsOf returns the literals that a test looks for in an enum.
func literalsOf(e *expr.Expr) []value.Value {
	switch {
	case e.Op == expr.In && !expr.IsComputed(e.Right):
		return e.Literal().Items()
	case (e.Op == expr.In || e.Op == expr.Eq || e.Op == expr.Neq) && !e.Literal().IsZero():
		return []value.Value{e.Literal()}
	}
	return nil
}

// likelyActions returns a few actions that p matches, whose types mention the
// rarest of the names and literals in uses.
func (v *verifier) likelyActions(p string, uses []use) []*Action {
	var rarest typeGroup
	consider := func(word value.Value) {
		if group := v.mentioning(word); group != nil && (rarest == nil || len(group) < len(rarest)) {
			rarest = group
		}
	}
	for _, name := range argumentsOf(uses) {
		consider(value.OfString(name))
	}
	for _, u := range uses {
		if u.test != nil {
			u.test.Walk(func(e *expr.Expr) {
				for _, literal := range literalsOf(e) {
					consider(literal)
				}
			})
		}
	}
	likely := slices.Clone(rarest[:min(len(rarest), fewActions)])
	return slices.DeleteFunc(likely, func(a *Action) bool { return !pattern.Actions.Match(p, a.Name) })
}

// mentioning returns the actions whose types have word in an enum or as the name
// of a member.
func (v *verifier) mentioning(word value.Value) typeGroup {
	const prefix = "mention"
	v.cachedGroups(prefix, func() []typeGroup {
		index := map[string]*typeGroup{}
		var key []byte
		for _, a := range v.coverage.all {
			eachWord(a.Arguments, func(word value.Value) {
				key = word.AppendJSON(append(key[:0], prefix...))
				if group := index[string(key)]; group == nil {
					index[string(key)] = &typeGroup{a}
				} else if (*group)[len(*group)-1] != a {
					*group = append(*group, a)
				}
			})
		}
		for key, group := range index {
			v.typeGroups[key] = []typeGroup{*group}
		}
		return nil
	})
	if groups := v.typeGroups[prefix+word.String()]; groups != nil {
		return groups[0]
	}
	return nil
}

func eachWord(t *argtype.Type, visit func(value.Value)) {
	t.HasPart(func(part *argtype.Type) bool {
		for _, item := range part.Enum.Items() {
			visit(item)
		}
		for i := range part.Properties {
			visit(value.OfString(part.Properties[i].Name))
		}
		return false
	})
}

// groupByType divides the actions that p matches by the types of some arguments.
func (v *verifier) groupByType(p string, arguments []string) []typeGroup {
	return v.cachedGroups(fmt.Sprintf("group%q%q", p, arguments), func() (groups []typeGroup) {
		indexOf := map[string]int{}
		var outline []byte
		for _, a := range v.coverage.Actions(p) {
			outline = outline[:0]
			for _, name := range arguments {
				for _, t := range argtype.Shape(a.Arguments.Alternatives()).Member(name) {
					outline = appendOutline(outline, t)
				}
				outline = strconv.AppendBool(outline, expr.IsReserved(name) && a.Arguments.Declares(name))
			}
			i, ok := indexOf[string(outline)]
			if !ok {
				i, groups = len(groups), append(groups, nil)
				indexOf[string(outline)] = i
			}
			groups[i] = append(groups[i], a)
		}
		return groups
	})
}

// appendOutline writes the parts of a type that a type check looks at, which
// bounds, patterns and defaults are not.
func appendOutline(dst []byte, t *argtype.Type) []byte {
	if t == nil {
		return append(dst, '-')
	}
	if t.Ref != 0 || t.Tuple != nil { // too rare to be worth comparing, so each is an outline of its own
		return fmt.Appendf(dst, "(%p)", t)
	}
	dst = strconv.AppendBool(t.Enum.AppendJSON(append(dst, '(', byte(t.Kind))), t.Closed)
	for i := range t.AnyOf {
		dst = appendOutline(append(dst, '|'), &t.AnyOf[i])
	}
	for i := range t.Properties {
		dst = appendOutline(strconv.AppendQuote(dst, t.Properties[i].Name), t.Properties[i].Type)
	}
	return append(appendOutline(appendOutline(dst, t.Items), t.Others), ')')
}

func argumentsOf(uses []use) []string {
	var arguments []string
	for _, u := range uses {
		arguments = append(arguments, u.argument)
		for r := range u.reads() {
			arguments = append(arguments, r.Argument())
		}
	}
	return slices.DeleteFunc(Set(arguments), func(name string) bool { return name == "" })
}
