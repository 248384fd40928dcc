package compiler

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/cuesource"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// evaluateCUE makes one document of the .cue files in each directory, and gives
// it to the first of them. Packages take turns, since each may fill the memory limit.
func evaluateCUE(files []parsed, expanded *expansion) {
	packages := map[string][]*parsed{}
	for i := range files {
		if f := &files[i]; tree.FormatOf(f.path) == tree.CUE {
			dir := directoryOf(f.path)
			packages[dir] = append(packages[dir], f)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		members := packages[dir]
		texts := make([]*diag.File, len(members))
		for i, f := range members {
			texts[i] = f.file
		}
		if slices.Contains(texts, nil) || expanded.isPastLimit() { // either has had its error
			continue
		}
		if root := cuesource.Evaluate(texts, cuesource.DefaultLimits(), &members[0].log); root != nil {
			members[0].roots = []*tree.Node{root}
			members[0].held.add(root)
			for _, f := range members {
				f.ok = true
			}
			expanded.admit(members[0])
		}
	}
}

// directoryOf gives one name to a directory however path spells it.
func directoryOf(path string) string {
	dir, _ := filepath.Split(path)
	if real, err := realPath(dir + "."); err == nil {
		return real
	}
	return filepath.Clean(dir) // sources need not be on disk
}
