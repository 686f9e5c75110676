package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// Each message in a batch has its length in 3 bytes, so that one bad payload
// does not hide those after it; then in 1 how many sequences are skipped after
// it; and its type in 4. They are little-endian.
const (
	lengthBytes   = 3
	envelopeBytes = 8
)

// Batch is a run of messages of one epoch, with consecutive sequences unless it is a sparse batch.
type Batch struct {
	First  transport.Position
	Packed []byte
	Span   Span
}

// Pack appends a message to a batch's packed messages.
func Pack(packed []byte, messageType uint32, payload []byte) []byte {
	packed = binary.LittleEndian.AppendUint32(packed, uint32(len(payload)))
	return append(binary.LittleEndian.AppendUint32(packed, messageType), payload...)
}

// Empty reports whether no message is left.
func (b *Batch) Empty() bool { return len(b.Packed) == 0 }

// Pop removes the first message. Its payload aliases the batch.
func (b *Batch) Pop() (m transport.Message) {
	b.PopInto(&m)
	return m
}

// PopInto is Pop without a copy of the message, for the engine's loop.
func (b *Batch) PopInto(m *transport.Message) {
	packed := b.Packed
	end := envelopeBytes + packedLength(packed)
	m.Position.Epoch = b.First.Epoch
	m.Position.Seq = b.First.Seq
	m.Type = binary.LittleEndian.Uint32(packed[4:])
	m.Payload = packed[envelopeBytes:end:end]
	b.First.Seq += 1 + uint64(packed[lengthBytes])
	b.Packed = packed[end:]
}

// Check returns the position of the last message, or an error if the batch
// would not pop cleanly.
func (b *Batch) Check() (transport.Position, error) {
	if b.Empty() || b.First.Seq == 0 || b.First.Seq > math.MaxInt64 {
		return transport.Position{}, errors.New("a batch is empty, or its sequence is out of range")
	}
	last := b.First
	for rest := b.Packed; ; last.Seq++ {
		if len(rest) < envelopeBytes || packedLength(rest) > len(rest)-envelopeBytes {
			return transport.Position{}, fmt.Errorf("message %v runs past the end of its batch", last)
		}
		skipped := uint64(rest[lengthBytes])
		if rest = rest[envelopeBytes+packedLength(rest):]; skipped > 0 && (len(rest) == 0 || !b.IsSparse()) {
			return transport.Position{}, fmt.Errorf("message %v is too long, or skips sequences", last)
		} else if len(rest) == 0 {
			return last, nil
		}
		last.Seq += skipped
	}
}

// Bounds returns the first and last positions that a sound batch accounts for.
func (b *Batch) Bounds() (start, end transport.Position) {
	if b.IsSparse() {
		return b.Start(), b.End()
	}
	end, _ = b.Check()
	return b.First, end
}

// AppendTo appends the frame.
func (b *Batch) AppendTo(to []byte) []byte {
	if b.IsSparse() {
		return b.appendSparse(to)
	}
	start := len(to)
	to = append(b.First.AppendTo(block.Begin(to, KindBatch)), b.Packed...)
	block.Seal(to[start:])
	return to
}

// ParseBatch reads and checks a batch, which aliases the frame.
func ParseBatch(b block.Block) (Batch, error) {
	if b.Kind() == KindSparseBatch {
		return parseSparse(b)
	} else if b.Kind() != KindBatch {
		return Batch{}, Unexpected(b)
	}
	r := wire.NewReader(b.Body())
	batch := Batch{First: journal.ReadPosition(r), Packed: r.Rest()}
	if _, err := batch.Check(); err != nil {
		return Batch{}, err
	}
	return batch, nil
}

// Truncate shortens a batch to one frame's worth: at least one message, none
// after sequence upTo, and no more than fit in BatchBytes. It returns the
// sequence of the last that it kept.
func (b *Batch) Truncate(upTo uint64) uint64 {
	rest := *b
	rest.Pop()
	for !rest.Empty() && rest.First.Seq <= upTo {
		if len(b.Packed)-len(rest.Packed)+envelopeBytes+packedLength(rest.Packed) > BatchBytes {
			break
		}
		rest.Pop()
	}
	b.Packed = b.Packed[:len(b.Packed)-len(rest.Packed)]
	return rest.First.Seq - 1
}
