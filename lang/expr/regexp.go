package expr

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Regexp is an RE2 expression that a bundle holds as its text. It is compiled on
// first use, since a few characters such as ".{1,1000}" compile to 100 kB.
type Regexp struct {
	text     string
	compiled func() *regexp.Regexp
}

// NewRegexp checks text.
func NewRegexp(text string) (*Regexp, error) {
	if _, err := syntax.Parse(text, syntax.Perl); err != nil {
		return nil, err
	}
	return &Regexp{text, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })}, nil // only parsing can fail
}

// Match reports whether the expression matches somewhere in s.
func (r *Regexp) Match(s string) bool { return r.compiled().MatchString(s) }

// String returns the text of the expression, or "" if r is nil.
func (r *Regexp) String() string {
	if r == nil {
		return ""
	}
	return r.text
}

// ToValue implements [codec.Custom].
func (r *Regexp) ToValue() value.Value { return value.OfString(r.String()) }

// FromValue implements [codec.Custom].
func (r *Regexp) FromValue(v value.Value) error {
	if v.Kind() != value.String {
		return errors.New("a regular expression is a string")
	}
	parsed, err := NewRegexp(v.Text())
	if err == nil {
		*r = *parsed
	}
	return err
}
