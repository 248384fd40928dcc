package codec

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Unmarshal decodes data into the zero value that target points to.
func Unmarshal(data []byte, target any) error {
	var r value.Reader
	r.Reset(data, value.MaxDepth)
	return Decode(&r, target)
}

// Decode reads all of r into the zero value that target points to. Fields of
// type value.Value live in r's arena.
func Decode(r *value.Reader, target any) error {
	out := reflect.ValueOf(target).Elem()
	if err := planFor(out.Type()).decodeNext(&decoder{Reader: r}, out); err != nil {
		return err
	}
	return r.End()
}

// decoder holds the state for decoding one document.
type decoder struct {
	*value.Reader
	shared map[spelling]reflect.Value
}

type spelling struct {
	plan *plan
	json string
}

// placeError says where in the document decoding stopped.
type placeError struct {
	steps []string // innermost first
	err   error
}

func (e *placeError) Error() string {
	steps := slices.Clone(e.steps)
	slices.Reverse(steps)
	return strings.Join(steps, "/") + ": " + e.err.Error()
}

func (e *placeError) Unwrap() error { return e.err }

func under(step string, err error) error {
	if placed, ok := errors.AsType[*placeError](err); ok {
		placed.steps = append(placed.steps, step)
		return placed
	}
	return &placeError{[]string{step}, err}
}

func (p *plan) decodeNext(r *decoder, out reflect.Value) error {
	start := r.Offset()
	token, err := r.Next()
	if err != nil {
		return err
	}
	return p.decode(r, start, token, out)
}

// decode reads the value that begins with token, which was read from start.
func (p *plan) decode(r *decoder, start int, token value.Token, out reflect.Value) error {
	switch {
	case p.tolerant:
		return p.decodeTolerantly(r, start, token, out)
	case p.form == formString && token.Kind == '"':
		if token.Text == "" && !p.allowEmpty {
			return errors.New("the string is empty")
		}
		out.SetString(r.Keep(token.Text))
		return nil
	case p.form == formEnum && token.Kind == '"':
		i := slices.Index(p.names, token.Text)
		if i < 0 || token.Text == "" {
			return fmt.Errorf("unknown value %.80q", token.Text)
		}
		out.SetUint(uint64(i))
		return nil
	case p.form == formStruct && token.Kind == '{':
		return p.decodeStruct(r, out)
	case p.form == formList && token.Kind == '[':
		return p.decodeList(r, out)
	case p.form == formMap && token.Kind == '{':
		return p.decodeMap(r, out)
	case p.form == formProxied:
		return p.decodeProxied(r, start, token, out)
	case p.form == formPointer:
		out.Set(reflect.New(p.elem.typ))
		return p.elem.decode(r, start, token, out.Elem())
	}
	v, err := r.Finish(token)
	if err != nil {
		return err
	}
	return p.assign(v, out)
}

func (p *plan) decodeProxied(r *decoder, start int, token value.Token, out reflect.Value) error {
	x := p.proxies.Get().(*proxy)
	err := p.elem.decode(r, start, token, x.whole)
	if err == nil {
		err = out.Addr().Interface().(Proxied).FromProxy(x.pointer)
	}
	p.release(x)
	return err
}

// assign stores the forms that are read whole.
func (p *plan) assign(v value.Value, out reflect.Value) (err error) {
	switch kind := v.Kind(); {
	case p.form == formValue:
		switch target := out.Addr().Interface().(type) {
		case *value.Value:
			*target = v
		case *any:
			*target = v.Interface()
		}
	case p.form == formBool && kind == value.Bool:
		out.SetBool(v.Bool())
	case p.form == formInt && kind == value.Int && !out.OverflowInt(v.Int()):
		out.SetInt(v.Int())
	case p.form == formTime && kind == value.String:
		*out.Addr().Interface().(*time.Time), err = ParseTime(v.Text())
	case p.form == formCustom:
		err = out.Addr().Interface().(Custom).FromValue(v)
	default:
		err = fmt.Errorf("%s does not belong here", kind)
	}
	return err
}

func (p *plan) decodeStruct(r *decoder, out reflect.Value) error {
	fields := p.fields[canonicalOrder]
	var seen uint64
	for {
		key, err := r.Next()
		if err != nil {
			return err
		}
		if key.Kind == '}' {
			break
		}
		i := 0
		for i < len(fields) && fields[i].name != key.Text {
			i++
		}
		if i == len(fields) {
			return fmt.Errorf("unknown field %.80q", key.Text)
		}
		if seen&(1<<i) != 0 {
			return errRepeated(key.Text)
		}
		seen |= 1 << i
		if f := &fields[i]; f.shared {
			err = f.plan.decodeShared(r, f.in(out))
		} else if f.inexact && !r.InexactAsText {
			r.InexactAsText = true
			err = f.plan.decodeNext(r, f.in(out))
			r.InexactAsText = false
		} else {
			err = f.plan.decodeNext(r, f.in(out))
		}
		if err != nil {
			return under(key.Text, err)
		}
	}
	if missing := p.required &^ seen; missing != 0 {
		return fmt.Errorf("the field %q is missing", fields[bits.TrailingZeros64(missing)].name)
	}
	if p.isLinker {
		out.Addr().Interface().(Linker).Link()
	}
	return nil
}

// decodeShared decodes an object unless it has met the same one before.
func (p *plan) decodeShared(r *decoder, out reflect.Value) error {
	ahead := spelling{p, guessObject(r.Rest())}
	if known, ok := r.shared[ahead]; ok {
		out.Set(known)
		return r.Skip()
	}
	start := r.Offset()
	if err := p.decodeNext(r, out); err != nil || r.Since(start) != ahead.json {
		return err
	}
	if r.shared == nil {
		r.shared = map[spelling]reflect.Value{}
	}
	r.shared[ahead] = out.Elem().Addr()
	return nil
}

// guessObject returns the text of the member's value that starts rest, if that is a small
// object. Braces in strings mislead it, but a guess that is a whole JSON object is right.
func guessObject(rest string) string {
	const small = 1024
	rest = strings.TrimPrefix(rest, ":")
	rest = rest[:min(len(rest), small)]
	for end, depth := 0, 0; ; {
		length := strings.IndexByte(rest[end:], '}') + 1
		if length == 0 {
			return ""
		}
		depth += strings.Count(rest[end:end+length], "{") - 1
		if end += length; depth <= 0 {
			return rest[:end]
		}
	}
}

func errRepeated(key string) error { return fmt.Errorf("the key %.80q is repeated", key) }

// A list keeps room for no more elements than this beyond its own.
const maxSpare = 64

func (p *plan) decodeList(r *decoder, out reflect.Value) error {
	for i := 0; ; i++ {
		start := r.Offset()
		token, err := r.Next()
		if err != nil {
			return err
		}
		if token.Kind == ']' {
			if i == 0 {
				out.Set(reflect.MakeSlice(p.typ, 0, 0)) // an empty list must stay different from an omitted one
			} else if out.Cap()-i > maxSpare {
				out.Set(reflect.AppendSlice(reflect.Zero(p.typ), out))
			}
			return nil
		}
		if i == out.Cap() {
			out.Grow(max(i, 2))
		}
		out.SetLen(i + 1)
		if err := p.elem.decode(r, start, token, out.Index(i)); err != nil {
			return under(strconv.Itoa(i), err)
		}
	}
}

func (p *plan) decodeMap(r *decoder, out reflect.Value) error {
	out.Set(reflect.MakeMap(p.typ))
	for {
		token, err := r.Next()
		if err != nil || token.Kind == '}' {
			return err
		}
		key, elem := reflect.ValueOf(r.Keep(token.Text)), reflect.New(p.elem.typ).Elem()
		if out.MapIndex(key).IsValid() {
			return errRepeated(token.Text)
		}
		if err := p.elem.decodeNext(r, elem); err != nil {
			return under(fmt.Sprintf("%.80q", token.Text), err)
		}
		out.SetMapIndex(key, elem)
	}
}

// decodeTolerantly reads the value twice: as JSON, where a fault is the whole
// document's, and then for its shape, where a fault is its own.
func (p *plan) decodeTolerantly(r *decoder, start int, token value.Token, out reflect.Value) error {
	v, err := r.Finish(token)
	if err != nil {
		return err
	}
	var again value.Reader
	again.Reset([]byte(r.Since(start)), value.MaxDepth)
	if first, err := again.Next(); err != nil || first.Kind != '{' || p.decodeStruct(&decoder{Reader: &again}, out) != nil {
		out.Addr().Interface().(Tolerant).FromInvalid(v)
	}
	return nil
}
