package spool

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/model/wire"
)

const (
	kindEntry    block.Kind = 1
	kindProgress block.Kind = 2
)

const (
	// MaxMessagesBytes is the limit on Entry.Messages.
	MaxMessagesBytes = 8 << 20

	// EntryOverhead is the most that an entry takes on disk besides its messages.
	EntryOverhead = 64
)

// Entry is a batch of messages. A spool numbers its messages from 1, without gaps.
type Entry struct {
	Run         uint64 // the sender's run that took them
	First, Last uint64 // their sequences
	Messages    []byte
}

func (e Entry) check() error {
	if e.First == 0 || e.Last < e.First || e.Last > math.MaxInt64 {
		return fmt.Errorf("an entry cannot hold messages %d to %d", e.First, e.Last)
	}
	if len(e.Messages) > MaxMessagesBytes {
		return fmt.Errorf("an entry of %d bytes is over the limit of %d", len(e.Messages), MaxMessagesBytes)
	}
	return nil
}

// encode overwrites a buffer with the entry's block.
func (e Entry) encode(buffer []byte, index uint64) block.Block {
	b := block.Begin(buffer[:0], kindEntry)
	b = wire.AppendUint(b, index)
	b = wire.AppendUint(b, e.Run)
	b = wire.AppendUint(b, e.First)
	b = wire.AppendUint(b, e.Last)
	return block.Seal(append(b, e.Messages...))
}

// decodeEntry reads an entry whose block is all of data. Its messages alias data.
func decodeEntry(data []byte, index uint64) (Entry, error) {
	body, err := parseBlock(data, kindEntry)
	if err != nil {
		return Entry{}, err
	}
	r := wire.NewReader(body)
	found := r.Uint(64)
	e := Entry{Run: r.Uint(64), First: r.Uint(64), Last: r.Uint(64), Messages: r.Rest()}
	if r.Err() != nil {
		return Entry{}, r.Err()
	}
	if found != index {
		return Entry{}, fmt.Errorf("entry %d is where entry %d belongs", found, index)
	}
	return e, e.check()
}

// parseBlock returns the body of the block that is all of data.
func parseBlock(data []byte, kind block.Kind) ([]byte, error) {
	b, err := block.Parse(data, MaxMessagesBytes+EntryOverhead)
	if err != nil {
		return nil, err
	}
	if len(b) != len(data) || b.Kind() != kind {
		return nil, errors.New("a block has the wrong length or kind")
	}
	return b.Body(), nil
}

// framedSize returns what a block takes in a segment.
func framedSize(blockBytes int) int {
	var prefix [binary.MaxVarintLen64]byte
	return binary.PutUvarint(prefix[:], uint64(blockBytes)) + blockBytes
}

// errCut is the error for a segment that ends inside an entry.
var errCut = errors.New("the file ends inside an entry")

// parseFramed reads the entry at the start of data, and returns how many bytes it takes.
func parseFramed(data []byte, index uint64) (Entry, int, error) {
	length, prefix := binary.Uvarint(data)
	if prefix == 0 {
		return Entry{}, 0, errCut
	}
	if prefix < 0 {
		return Entry{}, 0, errors.New("an entry's length is malformed")
	}
	rest := data[prefix:]
	if length <= uint64(len(rest)) {
		e, err := decodeEntry(rest[:length], index)
		return e, prefix + int(length), err
	}
	// The library's length has no checksum, so only the block's own can show a cut.
	_, err := block.Parse(rest, MaxMessagesBytes+EntryOverhead)
	if errors.Is(err, block.ErrShort) {
		return Entry{}, 0, errCut
	}
	return Entry{}, 0, errors.New("an entry's length is wrong")
}

// holdsLaterEntry reports whether data has, at any offset, a sound entry that comes after an index.
func holdsLaterEntry(data []byte, index uint64) bool {
	for ; len(data) > block.Overhead; data = data[1:] {
		if block.Block(data).Kind() != kindEntry {
			continue
		}
		b, err := block.Parse(data, MaxMessagesBytes+EntryOverhead)
		if err != nil {
			continue
		}
		r := wire.NewReader(b.Body())
		if r.Uint(64) > index {
			return true
		}
	}
	return false
}
