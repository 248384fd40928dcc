// Package codec maps tagged Go structs to and from JSON, strictly one way and
// canonically the other.
//
// Decoding refuses what a general library lets through: an unknown, repeated or
// missing key, a null, and an empty string, each of which could pass for an
// omitted restriction. A field is optional only if its json tag says omitzero,
// and a string may be empty only if it is also tagged codec:"empty". Pointers
// to structs that are tagged codec:"shared" may point to one struct where their
// JSON is the same, so nothing may change it. In a field that is tagged
// codec:"inexact", a number that cannot be held is read as the string that spells it.
//
// Use [Unmarshal] to read one of ctrlc's formats, and [Append] to get the bytes that its digest covers.
package codec

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Enum is a uint8 that is written as a name. An empty name is not a valid one.
type Enum interface {
	Names() []string
}

// Custom is a type that converts itself to and from JSON. The methods usually have pointer receivers.
type Custom interface {
	ToValue() value.Value
	FromValue(value.Value) error
}

// Proxied is a type, through its pointer, whose JSON is that of another struct.
type Proxied interface {
	// NewProxy returns a pointer to a zero value of that struct.
	NewProxy() any
	// ToProxy fills one in, and FromProxy reads one. Neither may keep the pointer.
	ToProxy(any)
	FromProxy(any) error
}

// Tolerant is a struct that survives JSON of the wrong shape. Its content must
// still be well-formed JSON.
type Tolerant interface {
	// FromInvalid replaces the receiver after v failed to decode into it.
	FromInvalid(v value.Value)
}

// Linker is a struct whose parts refer to each other. Link is called once it is decoded.
type Linker interface {
	Link()
}

// form is how a Go type appears in JSON.
type form uint8

const (
	formString form = iota
	formBool
	formInt
	formEnum
	formTime
	formValue
	formCustom
	formProxied
	formPointer
	formList
	formStruct
	formMap
)

// plan caches what reflection says about a type.
type plan struct {
	typ        reflect.Type
	form       form
	elem       *plan      // of a pointer, list, map or proxy
	fields     [2][]field // in each order
	required   uint64     // a bit for each field that must be there, in canonical order
	names      []string
	allowEmpty bool
	tolerant   bool
	isLinker   bool
	proxies    sync.Pool // of *proxy
}

// proxy is a struct that stands in for one [Proxied] value after another. It keeps its fields at
// hand, since reflection takes longer to find a field than to see that it is empty.
type proxy struct {
	pointer any
	whole   reflect.Value
	fields  [2][]reflect.Value // in each order
}

func (p *plan) newProxy(pointer any) *proxy {
	x := &proxy{pointer: pointer, whole: reflect.ValueOf(pointer).Elem()}
	for order, fields := range p.fields {
		for i := range fields {
			x.fields[order] = append(x.fields[order], fields[i].in(x.whole))
		}
	}
	return x
}

// release keeps a proxy for reuse.
func (p *plan) release(x *proxy) {
	x.whole.SetZero()
	p.proxies.Put(x)
}

type order uint8

const (
	canonicalOrder order = iota
	declaredOrder
)

type field struct {
	name     string
	index    []int
	optional bool
	shared   bool
	inexact  bool
	plan     *plan
}

func (f *field) in(parent reflect.Value) reflect.Value {
	for _, i := range f.index {
		parent = parent.Field(i)
	}
	return parent
}

var plans sync.Map // reflect.Type → *plan

func planFor(t reflect.Type) *plan {
	p, ok := plans.Load(t)
	if !ok {
		p, _ = plans.LoadOrStore(t, newPlan(t, map[reflect.Type]*plan{}))
	}
	return p.(*plan)
}

func newPlan(t reflect.Type, started map[reflect.Type]*plan) *plan {
	if p, ok := started[t]; ok {
		return p
	}
	p := &plan{typ: t}
	started[t] = p
	switch pointer := reflect.New(t).Interface().(type) {
	case *value.Value, *any:
		p.form = formValue
		return p
	case *time.Time:
		p.form = formTime
		return p
	case Custom:
		p.form = formCustom
		return p
	case Proxied:
		p.form, p.elem = formProxied, newPlan(reflect.TypeOf(pointer.NewProxy()).Elem(), started)
		p.proxies.New = func() any { return p.elem.newProxy(pointer.NewProxy()) }
		return p
	case Enum:
		p.form, p.names = formEnum, pointer.Names()
		return p
	case Tolerant:
		p.tolerant = true
	case Linker:
		p.isLinker = true
	}
	switch t.Kind() {
	case reflect.String:
		p.form = formString
	case reflect.Bool:
		p.form = formBool
	case reflect.Int, reflect.Int64:
		p.form = formInt
	case reflect.Pointer:
		p.form, p.elem = formPointer, newPlan(t.Elem(), started)
	case reflect.Slice:
		p.form, p.elem = formList, newPlan(t.Elem(), started)
	case reflect.Map:
		p.form, p.elem = formMap, newPlan(t.Elem(), started)
	case reflect.Struct:
		p.form = formStruct
		p.addFields(started)
	default:
		panic("codec: no JSON form for " + t.String())
	}
	return p
}

func (p *plan) addFields(started map[reflect.Type]*plan) {
	var fields []field
	for _, f := range reflect.VisibleFields(p.typ) {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		fieldPlan := newPlan(f.Type, started)
		if f.Tag.Get("codec") == "empty" {
			fieldPlan = &plan{typ: f.Type, form: formString, allowEmpty: true}
		}
		fields = append(fields, field{name, f.Index, option == "omitzero", f.Tag.Get("codec") == "shared", f.Tag.Get("codec") == "inexact", fieldPlan})
	}
	p.fields = [...][]field{canonicalOrder: fields, declaredOrder: slices.Clone(fields)}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	for i, f := range fields {
		if !f.optional {
			p.required |= 1 << i
		}
	}
}
