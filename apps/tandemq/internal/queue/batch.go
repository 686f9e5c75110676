package queue

import (
	"fmt"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

var errBatchTooLarge = fmt.Errorf("%w: a batch may have %d MiB", ErrTooLarge, MaxBatchBytes>>20)

// Batch is messages to be appended together. The zero value is empty.
type Batch struct {
	// SkipChildren is for a copy from another server, whose children are copied for themselves.
	SkipChildren bool

	own          segment.Drafts
	routes       []route
	envelope     []byte
	count, bytes int
}

// route is the messages that go to another queue.
type route struct {
	queue  string
	drafts segment.Drafts
}

// To has the messages that are added next go to another queue.
func (b *Batch) To(queue string) error {
	if len(b.routes) == MaxQueues {
		return fmt.Errorf("%w: a batch may name %d queues", ErrTooLarge, MaxQueues)
	}
	b.routes = append(b.routes, route{queue: queue})
	return CheckName(queue)
}

// Others returns the queues that To has named.
func (b *Batch) Others() (names []string) {
	for i := range b.routes {
		names = append(names, b.routes[i].queue)
	}
	return names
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
	drafts := &b.own
	if len(b.routes) > 0 {
		drafts = &b.routes[len(b.routes)-1].drafts
	}
	before := drafts.Bytes()
	drafts.Add(b.envelope, body)
	if b.count, b.bytes = b.count+1, b.bytes+drafts.Bytes()-before; b.bytes > MaxBatchBytes {
		return errBatchTooLarge
	}
	return nil
}

// Len returns how many messages it has.
func (b *Batch) Len() int { return b.count }

// Bytes returns how much memory and disk they take.
func (b *Batch) Bytes() int { return b.bytes }

// Reset empties it, and keeps its memory.
func (b *Batch) Reset() {
	b.own.Reset()
	*b = Batch{own: b.own, envelope: b.envelope[:0]}
}
