package lower

import (
	"slices"
	"strconv"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// located is how far a path leads in the sources.
type located struct {
	tree.Entry
	rest   lang.Path // the steps that lead nowhere
	faulty bool      // a node on the path already has an error
}

func (l *Lowered) locate(path lang.Path) located {
	if len(path) == 0 {
		return located{}
	}
	at := located{Entry: l.places[[2]string{path[0], ""}], rest: path[1:]}
	if at.Value == nil && len(path) > 1 {
		at = located{Entry: l.places[[2]string{path[0], path[1]}], rest: path[2:]}
	}
	if len(path) > 2 && path[0] == "actions" && path[2] == "arguments" {
		if schema, ok := l.places[[2]string{"catalogued", path[1]}]; ok {
			at = located{Entry: schema, rest: path[3:]}
		}
	}
	if len(path) > 4 && path[0] == "tasks" && path[2] == "transitions" {
		if transition, ok := l.transitions[[3]string{path[1], path[3], path[4]}]; ok {
			at = located{Entry: transition, rest: path[5:]}
		}
	}
	for at.Value != nil {
		at.faulty = at.faulty || at.Value.Faulty
		if len(at.rest) == 0 {
			break
		}
		next := l.step(at.Entry, at.rest[0])
		if next.Value == nil {
			break
		}
		at.Entry, at.rest = next, at.rest[1:]
	}
	return at
}

// step goes into a mapping by key, a list of rules, reviews or sources by index, and any other
// list by the text of an item.
func (l *Lowered) step(from tree.Entry, name string) tree.Entry {
	n := from.Value
	if i, err := strconv.Atoi(name); err == nil && 0 <= i && i < len(n.Items) && (n.Items[i].Kind == tree.Mapping || n.Items[i].Faulty) {
		return tree.Entry{Value: n.Items[i]}
	}
	children := l.children[n]
	if children == nil {
		children = map[string]tree.Entry{}
		for _, item := range slices.Backward(n.Items) {
			children[item.Text] = tree.Entry{Value: item}
		}
		for _, e := range n.Entries {
			children[e.Key.Text] = e
		}
		l.children[n] = children
	}
	return children[name]
}

// Span returns where a part of the program is written, or the nearest thing
// around it that is.
func (l *Lowered) Span(path lang.Path) diag.Span {
	at := l.locate(path)
	switch {
	case at.Value == nil:
		return diag.Span{}
	case len(path)-len(at.rest) == 2 && path[0] == "grants":
		return nameOf(at.Entry).Span()
	}
	return at.Span()
}

// Report places findings in the sources, dropping those that follow from an
// error already reported.
func (l *Lowered) Report(findings []*lang.Finding) {
	for _, f := range findings {
		if l.log.IsFull() {
			return
		}
		at := l.locate(f.At)
		if at.faulty || len(at.rest) > 0 && isMarked(at.Value) || slices.ContainsFunc(f.Needs, l.isDamaged) {
			continue
		}
		span := l.Span(f.At)
		var notes []diag.Note
		switch {
		case f.Test == nil && f.Term == nil || at.Value == nil:
		case at.Value.Kind == tree.String:
			span, notes = l.spanInCEL(at.Value, f)
		case f.Test != nil:
			span = l.spanOfSuffix(at.Entry, f.Test, f.Operand)
		}
		for _, note := range f.Notes {
			notes = append(notes, diag.Note{Message: note.Message, Span: l.Span(note.At)})
		}
		severity := diag.Error
		if f.Code == fault.RulesUnchecked {
			severity = diag.Notice
		} else if f.Warning {
			severity = diag.Warning
		}
		l.log.Show(severity, span, f.Fault, f.Request, notes...)
	}
}

// isDamaged reports whether, because of an error, something at or under path may
// be missing from the program.
func (l *Lowered) isDamaged(path lang.Path) bool {
	if len(path) == 2 && path[1] == lang.AnyName {
		return l.lostNames[path[0]]
	}
	at := l.locate(path)
	if at.faulty || len(at.rest) > 0 || at.Value == nil {
		return at.faulty || isMarked(at.Value)
	}
	return l.holdsMark(at.Value)
}

func (l *Lowered) holdsMark(n *tree.Node) bool {
	if n.IsScalar() {
		return n.Faulty
	}
	marked, known := l.damage[n]
	if !known {
		marked = isMarked(n) || slices.ContainsFunc(n.Items, l.holdsMark) ||
			slices.ContainsFunc(n.Entries, func(e tree.Entry) bool { return l.holdsMark(e.Value) })
		l.damage[n] = marked
	}
	return marked
}
