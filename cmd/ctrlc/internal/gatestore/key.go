package gatestore

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func (l *Location) namedKey() (ed25519.PrivateKey, error) {
	l.keyFile = l.KeyFile
	return keyfile.ReadPrivate(l.KeyFile)
}

// legacyKeys returns the default keys that the first release made for stores on a server.
func (l Location) legacyKeys() []string {
	return slices.DeleteFunc(l.Policy.legacy("gate.key"), func(path string) bool { return !exists(path) })
}

// hasDefaultKey reports whether there is a key that only this store can account for.
func (l Location) hasDefaultKey(s state) bool {
	if l.isURL() {
		return len(s.unseen(l.legacyKeys())) > 0
	}
	return exists(l.store + ".key")
}

// defaultKey makes a key only for a store whose log is empty. It never lets a log be
// continued with a key that nobody chose and that no verifier knows.
func (l *Location) defaultKey(s state, info gate.StoreInfo, create bool) (key ed25519.PrivateKey, err error) {
	if l.keyFile = l.store + ".key"; l.isURL() {
		if l.keyFile, err = l.serverKeyFile(s, info); err != nil {
			return nil, err
		}
	}
	if create && info.Signer == "" && !exists(l.keyFile) {
		if _, key, err = ed25519.GenerateKey(nil); err == nil {
			err = saveKey(l.keyFile, key)
		}
		if err != nil {
			return nil, fmt.Errorf("the store's key cannot be made; give one with --gate-key: %w", err)
		}
	}
	if err := finishRotation(l.keyFile, info); err != nil {
		return nil, err
	}
	switch key, err = keyfile.ReadPrivate(l.keyFile); {
	case errors.Is(err, fs.ErrNotExist) && l.isURL():
		return nil, fmt.Errorf("the store's key is not at %s; give it with --gate-key, or copy the file of that name from the host that made the store", l.keyFile)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the store's key is not at %s; give it with --gate-key", l.keyFile)
	case err != nil:
		return nil, err
	case !maySign(key, info):
		return nil, fmt.Errorf("the store's log is signed by key %s, which is not the one in %s; give it with --gate-key", info.Signer, l.keyFile)
	case l.isURL() && !slices.Contains(l.legacyKeys(), l.keyFile):
		return key, s.add(keyOfStore, info.ID, l.keyFile)
	}
	return key, nil
}

func maySign(key ed25519.PrivateKey, info gate.StoreInfo) bool {
	return info.Signer == "" || info.Signer == bundle.KeyID(key.Public().(ed25519.PublicKey))
}

// serverKeyFile names a key after the store's id, so that every spelling of its URL finds one key.
// It copies a key of the first release there, to be found from any directory, or else
// uses that key where it is.
func (l Location) serverKeyFile(s state, info gate.StoreInfo) (path string, err error) {
	paths, err := s.get(keyOfStore, info.ID)
	if len(paths) == 0 && s.dir == "" {
		err = cmp.Or(err, errNoStateDir)
	}
	path = append(paths, filepath.Join(s.dir, "keys", info.ID+".key"))[0]
	for _, legacy := range l.legacyKeys() {
		key, unreadable := keyfile.ReadPrivate(legacy)
		if unreadable != nil || !maySign(key, info) {
			continue
		}
		if err == nil {
			err = cmp.Or(saveKey(path, key), s.add(legacySeen, legacy, ""))
		}
		if isReadOnly(err) {
			return legacy, nil
		}
		break
	}
	return path, err
}

// saveKey writes a key, unless the file already exists.
func saveKey(path string, key ed25519.PrivateKey) error {
	private, _, err := keyfile.Encode(key)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return createOnce(path, private)
}

// createOnce links a finished file into place. Of many processes one wins, and none
// sees half of what it wrote.
func createOnce(path string, data []byte) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), ".ctrlc-"+rand.Text())
	if err := safefile.Create(temporary, data, 0o600); err != nil {
		return err
	}
	err := os.Link(temporary, path)
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	// A log must not outlive its key in a power cut. Not every system can do this.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return errors.Join(err, os.Remove(temporary))
}
