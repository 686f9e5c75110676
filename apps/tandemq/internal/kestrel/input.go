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

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/internal/upload"
)

const (
	maxLineBytes = 400
	// A connection's own buffer has a prime size, so that pipelined requests of one size never fill it exactly.
	ownBytes    = 499
	bufferBytes = 16 << 10

	// A client has this long for the rest of a line, for a small item, or to read a reply.
	ioTimeout = time.Minute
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
	conn net.Conn
	slot *lobby.Slot

	// mayMakeWay says that the client holds no item, so its connection can be closed for another's sake while it is being waited for.
	mayMakeWay bool

	unread   []byte // in one of these two
	own      [ownBytes]byte
	borrowed *[bufferBytes]byte

	large *upload.Buffer // the last item, if it outgrew the buffers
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
	for deadline := time.Now().Add(ioTimeout); ; {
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
	deadline := time.Now().Add(ioTimeout)
	for len(in.unread) < min(size+2, bufferBytes) {
		if err := in.readBy(deadline); err != nil {
			return nil, unfinished(err)
		}
	}
	whole := in.unread
	if len(whole) < size+2 {
		var err error
		if whole, err = in.readLarge(ctx, size+2); err != nil {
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
func (in *input) readLarge(ctx context.Context, size int) (_ []byte, err error) {
	defer in.release()
	defer in.slot.Busy()
	rest := io.Reader(in.conn)
	if in.mayMakeWay {
		rest = in.slot.Watch(rest)
	}
	in.large, err = upload.Read(ctx, in.conn, io.MultiReader(bytes.NewReader(in.unread), rest), size, size)
	switch {
	case err == nil:
		return in.large.Bytes, nil
	case errors.Is(err, upload.ErrBusy):
		return nil, frontend.ErrBusy
	case errors.Is(err, upload.ErrTooSlow):
		return nil, errTooSlow
	}
	return nil, errCutShort
}

// discharge gives back the memory of an item that has been dealt with.
func (in *input) discharge() {
	in.large.Release()
	in.large = nil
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
	if in.mayMakeWay {
		in.slot.Idle()
	}
	n, err := in.conn.Read(buffer[kept:])
	in.slot.Busy()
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
