package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/input"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/keyfile"
)

// trustFlags are the flags of every command that loads a bundle.
type trustFlags struct {
	digest   pinnedDigest
	keyFiles []string
}

func (f *trustFlags) addTo(cmd *cobra.Command) {
	f.digest.addTo(cmd)
	cmd.Flags().StringArrayVar(&f.keyFiles, "key", nil, "refuse a bundle that no public key in this `FILE` has signed; repeat to trust more")
}

// trust reads the key files.
func (f *trustFlags) trust() (bundle.Trust, error) {
	trust := bundle.Trust{Digest: string(f.digest)}
	for _, path := range f.keyFiles {
		if path == "" { // an unset shell variable must not turn the check off
			return trust, errors.New("--key needs the name of a public key file")
		}
		keys, err := keyfile.ReadPublic(path)
		if err != nil {
			return trust, unusable(err)
		}
		trust.Keys = append(trust.Keys, keys...)
	}
	return trust, nil
}

func (f *trustFlags) load(path string) (*bundle.Bundle, error) {
	b, _, err := f.loadWithData(path)
	return b, err
}

// loadWithData also returns the very bytes that were verified.
func (f *trustFlags) loadWithData(path string) (*bundle.Bundle, []byte, error) {
	trust, err := f.trust()
	if err != nil {
		return nil, nil, err
	}
	data, err := input.Bundle(path)
	if err != nil {
		return nil, nil, unusable(err)
	}
	b, err := bundle.Read(data, trust)
	if err != nil {
		return nil, nil, refused(fmt.Errorf("%s: %w", path, err))
	}
	return b, data, nil
}

// pinnedDigest refuses to be empty or repeated: an unset shell variable, or a
// second flag, must not turn the pin off.
type pinnedDigest string

func (d *pinnedDigest) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(d, "digest", "refuse any bundle but the one with this digest")
}

func (d *pinnedDigest) String() string { return string(*d) }
func (d *pinnedDigest) Type() string   { return "sha256:HEX" }

func (d *pinnedDigest) Set(digest string) error {
	if digest == "" || *d != "" {
		return errors.New("give one digest, as ctrlc build prints it")
	}
	*d = pinnedDigest(digest)
	return nil
}
