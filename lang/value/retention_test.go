package value_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Each list is shorter than the one before, so it does not overwrite that one's last element.
func TestAReusedReaderKeepsNoEarlierText(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, end := range []string{`"]`, `",`} {
		var r value.Reader
		before := live()
		for n := 64; n > 0; n-- {
			r.Reset([]byte("["+strings.Repeat("0,", n)+`"`+strings.Repeat("x", 1<<20)+end), value.MaxDepth)
			if _, err := r.Value(); (err == nil) != (end == `"]`) {
				t.Fatalf("ending in %s: %v", end, err)
			}
		}
		if kept := live() - before; kept > 8<<20 {
			t.Errorf("ending in %s: %d MiB are kept", end, kept>>20)
		}
		runtime.KeepAlive(&r)
	}
}

func TestALongListIsNotCopiedManyTimes(t *testing.T) {
	const items = 1 << 20
	text := []byte("[" + strings.Repeat("0,", items-1) + "7]")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	list, err := value.Parse(text)
	runtime.ReadMemStats(&after)
	if err != nil || len(list.Items()) != items || !value.Equal(list.Items()[items-1], value.OfInt(7)) {
		t.Fatalf("read %d items: %v", len(list.Items()), err)
	}
	if each := (after.TotalAlloc - before.TotalAlloc) / items; each > 80 { // an item is 24 bytes
		t.Errorf("it allocated %d bytes an item", each)
	}
}
