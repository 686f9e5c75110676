package peer

import (
	"slices"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// tail is a primary's latest records: all that are not stable, and a few more.
// A peer whose log ends among them can carry on without a snapshot.
type tail struct {
	base    journal.Position // the record before the first
	records ring.Queue[tailRecord]
	buffer  []byte // ends with the records
	bytes   int
}

type tailRecord struct {
	position journal.Position
	bytes    int
}

func (t *tail) add(position journal.Position, record []byte) {
	if len(t.buffer)+len(record) > cap(t.buffer) {
		// Ample room makes it rare to slide the records down, and growing in large steps leaves little garbage.
		kept := t.buffer[len(t.buffer)-t.bytes:]
		room := t.buffer[:0]
		if needed := t.bytes + len(record); cap(room) < 2*needed {
			room = make([]byte, 0, 3*needed)
		}
		room = append(room, kept...)
		t.buffer = room
	}
	t.records.Push(tailRecord{position, len(record)})
	t.buffer = append(t.buffer, record...)
	t.bytes += len(record)
}

func (t *tail) trim(stable uint64, keepBytes int) {
	for t.bytes > keepBytes && t.records.Front().position.Seq <= stable {
		first := t.records.Pop()
		t.base = first.position
		t.bytes -= first.bytes
	}
}

// shrink lets go of the memory that a joining backup has made the tail take.
func (t *tail) shrink(keepBytes int) {
	if cap(t.buffer) > 8*max(t.bytes, keepBytes) {
		t.buffer = slices.Clone(t.buffer[len(t.buffer)-t.bytes:])
	}
}

// after returns the records that follow p, and whether p is in this history.
// One incarnation writes each epoch, so logs that share a position share all before it.
func (t *tail) after(p journal.Position) ([]byte, bool) {
	if t == nil {
		return nil, false
	}
	at := t.base
	rest := t.buffer[len(t.buffer)-t.bytes:]
	for i := 0; at != p; i++ {
		if i == t.records.Len() {
			return nil, false
		}
		next := t.records.At(i)
		at = next.position
		rest = rest[next.bytes:]
	}
	return rest, true
}
