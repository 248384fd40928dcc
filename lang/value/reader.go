package value

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Reader reads one JSON text strictly: it refuses repeated keys, invalid UTF-8,
// inexact numbers and deep nesting. It can be reset and reused.
type Reader struct {
	Arena
	// InexactAsText reads a number that cannot be held exactly as the string that spells it.
	InexactAsText bool

	decoder  jsontext.Decoder
	buffer   bytes.Buffer
	text     string // a copy of the input, which strings are cut from
	maxDepth int
	kept     *[1024]string // recent copies, by hash, if the reader is detached

	// Elements wait here until their container's size is known.
	openItems   []Value
	openMembers []Member
}

// Parse reads data as one JSON value, nested at most MaxDepth deep.
func Parse(data []byte) (Value, error) {
	var r Reader
	r.Reset(data, MaxDepth)
	v, err := r.Value()
	if err == nil {
		err = r.End()
	}
	return v, err
}

// The reader finds repeated keys itself, more cheaply than the tokenizer does.
var allowRepeats = jsontext.AllowDuplicateNames(true)

// Reset starts on data, and resets the arena.
func (r *Reader) Reset(data []byte, maxDepth int) {
	r.Arena.Reset()
	r.buffer = *bytes.NewBuffer(data)
	r.decoder.Reset(&r.buffer, allowRepeats)
	r.text, r.maxDepth, r.kept = string(data), maxDepth, nil
	if len(r.openItems)+len(r.openMembers) > 0 { // left by an error, and perhaps huge
		r.openItems, r.openMembers = nil, nil
	}
}

// Detach makes values hold copies of their strings until the next Reset, mostly one
// copy of each. Otherwise any one string keeps all of the input in memory.
func (r *Reader) Detach() { r.kept = new([1024]string) }

// Keep returns the text of a token as a value should hold it.
func (r *Reader) Keep(text string) string {
	if r.kept == nil {
		return text
	}
	return r.copyOf(text)
}

var seed = maphash.MakeSeed()

func (r *Reader) copyOf(text string) string {
	kept := &r.kept[maphash.String(seed, text)%uint64(len(r.kept))]
	if *kept != text {
		*kept = strings.Clone(text)
	}
	return *kept
}

// Token is one JSON token.
type Token struct {
	// Kind is the token's first byte, with '0' for every number.
	Kind jsontext.Kind
	// Text is the content of a string or the spelling of a number.
	Text string
}

// Next reads a token. The caller must check the keys of an object that it
// reads this way for repeats.
func (r *Reader) Next() (Token, error) {
	start := r.Offset()
	token, err := r.decoder.ReadToken()
	if err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return Token{}, err
	}
	switch kind := token.Kind(); kind {
	case '"':
		text := r.Since(start)
		if strings.IndexByte(text, '\\') >= 0 {
			return Token{kind, token.String()}, nil
		}
		return Token{kind, text[1 : len(text)-1]}, nil
	case '0':
		return Token{kind, r.Since(start)}, nil
	case '[', '{':
		if r.decoder.StackDepth() > r.maxDepth {
			return Token{}, ErrTooDeep
		}
		fallthrough
	default:
		return Token{Kind: kind}, nil
	}
}

// Offset returns the position just after the last token.
func (r *Reader) Offset() int { return int(r.decoder.InputOffset()) }

// Since returns the JSON read since offset, without the separators before it.
func (r *Reader) Since(offset int) string {
	for r.text[offset] <= ' ' || r.text[offset] == ',' || r.text[offset] == ':' {
		offset++
	}
	return r.text[offset:r.Offset()]
}

// Rest returns the input that has not been read.
func (r *Reader) Rest() string { return r.text[r.Offset():] }

// Skip passes over the next value, and checks only its syntax.
func (r *Reader) Skip() error {
	_, err := r.decoder.ReadValue()
	return err
}

// End checks that only white space is left.
func (r *Reader) End() error {
	if strings.TrimLeft(r.Rest(), " \t\r\n") != "" {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// Value reads the next value into the arena.
func (r *Reader) Value() (Value, error) {
	token, err := r.Next()
	if err != nil {
		return Value{}, err
	}
	return r.Finish(token)
}

// Finish reads the rest of the value that starts with token.
func (r *Reader) Finish(token Token) (Value, error) {
	switch token.Kind {
	case '"':
		return OfString(r.Keep(token.Text)), nil
	case '0':
		v, err := ParseExactNumber(token.Text)
		if err != nil && r.InexactAsText {
			return OfString(r.Keep(token.Text)), nil
		}
		return v, err
	case 't', 'f':
		return OfBool(token.Kind == 't'), nil
	case '[':
		return r.list()
	case '{':
		return r.members()
	}
	return OfNull(), nil
}

func (r *Reader) list() (Value, error) {
	base := len(r.openItems)
	for {
		token, err := r.Next()
		if err != nil {
			return Value{}, err
		}
		if token.Kind == ']' {
			return OfList(popInto(&r.openItems, base, &r.items)), nil
		}
		item, err := r.Finish(token)
		if err != nil {
			return Value{}, err
		}
		if n := len(r.openItems); n == cap(r.openItems) && n > maxChunk {
			// Append would grow it by a quarter each time, and so copy a long list five times over.
			// Each further item takes at least two bytes of the input.
			r.openItems = append(make([]Value, 0, n+min(n, 1+len(r.Rest())/2)), r.openItems...)
		}
		r.openItems = append(r.openItems, item)
	}
}

func (r *Reader) members() (Value, error) {
	base := len(r.openMembers)
	for {
		key, err := r.Next()
		if err != nil {
			return Value{}, err
		}
		if key.Kind == '}' {
			object := OfObject(popInto(&r.openMembers, base, &r.Arena.members))
			return object, checkDistinct(object.Members())
		}
		v, err := r.Value()
		if err != nil {
			return Value{}, err
		}
		r.openMembers = append(r.openMembers, Member{r.Keep(key.Text), v})
	}
}

// popInto moves the elements above base from the stack to lasting storage.
func popInto[T any](stack *[]T, base int, store *slab[T]) []T {
	if all := *stack; base == 0 && len(all) > maxChunk { // the stack is too large to keep, so it needs no copy
		*stack = nil
		return slices.Clip(all)
	}
	moved := store.take(len(*stack) - base)
	copy(moved, (*stack)[base:])
	clear((*stack)[base:]) // or they would keep this text in memory during later ones
	*stack = (*stack)[:base]
	if base == 0 && cap(*stack) > maxChunk {
		*stack = nil
	}
	return moved
}

func checkDistinct(members []Member) error {
	for i := range members {
		earlier := members[:i]
		if len(members) > smallObject {
			earlier = earlier[max(i-1, 0):] // sorted, so a repeat is adjacent
		}
		for j := range earlier {
			if earlier[j].Key == members[i].Key {
				return fmt.Errorf("the key %.80q is repeated", members[i].Key)
			}
		}
	}
	return nil
}
