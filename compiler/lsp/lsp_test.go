package lsp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

const (
	good = head + "actions:\n  mail.send: {decision: allow}\n"
	bad  = head + "actions:\n  mail.send: {decision: alow}\n"
	test = "schema: ctrlc.test/v1\ncases:\n  - {name: a, request: {action: mail.send}, expect: {decision: allow}}\n"
)

func TestUnsavedTextGivesWhatCheckGivesOnceSaved(t *testing.T) {
	e := newEditor(t, map[string]string{"policy/a.yaml": good})
	for name, text := range map[string]string{
		"policy/a.yaml":     bad,
		"policy/new/b.JSON": `{"schema": "ctrlc.policy/v1", "actions": {"b": {"decisn": "allow"}}}`,
		"policy/c.cue":      "schema: \"ctrlc.policy/v1\"\nactions: c: decision: \"dney\"\n",
		"policy/t.yml":      strings.Replace(test, "expect", "expcet", 1),
	} {
		e.edit(name, text)
	}
	got := e.problems()
	for name, text := range e.texts {
		e.write(name, text)
	}
	result, err := compiler.CompilePaths([]string{e.path("policy")}, compiler.Options{})
	must(t, err)
	var want []string
	for _, d := range result.Diagnostics {
		want = append(want, filepath.ToSlash(strings.TrimPrefix(d.Span.String(), e.dir)[1:])+" "+string(d.Code))
	}
	if len(want) != 4 || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiagnosticsCrossFilesAndAreCleared(t *testing.T) {
	e := newEditor(t, map[string]string{"policy/a.yaml": good, "policy/b.yaml": head + "actions:\n  other: {decision: deny}\n"})
	e.edit("policy/a.yaml", good+"  other: {decision: allow}\n")
	e.expect("policy/b.yaml:3:3 duplicate-name")
	related := e.published["policy/b.yaml"].Diagnostics[0].RelatedInformation
	if len(related) != 1 || e.name(related[0].Location.URI) != "policy/a.yaml" || related[0].Location.Range.Start.Line != 3 {
		t.Errorf("related: %+v", related)
	}
	e.edit("policy/a.yaml", good)
	e.expect()

	e.edit("policy/b.yaml", "[")
	e.close("policy/b.yaml") // without saving
	e.await()
	e.edit("policy/a.yaml", bad)
	e.expect("policy/a.yaml:3:25 invalid-value")
	e.close("policy/a.yaml")
	e.await()
}

func TestAnUnfinishedFileIsMarkedOnItsLastLine(t *testing.T) {
	e := newEditor(t, nil)
	e.edit("policy/a.yaml", head+"actions: {a: \"al\r\n\n")
	e.expect("policy/a.yaml:2:17 syntax-error")
}

func TestAnalysisIsShown(t *testing.T) {
	e := newEditor(t, nil)
	e.edit("policy/a.yaml", good+"properties:\n  p: {actions: [mail.send], at_least: deny}\n")
	d := e.published["policy/a.yaml"].Diagnostics
	if len(d) != 1 || d[0].Code != protocol.String("property-violated") || !strings.Contains(fmt.Sprint(d[0].Message), "\nrequest: {") {
		t.Errorf("%+v", d)
	}
}

func TestANoticeIsShownAsInformation(t *testing.T) {
	at := diag.Span{File: &diag.File{Name: "a.yaml", Text: "x"}}
	got := new(server).newPlaces().diagnostic(diag.Diagnostic{Severity: diag.Notice, Span: at})
	if got.Severity != protocol.DiagnosticSeverityInformation {
		t.Errorf("%+v", got)
	}
}

func TestChangesOnDiskAreSeen(t *testing.T) {
	e := newEditor(t, shop)
	e.edit("policy/a.yaml", head+"invariants:\n  i: {actions: [fs.read], require: {path_under: /w}}\n")
	e.expect()
	e.write("fs.json", strings.Replace(shop["fs.json"], `"path"`, `"file"`, 1))
	e.await("policy/a.yaml:3:37 unknown-argument")
	e.edit("policy/a.yaml", head+"name: a\n")
	e.write("policy/b.yaml", head+"nme: a\n")
	e.await("policy/b.yaml:2:1 unknown-key")
	must(t, os.Rename(e.path("policy/b.yaml"), e.path("policy/b.yaml.txt")))
	e.await("policy/a.yaml:1:1 <nil>") // check stops at such a file
	must(t, os.Remove(e.path("policy/b.yaml.txt")))
	e.await()
}

func TestUnsavedCatalogCounts(t *testing.T) {
	e := newEditor(t, shop)
	e.edit("policy/a.yaml", head+"invariants:\n  i: {actions: [fs.read], require: {path_under: /w}}\n")
	e.set("fs.json", strings.Replace(shop["fs.json"], `"path"`, `"file"`, 1))
	e.await("policy/a.yaml:3:37 unknown-argument")
}

func TestDiscovery(t *testing.T) {
	e := newEditor(t, map[string]string{
		"one/policy/a.yaml": good, "two/policy/a.yaml": good, "opa/policy/data.yaml": "a: b\n", "rules/a.yaml": good, "rules/b.yaml": good,
	}, "rules")
	// The workspace itself is inside a directory called policy.
	for name, text := range map[string]string{
		"compose.yaml": "services: [", "opa/policy/data.yaml": "a: [", "one/policy/.schema/x.json": "{", "one/policy/notes.md": "[",
		"ci.yaml": "run: |\n  cat <<E\n  " + head,
	} {
		var list *protocol.CompletionList
		if must(t, e.call("textDocument/completion", e.set(name, text+"\n¦"), &list)); list != nil {
			t.Errorf("%s is completed: %+v", name, list)
		}
	}
	e.edit("one/policy/a.yaml", good)
	e.edit("two/policy/a.yaml", bad)
	e.edit("ctrlrun.yaml", "schema: ctrlrun.policy/v1\nactions: {a: {decision: alow}}\n")
	e.edit("rules/b.yaml", good)
	e.expect("ctrlrun.yaml:2:25 invalid-value", "rules/b.yaml:3:3 duplicate-name", "two/policy/a.yaml:3:25 invalid-value")
	if len(e.published) != 4 {
		t.Errorf("other files have had diagnostics: %+v", e.published)
	}
}

func TestMistakeInTheOnlySchemaKey(t *testing.T) {
	e := newEditor(t, map[string]string{"old/ctrlrun.yaml": "actions: {}\n"})
	e.edit("policy/a.yaml", strings.Replace(good, "schema", "shcema", 1))
	e.edit("old/ctrlrun.yaml", "actions: {}\n")
	e.expect("old/ctrlrun.yaml:1:1 unknown-schema", "policy/a.yaml:1:1 unknown-schema")
}

func TestRepositoryCalledPolicy(t *testing.T) {
	e := newEditor(t, map[string]string{"policy/policy/a.yaml": good, "policy/compose.yaml": "services: {}\n"})
	e.set("policy/compose.yaml", "services: {}\n")
	e.edit("policy/tests/t.yaml", test)
	e.edit("policy/policy/a.yaml", bad)
	e.expect("policy/policy/a.yaml:3:25 invalid-value")
}

func TestTestBesideThePolicy(t *testing.T) {
	e := newEditor(t, map[string]string{"policy/a.yaml": good})
	e.edit("tests/t.yaml", test)
	e.expect()
	e.edit("tests/t.yaml", strings.Replace(test, "mail.send", "mail.snd", 1))
	if got := e.problems(); len(got) != 1 || !strings.HasPrefix(got[0], "tests/t.yaml:3:33 ") {
		t.Errorf("%q", got)
	}
	e.edit("tests/t.yaml", test)
	e.set("policy/a.yaml", bad)
	e.await("policy/a.yaml:3:25 invalid-value") // once, though both projects have it
}

func TestLinkedFile(t *testing.T) {
	e := newEditor(t, map[string]string{"shared/a.yaml": good, "policy/b.yaml": head + "name: b\n"})
	must(t, os.Symlink("../shared/a.yaml", e.path("policy/a.yaml")))
	e.edit("policy/b.yaml", head+"budgets:\n  b: {actions: [mail.send], per: all, limit: 1, window: P1D}\n")
	e.expect()
	e.set("shared/a.yaml", strings.Replace(good, "mail.send", "other", 1))
	e.await("policy/b.yaml:3:17 unused-pattern")
}

func TestRequestsDoNotWaitAndStaleWorkIsDropped(t *testing.T) {
	e := newEditor(t, shop)
	e.edit("policy/a.yaml", head+"name: a\n")
	release := e.holdCompiler("policy/a.yaml")
	e.history = nil
	for range 20 {
		e.set("policy/a.yaml", bad)
	}
	if got := e.labels(e.set("policy/a.yaml", head+"budgets: {b: {actions: [¦")); !slices.Contains(got, "orders.refund") {
		t.Errorf("%q", got)
	}
	e.set("policy/a.yaml", head+"name: a\n")
	e.sync()
	release()
	e.edit("policy/a.yaml", head+"name: b\n")
	for _, params := range e.history {
		if len(params.Diagnostics) > 0 {
			t.Errorf("an old text was reported: %+v", params)
		}
	}
}

func TestManyDiagnosticsAreCut(t *testing.T) {
	e := newEditor(t, nil)
	var text strings.Builder
	for i := range maxShown + 7 {
		fmt.Fprintf(&text, "  a%d: {decision: alow}\n", i)
	}
	e.edit("policy/a.yaml", head+"actions:\n"+text.String())
	if d := e.published["policy/a.yaml"].Diagnostics; len(d) != maxShown+1 || !strings.HasPrefix(fmt.Sprint(d[maxShown].Message), "7 more") {
		t.Errorf("there are %d", len(d))
	}
}

func TestBadMessagesAndPanicsAreReported(t *testing.T) {
	e := newEditor(t, nil)
	at := e.edit("policy/a.yaml", head+"act¦ions: {}\n")
	_, err := io.WriteString(e.raw, "Content-Length: 5\r\n\r\n{oops")
	must(t, err)
	for want, err := range map[error]error{
		jsonrpc2.ErrParse:          e.response(nil),
		jsonrpc2.ErrMethodNotFound: e.call("textDocument/rename", at, nil),
		jsonrpc2.ErrInvalidParams:  e.call("textDocument/hover", object{"position": "here"}, nil),
		jsonrpc2.ErrInvalidRequest: e.call("initialize", object{}, nil),
	} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	e.notify("$/cancelRequest", object{"id": 1})
	e.notify("textDocument/didOpen", object{"textDocument": 7})
	e.server.mu.Lock()
	e.server.documents[e.path("policy/a.yaml")].text = nil
	e.server.mu.Unlock()
	if err := e.call("textDocument/hover", at, nil); !errors.Is(err, jsonrpc2.ErrInternal) {
		t.Errorf("a panic gave %v", err)
	}
	e.notify("textDocument/didSave", at)
	for len(e.shown) < 3 {
		e.next()
	}
	for i, want := range []string{"cannot read textDocument/didOpen", "textDocument/hover failed", "compiling failed"} {
		if !strings.Contains(e.shown[i], want) {
			t.Errorf("got %s, want %s", e.shown[i], want)
		}
	}
	e.edit("policy/a.yaml", bad)
	e.expect("policy/a.yaml:3:25 invalid-value")
}

func TestBrokenStreamEndsWithAnError(t *testing.T) {
	for input, want := range map[string]error{"": nil, "hello\n": jsonrpc2.ErrInvalidHeader, "Content-Length: 9\r\n\r\n{": io.ErrUnexpectedEOF} {
		if err := Serve(strings.NewReader(input), io.Discard, Options{}); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", input, err, want)
		}
	}
}

func TestSpellingsOfOneURI(t *testing.T) {
	e := newEditor(t, nil)
	document := object{"uri": "file:///C:/my%20work/a.yaml", "version": 1, "languageId": "yaml", "text": "a: b"}
	e.notify("textDocument/didOpen", object{"textDocument": document})
	e.sync()
	e.server.mu.Lock()
	defer e.server.mu.Unlock()
	for spelling, want := range map[uri.URI]bool{"file:///c%3A/my%20work/a.yaml": true, "file:///C:/my%20work/a.yaml": true, "git:///C:/my%20work/a.yaml": false} {
		if got := e.server.document(spelling) != nil; got != want {
			t.Errorf("%s is open: %v", spelling, got)
		}
	}
}
