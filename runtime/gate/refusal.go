package gate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// The gate's own reasons. A refusal may also have any of the evaluator's.
const (
	StoreUnavailable = "store_unavailable"
	SinkFailed       = "sink_failed"
	WrongEnvironment = "wrong_environment"
	WrongKey         = "wrong_key"
	KeyRetired       = "key_retired"
	NotFound         = "not_found"
	BundleRefused    = "bundle_refused"
	ProtectedFile    = "protected_file"
	UnresolvedPath   = "unresolved_path"
	OwnCall          = "own_call"
	GateUnavailable  = "gate_unavailable" // a gate on a server gave no answer that could be used
	Unauthenticated  = "unauthenticated"  // it did not accept the caller's credential
	AgentSuspended   = "agent_suspended"

	ApprovalRequired   = "approval_required"
	ApprovalRejected   = "approval_rejected"
	ApprovalClosed     = "approval_closed"
	NotAnApprover      = "not_an_approver"
	UnverifiedApprover = "unverified_approver"
	OwnRequest         = "own_request"
	AlreadyApproved    = "already_approved"
	ExceptionForged    = "exception_forged"
	ExceptionExpired   = "exception_expired"
	AuthorizationSpent = "authorization_spent"

	DuplicateEffect  = "duplicate_effect"
	EffectInProgress = "effect_in_progress"
	AmbiguousEffect  = "ambiguous_effect"
	NotAmbiguous     = "not_ambiguous"
	BudgetExhausted  = "budget_exhausted"

	CommitmentNotFound            = "commitment_not_found"
	CommitmentForged              = "commitment_forged"
	CommitmentNotContentAddressed = "commitment_not_content_addressed"
	CommitmentExpired             = "commitment_expired"
	SubjectMismatch               = "subject_mismatch"
	OperationMismatch             = "operation_mismatch"
	AlreadyRedeemed               = "already_redeemed"
	StaleTaskVersion              = "stale_task_version"
	StaleFact                     = "stale_fact"
	StaleBundle                   = "stale_bundle"
	NotExecuting                  = "not_executing"
	AcknowledgementMissing        = "acknowledgement_missing"

	UnknownParent      = "unknown_parent"
	ParentNotDelegable = "parent_not_delegable"
	ParentNotValid     = "parent_not_valid"
	NotTheSubject      = "not_the_subject"
	MaxDepth           = "max_depth"
	Containment        = "containment"
)

// Refusal is every error that the gate itself returns.
type Refusal struct {
	// Reason is a stable code.
	Reason string
	// Ran says that the call was executed, and its result is being withheld.
	Ran bool

	// What the reason is about, where it applies.
	Approval, Grant, Ancestor, Dimension, Invariant, Budget, Argument, Fact string
	// Hint tells the model how Fact gets a value.
	Hint string
	// Link is where a person can answer Approval, if a console is running.
	Link string
	// Progress is [Approval.Progress] for a call that waits.
	Progress string
	// Part is the part that refused a call of several. See [WithParts].
	Part *Part

	// Err has the cause or some detail, and may be nil.
	Err error
}

func (r *Refusal) Error() string {
	parts := []string{r.Reason}
	for _, about := range [...][2]string{
		{"approval", r.Approval}, {"grant", r.Grant}, {"ancestor", r.Ancestor}, {"dimension", r.Dimension},
		{"invariant", r.Invariant}, {"budget", r.Budget}, {"argument", r.Argument}, {"fact", r.Fact},
	} {
		if about[1] != "" {
			parts = append(parts, about[0]+" "+strconv.Quote(about[1]))
		}
	}
	if r.Progress != "" {
		parts = append(parts, r.Progress+" approvals")
	}
	if r.Part != nil {
		parts = append(parts, fmt.Sprintf("%s in %.200q", escapeName(r.Part.Request.Action), r.Part.Text))
	}
	text := strings.Join(parts, ", ")
	if r.Err != nil {
		text += ": " + r.Err.Error()
	}
	if r.Hint != "" {
		text += ": " + r.Hint
	}
	return text
}

func (r *Refusal) Unwrap() error { return r.Err }

// Reason returns the reason of a [Refusal], and "" for any other error.
func Reason(err error) string {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}

func refusalOf(d *runtime.Decision) *Refusal {
	r := &Refusal{Reason: d.Reason, Grant: d.Grant, Ancestor: d.Ancestor, Dimension: d.Dimension, Invariant: d.Invariant, Budget: d.Budget, Argument: d.Argument, Fact: d.Fact, Hint: d.Hint}
	if d.Detail != "" {
		r.Err = errors.New(d.Detail)
	}
	return r
}

// refusalOf adds a rule's condition, or the type that a refused argument must have. The evaluator
// leaves those out, since it allocates nothing.
func (p *policy) refusalOf(d *runtime.Decision, action string, arguments value.Value) *Refusal {
	r := refusalOf(d)
	if rule := describeRule(p.Program(), action, arguments, d.Reason); rule != "" && r.Err == nil {
		r.Err = errors.New(rule)
	}
	if d.Reason == runtime.InvalidArguments {
		if t := p.Program().Action(action).Arguments; !t.Accepts(arguments) { // else another reading of the call was refused
			r.Err = errors.New(t.Mismatch(arguments).String())
		}
	}
	return r
}

func refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Err: fmt.Errorf(format, args...)}
}
