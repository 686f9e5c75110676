package kestrel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/front"
)

const (
	maxLineBytes = 400
	// A connection's own buffer has a prime size, so that pipelined requests of one size never fill it exactly.
	ownBytes    = 499
	bufferBytes = 16 << 10

	// A client has this long for the rest of a line, for an item, or to read a reply.
	patience = time.Minute
	// It has only this long if it holds memory that is in short supply.
	shortPatience = 2 * time.Second
	// More that is surely on its way is given this long to join a batch.
	topUpTime = time.Millisecond
)

const (
	errCutShort = mistake("the command was cut short")
	errTooSlow  = mistake("the command was sent too slowly")
	errBadChunk = mistake("bad data chunk: the item is not followed by CR LF")
)

var buffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// input is what a client has sent. What it returns is valid until it next reads.
type input struct {
	conn    net.Conn
	uploads *front.Budget

	unread   []byte // in one of these two
	own      [ownBytes]byte
	borrowed *[bufferBytes]byte

	charged int // to uploads, for the last item
}

// cutLine returns the first line without its end, unless it is unfinished or too long.
func cutLine(from []byte) (line, rest []byte, found bool) {
	end := bytes.IndexByte(from[:min(len(from), maxLineBytes)], '\n')
	if end < 0 {
		return nil, from, false
	}
	return bytes.TrimSuffix(from[:end], []byte("\r")), from[end+1:], true
}

// cutItem returns the first item, unless it is unfinished or does not end where it should.
func cutItem(from []byte, size int) (item, rest []byte, found bool) {
	if len(from) < size+2 || string(from[size:size+2]) != "\r\n" {
		return nil, from, false
	}
	return from[:size], from[size+2:], true
}

// line waits for the next command, for however long it takes to begin.
func (in *input) line() (string, error) {
	if len(in.unread) == 0 {
		if in.release(); in.readBy(time.Time{}) != nil {
			return "", errGone
		}
		if len(in.unread) == ownBytes && in.unread[ownBytes-1] != '\n' {
			_ = in.readBy(time.Now().Add(topUpTime)) // the next read meets any failure again
		}
	}
	for deadline := time.Now().Add(patience); ; {
		if line, rest, found := cutLine(in.unread); found {
			in.unread = rest
			return string(line), nil
		} else if len(in.unread) >= maxLineBytes {
			return "", mistakef("a line may have %d bytes", maxLineBytes)
		} else if err := in.readBy(deadline); err != nil {
			return "", unfinished(err)
		}
	}
}

// item reads a set's. The caller must then call discharge.
func (in *input) item(ctx context.Context, size int) ([]byte, error) {
	deadline := time.Now().Add(patience)
	for len(in.unread) < min(size+2, bufferBytes) {
		if err := in.readBy(deadline); err != nil {
			return nil, unfinished(err)
		}
	}
	whole := in.unread
	if len(whole) < size+2 {
		var err error
		if whole, err = in.readLarge(ctx, size+2, deadline); err != nil {
			return nil, err
		}
	}
	item, rest, found := cutItem(whole, size)
	if !found {
		return nil, errBadChunk
	} else if len(in.unread) > 0 {
		in.unread = rest
	}
	return item, nil
}

// readLarge goes on from a full buffer. Only it waits for memory, so small items never wait for large ones.
func (in *input) readLarge(ctx context.Context, size int, deadline time.Time) ([]byte, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := in.uploads.Take(ctx, size); err != nil {
		return nil, err
	}
	in.charged = size
	whole := append(make([]byte, 0, size), in.unread...)
	for in.release(); len(whole) < size; {
		_ = in.conn.SetReadDeadline(time.Now().Add(shortPatience)) // if it is closed, so is the read
		n, err := io.ReadFull(in.conn, whole[len(whole):size])
		if whole = whole[:len(whole)+n]; err != nil && (!isTimeout(err) || in.uploads.IsWanted() || ctx.Err() != nil) {
			return nil, unfinished(err)
		}
	}
	return whole, nil
}

// discharge gives back the memory of an item that has been dealt with.
func (in *input) discharge() {
	if in.charged > 0 {
		in.uploads.Give(in.charged)
		in.charged = 0
	}
}

func (in *input) isFull() bool { return len(in.unread) == bufferBytes }

func (in *input) readBy(deadline time.Time) error {
	_ = in.conn.SetReadDeadline(deadline) // if it is closed, so is the read
	return in.read()
}

// read reads once, into the smallest buffer that has room. The input must not be full.
func (in *input) read() error {
	buffer, kept := in.own[:], len(in.unread)
	if kept >= ownBytes/2 && in.borrowed == nil {
		in.borrowed, _ = buffers.Get().(*[bufferBytes]byte)
	}
	if kept > 0 && in.borrowed != nil {
		buffer = in.borrowed[:]
	}
	if copy(buffer, in.unread); kept == 0 {
		in.release()
	}
	n, err := in.conn.Read(buffer[kept:])
	if in.unread = buffer[:kept+n]; n > 0 {
		return nil // an error comes again
	}
	return err
}

// release drops what is unread.
func (in *input) release() {
	if in.borrowed != nil {
		buffers.Put(in.borrowed)
	}
	in.unread, in.borrowed = nil, nil
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

func unfinished(err error) error {
	if isTimeout(err) {
		return errTooSlow
	}
	return errCutShort
}
