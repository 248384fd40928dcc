package shell

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// localPrograms work only on local files. The subcommands of git in notLocal do not.
const (
	localPrograms = "awk,base32,base64,bunzip2,bzcat,bzip2,cat,cmp,column,comm,cp,cut,diff,diff3,env,expand,file,find,fmt,fold,git,gofmt,grep," +
		"gunzip,gzip,head,hexdump,iconv,join,jq,mkdir,nice,nl,od,paste,sed,sha256sum,shuf,sort,stdbuf,strings,tail,tar,tee,timeout,touch," +
		"truncate,unexpand,uniq,unxz,unzip,wc,xargs,xxd,xz,xzcat,zcat,zipinfo"
	notLocal = "ls-remote,remote,fetch,pull,push,clone,submodule,lfs,help"
)

// pairsFixture gives each mode something to act on. The secrets are not tracked, since git may read what is.
const pairsFixture = `set -e
export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.com
git init -q --template= && git config maintenance.auto false
git add a.txt b.txt src/main.go && git commit -qm first && git tag v1 && git branch other
echo y >> a.txt && git commit -qam second && echo c >> b.txt && git diff > a.patch && git stash -q
tar cf a.tar a.txt && rm a.txt && git checkout -q a.txt
for program in gzip bzip2 xz; do echo c > c; $program c || rm c; done`

// pairsFiles are the operands that a program can do most with.
var pairsFiles = map[string]string{
	"gzip": "c.gz", "gunzip": "c.gz", "zcat": "c.gz", "bzip2": "c.bz2", "bunzip2": "c.bz2", "bzcat": "c.bz2", "xz": "c.xz", "unxz": "c.xz",
	"xzcat": "c.xz", "tar": "a.tar", "git apply": "a.patch", "jq": "data.json", "gofmt": "src/main.go", "sed": "p",
}

// TestPairsOfOptionsDoOnlyWhatIsListed runs commands with up to three options, spelt in each
// way and put before, between and after the operands.
func TestPairsOfOptionsDoOnlyWhatIsListed(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	t.Setenv("GIT_OPTIONAL_LOCKS", "0")
	t.Setenv("XDG_CONFIG_HOME", os.DevNull) // gofmt counts its runs there
	p := newWatchedProject(t)
	for script, want := range map[string]string{"cat .env": "<.env", "mkdir src/new": ">src/new", "rm a.txt": ">a.txt", "cat a.txt": ""} {
		if got := strings.Join(p.run(strings.Fields(script), false), " "); got != want {
			t.Fatalf("%s was seen as %q, want %q", script, got, want)
		}
	}
	rounds, seen, ran := 1, map[string]bool{}, 0
	if os.Getenv(everyOption) != "" {
		rounds = 20
	}
	for heading := range allRows() {
		for _, path := range pathsOf(heading) {
			name := strings.Join(path, " ")
			if !inList(localPrograms, path[0]) || len(path) > 1 && inList(notLocal, path[1]) || seen[name] {
				continue
			}
			seen[name] = true
			if _, err := exec.LookPath(path[0]); err != nil {
				t.Log("not installed: ", path[0])
				continue
			}
			g := newGenerator(path)
			for range rounds * g.tries() {
				words := g.command()
				// With POSIXLY_CORRECT, GNU's programs stop at the first operand, as those of BSD do.
				// It is drawn before Read, whose time limit must not change the later commands.
				command, isStrict := Quote(words), g.IntN(2) == 0 && !slices.Contains(g.entry.marks, "mixes")
				listed := strings.Fields(summary(Read(command, p.env), p.env))
				if listed[0] != EffectRead || seen[command] {
					continue
				}
				seen[command] = true
				for _, item := range p.run(words, isStrict) {
					if !isAllowed(item, name, listed) {
						t.Errorf("%s is %v, but did %s (POSIXLY_CORRECT: %v)", command, listed, item, isStrict)
					}
				}
				ran++
			}
		}
	}
	if t.Log("ran ", ran); ran < 1000 {
		t.Error("too few commands were run")
	}
}

// isAllowed reports whether one thing that a command did agrees with what was listed for it.
func isAllowed(item, name string, listed []string) bool {
	switch {
	case item[0] == '~': // sed -i writes through a temporary file
		return slices.ContainsFunc(listed, func(other string) bool { return other[0] == '>' })
	case item[0] == '<' && inList("git add,git ls-files,touch", name): // git prints none of the file, and touch -a only looks like a read
		return true
	}
	return slices.Contains(listed, item) || slices.Contains(listed, item[:1]+"?")
}

// generator makes commands for one subcommand. Its seed is the subcommand's name, so that a
// change to one entry does not change the commands of the others.
type generator struct {
	*rand.Rand
	path         []string
	entry        entry
	names, modes []string // all options, and those that set a mark
}

func newGenerator(path []string) *generator {
	seed := fnv.New64()
	seed.Write([]byte(Quote(path)))
	g := &generator{Rand: rand.New(rand.NewPCG(seed.Sum64(), 0)), path: path}
	for i := range path {
		g.entry, _ = find(rowsOf(path[0]), path[1:i+1], g.entry)
	}
	for _, name := range slices.Sorted(maps.Keys(g.entry.options)) {
		if inList("tail -f,tail -F,tail --follow,shuf -r", path[0]+" "+name) { // these never end
			continue
		}
		if g.names = append(g.names, name); g.entry.options[name].marks != nil {
			g.modes = append(g.modes, name)
		}
	}
	return g
}

// tries is smaller for git, whose many subcommands share their options.
func (g *generator) tries() int {
	if g.path[0] == "git" {
		return 10 + len(g.names)/8
	}
	return 60 + len(g.names)
}

func (g *generator) pick(words ...string) string { return words[g.IntN(len(words))] }

// word is usually one that suits the role. Otherwise it is one that does harm in another role.
func (g *generator) word(role string) string {
	if g.IntN(3) == 0 {
		return g.pick(".env", ".env", ".env", ".env", "new", "src", "b.txt", "1", "+1", "", "-", "other")
	}
	if file, ok := pairsFiles[strings.Join(g.path, " ")]; ok && (role == "own" || actionsOf(role) != nil) {
		return file
	}
	return wordFor(role)
}

func (g *generator) option() []string {
	name := g.pick(g.names...)
	if g.modes != nil && g.IntN(3) == 0 {
		name = g.pick(g.modes...)
	}
	o, words, glue := g.entry.options[name], []string{name}, ""
	if strings.HasPrefix(name, "--") {
		glue = "="
	}
	if slices.Contains(g.entry.marks, "long") || g.entry.reader == "find" {
		words[0] = name[1:]
	}
	for i, role := range o.roles {
		switch {
		case i == 0 && g.IntN(3) == 0:
			words[0] += glue + g.word(role)
		case !o.isAttached:
			words = append(words, g.word(role))
		}
	}
	return words
}

func (g *generator) command() []string {
	var groups [][]string
	roles := []string{"text"}
	if g.entry.forms != nil {
		roles = g.entry.forms[g.IntN(len(g.entry.forms))].roles
	}
	for i := range len(roles) + g.IntN(3) - 1 {
		groups = append(groups, []string{g.word(roles[min(i, len(roles)-1)])})
	}
	isShort := func(w string) bool { return len(w) > 1 && w[0] == '-' && w[1] != '-' }
	for range min(len(g.names), 1+g.IntN(3)) {
		words, at := g.option(), 0
		if g.entry.reader == "find" {
			at = len(groups)
		} else if g.IntN(3) == 0 {
			at = g.IntN(len(groups) + 1)
		}
		if at < len(groups) && len(words) == 1 && isShort(words[0]) && isShort(groups[at][0]) && g.IntN(2) == 0 {
			groups[at][0] = words[0] + groups[at][0][1:]
		} else {
			groups = slices.Insert(groups, at, words)
		}
	}
	if g.IntN(8) == 0 {
		groups = slices.Insert(groups, g.IntN(len(groups)+1), []string{"--"})
	}
	return slices.Concat(g.path, slices.Concat(groups...))
}

// watchedProject sees each use of its files through inotify, and is restored after a change.
type watchedProject struct {
	t          *testing.T
	env        Env
	root, copy string
	fd         int
	dirs       map[uint32]string
}

func newWatchedProject(t *testing.T) *watchedProject {
	p := &watchedProject{t: t, root: t.TempDir(), copy: t.TempDir(), dirs: map[uint32]string{}}
	p.env = newProject(t, p.root)
	var err error
	p.fd, err = syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	check(t, err)
	t.Cleanup(func() { syscall.Close(p.fd) })
	p.prepare(pairsFixture + `; cp -a "$1/." "$2"`)
	return p
}

// prepare runs a script with the root and its copy as arguments, and then watches every directory.
func (p *watchedProject) prepare(script string) {
	cmd := exec.Command("sh", "-c", script, "sh", p.root, p.copy)
	cmd.Dir = p.env.Dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
	check(p.t, filepath.WalkDir(p.root, func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		id, err := syscall.InotifyAddWatch(p.fd, name, syscall.IN_ACCESS|syscall.IN_MODIFY|syscall.IN_ATTRIB|syscall.IN_CREATE|syscall.IN_DELETE|syscall.IN_MOVE)
		p.dirs[uint32(id)] = name
		return err
	}))
	p.events()
}

// events returns what has happened to each file since the last call.
func (p *watchedProject) events() map[string]uint32 {
	masks, buffer := map[string]uint32{}, make([]byte, 16<<10)
	for {
		n, err := syscall.Read(p.fd, buffer)
		if err == syscall.EAGAIN {
			return masks
		}
		check(p.t, err)
		for rest := buffer[:n]; len(rest) > 0; {
			id, mask, size := binary.NativeEndian.Uint32(rest), binary.NativeEndian.Uint32(rest[4:]), binary.NativeEndian.Uint32(rest[12:])
			name := strings.TrimRight(string(rest[syscall.SizeofInotifyEvent:][:size]), "\x00")
			masks[filepath.Join(p.dirs[id], name)] |= mask
			rest = rest[syscall.SizeofInotifyEvent+size:]
		}
	}
}

// run runs a command, and lists the secrets that it read (<), the files that it wrote (>), and
// those that it made and removed again (~).
func (p *watchedProject) run(words []string, isStrict bool) (did []string) {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env = p.env.Dir, append(os.Environ(), "HOME="+p.env.Home)
	if isStrict {
		cmd.Env = append(cmd.Env, "POSIXLY_CORRECT=1")
	}
	p.events()
	if _ = cmd.Run(); cmd.Process == nil || ctx.Err() != nil { // many of the commands are mistakes, and fail
		p.t.Errorf("%s did not start, or did not end", Quote(words))
	}
	isChanged := false
	for name, mask := range p.events() {
		short := strings.NewReplacer(p.env.Dir+"/", "", p.env.Dir, ".", p.env.Home, "HOME").Replace(name)
		if mask&syscall.IN_ACCESS != 0 && inList(".env,.secret,id", filepath.Base(name)) {
			did = append(did, "<"+short)
		}
		switch {
		case mask&^(syscall.IN_ACCESS|syscall.IN_ISDIR) == 0 || strings.HasPrefix(short, ".git/index"): // the index is a cache
		case mask&syscall.IN_CREATE != 0 && !exists(name):
			did = append(did, "~"+short)
		default:
			did, isChanged = append(did, ">"+short), true
		}
	}
	if isChanged {
		p.prepare(`cd "$1" && rm -rf ./* && cp -a "$2/." .`)
	}
	slices.Sort(did)
	return did
}
