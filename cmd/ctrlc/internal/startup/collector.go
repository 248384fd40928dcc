package startup

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go collects whenever the heap has doubled. A gateway keeps only a few megabytes, so it
// would collect every few calls. A small heap may therefore grow by more, up to headroom. A large
// one still only doubles, which the limits on memory assume.
const (
	headroom   = 64 << 20
	minPercent = 100
	maxPercent = 800 // Go then starts its first collection at 32 MiB
)

func isPacedByUser() bool { return os.Getenv("GOGC") != "" }

// delayCollection lets a short command end before its first collection.
func delayCollection() {
	if !isPacedByUser() {
		debug.SetGCPercent(maxPercent)
	}
}

// PaceCollector sets the collector's pace again after each collection, unless GOGC has set it.
func PaceCollector() {
	if !isPacedByUser() {
		adjustAfterCollection(maxPercent)
	}
}

func adjustAfterCollection(percent uint64) {
	// Nothing refers to this object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(was uint64) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		now := min(max(100*headroom/(live[0].Value.Uint64()+1), minPercent), maxPercent)
		if now != was { // a change stops every goroutine for a moment
			debug.SetGCPercent(int(now))
		}
		adjustAfterCollection(now)
	}, percent)
}
