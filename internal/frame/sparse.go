package frame

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// MaxSkip is the most sequences that a sparse batch can pass over between two messages.
const MaxSkip = math.MaxUint8

// Span is a run of sequences in one epoch. A batch that has one is a sparse batch:
// it holds those of the span's messages that are for this receiver, perhaps
// none, and the receiver's watermark moves past the rest.
type Span struct{ From, Through uint64 }

// IsSparse reports whether the batch has a span.
func (b *Batch) IsSparse() bool { return b.Span.Through != 0 }

// Start returns the first position that the batch accounts for.
func (b *Batch) Start() transport.Position {
	if !b.IsSparse() {
		return b.First
	}
	return transport.Position{Epoch: b.First.Epoch, Seq: b.Span.From}
}

// End returns the last position of a sparse batch.
func (b *Batch) End() transport.Position {
	return transport.Position{Epoch: b.First.Epoch, Seq: b.Span.Through}
}

// Skip notes, in the message that starts packed, how many sequences lie between it and the next.
func Skip(packed []byte, sequences uint8) { packed[lengthBytes] = sequences }

func packedLength(packed []byte) int {
	return int(binary.LittleEndian.Uint32(packed) & (1<<(8*lengthBytes) - 1))
}

func (b *Batch) appendSparse(to []byte) []byte {
	start := len(to)
	to = wire.AppendUint(wire.AppendUint(b.First.AppendTo(block.Begin(to, KindSparseBatch)), b.Span.From), b.Span.Through)
	to = append(to, b.Packed...)
	block.Seal(to[start:])
	return to
}

func parseSparse(b block.Block) (batch Batch, err error) {
	r := wire.NewReader(b.Body())
	batch = Batch{First: journal.ReadPosition(r), Span: Span{r.Uint(64), r.Uint(64)}, Packed: r.Rest()}
	first, last := transport.Position{Seq: batch.Span.From}, transport.Position{Seq: batch.Span.From}
	if !batch.Empty() {
		first = batch.First
		last, err = batch.Check()
	}
	if span := batch.Span; err == nil && (span.From == 0 || first.Seq < span.From || last.Seq > span.Through || span.Through > math.MaxInt64) {
		err = errors.New("a sparse batch's span is out of range, or does not cover its messages")
	}
	if err != nil {
		return Batch{}, err
	}
	return batch, nil
}

// AppendChosen appends sparse batches that cover a batch of consecutive messages, from its
// Start, with the messages that wanted picks.
func (b Batch) AppendChosen(to []byte, scratch *[]byte, wanted func(transport.Message) bool) []byte {
	var lastSeq uint64
	sparse, lastAt := Batch{First: b.First, Span: Span{From: b.Start().Seq}, Packed: (*scratch)[:0]}, 0
	for !b.Empty() {
		m := b.Pop()
		if !wanted(m) {
			continue
		}
		if skipped := m.Position.Seq - lastSeq - 1; sparse.Empty() {
			sparse.First = m.Position
		} else if skipped <= MaxSkip {
			Skip(sparse.Packed[lastAt:], uint8(skipped))
		} else {
			sparse.Span.Through = lastSeq
			to = sparse.appendSparse(to)
			sparse = Batch{First: m.Position, Span: Span{From: lastSeq + 1}, Packed: sparse.Packed[:0]}
		}
		lastSeq, lastAt = m.Position.Seq, len(sparse.Packed)
		sparse.Packed = Pack(sparse.Packed, m.Type, m.Payload)
	}
	sparse.Span.Through, *scratch = b.First.Seq-1, sparse.Packed
	return sparse.appendSparse(to)
}
