// Package pipe makes room in the pipes that carry results.
package pipe

import "syscall"

// size holds most results whole, and is far below what Linux lets one user have.
const size = 256 << 10

// Widen lets the writer of a large result finish without waiting for its reader. It does
// nothing to a stream that is not a pipe, or where the system does not allow it.
func Widen(stream any) {
	if file, ok := stream.(syscall.Conn); ok {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(widen)
		}
	}
}
