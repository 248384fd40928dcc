// Package expr is the expression tree that every condition compiles to, and its
// three-valued evaluator.
//
// It is public only because the compiler and the runtime share it, and a program
// holds its types. Other programs need not import it, and it may change in any release.
package expr

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/codec"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Expr is a condition on a request's arguments.
//
// An operator with two operands takes the two of Term, Value and Other that are
// present, in that order.
type Expr struct {
	// Op says what is tested.
	Op Op `json:"op"`
	Term
	// Value is a literal operand.
	Value value.Value `json:"value,omitzero"`
	// Other is a second operand taken from the arguments.
	Other *Term `json:"other,omitzero"`
	// Regexp is the operand of "matches".
	Regexp *Regexp `json:"regexp,omitzero"`
	// Of holds the conditions under "and", "or", "not", "all" and "exists".
	Of []Expr `json:"of,omitzero"`
}

// Term is a value taken from the arguments. It starts at Arg or at Var.
type Term struct {
	// Fn is applied to the value at the end of the path.
	Fn Func `json:"fn,omitzero"`
	// Arg names an argument.
	Arg string `json:"arg,omitzero"`
	// Var is the element bound by an enclosing "all" or "exists"; 1 is the outermost.
	Var int `json:"var,omitzero"`
	// Path goes further in: a string selects a member and an integer an element.
	Path []value.Value `json:"path,omitzero"`
}

// Op is an operator.
type Op uint8

// The operators. Those from Eq to Under have a suffix spelling.
const (
	Eq Op = iota + 1
	Neq
	Gt
	Gte
	Lt
	Lte
	In
	Under
	HasSegment
	StartsWith
	EndsWith
	Contains
	Matches
	Has
	All
	Exists
	Not
	And
	Or
	Always
	Never
)

var opNames = []string{
	"", "eq", "neq", "gt", "gte", "lt", "lte", "in", "under", "hasSegment", "startsWith", "endsWith",
	"contains", "matches", "has", "all", "exists", "not", "and", "or", "true", "false",
}

// Names lists the operators as a bundle spells them.
func (Op) Names() []string { return opNames }

func (op Op) String() string { return codec.Name(opNames, uint8(op)) }

// IsOrdering reports whether op is one of gt, gte, lt and lte.
func (op Op) IsOrdering() bool { return Gt <= op && op <= Lte }

// Func is a function of one value.
type Func uint8

// The functions.
const (
	Size Func = iota + 1
	Host
	Domain
)

var funcNames = []string{"", "size", "host", "domain"}

// Names lists the functions as a bundle spells them.
func (Func) Names() []string { return funcNames }

func (f Func) String() string { return codec.Name(funcNames, uint8(f)) }

// Present reports whether the term names anything.
func (t *Term) Present() bool { return t.Arg != "" || t.Var != 0 }

// Join returns the And or Or of one or more parts in normal form: flattened,
// sorted and without repeats. The order of a condition's parts thus never
// reaches the digest.
func Join(op Op, parts []Expr) Expr {
	flat := make([]Expr, 0, len(parts))
	for _, part := range parts {
		if part.Op == op {
			flat = append(flat, part.Of...)
		} else {
			flat = append(flat, part)
		}
	}
	Sort(flat)
	flat = slices.CompactFunc(flat, func(a, b Expr) bool { return Compare(a, b) == 0 })
	if len(flat) == 1 {
		return flat[0]
	}
	return Expr{Op: op, Of: flat}
}

// Conjuncts returns the conditions that must all hold for e to hold. A nil e
// has none.
func (e *Expr) Conjuncts() []Expr {
	switch {
	case e == nil:
		return nil
	case e.Op == And:
		return e.Of
	}
	return []Expr{*e}
}

// Compare orders expressions, and is zero only for identical ones.
func Compare(a, b Expr) int {
	if c := compareKeys(a, b); c != 0 {
		return c
	}
	var none Term
	return cmp.Or(
		value.Compare(a.Value, b.Value),
		compareTerms(cmp.Or(a.Other, &none), cmp.Or(b.Other, &none)),
		strings.Compare(a.Regexp.String(), b.Regexp.String()),
		slices.CompareFunc(a.Of, b.Of, Compare),
	)
}

// compareKeys orders by what is tested and how, ignoring the operands.
func compareKeys(a, b Expr) int {
	return cmp.Or(compareTerms(&a.Term, &b.Term), cmp.Compare(a.Op, b.Op))
}

func compareTerms(a, b *Term) int {
	return cmp.Or(
		strings.Compare(a.Arg, b.Arg),
		cmp.Compare(a.Var, b.Var),
		slices.CompareFunc(a.Path, b.Path, value.Compare),
		cmp.Compare(a.Fn, b.Fn),
	)
}

// Walk visits e and every condition under it, parents first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for i := range e.Of {
		e.Of[i].Walk(visit)
	}
}

// Sort puts a list in the order of [Compare]. A generic sort of so large a type would
// add 50 kB to every program that embeds the evaluator.
func Sort(list []Expr) {
	if !slices.IsSortedFunc(list, Compare) {
		sort.Sort(ordered(list))
	}
}

type ordered []Expr

func (o ordered) Len() int           { return len(o) }
func (o ordered) Less(i, j int) bool { return Compare(o[i], o[j]) < 0 }
func (o ordered) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }
