package argtype_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

const policy = `
schema: ctrlc.policy/v1
actions:
  order:
    arguments:
      required: [id]
      properties:
        id: {type: string, pattern: "^o-", maxLength: 5}
        count: {type: integer, minimum: 1, default: 1}
        rate: {type: number, default: 0.25}
        free: {}
        mixed: {anyOf: [{}, {type: number}]}
        weights: {type: array, items: {type: number}}
        lines:
          type: array
          default: [{}]
          items: {properties: {gift: {type: boolean, default: false}}}
    rules:
      - {when: has(args.free) && args.free < 1, decision: approve}
      - {when: has(args.mixed) && args.mixed < 0.75, decision: approve}
      - {when: "has(args.weights) && args.weights.exists(w, w > 0.5)", decision: deny}
      - {when: "args.count == 1 && args.rate < 0.5 && args.lines.all(l, l.gift == false)", decision: allow}
  pay:
    decision: allow
    arguments:
      required: [kind]
      oneOf:
        - properties: {kind: {const: bank}, iban: {type: string}}
        - properties: {kind: {const: card}, last4: {type: string}}
`

func load(tb testing.TB) (*bundle.Bundle, *runtime.Evaluator) {
	tb.Helper()
	result := compiler.Compile([]compiler.Source{{Path: "policy.yaml", Data: []byte(policy)}}, compiler.Options{})
	if result.Bundle == nil {
		tb.Fatal(result.Diagnostics)
	}
	ev, err := runtime.New(result.Bundle)
	if err != nil {
		tb.Fatal(err)
	}
	return result.Bundle, ev
}

func parse(tb testing.TB, text string) value.Value {
	tb.Helper()
	v, err := value.Parse([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return v
}

func request(tb testing.TB, action, arguments string) runtime.Request {
	tb.Helper()
	return runtime.Request{Action: action, Arguments: parse(tb, arguments).Interface().(map[string]any)}
}

var now = runtime.Context{Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}

func TestTypedDecisions(t *testing.T) {
	_, ev := load(t)
	for _, c := range []struct{ action, arguments, want string }{
		{"order", `{"id":"o-1"}`, "allow rule[3]"}, // on defaults alone, one inside another
		{"order", `{"id":"o-é😀1","count":1.0,"rate":0.4,"lines":[{},{}]}`, "allow rule[3]"},
		{"order", `{"id":"o-1","count":2}`, "deny no_matching_rule"},
		{"order", `{"id":"o-1","lines":[{},{"gift":true}]}`, "deny no_matching_rule"},

		// A fraction is a number only where it is declared one. Elsewhere it is unknown.
		{"order", `{"id":"o-1","free":2}`, "allow rule[3]"},
		{"order", `{"id":"o-1","free":2.5}`, "approve rule[0]"},
		{"order", `{"id":"o-1","mixed":2.5}`, "allow rule[3]"},
		{"order", `{"id":"o-1","weights":[0.25]}`, "allow rule[3]"},
		{"order", `{"id":"o-1","weights":[0.75]}`, "deny rule[2]"},

		{"order", `{}`, "deny invalid_arguments id"},
		{"order", `{"id":"x"}`, "deny invalid_arguments id"},
		{"order", `{"id":"o-1234"}`, "deny invalid_arguments id"},
		{"order", `{"id":"o-1","count":null}`, "deny invalid_arguments count"},
		{"order", `{"id":"o-1","count":1.5}`, "deny invalid_arguments count"},
		{"order", `{"id":"o-1","lines":[{"wrap":true}]}`, "deny invalid_arguments lines"},
		{"order", `{"zone":1,"count":0,"rate":"1"}`, "deny invalid_arguments count"},
		{"pay", `{"kind":"card","last4":"1234"}`, "allow decision"},
		{"pay", `{"kind":"card","last4":1234}`, "deny invalid_arguments"}, // a union has no one member to blame
		{"pay", `{"kind":"cash"}`, "deny invalid_arguments"},
	} {
		d := ev.Decide(request(t, c.action, c.arguments), now)
		if got := strings.TrimSpace(fmt.Sprint(d.Verdict, " ", d.Reason, " ", d.Argument)); got != c.want {
			t.Errorf("%s: %s, want %s", c.arguments, got, c.want)
		}
	}
}

func TestDefaultsAreCopied(t *testing.T) {
	b, ev := load(t)
	order := b.Program().Action("order").Arguments
	for range 2 {
		filled, _, _ := order.Admit(parse(t, `{"id":"o-1"}`), new(value.Arena))
		if want := `{"count":1,"id":"o-1","lines":[{"gift":false}],"rate":0.25}`; filled.String() != want {
			t.Errorf("filled in: %s", filled)
		}
		if fallback := order.Property("lines").Default; fallback.String() != "[{}]" {
			t.Errorf("the default became %s", fallback)
		}
		filled.Get("lines").Items()[0] = value.OfNull()
	}
	req := request(t, "order", `{"id":"o-1","lines":[{}]}`)
	if ev.Decide(req, now); fmt.Sprint(req.Arguments) != "map[id:o-1 lines:[map[]]]" {
		t.Errorf("the caller's arguments became %v", req.Arguments)
	}
}

func TestTypedDecideDoesNotAllocate(t *testing.T) {
	_, ev := load(t)
	for _, req := range []runtime.Request{
		request(t, "order", `{"id":"o-1","weights":[0.25]}`), request(t, "order", `{"id":1}`),
		request(t, "pay", `{"kind":"card"}`), request(t, "pay", `{"kind":"cash"}`),
	} {
		// The least of several runs, since the race detector empties pools at random.
		least := 1.0
		for range 20 {
			least = min(least, testing.AllocsPerRun(1, func() { ev.Decide(req, now) }))
		}
		if least > 0 {
			t.Errorf("%v allocates", req)
		}
	}
}

func BenchmarkTypedDecide(b *testing.B) {
	_, ev := load(b)
	req := request(b, "order", `{"id":"o-1","weights":[0.25]}`)
	b.ReportAllocs()
	for b.Loop() {
		ev.Decide(req, now)
	}
}

func TestLoaderRefusesMalformedTypes(t *testing.T) {
	read := func(member string) error {
		line := `{"actions":[{"arguments":{"properties":[{"name":"x","schema":` + member + `}]},"name":"a",` +
			`"rules":[{"decision":"allow","when":{"arg":"x","op":"eq","value":1}}]}],"mode":"enforce"}` + "\n"
		_, err := bundle.Read(fmt.Appendf(nil, `{"schema":"ctrlc.bundle/v1","digest":"sha256:%x"}`+"\n%s", sha256.Sum256([]byte(line)), line), bundle.Trust{})
		return err
	}
	nested := func(n int) string { return strings.Repeat(`{"items":`, n) + "{}" + strings.Repeat("}", n) }
	for _, sound := range []string{`{"enum":[1,2],"type":"integer"}`, nested(62)} {
		if err := read(sound); err != nil {
			t.Fatal(err)
		}
	}
	for member, code := range map[string]string{
		`{"any_of":[]}`:                    "invalid-value",
		`{"any_of":[{}],"type":"integer"}`: "invalid-value",
		`{"enum":[2,1]}`:                   "invalid-value",
		`{"enum":1}`:                       "invalid-value",
		`{"minimum":"1"}`:                  "invalid-value",
		`{"max_items":-1}`:                 "invalid-value",
		`{"closed":true,"others":{}}`:      "invalid-value",
		`{"properties":[{"name":"b","schema":{}},{"name":"a","schema":{}}]}`:   "invalid-value",
		`{"properties":[{"default":1,"name":"a","schema":{"type":"string"}}]}`: "type-mismatch",
		`{"type":"string"}`: "type-mismatch",
		nested(63):          "limit-exceeded",
	} {
		if err := read(member); !errors.Is(err, bundle.ErrUnsound) || !strings.Contains(err.Error(), code) {
			t.Errorf("%s: %v, want %s", member, err, code)
		}
	}
	for _, member := range []string{`{"type":"float"}`, `{"format":"uri"}`, `{"pattern":"("}`, `null`} {
		if err := read(member); !errors.Is(err, bundle.ErrMalformed) {
			t.Errorf("%s: %v", member, err)
		}
	}
}

func TestPropertyIsFoundAmongAnyNumber(t *testing.T) {
	var object argtype.Type
	for last := 'a'; last <= 'z'; last++ {
		object.Properties = append(object.Properties, argtype.Property{Name: string(last)})
		for c := 'a' - 1; c <= 'z'; c++ {
			if p := object.Property(string(c)); (p != nil) != ('a' <= c && c <= last) || p != nil && p.Name != string(c) {
				t.Fatalf("%c among a to %c: %v", c, last, p)
			}
		}
	}
}

func TestLengthsCountCharacters(t *testing.T) {
	text := argtype.Type{Kind: argtype.String, MinLength: 2, MaxLength: new(int64(3))}
	for _, character := range []string{"a", "é", "語", "😀"} {
		for n := range 6 {
			if text.Accepts(value.OfString(strings.Repeat(character, n))) != (n == 2 || n == 3) {
				t.Errorf("%d of %s", n, character)
			}
		}
	}
}
