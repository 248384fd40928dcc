package argschema

import (
	"maps"
	"reflect"
	"slices"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// never returns the type that no value has.
func never() argtype.Type { return argtype.Type{Enum: value.OfList(nil)} }

func isNever(t *argtype.Type) bool { return !t.Enum.IsZero() && len(t.Enum.Items()) == 0 }

// isBare reports whether t says nothing but its kind.
func isBare(t *argtype.Type) bool {
	rest := *t
	rest.Kind = argtype.Any
	return reflect.ValueOf(&rest).Elem().IsZero()
}

// optional returns nil for the type that every value has.
func optional(t argtype.Type) *argtype.Type {
	if t.Kind == argtype.Any && isBare(&t) {
		return nil
	}
	return new(t)
}

// normal writes s as a type. With open set, no object is closed by default.
func (w *lowering) normal(s *schema, open bool) argtype.Type {
	if s = w.resolve(s); s == nil || !w.descend(tree.MaxDepth) {
		return argtype.Type{}
	}
	defer w.ascend()
	alternatives := w.alternatives(s, open)
	if alternatives == nil && s.at.Value != nil && w.author == Policy && !w.failed && !w.exact {
		w.fail(s.at.Span(), fault.New(fault.TypeMismatch, "no value fits this schema").
			WithHelp("its keywords contradict each other; to forbid a member, write false as its schema"))
	}
	w.makeExclusive(alternatives)
	return w.union(alternatives)
}

// alternatives returns a type for each branch of s that some value may fit.
func (w *lowering) alternatives(s *schema, open bool) (alternatives []alternative) {
	for i := range s.branches {
		b := &s.branches[i]
		if !w.spend(b.cost() + len(b.Pattern.String())) {
			return nil
		}
		hasRefs := w.isLazy && w.sketchDepth == 0 && b.hasParts()
		var t argtype.Type
		possible := true
		if hasRefs && b.referenced && w.allowsRef {
			t = w.refer(b)
		} else {
			t, possible = w.branchType(b, open || b.open)
		}
		switch {
		case !possible:
		case b.enums == nil:
			alternatives = append(alternatives, alternative{t, b.choices})
		default:
			var tests []argtype.Type
			if hasRefs { // the values cannot be tested against a reference yet, so each request is
				tests, t = []argtype.Type{t}, argtype.Type{Kind: w.wide(b.Kind)}
			}
			for _, listed := range byKind(w.enumValues(b, t), t.Kind) {
				listed.AllOf = tests
				alternatives = append(alternatives, alternative{listed, b.choices})
			}
		}
	}
	return alternatives
}

// wide allows for the integers beyond 64 bits, which JSON Schema has and argtype.Integer has not.
func (w *lowering) wide(kind argtype.Kind) argtype.Kind {
	if w.exact && kind == argtype.Integer {
		return argtype.Number
	}
	return kind
}

// branchType keeps the limits that apply to the branch's kind, and reports
// whether some value may be within them.
func (w *lowering) branchType(b *branch, open bool) (t argtype.Type, possible bool) {
	if b.referenced && w.hops == 0 || w.sketchDepth > 0 && w.depth >= w.sketchDepth {
		b = b.outline()
	} else if b.referenced {
		w.hops--
		defer func() { w.hops++ }()
	}
	t.Kind, possible = w.wide(b.Kind), true
	for _, test := range b.AllOf { // each is about numbers or about strings
		if isNumeric := !test.MultipleOf.IsZero(); isNumeric && t.Kind.Holds(argtype.Integer) || !isNumeric && t.Kind.Holds(argtype.String) {
			t.AllOf = append(t.AllOf, test)
		}
	}
	if t.Kind != b.Kind {
		t.AllOf = append(t.AllOf, argtype.Type{MultipleOf: value.OfInt(1)})
	}
	if w.sketchDepth == 0 {
		w.exclude(&t, b.nots)
	}
	before := w.allowsRef
	w.allowsRef = true
	defer func() { w.allowsRef = before }()
	if t.Kind.Holds(argtype.Integer) {
		possible = numberLimits(&t, b)
	}
	if t.Kind.Holds(argtype.String) {
		t.MinLength, t.MaxLength, t.Pattern = b.MinLength, b.MaxLength, b.Pattern
		possible = !isLonger(t.MinLength, t.MaxLength)
	}
	if t.Kind.Holds(argtype.Array) {
		possible = w.elements(&t, b, open)
	}
	if t.Kind.Holds(argtype.Object) {
		possible = w.members(&t, b, open)
	}
	return t, possible || t.Kind == argtype.Any
}

func (w *lowering) elements(t *argtype.Type, b *branch, open bool) (possible bool) {
	t.MinItems, t.MaxItems, t.Unique = b.MinItems, b.MaxItems, b.Unique
	for i := 0; i <= len(b.tuple); i++ {
		item := w.normal(b.item(i), open)
		if isNever(&item) { // so the list ends before it
			t.MaxItems = shorter(t.MaxItems, new(int64(i)))
			break
		}
		if i < len(b.tuple) {
			t.Tuple = append(t.Tuple, item)
		} else {
			t.Items = optional(item)
		}
	}
	return !isLonger(t.MinItems, t.MaxItems)
}

// nameRules writes propertyNames and patternProperties.
func (w *lowering) nameRules(b *branch) (rules []argtype.NameRule) {
	for _, rule := range b.rules {
		if t := optional(w.exactly(rule.schema)); t != nil && w.spend(rule.names.Size()*partCost) {
			rules = append(rules, argtype.NameRule{Names: rule.names, Type: t})
		}
	}
	if names := w.exactly(b.names); !isBare(&names) || !names.Kind.Holds(argtype.String) {
		rules = append(rules, argtype.NameRule{Names: &argtype.Type{Not: &names}, Type: new(never())})
	}
	return rules
}

func (w *lowering) members(t *argtype.Type, b *branch, open bool) (possible bool) {
	t.MinMembers, t.MaxMembers = b.MinMembers, b.MaxMembers
	if w.sketchDepth == 0 {
		t.ByName = w.nameRules(b)
	}
	names := lang.Set(slices.AppendSeq(slices.Clone(b.required), maps.Keys(b.properties)))
	isClosedByDefault := b.others == nil && len(b.properties) > 0 && !open
	switch others := w.normal(b.others, open); {
	case isClosedByDefault && b.patterns != nil:
		t.ByName = append(t.ByName, argtype.NameRule{Names: otherNames(names, b.patterns), Type: new(never())})
	case isClosedByDefault || isNever(&others):
		t.Closed = true
	default:
		t.Others = optional(others)
	}
	properties := make([]argtype.Property, 0, len(names))
	possible = !isLonger(t.MinMembers, t.MaxMembers)
	for _, name := range names {
		if !w.spend(partCost + len(name)) {
			break
		}
		s := w.resolve(b.member(name))
		p := argtype.Property{Name: name, Type: new(w.normal(s, open)), Required: lang.InSet(b.required, name)}
		if isNever(p.Type) {
			if possible = possible && !p.Required; t.Closed && !p.Required {
				continue
			}
		} else {
			if fallback := w.defaultOf(s, p.Type); !p.Required {
				p.Default = fallback
			}
			w.allowDefaultNull(s, &p)
		}
		properties = append(properties, p)
	}
	if len(properties) > 0 {
		t.Properties = properties
	}
	return possible
}
