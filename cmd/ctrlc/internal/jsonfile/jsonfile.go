// Package jsonfile reads and edits another program's JSON settings, which may have comments and
// trailing commas. What is not edited keeps its bytes. No error quotes a value, since it may be a secret.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sort"
	"sync"

	"github.com/tailscale/hujson"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// maxOpenings bounds the recursion of the parser, which has no limit of its own.
const maxOpenings = 200_000

// maxCommas bounds the parser's memory, which is some hundreds of bytes for each value.
const maxCommas = 1_000_000

const byteOrderMark = "\uFEFF"

// File is a file that holds one object.
type File struct {
	Path string
	// Original is the content as it was read.
	Original []byte
	Root     hujson.Value

	text       []byte // Original as UTF-8, with a newline added
	lineStarts func() []int
}

// Read reads and parses a file.
func Read(path string) (*File, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, value.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

var syntaxError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^hujson: line (\d+), column (\d+): (?:invalid character .+? )?((?:invalid literal|invalid UTF-8|at start|after|parsing)[^:]*)?`)
})

// Parse parses what is, or will be, the content of path.
func Parse(path string, data []byte) (*File, error) {
	text, err := input.All(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case max(len(data), len(text)) > value.MaxSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, value.MaxSize>>20)
	case bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxOpenings:
		return nil, fmt.Errorf("%s has more than %d opening brackets", path, maxOpenings)
	case bytes.Count(text, []byte(",")) > maxCommas:
		return nil, fmt.Errorf("%s has more than %d commas", path, maxCommas)
	}
	f := &File{Path: path, Original: data, text: append(text, '\n')} // the parser wants one after a last comment
	f.lineStarts = sync.OnceValue(func() []int {
		starts := []int{0}
		for line := range bytes.Lines(f.text) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		return starts
	})
	if f.Root, err = hujson.Parse(f.text); err != nil {
		if m := syntaxError().FindStringSubmatch(err.Error()); m != nil {
			return nil, fmt.Errorf("%s:%s:%s: this is not JSON%s", path, m[1], m[2], advice(m[3], err))
		}
		return nil, fmt.Errorf("%s is not JSON", path)
	}
	if f.Root.Value.Kind() != '{' {
		return nil, f.Errorf(&f.Root, "the file must hold a JSON object")
	}
	return f, nil
}

func advice(cause string, err error) string {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ": it ends too early"
	case cause == "invalid literal" || cause == "at start of value":
		return `: write text in straight double quotes on one line, and each backslash as \\`
	case cause == "":
		return ""
	}
	return ": " + cause
}

// Errorf returns an error that starts with the place where v was read.
func (f *File) Errorf(v *hujson.Value, format string, args ...any) error {
	starts := f.lineStarts()
	line := sort.SearchInts(starts, v.StartOffset+1)
	return fmt.Errorf("%s:%d:%d: %w", f.Path, line, v.StartOffset-starts[line-1]+1, fmt.Errorf(format, args...))
}

// Members returns the members of an object. It refuses a repeated key, since programs differ in which they take.
func (f *File) Members(v *hujson.Value) ([]hujson.ObjectMember, error) {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return nil, f.Errorf(v, "this must be an object")
	}
	seen := map[string]bool{}
	for i, m := range object.Members {
		if seen[Name(m)] {
			return nil, f.Errorf(&object.Members[i].Name, "the key %.80q is repeated", Name(m))
		}
		seen[Name(m)] = true
	}
	return object.Members, nil
}

// Name returns a member's key.
func Name(m hujson.ObjectMember) string {
	name, _ := Text(&m.Name)
	return name
}

// Text returns the content of a string. v may be nil.
func Text(v *hujson.Value) (text string, ok bool) {
	if v == nil || v.Value.Kind() != '"' {
		return "", false
	}
	return v.Value.(hujson.Literal).String(), true
}

// Texts returns the content of a list of strings, which is not nil if v is one. v may be nil.
func Texts(v *hujson.Value) (texts []string, ok bool) {
	if v == nil || v.Value.Kind() != '[' {
		return nil, false
	}
	texts = []string{}
	for _, item := range v.Value.(*hujson.Array).Elements {
		text, ok := Text(&item)
		if !ok {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

// Bytes returns the content with the edits that have been made to Root.
func (f *File) Bytes() []byte {
	text := bytes.TrimSuffix(f.Root.Pack(), []byte("\n"))
	if bytes.HasPrefix(f.Original, []byte(byteOrderMark)) {
		return append([]byte(byteOrderMark), text...)
	}
	return text
}

// IsEdited reports whether Save has anything to write.
func (f *File) IsEdited() bool { return !bytes.Equal(f.Root.Pack(), f.text) }

// CheckWritable returns the reason that Save would refuse, if there is one.
func (f *File) CheckWritable() error {
	info, err := os.Stat(f.Path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0:
		return fmt.Errorf("%s is read-only, or is not an ordinary file", f.Path)
	case !bytes.Equal(bytes.TrimPrefix(f.Original, []byte(byteOrderMark)), f.text[:len(f.text)-1]):
		return fmt.Errorf("%s is in UTF-16; save it as UTF-8", f.Path)
	}
	now, err := os.ReadFile(f.Path)
	if err == nil && !bytes.Equal(now, f.Original) {
		return fmt.Errorf("another program has just changed %s; try again", f.Path)
	}
	return err
}

// Save writes the edits atomically, unless the file has changed since it was read.
func (f *File) Save() error {
	if !f.IsEdited() {
		return nil
	} else if err := f.CheckWritable(); err != nil {
		return err
	}
	return safefile.Replace(f.Path, f.Bytes())
}
