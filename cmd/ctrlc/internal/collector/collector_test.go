package collector_test

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/collector"
)

func settings() [2]uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(sample)
	return [2]uint64{sample[0].Value.Uint64(), sample[1].Value.Uint64()}
}

func TestPostponeLastsForOneCollection(t *testing.T) {
	t.Setenv("GOGC", "")
	usual := settings()
	collector.Postpone()
	if settings() == usual {
		t.Fatal("the collector was not put off")
	}
	for runs := 0; settings() != usual; runs++ { // cleanups run a little later
		if runtime.GC(); runs == 1000 {
			t.Fatal("the collector is still put off")
		}
	}
}

func TestRelaxRaisesTheHeapGoalUnlessToldOtherwise(t *testing.T) {
	isRelaxed := func(gogc string) bool {
		t.Setenv("GOGC", gogc)
		t.Setenv("GOMEMLIMIT", "")
		collector.Relax()
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64() >= 32<<20
	}
	if isRelaxed("50") || !isRelaxed("") {
		t.Error("it must give way to GOGC, and only to that")
	}
}
