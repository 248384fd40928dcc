package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/report"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// DefaultPath returns where the policy in the current directory is: "policy" or
// "ctrlrun.yaml". It fails if there are both or neither.
func DefaultPath() (string, error) {
	var found []string
	for _, path := range [...]string{"policy", "ctrlrun.yaml"} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			found = append(found, path)
		}
	}
	switch len(found) {
	case 0:
		return "", errors.New(`there is no policy/ or ctrlrun.yaml here; name a path, or start one with "ctrlc init"`)
	case 1:
		return found[0], nil
	}
	return "", errors.New("both policy/ and ctrlrun.yaml are here; which one? Name it, or name both")
}

// finder collects source files. Whatever it cannot read is an error: the file
// that it skipped might be the one that turns authority on.
type finder struct {
	sources []Source
	size    int // of the sources
	// seen has each real path once, so links neither loop nor repeat a file. The
	// value says whether a source is there.
	seen map[string]bool
}

func discover(paths []string, log *report.Log) ([]Source, error) {
	f := finder{seen: map[string]bool{}}
	for _, path := range paths {
		found, err := f.visit(path, true)
		if err != nil {
			return nil, err
		}
		if !found {
			log.Error(diag.Span{File: &diag.File{Name: path}}, noPolicy("this directory holds no .yaml, .yml, .json or .cue file"))
		}
	}
	return f.sources, nil
}

// visit reports whether there is a source at or under path.
func (f *finder) visit(path string, named bool) (found bool, err error) {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		err = checkNotMisnamed(path, info)
	}
	if err != nil {
		return false, err
	}
	if !info.IsDir() && tree.FormatOf(path) == tree.Unknown {
		if named {
			return false, fmt.Errorf("%s is not a .yaml, .yml, .json or .cue file", path)
		}
		return false, nil
	}
	real, err := realPath(path)
	if !info.IsDir() && tree.FormatOf(path) == tree.CUE { // it belongs to each package that links to it
		real = directoryOf(path) + "\x00" + real
	}
	if found, seen := f.seen[real]; seen || err != nil {
		return found, err
	}
	f.seen[real] = !info.IsDir()
	if !info.IsDir() {
		if f.size > tree.MaxText { // those that have been read will be refused
			return true, nil
		}
		data, err := readSource(path)
		f.sources, f.size = append(f.sources, Source{path, data}), f.size+len(data)
		return true, err
	}
	entries, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(entries); i++ {
		if name := entries[i].Name(); !strings.HasPrefix(name, ".") {
			found, err = f.visit(within(path, name), false)
			f.seen[real] = f.seen[real] || found
		}
	}
	return f.seen[real], err
}

// within joins without cleaning: after a link, "link/.." is not ".".
func within(dir, name string) string {
	if dir == "." {
		return name
	}
	if os.IsPathSeparator(dir[len(dir)-1]) {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

func realPath(path string) (string, error) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(real) {
		return real, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, real), err
}

// readSource reads no further than it takes to see that a file is too large.
func readSource(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe could wait for ever
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), tree.MaxFileSize)+2*bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, tree.MaxFileSize+1))
	return data.Bytes(), err
}
