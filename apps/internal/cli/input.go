package cli

import (
	"bytes"
	"context"
	"io"
	"sync"
)

const (
	readAheadBytes = 1 << 20
	pieceBytes     = 64 << 10
)

// Interruptible returns a reader that fails when ctx ends, even while input is a terminal or a pipe with nothing to give.
// It reads ahead, so one Read takes all that has come since the last, though a pipe gives only a little at a time.
func Interruptible(ctx context.Context, input io.Reader) io.ReadCloser {
	r := new(readAhead)
	r.changed.L = &r.mutex
	go func() {
		defer context.AfterFunc(ctx, func() { r.abandon(context.Cause(ctx)) })()
		piece := make([]byte, pieceBytes)
		for more := true; more; {
			n, err := input.Read(piece)
			more = r.add(piece[:n], err)
		}
	}()
	return r
}

type readAhead struct {
	mutex   sync.Mutex
	changed sync.Cond
	unread  bytes.Buffer
	end     error // which follows what is unread
}

// add keeps the result of a read, and waits until there is room for another. It reports false if there is to be none.
func (r *readAhead) add(data []byte, err error) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.end == nil {
		r.unread.Write(data)
		r.end = err
		r.changed.Broadcast()
	}
	for r.end == nil && r.unread.Len() >= readAheadBytes {
		r.changed.Wait()
	}
	return r.end == nil
}

func (r *readAhead) Read(p []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for r.end == nil && r.unread.Len() == 0 {
		r.changed.Wait()
	}
	if r.unread.Len() == 0 {
		return 0, r.end
	}
	r.changed.Broadcast()
	return r.unread.Read(p)
}

func (r *readAhead) Close() error {
	r.abandon(io.ErrClosedPipe)
	return nil
}

func (r *readAhead) abandon(why error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.unread.Reset()
	r.end = why
	r.changed.Broadcast()
}
