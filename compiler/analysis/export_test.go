package analysis

import "testing"

// SetSampleSize makes Diff take its short passes on small policies, until the test ends.
func SetSampleSize(t *testing.T, n int) {
	usual := sampleSize
	sampleSize = n
	t.Cleanup(func() { sampleSize = usual })
}
