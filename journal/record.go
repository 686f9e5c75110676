package journal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/model/wire"
)

// Kinds of block.
const (
	KindRecord block.Kind = 1
	KindChunk  block.Kind = 2 // a part of a snapshot

	kindHeader      block.Kind = 3
	kindSnapshotEnd block.Kind = 4
	kindMarks       block.Kind = 5
	kindSyncPoint   block.Kind = 9
)

// MaxBlockBytes is the limit on a record or a snapshot's chunk.
const MaxBlockBytes = 128 << 20

// Position is a place in a history. Sequences count from 1 without gaps. The
// epoch tells apart histories that parted at a failover.
type Position struct{ Epoch, Seq uint64 }

// After reports whether p is later than q. Epochs are compared first.
func (p Position) After(q Position) bool {
	return p.Epoch > q.Epoch || p.Epoch == q.Epoch && p.Seq > q.Seq
}

// Compare orders positions as After does.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Epoch, q.Epoch), cmp.Compare(p.Seq, q.Seq))
}

func (p Position) String() string { return fmt.Sprintf("%d:%d", p.Epoch, p.Seq) }

// AppendTo appends the position as two MessagePack integers.
func (p Position) AppendTo(b []byte) []byte {
	return wire.AppendUint(wire.AppendUint(b, p.Epoch), p.Seq)
}

// ReadPosition is the reverse of Position.AppendTo.
func ReadPosition(r *wire.Reader) Position { return Position{Epoch: r.Uint(64), Seq: r.Uint(64)} }

// Record is all that one batch of messages did.
type Record struct {
	Position
	UnixNanos  int64
	Stable     uint64 // the last sequence known to be stable when this was made
	Checkpoint bool   // snapshots may be taken just after this record
	Ops        []byte // a series of MessagePack arrays, opaque to this package
	Causes     []byte // another, which says why the ops were made; a replica has no need of it
}

// Time returns when the record was made, as its handlers saw it.
func (r *Record) Time() time.Time { return time.Unix(0, r.UnixNanos).UTC() }

// A record's fields are MessagePack of fixed width, so that room can be left
// for them before the batch has run.
const (
	recordFields      = 0x96 // an array of six
	tagUint32         = 0xce
	tagUint64         = 0xcf
	fixedUintBytes    = 1 + 8
	recordFieldsBytes = 1 + 4*fixedUintBytes + 1 + 5
)

func appendFixedUint(b []byte, v uint64) []byte {
	return binary.BigEndian.AppendUint64(append(b, tagUint64), v)
}

// BeginRecord starts a record in b's memory. The caller appends ops, then
// calls SealRecord.
func BeginRecord(b []byte) []byte {
	return append(block.Begin(b[:0], KindRecord), make([]byte, recordFieldsBytes)...)
}

// SealRecord finishes the record in b with r's fields, other than Ops. Like
// append, it may move b.
func SealRecord(b []byte, r Record) block.Block {
	b = append(b, r.Causes...)
	fields := b[:block.Overhead]
	fields = append(fields, recordFields)
	for _, v := range [...]uint64{r.Epoch, r.Seq, uint64(r.UnixNanos), r.Stable} {
		fields = appendFixedUint(fields, v)
	}
	binary.BigEndian.AppendUint32(append(wire.AppendBool(fields, r.Checkpoint), tagUint32), uint32(len(r.Causes)))
	return block.Seal(b)
}

var errNotRecord = errors.New("the block is not a record")

// ParseRecord reads a record. Its Ops and Causes alias the block.
func ParseRecord(b block.Block) (Record, error) {
	r := wire.NewReader(b.Body())
	if b.Kind() != KindRecord || r.Array() != 6 {
		return Record{}, errNotRecord
	}
	record := Record{Position: ReadPosition(r), UnixNanos: int64(r.Uint(64)), Stable: r.Uint(64), Checkpoint: r.Bool()}
	causes, rest := r.Uint(32), r.Rest()
	if causes > uint64(len(rest)) {
		return Record{}, errNotRecord
	}
	ops := len(rest) - int(causes)
	record.Ops, record.Causes = rest[:ops:ops], rest[ops:]
	return record, r.Err()
}
