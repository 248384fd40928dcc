// Package gate enforces the decisions that need memory: an approval is spent
// once, an effect happens once, a budget is not passed, a task never regains a
// capability, and all of it is logged. It holds across processes and restarts.
//
//	propose (decide, reserve, sign) → redeem (one winner) → execute → report → release
//
// [Open] returns a [Host], and [Gate.Execute] takes one call through all those steps.
// Hand agent code only the [Gate]. The other roles are separate types, because an
// agent that could report its own refund as failed would get the effect key and
// the budget back:
//
//   - an [Executor] redeems and reports calls that were proposed elsewhere
//   - an [Approver] answers requests for approval
//   - a [Dispatcher] starts and ends tasks, and an [Acknowledger] confirms their states
//   - a [Hook] decides for a client that runs its own tools
//   - an [Operator] suspends, revokes, resolves ambiguous effects and reads the log
//
// Anything that goes wrong, with the store, the log or a plug-in, denies. [Reason]
// gives the stable code of a [Refusal].
//
// Some names are exported only for ctrlc's own packages, and may change in any release:
// [Scratch], [Machine], [Runner], [Feed], [InspectedStore] and [Wording], the functions that
// make them, and the types that only they use. Other programs should use packages replay,
// remote, httpapi and webhook.
package gate

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/chain"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

// Config says where a gate keeps its state and whom it trusts. Only Store and Key
// are required.
type Config struct {
	// Store is the path of a SQLite file or a postgres:// URL.
	Store string
	// MustExist refuses to create a store.
	MustExist bool
	// Key signs commitments and the log. A store refuses any but its own, as [WrongKey].
	Key ed25519.PrivateKey
	// Bundle is the policy. Without one, only the roles that do not decide work.
	Bundle *bundle.Bundle
	// Environment defaults to the bundle's. A store keeps to the first that it sees.
	Environment string
	// AuthorityKeys may sign exceptions. Key must not be among them.
	AuthorityKeys []ed25519.PublicKey
	// OwnFiles are the files and directories that the gate relies on, such as the bundle
	// and the keys. No call may name one. A SQLite store is protected without being listed.
	OwnFiles []string
	// Settings are the files that make a client ask the gate. A call may read one, but not change it.
	Settings []string

	Analyzers  map[string]Analyzer // by the name that invariants give
	Enforcers  map[string]Enforcer // by the name that events give
	Classifier Classifier
	Sink       Sink
	// SinkTakes chooses the sink's events; all by default. It runs once they are committed.
	SinkTakes func(audit.Event) bool
	// Misfit is told why a committed result left a fact without a value, as in [runtime.Write.Misfit].
	// It is called once the result may be released.
	Misfit func(action, why string)
	// Record is given each call that is decided, with its arguments, and the start of its conversation.
	// Where the policy depends on how a call ends, it is later given that too, with a nil start.
	// It is called concurrently and after the decision, which it cannot change. Nor may it change the lines.
	Record func(start *trace.Line, line trace.Line)

	CommitmentTTL time.Duration // to redeem a commitment; one minute by default
	Lease         time.Duration // to report an execution; fifteen minutes by default
	ApprovalTTL   time.Duration // to answer and spend an approval; fifteen minutes by default
	PluginTimeout time.Duration // for each call to a plug-in; ten seconds by default

	// Now is the clock; time.Now by default.
	Now func() time.Time
}

// Host is an open gate with all its roles. It is safe for concurrent use.
type Host struct {
	config Config
	store  *store.Store
	signer *audit.Signer
	keys   []ed25519.PublicKey // only its own
	keyID  string
	own    ownFiles
	disk   *semaphore.Weighted
	policy atomic.Pointer[policy]

	isReadOnly atomic.Bool // the store has refused a write for lack of privilege

	sweeper     sweeper
	swapping    sync.Mutex
	candidate   atomic.Pointer[candidate]
	incoming    atomic.Pointer[policy] // what Swap is offering to the store
	templates   sync.Map               // digest → *lang.TaskTemplate
	revocations atomic.Pointer[revocations]
	delegations delegationIndexes

	recordedFacts recordedFacts

	superseded    chan struct{}
	noticedSerial atomic.Int64 // the last one that superseded was signalled for
}

var errNoStoreOrKey = errors.New("gate: a store and an Ed25519 key are required")

// Open opens or creates the store.
func Open(ctx context.Context, config Config) (*Host, error) {
	if config.Store == "" {
		return nil, errNoStoreOrKey
	}
	return openHost(ctx, config, func(ctx context.Context) (*store.Store, error) {
		return store.Open(ctx, config.Store, !config.MustExist)
	})
}

func openHost(ctx context.Context, config Config, openStore func(context.Context) (*store.Store, error)) (*Host, error) {
	if len(config.Key) != ed25519.PrivateKeySize {
		return nil, errNoStoreOrKey
	}
	public := config.Key.Public().(ed25519.PublicKey)
	if slices.ContainsFunc(config.AuthorityKeys, func(key ed25519.PublicKey) bool { return public.Equal(key) }) {
		return nil, errors.New("gate: the gate's own key cannot be a policy authority's, or it could waive invariants for itself")
	}
	if min(config.CommitmentTTL, config.Lease, config.ApprovalTTL, config.PluginTimeout) < 0 {
		return nil, errors.New("gate: a duration is negative")
	}
	config.CommitmentTTL, config.Lease = cmp.Or(config.CommitmentTTL, time.Minute), cmp.Or(config.Lease, 15*time.Minute)
	config.ApprovalTTL, config.PluginTimeout = cmp.Or(config.ApprovalTTL, 15*time.Minute), cmp.Or(config.PluginTimeout, 10*time.Second)
	config.Key, config.AuthorityKeys = slices.Clone(config.Key), slices.Clone(config.AuthorityKeys)
	config.Analyzers, config.Enforcers = maps.Clone(config.Analyzers), maps.Clone(config.Enforcers)
	if config.Now == nil {
		config.Now = time.Now
	}
	own, err := newOwnFiles(config)
	if err != nil {
		return nil, err
	}
	s, err := openStore(ctx)
	if err != nil {
		return nil, &Refusal{Reason: StoreUnavailable, Err: err}
	}
	s.Signer = chain.NewWriter(config.Key)
	h := &Host{config: config, store: s, signer: audit.NewSigner(config.Key), keys: []ed25519.PublicKey{public}, keyID: keyID(public), own: own, disk: semaphore.NewWeighted(wholeDisk)}
	h.superseded = make(chan struct{}, 1)
	if config.Bundle != nil {
		if err := h.Swap(ctx, config.Bundle); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return h, nil
}

// Close waits for the transactions under way. Calls that are still executing
// cannot report, and become ambiguous when their lease lapses.
func (h *Host) Close() error { return h.store.Close() }
