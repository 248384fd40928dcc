//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const fleetPolicy = `schema: ctrlc.policy/v1
facts:
  workspace: {given: call, type: {type: string}}
  status: {keep: latest, type: {type: string}, from: [{actions: [lookup], value: result.status}]}
actions:
  shell.run: {rules: [{when: 'args.effect != "unknown"', decision: allow}, {decision: approve}]}
  file.read: {rules: [{when: 'hasSegment(args.path, ".env")', decision: deny}, {decision: allow}]}
  file.write: {rules: [{when: 'under(args.path, facts.workspace)', decision: allow}, {decision: deny}]}
  web.fetch: {decision: allow}
  script: {decision: allow, shell: command}
  open: {rules: [{when: 'hasSegment(args.path, ".env")', decision: deny}, {decision: allow}]}
  lookup: {decision: allow}
  cancel: {rules: [{when: 'facts.status == "open"', decision: allow}]}
  pay: {decision: allow, effect: "pay:{id}"}
  mail: {decision: approve}
tasks:
  session:
    ttl: P7D
    agents: ["*"]
    ceiling: {local: {actions: ["shell.*", "web.*", file.read, script, open, lookup, cancel, pay, mail]}, write: {actions: [file.write]}}
    events:
      read-the-web: {after: {actions: [web.fetch]}, remove: [write]}
`

const (
	hookAllows = `"permissionDecision":"allow"`
	hookAsks   = `"permissionDecision":"ask"`
	hookDenies = `"permissionDecision":"deny"`
)

// It runs the commands of "remote.md".
func TestManualRemoteGate(t *testing.T) {
	f := newFleet(t, fleetPolicy)
	issuer := f.newDeviceIssuer()
	f.url = f.serve(f.local(f.blocks[0], "https://id.example.com/keys", f.issuer.URL, "https://id.example.com", issuer.URL, "0.0.0.0:8443", anyPort))
	f.must(os.WriteFile(f.project+"/.mcp.json", []byte(`{"mcpServers":{"box":{"command":"box"}}}`), 0o600))
	f.must(os.WriteFile(f.project+"/request.json", []byte(`{"action":"pay","arguments":{"z":1.50,"id":1}}`), 0o600))
	shell := func(script, stdin string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir, cmd.Env, cmd.Stdin = f.project, append(os.Environ(), f.env...), strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	run := []string{"run", "--gate", f.url, "request.json", "--", "cat"}
	f.has(f.onLaptop(exitDenied, "", run...), "unauthenticated", "ctrlc login --gate '"+f.url)

	out := shell(f.local(f.blocks[1], "https://gate.example.com", f.url), "")
	f.has(out, "WDJB-MJHT", issuer.URL+"/verify", "logged in", "hook claude-code --gate '"+f.url+"' || exit 2", "gateway --gate '"+f.url+"' --config ", `{"z":1.50,"id":1}`)
	f.lacks(out, "warning", "eyJ", "--as")
	issuer.mu.Lock()
	if f.has(issuer.form, "scope=offline_access", "resource="+url.QueryEscape(f.url)); issuer.polls != 2 || issuer.refreshes != 1 {
		t.Errorf("%d polls and %d refreshes", issuer.polls, issuer.refreshes)
	}
	issuer.mu.Unlock()

	// An approver's login is apart from the laptop's.
	f.has(f.onLaptop(exitRefused, "", "approvals", "list", "--gate", f.url), "unauthenticated", "ctrlc login --approver --gate")
	f.must(os.WriteFile(f.project+"/request.json", []byte(`{"action":"mail"}`), 0o600))
	id := anyApproval.FindString(f.onLaptop(exitWaiting, "", run...))
	f.has(shell(f.local(f.blocks[2], "https://gate.example.com", f.url, "apr_…", id), ""), "laptop for dana", "approved "+id)
	f.onLaptop(0, "", run...)
	issuer.mu.Lock()
	issuer.refusal = "access_denied"
	issuer.mu.Unlock()

	_, installed, _ := strings.Cut(out, "UserPromptSubmit: ")
	installed, _, _ = strings.Cut(installed, "\n")
	f.has(shell(installed, f.bashEvent("PreToolUse", "./build")), hookAsks)
	f.has(f.log(), `"subject":{"agent":"ctrlc-laptop","user":"dana"}`, `"self_reported":true`)
	for _, target := range []string{"claude-code", ".mcp.json"} {
		f.has(f.onLaptop(0, "", "install", target, "--gate", f.url), "is up to date")
		f.has(f.onLaptop(exitUsage, "", "install", target, f.path("policy.yaml")), "give --gate again")
		f.has(f.onLaptop(exitUsage, "", "install", target, "--gate", f.url, "--", "--as", "root"), "--as cannot go with --gate")
		f.onLaptop(0, "", "uninstall", target)
	}
	f.onLaptop(0, "", "logout", "--gate", f.url)
	f.has(f.onLaptop(exitRefused, "", "login", "--gate", f.url, "--client-id", "ctrlc-laptop"), "access_denied")
	f.has(f.onLaptop(exitDenied, "", run...), "unauthenticated")
}

func TestTheRemoteHookAnswersAsTheLocalOne(t *testing.T) {
	f := newFleet(t, fleetPolicy).startServer("--role", "runner:session=laptop", "--ask-client")
	f.must(os.WriteFile(f.project+"/.env", nil, 0o600))
	f.must(os.Symlink(".env", f.project+"/notes"))
	f.must(os.Symlink(f.dir, f.project+"/out"))
	for command, want := range map[string]string{
		"ls | wc -l > count": hookAllows, "ls; ./build": hookAsks, "cat no*": hookDenies, "grep -r a .": hookDenies, "echo a > out/b": hookDenies, "cat $f": hookDenies,
	} {
		local := f.onLaptop(0, f.bashEvent("PreToolUse", command), "hook", "claude-code", "--bundle", f.path("policy.bundle"), "--start-task", "session")
		if remote := f.bash(command); remote != local || !strings.Contains(remote, want) {
			t.Errorf("%s: want %s\nlocal:  %sremote: %s", command, want, local, remote)
		}
	}
	hook := append([]string{"hook", "claude-code"}, f.gateFlags()...)
	f.lacks(f.log(), "self_reported")
	f.onLaptop(0, f.bashEvent("PostToolUse", "ls | wc -l > count"), hook...)
	f.has(f.log(), `"self_reported":true`)

	f.must(os.Mkdir(f.project+"/.claude", 0o700))
	for _, command := range []string{"cat ~/token", "ls ~/.local/state/ctrlc/logins", "echo {} > .claude/settings.json", "rm -r .claude", "./edit ~/.codex/hooks.json"} {
		f.has(f.bash(command), hookDenies, "protected_file")
	}
	f.has(f.bash("cat .claude/settings.local.json"), hookAllows)
	f.has(f.bash("cp /etc/hosts ."), hookAllows)

	// The cached policy is old after this, and each command is in a new conversation.
	f.build(strings.Replace(fleetPolicy, `".env"`, `"count"`, 1))
	f.until("the reload", func() bool { return strings.Contains(f.bash("cat count"), hookDenies) })
	f.has(f.bash("cat notes"), hookAllows)
	f.has(f.bash("curl https://example.com/"), hookAllows)
	f.has(f.bash("echo a > b"), hookDenies, "capability_removed")
}

func TestRunThroughARemoteGate(t *testing.T) {
	f := newFleet(t, fleetPolicy).startServer("--role", "runner:session=laptop/dana")
	f.has(f.run(exitDenied, `{"action":"cancel"}`, "true"), "no_matching_rule")
	f.has(f.run(0, `{"action":"lookup"}`, `echo '{"status":"open"}'`), `{"status":"open"}`)
	f.env = append(f.env, "COPY=Bearer "+strings.TrimSpace(string(readOrFatal(t, f.tokenFile()))), "KEPT=1")
	environment := f.run(0, `{"action":"cancel"}`, "env")
	f.has(environment, "KEPT=1")
	f.lacks(environment, "eyJ")

	const pay = `{"action":"pay","arguments":{"id":1}}`
	f.has(f.run(exitNothingHappened, pay, "exit 119"), "recorded as ambiguous")
	f.has(f.run(exitDenied, pay, "true"), "ambiguous_effect")

	f.must(os.Symlink(".env", f.project+"/notes"))
	for _, request := range []string{`{"action":"open","arguments":{"path":"%s"}}`, `{"action":"script","arguments":{"command":"cat %s"}}`} {
		f.run(0, fmt.Sprintf(request, "other"), "true")
		f.has(f.run(exitDenied, fmt.Sprintf(request, "notes"), "true"), "rule[0]")
		f.has(f.run(exitDenied, fmt.Sprintf(request, f.tokenFile()), "true"), "protected_file")
	}
	f.run(0, fmt.Sprintf(`{"action":"open","arguments":{"path":%q}}`, f.path("gate.db")), "true") // on a laptop, that path is not the server's store

	waiting := f.run(exitWaiting, `{"action":"mail"}`, "true")
	cmd := f.laptopCommand(f.runArgs(`{"action":"mail"}`, "echo sent >&2", "--wait")...)
	printed := f.launch(cmd)
	f.until("the wait", func() bool { return len(printed.with("An approver must run")) > 0 })
	f.approve(waiting)
	f.until("the command", func() bool { return len(printed.with("sent")) > 0 })
	f.has(f.bash("./build"), hookDenies, "waiting for approval") // the server takes no answers from a client

	for _, flag := range []string{"--as=root", "--task=tsk_1", "--fact=n=1", "--resource=a", "--lease=9h", "--store=a.db", "--bundle=a"} {
		f.has(f.run(exitUsage, pay, "true", flag), "cannot go with --gate")
	}
	f.has(f.run(exitDenied, pay, "true", "--environment=staging"), `not "staging"`)
	f.must(os.WriteFile(f.tokenFile(), []byte(f.tokenFor("laptop", "eve")), 0o600))
	f.has(f.run(exitDenied, `{"action":"lookup"}`, "true"), "role_required")
	f.has(f.onLaptop(exitUsage, "", "serve", "--bundle", f.path("policy.bundle"), "--store", "a.db", "--agent-header", "A", "--role", "runner=laptop"), "runner:TEMPLATE")
}

func readOrFatal(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	orFatal(t, err)
	return data
}

func (f *fleet) connectRemote(capabilities string, flags ...string) *toolboxGateway {
	return f.connectWith(capabilities, append(f.gateFlags(), flags...))
}

func (f *fleet) connectWith(capabilities string, flags []string) *toolboxGateway {
	g := f.startCommand(slices.Concat([]string{"gateway", "--prefix", "box"}, flags, f.child(withSessions))...)
	g.ask("initialize", `"protocolVersion":"2025-11-25","capabilities":`+capabilities+`,"clientInfo":{"name":"c","version":"1"},`)
	g.line(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return g
}

func TestAGatewayFollowsARemoteGate(t *testing.T) {
	policy := toolboxPolicy + strings.Replace(toolboxTasks, "box.chatty,", "box.chatty, box.pay, box.environment,", 1)
	f := newFleet(t, policy).startServer("--role", "runner:job=laptop", "--ask-client")
	f.env = append(f.env, "COPY="+string(readOrFatal(t, f.tokenFile())))
	g, other := f.connectRemote(`{"elicitation":{}}`, "--ask-client"), f.connectRemote("{}", "--wait", "5m")
	tools := other.ask("tools/list", "")
	f.has(tools, `"send"`)
	f.lacks(tools, `"wipe"`)
	f.has(g.call("echo", `{"n":1.50}`), `"mode":"plain"`)
	f.has(f.calls()[0], `{"n":1.50,"mode":"plain"}`)
	f.refused(g.call("echo", `{"region":"moon"}`), "rule[0]")
	f.refused(g.call("send", fmt.Sprintf(`{"path":%q}`, f.tokenFile())), "protected_file")
	f.lacks(g.call("environment", "{}"), "eyJ", "isError")
	f.lacks(g.answer(g.beAsked(`{"n":1}`), yes), "isError")
	waits := other.begin("pay", `{"n":2}`)
	f.approve(other.awaitStderr("waits for the approval"))
	f.lacks(other.await(waits), "isError")

	// A result that narrows is held, and every gateway of that user loses the tool.
	secret := g.begin("secret", "{}")
	f.untilFile("secret.spoke")
	other.await("notifications/tools/list_changed")
	f.lacks(other.ask("tools/list", ""), `"send"`)
	f.lacks(g.stdout.String(), "secret-progress")
	f.write("secret.go", "")
	f.has(g.await(secret), "secret-result")
	f.refused(f.connectRemote("{}").call("send", "{}"), "capability_removed")

	// The server's next release expects another schema of the tool.
	f.write("tools.json", strings.Replace(toolboxCatalog, `"n":{"type":"number"}`, `"n":{"type":"string"}`, 1))
	f.build(policy)
	other.awaitStderr("schema_mismatch")
	f.refused(other.call("echo", "{}"), "schema_mismatch")
	f.refused(g.call("echo", "{}"), "schema_mismatch")

	f.must(os.WriteFile(f.tokenFile(), []byte("expired"), 0o600))
	f.refused(g.call("environment", "{}"), "unauthenticated")
	f.must(os.WriteFile(f.tokenFile(), []byte(f.tokenFor("laptop", "dana")), 0o600))
	f.lacks(g.call("environment", "{}"), "isError")
	ran := len(f.calls())
	f.stop()
	f.refused(g.call("environment", "{}"), "gate_unavailable")
	f.wantCalls(ran)
}

func TestAGatewayRefusesWhatARemoteGateCannotDo(t *testing.T) {
	f := newFleet(t, toolboxPolicy).startServer("--role", "runner=laptop")
	gateway := func(status int, flags ...string) string {
		return f.onLaptop(status, "", slices.Concat([]string{"gateway", "--prefix", "box"}, f.gateFlags(), flags, f.child(withSessions))...)
	}
	f.has(gateway(0), "identity from the token (laptop for dana)")
	f.has(gateway(exitRefused, "--ask-client"), "takes no answers from a client")
	f.has(gateway(exitUsage, "--listen", anyPort), "--listen cannot go with --gate")
	f.has(gateway(exitUsage, "--start-task", "job"), "--start-task cannot go with --gate")
	f.url = "http://gate.invalid"
	f.has(gateway(exitUsage), "must start with https://")
}

func TestABrokenGateBlocksEveryClient(t *testing.T) {
	f := newFleet(t, hookPolicy).startServer("--role", "runner=laptop")
	var redirected atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Add(1) }))
	defer elsewhere.Close()
	var fault atomic.Value
	front := httptest.NewServer(f.frontOfServer(func(w http.ResponseWriter, r *http.Request) bool {
		switch fault.Load() {
		case "redirect":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "cannot be read":
			fmt.Fprint(w, `{"decision":"allow"}`)
		case "no answer in":
			_, _ = io.Copy(io.Discard, r.Body) // so that the end of the connection is noticed
			<-r.Context().Done()
		case "EOF":
			panic(http.ErrAbortHandler)
		default:
			return false
		}
		return true
	}))
	defer front.Close()
	f.url = front.URL
	// The first round passes, and leaves the policy in the cache.
	for _, cause := range []string{"", "redirect", "cannot be read", "no answer in", "EOF"} {
		fault.Store(cause)
		flags := f.gateFlags()
		if cause == "no answer in" {
			flags = append(flags, "--deadline", "100ms")
		}
		for client, event := range hookEvents {
			out := f.onLaptop(min(len(cause), 2), fmt.Sprintf(event[0], f.project), append([]string{"hook", client}, flags...)...)
			if f.has(out, cause); strings.Contains(out, event[1]) != (cause != "") {
				t.Errorf("%s, %q: %s", client, cause, out)
			}
		}
		if cause != "" && cause != "no answer in" {
			f.has(f.run(exitDenied, `{"action":"file.read","arguments":{"path":"/a"}}`, "touch ran"), "gate_unavailable", cause)
			f.has(f.onLaptop(exitUsage, "", slices.Concat([]string{"gateway", "--prefix", "box"}, flags, f.child(withSessions))...), "gate_unavailable", cause)
		}
	}
	if _, err := os.Stat(f.project + "/ran"); err == nil || redirected.Load() > 0 {
		t.Errorf("the command ran, or %d redirects were followed", redirected.Load())
	}
}

func TestARemoteGateThatObserves(t *testing.T) {
	f := newFleet(t, fleetPolicy+"mode: observe\n").startServer("--role", "runner:session=laptop")
	f.has(f.run(0, `{"action":"cancel"}`, "echo it ran"), "it ran", "enforcing would have said deny (no_matching_rule)")
	if out := f.bash("cat .env"); out != "" {
		t.Errorf("the hook said %s", out)
	}
	f.has(f.bash("cat ~/token"), hookDenies, "protected_file")
}

func TestARemoteHookSaysThatPromptsFillNoFact(t *testing.T) {
	policy := strings.NewReplacer(
		"facts:\n", "facts:\n  request: {given: task, type: {type: string}}\n",
		"web.fetch: {decision: allow}", `web.fetch: {rules: [{when: 'facts.request == "stay in"', decision: deny}, {decision: allow}]}`,
	).Replace(fleetPolicy)
	f := newFleet(t, policy).startServer("--role", "runner:session=laptop")
	const prompt = `{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/","prompt":"go out"}`
	f.has(f.onLaptop(0, prompt, append([]string{"hook", "claude-code"}, f.gateFlags()...)...), `{"systemMessage":"ctrlc: warning: `, "takes no prompts")
	f.has(f.bash("curl https://example.com/"), hookDenies, "rule[0]", "takes no prompts")
	f.has(f.bash("ls"), hookAllows)
	f.has(f.onLaptop(exitRefused, "", append([]string{"install", "codex"}, f.gateFlags()...)...), "takes no prompts")
}

func TestARemoteHooksFactCountsOnlyInItsSession(t *testing.T) {
	policy := strings.NewReplacer(
		"facts:\n", "facts:\n  read: {keep: all, type: {type: string}, from: [{actions: [file.read], value: args.path}]}\n",
		"under(args.path, facts.workspace)", "args.path in facts.read",
	).Replace(fleetPolicy)
	f := newFleet(t, policy).startServer("--role", "runner:session=laptop")
	hook := func(event, session, tool string) string {
		const form = `{"hook_event_name":%q,"session_id":%q,"cwd":"/","tool_name":%q,"tool_use_id":%[3]q,"tool_input":{"file_path":"/no/notes","content":""},"tool_response":{}}`
		return f.onLaptop(0, fmt.Sprintf(form, event, session, tool), append([]string{"hook", "claude-code"}, f.gateFlags()...)...)
	}
	f.has(hook("PreToolUse", "a", "Read"), hookAllows)
	hook("PostToolUse", "a", "Read")
	f.has(hook("PreToolUse", "b", "Write"), hookDenies, "rule[1]")
	f.has(hook("PreToolUse", "a", "Write"), hookAllows)
}

// Approvals, exceptions and acknowledgements each involve someone other than the runner.
func TestOthersAnswerARemoteGateOnEachStore(t *testing.T) {
	policy := strings.NewReplacer(
		"  mail: {decision: approve}\n", "  mail: {decision: approve}\n  wire: {decision: approve, approvals_required: 2}\n",
		"pay, mail]", "pay, mail, wire]",
		"tasks:\n", "invariants:\n  cap: {actions: [pay], require: 'args.id < 10', waivable: true}\ntasks:\n",
	).Replace(fleetPolicy) + "      looked: {after: {actions: [lookup]}, remove: [write], acks: [proxy]}\n"
	for name, storeOf := range map[string]func(*testing.T) string{"sqlite": func(*testing.T) string { return "gate.db" }, "postgres": postgresSchema} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, policy)
			f.store = storeOf(t)
			f.ctrlc("keygen", "-o", "authority")
			f.ctrlc("keygen", "-o", "gate")
			f.startServer("--role", "runner:session=laptop", "--role", "acknowledger:proxy=proxy", "--gate-key", "gate", "--authority-key", "authority.pub")
			answerByToken(f)
			waiveByException(f)

			const lookup = `{"action":"lookup"}`
			refusal := f.run(exitDenied, lookup, "echo it ran")
			f.has(refusal, "acknowledgement_missing")
			f.lacks(refusal, "it ran")
			owed := regexp.MustCompile(`version (\d+) of task (\w+)`).FindStringSubmatch(refusal)
			confirm := func(client string) string {
				return f.ask(f.url+"/gate/v1/tasks/"+owed[2]+"/acknowledge", `{"enforcer":"proxy","version":`+owed[1]+`}`, "Authorization", "Bearer "+f.tokenFor(client, "dana"))
			}
			f.has(confirm("laptop"), "role_required")
			f.has(confirm("proxy"), "200 OK")
			f.has(f.run(0, lookup, "echo it ran"), "it ran")
			f.has(f.bash("echo a > b"), hookDenies, "capability_removed")
		})
	}
}

func answerByToken(f *fleet) {
	as := func(client, user string, status int, args ...string) string {
		f.Helper()
		f.write("approver.token", f.tokenFor(client, user))
		return f.onLaptop(status, "", slices.Concat([]string{"approvals"}, args, []string{"--gate", f.url, "--gate-token", f.path("approver.token")})...)
	}
	const mail, wire = `{"action":"mail","arguments":{"to":"\u001b[2J","n":9007199254740993}}`, `{"action":"wire"}`
	f.lacks(as("console", "lee", 0, "list"), "ID")
	waiting := f.run(exitWaiting, mail, "true")
	first, second := anyApproval.FindString(waiting), anyApproval.FindString(f.run(exitWaiting, wire, "true"))
	f.has(waiting, "ctrlc approvals approve "+first+" --gate ")
	f.has(as("console", "lee", 0, "list"), first, second, "laptop for dana", "0 of 2")
	f.has(as("console", "lee", 0, "show", first), `"to": "\u001b[2J"`, "9007199254740993")
	f.has(as("console", "lee", exitRefused, "show", "apr_none"), "not_found")
	f.has(as("laptop", "dana", exitRefused, "approve", first), "role_required")
	f.has(as("console", "dana", exitUsage, "approve", first, "--as", "lee"), "--as cannot go with --gate")
	f.has(as("console", "lee", 0, "approve", first), "approved "+first+"\n")
	f.run(0, mail, "true")
	as("console", "lee", 0, "reject", anyApproval.FindString(f.run(exitWaiting, mail, "true")), "--reason", "not twice")
	f.has(f.run(exitDenied, mail, "true"), "not twice")

	f.has(as("console", "lee", 0, "approve", second), "waits for others: 1 of 2")
	f.run(exitWaiting, wire, "true")
	as("console", "kim", 0, "approve", second)
	f.run(0, wire, "true")
}

func waiveByException(f *fleet) {
	const large = `{"action":"pay","arguments":{"id":10}}`
	f.write("large.json", large)
	with := func(key, who string, status int) string {
		f.Helper()
		f.write("exception", f.ctrlc("exception", "issue", "--bundle", "policy.bundle", "--signing-key", key, "--as", who, "--invariant", "cap", "large.json"))
		return f.run(status, large, "true", "--exception", f.path("exception"))
	}
	f.ctrlc("keygen", "-o", "own")
	f.has(f.run(exitDenied, large, "true"), "invariant_violated")
	f.has(with("own", "laptop/dana", exitDenied), "exception_forged")
	f.has(with("authority", "laptop/eve", exitDenied), "subject_mismatch")
	with("authority", "laptop/dana", 0)
	f.has(f.run(exitDenied, large, "true", "--exception", f.path("exception")), "authorization_spent")
}

func TestARemoteGateRecordsShadowsAndObservesOneServer(t *testing.T) {
	policy := strings.Replace(fleetPolicy, "facts:", "observe: [wiki]\nfacts:", 1)
	f := newFleet(t, policy)
	f.must(os.WriteFile(f.path("next.yaml"), []byte(strings.Replace(policy, "lookup: {decision: allow}", "lookup: {decision: deny}", 1)), 0o600))
	f.onLaptop(0, "", "build", f.path("next.yaml"), "-o", f.path("next.bundle"))
	f.startServer("--role", "runner:session=laptop", "--record", f.path("calls.jsonl"), "--shadow", f.path("next.bundle"), "--shadow-timeout", "5m")

	f.has(f.run(0, `{"action":"wiki.search","arguments":{"q":"tea"}}`, "echo it ran"), "it ran", "enforcing would have said deny")
	f.has(f.run(exitDenied, `{"action":"blog.search"}`, "true"), "denied")
	f.run(0, `{"action":"lookup"}`, `echo '{"status":"open","card":"4111"}'`)
	f.has(f.bash("ls"), hookAllows)
	f.has(f.log(), `"shadow":`)
	f.has(f.onLaptop(0, "", "replay", f.path("policy.bundle"), f.path("calls.jsonl")), "changed: 0 of 4")
	text, err := os.ReadFile(f.path("calls.jsonl"))
	f.must(err)
	f.has(string(text), `"q":"tea"`, `"result":{"status":"open"}`)
	f.lacks(string(text), "4111", "eyJ")

	for _, flag := range []string{"--record", "--shadow"} {
		f.has(f.onLaptop(exitUsage, "", "run", "--gate", f.url, flag, "x", "-", "--", "true"), flag+" cannot go with --gate")
	}
}
