package queue

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

const (
	readBytes = 64 << 10
	tailBytes = 2 << 10 // a reader that is so near the end takes no whole buffer, since all of them wake at once
)

var readBuffers = sync.Pool{New: func() any { return new([readBytes]byte) }}

// Reader reads a queue's messages in order, whatever its consumers do. It is for one
// goroutine, needs no closing, and holds no buffer once it is at the end.
type Reader struct {
	queue *Queue
	next  uint64

	segment       uint64 // zero until it has found its place
	offset, limit int64  // in that: of what is buffered, and of the last run's end
	buffered      []byte
	buffer        *[readBytes]byte
}

// Read returns a reader that starts at a sequence, or at the oldest message that is kept after it.
func (q *Queue) Read(from uint64) *Reader {
	return &Reader{queue: q, next: min(max(from, 1), math.MaxInt64)}
}

// Message returns a run that starts with one, or false if that is not kept.
func (q *Queue) Message(sequence uint64) (run segment.Run, found bool, err error) {
	r := q.Read(sequence)
	defer r.Release()
	if run, err = r.Next(); errors.Is(err, io.EOF) {
		return run, false, nil
	}
	return run.Clone(), err == nil && run.First == sequence, err
}

// Next returns the sequence that the queue's next message will have.
func (q *Queue) Next() uint64 { return q.board.end().next }

// Position returns the sequence from which the reader will go on.
func (r *Reader) Position() uint64 { return r.next }

// Wait waits until Next may have something.
func (r *Reader) Wait(ctx context.Context) error { return r.queue.board.await(ctx, r.next) }

// Next returns some messages, which are valid until the next call, or io.EOF if there
// are none for now. They start after Position only if those between have been dropped.
func (r *Reader) Next() (segment.Run, error) {
	from := r.next
	run, _, err := r.nextRun()
	return run.From(from), err
}

// nextRun returns the whole of the run that has the next message.
func (r *Reader) nextRun() (run segment.Run, place ledger.Place, err error) {
	var repaired uint64 // the segment, so that none is tried for ever
	for {
		if r.offset >= r.limit {
			if err := r.findMore(); err != nil {
				r.Release()
				return run, place, err
			}
		}
		block, err := r.nextBlock()
		if err == nil {
			run, err = segment.ParseRun(block)
		}
		if err != nil {
			if err := r.getPast(err, &repaired); err != nil {
				return segment.Run{}, place, err
			}
			continue
		}
		place = ledger.Place{Segment: r.segment, Offset: r.offset, Size: int32(len(block))}
		r.offset += int64(len(block))
		if run.Next() > r.next {
			r.next = run.Next()
			return run, place, nil
		}
	}
}

// getPast deals with a block that cannot be read, and returns nil if the reader can go on: because
// the segment has been dropped, an operator has had the block skipped, or it has now been repaired.
func (r *Reader) getPast(readErr error, repaired *uint64) error {
	r.buffered = nil
	var gap Gap
	var dropped, skipped bool
	err := r.queue.view(func(b *book) {
		dropped = r.segment < b.first()
		gap, skipped = b.gapAt(r.segment, r.offset)
	})
	switch {
	case err != nil:
		return err
	case dropped:
		return r.seek()
	case skipped:
		r.offset = gap.End
		r.next = max(r.next, gap.Next)
		return nil
	case *repaired != r.segment:
		*repaired = r.segment
		err = r.queue.repair(r.segment)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return r.queue.unreadable(r.segment, r.offset, unrepaired(readErr, err))
}

func (r *Reader) findMore() error {
	switch end := r.queue.board.end(); {
	case r.next >= end.next:
		return io.EOF
	case r.segment == end.segment && r.offset < end.size:
		r.limit = end.size
		return nil
	}
	return r.seek()
}

func (r *Reader) nextBlock() (block []byte, err error) {
	if len(r.buffered) < segment.PrefixBytes {
		if err := r.fill(segment.PrefixBytes); err != nil {
			return nil, err
		}
	}
	size, _, err := segment.Size(r.buffered)
	if err == nil && len(r.buffered) < size {
		err = r.fill(size)
	}
	if err != nil {
		return nil, err
	}
	block, r.buffered = r.buffered[:size], r.buffered[size:]
	return block, nil
}

// fill buffers at least so many bytes.
func (r *Reader) fill(least int) error {
	if int64(least) > r.limit-r.offset {
		return errors.New("a block runs past the end")
	}
	var fresh []byte
	if size := max(least, int(min(readBytes, r.limit-r.offset))); size <= tailBytes || size > readBytes {
		fresh = make([]byte, size)
	} else {
		if r.buffer == nil {
			r.buffer, _ = readBuffers.Get().(*[readBytes]byte)
		}
		fresh = r.buffer[:size]
	}
	kept := copy(fresh, r.buffered)
	err := r.queue.readSegment(r.segment, fresh[kept:], r.offset+int64(kept))
	if err != nil && len(fresh) > least { // the trouble may be further on
		fresh = fresh[:least]
		err = r.queue.readSegment(r.segment, fresh[kept:], r.offset+int64(kept))
	}
	if err != nil {
		r.buffered = nil
		return err
	}
	r.buffered = fresh
	return nil
}

// Release gives up the buffer, for others to use. The reader can go on.
func (r *Reader) Release() {
	if r.buffer != nil {
		readBuffers.Put(r.buffer)
	}
	r.buffer, r.buffered = nil, nil
}

// seek puts the reader at or a little before its next message, or returns io.EOF.
func (r *Reader) seek() error {
	r.segment, r.offset, r.limit, r.buffered = 0, 0, 0, nil
	var at outline
	err := r.queue.view(func(b *book) {
		r.next = max(r.next, b.first())
		if r.next < b.row.Next() {
			at = outlineOf(b.segmentOf(r.next))
		}
	})
	if err != nil {
		return err
	}
	if at.first == 0 {
		return io.EOF
	}
	r.segment = at.first
	r.offset = r.queue.findMark(at, func(m segment.Mark) bool { return m.First > r.next }).Offset
	r.limit = at.size
	return nil
}

// outline is enough of a segment to find a place in it.
type outline struct {
	first     uint64
	size      int64
	indexSize int32
	marks     segment.Index
}

func outlineOf(s ledger.Segment) outline {
	return outline{s.First(), s.Size(), s.IndexSize(), s.Marks()}
}

// findMark falls back on the segment's first run if its index cannot be read, so a bad index loses no message.
func (q *Queue) findMark(in outline, past func(segment.Mark) bool) segment.Mark {
	if in.indexSize == 0 {
		return in.marks.Before(past)
	}
	marks, err := readBlock(q, ledger.Place{Segment: in.first, Offset: in.size, Size: in.indexSize}, segment.ParseIndex)
	if err != nil {
		return q.firstMark(in.first)
	}
	return marks.Before(past)
}

// firstMark returns where a segment's first run is, which is just after its header.
func (q *Queue) firstMark(first uint64) segment.Mark {
	return segment.Mark{First: first, Offset: int64(len(segment.Header{Queue: q.name}.Encode()))}
}

// SequenceAt returns that of the first message which was stored at or after a time, or of the next.
func (q *Queue) SequenceAt(t time.Time) (uint64, error) {
	goal, from := int64(t.Sub(time.Unix(0, 0))), uint64(1) // Sub saturates
	var at outline
	err := q.view(func(b *book) {
		for _, s := range b.row.SegmentsByBegan().Below(goal) {
			at = outlineOf(s)
			break
		}
	})
	if err != nil {
		return 0, err
	} else if at.first != 0 {
		from = q.findMark(at, func(m segment.Mark) bool { return m.UnixNanos >= goal }).First
	}
	r := q.Read(from)
	defer r.Release()
	for {
		if run, err := r.Next(); errors.Is(err, io.EOF) {
			return r.Position(), nil
		} else if err != nil || run.UnixNanos >= goal {
			return run.First, err
		}
	}
}

// Kept returns the sequence of the oldest message that readers can get, or of the
// next, and when the one before it was stored.
func (q *Queue) Kept() (first uint64, dropped time.Time, err error) {
	err = q.view(func(b *book) { first, dropped = b.first(), time.Unix(0, b.row.Dropped()) })
	return first, dropped, err
}

func (q *Queue) readSegment(first uint64, p []byte, offset int64) error {
	return q.store.term.ReadSegment(q.segmentID(first), p, offset)
}

// readBlock reads and parses one block. If that fails, it tries again after a repair.
func readBlock[T any](q *Queue, at ledger.Place, parse func([]byte) (T, error)) (T, error) {
	read := func() (none T, _ error) {
		block := make([]byte, at.Size)
		if err := q.readSegment(at.Segment, block, at.Offset); err != nil {
			return none, err
		}
		return parse(block)
	}
	parsed, err := read()
	if err == nil {
		return parsed, nil
	}
	repairErr := q.repair(at.Segment)
	if repairErr == nil {
		parsed, err = read()
	}
	if err != nil {
		return parsed, q.unreadable(at.Segment, at.Offset, unrepaired(err, repairErr))
	}
	return parsed, nil
}
