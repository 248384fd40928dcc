package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang"
)

// Count is how often the gate gave one decision for one reason.
type Count struct {
	// ID joins the three fields that follow.
	ID string `json:"id"`
	// Kind is "enforced", or "would_have" for a call that observe mode let run.
	Kind     string `json:"kind"`
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
	Count    int64  `json:"count"`
}

// Stats counts the decisions in a log: enforced ones first, and the commonest first.
// A call that waited for approval counts once as approve, and once more when it is
// allowed or denied.
func Stats(lines Lines) ([]Count, error) {
	totals := map[Count]int64{}
	err := walk(lines, func(e *Event, _ []byte) bool {
		c := Count{Kind: "enforced", Reason: e.Reason}
		switch {
		case e.WouldHave != nil:
			c = Count{Kind: "would_have", Decision: e.WouldHave.Decision.String(), Reason: e.WouldHave.Reason}
		case e.Type == Permit:
			c.Decision = lang.Allow.String()
		case e.Type == ApprovalRequested:
			c.Decision = lang.Approve.String()
		case e.Type == Denial, e.Type == Refusal:
			c.Decision = lang.Deny.String()
		default:
			return true
		}
		totals[c]++
		return true
	})
	if err != nil {
		return nil, err
	}
	var counts []Count
	for c, n := range totals {
		c.ID, c.Count = c.Kind+"/"+c.Decision+"/"+c.Reason, n
		counts = append(counts, c)
	}
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), cmp.Compare(b.Count, a.Count), strings.Compare(a.ID, b.ID))
	})
	return counts, nil
}
