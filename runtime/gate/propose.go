package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

// Option adds to a call what the agent's request cannot hold.
type Option func(*proposal)

// WithException offers an exception. It is looked at, and spent, only if an
// invariant is violated.
func WithException(e Exception) Option {
	e.Invariants = slices.Clone(e.Invariants)
	return func(p *proposal) { p.exception = &e }
}

// WithResource names the resource of an action that has no template. It must come
// from the host.
func WithResource(resource string) Option { return func(p *proposal) { p.resource = resource } }

// WithFacts gives the facts that the policy declares as "given: call". They must come from
// the host. A name that is not such a fact is refused, and a mistyped value is unknown. Give
// them again to [Executor.Redeem] to have it check that they still hold.
func WithFacts(facts map[string]any) Option { return func(p *proposal) { p.facts = facts } }

// AsWritten gives the arguments as the caller wrote them in JSON. The operation then has
// the decided values with their keys in that order and their numbers in that spelling.
func AsWritten(arguments []byte) Option { return func(p *proposal) { p.written = arguments } }

// OnThisMachine says that the tool opens files on this machine, and takes a relative
// path from one of dirs. The call must then pass both as it is written and with its
// symbolic links resolved.
func OnThisMachine(dirs ...string) Option {
	dirs = slices.Clone(dirs)
	return func(p *proposal) { p.isLocal, p.dirs = true, dirs }
}

// KeepsDirectories says that the tool moves, deletes and replaces nothing, so the call
// may name a directory that holds one of [Config.OwnFiles].
func KeepsDirectories() Option { return func(p *proposal) { p.keepsDirectories = true } }

// Proposal is a call that may run once its commitment is redeemed.
type Proposal struct {
	Commitment Commitment
	Operation  Operation
	// Decision is the evaluator's. It may say approve, if an approval was spent.
	Decision runtime.Decision
	// WouldHave is set in observe mode, and is what enforcing would have done.
	WouldHave *audit.WouldHave
}

// Propose decides a call and, in one transaction, reserves its approval, its
// exception, its effect key and its budgets. If a person must approve, the refusal
// is [ApprovalRequired] and names the request; propose the same call again once
// they have.
func (g *Gate) Propose(ctx context.Context, who Principal, request runtime.Request, options ...Option) (*Proposal, error) {
	p := &proposal{who: who}
	if err := g.host.propose(ctx, p, request, options); err != nil {
		if p.reserved != nil {
			g.host.abandon(ctx, p.reserved, err)
		}
		return nil, err
	}
	return p.result, nil
}

// DryRun says how Propose would answer now. It reserves, opens and logs nothing,
// and the proposal has no commitment. Like any call, it makes its task take on an edited template.
func (g *Gate) DryRun(ctx context.Context, who Principal, request runtime.Request, options ...Option) (*Proposal, error) {
	p := &proposal{who: who, dry: true}
	if err := g.host.propose(ctx, p, request, options); err != nil {
		return nil, err
	}
	return p.result, nil
}

// proposal is one call on its way through the gate.
type proposal struct {
	who       Principal
	resource  string
	exception *Exception
	written   []byte
	facts     map[string]any
	dry       bool
	redeem    bool // the call starts in the transaction that permits it

	isLocal          bool
	dirs             []string
	keepsDirectories bool
	isElsewhere      bool           // a [Runner] runs it, so this disk says nothing about it
	report           *MachineReport // of that runner's disk, if it gave one
	position         int            // among the report's parts, from 1
	sharesTask       bool           // all of that runner's conversations have the same task
	conversation     string         // which of them this is

	recorded   *trace.Line // the call that a [Scratch] plays
	givenParts []Part
	hook       *hookCall
	isPart     bool           // its own request is only the first of its parts
	text       string         // see [Part.Text]
	requested  string         // the action
	arguments  map[string]any // as they were given
	parts      []*proposal
	partsText  int       // the bytes in their texts
	unanalyzed *proposal // the part that [errNeedsAnalysis] is about, if not the call itself
	disk       *diskView

	policy     *policy
	shadow     *shadow // nil without a candidate
	isLarge    bool
	call       *canonicalCall
	givenFacts map[string]value.Value
	malformed  *Refusal
	paths      resolvedPaths
	diskWeight int64                       // held on the host's disk lock
	verdicts   map[string]runtime.Analysis // nil until the analyzers have been asked

	answer   runtime.Decision // see [attempt.noteAnswer]
	result   *Proposal
	reserved *record
}

// These ask [Host.propose] to try again, and never leave the package.
var (
	errNeedsAnalysis = &Refusal{Reason: "needs analysis"}
	errSwapped       = &Refusal{Reason: "swapped"}
)

// errRepeat tells [attempt.run] that a hook has been asked about this call already.
var errRepeat = &Refusal{Reason: "repeat"}

func (h *Host) propose(ctx context.Context, p *proposal, request runtime.Request, options []Option) error {
	for _, option := range options {
		option(p)
	}
	current := h.policy.Load()
	if current == nil {
		return errNoBundle()
	}
	p.shadow = h.tryCandidate(ctx, *p, current, request)
	run := h.transact
	if p.dry {
		run = h.dryRun
	}
	var last *attempt
	for {
		if current != p.policy {
			p.policy, p.verdicts, p.disk = current, nil, nil
			if err := h.prepareWhole(ctx, p, request); err != nil {
				return &Refusal{Reason: StoreUnavailable, Err: err}
			}
			p.restoreLinks()
		}
		err := p.inTurn(ctx, func() error {
			return run(ctx, func(t *txn) *Refusal {
				p.result, p.reserved, p.unanalyzed, t.IsSlow = nil, nil, nil, p.isLarge
				if current = t.inForce(); current != p.policy {
					return errSwapped
				}
				last = &attempt{txn: t, proposal: p, action: request.Action}
				return last.run()
			})
		})
		switch {
		case errors.Is(err, errNeedsAnalysis): // analyzers are slow, so they are asked outside the lock
			q := cmp.Or(p.unanalyzed, p)
			q.verdicts = h.analyze(ctx, q.policy, q.call.operation.export())
		case !errors.Is(err, errSwapped):
			h.recordCall(ctx, last, err)
			if !p.dry && Reason(err) != StoreUnavailable {
				h.sweep(ctx)
			}
			return err
		}
	}
}

// prepareWhole prepares a call and its parts.
func (h *Host) prepareWhole(ctx context.Context, p *proposal, request runtime.Request) error {
	if err := h.prepare(ctx, p, request); err != nil || p.malformed != nil {
		return err
	}
	return h.prepareParts(ctx, p, p.givenParts)
}

// prepare does the work on a request that needs no lock.
func (h *Host) prepare(ctx context.Context, p *proposal, request runtime.Request) (err error) {
	p.requested, p.arguments = request.Action, request.Arguments
	p.isLarge = roomLeft(request.Arguments, largeCall) < 0
	err = p.inTurn(ctx, func() error {
		if p.givenFacts, p.malformed = p.policy.admitFacts(p.facts); p.malformed == nil {
			p.call, p.malformed = p.policy.canonical(request, p.resource)
		}
		if p.malformed == nil {
			p.call.items = hashValues(p.policy.digestKey, p.call.distinct)
		}
		return nil
	})
	if err == nil && p.malformed == nil {
		p.paths, err = h.resolvePaths(ctx, p)
	}
	return err
}

// dryRun runs a dry run on a snapshot. It takes the lock only if the answer depends on
// something that has expired and must first be removed, such as a budget's old charges.
func (h *Host) dryRun(ctx context.Context, work func(*txn) *Refusal) error {
	err := h.view(ctx, func(t *txn) *Refusal {
		if t.hasOverdue() {
			return errBacklog
		}
		return work(t)
	})
	if errors.Is(err, errBacklog) {
		return h.transact(ctx, work)
	}
	return err
}
