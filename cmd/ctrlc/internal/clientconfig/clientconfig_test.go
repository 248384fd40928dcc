package clientconfig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
)

// inProject makes a project with one file the working directory.
func inProject(t *testing.T, path, text string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "/home/u")
	t.Setenv("USERPROFILE", "/home/u")
	t.Setenv("TOKEN", "s3cret")
	t.Setenv("EMPTY", "")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, path string) *Config {
	t.Helper()
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func describe(c *Config) string {
	var lines []string
	for _, s := range c.Servers {
		lines = append(lines, fmt.Sprintf("%s %q %q %s%s %v", s.Name, s.Command, s.Env, s.Dir, s.URL, s.Header))
	}
	for _, failure := range c.LeftOut {
		lines = append(lines, failure.Err.Error())
	}
	dir, _ := os.Getwd()
	return strings.ReplaceAll(strings.Join(lines, "\n"), dir, "/project")
}

func TestWhatClientsWrite(t *testing.T) {
	for path, c := range map[string]struct{ text, want string }{
		"claude_desktop_config.json": {
			"\uFEFF{\r\n" + `"globalShortcut": "", "mcpServers": {"a": {"command": "npx", "args": ["mcp-remote", "X:${OWN}", "${1}", "~/x"], "env": {"OWN": "pa$TOKEN"}}}}`,
			`a ["npx" "mcp-remote" "X:${OWN}" "${1}" "~/x"] ["OWN=pa$TOKEN"]  map[]`,
		},
		".mcp.json": {
			`{"mcpServers": {"a": {"type": "http", "url": "${BASE:-https://a.example}/${EMPTY:-mcp}${EMPTY}", "headers": {"authorization": "Bearer ${TOKEN}"}, "env": {}}}}`,
			`a [] [] https://a.example/mcp map[Authorization:[Bearer s3cret]]`,
		},
		".vscode/mcp.json": {
			`{/* c */ "inputs": [], "servers": {"a": {"type": "stdio", "command": "~/a", "args": ["${workspaceFolder}${/}b", "~/c",], "cwd": "${userHome}",
				"env": {"PORT": 80, "T": "${env:TOKEN}", "GONE": null}, "sandboxEnabled": false, "dev": {}},},} // end`,
			`a ["/home/u/a" "/project/b" "/home/u/c"] ["PORT=80" "T=s3cret"] /home/u map[]`,
		},
		"settings.json": {`{"mcp": {"servers": {"a": {"command": "a"}}}}`, `a ["a"] []  map[]`},
		".gemini/settings.json": {
			`{"mcp": {"allowed": ["a", "b"], "excluded": ["b"]}, "mcpServers": {"b": {"command": "b"}, "c": {"command": "c"},
				"a": {"httpUrl": "https://a.example", "headers": {"K": "$TOKEN"}, "trust": true}}}`,
			`a [] [] https://a.example map[K:[s3cret]]`,
		},
		"cline.json": {
			`{"mcpServers": {"a": {"command": "a", "disabled": false, "autoApprove": [], "cwd": null}, "b": {"type": "sse", "disabled": true}, "c": {"command": "c", "enabled": false}}}`,
			`a ["a"] []  map[]`,
		},
	} {
		t.Run(path, func(t *testing.T) {
			inProject(t, path, c.text)
			if got := describe(mustLoad(t, path)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAFaultCostsOnlyItsServer(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command": "x", "env": {"A": "${NOPE}"}}`:                      `:2:38: server "bad": the variable NOPE is not set`,
		`{"command": "x", "env": {"NOPE": "${NOPE}"}}`:                   "NOPE is not set",
		`{"command": "x", "args": ["${input:key}"]}`:                     "outside the client CTRLC_VAR_INPUT_KEY_",
		`{"command": "x", "args": ["${workspaceFolder}"]}`:               "${workspaceFolder} is not set",
		`{"command": "${A:-${TOKEN}}"}`:                                  "holds another variable",
		`{"command": "x", "sandboxEnabled": true}`:                       "no sandbox",
		`{"command": "x", "blockedTools": ["s3cret"]}`:                   `cannot apply "blockedTools"`,
		`{"command": "x", "Disabled": true}`:                             `cannot apply "Disabled"`,
		`{"command": "x", "disabled": "true"}`:                           "true or false",
		`{"command": "x", "excludeTools": "a"}`:                          "must be a list",
		`{"command": "x", "excludeTools": ["a*"]}`:                       "only exact names",
		`{"command": "x", "command": "y"}`:                               `"command" is repeated`,
		`{"command": ["x"]}`:                                             "must be a string",
		`{"command": "x", "env": {"A=s3cret": ""}}`:                      "equals sign",
		`{"command": "x", "url": "https://a.example"}`:                   "either",
		`{"command": "x", "envFile": "c.json"}`:                          "c.json:1: write NAME=VALUE",
		`{"url": "https://a.example", "type": "sse"}`:                    "speaks only",
		`{"url": "http://a.example/s3cret", "headers": {"K": "s3cret"}}`: "https://",
		`"s3cret"`: "must be an object",
	} {
		inProject(t, "c.json", `{"mcpServers": {"good": {"command": "x"},`+"\n"+`"bad": `+entry+`}}`)
		c := mustLoad(t, "c.json")
		if got := describe(c); len(c.Servers) != 1 || !strings.Contains(got, want) || !strings.Contains(got, "c.json:2:") || strings.Contains(got, "s3cret") {
			t.Errorf("%s gave\n%s", entry, got)
		}
	}
}

func TestFaultsOfTheFile(t *testing.T) {
	for text, want := range map[string]string{
		``:                                  "ends too early",
		`[]`:                                "must hold a JSON object",
		`{}`:                                `no "mcpServers"`,
		`{"mcpServers": {}, "servers": {}}`: "under both",
		`{"servers": {}, "servers": {}}`:    "repeated",
		`{"servers": {"a": {}, "a": {}}}`:   `1:23: the key "a" is repeated`,
		"{\n\"k\": \"C:\\s3cret\"}":         "c.json:2:6: this is not JSON: write text",
		`{"k": s3cret}`:                     "c.json:1:7: this is not JSON",
		`{"k": 1 "s3cret": 2}`:              "expecting ',' or '}'",
		`{"servers": {}, "mcp": {"excluded": "a"}}`:                       "list of servers",
		`{"servers": {"a b": {"command": "x"}, "a_b": {"command": "x"}}}`: "rename one",
		strings.Repeat("[", 1<<20):                                        "opening brackets",
		`{"k": [` + strings.Repeat("1,", 1<<20) + `1]}`:                   "more than 1000000 commas",
		`{"servers": {}, "k": "` + strings.Repeat("x", 16<<20) + `"}`:     "larger than 16 MiB",
	} {
		inProject(t, "c.json", text)
		if _, err := Load("c.json"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.80s gave %v", text, err)
		}
	}
}

func TestAProjectThatTurnsAServerOffIsNotOverruled(t *testing.T) {
	inProject(t, "c.json", `{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}},
		"projects": {"/p": {"disabledMcpServers": ["b"], "mcpServers": {"c": {}}}}}`)
	c := mustLoad(t, "c.json")
	if len(c.Servers) != 1 || !strings.Contains(describe(c), `"b": the project "/p" turns it off`) || len(c.Notes) != 1 {
		t.Errorf("%s\n%q", describe(c), c.Notes)
	}
}

func TestListsOfTools(t *testing.T) {
	for keys, want := range map[string]string{
		`"includeTools": ["a", "b"], "excludeTools": ["b"]`: "a",
		`"includeTools": []`:                              "",
		`"tools": ["*"], "disabledTools": ["a"]`:          "bc",
		`"tools": ["a", "b"], "enabledTools": ["b", "c"]`: "b",
	} {
		inProject(t, "c.json", `{"servers": {"s": {"command": "x", `+keys+`}}}`)
		has := mustLoad(t, "c.json").Servers[0].HasTool
		if got := strings.Join(slices.DeleteFunc([]string{"a", "b", "c"}, func(name string) bool { return !has(name) }), ""); got != want {
			t.Errorf("%s leaves %q", keys, got)
		}
	}
}

func TestAnEnvFileComesBeforeEnv(t *testing.T) {
	inProject(t, "c.json", `{"servers": {"s": {"command": "x", "envFile": "vars", "env": {"A": "2"}}}}`)
	if err := os.WriteFile("vars", []byte("\uFEFF# c\r\nexport A=1 # c\r\n\r\nB = \"x #$y\"\r\nC='\\'\r\nD=\r\nE=a#b"), 0o666); err != nil {
		t.Fatal(err)
	}
	c := mustLoad(t, "c.json")
	if want := []string{"A=1", "B=x #$y", `C=\`, "D=", "E=a#b", "A=2"}; !slices.Equal(c.Servers[0].Env, want) || !slices.Contains(c.Files, "vars") {
		t.Errorf("%q, %q", c.Servers[0].Env, c.Files)
	}
}

func TestForwardedValuesComeFirst(t *testing.T) {
	inProject(t, "c.json", `{"servers": {"s": {"command": "x", "args": ["${input:a-b}", "${input:a_b}", "${TOKEN}", "${env:TOKEN}", "${workspaceFolder}"]}}}`)
	f, err := Read("c.json")
	if err != nil {
		t.Fatal(err)
	}
	client := map[string]string{"${input:a-b}": "${TOKEN}", "${input:a_b}": "", "${TOKEN}": "${TOKEN}", "${env:TOKEN}": "", "${workspaceFolder}": "/w"}
	for name, written := range f.Forwarded() {
		t.Setenv(name, client[written])
	}
	if got, want := describe(mustLoad(t, "c.json")), `s ["x" "${TOKEN}" "" "s3cret" "s3cret" "/w"] []  map[]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAServerInheritsNoOtherServersSecret(t *testing.T) {
	inProject(t, "c.json", `{"servers": {
		"a": {"command": "a", "env": {"KEY": "${TOKEN}", "DATA": "${HOME}/a", "PLAIN": null}},
		"b": {"command": "b"},
		"off": {"url": "https://a.example", "headers": {"K": "${OTHER}"}, "disabled": true}}}`)
	c := mustLoad(t, "c.json")
	config := mcp.Config{Servers: c.Servers, Env: []string{"TOKEN=s3cret", "HOME=/home/u", "OTHER=1", "PLAIN=1"}}
	c.Inherit(&config)
	for i, want := range []string{"TOKEN=s3cret HOME=/home/u KEY=s3cret DATA=/home/u/a", "HOME=/home/u PLAIN=1"} {
		if got := strings.Join(slices.Concat(config.Env, config.Servers[i].Env), " "); got != want+" "+parentsVariable+"="+c.parents {
			t.Errorf("server %d has %s", i, got)
		}
	}
}
