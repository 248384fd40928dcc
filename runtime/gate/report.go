package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// WorkspaceFact is the "given: call" fact that holds the project's directory. It is the only one that a [Runner] may give.
const WorkspaceFact = "workspace"

// MachineReport is what a call's paths and scripts mean on the machine that will run it. The gate decides
// on it in place of its own disk.
//
// It is exported only for packages remote and httpapi, and may change in any release.
type MachineReport struct {
	// Bundle is the digest of the policy, which says what had to be looked up.
	Bundle string `json:"bundle"`
	// Workspace is the value of [WorkspaceFact].
	Workspace string `json:"workspace,omitzero"`
	// Directories are those that the gate asked about, whose links were followed too.
	Directories []string `json:"directories,omitzero"`
	// Text and Paths are as in a part, for the call's own request.
	Text  string      `json:"text,omitzero"`
	Paths *PathReport `json:"paths,omitzero"`
	// Parts are the call's other parts, including the commands of its scripts.
	Parts []PartReport `json:"parts,omitzero"`
}

// PartReport is a [Part] and where its paths lead.
type PartReport struct {
	Action    string         `json:"action" codec:"empty"`
	Arguments map[string]any `json:"arguments,omitzero"`
	Text      string         `json:"text,omitzero"`
	Paths     *PathReport    `json:"paths,omitzero"`
}

// Part returns the part without its paths.
func (r *PartReport) Part() Part {
	return Part{runtime.Request{Action: r.Action, Arguments: r.Arguments}, r.Text}
}

// PathReport says where the paths of one request lead.
type PathReport struct {
	// Links has the other spellings of each path that passes through a link.
	Links map[string][]string `json:"links,omitzero"`
	// Unresolved says why each path that could not be followed could not.
	Unresolved map[string]string `json:"unresolved,omitzero"`
	// Protected says why the request may not name what Argument does.
	Protected string `json:"protected,omitzero"`
	Argument  string `json:"argument,omitzero"`
	// Unread says why the request could not be looked at.
	Unread string `json:"unread,omitzero"`
}

// UnreadDirectories is the cause of an [UnresolvedPath] that is not logged. It asks for the call
// again, with these among its [MachineReport.Directories].
type UnreadDirectories []string

func (d UnreadDirectories) Error() string {
	return fmt.Sprintf("the caller has not followed the links of %.200q", []string(d))
}

// admitReport gives a proposal the parts and the fact in its report. It refuses, without
// logging, a report that the runner can mend by itself.
func (h *Host) admitReport(ctx context.Context, p *proposal, action string) error {
	current, report := h.policy.Load(), p.report
	if report == nil || current == nil {
		return nil
	} else if report.Bundle != current.Digest() {
		return errOtherBundle()
	}
	if f := current.Program().Fact(WorkspaceFact); f != nil && f.Given == lang.GivenCall && report.Workspace != "" {
		p.facts = map[string]any{WorkspaceFact: report.Workspace}
	}
	p.text = report.Text
	actions := []string{action}
	for i := range report.Parts {
		p.givenParts, actions = append(p.givenParts, report.Parts[i].Part()), append(actions, report.Parts[i].Action)
	}
	hasTaskFacts := slices.ContainsFunc(current.Program().Facts, func(f lang.Fact) bool { return f.BelongsToTask() })
	actions = slices.DeleteFunc(lang.Set(actions), func(action string) bool {
		use := current.pathUse(action)
		return (use.given == nil || !hasTaskFacts) && use.older == nil
	})
	if len(actions) == 0 || p.who.Task == "" {
		return nil
	}
	given, _ := current.admitFacts(p.facts) // a refusal comes again when the call is proposed
	return h.view(ctx, func(t *txn) *Refusal {
		a := attempt{txn: t, proposal: &proposal{who: p.who, conversation: p.conversation, dry: true, policy: current, givenFacts: given, report: report}}
		if a.loadTask() != nil { // the task must first take on an edit, and the call itself then checks the directories
			return nil
		}
		a.readContext()
		return a.checkDirectoriesRead(actions...)
	})
}

func errOtherBundle() *Refusal {
	return refuse(StaleBundle, "the caller has another policy than the gate")
}

// checkDirectoriesRead refuses a report that leaves out a directory which is not in the bundle,
// because a fact or an earlier version of a template names it.
func (a *attempt) checkDirectoriesRead(actions ...string) *Refusal {
	if a.report == nil {
		return nil
	}
	var dirs []string
	for _, action := range actions {
		dirs = slices.Concat(dirs, a.policy.pathUse(action).older, a.givenDirectories(action))
	}
	unread := slices.DeleteFunc(lang.Set(dirs), func(dir string) bool { return slices.Contains(a.report.Directories, dir) })
	if len(unread) == 0 {
		return nil
	}
	return &Refusal{Reason: UnresolvedPath, Err: UnreadDirectories(unread)}
}

// reportedPaths stands in for [Host.resolvePaths] when the call runs on another machine.
func (p *proposal) reportedPaths() (s resolvedPaths) {
	if p.report == nil {
		return s
	} else if p.report.Bundle != p.policy.Digest() { // it was swapped after the report was admitted
		return resolvedPaths{protected: errOtherBundle()}
	}
	found := p.report.Paths
	if p.position > 0 {
		found = p.report.Parts[p.position-1].Paths
	}
	switch {
	case found == nil:
		return s
	case found.Unread != "":
		s.protected = refuse(runtime.InvalidRequest, "%s", found.Unread)
	case found.Protected != "":
		s.protected = &Refusal{Reason: ProtectedFile, Argument: found.Argument, Err: errors.New(found.Protected)}
	}
	s.leadsTo, s.unresolved = map[string][]string{}, map[string]error{}
	for path, others := range found.Links {
		if len(others) > 0 {
			s.leadsTo[path] = others
		}
	}
	for path, why := range found.Unresolved {
		s.unresolved[path] = errors.New(why)
	}
	return s
}
