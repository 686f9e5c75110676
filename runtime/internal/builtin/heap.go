package builtin

import "slices"

// dueHeap finds the timer that is due first. Each entry has four children, so it
// has half the levels of container/heap's, and so half the cache misses.
//
// An entry's time is only a lower bound. Putting a timer off, which a watchdog
// does on every message, leaves the heap alone until the old time comes.
type dueHeap struct {
	entries []dueEntry
	places  []uint32 // by slot: the entry's index plus one
}

type dueEntry struct {
	due  int64
	slot uint32
}

const (
	children    = 4
	keptEntries = 1024
)

func (h *dueHeap) noLaterThan(slot uint32, due int64) {
	if missing := int(slot) + 1 - len(h.places); missing > 0 {
		h.places = append(h.places, make([]uint32, missing)...)
	}
	if i := int(h.places[slot]) - 1; i < 0 {
		h.entries = append(h.entries, dueEntry{})
		h.settle(len(h.entries)-1, dueEntry{due, slot})
	} else if due < h.entries[i].due {
		h.settle(i, dueEntry{due, slot})
	}
}

func (h *dueHeap) putOffFirst(due int64) { h.settle(0, dueEntry{due, h.entries[0].slot}) }

func (h *dueHeap) remove(slot uint32) {
	i, last := int(h.places[slot]-1), len(h.entries)-1
	moved := h.entries[last]
	h.entries = h.entries[:last]
	h.places[slot] = 0
	if i < last {
		h.settle(i, moved)
	}
	if cap(h.entries) > max(keptEntries, 4*last) {
		h.shrink()
	}
}

// settle puts an entry into a hole, having moved the hole up or down to where it belongs.
func (h *dueHeap) settle(hole int, entry dueEntry) {
	for parent := (hole - 1) / children; hole > 0 && entry.due < h.entries[parent].due; parent = (hole - 1) / children {
		h.put(hole, h.entries[parent])
		hole = parent
	}
	for first := hole*children + 1; first < len(h.entries); first = hole*children + 1 {
		soonest := first
		for child := first + 1; child < min(first+children, len(h.entries)); child++ {
			if h.entries[child].due < h.entries[soonest].due {
				soonest = child
			}
		}
		if entry.due <= h.entries[soonest].due {
			break
		}
		h.put(hole, h.entries[soonest])
		hole = soonest
	}
	h.put(hole, entry)
}

func (h *dueHeap) put(i int, entry dueEntry) { h.entries[i], h.places[entry.slot] = entry, uint32(i+1) }

func (h *dueHeap) shrink() {
	used := len(h.places)
	for used > 0 && h.places[used-1] == 0 {
		used--
	}
	h.entries, h.places = slices.Clone(h.entries), slices.Clone(h.places[:used])
}
