package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
	"github.com/tandem-platform/tandem/runtime/app"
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
	for {
		if r.offset >= r.limit {
			if err := r.findMore(); err != nil {
				r.Release()
				return run, place, err
			}
		}
		block, err := r.nextBlock()
		if errors.Is(err, fs.ErrNotExist) {
			missing := r.segment
			if err := r.seek(); err != nil {
				return run, place, err
			} else if r.segment != missing {
				continue // it was dropped
			}
		}
		if err == nil {
			run, err = segment.ParseRun(block)
		}
		if err != nil {
			return segment.Run{}, place, r.queue.unreadable(r.segment, r.offset, err)
		}
		place = ledger.Place{Segment: r.segment, Offset: r.offset, Size: int32(len(block))}
		if r.offset += int64(len(block)); run.Next() > r.next {
			r.next = run.Next()
			return run, place, nil
		}
	}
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
	if err := r.queue.readSegment(r.segment, fresh[kept:], r.offset+int64(kept)); err != nil {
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
	for missing := uint64(0); ; {
		var at outline
		err := r.queue.view(func(b *book) {
			if r.next = max(r.next, b.first()); r.next < b.row.Next() {
				at = outlineOf(b.segmentOf(r.next))
			}
		})
		if err != nil {
			return err
		} else if at.first == 0 {
			return io.EOF
		}
		mark, err := r.queue.findMark(at, func(m segment.Mark) bool { return m.First > r.next })
		if errors.Is(err, fs.ErrNotExist) && at.first != missing {
			missing = at.first
			continue
		} else if err == nil {
			r.segment, r.offset, r.limit = at.first, mark.Offset, at.size
		}
		return err
	}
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

func (q *Queue) findMark(in outline, past func(segment.Mark) bool) (mark segment.Mark, err error) {
	if in.indexSize > 0 {
		block := make([]byte, in.indexSize)
		if err = q.readSegment(in.first, block, in.size); err == nil {
			in.marks, err = segment.ParseIndex(block)
		}
		if err != nil {
			return mark, q.unreadable(in.first, in.size, err)
		}
	}
	return in.marks.Before(past), nil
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
		mark, err := q.findMark(at, func(m segment.Mark) bool { return m.UnixNanos >= goal })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		from = max(mark.First, at.first)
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
	return q.store.term.ReadSegment(app.Segment{Stream: q.stream, First: first}, p, offset)
}

func (q *Queue) readRun(at ledger.Place) (run segment.Run, err error) {
	block := make([]byte, at.Size)
	if err = q.readSegment(at.Segment, block, at.Offset); err == nil {
		run, err = segment.ParseRun(block)
	}
	if err != nil {
		return run, q.unreadable(at.Segment, at.Offset, err)
	}
	return run, nil
}

func (q *Queue) unreadable(first uint64, offset int64, cause error) error {
	return fmt.Errorf("queue %s cannot be read in %v, at offset %d: %w", q.name, app.Segment{Stream: q.stream, First: first}, offset, cause)
}
