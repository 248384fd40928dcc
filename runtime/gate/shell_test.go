package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

const shellPolicy = `
actions:
  term: {shell: command, decision: allow}
  other: {decision: allow}
  shell.run: {rules: [{when: 'args.effect == "read"', decision: allow}, {decision: approve}]}
  file.read: {rules: [{when: 'args.path.endsWith("/private/key")', decision: deny}, {decision: allow}]}
`

func TestShellArgumentIsDecidedToo(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "private"), 0o700); err != nil {
		t.Fatal(err)
	}
	onEachStore(t, shellPolicy, func(r *rig) {
		here := gate.OnThisMachine(dir)
		r.call("", ann, ask("term", "command", "cat key | wc -l"), here)
		r.call(gate.ApprovalRequired, ann, ask("term", "command", "ls && make"), here)
		r.call(runtime.UnknownAction, ann, ask("term", "command", "ls > out"), here)
		refusal := r.call("rule[0]", ann, ask("term", "command", "cd private && cat key"), here)
		same(r, "the part", refusal.Part.Text, "cat key")
		r.call("rule[0]", ann, ask("term", "command", "cat key", "cwd", "private"), here)
		r.call("rule[0]", ann, ask("term", "command", "cat key"), gate.OnThisMachine(dir, filepath.Join(dir, "private")))
		r.call("rule[0]", ann, ask("other"), here, gate.WithParts(step("term", "command", "cat private/key")))

		// On another machine, a relative path could be any.
		r.call("", ann, ask("term", "command", "cat /key"))
		r.call("rule[0]", ann, ask("term", "command", "cat key"))

		r.call(runtime.InvalidArguments, ann, ask("term"), here)
		r.call(runtime.InvalidArguments, ann, ask("term", "command", []any{"make"}), here)
		r.call(runtime.InvalidArguments, ann, ask("term", "command", "ls", "Command", "make"), here)
		r.call(runtime.InvalidArguments, ann, ask("other"), here, gate.WithParts(step("term")))
	})
}

func TestACallsPartsAreLimited(t *testing.T) {
	parts := func(count, textSize int) gate.Option {
		return gate.WithParts(slices.Repeat([]gate.Part{{Request: ask("other"), Text: strings.Repeat("x", textSize)}}, count)...)
	}
	onEachStore(t, shellPolicy, func(r *rig) {
		r.call("", ann, ask("other"), parts(10_000, 1))
		r.call(runtime.InvalidRequest, ann, ask("other"), parts(10_001, 1))
		r.call("", ann, ask("other"), parts(256, 64<<10))
		r.call(runtime.InvalidRequest, ann, ask("other"), parts(257, 64<<10))
	})
}
