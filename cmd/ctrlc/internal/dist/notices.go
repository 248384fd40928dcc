package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([.-].*)?$`)

// component is a module that is linked in, or Go itself.
type component struct {
	files    fs.FS
	packages []string // their directories in files
}

// notices returns the licences and notices of all that is linked into the target's program.
func (t target) notices(module string) ([]byte, error) {
	components, err := t.components(module)
	if err != nil {
		return nil, err
	}
	text := []byte("ctrlc contains the following software, under the terms shown.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		if text, err = components[name].appendNotices(text, name); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func (t target) components(module string) (map[string]*component, error) {
	const format = `{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}} {{.ImportPath}} {{.Module.Dir}}{{end}}`
	listed, err := t.goCommand(module, "list", "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	toolchain, err := t.goCommand(module, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	goVersion, goRoot, _ := strings.Cut(strings.TrimSpace(toolchain), "\n")
	components := map[string]*component{"Go " + goVersion: {os.DirFS(goRoot), []string{"."}}}
	for line := range strings.Lines(listed) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		name := fields[0] + " " + fields[1]
		if components[name] == nil {
			components[name] = &component{files: os.DirFS(fields[3])}
		}
		components[name].packages = append(components[name].packages, path.Join(".", strings.TrimPrefix(fields[2], fields[0])))
	}
	return components, nil
}

// appendNotices looks in each package's directory and in those above it, since code
// that a module took from elsewhere keeps its licence beside it.
func (c *component) appendNotices(text []byte, name string) ([]byte, error) {
	dirs := map[string]bool{}
	for _, dir := range c.packages {
		for ; !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	before := len(text)
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		entries, err := fs.ReadDir(c.files, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) || path.Ext(entry.Name()) == ".go" {
				continue
			}
			notice := path.Join(dir, entry.Name())
			data, err := fs.ReadFile(c.files, notice)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n==== %s: %s ====\n\n%s\n", name, notice, data)
		}
	}
	if len(text) == before {
		return nil, fmt.Errorf("%s has no licence file to pass on", name)
	}
	return text, nil
}
