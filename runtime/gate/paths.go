package gate

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/localpath"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

// resolvedPaths says which files the text in a call's arguments names. It is made before
// the store is locked.
type resolvedPaths struct {
	// protected is set if the call names one of the gate's own files.
	protected *Refusal
	// leadsTo has the other spellings of each text that passes through a link.
	leadsTo map[string][]string
	// unresolved has the error of each text that could not be followed.
	unresolved map[string]error
	// places has where each text leads, if some directory in the policy comes from a fact.
	places map[string][]localpath.Place
}

// diskView is the disk as a call and all its parts find it.
type diskView struct {
	finder *localpath.Finder
	own    ownView
	linked map[string]bool
}

// resolvePaths fails only if ctx ends while the call waits in [Host.lockDisk].
func (h *Host) resolvePaths(ctx context.Context, p *proposal) (s resolvedPaths, err error) {
	if p.isElsewhere {
		return p.reportedPaths(), nil
	}
	use := new(pathUse)
	if p.isLocal {
		use = p.policy.pathUse(p.call.operation.Action)
	}
	found := findMentions(p.call.operation.Action, p.call.completed, use.arguments, p.keepsDirectories)
	if p.text != "" && p.call.completed.Get("effect").Text() == "unknown" { // its arguments may leave words out
		found.argument = ""
		found.addCommand(value.Value{}, value.OfString(p.text))
	}
	if err := h.lockDisk(ctx, p, found); err != nil {
		return s, err
	}
	if p.disk == nil {
		finder := localpath.NewFinder(p.dirs)
		p.disk = &diskView{finder, h.own.asSeenBy(finder), map[string]bool{}}
	}
	finder, own := p.disk.finder, p.disk.own
	aliases := use.aliasesSeenBy(finder)
	if use.given != nil || p.isLocal && h.store == nil { // a [Machine] may be asked about any directory
		s.places = map[string][]localpath.Place{}
	}
	mayChange := !found.onlyReads
	if p.call.operation.Action == shell.ActionRun {
		mayChange = p.call.completed.Get("effect").Text() != "read"
	}
	// mkdir leaves a directory that exists as it is, and a new one holds no settings.
	onlyMakes := p.call.operation.Action == shell.ActionWrite && strings.HasPrefix(p.text, "mkdir ")
	for _, m := range found.list {
		places, failure := finder.Places(m.text)
		bare := strings.Trim(m.text, " \t\r\n\"'")
		if m.isPath && bare != m.text && bare != "" { // some tools strip these
			more, _ := finder.Places(bare)
			places = append(places, more...)
		}
		err := own.check(places, m.replaces && !p.showsWritesOf(m.argument))
		if err == nil && own.settings != nil && mayChange {
			err = own.settings.checkChange(places, m.replaces && !onlyMakes, p.dirs)
		}
		// The tool may take a relative path from a directory that the gate was not told of.
		exists := func(p localpath.Place) bool { return p.Info != nil }
		if m.isPath && !isRooted(bare) && !slices.ContainsFunc(places, exists) && h.own.endsWith(bare) {
			err = errOwnFile
		}
		if err != nil {
			return resolvedPaths{protected: &Refusal{Reason: ProtectedFile, Argument: m.argument, Err: err}}, nil
		}
		if p.isLocal {
			s.note(m.text, places, aliases, failure)
		}
		if s.places != nil {
			s.places[m.text] = places
		}
	}
	return s, nil
}

// showsWritesOf reports whether other parts of the call name all that the command in an argument
// would write. The gate then need not guess, and "mv x ~" does not count as replacing the home directory.
func (p *proposal) showsWritesOf(argument string) bool {
	if action := p.policy.Program().Action(p.call.operation.Action); action != nil && action.Shell != "" {
		return argument == action.Shell
	}
	effect, program := p.call.completed.Get("effect").Text(), p.call.completed.Get("program").Text()
	return p.text != "" && p.call.operation.Action == shell.ActionRun && argument == "args" &&
		(effect == shell.EffectRead || effect == shell.EffectChange && slices.Contains([]string{"mv", "cp", "ln"}, program))
}

// wholeDisk is the weight of a call that must have the disk to itself.
const wholeDisk = math.MaxInt32

// lockDisk keeps a call that moves files from running beside any other that names a path.
// Otherwise an agent could move a link into place after the gate had looked, and before the
// tool did. The lock is held until [proposal.unlockDisk].
func (h *Host) lockDisk(ctx context.Context, p *proposal, found *mentions) error {
	isNested := ctx.Value(startedKey{}) != nil // the call around it has the lock, and would wait for ever
	if !p.isLocal || !p.redeem || isNested || p.diskWeight > 0 || !slices.ContainsFunc(found.list, func(m mention) bool { return m.isPath }) {
		return nil
	}
	weight := int64(1)
	if found.moves {
		weight = wholeDisk
	}
	err := h.disk.Acquire(ctx, weight)
	if err == nil {
		p.diskWeight = weight
	}
	return err
}

func (p *proposal) unlockDisk(h *Host) {
	if p.diskWeight > 0 {
		h.disk.Release(p.diskWeight)
	}
}

// note records the other ways in which the policy could know the file that text names.
func (s *resolvedPaths) note(text string, places []localpath.Place, aliases func(string) []string, failure error) {
	if s.leadsTo == nil {
		s.leadsTo, s.unresolved = map[string][]string{}, map[string]error{}
	}
	if failure != nil {
		s.unresolved[text] = fmt.Errorf("%.200q cannot be resolved: %w", text, failure)
	}
	others := s.leadsTo[text]
	add := func(other string) {
		if other != "" && other != filepath.ToSlash(filepath.Clean(text)) && !slices.Contains(others, other) {
			others = append(others, other)
		}
	}
	for _, place := range places {
		if filepath.IsAbs(text) {
			for _, alias := range aliases(place.Path) {
				if alias != place.Text {
					add(alias)
				}
			}
		}
		add(place.Text)
	}
	if others != nil {
		s.leadsTo[text] = others
	}
}
