package lsp

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

// project is one policy of which some file is open.
type project struct {
	paths     []string   // as "ctrlc check" would be given them
	compiling sync.Mutex // keeps a compilation from starting before a cancelled one has stopped

	isPolicy bool // false until a file says that it is ours
	cancel   context.CancelFunc
	files    map[string]bool // the real paths that the last compilation read
	onDisk   stamps          // what the files were as the last compilation began
	// drafts has the last compilation and, if that could not read every file, the last one that could.
	drafts      []*draft
	diagnostics map[string][]diag.Diagnostic // by real path
}

// draft is what one compilation understood, and where that is written.
type draft struct {
	compiler.Draft
	result *compiler.Result
}

// rebuild cancels the project's compilation, and starts one of the text as it is now.
func (s *server) rebuild(ctx context.Context, p *project) {
	p.cancel()
	ctx, p.cancel = context.WithCancel(ctx)
	s.background.Go(func() {
		p.compiling.Lock()
		defer p.compiling.Unlock()
		defer s.reportPanic("compiling", new(error))
		s.compile(ctx, p)
	})
}

// whileCurrent runs f under the lock, unless newer work has cancelled ctx.
func (s *server) whileCurrent(ctx context.Context, f func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	f()
	return true
}

func (s *server) compile(ctx context.Context, p *project) {
	var unsaved []compiler.Source
	var watched []string
	var isPolicy bool
	if !s.whileCurrent(ctx, func() {
		isPolicy, watched = p.isPolicy, p.watched()
		for _, path := range slices.Sorted(maps.Keys(s.documents)) {
			unsaved = append(unsaved, compiler.Source{Path: path, Data: []byte(s.documents[path].text.content)})
		}
	}) {
		return
	}
	onDisk := stampsOf(watched)
	isPolicy = isPolicy || hasPolicy(p.paths[0], unsaved)
	s.whileCurrent(ctx, func() { p.isPolicy, p.onDisk = isPolicy, onDisk })
	if !isPolicy {
		return
	}
	result, err := compiler.CompileUnsaved(ctx, p.paths, unsaved, compiler.Options{Now: time.Now()})
	if err != nil {
		s.whileCurrent(ctx, func() { s.publish(p, s.onEveryMember(p, err)) })
		return
	}
	files := map[string]bool{}
	for _, path := range result.Files {
		files[realPath(path)] = true
	}
	diagnostics := byFile(result.Diagnostics)
	s.whileCurrent(ctx, func() {
		p.files = files
		p.keep(&draft{result.Draft(), result})
		s.publish(p, diagnostics)
	})
}

func (p *project) keep(latest *draft) {
	whole := slices.IndexFunc(p.drafts, func(d *draft) bool { return !d.Incomplete })
	if latest.Incomplete && whole >= 0 {
		p.drafts = []*draft{latest, p.drafts[whole]}
	} else {
		p.drafts = []*draft{latest}
	}
}

// onEveryMember shows an error that stopped the compiler, which has no place of its own.
func (s *server) onEveryMember(p *project, err error) map[string][]diag.Diagnostic {
	diagnostics := map[string][]diag.Diagnostic{}
	for _, d := range s.membersOf(p) {
		file := &diag.File{Name: d.path, Text: d.text.content}
		diagnostics[d.real] = []diag.Diagnostic{{Severity: diag.Error, Message: err.Error(), Span: diag.Span{File: file}}}
	}
	return diagnostics
}
