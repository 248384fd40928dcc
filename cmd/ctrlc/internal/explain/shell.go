package explain

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

func (x *explainer) shell() {
	if x.action.Shell == "" {
		return
	}
	x.addRemark(x.inAction("shell"), "the commands in %s must be decided too; see them with --shell", quote(x.action.Shell))
	if !x.ctx.DecidesShell {
		x.addDetails(remark(nil, "context.decides_shell does not promise that"))
	}
}

// Script is how a shell script was read, and how a policy decides its parts.
type Script struct {
	Parts []shell.Part
	// Decisions has one for each part, and Why explains the first of the strictest, which is
	// the part at Decider. They are unset until [Script.Decide].
	Decisions []runtime.Decision
	Why       *Explanation
	Decider   int
}

// Decide decides each part in one context, which is a JSON object.
func (s *Script) Decide(b *bundle.Bundle, context value.Value, now time.Time) error {
	ev, err := runtime.New(b)
	if err != nil {
		return err
	}
	var deciding []byte
	for i, part := range s.Parts {
		arguments, err := value.Of(part.Request.Arguments)
		if err != nil {
			return err
		}
		line := fmt.Appendf(nil, `{"action":%s,"arguments":%s,"context":%s}`, value.OfString(part.Request.Action), arguments, context)
		d := ev.DecideLine(line, now)
		if s.Decisions = append(s.Decisions, d); i == 0 || d.Verdict.StricterThan(s.Decisions[s.Decider].Verdict) {
			s.Decider, deciding = i, line
		}
	}
	s.Why, err = Line(b, deciding, now)
	return err
}

// newConversation returns the context of a first call in a directory: with the policy's only
// task just started, and the directory as the fact workspace.
func newConversation(p *lang.Program, dir string) (value.Value, error) {
	agent := "agent"
	context := map[string]any{"charges_budgets": true}
	if len(p.Tasks) == 1 {
		t := &p.Tasks[0].Template
		agent = strings.ReplaceAll(t.Agents[0], "*", agent)
		context["task"] = map[string]any{"graph": "new", "template": t.Name, "state": t.Initial, "fired": []any{}}
	}
	if f := p.Fact("workspace"); f != nil && f.Given == lang.GivenCall {
		context["facts"] = map[string]any{f.Name: dir}
	}
	context["principal"] = map[string]any{"agent": agent}
	return value.Of(context)
}

// maxAlike is how many parts with the same text, action and verdict are listed.
const maxAlike = 10

// WriteText lists the parts under the text that they come from, and then explains the one that decided.
func (s *Script) WriteText(w io.Writer, locate func(lang.Path) diag.Span, palette diag.Palette) error {
	out, alike := bufio.NewWriter(w), 0
	for i, part := range s.Parts {
		if i == 0 || part.Text != s.Parts[i-1].Text {
			fmt.Fprintln(out, palette.Paint(diag.Bold, diag.Printable(part.Text)))
		}
		if alike++; !s.areAlike(i-1, i) {
			alike = 0
		}
		if alike < maxAlike {
			fmt.Fprintf(out, "  %s%s\n", s.verdict(i, palette), diag.Printable(describePart(part)))
		} else if !s.areAlike(i, i+1) {
			fmt.Fprintf(out, "  and %d more\n", alike-maxAlike+1)
		}
		if part.Why != "" {
			fmt.Fprintln(out, margin+diag.Printable(part.Why))
		}
	}
	if s.Why == nil {
		return out.Flush()
	}
	fmt.Fprintf(out, "\ndecided by %s\n", diag.Printable(describePart(s.Parts[s.Decider])))
	if err := out.Flush(); err != nil {
		return err
	}
	return s.Why.WriteText(w, locate, palette)
}

func (s *Script) areAlike(i, j int) bool {
	return i >= 0 && j < len(s.Parts) && s.Parts[i].Text == s.Parts[j].Text && s.Parts[i].Request.Action == s.Parts[j].Request.Action &&
		(s.Decisions == nil || s.Decisions[i].Verdict == s.Decisions[j].Verdict)
}

func (s *Script) verdict(i int, palette diag.Palette) string {
	if s.Decisions == nil {
		return ""
	}
	v := s.Decisions[i].Verdict
	return palette.Paint(styles[v], "["+v.String()+"]") + " "
}

func describePart(part shell.Part) string {
	text := part.Request.Action
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(part.Request.Arguments))) {
		if v, _ := value.Of(part.Request.Arguments[name]); name == "program" {
			text = part.Request.Action + " program=" + v.String() + strings.TrimPrefix(text, part.Request.Action)
		} else {
			text += " " + name + "=" + v.String()
		}
	}
	return text
}

// ShellContext returns the context of the request in a file, or that of a new conversation.
func ShellContext(p *lang.Program, dir string, request []string, environment string) (value.Value, error) {
	context, err := newConversation(p, dir)
	line := []byte(`{"context":` + context.String() + "}")
	if err == nil && request != nil {
		line, err = input.OneRequest(request)
	}
	if err == nil {
		line, err = input.InEnvironment(line, environment)
	}
	if err != nil {
		return context, err
	}
	whole, err := value.Parse(line)
	if context = whole.Get("context"); err == nil && context.IsZero() {
		err = errors.New("the request has no context, which is all that --shell takes from it")
	}
	return context, err
}
