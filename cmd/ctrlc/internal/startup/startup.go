// Package startup paces the garbage collector, and shortens the start of "ctrlc hook", which
// runs once for every tool call and spends half its time before main.
//
// Go initialises a package as soon as its imports are ready, taking them in the order of
// their paths. This one imports little, so it comes before the costliest libraries.
package startup

import (
	"crypto/ed25519"
	"os"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/codec"
)

// IsHook reports whether this process is "ctrlc hook".
func IsHook() bool { return len(os.Args) > 1 && os.Args[1] == "hook" }

func init() {
	delayCollection()
	if !IsHook() {
		return
	}
	// The first use of any key, and of any bundle, builds tables. Another core can do that meanwhile.
	go func() {
		codec.Append(nil, new(lang.Program))
		ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	}()
}
