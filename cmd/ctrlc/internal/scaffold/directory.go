package scaffold

import (
	"bytes"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/compiler"
)

//go:embed starter
var starter embed.FS

// Starter returns the files of a ready-made policy, or of the small example if preset is empty.
func Starter(preset string) (files []compiler.Source, err error) {
	for _, name := range []string{"policy.yaml", "tests.yaml"} {
		data, err := starter.ReadFile(path.Join("starter", preset, name))
		if err != nil {
			return nil, err
		}
		files = append(files, compiler.Source{Path: name, Data: data})
	}
	return files, nil
}

// WithName adds a name after the schema of the first file. It starts with the directory's
// name, and its random end keeps two projects from sharing a store by accident.
func WithName(files []compiler.Source) []compiler.Source {
	const schema = "\nschema: ctrlc.policy/v1\n"
	dir, _ := os.Getwd() // any name will do
	name := safeStem(filepath.Base(dir), "policy") + "-" + strings.ToLower(rand.Text()[:8])
	line := "name: " + strconv.Quote(name) + " # chooses the store that remembers what was spent and revoked\n"
	files[0].Data = bytes.Replace(files[0].Data, []byte(schema), []byte(schema+line), 1)
	return files
}

// ErrNotEmpty is from [CheckNoPolicy], for a directory that may hold a policy.
var ErrNotEmpty = errors.New("is not empty, so nothing was written")

// CheckNoPolicy keeps the starter's grants from being merged into a real policy.
func CheckNoPolicy(dir string) error {
	if _, err := os.Lstat("ctrlrun.yaml"); err == nil {
		return errors.New(`ctrlrun.yaml is a policy already; "ctrlc check" reads it as it is`)
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return fmt.Errorf("%s/ %w", dir, ErrNotEmpty)
		}
	}
	return err
}

// Write creates all the files in dir, or none, and returns their paths.
func Write(dir string, sources []compiler.Source) (paths []string, err error) {
	var files []safefile.File
	for _, source := range sources {
		file := safefile.File{Path: filepath.Join(dir, source.Path), Data: source.Data, Permissions: 0o666}
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
			return nil, err
		}
		files, paths = append(files, file), append(paths, file.Path)
	}
	return paths, safefile.CreateAll(files...)
}
