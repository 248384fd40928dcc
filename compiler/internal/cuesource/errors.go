package cuesource

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

const (
	maxNotes       = 4
	incompleteHelp = "give it one value or a default; only hidden fields and definitions that nothing reads may stay open"
)

// errorKinds sorts CUE's errors, which have no codes, by their format strings.
// One that is not listed is still an error.
var errorKinds = []struct {
	phrases []string
	code    fault.Code
	help    string
}{
	{[]string{"builtin package"}, fault.UnsupportedKey, importHelp},
	{[]string{"not allowed"}, fault.UnknownKey, "correct the name, or add the field to the definition"},
	{[]string{"not found", "undefined field"}, fault.UnknownKey, "correct the name, or define it in this directory"},
	{[]string{"incomplete", "non-concrete", "must be concrete", "is required", "unresolved disjunction"}, fault.MissingKey, incompleteHelp},
	{[]string{"mismatched types"}, fault.TypeMismatch, "change one of them; CUE combines the values of a field and never overrides one"},
	{[]string{"conflicting values", "incompatible list"}, fault.InvalidValue, "change one of them; CUE combines the values of a field, across all the files in a directory, and never overrides one"},
	{[]string{"not used", "unreferenced"}, fault.SyntaxError, "use it or remove it"},
}

func faultOf(err errors.Error) *fault.Fault {
	format, _ := err.Msg()
	for _, kind := range errorKinds {
		if slices.ContainsFunc(kind.phrases, func(phrase string) bool { return strings.Contains(format, phrase) }) {
			return fault.New(kind.code, "%s", errors.String(err)).WithHelp("%s", kind.help)
		}
	}
	return fault.New(fault.InvalidValue, "%s", strings.TrimSuffix(errors.String(err), ":")).WithHelp("change the value, or the CUE that computes or constrains it")
}

// reportSyntax reports a file's first syntax error; the rest tend to follow from it.
func (e *evaluation) reportSyntax(file int32, err error) {
	first := errors.Errors(err)[0]
	offset := int32(min(first.Position().Offset(), len(e.Files[file].Text)))
	problem := fault.New(fault.SyntaxError, "not valid CUE: %v", first).
		WithHelp("%s", cmp.Or(diag.PasteAdvice(e.Files[file].Text[offset:]), "check the brackets, commas and quotes here and on the lines before"))
	switch format, _ := first.Msg(); {
	case strings.Contains(format, "maximum nesting depth"):
		problem = tree.TooDeep()
	case strings.Contains(format, "newline after multiline quote"):
		problem.Help = "nothing may follow the opening quotes on their line, not even a space"
	}
	e.fail(place{file, offset, offset}, problem)
}

// reportCUE reports each of the errors that err holds. They are about root, if
// it exists.
func (e *evaluation) reportCUE(err error, root cue.Value) {
	if err == nil {
		return
	}
	written := e.indexSyntax()
	for list := errors.Errors(err); len(list) > 0; {
		// A disjunction that fails is followed by the reason for each alternative.
		n := 1
		if format, _ := list[0].Msg(); strings.Contains(format, "empty disjunction") {
			for path := list[0].Path(); n < len(list) && hasPrefix(list[n].Path(), path); {
				n++
			}
		}
		e.reportGroup(list[:n], root, written)
		list = list[n:]
	}
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func (e *evaluation) reportGroup(group []errors.Error, root cue.Value, written syntaxIndex) {
	var places []place
	for _, err := range group {
		for _, pos := range errors.Positions(err) {
			if file, ok := e.fileIndex[pos.File()]; ok {
				start := place{File: file, Start: int32(min(pos.Offset(), len(e.Files[file].Text)))}
				if start.End = max(written.ends[start], start.Start); !slices.Contains(places, start) {
					places = append(places, start)
				}
			}
		}
	}
	problem := faultOf(group[0])
	var at place
	for _, p := range places { // data is likelier to be wrong than the constraint on it
		if at == (place{}) || written.data[p] && problem.Code != fault.UnknownKey {
			at = p
		}
	}
	if at == (place{}) || problem.Code == fault.MissingKey && written.constraints[at] {
		at = cmp.Or(e.placeOfParent(root, group[0].Path()), at)
	}
	var notes []note
	for _, reason := range group[1:] {
		format, args := reason.Msg()
		notes = append(notes, note{Message: fmt.Sprintf(format, args...)})
	}
	for _, p := range places {
		if p != at && len(group) == 1 {
			notes = append(notes, note{"this also bears on it", p})
		}
	}
	e.fail(at, problem, notes[:min(len(notes), maxNotes)]...)
}

// placeOfParent returns where the struct or list is written that path ends in.
func (e *evaluation) placeOfParent(v cue.Value, path []string) (at place) {
	for _, step := range path[:max(len(path)-1, 0)] {
		next := cue.ParsePath(step)
		if i, err := strconv.Atoi(step); err == nil {
			next = cue.MakePath(cue.Index(i))
		}
		if !v.Exists() {
			break
		}
		v = v.LookupPath(next)
		at = e.origin(v, at).value
	}
	return at
}

// syntaxIndex says what is written at the positions that CUE's errors give.
type syntaxIndex struct {
	ends        map[place]int32 // of the innermost node that starts there
	constraints map[place]bool  // nodes inside a definition or a pattern constraint
	data        map[place]bool  // other literals that are a whole field or list item
}

func (e *evaluation) indexSyntax() syntaxIndex {
	index := syntaxIndex{map[place]int32{}, map[place]bool{}, map[place]bool{}}
	var around []ast.Node
	constraints := 0
	for _, file := range e.syntax {
		ast.Walk(file, func(n ast.Node) bool {
			at := e.placeOf(n)
			index.ends[place{File: at.File, Start: at.Start}] = at.End
			if constraints += constrains(n); constraints > 0 {
				index.constraints[at] = true
			} else if _, ok := n.(*ast.BasicLit); ok {
				switch parent := around[len(around)-1].(type) {
				case *ast.Field:
					index.data[at] = parent.Value == n
				case *ast.ListLit:
					index.data[at] = true
				}
			}
			around = append(around, n)
			return true
		}, func(n ast.Node) {
			around, constraints = around[:len(around)-1], constraints-constrains(n)
		})
	}
	return index
}

// constrains is 1 for a definition, a pattern constraint or an ellipsis.
func constrains(n ast.Node) int {
	label, _ := split(n)
	name, isNamed := label.(*ast.Ident)
	_, isPattern := label.(*ast.ListLit)
	if _, isEllipsis := n.(*ast.Ellipsis); isEllipsis || isPattern || isNamed && isDefinition(name) {
		return 1
	}
	return 0
}
