// Package framing is the binary form in which records go to and from tandemq.
//
// A body is frames. Each is a kind (1 byte), its content's length (3) and the content.
// Numbers are big-endian.
//
//	V  version   "tandemq" and the byte 1; it comes first
//	R  record    its body
//	E  envelope  that of the records which follow; at first it is empty
//	Q  queue     the name of another, to which the records that follow go
//	P  place     the next record's sequence (8), and when those that follow were stored, in Unix nanoseconds (8)
//	G  gap       the first (8) and the last (8) of some records that are no longer kept
//	I  idle      nothing: the server is alive
//
// Only a client sends Q, and only a server the last three.
package framing

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	// MediaType is the Content-Type of such a body.
	MediaType = "application/vnd.tandemq.frames"
	// Preamble is the frame with which it starts.
	Preamble = "V\x00\x00\x08" + magic + "\x01"

	// MaxNameBytes is that of a queue.
	MaxNameBytes = 200

	magic            = "tandemq"
	headBytes        = 4
	pairBytes        = 16
	maxRecordBytes   = 1 << 20
	maxEnvelopeBytes = 1<<20 + 64<<10
)

// Kind says what a frame is.
type Kind byte

// The kinds.
const (
	Version  Kind = 'V'
	Record   Kind = 'R'
	Envelope Kind = 'E'
	Queue    Kind = 'Q'
	Place    Kind = 'P'
	Gap      Kind = 'G'
	Idle     Kind = 'I'
)

// The errors of Cut. Others mean that the bytes are not frames.
var (
	ErrShort    = errors.New("a frame is cut short")
	ErrTooLarge = errors.New("a record may have 1 MiB, and its envelope as much again")
)

// AppendHead appends all of a frame but its content.
func AppendHead(b []byte, kind Kind, length int) []byte {
	return binary.BigEndian.AppendUint32(b, uint32(kind)<<24|uint32(length))
}

// AppendPair appends a place or a gap.
func AppendPair(b []byte, kind Kind, x, y uint64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(AppendHead(b, kind, pairBytes), x), y)
}

// Pair returns the numbers in the content of a place or a gap.
func Pair(content []byte) (x, y uint64) {
	return binary.BigEndian.Uint64(content), binary.BigEndian.Uint64(content[8:])
}

// Fits returns ErrTooLarge unless a record's envelope and body have such lengths as frames may.
func Fits(envelope, body int) error {
	if envelope > maxEnvelopeBytes || body > maxRecordBytes {
		return ErrTooLarge
	}
	return nil
}

// Cut returns the first frame of some bytes, and the rest. It refuses a bad frame by its head.
func Cut(b []byte) (kind Kind, content, rest []byte, err error) {
	if len(b) < headBytes {
		return 0, nil, b, ErrShort
	}
	kind, length := Kind(b[0]), int(binary.BigEndian.Uint32(b)&(1<<24-1))
	if kind != Record || length > maxRecordBytes {
		if err := check(kind, length); err != nil {
			return 0, nil, b, err
		}
	}
	end := headBytes + length
	if len(b) < end {
		return 0, nil, b, ErrShort
	} else if kind == Version && string(b[:end]) != Preamble {
		return 0, nil, b, fmt.Errorf("the version is %q, and this program reads %q", b[headBytes:end], Preamble[headBytes:])
	}
	return kind, b[headBytes:end:end], b[end:], nil
}

func check(kind Kind, length int) error {
	switch {
	case kind == Record:
		return Fits(0, length)
	case kind == Envelope:
		return Fits(length, 0)
	case kind == Queue && length <= MaxNameBytes, kind == Version && length == len(Preamble)-headBytes, (kind == Place || kind == Gap) && length == pairBytes, kind == Idle && length == 0:
		return nil
	}
	return fmt.Errorf("no frame has the kind %q and the length %d", byte(kind), length)
}
