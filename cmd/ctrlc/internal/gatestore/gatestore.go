// Package gatestore finds a gate's store and key from what was typed at a shell,
// and makes them on first use.
package gatestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

// Dir holds the default store, and the key of a store on a server.
const Dir = ".ctrlc"

// Location is where a gate lives. An empty field has its default.
type Location struct {
	// Store is a SQLite file or a postgres:// URL.
	Store string
	// KeyFile holds the gate's private key. One that is named is never made.
	KeyFile string

	home string // what holds Dir; empty for the working directory
}

func (l Location) store() string { return cmp.Or(l.Store, filepath.Join(l.dir(), "gate.db")) }
func (l Location) dir() string   { return filepath.Join(l.home, Dir) }
func (l Location) isURL() bool   { return strings.Contains(l.Store, "://") }

// hasFile takes an empty file for none, since mktemp leaves one.
func (l Location) hasFile() bool {
	info, err := os.Stat(l.store())
	return !l.isURL() && err == nil && info.Size() > 0
}

// Open opens a store that is in use. It makes neither a file nor a key, so a
// misspelt name is not taken for a store in which nothing has happened.
func (l Location) Open(ctx context.Context) (*gate.Host, error) {
	key, err := l.Key()
	if err == nil {
		err = l.checkExists()
	}
	if err != nil {
		return nil, err
	}
	host, err := l.open(ctx, gate.Config{Key: key, MustExist: true})
	if err != nil {
		return nil, err
	}
	environment, err := inspector(host).Environment(ctx)
	if err == nil && environment == "" {
		err = errors.New("no gate has used that store yet; check --store")
	}
	if err != nil {
		return nil, errors.Join(err, host.Close())
	}
	return host, nil
}

// OpenOrCreate fills in config's store and key, making them if they are new. Any
// number of processes may do so at once.
func (l Location) OpenOrCreate(ctx context.Context, config gate.Config) (_ *gate.Host, err error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	if l.Store == "" || l.KeyFile == "" && filepath.Dir(l.keyFile()) == l.dir() {
		if err := makeDir(l.dir()); err != nil {
			return nil, err
		}
	}
	// The key is made before the store, so a store that lacks one has lost it.
	if l.KeyFile == "" && !l.hasFile() {
		if err := makeKey(l.keyFile()); err != nil {
			return nil, err
		}
	}
	if config.Key, err = l.Key(); err != nil {
		return nil, err
	}
	return l.open(ctx, config)
}

func (l Location) open(ctx context.Context, config gate.Config) (*gate.Host, error) {
	config.Store = l.store()
	host, err := gate.Open(ctx, config)
	if err != nil || !l.isURL() || l.KeyFile != "" {
		return host, err
	}
	if err := l.checkSigner(ctx, host, config.Key); err != nil {
		return nil, errors.Join(err, host.Close())
	}
	return host, nil
}

func (l Location) checkExists() error {
	if l.isURL() || l.hasFile() {
		return nil
	}
	return fmt.Errorf("there is no store at %s; check --store and the directory (the first command that decides a call or starts a task makes one)", l.store())
}

// inspector only reads, so its name is never logged.
func inspector(host *gate.Host) *gate.Operator { return host.Operator(gate.Actor{Name: "ctrlc"}) }
