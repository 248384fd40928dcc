package codec

import (
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Append appends the value that source points to as canonical JSON. It panics
// if a map or a field of type any holds something that is not JSON data.
func Append(dst []byte, source any) []byte {
	in := reflect.ValueOf(source).Elem()
	return planFor(in.Type()).encode(dst, in, &encoder{order: canonicalOrder})
}

// AppendInOrder is like [Append], but writes fields in the order of their
// declaration, for people to read.
func AppendInOrder(dst []byte, source any) []byte {
	in := reflect.ValueOf(source).Elem()
	return planFor(in.Type()).encode(dst, in, &encoder{order: declaredOrder})
}

// buffers have room for most of the documents that a gate writes for each call.
var buffers = sync.Pool{New: func() any { return new([2048]byte) }}

// Map returns what f makes of the JSON that [Append] writes. F must not keep the JSON.
func Map(source any, f func(json []byte) string) string {
	buffer := buffers.Get().(*[2048]byte)
	defer buffers.Put(buffer)
	return f(Append(buffer[:0], source))
}

// Text returns the JSON that [Append] writes.
func Text(source any) string { return Map(source, func(json []byte) string { return string(json) }) }

// encoder holds the state for encoding one document.
type encoder struct {
	order  order
	shared map[any][2]int // where the JSON for each pointer starts and ends
}

func (p *plan) encode(dst []byte, in reflect.Value, e *encoder) []byte {
	switch p.form {
	case formString:
		return value.AppendString(dst, in.String())
	case formBool:
		return strconv.AppendBool(dst, in.Bool())
	case formInt:
		return strconv.AppendInt(dst, in.Int(), 10)
	case formEnum:
		return value.AppendString(dst, Name(p.names, uint8(in.Uint())))
	case formTime:
		dst = in.Addr().Interface().(*time.Time).UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano)
		return append(dst, '"')
	case formCustom:
		return in.Addr().Interface().(Custom).ToValue().AppendJSON(dst)
	case formProxied:
		x := p.proxies.Get().(*proxy)
		in.Addr().Interface().(Proxied).ToProxy(x.pointer)
		dst = p.elem.encodeStruct(dst, x.whole, x.fields[e.order], e)
		p.release(x)
		return dst
	case formPointer:
		return p.elem.encode(dst, in.Elem(), e)
	case formList:
		dst = append(dst, '[')
		for i := range in.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = p.elem.encode(dst, in.Index(i), e)
		}
		return append(dst, ']')
	case formStruct:
		return p.encodeStruct(dst, in, nil, e)
	}
	if v, ok := in.Addr().Interface().(*value.Value); ok {
		return v.AppendJSON(dst)
	}
	v, err := value.Of(in.Interface())
	if err != nil {
		panic("codec: " + err.Error())
	}
	return v.AppendJSON(dst)
}

// encodeStruct takes the fields of in from found, unless that is nil.
func (p *plan) encodeStruct(dst []byte, in reflect.Value, found []reflect.Value, e *encoder) []byte {
	dst = append(dst, '{')
	empty := len(dst)
	for i := range p.fields[e.order] {
		f := &p.fields[e.order][i]
		var content reflect.Value
		if found != nil {
			content = found[i]
		} else {
			content = f.in(in)
		}
		if f.optional && content.IsZero() {
			continue
		}
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), f.name...), '"', ':')
		if f.shared {
			dst = f.plan.encodeShared(dst, content, e)
		} else {
			dst = f.plan.encode(dst, content, e)
		}
	}
	return append(dst, '}')
}

// encodeShared copies what it has already written for the same pointer.
func (p *plan) encodeShared(dst []byte, in reflect.Value, e *encoder) []byte {
	pointer, start := in.Interface(), len(dst)
	if at, ok := e.shared[pointer]; ok {
		return append(dst, dst[at[0]:at[1]]...)
	}
	if dst = p.encode(dst, in, e); e.shared == nil {
		e.shared = map[any][2]int{}
	}
	e.shared[pointer] = [2]int{start, len(dst)}
	return dst
}

// Name returns the name of an [Enum] value, or "" if it has none.
func Name(names []string, n uint8) string {
	if int(n) >= len(names) {
		return ""
	}
	return names[n]
}
