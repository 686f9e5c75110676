package engine

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/transport"
)

const chunkBytes = 64 << 10

// Scan turns the state as of one record into chunks, a little at a time, while
// later records are made or applied.
type Scan struct {
	Position Position
	Segments retained.Table
	// Hash is the same on replicas that agree, once the scan is done. It is a
	// sum, because they emit the same things in different orders.
	Hash uint64

	engine   *Engine
	outboxes []*outboxScan
	done     bool
	chunks   []byte
	openAt   int // where the unsealed chunk starts, or len(chunks)
	scratch  []byte
}

type outboxScan struct {
	channel *Channel
	cursor  outbox.Cursor
	last    Position
}

// BeginScan starts a scan between batches, in place of any other.
func (e *Engine) BeginScan() *Scan {
	e.EndScan()
	s := &Scan{Position: e.last, engine: e}
	s.add(appendModel(nil, e.Schema()))
	s.emit(wire.AppendInt(op.Begin(nil, op.Time), e.lastNanos))
	for _, from := range e.Sources.all {
		s.scratch = from.appendTo(s.scratch[:0])
		s.emit(s.scratch)
	}
	s.emitSegments()
	for _, c := range e.Channels.all {
		if c.IsDormant() {
			continue
		}
		o := &outboxScan{channel: c, cursor: outbox.Cursor{After: c.Outbox.Trimmed()}, last: c.Outbox.Last()}
		c.Outbox.Pin(&o.cursor.After)
		s.outboxes = append(s.outboxes, o)
		s.emit(o.last.AppendTo(o.cursor.After.AppendTo(c.beginOp(nil, op.Outbox))))
	}
	e.binding.State.Store.BeginScan(s.emit)
	return s
}

// Hash scans all of the state at once, and returns what a snapshot's hash would be. The outboxes must have no worker.
func (e *Engine) Hash() (uint64, error) {
	defer e.EndScan()
	s := e.BeginScan()
	for ; !s.Done() && e.Channels.Err() == nil; s.Take() {
		s.Advance(chunkBytes)
	}
	return s.Hash, e.Channels.Err()
}

// EndScan abandons the scan, if there is one.
func (e *Engine) EndScan() {
	e.binding.State.Store.EndScan()
	for _, c := range e.Channels.all {
		c.Outbox.Pin(nil)
	}
}

// Done reports whether all has been emitted.
func (s *Scan) Done() bool { return s.done }

// Advance emits about so many bytes more.
func (s *Scan) Advance(bytes int) {
	// Counting steps bounds the time too, when there is little to emit.
	for goal, steps := len(s.chunks)+bytes, bytes/32; !s.done && len(s.chunks) < goal && steps >= 0; steps-- {
		if len(s.outboxes) > 0 {
			s.advanceOutbox(s.outboxes[0])
		} else {
			s.done = !s.engine.binding.State.Store.ScanNext()
		}
		if s.Loading() {
			return
		}
	}
}

// Loading reports whether the scan waits for an outbox's messages to be read from disk.
func (s *Scan) Loading() bool { return len(s.outboxes) > 0 && s.outboxes[0].cursor.Loading() }

func (s *Scan) advanceOutbox(o *outboxScan) {
	batch := o.channel.Outbox.Read(&o.cursor, o.last)
	if batch.Empty() {
		if !o.cursor.Loading() { // after a failure it is loading for good, so the scan never finishes
			o.channel.Outbox.Pin(nil)
			s.outboxes = s.outboxes[1:]
		}
		return
	}
	s.scratch = wire.AppendBytes(batch.First.AppendTo(o.channel.beginOp(s.scratch[:0], op.Queued)), batch.Packed)
	s.add(s.scratch)
	for !batch.Empty() { // replicas cut their batches differently, so hash the messages
		s.Hash += HashQueued(&s.scratch, o.channel.id, batch.Pop())
	}
}

// HashQueued returns what a message in an outbox adds to a state's hash.
func HashQueued(scratch *[]byte, channel uint32, m transport.Message) uint64 {
	*scratch = frame.Pack(m.Position.AppendTo(binary.BigEndian.AppendUint32((*scratch)[:0], channel)), m.Type, m.Payload)
	return xxhash.Sum64(*scratch)
}

func (s *Scan) emit(operation []byte) {
	s.Hash += xxhash.Sum64(operation)
	s.add(operation)
}

func (s *Scan) add(operation []byte) {
	if s.openAt == len(s.chunks) {
		s.chunks = block.Begin(s.chunks, journal.KindChunk)
	}
	s.chunks = append(s.chunks, operation...)
	if len(s.chunks)-s.openAt >= chunkBytes {
		s.sealChunk()
	}
}

func (s *Scan) sealChunk() {
	if s.openAt < len(s.chunks) {
		block.Seal(s.chunks[s.openAt:])
		s.openAt = len(s.chunks)
	}
}

// Take returns the chunks emitted since the last call. They are valid until
// the engine is next used.
func (s *Scan) Take() []byte {
	s.sealChunk()
	chunks := s.chunks
	s.chunks = s.chunks[:0]
	s.openAt = 0
	return chunks
}
