package gate

import (
	"context"
	"maps"

	"golang.org/x/sync/semaphore"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Machine is the part of a gate that must be where the tools run, when the rest is on a server.
// It follows a call's links and reads its scripts with the code that a [Host] uses, and decides
// nothing.
//
// It is exported only for package remote, and may change in any release.
type Machine struct {
	host *Host // it has no store and no key
}

// NewMachine takes files as for [Config.OwnFiles] and [Config.Settings].
func NewMachine(ownFiles, settings []string) (*Machine, error) {
	own, err := newOwnFiles(Config{OwnFiles: ownFiles, Settings: settings})
	return &Machine{&Host{own: own, disk: semaphore.NewWeighted(wholeDisk)}}, err
}

// Follow gives the machine the server's policy. It must come before the first [Machine.Describe].
func (m *Machine) Follow(b *bundle.Bundle, environment string) error {
	ev, err := runtime.New(b)
	if err == nil {
		m.host.policy.Store(&policy{Bundle: b, Evaluator: ev, environment: environment})
	}
	return err
}

// joinedConversation is that of every call but a hook's. Nothing tells those apart, so they share
// their facts as they would in a task that each had joined.
const joinedConversation = "joined"

// MachineCall is a call for a [Machine] to describe.
type MachineCall struct {
	Request runtime.Request
	// Hook, in place of Request, is a call of a client's own tool.
	Hook    *HookCall
	Options []Option
	DryRun  bool
	// Directories are the [UnreadDirectories] of earlier tries.
	Directories []string
}

// Describe returns a call as a [Runner] takes it. Call release once it has run or been refused:
// until then, no other call may move the files that it names.
func (m *Machine) Describe(ctx context.Context, call MachineCall) (_ *RunnerCall, release func(), _ error) {
	h := m.host
	p := &proposal{policy: h.policy.Load(), dry: call.DryRun, redeem: !call.DryRun}
	out := &RunnerCall{DryRun: call.DryRun, Conversation: joinedConversation}
	if c := call.Hook; c != nil {
		if len(c.Parts) == 0 {
			return nil, nil, errNoParts()
		}
		call.Request, p.text, p.givenParts = c.Parts[0].Request, c.Parts[0].Text, c.Parts[1:len(c.Parts):len(c.Parts)]
		out.Hook, out.Conversation = &RunnerHook{c.ID, c.IsUnique, c.Text, c.CanAsk}, c.Conversation
	}
	for _, option := range call.Options {
		option(p)
	}
	report := &MachineReport{Bundle: p.policy.Digest(), Text: p.text, Directories: call.Directories}
	others := maps.Clone(p.facts)
	if report.Workspace, _ = p.facts[WorkspaceFact].(string); report.Workspace != "" {
		delete(others, WorkspaceFact)
		report.Directories = append([]string{report.Workspace}, call.Directories...)
	}
	if p.resource != "" || len(others) > 0 {
		return nil, nil, refuse(runtime.InvalidRequest, "a gate on a server takes no resource from its caller, and no fact but %q", WorkspaceFact)
	}
	release = func() { p.unlockDisk(h) }
	err := h.prepare(ctx, p, call.Request)
	if err == nil && p.malformed == nil {
		err = h.prepareParts(ctx, p, p.givenParts)
	}
	if err != nil {
		release()
		return nil, nil, &Refusal{Reason: GateUnavailable, Err: err}
	}
	own := p.describe(report.Directories)
	out.Action, out.Arguments, out.Exception, out.Written, out.Machine = own.Action, own.Arguments, p.exception, string(p.written), report
	report.Paths = own.Paths
	for _, q := range p.parts {
		report.Parts = append(report.Parts, q.describe(report.Directories))
	}
	return out, release, nil
}

// describe returns a prepared request, with its paths also spelt through the directories.
func (p *proposal) describe(directories []string) PartReport {
	part, found := PartReport{Action: p.requested, Text: p.text}, new(PathReport)
	if arguments, err := value.Of(p.arguments); err == nil {
		part.Arguments, _ = arguments.Interface().(map[string]any)
	}
	p.spellThrough(directories)
	switch protected := p.paths.protected; {
	case p.malformed != nil:
		found.Unread = p.malformed.Error()
	case protected != nil:
		found.Protected, found.Argument = protected.Err.Error(), protected.Argument
	case len(p.paths.leadsTo)+len(p.paths.unresolved) == 0:
		return part
	default:
		found.Links, found.Unresolved = p.paths.leadsTo, map[string]string{}
		for path, err := range p.paths.unresolved {
			found.Unresolved[path] = err.Error()
		}
	}
	part.Paths = found
	return part
}

// ResultData returns, as JSON data, what facts would see of a [Func]'s result. It is nil if they would see
// nothing.
//
// It is exported only for package remote, and may change in any release.
func ResultData(result any) any {
	v, _ := recovering(func() (value.Value, error) { return resultOf(result), nil })
	return v.Interface()
}
