package prefetch

import "unsafe"

// Burst gathers values, to prefetch them all at once. A prefetch holds up the processor until its address
// has been translated, which in a large table is most of its cost; those in a burst are translated side by side.
// The zero value is empty.
type Burst struct {
	values [64]value
	count  uint
}

type value struct {
	address unsafe.Pointer
	size    uintptr
}

// Add adds the value at p, which may be nil. A burst that is full passes it over.
func Add[T any](b *Burst, p *T) {
	if b.count < uint(len(b.values)) {
		b.values[b.count] = value{unsafe.Pointer(p), min(unsafe.Sizeof(*p), maxBytes)}
		b.count++
	}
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
