package argtype

import "slices"

// eachPart visits the types that are written directly in t. An inner one describes an
// element, a member or a member's name, and not the value that t describes.
func (t *Type) eachPart(visit func(part *Type, isInner bool)) {
	one := func(part *Type, isInner bool) {
		if part != nil {
			visit(part, isInner)
		}
	}
	for _, list := range [...][]Type{t.AnyOf, t.AllOf, t.Defs} {
		for i := range list {
			visit(&list[i], false)
		}
	}
	one(t.Not, false)
	for i := range t.Tuple {
		visit(&t.Tuple[i], true)
	}
	one(t.Items, true)
	for i := range t.Properties {
		one(t.Properties[i].Type, true)
	}
	one(t.Others, true)
	for _, rule := range t.ByName {
		one(rule.Names, true)
		one(rule.Type, true)
	}
}

// HasPart reports whether test is true of t or of a type inside it, at any depth. It
// follows the references to each definition once.
func (t *Type) HasPart(test func(*Type) bool) bool {
	if t == nil {
		return false
	}
	var seen map[*Type]bool
	pending := append(make([]*Type, 0, 16), t)
	for len(pending) > 0 {
		part := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if test(part) {
			return true
		}
		part.eachPart(func(inner *Type, _ bool) { pending = append(pending, inner) })
		if part.target != nil && t.Defs == nil && !seen[part.target] { // Defs are parts already
			if seen == nil {
				seen = map[*Type]bool{}
			}
			pending, seen[part.target] = append(pending, part.target), true
		}
	}
	return false
}

// Size counts t and the types inside it.
func (t *Type) Size() (size int) {
	t.HasPart(func(*Type) bool { size++; return false })
	return size
}

// Target returns the definition that t refers to, or nil if t is no reference.
func (t *Type) Target() *Type { return t.target }

// Link connects each reference in t to its definition. Decoding a bundle calls it. Until
// then, a reference accepts nothing.
func (t *Type) Link() {
	if t.Defs != nil {
		t.Defs = slices.Clone(t.Defs)
		t.link(t.Defs)
	}
}

// link copies each part before it changes it, since other types may share the part and
// have other definitions.
func (t *Type) link(defs []Type) {
	copyOf := func(part *Type) *Type {
		if part == nil {
			return nil
		}
		return new(*part)
	}
	t.AnyOf, t.AllOf, t.Tuple = slices.Clone(t.AnyOf), slices.Clone(t.AllOf), slices.Clone(t.Tuple)
	t.Not, t.Items, t.Others = copyOf(t.Not), copyOf(t.Items), copyOf(t.Others)
	t.Properties, t.ByName = slices.Clone(t.Properties), slices.Clone(t.ByName)
	for i, p := range t.Properties {
		t.Properties[i].Type = copyOf(p.Type)
	}
	for i, rule := range t.ByName {
		t.ByName[i] = NameRule{copyOf(rule.Names), copyOf(rule.Type)}
	}
	if t.target = nil; 1 <= t.Ref && t.Ref <= len(defs) {
		t.target = &defs[t.Ref-1]
	}
	t.eachPart(func(part *Type, _ bool) {
		if part.Defs == nil { // Check refuses a part with definitions of its own
			part.link(defs)
		}
	})
}
