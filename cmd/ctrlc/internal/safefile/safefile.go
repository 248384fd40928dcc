// Package safefile writes files so that no reader, and no crash, sees half of one.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace makes data the content of path, atomically. It follows a link and
// keeps an existing file's permissions.
func Replace(path string, data []byte) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0) // a rename would replace /dev/null itself
	}
	target, permissions := path, fs.FileMode(0o666)
	if info != nil {
		permissions = info.Mode().Perm()
	}
	if _, err := os.Lstat(path); err == nil { // a dangling link is an error, and is not replaced
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	return replace(path, target, data, permissions, info != nil)
}

// ReplacePrivate makes path a file that only its owner can read, atomically. It replaces a link.
func ReplacePrivate(path string, data []byte) error { return replace(path, path, data, 0o600, false) }

// replace renames a new file to target. Errors name path.
func replace(path, target string, data []byte, permissions fs.FileMode, exactly bool) error {
	// Hidden, so that one left by a crash is never read as a source.
	dir, _ := filepath.Split(target)
	temporary := dir + ".ctrlc-" + rand.Text()
	err := Create(temporary, data, permissions)
	if err == nil && exactly {
		err = os.Chmod(temporary, permissions) // whatever the umask
	}
	if err == nil {
		err = os.Rename(temporary, target)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may never have been made
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// Create writes a file that must not exist yet, and removes it again on failure.
func Create(path string, data []byte, permissions fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Lock claims an existing file for one command that reads and then replaces it. It fails at once
// if another has the claim. A lock on the file itself would not survive its replacement.
func Lock(path string) (unlock func(), err error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	lock := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".lock")
	if err = Create(lock, nil, 0o600); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("another command is changing %s; try again, or delete %s if none is running", path, lock)
	} else if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return func() { _ = os.Remove(lock) }, nil
}

// File is one of the files for CreateAll.
type File struct {
	Path        string
	Data        []byte
	Permissions fs.FileMode
}

// CreateAll writes every file, in order, or none. It replaces nothing.
func CreateAll(files ...File) error {
	for i, file := range files {
		if err := Create(file.Path, file.Data, file.Permissions); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, os.Remove(written.Path))
			}
			return err
		}
	}
	return nil
}

// IsAmong reports whether path leads to the same file as one of the others.
func IsAmong(path string, others []string) bool {
	info, err := os.Stat(path)
	for i := 0; err == nil && i < len(others); i++ {
		if other, err := os.Stat(others[i]); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return false
}
