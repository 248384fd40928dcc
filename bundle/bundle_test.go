package bundle_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/compiler"
)

const everySection = `
schema: ctrlc.policy/v1
environment: lab
targets: ["order:*", "till:**"]
actions:
  mail: {decision: approve, approvers: ["lead-*"]}
  pay.out:
    resource: "order:{order}"
    effect: "pay:{resource}"
    rules:
      - {environments: [lab, live], when: {cents_lte: 9007199254740993, kind_in: [a, b]}, decision: allow}
  pay.read:
    arguments: {type: object, properties: {page: {type: integer, default: 1}, query: {type: string, pattern: "^q"}}}
    rules: [{when: {page_lt: 3}, decision: allow}]
authority:
  grants:
    - {id: lead, subject: {agent: lead}, actions: ["pay.*"], resources: ["order:*"], constraints: {cents_lte: 900}, environments: [lab], expires_at: 2031-01-01T00:00:00Z, delegable: true}
    - {id: tier, within: lead, subject: {user: "u*"}, actions: [pay.out], resources: ["order:EU-*"], constraints: {cents_lte: 50}, environments: [lab], expires_at: 2030-01-01T00:00:00Z}
tasks:
  close:
    ttl: PT1H
    agents: ["*"]
    ceiling: {pay: {actions: [pay.out], bind: [order]}, send: {actions: [mail]}}
    events: {paid: {after: {actions: [pay.out]}, remove: [send]}}
    initial: open
    states: {open: {allow: [pay, send]}, shut: {allow: [pay]}}
    transitions: [{from: open, on: paid, to: shut}]
invariants:
  safe: {actions: [mail], require: {path_under: /srv}}
budgets:
  spend: {actions: [pay.out], sum: cents, per: agent, limit: 100, alert: 90, window: P1D}
`

func build(t testing.TB) []byte {
	t.Helper()
	result := compiler.Compile([]compiler.Source{{Path: "policy.yaml", Data: []byte(everySection)}}, compiler.Options{})
	for _, d := range result.Diagnostics {
		if result.Bundle == nil {
			t.Fatalf("%s: %s", d.Code, d.Message)
		}
	}
	return result.Data
}

func programOf(data []byte) string { return strings.Split(string(data), "\n")[1] }

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

// seal gives a program a header with the right digest.
func seal(program string) []byte {
	return fmt.Appendf(nil, `{"schema":"ctrlc.bundle/v1","digest":"%s"}`+"\n%s\n", digest(program+"\n"), program)
}

func expectRefusal(t *testing.T, data []byte, trust bundle.Trust, kind error, cause string) {
	t.Helper()
	if b, err := bundle.Read(data, trust); b != nil || !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q for %q", err, kind, cause)
	}
}

func TestFormat(t *testing.T) {
	data := build(t)
	program := programOf(data)
	if !bytes.Equal(data, seal(program)) {
		t.Errorf("this is not a header and a program with its digest:\n%s", data)
	}
	canonical := jsontext.Value(program)
	if err := canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil || string(canonical) != program {
		t.Errorf("the program is not canonical (%v):\n%s", err, program)
	}
	b, err := bundle.Read(data, bundle.Trust{})
	if err != nil {
		t.Fatal(err)
	}
	clear(data)
	if b.Digest() != digest(program+"\n") || !bytes.Equal(bundle.Encode(b.Program()), seal(program)) {
		t.Error("the bundle is not what was read")
	}
}

func TestPinnedDigest(t *testing.T) {
	data := build(t)
	pin := digest(programOf(data) + "\n")
	if _, err := bundle.Read(data, bundle.Trust{Digest: pin}); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []string{digest(""), pin[:20], pin[len("sha256:"):], pin + "0", " "} {
		expectRefusal(t, data, bundle.Trust{Digest: wrong}, bundle.ErrUntrusted, "pinned")
	}
	expectRefusal(t, seal(strings.Replace(programOf(data), "approve\"", "allow\"", 1)), bundle.Trust{Digest: pin}, bundle.ErrUntrusted, "pinned")
	expectRefusal(t, bytes.Replace(data, []byte("approve\""), []byte("allow\""), 1), bundle.Trust{Digest: pin}, bundle.ErrCorrupt, "the header says")
}

func TestDamagedFile(t *testing.T) {
	data := string(build(t))
	edit := func(old, replacement string) string { return strings.Replace(data, old, replacement, 1) }
	for _, c := range []struct {
		data  string
		kind  error
		cause string
	}{
		{"", bundle.ErrMalformed, "not a bundle header"},
		{everySection, bundle.ErrMalformed, "not a bundle header"},
		{"\n" + data, bundle.ErrMalformed, "not a bundle header"},
		{"\uFEFF" + data, bundle.ErrMalformed, "byte order mark"},
		{edit("bundle/v1", "bundle/v2"), bundle.ErrMalformed, `"ctrlc.bundle/v2"`},
		{edit(`"schema":"ctrlc.bundle/v1",`, ``), bundle.ErrMalformed, "the schema is"},
		{edit(`{"schema"`, `{"signed":true,"schema"`), bundle.ErrMalformed, `unknown field "signed"`},
		{edit(`{"schema"`, `{"digest":"x","schema"`), bundle.ErrMalformed, "repeated"},
		{`{"schema":"ctrlc.bundle/v1"}` + "\n", bundle.ErrMalformed, `"digest" is missing`},
		{strings.ReplaceAll(data, "\n", "\r\n"), bundle.ErrCorrupt, "CRLF"},
		{data[:len(data)-1], bundle.ErrCorrupt, "cut short"},
		{strings.Split(data, "\n")[0], bundle.ErrCorrupt, "cut short"},
		{data + "\n", bundle.ErrCorrupt, "more than two lines"},
		{data + data, bundle.ErrCorrupt, "more than two lines"},
	} {
		expectRefusal(t, []byte(c.data), bundle.Trust{}, c.kind, c.cause)
	}
	huge := make([]byte, bundle.MaxSize+1)
	huge[0] = '\n'
	expectRefusal(t, huge, bundle.Trust{}, bundle.ErrMalformed, "larger than 256 MiB")
	expectRefusal(t, huge[:bundle.MaxSize], bundle.Trust{}, bundle.ErrMalformed, "not a bundle header")
}

func TestDenseFilesAreRefusedBeforeTheyAreParsed(t *testing.T) {
	data := string(build(t))
	padded := func(header int) []byte { return []byte(strings.Repeat(" ", header-strings.Index(data, "\n")) + data) }
	if _, err := bundle.Read(padded(1<<20), bundle.Trust{}); err != nil {
		t.Error(err)
	}
	expectRefusal(t, padded(1<<20+1), bundle.Trust{}, bundle.ErrTooLarge, "the first line")
	marks := strings.Repeat(",{", 10_000_000)
	expectRefusal(t, seal(marks), bundle.Trust{}, bundle.ErrMalformed, "program: ")
	expectRefusal(t, seal(marks+","), bundle.Trust{}, bundle.ErrTooLarge, "commas and opening braces")
}
