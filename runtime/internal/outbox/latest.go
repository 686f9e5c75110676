package outbox

import "sort"

// BeforeLatest returns the position after which there are at most count messages, and no more than fit in memory.
func (o *Outbox) BeforeLatest(count uint64) Position {
	seq := o.last.Seq - min(count, o.last.Seq)
	excess := o.bytes - o.heldBytes - o.config.MemoryBytes
	for i := o.held; excess > 0; i++ {
		excess -= int64(o.chunks[i].size)
		seq = max(seq, o.chunks[i].last.Seq)
	}
	i := sort.Search(len(o.chunks), func(i int) bool { return o.chunks[i].last.Seq >= seq })
	if seq <= o.trimmed.Seq || i == len(o.chunks) {
		return o.trimmed
	}
	return Position{Epoch: o.chunks[i].last.Epoch, Seq: seq}
}
