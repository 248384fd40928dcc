package gate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/localpath"
)

// pathUse is what a policy's conditions do with paths in one action's calls.
type pathUse struct {
	// arguments are those that a condition tests as paths.
	arguments map[string]bool
	// directories are those that a condition could restrict a call for naming.
	directories []string
	// given are such directories that come from facts.
	given []expr.Term
	// older are those of the directories that only an earlier version of a template names.
	older []string
}

func (p *policy) pathUse(action string) *pathUse {
	if known, ok := p.pathUses.Load(action); ok {
		return known.(*pathUse)
	}
	use := &pathUse{arguments: map[string]bool{}}
	if p.Program().Action(action) == nil { // its name is the agent's, so it must not fill the cache
		return use
	}
	restricting, permitting := conditionsOn(p.Program(), p.otherTemplates, action)
	for _, condition := range restricting {
		use.directories = append(use.directories, findPathTests(condition, use.arguments)...)
		if condition != nil {
			condition.Walk(func(test *expr.Expr) {
				if test.Op == expr.Under && expr.IsComputed(test.Right) {
					use.given = append(use.given, test.Right)
				}
			})
		}
	}
	for _, condition := range permitting {
		findPathTests(condition, use.arguments)
	}
	if p.otherTemplates != nil {
		current := (&policy{Bundle: p.Bundle}).pathUse(action).directories
		use.older = slices.DeleteFunc(slices.Clone(use.directories), func(dir string) bool { return !filepath.IsAbs(dir) || lang.InSet(current, dir) })
	}
	use.directories = slices.DeleteFunc(lang.Set(use.directories), func(dir string) bool { return !filepath.IsAbs(dir) })
	p.pathUses.Store(action, use)
	return use
}

// aliasesSeenBy returns a function that spells a real path through each of the directories
// that holds it. A rule about a directory that is a link must hold for where it leads.
func (u *pathUse) aliasesSeenBy(finder *localpath.Finder) func(path string) []string {
	byRealPath := sync.OnceValues(func() (dirs map[string][]string, longest int) {
		dirs = map[string][]string{}
		for _, dir := range u.directories {
			resolved := finder.Real(dir)
			dirs[resolved], longest = append(dirs[resolved], dir), max(longest, len(resolved))
		}
		return dirs, longest
	})
	return func(path string) (aliases []string) {
		dirs, longest := byRealPath()
		for end := range min(len(path), longest) + 1 {
			if end == len(path) || path[end] == filepath.Separator {
				for _, dir := range dirs[path[:end]] {
					aliases = append(aliases, strings.TrimSuffix(dir, "/")+filepath.ToSlash(path[end:]))
				}
			}
		}
		return aliases
	}
}

// followGivenDirectories adds the spellings of the call's paths through the directories that
// come from facts. It waits until the store is locked, because a task's facts are kept there.
func (a *attempt) followGivenDirectories() {
	if a.paths.places != nil {
		a.spellThrough(a.givenDirectories(a.action))
	}
}

// givenDirectories returns the directories that facts now give to an action's conditions.
func (a *attempt) givenDirectories(action string) (dirs []string) {
	env := expr.Env{Facts: a.context.FactReader}
	for _, term := range a.policy.pathUse(action).given {
		if dir := env.Resolve(term); expr.IsGivenDirectory(dir) {
			dirs = append(dirs, dir.Text())
		}
	}
	return dirs
}

// spellThrough adds the spellings of the call's paths through those of the directories that are links.
func (p *proposal) spellThrough(dirs []string) {
	var linked pathUse
	for _, dir := range dirs {
		if p.paths.places != nil && filepath.IsAbs(dir) && p.disk.isLinked(dir) {
			linked.directories = append(linked.directories, filepath.Clean(dir))
		}
	}
	if linked.directories != nil {
		aliases := linked.aliasesSeenBy(p.disk.finder)
		for text, places := range p.paths.places {
			p.paths.note(text, places, aliases, nil)
		}
	}
}

// isLinked reports whether a directory is reached through a link. It caches, since a call's parts share directories.
func (d *diskView) isLinked(dir string) bool {
	is, known := d.linked[dir]
	if !known {
		is = d.finder.Real(dir) != filepath.Clean(dir)
		d.linked[dir] = is
	}
	return is
}

// findPathTests adds the arguments that e tests as paths, and returns the directories that
// it names.
func findPathTests(e *expr.Expr, arguments map[string]bool) (dirs []string) {
	if e == nil {
		return nil
	}
	testsPaths := false
	e.Walk(func(test *expr.Expr) {
		if isPathTest(test) {
			testsPaths = true
			for _, dir := range test.Literal().Items() {
				dirs = append(dirs, dir.Text())
			}
		}
	})
	for r := range e.Reads() {
		// An argument that goes into a computed value, such as a filtered list, may reach any test.
		if r.Root == expr.Args && (isPathTest(r.Test) || testsPaths && r.IsPassedOn()) {
			arguments[r.Argument()] = true
		}
	}
	return dirs
}

func isPathTest(e *expr.Expr) bool { return e.Op == expr.Under || e.Op == expr.HasSegment }

// conditionsOn returns every condition that a call of a declared action could meet. Some are
// nil. Those of grants and capabilities come apart, since meeting one never counts against a call.
func conditionsOn(p *lang.Program, otherTemplates []lang.Task, action string) (restricting, permitting []*expr.Expr) {
	add := func(to *[]*expr.Expr, actions []string, conditions ...*expr.Expr) {
		if pattern.Actions.MatchAny(actions, action) {
			*to = append(*to, conditions...)
		}
	}
	for _, rule := range p.Action(action).Rules {
		restricting = append(restricting, rule.When)
	}
	for _, grant := range p.Grants() {
		add(&permitting, grant.Actions, &expr.Expr{Op: expr.And, Of: grant.Constraints})
	}
	for _, invariant := range p.Invariants {
		add(&restricting, invariant.Actions, invariant.When, invariant.Require)
	}
	for _, budget := range p.Budgets {
		add(&restricting, budget.Actions, budget.When)
		if measure := cmp.Or(budget.SumOf, budget.DistinctOf); measure != nil {
			add(&restricting, budget.Actions, &expr.Expr{Op: expr.Has, Left: measure.Term}) // for the conditions inside it
		}
	}
	for _, fact := range p.Facts {
		for _, from := range fact.From {
			add(&restricting, from.Actions, from.When)
		}
	}
	for _, task := range slices.Concat(p.Tasks, otherTemplates) {
		for _, capability := range task.Template.Ceiling {
			add(&permitting, capability.Actions, capability.When)
		}
		for _, event := range task.Template.Events {
			if event.After != nil {
				add(&restricting, event.After.Actions, event.After.When)
			}
			for _, review := range event.Review {
				add(&restricting, review.Actions, review.When, review.Unless)
			}
		}
	}
	return restricting, permitting
}
