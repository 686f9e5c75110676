// Package block frames bytes with checksums. Journals, snapshots and
// connections are all series of blocks, so a record travels as it is stored.
//
//	+----------+---------------+----------------+------+------------+
//	| length:4 | CRC(length):4 | CRC(content):4 | kind | body       |
//	+----------+---------------+----------------+------+------------+
//	                                            |<---- content ---->|
//
// Numbers are little-endian and checksums are CRC32C. The length has a
// checksum of its own so that a flipped bit there cannot pass for a block
// that is merely unfinished.
package block

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Kind says what a block's body is. The journal has the kinds below 16, the
// transport those below 32, and replication the rest.
type Kind byte

const (
	headerBytes = 12

	// Overhead is how much larger a block is than its body.
	Overhead = headerBytes + 1
)

// Errors from Parse.
var (
	ErrShort    = errors.New("the block is unfinished")
	ErrChecksum = errors.New("the checksum does not match")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Block is a whole, checked block.
type Block []byte

// Kind returns the block's kind.
func (b Block) Kind() Kind { return Kind(b[headerBytes]) }

// Body returns what the block holds.
func (b Block) Body() []byte { return b[Overhead:] }

// Begin appends the start of a block. The caller appends the body, then
// passes all that was appended to Seal.
func Begin(b []byte, kind Kind) []byte {
	return append(b, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, byte(kind))
}

// Seal fills in the header of the block that is all of b.
func Seal(b []byte) Block {
	binary.LittleEndian.PutUint32(b, uint32(len(b)-headerBytes))
	binary.LittleEndian.PutUint32(b[4:], crc32.Checksum(b[:4], castagnoli))
	binary.LittleEndian.PutUint32(b[8:], crc32.Checksum(b[headerBytes:], castagnoli))
	return b
}

// Append appends a whole block.
func Append(b []byte, kind Kind, body []byte) []byte {
	start := len(b)
	b = append(Begin(b, kind), body...)
	Seal(b[start:])
	return b
}

// First returns the block at the start of b, which must be known to be sound.
func First(b []byte) Block { return b[:headerBytes+binary.LittleEndian.Uint32(b)] }

// Parse checks and returns the block at the start of b, whose body may be up
// to limit bytes. It returns ErrShort if more bytes could complete the block.
func Parse(b []byte, limit int) (Block, error) {
	if len(b) < headerBytes {
		return nil, ErrShort
	}
	length := int64(binary.LittleEndian.Uint32(b))
	switch {
	case length == 0 || crc32.Checksum(b[:4], castagnoli) != binary.LittleEndian.Uint32(b[4:]):
		return nil, ErrChecksum
	case length-1 > int64(limit):
		return nil, fmt.Errorf("a block of %d bytes is over the limit of %d", length-1, limit)
	case length > int64(len(b)-headerBytes):
		return nil, ErrShort
	}
	whole := First(b)
	if crc32.Checksum(whole[headerBytes:], castagnoli) != binary.LittleEndian.Uint32(b[8:]) {
		return nil, ErrChecksum
	}
	return whole, nil
}
