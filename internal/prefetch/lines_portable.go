//go:build !(amd64 || arm64) || purego

package prefetch

import (
	"runtime"
	"unsafe"
)

// lines reads a byte of each cache line. Nothing depends on the result, so the waits overlap with each other.
func lines(p unsafe.Pointer, size uintptr) {
	if p == nil {
		return
	}
	var sum byte
	for offset := uintptr(0); offset < size; offset += lineBytes {
		sum += *(*byte)(unsafe.Add(p, offset))
	}
	runtime.KeepAlive(sum)
}
