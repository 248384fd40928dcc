package argschema

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// document is a schema as JSON for the library, with a way back to the source.
//
// It is not the source's own text. Schemas in use mix drafts, so all are written as draft
// 2019-09. Keys that the library must not act on get short aliases, which also keeps a long
// name from being copied into the location of everything below it. Text that only the
// lowering reads is left out, so that many schemas give one document.
type document struct {
	author Author
	// rejected has the locations that the meta-schema refused in an earlier document.
	rejected map[string]bool

	text            []byte
	location        []byte                // of the value that is being written, as a JSON pointer
	aliases         map[string]string     // by key
	entries         map[string]tree.Entry // of all that may be schemas, by location
	mistakes        map[string][]mistake  // by the location of the schema that has them
	ids, references int
	// searches has the locations that the library finds only by searching the whole document.
	searches map[string]bool
}

// mistake is a value that the meta-schema refused. With no keyword, it should be a schema.
type mistake struct {
	keyword string
	tree.Entry
	isItem bool // of the keyword's list of names
}

// referenceKey replaces $ref, so that a reference that leads nowhere is not fatal.
const referenceKey = "ref"

func newDocument(root tree.Entry, author Author, rejected map[string]bool) *document {
	d := &document{
		author: author, rejected: rejected, aliases: map[string]string{},
		entries: map[string]tree.Entry{}, mistakes: map[string][]mistake{}, searches: map[string]bool{},
	}
	d.writeSchema(root)
	return d
}

// searchCount includes every reference if there is an inner $id, which the library must look for.
func (d *document) searchCount() int {
	if d.ids > 0 {
		return len(d.searches) + d.references
	}
	return len(d.searches)
}

var arrayIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{1,9}$`) })

// alias does not depend on where key stands, so it can rewrite a pointer too.
func (d *document) alias(key string) string {
	if d.author.enforces(key) || arrayIndex().MatchString(key) {
		return libraryName(key)
	}
	if d.aliases[key] == "" {
		d.aliases[key] = "k" + strconv.Itoa(len(d.aliases))
	}
	return d.aliases[key]
}

// libraryName hides patternProperties, since the library compiles its keys with no limit on size.
func libraryName(keyword string) string {
	if keyword == "patternProperties" {
		return "patterns"
	}
	return keyword
}

// writeSchema writes a value that is a schema, or that a pointer might take for one or pass through.
func (d *document) writeSchema(e tree.Entry) {
	here := string(d.location)
	d.entries[here] = e
	switch n := e.Value; {
	case d.rejected[here]:
		d.mistakes[here] = append(d.mistakes[here], mistake{Entry: e})
		d.text = append(d.text, "true"...)
	case n.Kind == tree.Mapping:
		d.text = append(d.text, '{')
		for _, keyword := range n.Entries {
			d.writeKeyword(here, keyword)
		}
		d.text = append(d.text, '}')
	case n.Kind == tree.List:
		d.text = append(d.text, '[')
		for i, item := range n.Items {
			d.comma()
			d.within(strconv.Itoa(i), func() { d.writeSchema(tree.Entry{Value: item}) })
		}
		d.text = append(d.text, ']')
	default:
		d.writeScalar(n)
	}
}

func (d *document) writeKeyword(schema string, e tree.Entry) {
	name, n := e.Key.Text, e.Value
	key := d.alias(name)
	switch {
	case d.author.takesAsUnset(e) && n.Kind != tree.Mapping, isDraft4Flag(e):
	case name == "$id" && schema != "" && n.Kind == tree.String && n.Text != "" && n.Text[0] != '#':
		// An $id only says where pointers start. Generators repeat them, so each gets a new one.
		d.ids++
		d.member("$id", func() { d.text = strconv.AppendQuote(d.text, documentURL+strconv.Itoa(d.ids)) })
	case name == "$ref" && n.Kind == tree.String:
		if isPointer(n.Text) {
			d.member(referenceKey, func() { d.writePointer(n.Text) })
		}
	case len(d.rejected) > 0 && d.author.enforces(name) && d.rejected[schema+"/"+key]:
		d.mistakes[schema] = append(d.mistakes[schema], mistake{keyword: name, Entry: e})
	case name == "type" && n.Kind != tree.Mapping && n.Kind != tree.Bool || name == "required" && n.Kind == tree.List:
		d.writeWords(schema, e)
	case n.Ambiguous && (operands[name].kind == tree.Number || name == "pattern"):
		// The lowering knows what to make of it.
	case operands[name].isNamed && n.Kind == tree.Mapping:
		d.member(key, func() {
			d.entries[string(d.location)] = e
			d.text = append(d.text, '{')
			for _, named := range n.Entries {
				d.member(d.alias(named.Key.Text), func() { d.writeSchema(named) })
			}
			d.text = append(d.text, '}')
		})
	default:
		for i := 0; name == "prefixItems" && d.author == Policy && i < len(n.Items); i++ {
			d.searches[schema+"/"+strconv.Itoa(i)] = true
		}
		d.member(key, func() { d.writeSchema(e) })
	}
}

// writeWords writes type or required as a list without repeats. An unquoted null is a type's
// name, and an unquoted NO is a member's.
func (d *document) writeWords(schema string, e tree.Entry) {
	name, items := e.Key.Text, e.Value.Items
	if e.Value.Kind != tree.List {
		items = []*tree.Node{e.Value}
	}
	var words []value.Value
	seen := map[string]bool{}
	for _, item := range items {
		word := value.OfNull()
		if name == "type" || item.Kind == tree.String || item.Ambiguous {
			word = value.OfString(item.Text)
		}
		if seen[word.String()] {
			continue
		}
		if len(d.rejected) > 0 && d.rejected[schema+"/"+name+"/"+strconv.Itoa(len(seen))] {
			d.mistakes[schema] = append(d.mistakes[schema], mistake{name, tree.Entry{Key: e.Key, Value: item}, true})
		} else {
			words = append(words, word)
		}
		seen[word.String()] = true
	}
	if len(words) == len(seen) {
		d.member(name, func() { d.text = value.OfList(words).AppendJSON(d.text) })
	}
}

func isPointer(reference string) bool { return reference == "#" || strings.HasPrefix(reference, "#/") }

// indexedPointer matches the locations that the library finds without a search.
var indexedPointer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#(/(properties|\$defs|definitions|anyOf|oneOf|allOf)/[^/]+|/items(/\d+)?|/additionalProperties)*$`)
})

func (d *document) writePointer(reference string) {
	steps := stepsOf(reference)
	for i, step := range steps {
		steps[i] = d.alias(step)
	}
	pointer := strings.Join(slices.Insert(steps, 0, "#"), "/")
	if d.references++; !indexedPointer().MatchString(pointer) {
		d.searches[pointer] = true
	}
	d.text = strconv.AppendQuote(d.text, pointer)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// stepsOf returns the keys in a pointer.
func stepsOf(reference string) []string {
	if decoded, err := url.PathUnescape(reference); err == nil {
		reference = decoded
	}
	steps := strings.Split(reference, "/")[1:]
	for i, step := range steps {
		steps[i] = pointerEscapes.Replace(step)
	}
	return steps
}

func (d *document) writeScalar(n *tree.Node) {
	v, problem := n.Scalar()
	switch {
	case n.Kind == tree.Bool:
		v = value.OfBool(isTrue(n))
	case n.Kind == tree.Number && problem != nil: // the lowering knows what to make of it
		v = value.OfInt(1)
	case n.Kind == tree.String || problem != nil:
		v = value.OfString("")
	}
	d.text = v.AppendJSON(d.text)
}

// member writes a key, which needs no escapes, and then its value.
func (d *document) member(key string, writeValue func()) {
	d.comma()
	d.text = append(append(append(d.text, '"'), key...), `":`...)
	d.within(key, writeValue)
}

func (d *document) within(step string, write func()) {
	end := len(d.location)
	d.location = append(append(d.location, '/'), step...)
	write()
	d.location = d.location[:end]
}

func (d *document) comma() {
	if last := d.text[len(d.text)-1]; last != '{' && last != '[' {
		d.text = append(d.text, ',')
	}
}
