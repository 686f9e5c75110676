package store

import (
	"bytes"
	"unsafe"

	"github.com/tandem-platform/tandem/internal/prefetch"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// Scout prefetches for the operations of a record or a snapshot, a little ahead of their being applied.
//
// Parsing them would cost as much as applying them. It searches for the first byte of an
// operation instead, and now and then takes a part of some value for one.
type Scout struct {
	store            *Store
	ops              []byte
	updates, inserts int // how far each has been searched for
}

// The Scout looks this far ahead, and is asked to go on when half of that is used up.
const scoutBytes = 2048

// NewScout returns a Scout at the start of ops.
func (s *Store) NewScout(ops []byte) Scout { return Scout{store: s, ops: ops} }

// Advance is called before the operation at an offset is applied.
func (s *Scout) Advance(code op.Code, offset int) {
	switch {
	case code == op.Update && s.updates < offset+scoutBytes/2:
		s.updates = s.search(op.Update, max(s.updates, offset), offset+scoutBytes)
	case code == op.Insert && s.inserts < offset+scoutBytes/2:
		s.inserts = s.search(op.Insert, max(s.inserts, offset), offset+scoutBytes)
	}
}

// search prefetches for the operations of one kind that begin between two offsets, and returns the second.
func (s *Scout) search(code op.Code, from, to int) int {
	start := op.Start(code)
	in := &s.store.scouted
	for end := min(to, len(s.ops)-len(start)); from < end; {
		skipped := bytes.IndexByte(s.ops[from:end], start[0])
		if skipped < 0 {
			break
		}
		from += skipped + 1
		if s.ops[from] != start[1] {
			continue
		}
		in.Guess(s.ops[from+1:])
		if t := s.store.tableWithID(in.Int(64)); t != nil {
			t.prefetchFor(code, in)
		}
	}
	s.store.burst.Issue()
	return to
}

// prefetchFor prefetches the row of an update, or the index entry of an insert. The reader is at the slot.
func (t *Table[K, F]) prefetchFor(code op.Code, in *wire.Reader) {
	if t.rows.count < largeTable {
		return
	}
	slot := uint32(in.Uint(32))
	if code == op.Update {
		prefetch.Add(&t.store.burst, t.rows.peek(slot))
		return
	}
	number, owner := t.readHolder(in)
	if number < 0 || !t.keyed() {
		return
	}
	if text, isText := any(&t.scouted).(*string); isText {
		raw := in.Raw()
		*text = unsafe.String(unsafe.SliceData(raw), len(raw)) // the codec would allocate
	} else {
		t.entity.Key.Read(in, &t.scouted)
	}
	prefetch.Add(&t.store.burst, t.index.home(t.hash(uint16(number), owner, &t.scouted)))
	t.scouted = *new(K)
}
