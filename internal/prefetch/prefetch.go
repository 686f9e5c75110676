// Package prefetch asks the processor to load memory that will soon be read, without waiting for it.
//
// A read from main memory takes as long as a whole light handler. An ordinary load
// holds up all the instructions behind it for that long, and a prefetch does not.
package prefetch

import "unsafe"

const (
	lineBytes = 64
	// Past this, the processor's own prefetcher follows the reads.
	maxBytes = 6 * lineBytes
)

// Value starts to load the value at p, or the start of a large one. p may be nil.
func Value[T any](p *T) {
	lines(unsafe.Pointer(p), min(unsafe.Sizeof(*p), maxBytes))
}

// Slice is Value for the elements of a slice.
func Slice[T any](s []T) {
	if len(s) > 0 {
		lines(unsafe.Pointer(&s[0]), min(uintptr(len(s))*unsafe.Sizeof(s[0]), maxBytes))
	}
}
