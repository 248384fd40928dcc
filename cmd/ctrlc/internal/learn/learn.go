// Package learn drafts a policy from the calls in traces.
//
// A model wrote those calls, so whatever the draft allows must rest on several of them, and their
// text enters the draft only as quoted literals. Each entry is checked with the compiler and the evaluator.
package learn

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

// maxText is the longest text that is kept, unless it may be a script.
const maxText = 1024

// evidence is what a call shows about what should be permitted.
type evidence int

const (
	ran     evidence = iota
	unsure           // nobody is known to have agreed, so it supports only asking
	refused          // it supports nothing
)

// sample stands for the requests of an action that have the same arguments.
type sample struct {
	arguments string // canonical JSON
	evidence  evidence
	hasParts  bool
	hasLinks  bool
}

// Learner collects calls. The zero Learner is ready to use.
type Learner struct {
	actions map[string]map[sample]count
	calls   int
}

// Add takes any line of a trace.
func (l *Learner) Add(line *trace.Line) {
	if line.Action == "" {
		return
	}
	l.calls++
	e, once := evidenceOf(line), count{times: 1, calls: [enough]int{l.calls}}
	l.add(line.Action, line.Arguments, sample{evidence: e, hasParts: len(line.Parts) > 0, hasLinks: len(line.Links) > 0}, once)
	for _, part := range line.Parts {
		l.add(part.Action, part.Arguments, sample{evidence: e, hasParts: true, hasLinks: len(part.Links) > 0}, once)
	}
}

// Calls returns how many have been added.
func (l *Learner) Calls() int { return l.calls }

func evidenceOf(line *trace.Line) evidence {
	isDenied := line.Decision != nil && *line.Decision == runtime.Deny
	// In observe mode, a call that the policy says nothing about is the very thing to learn.
	isForbidden := isDenied && (line.Reason == "decision" || strings.HasPrefix(line.Reason, "rule[") || strings.HasPrefix(line.Reason, "invariant_"))
	switch {
	case line.Status == trace.Rejected, line.Status == trace.Blocked, isDenied && line.Status != trace.Observed:
		return refused
	case line.Status == trace.Waiting, line.Status == trace.Asked, isForbidden:
		return unsure
	}
	return ran
}

func (l *Learner) add(action string, arguments map[string]any, s sample, n count) {
	if l.actions == nil {
		l.actions = map[string]map[sample]count{}
	}
	if l.actions[action] == nil {
		l.actions[strings.Clone(action)] = map[sample]count{}
	}
	s.arguments = "{}"
	if v, err := value.Of(arguments); err == nil && len(arguments) > 0 {
		s.arguments = shortened(v).String()
	}
	l.actions[action][s] = l.actions[action][s].plus(n)
}

// shortened replaces each long text with a sentence, so that the contents of files are not held in memory.
func shortened(v value.Value) value.Value {
	switch v.Kind() {
	case value.String:
		if len(v.Text()) > maxText {
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(v.Text())) // a hash never fails
			return value.OfString(fmt.Sprint("a long text, number ", hash.Sum64()))
		}
	case value.List:
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = shortened(item)
		}
		return value.OfList(items)
	case value.Object:
		members := slices.Clone(v.Members())
		for i, m := range members {
			if !slices.Contains(scriptNames, m.Key) {
				members[i].Value = shortened(m.Value)
			}
		}
		return value.OfObject(members)
	}
	return v
}

func (s sample) parse() value.Value {
	v, _ := value.Parse([]byte(s.arguments)) // it was written from a value
	return v
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// AddFile adds the lines of a trace, or of standard input for "-".
func (l *Learner) AddFile(path string, warn func(string)) error {
	return input.Trace(path, func(in io.Reader) io.Reader { return in }, warn, func(_ string, lines *trace.Reader) error {
		for {
			line, err := lines.Read()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			l.Add(&line)
		}
	})
}
