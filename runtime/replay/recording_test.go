package replay_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
	"github.com/ctrlc-policy/ctrlc/runtime/replay"
	"github.com/ctrlc-policy/ctrlc/runtime/trace"
)

const recordedPolicy = `schema: ctrlc.policy/v1
facts:
  orders:
    keep: latest
    type: {type: object, properties: {status: {type: string}}}
    from: [{actions: [get], key: args.id, value: result}]
actions:
  get: {decision: allow}
  cancel: {rules: [{when: 'facts.orders[args.id].status == "pending"', decision: allow}]}
  refund: {decision: approve}
  send: {decision: allow}
  read: {rules: [{when: 'hasSegment(args.path, ".env")', decision: deny}, {decision: allow}]}
tasks:
  chat:
    ttl: PT1H
    agents: [clerk]
    ceiling: {shop: {actions: [get, cancel, refund, read]}, out: {actions: [send]}}
    events: {was-read: {after: {actions: [read]}, remove: [out]}}
`

func TestReplayOfARecordingGivesTheGatesDecisions(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, mode := range []string{"enforce", "observe"} {
		ctx, dir := t.Context(), t.TempDir()
		compiled := compiler.Compile([]compiler.Source{{Path: "p.yaml", Data: []byte(recordedPolicy + "mode: " + mode)}}, compiler.Options{})
		if compiled.Bundle == nil {
			t.Fatal(compiled.Diagnostics)
		}
		var text bytes.Buffer
		_, key, _ := ed25519.GenerateKey(nil)
		store := filepath.Join(dir, "store")
		host, err := gate.Open(ctx, gate.Config{Store: store, Key: key, Bundle: compiled.Bundle, Record: func(start *trace.Line, line trace.Line) {
			if start != nil {
				must(trace.Write(&text, *start))
			}
			must(trace.Write(&text, line))
			panic("a recorder that fails changes no decision")
		}})
		must(err)
		defer host.Close()
		task, err := host.Dispatcher(gate.Actor{Name: "dispatcher"}).Start(ctx, "chat", nil)
		must(err)
		must(os.WriteFile(filepath.Join(dir, ".env"), nil, 0o600))
		must(os.Symlink(".env", filepath.Join(dir, "link")))

		who, hook := gate.Principal{Agent: "clerk", Task: task.Graph}, host.Hook(gate.Actor{Name: "client"})
		request := func(action, name, text string) runtime.Request {
			return runtime.Request{Action: action, Arguments: map[string]any{name: text}}
		}
		run := func(r runtime.Request) {
			_, _ = host.Gate().Execute(ctx, who, r, func(context.Context, gate.Operation) (any, error) {
				return map[string]any{"status": "pending", "card": "private"}, nil
			}, gate.OnThisMachine(dir))
		}
		before := func(id string, requests ...runtime.Request) {
			call := gate.HookCall{ID: id, CanAsk: true}
			for _, r := range requests {
				call.Parts = append(call.Parts, gate.Part{Request: r, Text: r.Action})
			}
			_, _ = hook.Before(ctx, who, call)
		}
		run(request("cancel", "id", "A"))
		run(request("get", "id", "A"))
		run(request("cancel", "id", "A"))
		run(request("refund", "id", "A"))
		before("1", request("get", "id", "B"))
		run(request("cancel", "id", "B"))
		must(hook.After(ctx, who, "1", gate.Committed, map[string]any{"status": "pending"}))
		run(request("cancel", "id", "B"))
		run(request("send", "to", "x"))
		before("2", request("cancel", "id", "A"), request("refund", "id", "A"))
		before("3", request("read", "path", "/a"), request("send", "to", "x"))
		before("4", request("read", "path", "/a"))
		run(request("send", "to", "x"))
		run(request("read", "path", filepath.Join(dir, "link")))
		run(request("read", "path", store))

		if strings.Contains(text.String(), "private") {
			t.Errorf("%s: a member that no fact reads was recorded:\n%s", mode, &text)
		}
		text.WriteString(`{"conversation":"half a li`)
		replayer, err := replay.Open(ctx, compiled.Bundle, replay.Options{})
		must(err)
		defer replayer.Close()
		var got []string
		for call, err := range replayer.Read(ctx, trace.NewReader(&text, "recording")) {
			must(err)
			if got = append(got, call.Decision.Verdict.String()); call.Differs() {
				t.Errorf("%s: %s is now %s", mode, call.Line.AppendJSON(nil), call.Decision.Verdict)
			}
		}
		if want := strings.Fields("deny allow allow approve allow deny allow allow approve deny allow deny deny deny"); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
	}
}

func TestARecordingReadsGivenFactsOnlyWhenTheyChange(t *testing.T) {
	const policy = `schema: ctrlc.policy/v1
facts:
  request: {given: task, type: {type: string}}
  orders: {keep: all, type: {type: string}, from: [{actions: [get], value: args.id}]}
actions: {get: {decision: allow}}
tasks: {chat: {ttl: PT1H, agents: [clerk], ceiling: {all: {actions: [get]}}}}
`
	ctx, compiled := t.Context(), compiler.Compile([]compiler.Source{{Path: "p.yaml", Data: []byte(policy)}}, compiler.Options{})
	if compiled.Bundle == nil {
		t.Fatal(compiled.Diagnostics)
	}
	var given []map[string]any
	_, key, _ := ed25519.GenerateKey(nil)
	host, err := gate.Open(ctx, gate.Config{Store: filepath.Join(t.TempDir(), "store"), Key: key, Bundle: compiled.Bundle, Record: func(start *trace.Line, _ trace.Line) {
		if start != nil {
			given = append(given, start.Start.Facts)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	for _, first := range []string{"a", "b"} {
		task, err := host.Dispatcher(gate.Actor{Name: "dispatcher"}).Start(ctx, "chat", nil, gate.Facts(map[string]any{"request": first}))
		if err != nil {
			t.Fatal(err)
		}
		who := gate.Principal{Agent: "clerk", Task: task.Graph}
		get := func(id string) error {
			_, err := host.Gate().Execute(ctx, who, runtime.Request{Action: "get", Arguments: map[string]any{"id": id}}, func(context.Context, gate.Operation) (any, error) { return nil, nil })
			return err
		}
		given = nil
		if err := errors.Join(get("1"), get("2"), host.Hook(gate.Actor{Name: "client"}).Prompt(ctx, who, "more", true), get("3")); err != nil {
			t.Fatal(err)
		}
		if given[0]["request"] != first || given[2]["request"] != first+"\nmore" {
			t.Errorf("the starts have %v", given)
		}
		if reflect.ValueOf(given[0]).Pointer() != reflect.ValueOf(given[1]).Pointer() {
			t.Error("the second call read the facts again")
		}
	}
}
