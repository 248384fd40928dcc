package argschema

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// treatment is what becomes of a keyword.
type treatment uint8

const (
	enforced         treatment = iota + 1
	enforcedInPolicy           // in a catalog it is left to the tool
	annotation
	unenforced
)

var keywords = sync.OnceValue(func() map[string]treatment {
	all := map[string]treatment{}
	for how, names := range map[treatment][]string{
		enforced: {
			"type", "enum", "const", "default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
			"minLength", "maxLength", "pattern", "items", "minItems", "maxItems", "properties", "required",
			"additionalProperties", "anyOf", "oneOf", "allOf", "$ref", "$defs", "definitions",
		},
		enforcedInPolicy: {
			"format", "contentEncoding", "multipleOf", "uniqueItems", "prefixItems", "additionalItems",
			"minProperties", "maxProperties", "patternProperties", "propertyNames", "not",
		},
		annotation: {
			"title", "description", "examples", "example", "deprecated", "readOnly", "writeOnly", "discriminator",
			"$schema", "$comment", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary",
		},
		unenforced: {
			"minContains", "maxContains", "contentMediaType", "contentSchema", "nullable", "unevaluatedProperties", "dependencies",
			"dependentRequired", "dependentSchemas", "if", "then", "else", "contains", "unevaluatedItems", "$dynamicRef", "$recursiveRef",
		},
	} {
		for _, name := range names {
			all[name] = how
		}
	}
	return all
})

// describesMembers lists the keywords that can describe members that properties does not.
var describesMembers = []string{
	"patternProperties", "propertyNames", "unevaluatedProperties", "minProperties", "dependencies", "dependentRequired",
	"dependentSchemas", "if", "then", "else", "not", "contains", "unevaluatedItems", "$dynamicRef", "$recursiveRef",
}

func (a Author) enforces(keyword string) bool {
	how := keywords()[keyword]
	return how == enforced || how == enforcedInPolicy && a == Policy
}

// takesAsUnset reports whether a value that the meta-schema refuses is a server's way of writing "not set".
func (a Author) takesAsUnset(e tree.Entry) bool {
	name := e.Key.Text
	return a == Tool && (e.Value.Kind == tree.Null && name != "const" ||
		e.Value.IsEmpty() && (name == "type" || name == "properties" && e.Value.Kind != tree.Mapping) ||
		e.Value.Kind == tree.Bool && name == "required")
}

// isDraft4Flag reports whether e makes the minimum or maximum beside it exclusive, or not.
func isDraft4Flag(e tree.Entry) bool {
	return e.Value.Kind == tree.Bool && (e.Key.Text == "exclusiveMinimum" || e.Key.Text == "exclusiveMaximum")
}

// operand is what a keyword takes, in the words of an error message.
type operand struct {
	kind    tree.Kind
	help    string
	isNamed bool // it maps names to schemas
}

var operands = func() map[string]operand {
	all := map[string]operand{}
	for names, o := range map[string]operand{
		"minimum maximum exclusiveMinimum exclusiveMaximum":                 {kind: tree.Number, help: "a number without quotes"},
		"minLength maxLength minItems maxItems minProperties maxProperties": {kind: tree.Number, help: "a whole number, 0 or more"},
		"properties patternProperties $defs definitions":                    {tree.Mapping, "each name, followed by its schema", true},

		"anyOf oneOf allOf prefixItems": {kind: tree.List, help: "a list of at least one schema"},
		"format contentEncoding":        {kind: tree.String, help: "its name"},
		"multipleOf":                    {kind: tree.Number, help: "a number above 0"},
		"uniqueItems":                   {kind: tree.Bool, help: "true or false"},
		"enum":                          {kind: tree.List, help: "a list of values"},
		"required":                      {kind: tree.List, help: "a list of names in quotes, beside properties"},
		"pattern":                       {kind: tree.String, help: "a regular expression in quotes"},
		"$ref":                          {kind: tree.String, help: `a pointer in quotes, such as "#/$defs/name"`},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = o
		}
	}
	return all
}()

// report puts a mistake that the meta-schema found into words.
func (w *lowering) report(m mistake) {
	want, ok := operands[m.keyword]
	if !ok {
		want = operand{kind: tree.Mapping, help: "a schema, such as {type: string}"}
	}
	subject := "this"
	if m.isItem {
		want.kind = tree.String
	} else if m.Key != nil {
		subject = `"` + m.Key.Text + `"`
	}
	switch names := argtype.Any.Names()[1:]; {
	case m.keyword != "" && !m.isItem && w.author.takesAsUnset(m.Entry):
	case w.author == Tool && (m.keyword == "$defs" || m.keyword == "definitions" || m.keyword == "items" && m.Value.Kind == tree.List):
	case m.keyword == "type":
		w.fail(m.Span(), fault.New(fault.InvalidValue, "this is not a JSON Schema type").
			WithHelp("write one of %s, or a list of them", strings.Join(names, ", ")).WithCandidates(m.Value.Text, names))
	case m.Value.Kind != want.kind:
		w.fail(m.Span(), fault.New(fault.TypeMismatch, "%s must be %s, not %s", subject, want.kind, m.Value.Kind).WithHelp("write %s", want.help))
	case m.Value.Kind == tree.List:
		w.fail(m.Span(), fault.New(fault.InvalidValue, "%s lists no schema", subject).WithHelp("list at least one, or remove it"))
	default:
		w.fail(m.Span(), fault.New(fault.InvalidValue, "%s cannot be %s", subject, m.Value.Text).WithHelp("write %s", want.help))
	}
}

// unsupported leaves something to the tool, or refuses it in a policy's own schema.
func (w *lowering) unsupported(key *tree.Node, what, help string) {
	if w.author == Policy {
		w.fail(key.Span(), fault.New(fault.UnsupportedKey, "ctrlc cannot enforce %s, so it does not accept it", what).WithHelp("%s", help))
	}
}

// otherKeyword deals with a keyword that is not enforced.
func (w *lowering) otherKeyword(b *branch, e tree.Entry) {
	name := e.Key.Text
	switch how := keywords()[name]; {
	case how == annotation:
	case w.author == Tool:
		b.open = b.open || slices.Contains(describesMembers, name) && !isFalse(e.Value)
	case how == 0:
		w.fail(e.Key.Span(), fault.New(fault.UnknownKey, "JSON Schema has no keyword %q", name).
			WithHelp("if it is an argument, put it under properties").WithCandidates(name, slices.Sorted(maps.Keys(keywords()))))
	case name == "nullable":
		w.unsupported(e.Key, `"nullable"`, `list the types instead, as in type: [string, "null"]`)
	default:
		w.unsupported(e.Key, `"`+name+`"`, "remove it, and test what matters in a rule")
	}
}

func isTrue(n *tree.Node) bool {
	return n != nil && n.Kind == tree.Bool && strings.EqualFold(n.Text, "true")
}

func isFalse(n *tree.Node) bool { return n.Kind == tree.Bool && !isTrue(n) }
