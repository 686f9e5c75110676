package prefetch

import "unsafe"

// Burst gathers values, to prefetch them all at once. A prefetch holds up the processor until its address
// has been translated, which in a large table is most of its cost; those in a burst are translated side by side.
// The zero value is empty.
type Burst struct {
	values [32]struct {
		address unsafe.Pointer
		size    uintptr
	}
	count int
}

// Add adds the value at p, which may be nil. It issues a burst that is full.
func Add[T any](b *Burst, p *T) {
	if b.count == len(b.values) {
		b.Issue()
	}
	v := &b.values[b.count]
	v.address = unsafe.Pointer(p)
	v.size = min(unsafe.Sizeof(*p), maxBytes)
	b.count++
}

// Issue starts to load the values, and empties the burst.
func (b *Burst) Issue() {
	values := b.values[:b.count]
	for i := range values {
		lines(values[i].address, values[i].size)
	}
	clear(values)
	b.count = 0
}
