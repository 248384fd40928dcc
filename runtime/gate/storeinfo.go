package gate

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// StoreInfo is what can be known of a store without its key.
type StoreInfo struct {
	// ID is the same for a store and its copies, and differs for any other.
	ID string
	// Environment is empty until a bundle has been used with the store.
	Environment string
	// Signer is the id of the key that signed the log's last event. It is empty if the log is.
	Signer string
}

// ErrNoStore is wrapped by the error of [InspectStore] when there is no store.
var ErrNoStore = errors.New("no store has been made there")

// InspectedStore is an open store that has no gate yet. Call either Open or Close, once.
//
// It is exported only for the ctrlc command, and may change in any release.
type InspectedStore struct {
	StoreInfo
	location string
	store    *store.Store
}

// InspectStore describes a store and logs nothing, so a program can check that it has the
// right store and key before it opens a gate. If there is no store it makes one, or with
// create false returns [ErrNoStore].
func InspectStore(ctx context.Context, location string, create bool) (*InspectedStore, error) {
	var info StoreInfo
	s, err := store.Open(ctx, location, create)
	// A server's missing socket or certificate is an ErrNotExist too, but one from the system.
	if _, fromSystem := errors.AsType[syscall.Errno](err); !create && errors.Is(err, fs.ErrNotExist) && !(fromSystem && store.IsURL(location)) {
		err = ErrNoStore
	} else if err == nil {
		if err = s.View(ctx, func(tx *store.Tx) { info = describeStore(tx) }); err != nil {
			err = errors.Join(err, s.Close())
		}
	}
	if err != nil {
		return nil, &Refusal{Reason: StoreUnavailable, Err: err}
	}
	return &InspectedStore{info, location, s}, nil
}

// Open is [Open] on this store, whatever config.Store says. It closes the store if it fails.
func (s *InspectedStore) Open(ctx context.Context, config Config) (*Host, error) {
	config.Store = s.location
	host, err := openHost(ctx, config, func(context.Context) (*store.Store, error) { return s.store, nil })
	if err != nil {
		_ = s.Close() // it may be closed already, and the first error says more
	}
	return host, err
}

// Close closes the store.
func (s *InspectedStore) Close() error { return s.store.Close() }

func describeStore(tx *store.Tx) StoreInfo {
	t := txn{Tx: tx}
	t.Bind(tx)
	signer, _ := lastSigner(&t.Meta, t.Log) // it is "unknown" if the last event cannot be read
	return StoreInfo{ID: t.Meta.ID(), Environment: t.Meta.Environment, Signer: signer}
}

// StoreFiles lists the files that make up a SQLite store, whether or not they exist now.
// It returns nil for a URL.
func StoreFiles(location string) []string { return store.Files(location) }
