//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

// lines prefetches each cache line that holds any of size bytes at p. It never faults.
//
//go:noescape
func lines(p unsafe.Pointer, size uintptr)
