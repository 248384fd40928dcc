package lower

import (
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/argschema"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// lostType stands in for a type that an error has cost us. Findings that rely on
// it are dropped, and it lets an unquoted NO pass as a string until the real
// type can say.
var lostType = &argtype.Type{Kind: argtype.Object, Others: &argtype.Type{Kind: argtype.String}}

// argumentTypes gives each action the type that its arguments key or a catalog declares.
func (l *Lowered) argumentTypes(documents []*Document, actions map[string]definition[source.Action]) {
	catalogs := l.readCatalogs(documents)
	schemas := schemas{argschema.New(l.log), &l.size, map[*tree.Node]sizedType{}}
	for i := range l.Program.Actions {
		a := &l.Program.Actions[i]
		written := actions[a.Name].source
		own, listed := written.Value.Find("arguments"), catalogs.tools[a.Name]
		switch {
		case own.Value != nil && listed != nil:
			own.Value.Faulty = true
			l.log.Error(own.Key.Span(), fault.New(fault.DuplicateName, "the arguments of %q are declared both here and in a catalog", a.Name).
				WithHelp("remove one; to narrow a tool's arguments, write a rule"),
				diag.Note{Message: "the catalog lists it", Span: listed.Get("name").Span()})
		case written.Arguments != nil:
			a.Arguments = schemas.lower(own, argschema.Policy)
		case listed != nil:
			l.places[[2]string{"catalogued", a.Name}] = listed.Find("inputSchema")
			a.Arguments = schemas.lower(listed.Find("inputSchema"), argschema.Tool)
		case own.Value != nil: // the decoder refused it
			own.Value.Faulty = true
		case !l.checkUnlisted(written.Key, catalogs):
			continue
		}
		if a.Arguments == nil {
			a.Arguments = lostType
		}
	}
}

// schemas lowers each schema once, however many aliases or prefixes lead to it.
type schemas struct {
	lowerer *argschema.Lowerer
	size    *tally
	byNode  map[*tree.Node]sizedType
}

type sizedType struct {
	*argtype.Type
	bytes int
}

// lower returns nil after an error, and once the bundle is full.
func (s schemas) lower(schema tree.Entry, author argschema.Author) *argtype.Type {
	if s.size.isFull() {
		return nil
	}
	t, known := s.byNode[schema.Value]
	if !known {
		if t.Type = s.lowerer.Lower(schema, author); t.Type != nil {
			t.bytes = encodedSize(t.Type)
		}
		s.byNode[schema.Value] = t
	}
	s.size.add(t.bytes)
	return t.Type
}

// checkUnlisted warns of an action that has a catalog's prefix but is none of its
// tools. It reports whether a catalog that could not be read may have typed it.
func (l *Lowered) checkUnlisted(action *tree.Node, catalogs catalogs) (lost bool) {
	var nearest *prefix
	for name := action.Text; strings.Contains(name, "."); {
		name = name[:strings.LastIndexByte(name, '.')]
		if p := catalogs.prefixes[name]; p != nil && p.unread != nil {
			l.places[[2]string{"catalogued", action.Text}] = tree.Entry{Value: p.unread}
			return true
		} else if nearest == nil {
			nearest = p
		}
	}
	if catalogs.unplaced != nil {
		l.places[[2]string{"catalogued", action.Text}] = tree.Entry{Value: catalogs.unplaced}
		return true
	}
	if nearest != nil {
		l.log.Add(diag.Warning, action.Span(), fault.New(fault.UnusedPattern, "%q matches no tool in the catalog, so its arguments have no type", action.Text).
			WithHelp("correct the name, save the catalog again, or give the action its own arguments").WithCandidates(action.Text, nearest.actions),
			diag.Note{Message: "the catalog is named", Span: nearest.file.Span()})
	}
	return false
}
