// Package reload keeps a running service on the newest good version of a bundle file.
package reload

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/ctrlc-policy/ctrlc/bundle"
)

const (
	// A file this new may be written again without its time changing.
	clockTick = 2 * time.Second
	// What failed is tried again every so many ticks: a narrower policy must not be
	// lost to a store or a disk that was briefly away.
	retryTicks = 10
)

// Watcher polls, because notifications miss network file systems and swapped links.
type Watcher struct {
	Path    string
	Current *bundle.Bundle // nil if none has been read yet
	// Load reads and verifies the file.
	Load func(path string) (*bundle.Bundle, error)
	// Apply puts a bundle in force, or fails and changes nothing.
	Apply func(*bundle.Bundle) error
	// Report is given the bundle in force after an attempt, and why the attempt failed.
	Report func(inForce *bundle.Bundle, err error)

	seen    os.FileInfo // the file as last read; nil if it was too new for its time to show a change
	problem string      // what was wrong with it
	skipped int         // ticks since then
}

// LoadWithin sets Current for the first time. It gives up on a file that is slow to read or to verify.
func (w *Watcher) LoadWithin(timeout time.Duration) error {
	if info, err := os.Stat(w.Path); err == nil && !info.Mode().IsRegular() { // it could be the standard input
		return fmt.Errorf("%s is not a regular file; give a bundle that \"ctrlc build\" wrote", w.Path)
	}
	var b *bundle.Bundle
	done := make(chan error, 1)
	go func() {
		var err error
		b, err = w.Load(w.Path)
		done <- err
	}()
	select {
	case err := <-done:
		w.Current = b
		return err
	case <-time.After(timeout):
		return fmt.Errorf("%s was not read in %s", w.Path, timeout)
	}
}

// Run looks at the file at each tick, and reads it whatever it looks like at each signal.
func (w *Watcher) Run(ctx context.Context, ticks <-chan time.Time, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			w.check(false)
		case <-signals:
			w.check(true)
		}
	}
}

func (w *Watcher) check(asked bool) {
	info, err := os.Stat(w.Path)
	if w.skipped++; err == nil && !asked && unchanged(w.seen, info) && (w.problem == "" || w.skipped < retryTicks) {
		return
	}
	w.seen, w.skipped = nil, 0
	before := w.Current
	if err == nil {
		if time.Since(info.ModTime()).Abs() > clockTick {
			w.seen = info
		}
		err = w.adopt(info)
	}
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	if asked || w.Current != before || problem != w.problem {
		w.Report(w.Current, err)
	}
	w.problem = problem
}

func unchanged(a, b os.FileInfo) bool {
	return a != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (w *Watcher) adopt(info os.FileInfo) error {
	if !info.Mode().IsRegular() { // reading a pipe again would block
		return fmt.Errorf("%s is not a regular file", w.Path)
	}
	next, err := w.Load(w.Path)
	if err != nil {
		return err
	}
	if w.Current != nil {
		if err := CheckOrder(w.Path, w.Current, next); err != nil {
			return err
		}
	}
	if w.Current == nil || claimedSerial(next) != claimedSerial(w.Current) || next.Digest() != w.Current.Digest() {
		if err := w.Apply(next); err != nil {
			return err
		}
		w.Current = next
	}
	return nil
}

// CheckOrder refuses to go from the current bundle to an earlier release, or to another with the same
// serial. Without trusted keys a serial is only a claim, which is still reason enough to refuse.
func CheckOrder(nameOfNext string, current, next *bundle.Bundle) error {
	switch have, serial := claimedSerial(current), claimedSerial(next); {
	case serial < have:
		return fmt.Errorf("%s has serial %d, and serial %d is in force", nameOfNext, serial, have)
	case serial == have && serial > 0 && next.Digest() != current.Digest():
		return fmt.Errorf("%s is another bundle with serial %d; sign it with a higher one", nameOfNext, serial)
	}
	return nil
}

func claimedSerial(b *bundle.Bundle) int64 {
	serial, _ := b.Unverified()
	return serial
}
