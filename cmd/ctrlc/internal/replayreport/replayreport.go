// Package replayreport replays trace files, and writes their decisions as text or JSON.
package replayreport

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/replay"
)

// Report writes about each call as it comes, and keeps only counts.
type Report struct {
	out     io.Writer
	program *lang.Program
	isJSON  bool
	line    []byte

	calls, recorded, differing int
	verdicts                   map[runtime.Verdict]int
	causes                     map[cause]int
}

// cause is why calls were not allowed. It holds only the policy's own names, so there are few.
type cause struct {
	verdict        runtime.Verdict
	action, reason string
}

// New returns a report on the replay of a program.
func New(out io.Writer, program *lang.Program, isJSON bool) *Report {
	return &Report{out: out, program: program, isJSON: isJSON, verdicts: map[runtime.Verdict]int{}, causes: map[cause]int{}}
}

// Differing returns how many calls got another decision than the recorded one.
func (r *Report) Differing() int { return r.differing }

// add reports the call on one line of a file.
func (r *Report) add(file string, number int, c *replay.Call) error {
	r.count(c)
	if r.isJSON {
		r.line = value.OfString(c.Line.Conversation).AppendJSON(append(r.line[:0], `{"conversation":`...))
		brace := len(r.line)
		r.line = append(c.Decision.AppendJSON(r.line), '\n')
		r.line[brace] = ','
		_, err := r.out.Write(diag.PrintableJSON(r.line))
		return err
	}
	if !c.Differs() {
		return nil
	}
	d := &c.Decision
	text := fmt.Sprintf("%s:%d: %s in %s: was %s, now %s (%s)", file, number, shorten(c.Line.Action), shorten(c.Line.Conversation), c.Line.Decision, d.Verdict, reasonOf(d))
	if more := cmp.Or(d.Hint, d.Detail); more != "" {
		text += ": " + more
	}
	_, err := fmt.Fprintln(r.out, diag.Printable(text))
	return err
}

func shorten(name string) string {
	if short := fmt.Sprintf("%.80s", name); len(short) < len(name) {
		return short + "..."
	}
	return name
}

func (r *Report) count(c *replay.Call) {
	r.calls++
	r.verdicts[c.Decision.Verdict]++
	if c.Line.Decision != nil {
		r.recorded++
	}
	if c.Differs() {
		r.differing++
	}
	if c.Decision.Verdict != runtime.Allow {
		action := "(undeclared)"
		if a := r.program.Action(c.Line.Action); a != nil {
			action = a.Name
		}
		r.causes[cause{c.Decision.Verdict, action, reasonOf(&c.Decision)}]++
	}
}

// reasonOf returns a decision's reason, and the part of the policy that it is about.
func reasonOf(d *runtime.Decision) string {
	text := d.Reason
	for _, about := range [...][2]string{{"invariant", d.Invariant}, {"budget", d.Budget}, {"event", d.Event}, {"missing fact", d.Fact}} {
		if about[1] != "" {
			text += ", " + about[0] + " " + about[1]
		}
	}
	return text
}

// finish writes the counts of a text report.
func (r *Report) finish(conversations int) error {
	if r.isJSON {
		return nil
	}
	var text strings.Builder
	if r.differing > 0 {
		text.WriteString("\n")
	}
	if len(r.causes) > 0 {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "CALLS\tDECISION\tACTION\tREASON")
		for _, c := range slices.SortedFunc(maps.Keys(r.causes), r.mostFirst) {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", r.causes[c], c.verdict, diag.Printable(c.action), diag.Printable(c.reason))
		}
		if err := table.Flush(); err != nil {
			return err
		}
		text.WriteString("\n")
	}
	fmt.Fprintf(&text, "%s in %s: %d allow, %d approve, %d deny\n", english.Count(r.calls, "call"), english.Count(conversations, "conversation"),
		r.verdicts[runtime.Allow], r.verdicts[runtime.Approve], r.verdicts[runtime.Deny])
	if r.recorded > 0 {
		fmt.Fprintf(&text, "changed: %d of %s\n", r.differing, english.Count(r.recorded, "recorded decision"))
	}
	_, err := io.WriteString(r.out, text.String())
	return err
}

func (r *Report) mostFirst(a, b cause) int {
	return cmp.Or(cmp.Compare(r.causes[b], r.causes[a]), cmp.Compare(a.verdict, b.verdict), strings.Compare(a.action, b.action), strings.Compare(a.reason, b.reason))
}
