// Package upload reads the bodies of requests, for every server in the process, under one bound on their memory.
//
// A small body is read at once, and is part of its connection's cost. A larger one first waits for its
// memory, while TCP holds its sender back. It must then keep coming, or make way for those that wait.
package upload

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

const (
	// SmallBytes is the size of the largest body that never waits.
	SmallBytes = 16 << 10
	// MaxWait is how long a body waits for its memory.
	MaxWait = 10 * time.Second
	// UnknownSize is the size of a body that tells only by ending.
	UnknownSize = -1

	minBufferBytes = 1 << 10
)

// The reasons why a body is not read.
var (
	ErrTooLarge = errors.New("the request is too large")
	ErrCutShort = errors.New("the request was cut short")
	ErrTooSlow  = errors.New("the request was sent too slowly")
	ErrBusy     = errors.New("too many large requests are being sent at once")
)

// Conn is the connection on which a body comes.
type Conn interface {
	SetReadDeadline(time.Time) error
}

// Read returns a body of a size, or of UnknownSize, unless it is over a limit. The caller must release it.
// A small body is read under the connection's deadline. Any other leaves that deadline changed.
func Read(ctx context.Context, conn Conn, from io.Reader, size, limit int) (*Buffer, error) {
	switch {
	case size > limit:
		return nil, ErrTooLarge
	case size > SmallBytes:
		return readLarge(ctx, conn, from, nil, size, size)
	}
	want := size
	if size == UnknownSize {
		want = min(SmallBytes, limit+1)
	}
	b := newBuffer(want)
	ended, err := b.fill(from, want)
	switch {
	case err != nil:
	case len(b.Bytes) < size:
		err = ErrCutShort
	case len(b.Bytes) > limit:
		err = ErrTooLarge
	case size == UnknownSize && !ended:
		return readLarge(ctx, conn, from, b, size, limit)
	default:
		return b, nil
	}
	b.Release()
	return nil, err
}

// readLarge goes on from a start, which may be nil. A body of unknown size moves to a larger pool each time that it fills its buffer.
func readLarge(ctx context.Context, conn Conn, from io.Reader, start *Buffer, size, limit int) (*Buffer, error) {
	t := startTransfer(ctx, conn, from, start)
	var ended bool
	var err error
	for err == nil && !ended && t.length() < limit {
		room := size
		if size == UnknownSize {
			room = min(limit, poolFor(t.length()+1).largest)
		}
		ended, err = t.readUpTo(room)
	}
	switch {
	case err != nil:
	case t.length() < size:
		err = ErrCutShort
	case size == UnknownSize && !ended:
		err = expectEnd(from)
	}
	return t.finish(err)
}

func expectEnd(from io.Reader) error {
	beyond := Buffer{Bytes: make([]byte, 0, 1)}
	_, err := beyond.fill(from, 1)
	if len(beyond.Bytes) > 0 {
		return ErrTooLarge
	}
	return err
}

// fill reads until the buffer has a length, or the body ends.
func (b *Buffer) fill(from io.Reader, length int) (ended bool, err error) {
	for len(b.Bytes) < length {
		n, err := from.Read(b.Bytes[len(b.Bytes):length])
		b.Bytes = b.Bytes[:len(b.Bytes)+n]
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return false, ErrTooSlow
		case err != nil:
			return false, ErrCutShort
		}
	}
	return false, nil
}
