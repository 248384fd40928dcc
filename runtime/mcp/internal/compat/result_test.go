package compat

import (
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp/internal/wire"
)

// The official client's tests in conformance/agent cover tools, and the newest client with a handshake.
func TestAResultHasOnlyWhatTheClientsVersionKnows(t *testing.T) {
	const audio, link = `{"type":"audio","data":"AA==","mimeType":"audio/wav"}`, `{"type":"resource_link","uri":"file:///a","name":"a"}`
	for _, c := range [][3]string{
		{"2025-06-18", `{"content":[` + audio + `,` + link + `]}`, `{"content":[` + audio + `,` + link + `]}`},
		{"2025-03-26", `{"content":[` + audio + `,` + link + `]}`, audio + `,{"type":"text","text":"{\"type\":\"resource_link\",\"uri\":\"file:///a\"`},
		{"2024-11-05", `{"content":[` + audio + `]}`, `[{"type":"text","text":"Audio of type \"audio/wav\" is left out`},
		{"2025-03-26", `{"structuredContent":{"n":1.0}}`, `"content":[{"type":"text","text":"{\"n\":1.0}"}]`},
		{"2025-03-26", `{"content":[ {"text":"a","type":"text"} , 7 ]}`, `[{"text":"a","type":"text"},{"type":"text","text":"7"}]`},
		{"2025-03-26", `{"content":"a"}`, `{"content":"a"}`},
		{"2025-03-26", `{"content":null}`, `{"content":[]}`},
		{"2025-11-25", `{"content":[],"structuredContent":null}`, `{"content":[]}`},
	} {
		result, _ := wire.ParseObject([]byte(c[1]))
		if got := string(OlderResult(result, c[0], wire.Stateless).JSON()); !strings.Contains(got, c[2]) {
			t.Errorf("%s: %s became %s", c[0], c[1], got)
		}
	}
}
