package lower

import (
	"cmp"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/argschema"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/parallel"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// lostType replaces a type that could not be lowered because of an error. Findings that
// rely on it are dropped. It takes an unquoted NO for a string, so that causes no second error.
var lostType = &argtype.Type{Kind: argtype.Object, Others: &argtype.Type{Kind: argtype.String}}

// argumentTypes gives each action the type that its arguments key or a catalog declares.
func (l *Lowered) argumentTypes(documents []*Document, actions map[string]definition[source.Action]) {
	catalogs := l.readCatalogs(documents)
	var declarations []*declaration
	byNode := map[*tree.Node]*declaration{}
	declare := func(a *lang.Action, root tree.Entry, author argschema.Author) {
		d := byNode[root.Value]
		if d == nil {
			d = &declaration{root: root, author: author}
			byNode[root.Value], declarations = d, append(declarations, d)
		}
		d.actions = append(d.actions, a)
	}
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
			declare(a, own, argschema.Policy)
		case listed != nil:
			l.places[[2]string{"catalogued", a.Name}] = listed.Find("inputSchema")
			declare(a, listed.Find("inputSchema"), argschema.Tool)
		case own.Value != nil: // the decoder refused it
			own.Value.Faulty = true
		case !l.checkUnlisted(written.Key, catalogs):
			continue
		}
		a.Arguments = lostType // unless its schema is lowered
	}
	l.lowerSchemas(declarations)
	l.pinTools(catalogs)
	l.builtinTypes(actions, catalogs)
}

// declaration is a schema and the actions that aliases or prefixes give it to.
type declaration struct {
	root    tree.Entry
	author  argschema.Author
	actions []*lang.Action

	lowered *argtype.Type
	size    int // in a bundle
	parts   int // as written or as lowered, whichever is more
}

// keep records the lowered type. t is nil after an error.
func (d *declaration) keep(t *argtype.Type) {
	if t != nil {
		d.lowered, d.size, d.parts = t, encodedSize(t), max(d.parts, t.Size())
	}
}

// lowerSchemas gives each schema's actions their type, until the bundle is full.
func (l *Lowered) lowerSchemas(declarations []*declaration) {
	lowerer := argschema.New(l.log)
	var tried tally
	parallel.Each(len(declarations), func(i int) {
		d := declarations[i]
		written := mappingsIn(d.root.Value)
		if d.parts = written; tried.addParts(written) && !tried.isFull() && l.ctx.Err() == nil {
			d.keep(lowerer.Try(d.root, d.author))
			tried.add(d.size)
			tried.addParts(d.parts - written)
		}
	})
	if !l.size.addParts(int(tried.parts.Load())) {
		return
	}
	for i := 0; i < len(declarations) && !l.size.isFull() && l.ctx.Err() == nil; i++ {
		d := declarations[i]
		if lowerer.IsExhausted() {
			d.lowered, d.size, d.root.Value.Faulty = nil, 0, true
		} else if counted := d.parts; d.lowered == nil {
			d.keep(lowerer.Lower(d.root, d.author))
			l.size.addParts(d.parts - counted)
		}
		for _, a := range d.actions {
			a.Arguments = cmp.Or(d.lowered, lostType)
			l.size.add(d.size)
		}
	}
}

// checkUnlisted warns of an action that has a catalog's prefix but is none of its
// tools. It reports whether the action may be in a catalog that could not be read.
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
