package compiler_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang/fault"
)

// skipIfShort is for tests whose sources have to be very large or very many.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("compiles large sources")
	}
}

// numbered joins n copies of format, each with its own number for every "#".
func numbered(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func TestLimits(t *testing.T) {
	skipIfShort(t)
	nested := func(levels int, inner string) string {
		return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
	}
	// The operand starts inside six levels.
	operand := func(text string) string {
		return `{"schema":"ctrlc.policy/v1","actions":{"a":{"rules":[{"when":{"x_eq":` + text + `},"decision":"allow"}]}}}`
	}
	padded := func(size int) string { return operand("1") + strings.Repeat(" ", size-len(operand("1"))) }
	indented := func(levels int) string {
		return policyHead + "actions:\n a:\n  rules:\n  - decision: allow\n    when:\n     x_eq:\n      " + strings.Repeat("- ", levels) + "1"
	}
	doubled := func(leaf string, times int) string {
		text := "[&a0 " + leaf
		for i := range times {
			text += fmt.Sprintf(", &a%d [*a%d, *a%d]", i+1, i, i)
		}
		return operand(text + "]")
	}
	events := func(n int, states string) string {
		return policyHead + "actions: {a: {decision: allow}}\ntasks: {t: {ttl: PT1H, agents: [a], ceiling: {c: {actions: [a]}}, events: {" +
			numbered(n, "e#: {labels: [x], acks: [proxy]}", ", ") + "}" + states + "}}"
	}
	const written = ", initial: s, states: {s: {allow: [c]}}"
	for _, c := range []struct{ name, within, past string }{
		{"size.json", padded(64 << 20), padded(64<<20 + 1)},
		{"depth.json", operand(nested(58, "")), operand(nested(59, ""))},
		{"depth.yaml", operand(nested(58, "")), operand(nested(59, ""))},
		{"block-depth.yaml", indented(58), indented(59)},
		{"far-too-deep.json", operand("1"), operand(nested(1e6, ""))},
		{"far-too-deep.yaml", operand("1"), operand(nested(1e6, ""))},
		{"alias-depth.yaml", operand("[&a " + nested(30, "") + ", " + nested(27, "*a") + "]"), operand("[&a " + nested(30, "") + ", " + nested(28, "*a") + "]")},
		{"alias-nodes.yaml", doubled("1", 10), doubled("1", 22)},
		{"alias-bytes.yaml", doubled(strings.Repeat("x", 1<<16), 2), doubled(strings.Repeat("x", 1<<16), 12)},
		{"derived-events.yaml", events(64, ""), events(65, "")},
		{"events.yaml", events(64, written), events(65, written)},
	} {
		t.Run(c.name, func(t *testing.T) {
			if result := compileText(c.name, c.within); result.Bundle == nil {
				t.Errorf("within the limit:\n%s", rendered(t, result))
			}
			result := compileText(c.name, c.past)
			if d := result.Diagnostics; len(d) != 1 || d[0].Code != "limit-exceeded" || strings.Contains(d[0].Message, "bundle") {
				t.Errorf("past the limit:\n%s", rendered(t, result))
			}
		})
	}
}

// Each of these is within the size of a file, and would take gigabytes to parse.
func TestDenseSourcesAreRefusedUnparsed(t *testing.T) {
	skipIfShort(t)
	ones := func(n int) string { return "[" + strings.Repeat("1,", n-1) + "1]" }
	file := func(path, text string) compiler.Source { return compiler.Source{Path: path, Data: []byte(text)} }
	onDisk := filepath.Join(t.TempDir(), "c.json")
	if err := os.WriteFile(onDisk, []byte(ones(9_999_999)), 0o600); err != nil {
		t.Fatal(err)
	}
	for place, sources := range map[string][]compiler.Source{
		"a.yaml:2:10: error[limit-exceeded]: what starts":      {operandFile("a", ones(1_000_000))},
		"a.yaml:1:4: error[limit-exceeded]: what starts":       {file("a.yaml", "a: "+strings.Repeat("'' ", 2_000_001))},
		"a.json:1:20000000: error[limit-exceeded]: by here":    {file("a.json", ones(10_000_000))},
		"b.json:1:7999998: error[limit-exceeded]: by here the": {file("a.json", ones(6_000_000)), file("b.json", ones(6_000_000))},
		"c.json:1:19999980: error[limit-exceeded]: by here":    {yamlFile("p", fmt.Sprintf("tools: [{prefix: p, file: %q}]", onDisk))},
	} {
		if result := compileWithin(t, 150, sources...); len(result.Diagnostics) != 1 || !strings.Contains(rendered(t, result), place) {
			t.Errorf("want %s, got:\n%.1000s", place, rendered(t, result))
		}
	}
	commas := strings.Repeat("1,", 1_100_000)
	if result := compileWithin(t, 150, operandFile("a", "['"+commas+"', # "+commas+"\n 1]")); result.Bundle == nil {
		t.Errorf("strings and comments hold no values:\n%.1000s", rendered(t, result))
	}
}

// Files past the limit are not even read, so it has to count bytes as they are saved.
func TestSizeOfAllSources(t *testing.T) {
	skipIfShort(t)
	const bom = "\uFEFF"
	comment := []byte(bom + "#" + strings.Repeat("x", 64<<20-len(bom)-1))
	sources := []compiler.Source{{Path: "e.yaml", Data: []byte("#")}}
	for _, path := range []string{"a.yaml", "b.yaml", "c.yaml", "d.yaml"} {
		sources = append(sources, compiler.Source{Path: path, Data: comment})
	}
	if d := compiler.Compile(sources, compiler.Options{}).Diagnostics; len(d) != 1 || d[0].Code != "limit-exceeded" || d[0].Span.FileName() != "e.yaml" {
		t.Errorf("got %d diagnostics", len(d))
	}
}

func TestTooManyTests(t *testing.T) {
	skipIfShort(t)
	result := compileText("p.yaml", policyHead+"actions:\n a: &a {rules: [{decision: allow, when: {"+numbered(1000, "k#_eq: 1", ",")+"}}]}\n"+numbered(2000, " a#: *a", "\n"))
	if d := result.Diagnostics; len(d) != 1 || d[0].Code != "limit-exceeded" || !strings.Contains(d[0].Message, "two million tests") {
		t.Errorf("got %d diagnostics", len(d))
	}
}

func TestErrorsStop(t *testing.T) {
	skipIfShort(t)
	for errors, last := range map[int]fault.Code{500_000: fault.EmptyValue, 600_000: fault.LimitExceeded} {
		result := compileText("p.json", `{"schema":"ctrlc.policy/v1","targets":[`+strings.Repeat(`"",`, errors)+`"r"]}`)
		if d := result.Diagnostics; result.Bundle != nil || len(d) != min(errors, 500_001) || d[len(d)-1].Code != last {
			t.Errorf("%d errors give %d diagnostics", errors, len(d))
		}
	}
}

func TestRanges(t *testing.T) {
	const action = "actions: {a: {decision: allow}}\n"
	const (
		window  = action + "budgets: {b: {actions: [a], per: all, limit: 1, window: %s}}"
		expiry  = action + "authority: {grants: [{id: g, subject: {agent: a}, actions: [a], expires_at: '%s'}]}"
		integer = "actions: {a: {rules: [{when: {n_eq: %s}, decision: allow}]}}"
	)
	for _, c := range [][3]string{
		{window, "PT1S", "PT0S"}, {window, "P36525D", "P36525DT1S"},
		{expiry, "1970-01-01T00:00:00Z", "1969-12-31T23:59:59Z"}, {expiry, "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-00:01"},
		{integer, "9223372036854775807", "9223372036854775808"}, {integer, "-9223372036854775808", "-9223372036854775809"},
	} {
		if result := compileText("p.yaml", policyHead+fmt.Sprintf(c[0], c[1])); result.Bundle == nil {
			t.Errorf("%s:\n%s", c[1], rendered(t, result))
		}
		if result := compileText("p.yaml", policyHead+fmt.Sprintf(c[0], c[2])); len(result.Diagnostics) != 1 || result.Diagnostics[0].Code != "invalid-value" {
			t.Errorf("%s:\n%s", c[2], rendered(t, result))
		}
	}
}

// shapes are policies that grow in one direction. Those named "bad" have n faults.
var shapes = map[string]func(n int) string{
	"actions.yaml": func(n int) string { return policyHead + "actions:\n" + numbered(n, "  a.n#: {decision: allow}", "\n") },
	"rules.yaml": func(n int) string {
		return policyHead + "actions:\n a:\n  rules:\n" + numbered(n, "  - {when: {n_eq: #}, decision: allow}", "\n")
	},
	"grants.yaml": func(n int) string {
		return policyHead + "actions: {a: {decision: allow}}\nauthority:\n grants:\n" + numbered(n, " - {id: g#, subject: {agent: a}, actions: [a]}", "\n")
	},
	"bad-keys.yaml": func(n int) string { return policyHead + "actions:\n" + numbered(n, "  a.n#: {verdict: allow}", "\n") },
	"bad-one-line.json": func(n int) string {
		return `{"schema":"ctrlc.policy/v1","actions":{` + numbered(n, `"é.n#":{"decision":"alow"}`, ",") + "}}"
	},
	"bad-one-line.yaml": func(n int) string { return policyHead + "targets: [" + numbered(n, `"é#?"`, ",") + "]" },
	"bad-operands.yaml": func(n int) string {
		return policyHead + "actions: {a: {rules: [{decision: deny, when: {n_in: [" + numbered(n, "0#", ",\n ") + "]}}]}}"
	},
	"bad-tests.yaml": func(n int) string {
		return policyHead + "actions: {a: {rules: [{decision: deny, when: {" + numbered(n, "n#_eq: 0.5", ",\n ") + "}}]}}"
	},
	"bad-arguments.yaml": func(n int) string {
		return policyHead + "actions:\n a:\n  arguments: {properties: {" + numbered(n, "k#: {}", ",") + "}}\n  rules:\n" +
			numbered(n, "  - {when: {j#_eq: 1}, decision: allow}", "\n")
	},
	"targets.yaml": func(n int) string { return numbered(n, policyHead+"targets: ['r:#']", "\n---\n") },
	"templates.yaml": func(n int) string {
		return policyHead + "targets: [" + numbered(n, "'r#:a*'", ",") + "]\nactions:\n" + numbered(n, "  a.n#: {resource: 'r#:{id}', decision: allow}", "\n")
	},
	"one-template.yaml": func(n int) string {
		return policyHead + "actions: {a: {resource: 'r:{id}', decision: allow}}\ntargets: [" + numbered(n, "'r:#'", ",") + "]"
	},
	"capabilities.yaml": func(n int) string {
		return policyHead + "actions: {a: {decision: allow}}\ntasks: {t: {ttl: PT1H, agents: [a], ceiling: {" +
			numbered(n, "c#: {actions: [a], when: {k_eq: #}}", ",\n ") + "}, events: {e: {labels: [x], remove: [" + numbered(n/2, "c#", ",") + "]}}}}"
	},
	"bad-names.yaml": func(n int) string {
		return policyHead + "actions:\n" + numbered(n, "  a.n#: {decision: allow}", "\n") +
			"\ninvariants:\n" + numbered(n, "  i#: {actions: [b.n#], analyzer: x}", "\n")
	},
}

func checkShape(tb testing.TB, name, text string, n int) {
	tb.Helper()
	result := compileText(name, text)
	if !strings.HasPrefix(name, "bad") {
		n = 0
	}
	if err := diag.WriteText(io.Discard, result.Diagnostics, diag.Plain); err != nil || diag.Count(result.Diagnostics, diag.Error) != n {
		tb.Fatalf("%s: %d errors, want %d (%v)", name, diag.Count(result.Diagnostics, diag.Error), n, err)
	}
}

func TestSchemasAreLeftUnreadOnceTwentyHavePassedTheLimit(t *testing.T) {
	unions := numbered(20, "{anyOf: [{required: [a#]}, {required: [b#]}]}", ", ")
	text := policyHead + "actions:\n" + numbered(60, " t#: {rules: [{when: args.n > 1, decision: allow}], arguments: {maxProperties: 1#, properties: {x: {allOf: [UNIONS]}}}}", "\n")
	found := compiler.Compile([]compiler.Source{{Path: "p.yaml", Data: []byte(strings.ReplaceAll(text, "UNIONS", unions))}}, compiler.Options{})
	for _, d := range found.Diagnostics {
		if d.Code != fault.LimitExceeded {
			t.Errorf("got %+v", d)
		}
	}
	if found.Bundle != nil || len(found.Diagnostics) != 20 {
		t.Errorf("got %d errors", len(found.Diagnostics))
	}
}

func TestMemoryGrowsWithTheInput(t *testing.T) {
	skipIfShort(t)
	for name, shape := range shapes {
		allocated := func(n int) float64 {
			text := shape(n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			checkShape(t, name, text, n)
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if growth := allocated(5000) / allocated(500); growth > 20 {
			t.Errorf("%s: ten times the input takes %.0f times the memory", name, growth)
		}
	}
}

func BenchmarkShapes(b *testing.B) {
	for name, shape := range shapes {
		for _, n := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				text := shape(n)
				for b.Loop() {
					checkShape(b, name, text, n)
				}
			})
		}
	}
}
