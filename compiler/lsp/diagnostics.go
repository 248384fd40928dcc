package lsp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

// maxShown is the most diagnostics for one file. Editors become slow with more.
const maxShown = 1000

func byFile(list []diag.Diagnostic) map[string][]diag.Diagnostic {
	files, real := map[string][]diag.Diagnostic{}, map[*diag.File]string{}
	for _, d := range list {
		// An unclosed quote or bracket is found after the last line break, where an editor has no line.
		if file := d.Span.File; file != nil && d.Span.Start == len(file.Text) {
			end := len(strings.TrimRight(file.Text, "\r\n"))
			d.Span.Start, d.Span.End = end, end
		}
		if real[d.Span.File] == "" {
			real[d.Span.File] = realPath(d.Span.FileName())
		}
		files[real[d.Span.File]] = append(files[real[d.Span.File]], d)
	}
	for path, list := range files {
		if len(list) > maxShown {
			rest := diag.Diagnostic{Severity: diag.Error, Span: list[maxShown].Span, Help: `"ctrlc check" lists them all`}
			if rest.Message = fmt.Sprintf("%d more are not shown", len(list)-maxShown); diag.Count(list[maxShown:], diag.Error) == 0 {
				rest.Severity = diag.Warning
			}
			files[path] = append(list[:maxShown], rest)
		}
	}
	return files
}

// diagnosticsIn merges the projects, since a file may be in several.
func (s *server) diagnosticsIn(real string) (list []diag.Diagnostic) {
	for _, p := range s.projects {
		list = append(list, p.diagnostics[real]...)
	}
	return diag.Sort(list)
}

// publish replaces a project's diagnostics. It also tells the editor of each file that no longer has any.
func (s *server) publish(p *project, diagnostics map[string][]diag.Diagnostic) {
	names := map[string]string{} // by real path
	for _, files := range [...]map[string][]diag.Diagnostic{p.diagnostics, diagnostics} {
		for real, list := range files {
			names[real] = list[0].Span.FileName()
		}
	}
	for _, d := range s.membersOf(p) {
		names[d.real] = d.path
	}
	p.diagnostics = diagnostics
	places := s.newPlaces()
	for _, real := range slices.Sorted(maps.Keys(names)) {
		params := &protocol.PublishDiagnosticsParams{URI: uri.File(names[real]), Diagnostics: []protocol.Diagnostic{}}
		if d := places.open[real]; d != nil {
			params.URI, params.Version = d.uri, protocol.NewOptional(d.version)
		}
		for _, d := range s.diagnosticsIn(real) {
			params.Diagnostics = append(params.Diagnostics, places.diagnostic(d))
		}
		s.notify(protocol.MethodTextDocumentPublishDiagnostics, params)
	}
}

// places converts the compiler's spans. It looks at each file once.
type places struct {
	open  map[string]*document // by real path
	files map[*diag.File]placedFile
}

type placedFile struct {
	uri  uri.URI
	text *text
}

func (s *server) newPlaces() places {
	p := places{map[string]*document{}, map[*diag.File]placedFile{}}
	for _, path := range slices.Sorted(maps.Keys(s.documents)) {
		p.open[s.documents[path].real] = s.documents[path]
	}
	return p
}

func (p places) location(at diag.Span) protocol.Location {
	file, known := p.files[at.File]
	if !known {
		file = placedFile{uri.File(at.File.Name), newText(at.File.Text)}
		if d := p.open[realPath(at.File.Name)]; d != nil {
			file.uri, file.text.markWidth = d.uri, d.text.markWidth
		}
		p.files[at.File] = file
	}
	return protocol.Location{URI: file.uri, Range: file.text.rangeOf(span{at.Start, at.End})}
}

func (p places) diagnostic(d diag.Diagnostic) protocol.Diagnostic {
	out := protocol.Diagnostic{Range: p.location(d.Span).Range, Severity: protocol.DiagnosticSeverityError, Source: protocol.NewOptional("ctrlc")}
	switch d.Severity {
	case diag.Warning:
		out.Severity = protocol.DiagnosticSeverityWarning
	case diag.Notice:
		out.Severity = protocol.DiagnosticSeverityInformation
	}
	if d.Code != "" {
		out.Code = protocol.String(d.Code)
	}
	message := diag.Printable(d.Message)
	for _, note := range d.Notes {
		if note.Span.File == nil {
			message += "\nnote: " + diag.Printable(note.Message)
			continue
		}
		out.RelatedInformation = append(out.RelatedInformation,
			protocol.DiagnosticRelatedInformation{Location: p.location(note.Span), Message: diag.Printable(note.Message) + " here"})
	}
	if d.Request != nil {
		message += "\nrequest: " + diag.ShowRequest(d.Request)
	}
	if d.Help != "" {
		message += "\nhelp: " + diag.Printable(d.Help)
	}
	out.Message = protocol.String(message)
	return out
}

// diagnosticsAt returns those that touch a part of a document. It leaves out any for an
// older text, whose offsets would be wrong.
func (s *server) diagnosticsAt(d *document, at span) []diag.Diagnostic {
	return slices.DeleteFunc(s.diagnosticsIn(d.real), func(found diag.Diagnostic) bool {
		return found.Span.End < at.start || at.end < found.Span.Start || found.Span.File.Text != d.text.content
	})
}
