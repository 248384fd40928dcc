package schema_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
	"golang.org/x/tools/txtar"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

const everything = "testdata/everything"

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// sample is a document that ctrlc accepted or wrote.
type sample struct {
	format, origin string
	data           any
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parseJSON(text []byte) (data any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	err := d.Decode(&data)
	return must(data, err)
}

// parseYAML returns each document as an editor sees it, for which a time is a string.
func parseYAML(text []byte) (documents []any) {
	var untime func(*yaml.Node)
	untime = func(n *yaml.Node) {
		if n.Tag == "!!timestamp" {
			n.Tag = "!!str"
		}
		for _, child := range n.Content {
			untime(child)
		}
	}
	// The library reads YAML 1.2, but not the line that says so.
	for d := yaml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("%YAML 1.2\n")))); ; {
		var root yaml.Node
		var data any
		err := d.Decode(&root)
		if errors.Is(err, io.EOF) {
			return documents
		}
		untime(must(&root, err))
		if err := root.Decode(&data); must(data, err) != nil {
			documents = append(documents, parseJSON(must(json.Marshal(data))))
		}
	}
}

// formatOf returns "" for a document that is not a source, such as a tool catalog.
func formatOf(document any) string {
	fields, _ := document.(map[string]any)
	switch name, _ := fields["schema"].(string); {
	case name == "ctrlrun.policy/v1" || name == "ctrlrun.policy/v2":
		return "ctrlrun-" + filepath.Base(name)
	case strings.HasPrefix(name, "ctrlrun."):
		return "ctrlrun-v3"
	default:
		return strings.TrimSuffix(strings.TrimPrefix(name, "ctrlc."), "/v1")
	}
}

func linesOf(data []byte) [][]byte { return slices.Collect(bytes.Lines(data)) }

// realSamples runs the examples, the starter and the compiler's own valid cases.
func realSamples(t *testing.T) (all []sample) {
	t.Helper()
	for _, dir := range append(must(filepath.Glob("../examples/*")), "../cmd/ctrlc/internal/scaffold/starter", everything) {
		if !must(os.Stat(dir)).IsDir() || filepath.Base(dir) == "rejected" {
			continue
		}
		result := must(compiler.CompilePaths([]string{dir}, compiler.Options{}))
		if result.Bundle == nil {
			t.Fatalf("%s does not compile: %v", dir, result.Diagnostics)
		}
		var sources []compiler.Source
		for _, path := range result.Files {
			sources = append(sources, compiler.Source{Path: path, Data: must(os.ReadFile(path))})
		}
		all = append(all, policySamples(dir, sources, result)...)
		for _, path := range must(filepath.Glob(dir + "/*.jsonl")) {
			if strings.HasSuffix(path, ".trace.jsonl") {
				all = append(all, traceSamples(path)...)
			} else {
				all = append(all, requestSamples(path, result.Bundle)...)
			}
		}
	}
	for _, path := range must(filepath.Glob("../compiler/testdata/cases/*.txtar")) {
		policies := map[string][]compiler.Source{}
		for _, f := range must(txtar.ParseFile(path)).Files {
			name, _, _ := strings.Cut(f.Name, "/")
			policies[name] = append(policies[name], compiler.Source{Path: f.Name, Data: f.Data})
		}
		for name, sources := range policies {
			if result := compiler.Compile(sources, compiler.Options{}); result.Bundle != nil {
				all = append(all, policySamples(path+"/"+name, sources, result)...)
			}
		}
	}
	return append(all, gateSamples(t)...)
}

func policySamples(origin string, sources []compiler.Source, result *compiler.Result) (all []sample) {
	for _, s := range sources {
		if strings.EqualFold(filepath.Ext(s.Path), ".cue") {
			continue
		}
		for _, document := range parseYAML(s.Data) {
			if format := formatOf(document); format != "" {
				all = append(all, sample{format, origin + ": " + s.Path, document})
			}
		}
	}
	plain := linesOf(result.Data)
	all = append(all,
		sample{"bundle-header", origin, parseJSON(plain[0])},
		sample{"bundle-header", origin, parseJSON(linesOf(signed(result.Data))[0])},
		sample{"bundle-program", origin, parseJSON(plain[1])})

	ev := must(runtime.New(result.Bundle))
	for _, task := range result.Bundle.Program().Tasks {
		for i, s := range task.Template.States {
			state := must(ev.TaskState(runtime.Task{
				Graph: "g", Template: task.Template.Name, TemplateDigest: task.Digest, State: s.Name, StateVersion: int64(i),
			}))
			all = append(all, sample{"task-state", origin, parseJSON(must(json.Marshal(state)))})
		}
	}
	return all
}

func signed(file []byte) []byte {
	return must(bundle.Sign(file, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), 1))
}

// traceSamples returns each line as it is written, and as ctrlc writes it again.
func traceSamples(path string) (all []sample) {
	for _, text := range linesOf(must(os.ReadFile(path))) {
		line := must(trace.NewReader(bytes.NewReader(text), path).Read())
		all = append(all, sample{"trace", path, parseJSON(text)}, sample{"trace", path, parseJSON(line.AppendJSON(nil))})
	}
	return all
}

func requestSamples(path string, b *bundle.Bundle) (all []sample) {
	ev := must(runtime.New(b))
	for _, line := range linesOf(must(os.ReadFile(path))) {
		request := parseJSON(line).(map[string]any)
		if context, ok := request["context"]; ok {
			all = append(all, sample{"context", path, context})
		}
		delete(request, "context")
		all = append(all, sample{"request-line", path, parseJSON(line)}, sample{"request", path, request})
		for _, asked := range [][]byte{line, line[:len(line)/2]} {
			all = append(all, sample{"decision", path, parseJSON(must(json.Marshal(ev.DecideLine(asked, now))))})
		}
	}
	return all
}
