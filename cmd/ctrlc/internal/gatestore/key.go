package gatestore

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func (l Location) keyFile() string {
	if l.isURL() {
		return cmp.Or(l.KeyFile, filepath.Join(l.dir(), "gate.key"))
	}
	return cmp.Or(l.KeyFile, l.store()+".key")
}

// Key reads the gate's key, which must exist.
func (l Location) Key() (ed25519.PrivateKey, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	key, err := keyfile.ReadPrivate(l.keyFile())
	if errors.Is(err, fs.ErrNotExist) && l.KeyFile == "" {
		return nil, cmp.Or(l.checkExists(), fmt.Errorf("the store's key is not at %s; check --store, or give the key with --gate-key", l.keyFile()))
	}
	return key, err
}

// checkSigner stops a second host, or a second directory, from signing a shared log
// with a key that was only made by default and that no verifier knows.
func (l Location) checkSigner(ctx context.Context, host *gate.Host, key ed25519.PrivateKey) error {
	for line, err := range inspector(host).Log(ctx) {
		var first *audit.Event
		if err == nil {
			first, err = audit.Parse(line)
		}
		if err == nil && first.Key != bundle.KeyID(key.Public().(ed25519.PublicKey)) {
			err = fmt.Errorf("the store's log is signed by key %s, which is not the one in %s; give it with --gate-key", first.Key, l.keyFile())
		}
		return err
	}
	return nil
}

func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return createOnce(filepath.Join(dir, ".gitignore"), func() ([]byte, error) { return []byte("*\n"), nil })
}

func makeKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return createOnce(path, func() ([]byte, error) {
		_, key, err := ed25519.GenerateKey(nil)
		if err != nil {
			return nil, err
		}
		private, _, err := keyfile.Encode(key)
		return private, err
	})
}

// createOnce links a finished file into place. Of many processes one wins, and none
// sees half of what it wrote.
func createOnce(path string, content func() ([]byte, error)) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err := content()
	if err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), ".ctrlc-"+rand.Text())
	if err := safefile.Create(temporary, data, 0o600); err != nil {
		return err
	}
	if err = os.Link(temporary, path); errors.Is(err, fs.ErrExist) {
		err = nil
	}
	// A log must not outlive its key in a power cut. Not every system can do this.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return errors.Join(err, os.Remove(temporary))
}
