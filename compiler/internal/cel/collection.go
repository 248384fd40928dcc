package cel

import (
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// CEL's "in" and its macros work on the elements of a list and on the keys of an object. The
// tree works only on lists, so that an agent cannot send an object where a policy expects a list.
// This file uses the declared types to tell which of the two is meant.

// collection is what "in" or a macro takes its operand for.
type collection int

const (
	aList collection = iota
	anObject
	listOrObject // it has no type, and the agent does not choose it
)

// question is a part of the arguments whose type is needed: it is treated as a list unless it is declared
// an object.
type question struct {
	term   expr.Term
	ranges []expr.Term
}

func (l *lowering) collectionOf(o operand) collection {
	if o.term == nil {
		if o.literal.Kind() == value.Object {
			return anObject
		}
		return aList
	}
	switch shape, fromArgs := (argtype.Inputs{Facts: l.scope.Facts}).ShapeOf(o.term, l.ranges); {
	case shape.IsMap():
		return anObject
	case !shape.May(argtype.Object):
		return aList
	case !fromArgs:
		return listOrObject
	}
	q := question{o.term, l.ranges}
	if l.questions = append(l.questions, q); l.scope.Args != nil && q.isObject(l.scope.Facts, l.scope.Args) {
		return anObject
	}
	return aList
}

// isObject reports whether one of the types declares an object there, and none allows a list.
func (q question) isObject(facts argtype.Facts, types ArgumentTypes) (isObject bool) {
	var names []string
	for _, term := range append(slices.Clip(q.ranges), q.term) {
		for r := range (&expr.Formula{Term: term}).Reads() {
			names = append(names, r.Argument())
		}
	}
	for t := range types(lang.Set(names)) {
		shape, _ := argtype.Inputs{Args: t, Facts: facts}.ShapeOf(q.term, q.ranges)
		if shape.May(argtype.Array) {
			return false
		}
		isObject = isObject || shape.IsMap()
	}
	return isObject
}

// DependsOn reports whether an expression that was compiled without [Scope.Args] would compile differently
// with these types.
func (c *Compiled) DependsOn(types ArgumentTypes) bool {
	return slices.ContainsFunc(c.questions, func(q question) bool { return q.isObject(c.scope.Facts, types) })
}

func keysOf(object operand) operand {
	keys := expr.FuncNamed("keys")
	if object.term == nil {
		return operand{literal: keys.Apply(object.literal), site: object.site}
	}
	return operand{term: &expr.Call{Func: keys, Operands: []expr.Term{object.term}}, site: object.site}
}

func elementsOf(o operand) operand {
	return operand{term: &expr.Call{Func: expr.FuncNamed(elementsName), Operands: []expr.Term{o.term}}, site: o.site}
}
