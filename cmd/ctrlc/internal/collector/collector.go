// Package collector tunes Go's garbage collector for a compilation or a server.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// Postpone puts the next collection off until the process uses 128 MB, which most
// compilations never do. After that the collector runs as usual. It does so once,
// and gives way to GOGC and to a lower GOMEMLIMIT.
var Postpone = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" {
		return
	}
	limit := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, 128<<20))
	percent := debug.SetGCPercent(-1)
	runtime.AddCleanup(new(*byte), func(struct{}) { // runs after the next collection
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
})

// ballast is never written, and so counts towards the heap without taking memory.
var ballast []byte

// Relax has a server with little live data collect after about 32 MB of garbage. Go
// would do so after 4 MB, which is a few large results. It gives way to GOGC and GOMEMLIMIT.
func Relax() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" && ballast == nil {
		ballast = make([]byte, 32<<20)
	}
}
