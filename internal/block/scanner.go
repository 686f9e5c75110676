package block

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	minBufferBytes  = 4 << 10
	busyBufferBytes = 256 << 10
)

// Scanner reads blocks from a stream. Its buffer grows only as bytes arrive,
// so a quiet or lying stream costs little memory.
type Scanner struct {
	// Limit is the largest body accepted.
	Limit int

	source     io.Reader
	buffer     []byte
	start, end int
	offset     int64
}

// NewScanner returns a Scanner of source.
func NewScanner(source io.Reader, limit int) *Scanner {
	return &Scanner{source: source, Limit: limit}
}

// Offset returns where in the stream the next block starts.
func (s *Scanner) Offset() int64 { return s.offset }

// Awaited returns the size that the next block's header announces, or 0 if that has yet to come.
func (s *Scanner) Awaited() int {
	if s.end-s.start < headerBytes {
		return 0
	}
	return headerBytes + int(binary.LittleEndian.Uint32(s.buffer[s.start:]))
}

// Next returns the next block, which is valid until the next call. At the end
// of the stream it returns io.EOF, or ErrShort if that is inside a block. If a
// non-blocking source has nothing more for now, it returns nil and no error.
func (s *Scanner) Next() (Block, error) {
	for {
		b, err := s.NextBuffered()
		if err != ErrShort { //nolint:errorlint // never wrapped, and this runs for every poll
			return b, err
		}
		s.makeRoom()
		n, err := s.source.Read(s.buffer[s.end:])
		s.end += n
		switch {
		case n > 0:
		case errors.Is(err, io.EOF) && s.end > s.start:
			return nil, ErrShort
		default:
			return nil, err
		}
	}
}

// NextBuffered is Next, but returns ErrShort instead of reading. So the blocks before it stay valid.
func (s *Scanner) NextBuffered() (Block, error) {
	b, err := Parse(s.buffer[s.start:s.end], s.Limit)
	s.start += len(b)
	s.offset += int64(len(b))
	return b, err
}

// PutBack makes Next return again one of the last blocks. All that came after it must be put back too.
func (s *Scanner) PutBack(b Block) {
	s.start -= len(b)
	s.offset -= int64(len(b))
}

func (s *Scanner) makeRoom() {
	unread := s.buffer[s.start:s.end]
	switch size := len(s.buffer); {
	case size == 0:
		s.buffer = make([]byte, minBufferBytes)
	case len(unread) == size, s.end == size && size < busyBufferBytes:
		s.buffer = make([]byte, 2*size)
	case len(unread) == 0 && size > 4*busyBufferBytes:
		s.buffer = make([]byte, busyBufferBytes)
	case s.start == 0:
		return
	}
	s.start, s.end = 0, copy(s.buffer, unread)
}
