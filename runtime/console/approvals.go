package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime/console/internal/layout"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

const (
	queuePage = 20
	// A call past either of these is read, and approved, on a page of its own.
	maxListedBytes = 4 << 10
	maxListedRows  = 40
)

// card is a request for approval, laid out.
type card struct {
	*gate.Approval
	Path, FormToken string
	History         *gate.TaskHistory // nil if there is no task, or the store no longer has it
	Sections        []section
	// Obstacle is the reason for which the gate would refuse this person's approval, if it would.
	Obstacle string
	// Withheld is the call's size, if it is too long for the list. The card then has no way to approve.
	Withheld string
	Preview  []layout.Field // of a call that is withheld
}

// section is the call, or one of its parts that asks for approval.
type section struct {
	Fields []layout.Field
	Part   *gate.ApprovalPart
}

func (v *visit) showQueue() error {
	if !v.person.Approver {
		http.Redirect(v.w, v.r, v.base+"/decisions", http.StatusSeeOther)
		return nil
	}
	expiry, id, _ := strings.Cut(v.form.Get("after"), ".")
	micros, err := strconv.ParseInt(expiry, 10, 64)
	if v.form.Has("after") && err != nil {
		return invalid("there is no such page of the list")
	}
	queue, err := v.approver().Queue(v.ctx, time.UnixMicro(micros), id, queuePage)
	if err != nil {
		return err
	}
	data := struct {
		Total int
		Cards []*card
		Next  string
	}{Total: queue.Total}
	for _, a := range queue.Requests {
		c, err := v.cardOf(a, true)
		if err != nil {
			return err
		}
		if data.Cards = append(data.Cards, c); queue.HasMore {
			data.Next = fmt.Sprint(a.ExpiresAt.UnixMicro(), ".", a.ID)
		}
	}
	return v.show("queue", "Waiting", data)
}

func (v *visit) showApproval() error {
	a, err := v.approver().Get(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if v.form.Has("brief") { // the script asks only how the request stands
		return v.show("answer", "", v.bareCard(a))
	}
	c, err := v.cardOf(a, false)
	if err != nil {
		return err
	}
	return v.show("approval", "Request for approval", c)
}

func (v *visit) approve() error {
	return v.showAnswered(v.approver().Approve(v.ctx, v.r.PathValue("id")))
}

func (v *visit) reject() error {
	return v.showAnswered(v.approver().RejectWithReason(v.ctx, v.r.PathValue("id"), v.form.Get("reason")))
}

// showAnswered leads to the request's own page. In the list, a second click could approve the next call.
func (v *visit) showAnswered(err error) error {
	if err == nil {
		http.Redirect(v.w, v.r, v.approvalPath(v.r.PathValue("id")), http.StatusSeeOther)
	}
	return err
}

func (v *visit) approvalPath(id string) string { return v.base + "/approvals/" + url.PathEscape(id) }

func (v *visit) bareCard(a *gate.Approval) *card {
	return &card{Approval: a, Path: v.approvalPath(a.ID), FormToken: v.person.FormToken, Obstacle: gate.Reason(v.approver().CheckApprove(a))}
}

func (v *visit) cardOf(a *gate.Approval, isListed bool) (*card, error) {
	c := v.bareCard(a)
	if a.Graph != "" {
		history, err := v.approver().History(v.ctx, a.Graph)
		if err == nil {
			c.History = &history
		} else if gate.Reason(err) != gate.NotFound {
			return nil, err
		}
	}
	if a.State != gate.Pending && a.State != gate.Approved { // the store has forgotten the call
		return c, nil
	}
	arguments := make([]value.Value, 1+len(a.Parts)) // the call's, and then each part's
	size := 0
	for i, part := range append([]gate.ApprovalPart{{Arguments: a.Arguments, Text: a.Call}}, a.Parts...) {
		var err error
		if arguments[i], err = value.Of(part.Arguments); err != nil {
			return nil, err
		}
		size += len(arguments[i].String()) + len(part.Text)
	}
	fits := !isListed || max(size, len(a.Written)) <= maxListedBytes
	if fits {
		c.Sections = sections(a, arguments[0], arguments[1:])
	}
	if !fits || isListed && rows(c.Sections) > maxListedRows {
		c.Sections, c.Withheld = nil, fmt.Sprintf("%.1f kB", float64(max(size, 100))/1000)
		c.Preview = layout.Preview(arguments[0])
	}
	return c, nil
}

// IsLong reports whether the buttons are likely to be out of sight.
func (c *card) IsLong() bool { return rows(c.Sections) > maxListedRows }

func sections(a *gate.Approval, own value.Value, parts []value.Value) (all []section) {
	if a.Call != "" {
		all = append(all, section{Fields: layout.Call(a.Call)})
	}
	// A hook's request has the action and the arguments of its first part, which is shown below.
	if len(parts) == 0 || a.Parts[0].Action != a.Action || !value.Equal(own, parts[0]) {
		all = append(all, section{Fields: layout.Arguments(own)})
	}
	for i := range parts {
		all = append(all, section{layout.Arguments(parts[i]), &a.Parts[i]})
	}
	return all
}

func rows(sections []section) (n int) {
	for _, s := range sections {
		n += 1 + layout.Rows(s.Fields)
	}
	return n
}
