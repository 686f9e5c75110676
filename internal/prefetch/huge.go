package prefetch

import (
	"slices"
	"unsafe"
)

const hugePageBytes = 2 << 20

// HugeTableBytes is the size from which a table gains by HugePages.
const HugeTableBytes = hugePageBytes

// HugePages has the system back a large table's memory with huge pages, where it can. With small pages,
// most prefetches in such a table would first wait for their address to be translated. The zero value is ready.
type HugePages struct {
	recent [4]uintptr // the regions that it has last asked for
}

// Add asks for the region around p. That is a part of Go's heap, which is dense, so little memory is wasted.
func (h *HugePages) Add(p unsafe.Pointer) {
	region := uintptr(p) &^ (hugePageBytes - 1)
	if slices.Contains(h.recent[:], region) {
		return
	}
	copy(h.recent[1:], h.recent[:])
	h.recent[0] = region
	go collapse(region) // which may have to wait for memory to be compacted
}
