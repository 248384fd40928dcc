package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

const (
	defaultLease       = period(15 * time.Minute)
	defaultApprovalTTL = period(15 * time.Minute)
)

// principalFlag is --as AGENT[/USER].
type principalFlag struct{ gate.Principal }

func (p *principalFlag) addTo(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(p, "as", usage)
	require(cmd, "as")
}

func (p *principalFlag) String() string { return p.Agent }
func (p *principalFlag) Type() string   { return "AGENT[/USER]" }

func (p *principalFlag) Set(text string) error {
	if p.Agent != "" {
		return errors.New("give it once")
	}
	subject, err := lang.ParseSubject(text)
	p.Agent, p.User = subject.Agent, subject.User
	return err
}

// bundleFlags are --bundle and what says whether to trust it.
type bundleFlags struct {
	path  string
	trust trustFlags
}

func (f *bundleFlags) addTo(cmd *cobra.Command, usage string) {
	addSingle(cmd, &f.path, "bundle", usage)
	f.trust.addTo(cmd)
}

// load returns nil if the flag is optional and was left out.
func (f *bundleFlags) load() (*bundle.Bundle, error) {
	if f.path != "" {
		return f.trust.load(f.path)
	}
	if f.trust.digest != "" || f.trust.keyFiles != nil {
		return nil, errors.New("--key and --digest check a bundle, and there is no --bundle")
	}
	return nil, nil
}

// storeFlags are the flags of every command that opens a gate.
type storeFlags struct{ gatestore.Location }

func (f *storeFlags) addTo(cmd *cobra.Command) {
	addSingle(cmd, &f.Store, "store", "the gate's store, a SQLite file or PostgreSQL: `PATH|URL` (default .ctrlc/gate.db)")
	addSingle(cmd, &f.KeyFile, "gate-key", "the `FILE` with the gate's private key (default PATH.key, or .ctrlc/gate.key for a URL)")
}

// use runs work on a store that is already in use.
func (f *storeFlags) use(cmd *cobra.Command, work func(context.Context, *gate.Host) error) error {
	host, err := f.Open(cmd.Context())
	if err != nil {
		return unusable(err)
	}
	defer host.Close()
	return gateError(work(cmd.Context(), host))
}

// enforceFlags are the flags of the commands that decide, and so may make a store.
type enforceFlags struct {
	store       storeFlags
	bundle      bundleFlags
	environment string
}

func (f *enforceFlags) addTo(cmd *cobra.Command) {
	f.store.addTo(cmd)
	f.bundle.addTo(cmd, "the policy's bundle `FILE`")
	addEnvironment(cmd, &f.environment)
	require(cmd, "bundle")
}

func addEnvironment(cmd *cobra.Command, name *string) {
	addSingle(cmd, name, "environment", "the environment's `NAME`; a store keeps to its first (default: the bundle's)")
}

func (f *enforceFlags) open(ctx context.Context, b *bundle.Bundle, config gate.Config) (*gate.Host, error) {
	config.Bundle, config.Environment = b, f.environment
	return f.store.OpenOrCreate(ctx, config)
}

// shellActor is the name given, or else the account's. Nobody has verified either.
func shellActor(name string) gate.Actor {
	if account, err := user.Current(); err == nil {
		name = cmp.Or(name, account.Username)
	}
	return gate.Actor{Name: cmp.Or(name, fmt.Sprintf("uid %d", os.Getuid())), Verified: false}
}

// operatorFlags are the flags of a command whose act is logged under a name.
type operatorFlags struct {
	storeFlags
	name string
}

func (f *operatorFlags) addTo(cmd *cobra.Command) {
	f.storeFlags.addTo(cmd)
	addSingle(cmd, &f.name, "as", "the `USER` to record in the log (default: your account's name)")
}

func (f *operatorFlags) actor() gate.Actor { return shellActor(f.name) }
