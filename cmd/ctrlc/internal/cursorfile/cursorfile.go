// Package cursorfile remembers how far the log has been exported.
package cursorfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// File holds a cursor. One with no Path keeps nothing.
type File struct {
	Path  string
	saved string
}

// Load returns nil for the start of the log.
func (f *File) Load() (audit.Cursor, error) {
	if f.Path == "" {
		return nil, nil
	}
	in, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) { // find out now if it cannot be written, or the events would be printed twice
		return nil, safefile.Replace(f.Path, nil)
	} else if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := input.All(in)
	if f.saved = strings.TrimSpace(string(data)); err != nil || f.saved == "" {
		return nil, err
	}
	cursor, err := audit.ParseCursor(f.saved)
	if err != nil {
		return nil, fmt.Errorf("%s does not hold a cursor", f.Path)
	}
	return cursor, nil
}

// Save first makes the exported events durable, so that a power cut loses none.
func (f *File) Save(cursor audit.Cursor, exported *os.File) error {
	if f.Path == "" || cursor.String() == f.saved {
		return nil
	}
	_ = exported.Sync() // it fails for a pipe or a terminal
	f.saved = cursor.String()
	return safefile.Replace(f.Path, []byte(f.saved+"\n"))
}
