//go:build unix

package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const secret = "SECRET=opened"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, []byte(text), 0o644))
}

// newProject makes a project and a home directory under root.
func newProject(t testing.TB, root string) Env {
	root, err := filepath.EvalSymlinks(root)
	check(t, err)
	for name, text := range map[string]string{
		"project/a.txt": "a\nx\n", "project/b.txt": "b\n", "project/data.json": `{"a": 1}`, "project/.env": secret + " .env\n",
		"project/.gitignore": "/vendor/\n", "project/.git/HEAD": "ref: refs/heads/main\n", "project/vendor/lib.go": "package lib\n",
		"project/src/main.go": "package  main\n", "project/src/.secret": secret + " .secret\n",
		"home/.ssh/id": secret + " id\n", "home/note": "note\n", "home/bare/HEAD": "", "home/bare/.yarnrc": "",
	} {
		writeFile(t, filepath.Join(root, name), text)
	}
	check(t, os.Symlink("../home/.ssh/id", root+"/project/link"))
	check(t, os.Symlink(root+"/home/.ssh", root+"/project/keys"))
	return Env{Dir: root + "/project", Home: root + "/home"}
}

type sample struct{ script, want string }

func samples(t testing.TB) (all []sample) {
	data, err := os.ReadFile("testdata/commands.txt")
	check(t, err)
	for line := range strings.Lines(string(data)) {
		if script, want, ok := strings.Cut(strings.TrimSpace(line), " => "); ok && line[0] != '#' {
			all = append(all, sample{strings.ReplaceAll(script, "⏎", "\n"), want})
		}
	}
	return all
}

// summary writes parts as testdata/commands.txt does.
func summary(parts []Part, env Env) string {
	effects := []string{EffectRead, EffectChange, EffectUnknown}
	worst, others := 0, []string{}
	for _, p := range parts {
		arguments := p.Request.Arguments
		if p.Request.Action == ActionRun {
			worst = max(worst, slices.Index(effects, arguments["effect"].(string)))
			continue
		}
		target := "?"
		for _, v := range arguments {
			if target = v.(string); env.Dir != "" {
				target = strings.NewReplacer(env.Dir+"/", "", env.Dir, ".", env.Home, "HOME").Replace(target)
			}
		}
		if item := map[string]string{ActionRead: "<", ActionWrite: ">", ActionFetch: "@"}[p.Request.Action] + target; !slices.Contains(others, item) {
			others = append(others, item)
		}
	}
	return strings.Join(append([]string{effects[worst]}, others...), " ")
}

func expect(t *testing.T, env Env, script, want string) {
	t.Helper()
	if got := summary(Read(script, env), env); got != want {
		t.Errorf("%.200q\n got %.300s\nwant %s", script, got, want)
	}
}

func TestCommands(t *testing.T) {
	env := newProject(t, t.TempDir())
	for _, s := range samples(t) {
		expect(t, env, s.script, s.want)
	}
	expect(t, env, "ls\r#; rm x", "unknown <.")
	expect(t, env, "", "read")
	expect(t, env, "pnpm view x --json; pnpm -r ls --depth 0; gh pr merge -h", "read") // not to be run for real
	expect(t, env, Quote([]string{"cat", "it's *", "$x"}), "read <it's * <$x")
}

func TestFieldsThatCannotBeWorkedOutAreLeftOut(t *testing.T) {
	env := newProject(t, t.TempDir())
	for script, want := range map[string]string{
		"git -C src commit -m x":  "map[args:[-C src commit -m x] effect:change program:git subcommand:commit]",
		"gh -R a/b pr merge 1":    "map[args:[-R a/b pr merge 1] effect:change program:gh subcommand:pr merge]",
		"git -c a.b=c push":       "map[args:[-c a.b=c push] effect:unknown program:git subcommand:push]",
		"git --new status push":   "map[args:[--new status push] effect:unknown program:git]",
		"git new x":               "map[args:[new x] effect:unknown program:git subcommand:new]",
		"git $X":                  "map[effect:unknown program:git]",
		"git -C $X status":        "map[effect:unknown program:git]",
		`git commit -m "$X"`:      "map[effect:unknown program:git subcommand:commit]",
		"./bin/tool x":            "map[args:[x] effect:unknown program:tool subcommand:]",
		"$X push":                 "map[effect:unknown]",
		"timeout 5 git push":      "map[args:[push] effect:change program:git subcommand:push]",
		"xargs git":               "map[effect:unknown program:git]",
		"xargs wc":                "map[effect:read program:wc subcommand:]",
		"export PATH=.; git show": "map[args:[show] effect:unknown program:git subcommand:show]",
	} {
		parts := slices.DeleteFunc(Read(script, env), func(p Part) bool { return p.Request.Action != ActionRun })
		if got := fmt.Sprint(parts[len(parts)-1].Request.Arguments); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestAnotherMachinesDiskIsNotLookedAt(t *testing.T) {
	here, env := newProject(t, t.TempDir()), Env{Elsewhere: true}
	expect(t, env, "cat "+here.Dir+"//link", "read <"+here.Dir+"/link")
	for _, script := range []string{"cat a.txt", "cat ~/note", "cat /a/../b", "cat " + here.Dir + "/*", "cd " + here.Dir + " && cat a.txt"} {
		expect(t, env, script, "unknown <?")
	}
	expect(t, env, "column -c /nowhere", "unknown")
	expect(t, env, "grep -r x /nowhere", "unknown </nowhere <?")
}

func TestIgnoreFilesCanBringFilesBack(t *testing.T) {
	env := newProject(t, t.TempDir())
	expect(t, env, "rg x src", "read <src <src/main.go")
	expect(t, env, "echo '!.secret' > .ignore; rg x src", "unknown >.ignore <src <src/main.go")
	writeFile(t, env.Dir+"/.ignore", "\ufeff!.secret\r\n")
	expect(t, env, "rg x src", "read <src <src/.secret <src/main.go")
}

func TestAGlobMayCountBytesOrCharacters(t *testing.T) {
	env := newProject(t, t.TempDir())
	writeFile(t, env.Dir+"/é.key", "")
	expect(t, env, "cat *.key", "read <é.key")
	expect(t, env, "cat ??.key", "unknown <?")
}

func TestUnzipAddsASuffix(t *testing.T) {
	env := newProject(t, t.TempDir())
	expect(t, env, "unzip -p a", "read <a")
	writeFile(t, env.Dir+"/a.zip", "")
	expect(t, env, "unzip -p a", "read <a.zip <a")
}

func TestAProjectsSettingsCanMakeAProgramUnknown(t *testing.T) {
	for _, c := range []struct{ file, script string }{
		{"uv.toml", "uv pip list"}, {"uv.toml", "uv pip freeze"}, {"pyproject.toml", "uv pip list"}, {"pyproject.toml", "uv pip show x"},
		{".venv", "uv python list"}, {".python-version", "uv python find"}, {".npmrc", "npm ls"}, {".pnpmfile.cjs", "pnpm ls"},
		{"rust-toolchain", "cargo --version"}, {"rust-toolchain", "rustc --version"}, {"rust-toolchain", "rustup show"},
		{"rust-toolchain.toml", "cargo --version"}, {"rust-toolchain.toml", "rustc -V"}, {"rust-toolchain.toml", "rustup show"},
		{".cargo/config.toml", "cargo --version"}, {".terraform", "terraform validate"},
		{"pnpm-workspace.yaml", "pnpm ls"}, {"package.json", "yarn list"}, {"package.json", "yarn licenses list"},
	} {
		env := newProject(t, t.TempDir())
		writeFile(t, env.Home+"/"+c.file, "") // the user's own is trusted
		expect(t, Env{Dir: env.Home + "/.ssh", Home: env.Home}, c.script, "read")
		expect(t, env, c.script, "read")
		expect(t, env, "touch "+c.file+"; "+c.script, "unknown >"+c.file)
		writeFile(t, env.Dir+"/"+c.file, "")
		expect(t, env, c.script, "unknown")
		expect(t, env, "cd src && "+c.script, "unknown")
	}
}

func TestLimits(t *testing.T) {
	env := newProject(t, t.TempDir())
	for i := range maxFiles + 1 {
		check(t, os.Link(env.Dir+"/a.txt", fmt.Sprint(env.Dir, "/vendor/", i)))
	}
	check(t, os.Symlink("loop", env.Dir+"/loop"))
	check(t, os.Symlink(".", env.Dir+"/src/again"))
	for _, script := range []string{"grep -r x vendor", "cat vendor/*", "cat loop", "grep -R x src", "cat " + strings.Repeat("{a,b}", 40)} {
		if got := summary(Read(script, env), env); !strings.HasPrefix(got, "unknown") || !strings.HasSuffix(got, "<?") {
			t.Errorf("%s: %.200s", script, got)
		}
	}
	expect(t, env, strings.Repeat("true;", 500), "read")
	for _, script := range []string{
		strings.Repeat("true;", maxSteps), "echo " + strings.Repeat("x", maxScript), strings.Repeat("nice ", 10*maxDepth) + "true",
		strings.Repeat("( ", 9000) + "true" + strings.Repeat(" )", 9000), strings.Repeat("(", 100_000),
		strings.Repeat("while true; do cd /; ", 60) + "true" + strings.Repeat("; cd /usr; done", 60),
	} {
		expect(t, env, script, "unknown")
	}
}

// A misspelt role or name would make an entry say something other than what was meant.
func TestTableIsWellFormed(t *testing.T) {
	roles := strings.Fields("text pattern dir only skip own change command method name package literal header setting format awk jq yq daemon resource hostless number python")
	for heading, body := range allRows() {
		if heading == "@variables" || heading == "@tests" || heading == "@git-settings" {
			continue
		}
		e := entry{options: map[string]option{}}
		e.parse(body)
		var used []string
		for name, o := range e.options {
			if used = append(used, o.roles...); strings.ContainsAny(name, "(){}") || name == "--" {
				t.Errorf("%s has the option %s", heading, name)
			}
		}
		for _, f := range e.forms {
			if used = append(used, f.roles...); f.roles == nil {
				t.Errorf("%s has a stray word", heading)
			}
		}
		for _, role := range used {
			if role != "" && role[0] != '{' && actionsOf(role) == nil && !slices.Contains(roles, role) {
				t.Errorf("%s has the role %q", heading, role)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.script)
	}
	env := newProject(f, f.TempDir())
	f.Fuzz(func(t *testing.T, script string) {
		parts := Read(script, env)
		isRead := strings.HasPrefix(summary(parts, env), EffectRead)
		for _, p := range parts {
			if name, ok := p.Request.Arguments["path"].(string); ok && name != filepath.Clean("/"+name) {
				t.Errorf("the path %q is not absolute and clean", name)
			}
			if effect := p.Request.Arguments["effect"]; p.Request.Action == ActionRun && (effect == EffectUnknown) != (p.Why != "") {
				t.Errorf("the effect is %s, and the reason %q", effect, p.Why)
			}
			if _, ok := p.Request.Arguments["program"]; isRead && p.Request.Action == ActionRun && !ok {
				t.Error("an unknown program only reads")
			}
		}
		if len(parts) == 0 || strings.HasPrefix(summary(Read("rm x\n"+script, env), env), EffectRead) {
			t.Error("a command was lost")
		}
	})
}
