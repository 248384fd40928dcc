//go:build !linux

package pipe

func widen(uintptr) {}
