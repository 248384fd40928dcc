package lsp

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/compiler/internal/tree"
)

// placeholder is put in at the cursor, so that there is a word even if nothing has been typed.
const placeholder = "x"

func (s *server) completion(_ context.Context, params *protocol.CompletionParams) (any, error) {
	d := s.document(params.TextDocument.URI)
	if d == nil {
		return nil, nil
	}
	offset := d.text.offset(params.Position)
	c := newCursor(d, d.text.content[:offset]+placeholder+d.text.content[offset:], offset)
	if c == nil {
		return nil, nil
	}
	replaced := d.text.rangeOf(span{c.word.start, c.word.end - len(placeholder)})
	if replaced.Start.Line != replaced.End.Line { // the protocol allows no such edit, and no name has two lines
		return nil, nil
	}
	// The editor must ask again as the user types if the list is of suffix keys, or if nothing has been
	// compiled yet.
	list := &protocol.CompletionList{IsIncomplete: c.drafts == nil || c.isKey && slotOf(c.holder).is("SuffixCondition"), Items: []protocol.CompletionItem{}}
	present, offered := map[string]bool{}, map[string]bool{}
	for _, sibling := range c.holder.children {
		present[sibling.key] = true
	}
	for _, symbol := range c.symbols {
		skip := offered[symbol.name] || symbol.isTaken || symbol.isKey && present[symbol.name]
		offered[symbol.name] = true
		if text, ok := c.spell(symbol, tree.FormatOf(d.path)); ok && !skip {
			item := protocol.CompletionItem{Label: diag.Printable(symbol.name), Kind: symbol.kind, TextEdit: &protocol.TextEdit{Range: replaced, NewText: text}}
			if summary := symbol.summary(); summary != "" {
				item.Detail.Set(diag.Printable(summary))
			}
			if symbol.about != "" {
				item.Documentation = protocol.String(symbol.about)
			}
			list.Items = append(list.Items, item)
		}
	}
	return list, nil
}

// spell returns a symbol as it must be written at the cursor, or false if it cannot be written there.
func (c *cursor) spell(s symbol, format tree.Format) (text string, ok bool) {
	switch text = s.name; {
	case c.quote != 0:
		return text, isSafeInQuotes(text)
	case s.isLiteral:
		return text, format == tree.YAML || s.kind == protocol.CompletionItemKindKeyword // elsewhere CEL needs its quotes
	case format == tree.YAML && isPlainYAML(text), format == tree.CUE && s.isKey && isIdentifier(text) && text[0] != '_':
	default:
		quoted, err := jsontext.AppendQuote(nil, text)
		if text = string(diag.PrintableJSON(quoted)); err != nil {
			return "", false
		}
	}
	if s.isKey && c.entry == nil {
		text += ": "
	}
	return text, true
}

func isSafeInQuotes(name string) bool {
	return !strings.ContainsAny(name, `"'\`) && diag.Printable(name) == name
}

// isPlainYAML reports whether name is certain to be read as that string without quotes.
func isPlainYAML(name string) bool {
	isSpecial := func(c byte) bool { return !isNameByte(c) && strings.IndexByte("-./$", c) < 0 }
	return name != "" && (isIdentifier(name[:1]) || name[0] == '$') && !slices.ContainsFunc([]byte(name), isSpecial) &&
		!slices.Contains([]string{"true", "false", "null"}, strings.ToLower(name))
}
