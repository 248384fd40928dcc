// Package wire reads MCP's JSON more strictly, and more exactly, than the SDK does.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Member is a key and its value, exactly as it was written.
type Member struct {
	Key   string
	Value []byte
}

// Object is a JSON object whose values have not been decoded, so no number is rounded.
type Object []Member

// ParseObject splits an object and refuses a repeated key at its top. It leaves what
// is inside the values to their reader. The result shares data's memory.
func ParseObject(data []byte) (Object, error) {
	o, _, err := split(data, "", Tolerant)
	return o, err
}

// TextIn is [Object.Text] for an object that is not split. It reads no further than the key.
func TextIn(data []byte, key string) string {
	s := newSplitter(data, Tolerant)
	s.last = key
	o, _ := s.object("") // as far as it can be read
	return o.Text(key)
}

// Tolerant accepts repeated keys and invalid UTF-8, as JavaScript clients do.
var Tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// split returns the members of an object and, in the same pass, those of its member within.
// After an error it returns the members that came before.
func split(data []byte, within string, options ...jsontext.Options) (outer, inner Object, err error) {
	s := newSplitter(data, options...)
	outer, err = s.object(within)
	if err == nil && len(bytes.Trim(data[s.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("something follows the object")
	}
	return outer, s.inner, err
}

type splitter struct {
	*jsontext.Decoder
	data  []byte
	inner Object
	last  string // if set, the key after which to stop
}

func newSplitter(data []byte, options ...jsontext.Options) *splitter {
	return &splitter{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data), options...), data: data}
}

// since returns the value that was read last, given the offset before it.
func (s *splitter) since(start int64) []byte {
	return bytes.TrimLeft(s.data[start:s.InputOffset():s.InputOffset()], ":, \t\r\n")
}

func (s *splitter) object(within string) (Object, error) {
	if first, err := s.ReadToken(); err != nil {
		return nil, err
	} else if first.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	o, seen := make(Object, 0, 4), map[string]bool{}
	for s.PeekKind() != '}' {
		name, err := s.ReadToken()
		if err != nil {
			return o, err
		}
		key, start := name.String(), s.InputOffset()
		if seen[key] {
			return o, fmt.Errorf("the key %.64q is repeated", key)
		}
		seen[key] = true
		if within != "" && key == within && s.PeekKind() == '{' {
			s.inner, err = s.object("")
		} else {
			_, err = s.ReadValue()
		}
		if err != nil {
			return o, err
		}
		if o = append(o, Member{key, s.since(start)}); s.last != "" && key == s.last {
			return o, nil
		}
	}
	_, err := s.ReadToken()
	return o, err
}

// Get returns a member's value, or nil.
func (o Object) Get(key string) []byte {
	for _, m := range o {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(key string) string {
	text, err := jsontext.AppendUnquote(nil, o.Get(key))
	if err != nil {
		return ""
	}
	return string(text)
}

// Has reports whether there is a member at the path that is neither null nor false.
func (o Object) Has(path ...string) bool {
	for _, key := range path[:len(path)-1] {
		o, _ = ParseObject(o.Get(key)) // as far as it can be read
	}
	text := o.Get(path[len(path)-1])
	return text != nil && string(text) != "null" && string(text) != "false"
}

// Without returns a copy that lacks a member.
func (o Object) Without(key string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return m.Key == key })
}

// With returns a copy in which a member has the given value.
func (o Object) With(key string, text []byte) Object {
	return append(o.Without(key), Member{key, text})
}

// JSON joins the members again.
func (o Object) JSON() []byte { return o.AppendJSON(nil) }

// AppendJSON adds [Object.JSON] to out.
func (o Object) AppendJSON(out []byte) []byte {
	size := 4 // with room for an enclosing brace and a line feed
	for _, m := range o {
		size += len(m.Key) + len(m.Value) + 4
	}
	out = append(slices.Grow(out, size), '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(value.AppendString(out, m.Key), ':'), m.Value...)
	}
	return append(out, '}')
}

// List joins values into a JSON list.
func List(items [][]byte) []byte {
	return slices.Concat([]byte{'['}, bytes.Join(items, []byte{','}), []byte{']'})
}

// Items splits a JSON list. The result shares its memory.
func Items(list []byte) (items [][]byte, isList bool) {
	s := newSplitter(list, Tolerant)
	if first, _ := s.ReadToken(); first.Kind() != '[' {
		return nil, false
	}
	for s.PeekKind() != ']' {
		start := s.InputOffset()
		if _, err := s.ReadValue(); err != nil {
			return nil, false
		}
		items = append(items, s.since(start))
	}
	return items, true
}

// Objects returns the objects in a JSON list, each as far as it can be read.
func Objects(list []byte) (objects []Object) {
	items, _ := Items(list) // a value that is not a list has no items
	for _, item := range items {
		o, _ := ParseObject(item)
		objects = append(objects, o)
	}
	return objects
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // which replaces invalid UTF-8
	return quoted
}
