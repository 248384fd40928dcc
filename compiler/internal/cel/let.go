package cel

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"

	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// Lets are named expressions. Where another expression uses a name, it is lowered as if the named
// one stood there in brackets, except that it cannot see the variables of a macro around it.
type Lets struct {
	byName map[string]*let
	names  []string // sorted
}

type let struct {
	name, text  string
	state       letState
	source      *parsed // nil if the let has an error
	depth       int     // of the longest chain of lets that starts with it
	isCondition bool
}

type letState int

const (
	notStarted letState = iota
	inProgress
	finished
)

// CheckLetName says why a let cannot have a name, or returns nil.
func CheckLetName(name string) *fault.Fault {
	if slices.Contains(roots, expr.Root(name)) || expr.IsReserved(name) {
		return fault.New(fault.InvalidValue, "%q is reserved in conditions, so a let cannot have that name", name).WithHelp("give it another name")
	}
	if p, problem := parse(name); problem != nil || p.root.Kind() != ast.IdentKind || p.textOf(p.tokenOf(p.root)) != name {
		return fault.New(fault.InvalidValue, "a condition could not use %q as a name", name).
			WithHelp(`use letters, digits and "_", as in known_payee, and no word that CEL reserves`)
	}
	return nil
}

// NewLets checks the expressions, which are given by name. An empty text stands for one whose
// error has been reported.
func NewLets(texts map[string]string, facts argtype.Facts) (*Lets, []Problem) {
	scope := Scope{Facts: facts, Lets: &Lets{map[string]*let{}, slices.Sorted(maps.Keys(texts))}}
	for name, text := range texts {
		scope.Lets.byName[name] = &let{name: name, text: text}
	}
	d := definer{scope: scope, room: maxWritten}
	for _, name := range scope.Lets.names {
		d.define(scope.Lets.byName[name])
	}
	return scope.Lets, d.problems
}

// named returns a let, or nil. The receiver may be nil.
func (lets *Lets) named(name string) *let {
	if lets == nil {
		return nil
	}
	return lets.byName[name]
}

// Unused returns the names that the given lets do not need, directly or through others.
func (lets *Lets) Unused(used []string) []string {
	needed := map[string]bool{}
	for pending := slices.Clone(used); len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !needed[name] && lets.byName[name].source != nil {
			pending = append(pending, lets.byName[name].source.letNames()...)
		}
		needed[pending[0]] = true
	}
	return slices.DeleteFunc(slices.Clone(lets.names), func(name string) bool { return needed[name] })
}

// definer checks each let after those that it uses.
type definer struct {
	scope    Scope
	chain    []string // the lets in progress
	room     int      // how many more bytes all lets together may be written out to
	problems []Problem
}

func (d *definer) define(t *let) {
	if t.state != notStarted {
		return
	}
	t.state, d.chain = inProgress, append(d.chain, t.name)
	if t.text != "" && d.room >= 0 {
		for _, problem := range d.check(t) {
			problem.Let = cmp.Or(problem.Let, t.name)
			d.problems = append(d.problems, problem)
		}
	}
	t.state, d.chain = finished, d.chain[:len(d.chain)-1]
}

// check gives t its source, or returns what is wrong.
func (d *definer) check(t *let) []Problem {
	source, problem := parse(t.text)
	if problem != nil {
		return []Problem{*problem}
	}
	source.let = t.name
	source.findLets(d.scope.Lets)
	tooLong := []Problem{source.problem(tooLarge("lets use one another more than %d levels deep", expr.MaxDepth))}
	if len(d.chain) > expr.MaxDepth {
		return tooLong
	}
	for _, use := range source.uses {
		used := d.scope.Lets.named(use.AsIdent())
		if used.state == inProgress {
			cycle := slices.Concat([]string{t.name}, d.chain[slices.Index(d.chain, used.name):])
			problem := fault.New(fault.InvalidValue, "%q is defined by itself: %s", t.name, strings.Join(cycle, " uses ")).
				WithHelp("a let is written out where it is used, so it cannot lead back to itself")
			return []Problem{*problemAt(problem, source.rangeOf(use))}
		}
		if d.define(used); used.source == nil {
			return nil
		}
		t.depth = max(t.depth, used.depth+1)
	}
	if t.depth >= expr.MaxDepth {
		return tooLong
	}
	l := lowering{scope: d.scope}
	l.lower(source, func() {
		if t.isCondition = l.isCondition(source.root); t.isCondition {
			l.condition(source.root)
		} else {
			l.operandOrRoot(source.root)
		}
	})
	if d.room -= l.spent; d.room < 0 && l.problems == nil {
		return []Problem{source.problem(tooLarge("written out, the lets together are over %d MiB", maxWritten>>20))}
	}
	if l.problems == nil {
		t.source = source
	}
	return l.problems
}

// findLets notes where the expression uses a let.
func (p *parsed) findLets(lets *Lets) {
	if lets == nil || len(lets.names) == 0 {
		return
	}
	// A name is a variable if it is inside a macro that binds it. The macro's list is outside.
	var bound []string
	enter, leave := map[int64]ast.ComprehensionExpr{}, map[int64]bool{}
	ast.PostOrderVisit(p.root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			loop := e.AsComprehension()
			enter[loop.LoopCondition().ID()], leave[loop.LoopStep().ID()] = loop, true
		}
	}))
	ast.PostOrderVisit(p.root, ast.NewExprVisitor(func(e ast.Expr) {
		switch loop := enter[e.ID()]; {
		case loop != nil:
			bound = append(bound, loop.IterVar(), loop.IterVar2())
		case leave[e.ID()]:
			bound = bound[:len(bound)-2]
		case e.Kind() == ast.IdentKind && lets.named(e.AsIdent()) != nil && !slices.Contains(bound, e.AsIdent()):
			p.uses = append(p.uses, e)
		}
	}))
}

func (p *parsed) letNames() []string {
	names := make([]string, len(p.uses))
	for i, use := range p.uses {
		names[i] = use.AsIdent()
	}
	return names
}

// letOf returns the let that e names, or nil.
func (l *lowering) letOf(e ast.Expr) *let {
	if e.Kind() != ast.IdentKind || slices.ContainsFunc(l.bindings, func(b binding) bool { return b.name == e.AsIdent() }) {
		return nil
	}
	return l.scope.Lets.named(e.AsIdent())
}
