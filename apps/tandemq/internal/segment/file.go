package segment

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
)

// File reads a segment from its start, with no server.
type File struct {
	Header
	Closed bool // once Next has found its index

	in             *bufio.Reader
	block          []byte
	offset, length int64 // of the last block
}

// ReadFile reads the header.
func ReadFile(from io.Reader) (*File, error) {
	f := &File{in: bufio.NewReaderSize(from, 64<<10)}
	if _, err := f.nextBlock(); err != nil {
		f.block = nil // which ParseHeader explains
	}
	var err error
	f.Header, err = ParseHeader(f.block)
	return f, err
}

func (f *File) nextBlock() (Kind, error) {
	f.offset += f.length
	prefix, err := f.in.Peek(PrefixBytes)
	if err != nil {
		return 0, err
	}
	size, kind, err := Size(prefix)
	if err == nil {
		f.block, f.length = slices.Grow(f.block[:0], size)[:size], int64(size)
		_, err = io.ReadFull(f.in, f.block)
	}
	return kind, err
}

// Next returns a run, which is valid until the next call, or io.EOF. A segment that
// was copied while it was open may end in half a block.
func (f *File) Next() (run Run, err error) {
	switch kind, failure := f.nextBlock(); {
	case errors.Is(failure, io.EOF), errors.Is(failure, io.ErrUnexpectedEOF):
		return run, io.EOF
	case failure != nil:
		err = failure
	case kind == KindIndex:
		if _, err = ParseIndex(f.block); err == nil {
			f.Closed = true
			return run, io.EOF
		}
	default:
		run, err = ParseRun(f.block)
	}
	if err != nil {
		return run, fmt.Errorf("offset %d: %w", f.offset, err)
	}
	return run, nil
}
