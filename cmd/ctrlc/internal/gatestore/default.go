package gatestore

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// legacyDir held the default store and key in the first release. It is looked for in the
// working directory and beside the bundle.
const legacyDir = ".ctrlc"

// Policy is what chooses a default store.
type Policy struct {
	// Name is the policy's. All policies that have none share one store, since nothing
	// tells a changed copy of one from another policy.
	Name string
	// Bundle is the path of its bundle.
	Bundle string
}

func describe(name string) string {
	if name == "" {
		return "a policy with no name"
	}
	return fmt.Sprintf("the policy %q", name)
}

func (p *Policy) bundlePaths() []string {
	if p == nil || p.Bundle == "" {
		return nil
	}
	return spellings(p.Bundle)
}

// legacy returns the paths at which a file of the first release may be.
func (p *Policy) legacy(name string) (paths []string) {
	for _, file := range append(p.bundlePaths(), "./") {
		paths = append(paths, canonical(filepath.Join(filepath.Dir(file), legacyDir, name)))
	}
	return distinct(paths)
}

// hasTraces reports whether any file of a store exists. Its key counts, since a store that has left
// only its key is lost, not new.
func hasTraces(store string) bool { return exists(store) || exists(store+".key") }

func (p *Policy) legacyStores() []string {
	return slices.DeleteFunc(p.legacy("gate.db"), func(path string) bool { return !hasTraces(path) })
}

// mustRecord passes on the error from recording a policy's store. A store in .ctrlc is found
// without records, and no second one can be made in a state directory that is read-only.
func (p *Policy) mustRecord(store string, err error) error {
	if isReadOnly(err) && slices.Contains(p.legacyStores(), store) {
		return nil
	}
	return err
}

func defaultPath(dir, name string) string {
	if name == "" {
		return canonical(filepath.Join(dir, "unnamed", "gate.db"))
	}
	return canonical(filepath.Join(dir, "policies", name, "gate.db"))
}

// storesOf returns the stores that a policy has used, of which there should be at most one.
func (s state) storesOf(name string) ([]string, error) {
	stores, err := s.get(storeOfPolicy, name)
	if err != nil || len(stores) > 0 {
		return stores, err
	}
	for _, dir := range s.dirs() {
		if path := defaultPath(dir, name); hasTraces(path) {
			stores = append(stores, path)
		}
	}
	return stores, nil
}

// unseen keeps the files of the first release that no command has yet accounted for.
func (s state) unseen(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		seen, _ := s.get(legacySeen, path) // after an error it counts as unseen, which refuses more
		return len(seen) > 0
	})
}

// choose returns the path of a policy's default store, which may not exist yet. It
// refuses where any choice would leave state behind.
func (s state) choose(p *Policy) (string, error) {
	stores, err := s.storesOf(p.Name)
	if err != nil {
		return "", err
	}
	legacy := p.legacyStores()
	if len(stores) > 0 {
		legacy = s.unseen(legacy)
	}
	stores = distinct(append(stores, legacy...))
	if len(stores) > 1 {
		if i := slices.IndexFunc(stores, func(store string) bool { return !hasContent(store) && s.wasMade(store) }); i >= 0 {
			return "", Location{store: stores[i]}.lost("at " + stores[i] + " is gone") // and so cannot be chosen
		}
		advice := ""
		if p.Name == "" {
			advice = "; if they belong to different policies, give each policy a name: instead"
		}
		return "", fmt.Errorf("%s has %d stores, and neither knows what the other has spent or revoked; choose one with %s%s",
			describe(p.Name), len(stores), p.useCommands(stores), advice)
	}
	if len(stores) == 0 && p.Name == "" {
		stores = s.storesOfLastName(p)
	}
	if len(stores) == 0 && s.dir == "" {
		return "", errNoStateDir
	}
	store := append(stores, defaultPath(s.dir, p.Name))[0]
	return store, s.checkRenamed(p, store)
}

// storesOfLastName lets a policy keep its store when it is rewritten without the name that init
// gave it, as in the first release's quickstart. Policies with no name have no store yet, so
// nothing is left behind.
func (s state) storesOfLastName(p *Policy) []string {
	names, _ := s.get(policyOfBundle, p.bundlePaths()...) // checkRenamed reports these errors
	if len(names) == 0 {
		return nil
	}
	stores, _ := s.storesOf(names[0])
	return stores
}

// wasMade reports whether a store that is missing has ever existed.
func (s state) wasMade(store string) bool {
	ids, _ := s.get(idOfStore, store) // it only chooses between two refusals
	return len(ids) > 0
}

// checkRenamed keeps an edit to name: from giving a bundle an empty store.
func (s state) checkRenamed(p *Policy, store string) error {
	names, err := s.get(policyOfBundle, p.bundlePaths()...)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name == p.Name {
			continue
		}
		if old, err := s.storesOf(name); err != nil {
			return err
		} else if len(old) > 0 && !slices.Contains(old, store) {
			return fmt.Errorf("%s held %s, and now holds %s; keep the state so far with %s, or leave it behind with %s",
				p.Bundle, describe(name), describe(p.Name), p.useCommands(old), p.useCommands([]string{store}))
		}
	}
	return nil
}

func (p *Policy) useCommands(stores []string) string {
	var commands []string
	for _, store := range stores {
		commands = append(commands, fmt.Sprintf("`ctrlc store use --bundle %s %s`", ShellWord(p.Bundle), ShellWord(store)))
	}
	return strings.Join(commands, " or ")
}

// claim chooses a policy's store and records the choice. It then chooses again, to find a
// process that has made another choice at the same moment.
func (s state) claim(p *Policy) (string, error) {
	store, err := s.choose(p)
	if err == nil {
		err = p.mustRecord(store, s.add(storeOfPolicy, p.Name, store))
	}
	if err == nil {
		store, err = s.choose(p)
	}
	if err == nil && slices.Contains(p.legacyStores(), store) {
		err = p.mustRecord(store, s.add(legacySeen, store, ""))
	}
	return store, err
}

func (s state) rememberBundle(p *Policy) (err error) {
	for _, path := range p.bundlePaths() {
		err = cmp.Or(err, s.set(policyOfBundle, path, p.Name))
	}
	return err
}

// known returns the default stores of all policies.
func (s state) known() (stores []string, err error) {
	records, err := s.all(storeOfPolicy)
	for _, r := range records {
		stores = append(stores, r.value)
	}
	return distinct(stores), err
}

// only returns the one default store that exists, for a command that was given no bundle.
func (s state) only() (string, error) {
	stores, err := s.known()
	if err != nil {
		return "", err
	}
	var none *Policy
	if here := none.legacyStores(); len(here) > 0 && slices.Contains(stores, here[0]) {
		return here[0], nil
	} else if len(here) > 0 && len(stores) == 0 {
		return s.claim(&Policy{}) // no policy of the first release has a name
	}
	switch stores = append(stores, s.unseen(none.legacyStores())...); len(stores) {
	case 0:
		return s.choose(&Policy{})
	case 1:
		return stores[0], nil
	}
	return "", fmt.Errorf("there are %d stores; choose one with --bundle FILE, or with %s", len(stores), storeFlags(stores))
}

func storeFlags(stores []string) string {
	var flags []string
	for _, store := range stores {
		flags = append(flags, "--store "+ShellWord(store))
	}
	return strings.Join(flags, " or ")
}

// elsewhere returns a policy's stores under other values of XDG_STATE_HOME.
func (s state) elsewhere(name string) (stores []string) {
	records, _ := s.inEveryScope(storeOfPolicy, name) // choose has read them already
	for _, r := range records {
		if !s.sees(r) && exists(r.value) {
			stores = append(stores, r.value)
		}
	}
	return distinct(stores)
}
