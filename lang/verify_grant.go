package lang

import (
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// IsGrantID reports whether s can name a grant in a bundle.
func IsGrantID(s string) bool { return isID(s) && !strings.HasPrefix(s, DelegationPrefix) }

// IsDelegationID reports whether s can name a delegation.
func IsDelegationID(s string) bool { return isID(s) && strings.HasPrefix(s, DelegationPrefix) }

// isID reports whether s is a letter or digit followed by letters, digits,
// dots, underscores and hyphens.
func isID(s string) bool {
	for i := range len(s) {
		c := s[i]
		isAlphanumeric := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
		if !isAlphanumeric && (i == 0 || c != '.' && c != '_' && c != '-') {
			return false
		}
	}
	return s != ""
}

func (v *verifier) authority(a *Authority) {
	var root *place
	v.atLeast(root.in("max_delegation_depth"), a.MaxDelegationDepth, 0)
	malformed := map[*RootGrant]bool{}
	for i := range a.Grants {
		g := &a.Grants[i]
		at := root.in("grants").in(g.ID)
		if !IsGrantID(g.ID) {
			v.report(at.in("id"), fault.New(fault.InvalidValue, "%q cannot be a grant's id", g.ID).
				WithHelp(`start with a letter or digit, go on with those and ". _ -", and leave %q to delegations`, DelegationPrefix))
		}
		v.requireDeclared(at.in("actions"), g.Actions, permits)
		if !v.passes(func() { v.grant(at, &g.Grant) }) {
			malformed[g] = true
			continue
		}
		uses := make([]use, 0, 4)
		for c := range g.Constraints {
			uses = append(uses, use{key: "constraints", test: &g.Constraints[c]})
		}
		v.fitActions(at, g.Actions, uses, permits)
	}
	v.withinClaims(a.Grants, malformed)
}

// grant checks what a grant in the bundle and a delegation have in common.
func (v *verifier) grant(at *place, g *Grant) {
	v.subject(at.in("subject"), &g.Subject)
	v.scope(at, &g.Scope)
	checkFilled(v, at.in("constraints"), g.Constraints)
	for i := range g.Constraints {
		c := &g.Constraints[i]
		if v.condition(at.in("constraints"), c) && (!c.IsSuffix() || i > 0 && expr.Compare(g.Constraints[i-1], *c) >= 0) {
			v.report(at.in("constraints"), fault.New(fault.InvalidValue, "constraints are sorted suffix tests"))
		}
	}
	if g.Delegable && g.ExpiresAt.IsZero() {
		v.report(at.in("delegable"), fault.New(fault.MissingKey, "a delegable grant needs expires_at").
			WithHelp("authority that can make more authority must lapse; add expires_at")).needs(at.path("expires_at"))
	}
}

func (v *verifier) withinClaims(grants []RootGrant, malformed map[*RootGrant]bool) {
	var root *place
	var ids []string
	walkedFrom := map[*RootGrant]*RootGrant{}
	for i := range grants {
		g := &grants[i]
		if g.Within == "" {
			continue
		}
		at := root.in("grants").in(g.ID)
		parent := v.program.Grant(g.Within)
		if parent == nil {
			if ids == nil {
				ids = names(grants)
			}
			v.report(at.in("within"), fault.New(fault.UnknownGrant, "there is no grant %q", g.Within).
				WithHelp("within takes the id of another grant").WithCandidates(g.Within, ids)).needs(Path{"grants", AnyName})
			continue
		}
		link := g
		for link != nil && walkedFrom[link] == nil {
			walkedFrom[link], link = g, v.program.Grant(link.Within)
		}
		if link != nil && walkedFrom[link] == g {
			v.report(root.in("grants").in(link.ID).in("within"), fault.New(fault.InvalidValue, "%q is within itself, which proves nothing", link.ID).
				WithHelp("follow the within keys, and remove one to break the loop"))
		} else if !malformed[g] && !malformed[parent] {
			if w := g.Widens(&parent.Grant, Within); w.Dimension != "" {
				v.reportWidening(at, g, parent, w)
			}
		}
	}
}

func (v *verifier) reportWidening(at *place, g, parent *RootGrant, w Widening) {
	key := string(w.Dimension)
	here, there := at.path(key), Path{"grants", parent.ID, key}
	needs := []Path{here, there}
	detail, help := "it omits what its parent restricts", "nothing is inherited: repeat the parent's "+key+", or something narrower"
	switch {
	case w.Item != "":
		here = at.path(key, w.Item)
		detail, help = quote(w.Item)+" is outside the parent's "+key, "narrow it, or widen the parent on purpose"
	case w.Test != nil:
		here, there = at.path(key, w.Test.Key()), Path{"grants", parent.ID, key, w.Test.Key()}
		detail, help = "it does not keep "+w.Test.Key(), "repeat the parent's "+w.Test.Key()+" with an operand at least as strict"
	case w.Dimension == DimDelegable:
		detail, help = "it is delegable and its parent is not", "remove delegable, or make the parent delegable on purpose"
	case w.Dimension == DimExpiresAt && !g.ExpiresAt.IsZero():
		detail, help = "it outlives its parent", "expire no later than "+parent.ExpiresAt.Format(time.RFC3339Nano)
	}
	f := v.report(at, fault.New(fault.WideningGrant, "%q is wider than %q in %s: %s", g.ID, parent.ID, key, detail).WithHelp("%s", help))
	f.At = here
	f.Note(there, "%q sets the bound", parent.ID).needs(needs...)
}
