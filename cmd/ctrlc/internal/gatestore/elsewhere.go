package gatestore

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

// Shareable returns the location of an opened gate with absolute paths and without a password, so that
// it can be shown.
func (l Location) Shareable() (shared Location, err error) {
	if l.KeyFile != "" || l.isURL() {
		if shared.KeyFile, err = filepath.Abs(l.keyFile); err != nil {
			return shared, err
		}
	}
	if shared.Store = withoutPassword(l.store); !l.isURL() {
		shared.Store, err = filepath.Abs(l.store)
	}
	return shared, err
}

// FromHere is [Location.Shareable] for a command in the working directory, which needs fewer flags.
// Such a command takes its policy from defaultBundle, if that exists.
func (l Location) FromHere(defaultBundle string) Location {
	switch {
	case strings.Contains(l.Store, "://"):
		l.Store = "URL"
	case l.Store == "" && filepath.Clean(l.Policy.Bundle) != defaultBundle:
		// Without flags, it would use another bundle's store, or find several stores.
		own, _ := l.Find()
		only, _ := Location{}.Find()
		if _, err := os.Lstat(defaultBundle); err == nil || only != own {
			l.Store = own
		}
	}
	return l
}

// ShellWord quotes text for a command that a person may paste.
func ShellWord(text string) string {
	if text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789/._-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(diag.Printable(text), "'", `'\''`) + "'"
}
