package stream

import (
	"bytes"
	"fmt"

	"github.com/tandem-platform/tandem/internal/framing"
	"github.com/tandem-platform/tandem/model/wire"
)

const (
	fullBytes = 1 << 20
	// A server may store this much with each record, and its envelope too.
	overheadBytes = 34

	contentTypeField = 1
)

// Envelope is what a server keeps beside a record's body, such as its content type or
// its SQS attributes. It is a MessagePack map keyed by field id, or empty.
type Envelope []byte

// NewEnvelope returns an envelope that has only a content type.
func NewEnvelope(contentType string) Envelope {
	const mapOfOne = 0x81
	return wire.AppendString([]byte{mapOfOne, contentTypeField}, contentType)
}

// ContentType returns the record's content type, or "" if it has none.
func (e Envelope) ContentType() string {
	r := wire.NewReader(e)
	if len(e) > 0 && r.SeekField(contentTypeField) {
		return r.Text()
	}
	return ""
}

// Batch is a group of records that are stored together, all or none. The zero value is an empty batch.
type Batch struct {
	// Bookmark, of up to 150 bytes, is stored with the records, so that the next producer of the same name knows where to resume.
	Bookmark string
	// SkipChildren keeps the records out of the queues named QUEUE+CHILD, which otherwise get copies.
	SkipChildren bool

	frames   []byte
	envelope Envelope
	count    int
	stored   int // the most bytes that the server needs for them
}

// Add adds a copy of a record to the batch. The envelope may be nil. If the body is over 1 MiB, Add
// returns ErrTooLarge and leaves the record out.
func (b *Batch) Add(envelope Envelope, body []byte) error {
	if err := framing.Fits(len(envelope), len(body)); err != nil {
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	b.begin()
	if !bytes.Equal(envelope, b.envelope) {
		b.envelope = append(b.envelope[:0], envelope...)
		b.frames = append(framing.AppendHead(b.frames, framing.Envelope, len(envelope)), envelope...)
	}
	b.frames = append(framing.AppendHead(b.frames, framing.Record, len(body)), body...)
	b.count, b.stored = b.count+1, b.stored+overheadBytes+len(envelope)+len(body)
	return nil
}

// To directs the records that are added next to another queue on the same server, which is created if
// it is missing. The batch is still stored all or none, and all its records count towards the
// producer's total in the producer's own queue.
func (b *Batch) To(queue string) {
	b.begin()
	b.frames = append(framing.AppendHead(b.frames, framing.Queue, len(queue)), queue...)
}

func (b *Batch) begin() {
	if len(b.frames) == 0 {
		b.frames = append(b.frames, framing.Preamble...)
	}
}

// Len returns the number of records in the batch.
func (b *Batch) Len() int { return b.count }

// Full reports whether the batch has reached about 1 MiB. A larger batch is no more efficient, and a
// server refuses a batch of over 8 MiB.
func (b *Batch) Full() bool { return b.stored >= fullBytes }

// Reset empties the batch, and keeps its memory for reuse.
func (b *Batch) Reset() { *b = Batch{frames: b.frames[:0], envelope: b.envelope[:0]} }
