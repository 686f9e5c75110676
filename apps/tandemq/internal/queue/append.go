package queue

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

const maxProducerBytes = 200 // of a name, and of a bookmark

// ErrOutOfTurn is wrapped by the error for a producer's batch that does not follow its last.
var ErrOutOfTurn = errors.New("the batch does not follow the producer's last")

// Producer makes an append safe to repeat. The zero value is none.
//
// A producer numbers its messages. Those of a batch that the queue has had are passed over,
// and a batch that leaves a gap is refused. One that the queue does not know may start anywhere.
type Producer struct {
	Name     string
	Sequence uint64 // of the batch's first message, from 1; or, from Queue.Producer, of the last stored

	// Bookmark is stored with the batch, for a producer that must resume from a place of its own. Such
	// a batch is refused unless it follows the last exactly, so only one of two rivals can go on.
	Bookmark string
}

// Check returns an ErrInvalid unless a batch could be appended so.
func (p Producer) Check() error {
	if p != (Producer{}) && (p.Name == "" || p.Sequence == 0 || p.Sequence > math.MaxInt64 || max(len(p.Name), len(p.Bookmark)) > maxProducerBytes) {
		return fmt.Errorf("%w producer: it needs a name and a sequence from 1; a name or a bookmark may have %d bytes", ErrInvalid, maxProducerBytes)
	}
	return nil
}

// Appended says what became of a batch.
type Appended struct {
	First   uint64 // the sequence of the first message that was stored, or of the queue's next
	Stored  int
	Repeats int
}

// Append stores all of a batch, or none. It applies no delay, but an ordered queue's.
// Any other queues that the batch names must exist.
func (q *Queue) Append(batch *Batch, from Producer) (done Appended, err error) {
	if err := cmp.Or(from.Check(), q.store.checkDisk()); err != nil {
		return done, err
	}
	err = q.change(func(b *book) (err error) {
		drafts := &batch.own
		if done.Repeats, err = b.admit(from, batch.Len()); err != nil {
			return err
		}
		switch done.First, done.Stored = b.row.Next(), batch.Len()-done.Repeats; {
		case done.Stored == 0:
			return nil
		case done.Repeats > 0 && len(batch.routes) > 0:
			return fmt.Errorf("%w: a batch for several queues cannot be repeated in part", ErrOutOfTurn)
		case done.Repeats > 0:
			drafts = drafts.Without(done.Repeats)
		}
		room := maxFanOutBytes
		err = b.append(drafts, batch.SkipChildren, &room)
		for i := 0; i < len(batch.routes) && err == nil; i++ {
			row, found := ledger.State(b.tx).Queues().Get(batch.routes[i].queue)
			if !found {
				return ErrNoQueue
			}
			other := openBook(b.tx, row)
			err = other.append(&batch.routes[i].drafts, batch.SkipChildren, &room)
			b.others = append(append(b.others, other), other.others...)
		}
		return err
	})
	return done, err
}

func (b *book) append(drafts *segment.Drafts, skipChildren bool, room *int) (err error) {
	var children []*book
	if !skipChildren {
		children, err = b.openChildren(drafts.Bytes(), room)
	}
	for draft := range drafts.All() {
		b.store(draft, false)
		for _, child := range children {
			child.store(draft, false)
		}
	}
	return err
}

// admit moves a producer's mark past a batch, and returns how many of its messages are repeats.
func (b *book) admit(from Producer, count int) (repeats int, err error) {
	if from.Name == "" {
		return 0, nil
	}
	if _, known := b.row.Producers().Get(from.Name); !known && b.row.Producers().Len() >= MaxProducers {
		_, idlest, _ := b.row.ProducersByUsed().First()
		b.row.Producers().Delete(idlest.Name())
	}
	p, isNew := b.row.Producers().GetOrAdd(from.Name)
	due := p.Sequence() + 1
	if isNew {
		due = from.Sequence
	} else if from.Sequence > due || from.Sequence < due && from.Bookmark != "" {
		return 0, fmt.Errorf("%w: it starts at %d, and the next is %d", ErrOutOfTurn, from.Sequence, due)
	}
	repeats = int(min(due-from.Sequence, uint64(count)))
	p.SetSequence(due - 1 + uint64(count-repeats))
	p.SetUsed(b.now)
	if from.Bookmark != "" {
		p.SetBookmark(from.Bookmark)
	}
	return repeats, nil
}

// Producer returns how far one has got, with a zero Sequence if the queue does not know it.
func (q *Queue) Producer(name string) (found Producer, err error) {
	found.Name = name
	err = q.change(func(b *book) error { // a deposed primary must not answer
		if p, known := b.row.Producers().Get(name); known {
			found.Sequence, found.Bookmark = p.Sequence(), p.Bookmark()
		}
		return nil
	})
	return found, err
}
