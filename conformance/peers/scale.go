package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/conformance/peers/internal/workload"
)

// scaleCommands run in order, in a directory that scaleFiles has filled.
var scaleCommands = []struct {
	name, args string
	status     int
	prints     string // something that only a full run does
}{
	{"check, YAML", "check policy.yaml", 0, "ok: "},
	{"check, an error a rule", "check faulty.yaml --format sarif", 1, "invalid-value"},
	{"build, YAML", "build policy.yaml", 0, "wrote"},
	{"build, JSON", "build policy.json", 0, "wrote"},
	{"build, CUE, a fifth as many", "build policy.cue -o cue.bundle", 0, "wrote"},
	{"build, CEL", "build cel.yaml -o cel.bundle", 0, "wrote"},
	{"build, typed", "build typed -o typed.bundle", 0, "wrote"},
	{"verify", "verify policy.bundle", 0, "ok "},
	{"inspect", "inspect policy.bundle", 0, "grant-00009"},
	{"eval, a line an action", "eval policy.bundle requests.jsonl", 0, `"deny"`},
	{"explain, bundle", "explain policy.bundle request.json", 0, "grant"},
	{"explain, sources", "explain policy.yaml request.json", 0, "grant"},
	{"graph", "graph policy.bundle", 0, "grant-00009"},
	{"test, a case an action", "test policy.yaml tests.yaml", 0, "ok: "},
	{"diff, one rule", "diff policy.bundle widened.yaml --format json", 1, `"widened"`},
	{"diff, every action", "diff policy.bundle swapped.yaml --format json", 1, `"widened"`},
	{"sign", "sign policy.bundle --key ../key --serial 1", 0, "sha256:"},
}

func (b *bench) scaleFiles(n int) string {
	w := workload.New(n, b.seed)
	policy := w.YAML(workload.Suffix)
	actions, grants, _ := bytes.Cut(w.YAML(workload.Typed), []byte("authority:")) // too large for one file
	dir := fmt.Sprintf("scale/%d/", n)
	for name, data := range map[string][]byte{
		"policy.yaml": policy, "policy.json": w.JSON(),
		"policy.cue":         workload.New(max(10, n/5), b.seed).JSON(), // 100,000 actions are past CUE's limits
		"faulty.yaml":        bytes.ReplaceAll(policy, []byte("decision: "), []byte("decision: x")),
		"cel.yaml":           w.YAML(workload.InCEL),
		"typed/actions.yaml": actions, "typed/grants.yaml": append([]byte("schema: ctrlc.policy/v1\nauthority:"), grants...),
		"widened.yaml": w.Widened().YAML(workload.Suffix), "swapped.yaml": w.Swapped().YAML(workload.Suffix),
		"request.json": w.Lines(1), "requests.jsonl": w.Lines(n), "tests.yaml": w.Tests(n),
	} {
		b.write(dir+name, data)
	}
	return filepath.Join(b.dir, dir)
}

// scale times each command that needs no store, up to ten times the largest size.
func (b *bench) scale() error {
	if err := b.buildPrograms(false); err != nil {
		return err
	}
	large := slices.Max(b.sizes)
	sizes := slices.Compact([]int{slices.Min(b.sizes), large, 10 * large})
	dirs := mapped(sizes, b.scaleFiles)
	m, err := b.newMeter(filepath.Dir(dirs[0]))
	if err != nil {
		return err
	}
	if _, err := m.run(m.dir, "keygen -o key", 0, ""); err != nil {
		return err
	}
	header := []string{"Command"}
	for _, n := range sizes {
		header = append(header, count(n)+" actions", "CPU", "Memory")
	}
	t := newTable(append(header, "CPU, last tenfold", "Memory, last tenfold")...)
	for _, c := range scaleCommands {
		row, usages := []string{c.name}, []usage{}
		for _, dir := range dirs {
			u, err := medianUsage(b.rounds, func() (usage, error) { return m.run(dir, c.args, c.status, c.prints) })
			if b.failed(c.name, err) {
				break
			}
			row, usages = append(row, duration(u.wall), duration(u.cpu), size(u.peak)), append(usages, u)
		}
		if n := len(dirs); len(usages) == n {
			from, to := usages[n-2], usages[n-1]
			row = append(row, b.atMost(to.cpu/from.cpu, growthLimit, "x"), b.atMost(to.peak/from.peak, growthLimit, "x"))
		}
		t.add(row...)
	}
	b.print(t)
	return nil
}

// usage is what a process took, in nanoseconds and bytes.
type usage struct{ wall, cpu, peak float64 }

// meter runs ctrlc under internal/peak, and keeps its files in dir.
type meter struct{ ctrlc, dir string }

func (b *bench) newMeter(dir string) (m meter, err error) {
	if m.dir, err = filepath.Abs(dir); err != nil {
		return m, err
	}
	if m.ctrlc, err = exec.LookPath(b.ctrlc); err != nil {
		return m, err
	}
	if out, err := exec.Command("go", "build", "-o", filepath.Join(m.dir, "peak"), "./internal/peak").CombinedOutput(); err != nil {
		return m, fmt.Errorf("building internal/peak: %w: %s", err, out)
	}
	m.ctrlc, err = filepath.Abs(m.ctrlc)
	return m, err
}

// run fails unless the command has the given status and prints the given text.
func (m meter) run(dir, args string, status int, prints string) (u usage, err error) {
	figures := filepath.Join(m.dir, "figures")
	cmd := exec.Command(filepath.Join(m.dir, "peak"), append([]string{figures, m.ctrlc}, strings.Fields(args)...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return u, err
	}
	if cmd.ProcessState.ExitCode() != status || !bytes.Contains(out, []byte(prints)) {
		return u, fmt.Errorf("want status %d and %q, got %d and %.300q", status, prints, cmd.ProcessState.ExitCode(), out)
	}
	text, err := os.ReadFile(figures)
	if err == nil {
		_, err = fmt.Sscan(string(text), &u.wall, &u.cpu, &u.peak)
	}
	return u, err
}

// medianUsage starts no further round once a second has gone.
func medianUsage(rounds int, run func() (usage, error)) (usage, error) {
	var walls, cpus, peaks []float64
	for start := time.Now(); len(walls) < rounds && time.Since(start) < time.Second; {
		u, err := run()
		if err != nil {
			return u, err
		}
		walls, cpus, peaks = append(walls, u.wall), append(cpus, u.cpu), append(peaks, u.peak)
	}
	return usage{median(walls), median(cpus), median(peaks)}, nil
}
