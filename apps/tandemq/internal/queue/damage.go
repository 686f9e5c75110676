package queue

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
	"github.com/tandem-platform/tandem/runtime/app"
)

const (
	// A reader waits this long for a segment to be repaired.
	repairTimeout = 5 * time.Second

	// maxGaps is the most gaps in one segment, and the most that a queue remembers of segments that have gone.
	maxGaps = 1000

	surveyBytes = 4 << 10 // read at a time, so that a bad sector costs little more than itself
)

// ErrDamaged is wrapped by the error for messages that cannot be read, and could not be repaired.
var ErrDamaged = errors.New("cannot be read")

// Gap is messages that were lost to damage, and that an operator has had the queue skip.
type Gap = ledger.Gap

// repair has the node mend a segment in which a read has failed. It returns nil if the read is worth trying again.
func (q *Queue) repair(first uint64) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), repairTimeout, errors.New("it is still being repaired"))
	defer cancel()
	err := q.store.term.RepairSegment(ctx, q.segmentID(first))
	if errors.Is(err, app.ErrNoSoundCopy) {
		return fmt.Errorf(`%w; put the file back from a copy, or move past the lost messages with "tandemq skip"`, err)
	}
	return err
}

func (q *Queue) segmentID(first uint64) app.Segment {
	return app.Segment{Stream: q.stream, First: first}
}

func (q *Queue) unreadable(first uint64, offset int64, cause error) error {
	return fmt.Errorf("queue %s %w in %v, at offset %d: %w", q.name, ErrDamaged, q.segmentID(first), offset, cause)
}

// unrepaired adds to a read's failure why a repair has not helped, if it has said.
func unrepaired(readErr, repairErr error) error {
	if repairErr == nil {
		return readErr
	}
	return fmt.Errorf("%w, and %w", readErr, repairErr)
}

// Gaps returns those that the queue remembers, oldest first.
func (q *Queue) Gaps() (gaps []Gap, err error) {
	err = q.view(func(b *book) {
		for _, gap := range b.row.Gaps().Ascending() {
			gaps = append(gaps, gap)
		}
	})
	return gaps, err
}

// SkipDamage gives up the messages that cannot be read in the queue's damaged segments, and returns their gaps.
// It first tries to repair each segment, and returns app.ErrPeerAway if the peer could not be asked, unless withoutPeer.
func (q *Queue) SkipDamage(ctx context.Context, withoutPeer bool) (skipped []Gap, err error) {
	q.store.surveying.Lock() // each takes a segment's worth of memory
	defer q.store.surveying.Unlock()
	suspects, err := q.suspectSegments(ctx)
	if err != nil {
		return nil, err
	}
	for _, first := range suspects {
		err := q.store.term.RepairSegment(ctx, q.segmentID(first))
		beyondRepair := errors.Is(err, app.ErrNoSoundCopy) || withoutPeer && errors.Is(err, app.ErrPeerAway)
		switch {
		case err == nil, errors.Is(err, fs.ErrNotExist):
			continue
		case !beyondRepair:
			return skipped, err
		}
		gaps, err := q.survey(first)
		if err == nil {
			err = q.skip(first, gaps)
		}
		if err != nil {
			return skipped, err
		}
		skipped = append(skipped, gaps...)
	}
	return skipped, nil
}

// suspectSegments returns those that the node knows to be damaged, and the one that consumers have got to.
func (q *Queue) suspectSegments(ctx context.Context) (suspects []uint64, err error) {
	damaged, err := q.store.term.DamagedSegments(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range damaged {
		if s.Stream == q.stream {
			suspects = append(suspects, s.First)
		}
	}
	err = q.view(func(b *book) {
		if b.row.Cursor() < b.row.Next() {
			suspects = append(suspects, b.segmentOf(b.row.Cursor()).First())
		}
	})
	slices.Sort(suspects)
	return slices.Compact(suspects), err
}

// survey reads all of a segment, and returns its gaps.
func (q *Queue) survey(first uint64) (gaps []Gap, err error) {
	var whole segment.Gap
	var now time.Time
	err = q.view(func(b *book) {
		now = b.tx.Now()
		if s, kept := b.row.Segments().Get(first); kept {
			whole = segment.Gap{Offset: q.firstMark(first).Offset, End: s.Size(), First: first, Next: s.Next()}
		}
	})
	if err != nil {
		return nil, err
	}
	content := make([]byte, whole.End)
	for offset := int64(0); offset < whole.End; offset += surveyBytes {
		// Whatever a failed read leaves is judged by the blocks' checksums. A file that will not open has shown nothing.
		err := q.readSegment(first, content[offset:min(offset+surveyBytes, whole.End)], offset)
		failure, isPathError := errors.AsType[*fs.PathError](err)
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if isPathError && failure.Op == "open" {
			return nil, err
		}
	}
	for _, g := range segment.Gaps(content, whole, maxGaps) {
		gaps = append(gaps, Gap{Segment: first, Offset: g.Offset, End: g.End, First: g.First, Next: g.Next, Skipped: now})
	}
	return gaps, nil
}

// skip records a segment's gaps in place of any that it had, and lets go of the held messages in them.
func (q *Queue) skip(first uint64, gaps []Gap) error {
	err := q.change(func(b *book) error {
		b.replaceGaps(first, gaps)
		b.passGap()
		q.ahead.cursor.Store(b.row.Cursor())
		return nil
	})
	for done := false; err == nil && !done; {
		err = q.change(func(b *book) error {
			done = b.removeLost(gaps)
			b.noteConsumed()
			b.wake = 2
			return nil
		})
	}
	return err
}

func (b *book) replaceGaps(first uint64, gaps []Gap) {
	for key, old := range b.row.Gaps().From(first) {
		if old.Segment != first {
			break
		}
		b.row.SetSkipped(b.row.Skipped() - (old.Next - old.First))
		b.row.Gaps().Delete(key)
	}
	for _, gap := range gaps {
		b.row.SetSkipped(b.row.Skipped() + gap.Next - gap.First)
		b.row.Gaps().Put(gap.First, gap)
	}
	for key := range b.row.Gaps().Range(0, b.first()) {
		if b.row.Gaps().Len() <= maxGaps {
			break
		}
		b.row.Gaps().Delete(key)
	}
}

// removeLost lets go of up to maxSteps held messages that are in gaps, and reports whether that is all of them.
func (b *book) removeLost(gaps []Gap) (done bool) {
	steps := 0
	for _, gap := range gaps {
		for _, h := range b.row.Held().Range(gap.First, gap.Next) {
			if steps == maxSteps {
				return false
			}
			steps++
			b.remove(h)
		}
	}
	return true
}

// passGap moves the cursor past the gap that it is in, and reports whether there was one.
func (b *book) passGap() bool {
	cursor := b.row.Cursor()
	for _, gap := range b.row.Gaps().Below(cursor + 1) {
		if cursor >= gap.Next {
			break
		}
		// How many of the lost messages were set aside is not known, so the rest of the segment's count as waiting.
		s := b.segmentOf(cursor)
		b.row.SetAside(b.row.Aside() - s.Aside())
		s.SetAside(0)
		b.row.SetCursor(gap.Next)
		return true
	}
	return false
}

// gapAt returns the gap that has an offset of a segment.
func (b *book) gapAt(first uint64, offset int64) (gap Gap, found bool) {
	for _, gap := range b.row.Gaps().From(first) {
		if gap.Segment != first || gap.Offset > offset {
			break
		}
		if offset < gap.End {
			return gap, true
		}
	}
	return gap, false
}
