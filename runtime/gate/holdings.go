package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/pattern"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

const (
	// An expired or revoked delegation gives its reason for this long. After that it
	// is no longer read, so a principal's history does not slow its calls.
	deadDelegationsLinger = 24 * time.Hour
	// A holder of this many delegations has them kept in memory, for this long.
	manyDelegations  = 16
	holdingsLifetime = time.Hour
)

// holdings are the delegations made for one subject, as they were at one point in the log.
type holdings struct {
	seq  int64
	byID map[string]*holding
	// Each list is in order of id. A delegation that is not limited to literal
	// resources is under anyResource.
	byResource map[string][]*holding
}

const anyResource = "*"

type holding struct {
	*Delegation       // replaced, and never changed, since it is read outside the lock
	ends        int64 // when it expires or was revoked
}

func (h *holding) isLive(now time.Time) bool { return !h.Revoked && !h.Grant.Expired(now) }

// holdingsCache spares a call from reading all that a subject holds. Every use
// first reads what has changed, so it is never behind the store.
type holdingsCache struct {
	era       int64
	until     time.Time
	bySubject map[lang.Subject]*holdings
}

// holdingsOf returns the delegations for an agent alone, and for it with its user.
func (t *txn) holdingsOf(who Principal) []*holdings {
	if t.Meta.Delegations == 0 {
		return nil
	}
	if cache := &t.host.holdings; cache.era != t.Era || t.now.After(cache.until) {
		*cache = holdingsCache{t.Era, t.now.Add(holdingsLifetime), map[lang.Subject]*holdings{}}
	}
	all := []*holdings{t.readHoldings(lang.Subject{Agent: who.Agent})}
	if who.User != "" {
		all = append(all, t.readHoldings(lang.Subject{Agent: who.Agent, User: who.User}))
	}
	return all
}

func (t *txn) readHoldings(s lang.Subject) *holdings {
	h := t.host.holdings.bySubject[s]
	if h != nil {
		h.update(t, t.Row("SELECT expires, body FROM delegations WHERE agent = ? AND for_user = ? AND changed > ?", s.Agent, s.User, h.seq))
		return h
	}
	h = &holdings{byID: map[string]*holding{}, byResource: map[string][]*holding{}}
	h.update(t, t.Row("SELECT expires, body FROM delegations WHERE agent = ? AND for_user = ? AND expires >= ?", s.Agent, s.User, t.lingering()))
	if len(h.byID) >= manyDelegations {
		t.host.holdings.bySubject[s] = h
	}
	return h
}

// lingering is the earliest end of a delegation that still gives its reason.
func (t *txn) lingering() int64 { return t.now.Add(-deadDelegationsLinger).UnixMicro() }

func (h *holdings) update(t *txn, rows store.Query) {
	var read []*holding
	var ends int64
	var body []byte
	rows.Each(func() { read = append(read, &holding{decode[Delegation](t, body), ends}) }, &ends, &body)
	slices.SortFunc(read, compareIDs) // so that a first reading only appends
	for _, d := range read {
		if known := h.byID[d.ID]; known != nil { // only revoking changes one
			*known = *d
			continue
		}
		h.byID[d.ID] = d
		resources := d.Grant.Resources
		if resources == nil || slices.ContainsFunc(resources, func(p string) bool { return !pattern.IsLiteral(p) }) {
			resources = []string{anyResource}
		}
		for _, resource := range resources {
			at, _ := slices.BinarySearchFunc(h.byResource[resource], d, compareIDs)
			h.byResource[resource] = slices.Insert(h.byResource[resource], at, d)
		}
	}
	h.seq = t.Meta.Seq
}

func compareIDs(a, b *holding) int { return strings.Compare(a.ID, b.ID) }
