package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/reload"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// shadowFlags name a candidate bundle. Nothing that is wrong with it may stop a call.
type shadowFlags struct {
	path    string
	timeout period
}

func (f *shadowFlags) addTo(cmd *cobra.Command) {
	f.timeout = period(2 * time.Second)
	addSingle(cmd, &f.path, "shadow", "log where the candidate in this bundle `FILE` would decide otherwise")
	cmd.Flags().Var(&f.timeout, "shadow-timeout", "give up on the candidate once it has kept a call waiting this long")
}

// fitHook leaves most of a hook's deadline to the real decision.
func (f *shadowFlags) fitHook(workspace string, deadline period) {
	f.timeout = min(f.timeout, deadline/4)
	if f.path != "" && !filepath.IsAbs(f.path) {
		f.path = filepath.Join(workspace, f.path)
	}
}

// ownFile returns the file to protect, so that an agent cannot rewrite what may be enforced next.
// Protecting a directory that was named by mistake would refuse the calls to all its files.
func (f *shadowFlags) ownFile() string {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return ""
	}
	return f.path
}

// start checks the candidate with the trusted keys, and only warns if it is bad. A service then
// follows the file until ctx ends.
func (f *shadowFlags) start(ctx context.Context, host *gate.Host, keyFiles []string, isService bool, stderr io.Writer) {
	w := &reload.Watcher{Path: f.path, Load: (&trustFlags{keyFiles: keyFiles}).load}
	w.Apply = func(b *bundle.Bundle) error { host.SetShadow(b, time.Duration(f.timeout)); return nil }
	w.Report = func(candidate *bundle.Bundle, err error) {
		if err != nil {
			warn(stderr, "warning: the candidate was not loaded: %v", err)
		} else if isService {
			warn(stderr, "shadowing with %s", candidate.Digest())
		}
	}
	err := w.LoadWithin(time.Duration(f.timeout))
	host.SetShadow(w.Current, time.Duration(f.timeout))
	w.Report(w.Current, err)
	if isService {
		hangUps := make(chan os.Signal, 1)
		signal.Notify(hangUps, syscall.SIGHUP)
		go w.Run(ctx, time.Tick(reloadInterval), hangUps)
	}
}
