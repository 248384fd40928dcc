package startup_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/startup"
)

func awaitPercent(t *testing.T, want uint64) {
	t.Helper()
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for start := time.Now(); time.Since(start) < time.Minute; {
		runtime.GC()
		if metrics.Read(percent); percent[0].Value.Uint64() == want {
			return
		}
	}
	t.Fatalf("the heap may grow by %d%%, want %d%%", percent[0].Value.Uint64(), want)
}

func TestOnlyASmallHeapMayMoreThanDouble(t *testing.T) {
	t.Setenv("GOGC", "")
	startup.PaceCollector()
	large := make([]byte, 100<<20)
	awaitPercent(t, 100)
	runtime.KeepAlive(large)
	awaitPercent(t, 800)
}
