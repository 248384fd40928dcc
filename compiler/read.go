package compiler

import (
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/lower"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/parallel"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// documents is what the sources hold.
type documents struct {
	files      []string
	policies   []*lower.Document
	tests      []*tree.Node
	incomplete bool // something could not be read
}

// parsed is one source file.
type parsed struct {
	path  string
	file  *diag.File // nil if it is not text
	roots []*tree.Node
	ok    bool // all of it was read
	log   report.Log
}

func readAll(sources []Source, log *report.Log) documents {
	files := make([]parsed, len(sources))
	parallel.Each(len(sources), func(i int) { files[i].parse(sources[i]) })
	var expanded expansion
	for i := range files {
		expanded.admit(&files[i])
	}
	evaluateCUE(files, &expanded)

	var all documents
	var schemaless []*tree.Node
	for i := range files {
		f := &files[i]
		if expanded.isPastLimit() { // even decoding them would take long
			f.roots, f.ok = nil, false
		}
		all.files, all.incomplete = append(all.files, f.path), all.incomplete || !f.ok
		log.Diagnostics = append(log.Diagnostics, f.log.Diagnostics...)
		for _, root := range f.roots {
			if root.Get("schema") == nil {
				schemaless = append(schemaless, root)
			} else {
				all.add(root, log)
			}
		}
	}
	for _, root := range all.attachCatalogs(files, schemaless, &expanded, log) {
		all.add(root, log)
	}
	if expanded.isPastLimit() {
		return documents{files: all.files, incomplete: true}
	}
	return all
}

func (p *parsed) parse(s Source) {
	p.path, p.file = s.Path, tree.Text(s.Path, s.Data, &p.log)
	if p.file != nil && tree.FormatOf(s.Path) != tree.CUE {
		p.roots, p.ok = tree.Parse(p.file, &p.log)
	}
}

func (all *documents) add(root *tree.Node, log *report.Log) {
	if !source.RefuseLookalikes(root, log) {
		all.incomplete = true
		return
	}
	switch dialect := source.DialectOf(root, log); dialect {
	case 0:
		all.incomplete = true
	case source.TestV1:
		all.tests = append(all.tests, root)
	default:
		doc := &lower.Document{Dialect: dialect}
		source.Decode(root, dialect, &doc.Policy, log)
		all.policies = append(all.policies, doc)
	}
}
