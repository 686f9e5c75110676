// Package segment is the format of a queue's files. Each is a series of blocks, and
// needs nothing else to be read:
//
//	header   "tandemq", the version, the first message's sequence, the queue's identity and name
//	run ...  messages that were sent together
//	index    only in a segment that is closed, which never changes again
//
// A block is its body's length (4 bytes), the CRC32C of all that follows that (4), its
// kind (1) and its body. Numbers are little-endian.
package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/google/uuid"
)

const (
	version = 1
	magic   = "tandemq"

	// PrefixBytes is how much of a block Size needs.
	PrefixBytes = 9
	// MaxBlockBytes is more than any block has.
	MaxBlockBytes = MaxMessageBytes + MaxEnvelopeBytes + 1<<10
)

// Kind says what a block is.
type Kind byte

// The kinds.
const (
	KindHeader Kind = iota + 1
	KindRun
	KindIndex
)

var (
	errChecksum  = errors.New("a block's checksum does not match")
	errMalformed = errors.New("a block is malformed")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	order      = binary.LittleEndian
)

func begin(b []byte, kind Kind) []byte { return append(b, 0, 0, 0, 0, 0, 0, 0, 0, byte(kind)) }

func seal(block []byte) []byte {
	order.PutUint32(block, uint32(len(block)-PrefixBytes))
	order.PutUint32(block[4:], crc32.Checksum(block[8:], castagnoli))
	return block
}

// Size returns that of the block which starts with a prefix, and its kind.
func Size(prefix []byte) (int, Kind, error) {
	length := order.Uint32(prefix)
	if length > MaxBlockBytes-PrefixBytes {
		return 0, 0, errMalformed
	}
	return PrefixBytes + int(length), Kind(prefix[8]), nil
}

func open(block []byte, kind Kind) (body []byte, err error) {
	switch {
	case len(block) < PrefixBytes || int(order.Uint32(block)) != len(block)-PrefixBytes:
		return nil, errMalformed
	case order.Uint32(block[4:]) != crc32.Checksum(block[8:], castagnoli):
		return nil, errChecksum
	case Kind(block[8]) != kind:
		return nil, errMalformed
	}
	return block[PrefixBytes:], nil
}

// Header is a segment's first block.
type Header struct {
	First    uint64
	Identity uuid.UUID
	Queue    string
}

// Encode returns the block.
func (h Header) Encode() []byte {
	b := order.AppendUint64(append(append(begin(nil, KindHeader), magic...), version), h.First)
	return seal(append(append(b, h.Identity[:]...), h.Queue...))
}

// ParseHeader is the reverse of Encode.
func ParseHeader(block []byte) (Header, error) {
	body, err := open(block, KindHeader)
	body, ours := bytes.CutPrefix(body, []byte(magic))
	switch {
	case err != nil || !ours || len(body) == 0:
		return Header{}, errors.New("it is not a segment of tandemq's")
	case body[0] != version:
		return Header{}, fmt.Errorf("it has version %d, and this program reads version %d", body[0], version)
	case len(body) < 25:
		return Header{}, errMalformed
	}
	return Header{order.Uint64(body[1:]), uuid.UUID(body[9:25]), string(body[25:])}, nil
}
