// Package fault names what can be wrong with a policy. The codes are stable;
// docs/reference/diagnostics.md explains each.
//
// Programs compare a diagnostic's [Code] with these constants. A [Fault] is how
// ctrlc's own packages pass one on before its place in a source is known.
package fault

import "fmt"

// Code identifies a kind of fault.
type Code string

// Errors.
const (
	AmbiguousValue        Code = "ambiguous-value"
	ConflictingKeys       Code = "conflicting-keys"
	DuplicateKey          Code = "duplicate-key"
	DuplicateName         Code = "duplicate-name"
	EmptyValue            Code = "empty-value"
	InvalidTemplate       Code = "invalid-template"
	InvalidValue          Code = "invalid-value"
	LimitExceeded         Code = "limit-exceeded"
	MalformedTransition   Code = "malformed-transition"
	MigrationRequired     Code = "migration-required"
	MissingKey            Code = "missing-key"
	MissingTransition     Code = "missing-transition"
	NoPolicy              Code = "no-policy"
	PrincipalCondition    Code = "principal-condition"
	PropertyUnproven      Code = "property-unproven"
	PropertyViolated      Code = "property-violated"
	RemovalNotApplied     Code = "removal-not-applied"
	RemovalUndone         Code = "removal-undone"
	RemovalUnproven       Code = "removal-unproven"
	SyntaxError           Code = "syntax-error"
	TypeMismatch          Code = "type-mismatch"
	UndecidableGlob       Code = "undecidable-glob"
	UnknownArgument       Code = "unknown-argument"
	UnknownCapability     Code = "unknown-capability"
	UnknownEvent          Code = "unknown-event"
	UnknownFact           Code = "unknown-fact"
	UnknownGrant          Code = "unknown-grant"
	UnknownKey            Code = "unknown-key"
	UnknownSchema         Code = "unknown-schema"
	UnknownState          Code = "unknown-state"
	UnknownTask           Code = "unknown-task"
	UnsupportedExpression Code = "unsupported-expression"
	UnsupportedKey        Code = "unsupported-key"
	WideningGrant         Code = "widening-grant"
	WideningTransition    Code = "widening-transition"
)

// Warnings. UnusedPattern is an error in a guard.
const (
	AbsentArgument         Code = "absent-argument"
	CommandPrefix          Code = "command-prefix"
	DeadRule               Code = "dead-rule"
	ExpiredGrant           Code = "expired-grant"
	NeverAdmitted          Code = "never-admitted"
	SelfSuppliedFact       Code = "self-supplied-fact"
	UnboundedBelow         Code = "unbounded-below"
	UnreachableAction      Code = "unreachable-action"
	UnreachableState       Code = "unreachable-state"
	UnsatisfiableCondition Code = "unsatisfiable-condition"
	UnusedFact             Code = "unused-fact"
	UnusedLet              Code = "unused-let"
	UnusedPattern          Code = "unused-pattern"
	UnusedTargets          Code = "unused-targets"
)

// RulesUnchecked is a notice: it says what was not checked, and fails nothing.
const RulesUnchecked Code = "rules-unchecked"

// Fault is one thing wrong, and what to do about it.
type Fault struct {
	Code    Code
	Message string
	Help    string

	// A misspelt name and the names that it might have meant. Choosing among
	// them is left to whoever shows the fault to a person.
	Written    string
	Candidates []string
	// Meant is set instead of Candidates where the right name is known.
	Meant string
}

// New returns a fault with a formatted message.
func New(code Code, format string, args ...any) *Fault {
	return &Fault{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHelp sets the advice, and returns f.
func (f *Fault) WithHelp(format string, args ...any) *Fault {
	f.Help = fmt.Sprintf(format, args...)
	return f
}

// WithCandidates records what a misspelt name might have meant, and returns f.
func (f *Fault) WithCandidates(written string, candidates []string) *Fault {
	f.Written, f.Candidates = written, candidates
	return f
}

// Err returns the code and the message as an error.
func (f *Fault) Err() error { return fmt.Errorf("%s: %s", f.Code, f.Message) }
