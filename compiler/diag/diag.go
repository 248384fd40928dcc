// Package diag holds the compiler's diagnostics as data, and renders them for
// people and for tools.
//
// A [Diagnostic] has a stable code, a message and a [Span] of a source file.
// [WriteText] shows a list of them with their source lines; [WriteJSON], [WriteSARIF]
// and [WriteGitHub] write it for tools. [Printable] makes any text safe for a
// terminal. The other functions help ctrlc's own commands to word their messages.
package diag

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// Severity is "error", "warning" or "notice".
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	// Notice says that a check was left unfinished. It is no fault of the policy.
	Notice Severity = "notice"
)

// Diagnostic is one fault in the sources.
type Diagnostic struct {
	Code     fault.Code
	Severity Severity
	Message  string
	Span     Span
	Notes    []Note
	// Request shows the fault, as a line for "ctrlc eval". It may be nil.
	Request []byte
	// Help says what to do.
	Help string
	// Suggestion is what Help proposes for a misspelt name. Otherwise it is zero.
	Suggestion Suggestion
}

// Suggestion is a misspelt name, and the name that it most likely stands for.
type Suggestion struct{ Written, Meant string }

// Note is a related fact.
type Note struct {
	Message string
	Span    Span // zero if it has no place
}

// Sort orders diagnostics by place and drops repeats, which aliases produce.
func Sort(list []Diagnostic) []Diagnostic {
	compare := func(a, b Diagnostic) int {
		return cmp.Or(
			strings.Compare(a.Span.FileName(), b.Span.FileName()),
			cmp.Compare(a.Span.Start, b.Span.Start),
			strings.Compare(string(a.Code), string(b.Code)),
			strings.Compare(a.Message, b.Message),
			strings.Compare(string(a.Severity), string(b.Severity)),
		)
	}
	slices.SortStableFunc(list, compare)
	return slices.CompactFunc(list, func(a, b Diagnostic) bool { return compare(a, b) == 0 })
}

// Faults returns the errors and the warnings, which are what "ctrlc check --strict" refuses.
func Faults(list []Diagnostic) []Diagnostic {
	return slices.DeleteFunc(slices.Clone(list), func(d Diagnostic) bool { return d.Severity == Notice })
}

// Count returns how many diagnostics have the given severity.
func Count(list []Diagnostic, severity Severity) int {
	n := 0
	for i := range list {
		if list[i].Severity == severity {
			n++
		}
	}
	return n
}
