// Package localpath works out which files on this machine a piece of text could name.
package localpath

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxLinks is more than any operating system follows in one path.
const maxLinks = 64

// Finder resolves the paths of one call. It remembers what it has seen on the disk, so
// make a new one for each call.
type Finder struct {
	dirs     []string
	entries  map[string]entry
	listings map[string]map[string][]string // by directory, then by normalised name
}

// NewFinder returns a Finder for a tool that takes relative paths from any of dirs.
func NewFinder(dirs []string) *Finder {
	f := &Finder{entries: map[string]entry{}, listings: map[string]map[string][]string{}}
	for _, dir := range dirs {
		if dir, err := filepath.Abs(dir); err == nil && !slices.Contains(f.dirs, dir) {
			f.dirs = append(f.dirs, dir)
		}
	}
	return f
}

// entry is a name in a directory.
type entry struct {
	path   string
	info   fs.FileInfo // nil if it does not exist
	target string      // empty unless it is a link
}

// trace follows an absolute path as the operating system would. It returns the links that
// the path ends in, which a tool that moves or deletes acts on, and last the file that a
// tool would open or create. After an error, that last entry is only as far as it got.
func (f *Finder) trace(path string) (stops []entry, err error) {
	at, pending := split(path)
	for links := 0; len(pending) > 0; {
		name := pending[0]
		if pending = pending[1:]; name == ".." {
			parent := filepath.Dir(at.path)
			at = entry{path: parent, info: f.entries[parent].info}
			continue
		}
		next, err := f.lookUp(at.path, name)
		if next.target != "" {
			if links++; links > maxLinks {
				err = errors.New("it has too many symbolic links")
			}
		}
		switch {
		case err != nil || next.info == nil:
			rest := filepath.Join(next.path, filepath.Join(pending...))
			if err != nil || !slices.Contains(pending, "..") {
				return append(stops, entry{path: rest}), err
			}
			// A tool may create a missing directory, and ".." then leads back out of it.
			at, pending = split(rest)
		case next.target != "":
			if len(pending) == 0 {
				stops = append(stops, next)
			}
			root, names := split(next.target)
			if pending = append(names, pending...); root.path != "" {
				at = root
			}
		default:
			at = next
		}
	}
	return append(stops, at), nil
}

// Real returns an absolute path with its links resolved, as far as they can be.
func (f *Finder) Real(path string) string {
	stops, _ := f.trace(path) // what cannot be resolved stays as it is written
	return stops[len(stops)-1].path
}

// split returns a path's root, which is empty if the path is relative, and its names.
func split(path string) (root entry, names []string) {
	volume := filepath.VolumeName(path)
	if path = filepath.ToSlash(path[len(volume):]); strings.HasPrefix(path, "/") {
		root.path = volume + string(filepath.Separator)
	}
	return root, slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

func (f *Finder) lookUp(dir, name string) (entry, error) {
	path := filepath.Join(dir, name)
	if known, ok := f.entries[path]; ok {
		return known, nil
	}
	e, err := readEntry(path)
	if err == nil && e.info == nil && mayHaveEquivalent(name) {
		// Some tools open the entry whose name is the same once it is normalised.
		if same := f.listing(dir)[norm.NFC.String(name)]; len(same) == 1 {
			e, err = readEntry(filepath.Join(dir, same[0]))
		} else if len(same) > 1 {
			err = errors.New("several files have that name in other Unicode forms")
		}
	}
	if err == nil && e.info != nil {
		f.entries[path] = e
	}
	return e, err
}

func readEntry(path string) (e entry, err error) {
	e.path = path
	// On Windows, looking at a share would connect to a host that the agent chose.
	if strings.HasPrefix(filepath.VolumeName(path), `\\`) {
		return e, errors.New("it is a network or device path")
	}
	switch e.info, err = os.Lstat(path); {
	case err == nil && e.info.Mode()&fs.ModeSymlink != 0:
		e.target, err = os.Readlink(path)
	case err == nil && e.info.Mode()&fs.ModeIrregular != 0:
		e.target, _ = os.Readlink(path) // only some of these are Windows junctions
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		err = nil
	}
	return e, err
}

// mayHaveEquivalent spares most names a listing of their directory. The three ASCII
// characters are those that another character normalises to.
func mayHaveEquivalent(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || r == 'K' || r == ';' || r == '`' })
}

func (f *Finder) listing(dir string) map[string][]string {
	if f.listings[dir] == nil {
		f.listings[dir] = map[string][]string{}
		entries, _ := os.ReadDir(dir) // a tool cannot search a directory that cannot be listed
		for _, e := range entries {
			name := norm.NFC.String(e.Name())
			f.listings[dir][name] = append(f.listings[dir][name], e.Name())
		}
	}
	return f.listings[dir]
}
