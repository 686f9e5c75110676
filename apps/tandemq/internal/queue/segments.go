package queue

import (
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
	"github.com/tandem-platform/tandem/runtime/app"
)

const (
	maxSegmentBytes = 64 << 20
	minSegmentBytes = 64 << 10
	// Retention drops whole segments, so each has no more than this share of what is kept.
	segmentsPerLimit = 8

	// What is consumed is dropped this much later. The open segment waits
	// longer, or a queue that is kept empty would make a file for each message.
	closedTidyDelay = time.Second
	openTidyDelay   = time.Minute

	tidyPause = 10 * time.Millisecond // between the parts of a long job
)

// Handlers is the app that a node runs. All else that it does comes through a Store.
type Handlers struct{}

//go:generate go tool tandem gen

// OnTidy drops what a queue need not keep.
//
//tandem:handler
func (*Handlers) OnTidy(tx *app.Tx, m *ledger.Tidy) error {
	if row, found := ledger.State(tx).Queues().Get(m.Queue); found {
		row.SetTidyAt(0)
		openBook(tx, row).tidy()
	}
	return nil
}

// store adds a run at the end of the queue.
func (b *book) store(draft segment.Draft, aside bool) ledger.Place {
	s, first := b.openSegment(), b.row.Next()
	place := ledger.Place{Segment: s.First(), Offset: s.Size(), Size: int32(len(draft))}
	if first == s.First() || place.Offset-s.Marked() >= segment.MarkEvery {
		s.SetMarks(segment.Index(s.Marks()).With(segment.Mark{First: first, UnixNanos: b.now, Offset: place.Offset}))
		s.SetMarked(place.Offset)
	}
	b.extend(s, draft.Stamp(first, b.now, aside))
	s.SetSize(place.Offset + int64(place.Size))
	s.SetNext(first + uint64(draft.Count()))
	s.SetEnded(b.now)
	b.row.SetNext(s.Next())
	if aside {
		s.SetAside(s.Aside() + uint64(draft.Count()))
		b.row.SetAside(b.row.Aside() + uint64(draft.Count()))
	} else {
		b.wake += draft.Count()
	}
	if first == s.First() || b.isOverSize() {
		b.tidyBy(b.now)
	}
	return place
}

func (b *book) extend(s ledger.Segment, block []byte) {
	b.tx.Extend(b.segmentID(s.First()), block)
	b.row.SetBytes(b.row.Bytes() + int64(len(block)))
}

// openSegment returns one that has room, and closes the last if that has not.
func (b *book) openSegment() ledger.Segment {
	if _, last, found := b.row.Segments().Last(); found && !b.isFull(last) {
		return last
	} else if found {
		index := segment.Index(last.Marks()).Encode()
		b.extend(last, index)
		last.SetIndexSize(int32(len(index)))
		last.SetMarks(nil)
	}
	setup, _ := b.row.Setup().Get()
	s, _ := b.row.Segments().GetOrAdd(b.row.Next())
	header := segment.Header{First: s.First(), Identity: setup.Identity(), Queue: b.row.Name()}.Encode()
	b.extend(s, header)
	s.SetSize(int64(len(header)))
	s.SetBegan(b.now)
	return s
}

func (b *book) isFull(s ledger.Segment) bool {
	limit, age := int64(maxSegmentBytes), int64(b.settings.KeepAge)
	if b.settings.KeepBytes > 0 {
		limit = min(limit, max(b.settings.KeepBytes/segmentsPerLimit, minSegmentBytes))
	}
	return s.Size() >= limit || age > 0 && b.now-s.Began() >= age/segmentsPerLimit
}

func (b *book) isOverSize() bool {
	return b.settings.KeepBytes > 0 && b.row.Bytes() > b.settings.KeepBytes && b.row.Segments().Len() > 1
}

func (b *book) isConsumed(s ledger.Segment) bool {
	if b.settings.KeepConsumed || b.row.Cursor() < s.Next() {
		return false
	}
	oldest, _, found := b.row.Held().First()
	return !found || oldest >= s.Next()
}

// noteConsumed has the oldest segment dropped soon, if nothing in it is left.
func (b *book) noteConsumed() {
	if _, oldest, found := b.row.Segments().First(); !found || !b.isConsumed(oldest) {
		return
	} else if oldest.IndexSize() > 0 {
		b.tidyBy(b.now + int64(closedTidyDelay))
	} else {
		b.tidyBy(b.now + int64(openTidyDelay))
	}
}

func (b *book) tidy() {
	age := int64(b.settings.KeepAge)
	for _, s := range b.row.Segments().Ascending() {
		if b.isOverSize() || b.isConsumed(s) || age > 0 && s.Ended()+age <= b.now {
			b.drop(s)
			continue
		} else if age > 0 {
			b.tidyBy(s.Ended() + age)
		}
		break
	}
	b.removeDropped()
	b.forgetOriginals(b.now, maxSteps)
	if oldest, found := b.oldestOriginal(); found {
		b.tidyBy(max(oldest.Sent+int64(DedupeWindow), b.now+int64(tidyPause)))
	}
}

func (b *book) timer() app.Timer { return ledger.Timer(b.tx, &ledger.Tidy{Queue: b.row.Name()}) }

func (b *book) tidyBy(due int64) {
	if at := b.row.TidyAt(); at == 0 || due < at {
		b.row.SetTidyAt(due)
		b.timer().At(time.Unix(0, due))
	}
}

// removeDropped lets go of held messages whose segments have gone, and reports whether
// that is all of them. So many at once could stall the node until it lost its role.
func (b *book) removeDropped() (done bool) {
	steps := 0
	for _, h := range b.row.Held().Range(0, b.first()) {
		if steps++; steps > maxSteps {
			b.tidyBy(b.now + int64(tidyPause))
			return false
		}
		b.remove(h)
	}
	return true
}

// drop deletes the oldest segment. The caller then calls removeDropped.
func (b *book) drop(s ledger.Segment) {
	b.row.SetCursor(max(b.row.Cursor(), s.Next()))
	b.row.SetAside(b.row.Aside() - s.Aside())
	b.row.SetBytes(b.row.Bytes() - s.Size() - int64(s.IndexSize()))
	b.row.SetDropped(s.Ended())
	b.tx.Drop(b.segmentID(s.First()))
	b.row.Segments().Delete(s.First())
}

func (b *book) dropAll() {
	for _, s := range b.row.Segments().Ascending() {
		b.drop(s)
	}
}
