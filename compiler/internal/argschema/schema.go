package argschema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// schema is a union of branches. It does not change once it is read, so
// references share it. Where one is optional, nil says nothing.
type schema struct {
	branches []branch
	defaults []*tree.Node
	// at is where the schema is written. It is set only if it would be a mistake for no value to fit.
	at tree.Entry

	// later has the parts of a schema that is not read yet, and source is set in such a part.
	later  []*schema
	source *jsonschema.Schema
}

// branch is a set of keywords that must all hold.
type branch struct {
	// Type has the limits that need no other schema. The rest is below.
	argtype.Type
	// enums stay as written until the kind is known, which says what NO means.
	enums [][]*tree.Node

	items, others *schema
	properties    map[string]*schema
	required      []string
	tuple, nots   []*schema
	names         *schema
	rules         []nameRule
	patterns      []argtype.Type // of patternProperties
	// sources are the schemas whose keywords these are, if the lowering is lazy.
	sources []*jsonschema.Schema
	// open says that a keyword left to the tool may describe more members, here
	// or further down, so nothing is closed by default.
	open bool
	// referenced says that the branch comes through a $ref.
	referenced bool

	choices []choice
}

// nameRule is the schema of the members that have some names.
type nameRule struct {
	names  *argtype.Type
	schema *schema
}

var (
	anything = &schema{branches: []branch{{}}}
	anObject = &schema{branches: []branch{{Type: argtype.Type{Kind: argtype.Object}}}}
	nothing  = &schema{}
	unknown  = &schema{branches: []branch{{open: true}}}
)

// meet returns the schema that holds where both a and b do.
func (w *lowering) meet(a, b *schema) *schema {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if a.later != nil || b.later != nil {
		w.spend(len(a.later) * len(b.later))
		return meetLater(a, b)
	}
	both := &schema{defaults: slices.Concat(a.defaults, b.defaults)}
	if !w.spend(len(a.branches)*len(b.branches) + len(both.defaults)*partCost) {
		return nothing
	}
	for i := range a.branches {
		for j := range b.branches {
			x, y := &a.branches[i], &b.branches[j]
			if (x.Kind.Holds(y.Kind) || y.Kind.Holds(x.Kind)) && w.spend(x.cost()+y.cost()) {
				both.branches = append(both.branches, w.meetBranches(x, y))
			}
		}
	}
	return both
}

func (b *branch) cost() int {
	return partCost + len(b.properties) + len(b.required) + len(b.enums) + len(b.choices) +
		len(b.tuple) + len(b.nots) + len(b.rules) + len(b.AllOf) + len(b.sources)
}

func (w *lowering) meetBranches(x, y *branch) branch {
	both := branch{
		Type: argtype.Type{
			Kind:    x.Kind,
			Minimum: tighter(x.Minimum, y.Minimum, +1), Above: tighter(x.Above, y.Above, +1),
			Maximum: tighter(x.Maximum, y.Maximum, -1), Below: tighter(x.Below, y.Below, -1),
			MinLength: max(x.MinLength, y.MinLength), MaxLength: shorter(x.MaxLength, y.MaxLength),
			MinItems: max(x.MinItems, y.MinItems), MaxItems: shorter(x.MaxItems, y.MaxItems),
			MinMembers: max(x.MinMembers, y.MinMembers), MaxMembers: shorter(x.MaxMembers, y.MaxMembers),
			Pattern: cmp.Or(x.Pattern, y.Pattern), MultipleOf: x.MultipleOf, Unique: x.Unique || y.Unique, AllOf: slices.Concat(x.AllOf, y.AllOf),
		},
		enums: slices.Concat(x.enums, y.enums), nots: slices.Concat(x.nots, y.nots), sources: slices.Concat(x.sources, y.sources),
		names: w.meet(x.names, y.names), rules: slices.Concat(x.rules, y.rules), patterns: slices.Concat(x.patterns, y.patterns),
		items: w.meet(x.items, y.items), others: w.meet(x.others, y.others), properties: w.meetProperties(x, y),
		required: lang.Set(slices.Concat(x.required, y.required)), open: x.open || y.open,
		referenced: x.referenced || y.referenced,
		choices:    slices.Concat(x.choices, y.choices),
	}
	if x.Kind.Holds(y.Kind) {
		both.Kind = y.Kind
	}
	for i := range max(len(x.tuple), len(y.tuple)) {
		both.tuple = append(both.tuple, w.meet(x.item(i), y.item(i)))
	}
	if y.Pattern != nil && y.Pattern != both.Pattern && w.author == Policy {
		both.AllOf = append(both.AllOf, argtype.Type{Pattern: y.Pattern})
	}
	if x.MultipleOf.IsZero() {
		both.MultipleOf = y.MultipleOf
	} else if !y.MultipleOf.IsZero() {
		both.AllOf = append(both.AllOf, argtype.Type{MultipleOf: y.MultipleOf})
	}
	return both
}

func (w *lowering) meetProperties(x, y *branch) map[string]*schema {
	if y.properties == nil && y.others == nil {
		return x.properties
	}
	both := make(map[string]*schema, len(x.properties)+len(y.properties))
	maps.Copy(both, x.properties)
	maps.Copy(both, y.properties)
	for name := range both {
		both[name] = w.meet(x.member(name), y.member(name))
	}
	return both
}

func (b *branch) member(name string) *schema { return cmp.Or(b.properties[name], b.others) }

func (b *branch) item(i int) *schema {
	if i < len(b.tuple) {
		return b.tuple[i]
	}
	return b.items
}

// tighter returns the higher (+1) or lower (-1) of two optional bounds.
func tighter(a, b value.Value, sign int) value.Value {
	if a.IsZero() || !b.IsZero() && value.Compare(b, a) == sign {
		return b
	}
	return a
}

func shorter(a, b *int64) *int64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
