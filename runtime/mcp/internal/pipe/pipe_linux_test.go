package pipe

import (
	"os"
	"syscall"
	"testing"
)

func TestWidenMakesRoom(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	room := func() uintptr {
		n, _, _ := syscall.Syscall(syscall.SYS_FCNTL, w.Fd(), syscall.F_GETPIPE_SZ, 0)
		return n
	}
	before := room()
	if Widen(r); room() != max(before, size) {
		t.Errorf("it went from %d to %d", before, room())
	}
}
