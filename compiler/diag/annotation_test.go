package diag_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// awkward has diagnostics whose text and file names mean something to SARIF or GitHub.
func awkward() []diag.Diagnostic {
	file := &diag.File{Name: "./a:b, 100%/é #1?.yaml", Text: "x: 1\r\n😀: value\r\nend\r\n"}
	note := diag.Note{Message: "see {1}", Span: diag.Span{File: file, End: 1}}
	return []diag.Diagnostic{
		{
			Code: fault.UnknownKey, Severity: diag.Error, Message: "{0} [here](https://example.com) 5%0A\r\n::error::\x1b\xff",
			Span: diag.Span{File: file, Start: 12, End: 17}, Notes: []diag.Note{note, note, {Message: "nowhere"}}, Help: "fix\nit",
		},
		{Code: fault.RulesUnchecked, Severity: diag.Notice, Message: "gave up"},
		{Code: fault.ExpiredGrant, Severity: diag.Warning, Message: "two lines", Span: diag.Span{File: file, End: 17}},
		{Code: fault.UnknownKey, Severity: diag.Error, Message: "no text", Span: diag.Span{File: &diag.File{Name: "new\nline"}}},
		{Code: fault.NoPolicy, Severity: diag.Error, Message: "no place"},
	}
}

// officialSchema compiles the OASIS schema, which go-sarif holds in an unexported constant.
func officialSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := jsonschema.CompileString("sarif.json", string(source[bytes.IndexByte(source, '`')+1:bytes.LastIndexByte(source, '`')]))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func sarifOf(t *testing.T, list []diag.Diagnostic) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := diag.WriteSARIF(&out, list, ".", "1.2.3"); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestSARIFIsValid(t *testing.T) {
	schema := officialSchema(t)
	validate := func(text []byte) error {
		var log any
		if err := json.Unmarshal(text, &log); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(log)
	}
	full, clean := sarifOf(t, awkward()), sarifOf(t, nil)
	if err := errors.Join(validate(full), validate(clean)); err != nil {
		t.Errorf("%v", err)
	}
	if !bytes.Contains(clean, []byte(`"results":[]`)) { // none at all would mean that the run failed
		t.Errorf("a clean run gives %s", clean)
	}
	if validate(bytes.Replace(full, []byte(`"warning"`), []byte(`"grave"`), 1)) == nil {
		t.Error("the schema accepts an unknown level")
	}
}

func TestSARIFStopsAtWhatGitHubAccepts(t *testing.T) {
	schema, span := officialSchema(t), diag.Span{File: &diag.File{Name: "a.yaml", Text: "x"}, End: 1}
	failure := diag.Diagnostic{Code: fault.UnknownKey, Severity: diag.Error, Span: span, Notes: slices.Repeat([]diag.Note{{Message: "here", Span: span}}, 2000)}
	for _, test := range []struct{ warnings, length, results int }{{4999, 1, 5000}, {30_000, 1, 5000}, {20, 1_000_000, 9}} {
		warning := diag.Diagnostic{Code: fault.ExpiredGrant, Severity: diag.Warning, Message: strings.Repeat("w", test.length)}
		text := sarifOf(t, append(slices.Repeat([]diag.Diagnostic{warning}, test.warnings), failure))
		log, err := sarif.FromBytes(text)
		var plain any
		if err := errors.Join(err, json.Unmarshal(text, &plain)); err != nil || schema.Validate(plain) != nil {
			t.Fatal(err, schema.Validate(plain))
		}
		results, left := log.Runs[0].Results, test.warnings+1-test.results
		if len(results) != test.results || results[0].Level != "error" || len(results[0].RelatedLocations) != 99 {
			t.Errorf("%+v: %d results, the first a %s with %d notes", test, len(results), results[0].Level, len(results[0].RelatedLocations))
		}
		if bytes.Contains(text, fmt.Appendf(nil, `"%d more diagnostics`, left)) != (left > 0) {
			t.Errorf("%+v: the count of what is left out is wrong", test)
		}
	}
}

func TestSARIFAsAnotherLibraryReadsIt(t *testing.T) {
	log, err := sarif.FromBytes(sarifOf(t, awkward()))
	if err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	var got strings.Builder
	show := func(l *sarif.Location) {
		r := l.PhysicalLocation.Region
		fmt.Fprintf(&got, "%s %d:%d-%d:%d\n", *l.PhysicalLocation.ArtifactLocation.URI, *r.StartLine, *r.StartColumn, *r.EndLine, *r.EndColumn)
	}
	fmt.Fprintln(&got, *run.Tool.Driver.Version, *run.ColumnKind, len(run.Tool.Driver.Rules))
	for _, result := range run.Results {
		fmt.Fprintln(&got, result.Level, *result.RuleID, *run.Tool.Driver.Rules[result.RuleIndex].ID, *result.Message.Text)
		for _, l := range result.Locations {
			show(l)
		}
		for _, l := range result.RelatedLocations {
			fmt.Fprintf(&got, "%d %s ", l.ID, *l.Message.Text)
			show(l)
		}
	}
	want := `1.2.3 unicodeCodePoints 4
error unknown-key unknown-key {{0}} [here] (https://example.com) 5%0A\r\n::error::\x1b\xff
note: see {{1}} at a:b, 100%/é #1?.yaml:1:1
note: see {{1}} at a:b, 100%/é #1?.yaml:1:1
note: nowhere
help: fix\nit
./a:b,%20100%25/%C3%A9%20%231%3F.yaml 2:4-2:9
1 see {{1}} ./a:b,%20100%25/%C3%A9%20%231%3F.yaml 1:1-1:2
2 see {{1}} ./a:b,%20100%25/%C3%A9%20%231%3F.yaml 1:1-1:2
error unknown-key unknown-key no text
new%0Aline 1:1-1:1
error no-policy no-policy no place
warning expired-grant expired-grant two lines
./a:b,%20100%25/%C3%A9%20%231%3F.yaml 1:1-2:9
note rules-unchecked rules-unchecked gave up
`
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &got, want)
	}
}

func TestGitHubAnnotations(t *testing.T) {
	var got strings.Builder
	if err := diag.WriteGitHub(&got, awkward(), ".."); err != nil {
		t.Fatal(err)
	}
	const file, note = "file=diag/a%3Ab%2C 100%25/é #1?.yaml", "%0Anote: see {1} at diag/a:b, 100%25/é #1?.yaml:1:1"
	want := "::error " + file + `,line=2,endLine=2,col=4,endColumn=8,title=unknown-key::{0} [here](https://example.com) 5%250A\r\n::error::\x1b\xff` +
		note + note + `%0Anote: nowhere%0Ahelp: fix\nit
::notice title=rules-unchecked::gave up
::warning ` + file + `,line=1,endLine=2,title=expired-grant::two lines
::error file=diag/new\nline,line=1,endLine=1,col=1,endColumn=1,title=unknown-key::no text
::error title=no-policy::no place
`
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &got, want)
	}
}
