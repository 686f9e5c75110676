//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

// lines prefetches each cache line that holds any of size bytes at p. It never faults.
// Its loop depends on the size alone, and not on where the lines begin, which could not be predicted.
//
//go:noescape
func lines(p unsafe.Pointer, size uintptr)
