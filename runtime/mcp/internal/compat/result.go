package compat

import (
	"fmt"
	"slices"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// firstVersion has the version that brought each type of content.
var firstVersion = map[string]string{"text": "2024", "image": "2024", "resource": "2024", "audio": "2025-03-26", "resource_link": "2025-06-18"}

// OlderResult adapts a tool's result to a client with a handshake, given its version and
// the server's. What the client's version has no place for becomes text.
func OlderResult(result wire.Object, client, server string) wire.Object {
	structured := result.Get("structuredContent")
	if string(structured) == "null" {
		result, structured = result.Without("structuredContent"), nil
	} else if structured != nil && !isObject(structured) {
		result = replace(result, "structuredContent", wire.Object{}.With("result", structured).JSON())
	}
	if server <= client {
		return result
	}
	content := result.Get("content")
	blocks, isList := wire.Items(content)
	isNew := func(block []byte) bool { return !knows(client, wire.TextIn(block, "type")) }
	if !isList && content != nil && string(content) != "null" || blocks != nil && !slices.ContainsFunc(blocks, isNew) {
		return result
	}
	for i, block := range blocks {
		blocks[i] = olderBlock(block, client)
	}
	if blocks == nil && structured != nil && (!isObject(structured) || client < "2025-06-18") {
		blocks = append(blocks, textBlock(string(structured)))
	}
	return replace(result, "content", wire.List(blocks))
}

// OlderPrompt adapts a prompt's messages as [OlderResult] does a tool's content.
func OlderPrompt(result wire.Object, client, server string) wire.Object {
	if server <= client {
		return result
	}
	var messages [][]byte
	for _, m := range wire.Objects(result.Get("messages")) {
		messages = append(messages, replace(m, "content", olderBlock(m.Get("content"), client)).JSON())
	}
	return replace(result, "messages", wire.List(messages))
}

func knows(client, kind string) bool {
	first, exists := firstVersion[kind]
	return exists && first <= client
}

func olderBlock(text []byte, client string) []byte {
	switch kind := wire.TextIn(text, "type"); {
	case knows(client, kind):
		return text
	case kind == "audio": // which as text would only fill the model's context
		return textBlock(fmt.Sprintf("Audio of type %q is left out, since this client's version of MCP has none.", wire.TextIn(text, "mimeType")))
	}
	return textBlock(string(text))
}

func textBlock(text string) []byte {
	return fmt.Appendf(nil, `{"type":"text","text":%s}`, wire.Quote(text))
}
