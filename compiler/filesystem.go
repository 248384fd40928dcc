package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// fileSystem is the compiler's only access to files. Unlike a plain [fs.FS], it takes
// paths as users write them, with "." and ".." in them.
type fileSystem interface {
	fs.StatFS
	// join does not clean its result, because after a link, "link/.." is not ".".
	join(dir, name string) string
	// realPath follows links, to give an existing file or directory one name.
	realPath(name string) (string, error)
	// identify works also for a file that does not exist.
	identify(name string) fileID
}

// fileID tells whether two paths name the same file.
type fileID struct {
	path string
	info fs.FileInfo // nil unless the file is on disk
}

// is reports whether two ids name one file. It asks the operating system if it can, since that knows about
// hard links.
func (a fileID) is(b fileID) bool {
	if a.info != nil && b.info != nil {
		return os.SameFile(a.info, b.info)
	}
	return a.path == b.path
}

// readSource reads no further than it takes to see that a file is too large.
func readSource(fsys fileSystem, name string) ([]byte, error) {
	info, err := fsys.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe could wait for ever
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), tree.MaxFileSize)+2*bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, tree.MaxFileSize+1))
	return data.Bytes(), err
}

// osFiles is the operating system's files. [os.DirFS] would not do, because it
// refuses absolute paths and "..".
type osFiles struct{}

func (osFiles) Open(name string) (fs.File, error)     { return os.Open(name) }
func (osFiles) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

func (osFiles) join(dir, name string) string {
	switch name = filepath.FromSlash(name); {
	case dir == "" || dir == "." || filepath.IsAbs(name):
		return name
	case os.IsPathSeparator(dir[len(dir)-1]):
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

func (osFiles) realPath(name string) (string, error) {
	real, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(real) {
		return real, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, real), err
}

func (osFiles) identify(name string) fileID {
	absolute, err := filepath.Abs(name)
	if err != nil {
		absolute = filepath.Clean(name)
	}
	info, _ := os.Stat(name) // whoever reads the file meets the error again
	return fileID{absolute, info}
}

// givenFiles is the [fs.FS] that the caller gave.
type givenFiles struct{ fsys fs.FS }

func (g givenFiles) Open(name string) (fs.File, error) {
	real, err := g.realPath(name)
	if err != nil {
		return nil, err
	}
	return g.fsys.Open(real)
}

func (g givenFiles) Stat(name string) (fs.FileInfo, error) {
	real, err := g.realPath(name)
	if err != nil {
		return nil, err
	}
	return fs.Stat(g.fsys, real)
}

func (givenFiles) join(dir, name string) string {
	if dir == "" || dir == "." || path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

var errOutside = errors.New("the path leads outside the file system that was given")

// realPath walks a path one name at a time, as an operating system does.
func (g givenFiles) realPath(name string) (string, error) {
	const maxLinks = 40
	fail := func(err error) (string, error) { return "", &fs.PathError{Op: "open", Path: name, Err: err} }
	if name == "" {
		return fail(fs.ErrNotExist)
	}
	real, links := ".", 0
	for rest := name; rest != ""; {
		if path.IsAbs(rest) {
			return fail(errOutside)
		}
		step, after, _ := strings.Cut(rest, "/")
		next := path.Join(real, step)
		if next == ".." {
			return fail(errOutside)
		}
		info, err := fs.Lstat(g.fsys, next)
		if err != nil {
			return "", err
		}
		if rest = strings.TrimLeft(after, "/"); info.Mode()&fs.ModeSymlink == 0 {
			real = next
			continue
		}
		if links++; links > maxLinks {
			return fail(errors.New("too many links"))
		}
		target, err := fs.ReadLink(g.fsys, next)
		if err != nil {
			return "", err
		}
		rest = target + "/" + rest
	}
	return real, nil
}

func (g givenFiles) identify(name string) fileID {
	if real, err := g.realPath(name); err == nil {
		name = real
	}
	return fileID{path: name}
}
