package queue

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

const maxProducerBytes = 200 // of a name, and of a bookmark

// ErrOutOfTurn is wrapped by the error for a producer's batch that does not follow its last.
var ErrOutOfTurn = errors.New("the batch does not follow the producer's last")

var errBatchTooLarge = fmt.Errorf("%w: a batch may have %d MiB", ErrTooLarge, MaxBatchBytes>>20)

// Batch is messages to be appended together. The zero value is empty.
type Batch struct {
	// SkipChildren is for a copy from another server, whose children are copied for themselves.
	SkipChildren bool

	drafts   segment.Drafts
	envelope []byte
}

// SetEnvelope sets that of the messages which are added next.
func (b *Batch) SetEnvelope(e *Envelope) error {
	if b.envelope = e.AppendTo(b.envelope[:0]); len(b.envelope) == emptyEnvelopeBytes {
		b.envelope = b.envelope[:0]
	} else if len(b.envelope) > segment.MaxEnvelopeBytes {
		return fmt.Errorf("%w: a message's attributes are over 1 MiB", ErrTooLarge)
	}
	return nil
}

// SetEncodedEnvelope is SetEnvelope for one that a reader was given. It may be empty.
func (b *Batch) SetEncodedEnvelope(encoded []byte) error {
	e, err := EnvelopeOf(segment.Run{Envelope: encoded})
	if err != nil {
		return fmt.Errorf("%w envelope: %w", ErrInvalid, err)
	}
	return b.SetEnvelope(&e)
}

var emptyEnvelopeBytes = len(new(Envelope).AppendTo(nil))

// EnvelopeOf decodes a run's.
func EnvelopeOf(run segment.Run) (e Envelope, err error) {
	if len(run.Envelope) > 0 {
		err = e.Decode(run.Envelope)
	}
	return e, err
}

// Add copies a message's body. After an error the batch must not be appended.
func (b *Batch) Add(body []byte) error {
	if len(body) > MaxMessageBytes {
		return fmt.Errorf("%w: a message may have 1 MiB", ErrTooLarge)
	}
	if b.drafts.Add(b.envelope, body); b.drafts.Bytes() > MaxBatchBytes {
		return errBatchTooLarge
	}
	return nil
}

// Len returns how many messages it has.
func (b *Batch) Len() int { return b.drafts.Len() }

// Bytes returns how much memory and disk they take.
func (b *Batch) Bytes() int { return b.drafts.Bytes() }

// Reset empties it, and keeps its memory.
func (b *Batch) Reset() {
	b.drafts.Reset()
	b.envelope = b.envelope[:0]
}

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
func (q *Queue) Append(batch *Batch, from Producer) (done Appended, err error) {
	if err := cmp.Or(from.Check(), q.store.checkDisk()); err != nil {
		return done, err
	}
	err = q.change(func(b *book) (err error) {
		drafts := &batch.drafts
		if done.Repeats, err = b.admit(from, drafts.Len()); err != nil {
			return err
		} else if done.Repeats > 0 {
			drafts = drafts.Without(done.Repeats)
		}
		done.First, done.Stored = b.row.Next(), drafts.Len()
		var children []*book
		if !batch.SkipChildren {
			children, err = b.openChildren(drafts.Bytes())
		}
		for draft := range drafts.All() {
			b.store(draft, false)
			for _, child := range children {
				child.store(draft, false)
			}
		}
		return err
	})
	return done, err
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
