package shell

import (
	"context"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// sandbox makes a root that has the system's programs, read-only, and nothing else of this
// machine: no home, no /run and so no daemon's socket. It then runs the test in there.
const sandbox = `set -e
root=$1
mount -t tmpfs none "$root"
for dir in /usr /bin /sbin /lib /lib64 /etc; do
	[ -d $dir ] || continue
	mkdir "$root$dir"
	mount --rbind $dir "$root$dir"
	mount -o remount,bind,ro "$root$dir"
done
mkdir "$root/dev" "$root/proc" "$root/tmp" "$root/testdata"
for name in null zero urandom; do
	touch "$root/dev/$name"
	mount --bind /dev/$name "$root/dev/$name"
done
mount -t proc none "$root/proc"
ln -s /proc/self/fd "$root/dev/fd"
cp "$2" "$root/test"
cp testdata/commands.txt "$root/testdata"
exec chroot "$root" /test -test.run "^$3\$" -test.v
`

const searchPath = "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/go/bin"

// caches are what programs keep up to date for themselves while they only read.
var caches = []string{"project/.git/index", "home/.npm/", "home/.cache/", "home/.kube/cache/", "home/.config/go/", "home/.config/procps/", "home/.terraform.d/"}

func TestCommandsThatReadChangeNothing(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	if changed, _ := runForReal(t, "echo x >> a.txt; chmod +x b.txt"); len(changed) != 2 {
		t.Fatalf("a command that writes two files changed %v", changed)
	}
	ran := 0
	for _, s := range samples(t) {
		if !strings.HasPrefix(s.want, EffectRead) {
			continue
		}
		ran++
		want := strings.Fields(s.want)
		changed, output := runForReal(t, s.script)
		for _, name := range changed {
			if !slices.Contains(want, ">"+strings.NewReplacer("project/", "", "home/", "HOME/").Replace(name)) {
				t.Errorf("%q changed %s", s.script, name)
			}
		}
		for name, listed := range map[string]string{".env": "<.env", ".secret": "<src/.secret", "id": "<HOME/.ssh/id"} {
			if strings.Contains(output, secret+" "+name) && !slices.Contains(want, listed) {
				t.Errorf("%q printed %s", s.script, name)
			}
		}
		for line := range strings.Lines(output) {
			if strings.Contains(line, "command not found") {
				t.Log("not installed: ", strings.Split(line, ": ")[2])
			}
		}
	}
	t.Log("ran ", ran)
	runEveryOption(t)
}

// inSandbox reports whether this process is in the sandbox. If not, it runs the test again in there.
func inSandbox(t *testing.T) bool {
	if os.Getenv("IN_SANDBOX") == "" {
		runInSandbox(t)
		return false
	}
	interfaces, err := net.Interfaces()
	check(t, err)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) || exists("/run") || exists("/var") {
		t.Fatal("the sandbox is open")
	}
	return true
}

func runInSandbox(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts many processes")
	}
	namespaces := []string{"--map-root-user", "--net", "--mount", "--ipc", "--pid", "--fork", "--kill-child"}
	if out, err := exec.Command("unshare", append(namespaces, "true")...).CombinedOutput(); err != nil {
		t.Skipf("it needs unshare and user namespaces: %v %s", err, out)
	}
	self, err := os.Executable()
	check(t, err)
	cmd := exec.Command("unshare", append(namespaces, "sh", "-c", sandbox, "sh", t.TempDir(), self, t.Name())...)
	cmd.Env = []string{searchPath, "IN_SANDBOX=1", everyOption + "=" + os.Getenv(everyOption)}
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatal("the test failed in the sandbox: ", err)
	}
}

// runForReal runs a script in a new project, and lists the files that it changed.
func runForReal(t *testing.T, script string) (changed []string, output string) {
	root := t.TempDir()
	env := newProject(t, root)
	run := func(script string) ([]byte, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, "bash", "-c", script)
		cmd.Dir, cmd.Env, cmd.WaitDelay = env.Dir, []string{searchPath, "HOME=" + env.Home}, time.Second
		return cmd.CombinedOutput()
	}
	if strings.Contains(script, "git") {
		if out, err := run("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first && touch src/main.go"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	before := snapshot(t, root)
	out, _ := run(script)
	after := snapshot(t, root)
	names := maps.Clone(before)
	maps.Copy(names, after)
	for name := range names {
		isCache := slices.ContainsFunc(caches, func(cache string) bool { return strings.HasPrefix(name, cache) || strings.HasPrefix(cache, name+"/") })
		if before[name] != after[name] && !isCache {
			changed = append(changed, name)
		}
	}
	return changed, string(out)
}

func snapshot(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		state := info.Mode().String()
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(name)
			state += info.ModTime().String() + string(data)
		}
		files[strings.TrimPrefix(name, root+"/")] = state
		return nil
	}))
	return files
}
