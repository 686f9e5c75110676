package upload

import (
	"context"
	"io"
	"sync"
	"time"
)

const (
	// A large body comes in this many pieces, each of SmallBytes to maxPieceBytes.
	pieces        = 64
	maxPieceBytes = 256 << 10

	pieceTimeout = 30 * time.Second
	// A piece has only this long while others wait for the same pool.
	contendedPieceTimeout = time.Second
	checkInterval         = 250 * time.Millisecond

	// After a failure, the connection has this long for whatever else its server reads.
	lingerTime = time.Second
)

// transfer is the reading of one large body, with a timer that ends it if it stalls.
type transfer struct {
	ctx    context.Context
	cancel context.CancelFunc
	conn   Conn
	from   io.Reader
	buffer *Buffer // nil until it has some memory

	mutex      sync.Mutex
	timer      *time.Timer
	pool       *pool // of the buffer
	progressAt time.Time
	over       bool // it has finished, or has been ended by the timer
}

func startTransfer(ctx context.Context, conn Conn, from io.Reader, start *Buffer) *transfer {
	t := &transfer{conn: conn, from: from, buffer: start, progressAt: time.Now()}
	t.ctx, t.cancel = context.WithCancel(ctx)
	_ = conn.SetReadDeadline(time.Time{}) // if it cannot be set, the server's own still applies
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer = time.AfterFunc(contendedPieceTimeout, t.check)
	return t
}

func (t *transfer) length() int {
	if t.buffer == nil {
		return 0
	}
	return len(t.buffer.Bytes)
}

// readUpTo moves to a buffer of a size, and fills it unless the body ends.
func (t *transfer) readUpTo(size int) (ended bool, err error) {
	larger, err := poolFor(size).take(t.ctx, size)
	if err != nil {
		return false, err
	}
	if t.buffer != nil {
		larger.Bytes = append(larger.Bytes, t.buffer.Bytes...)
		t.buffer.Release()
	}
	t.buffer = larger
	piece := min(max(size/pieces, SmallBytes), maxPieceBytes)
	for err == nil && !ended && t.length() < size {
		t.noteProgress()
		ended, err = t.buffer.fill(t.from, min(size, t.length()+piece))
	}
	return ended, err
}

func (t *transfer) noteProgress() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.pool = t.buffer.pool
	t.progressAt = time.Now()
}

func (t *transfer) check() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	timeout := pieceTimeout
	if t.pool != nil && t.pool.waiting.Load() > 0 {
		timeout = contendedPieceTimeout
	}
	switch {
	case t.over:
	case time.Since(t.progressAt) < timeout:
		t.timer.Reset(checkInterval)
	default:
		t.over = true
		t.cancel()
		_ = t.conn.SetReadDeadline(time.Unix(1, 0)) // if it is closed, the read has ended
	}
}

// finish returns the body, or else releases it.
func (t *transfer) finish(err error) (*Buffer, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer.Stop()
	t.cancel()
	if t.over && err == nil {
		err = ErrTooSlow
	}
	t.over = true
	if err != nil {
		t.buffer.Release()
		_ = t.conn.SetReadDeadline(time.Now().Add(lingerTime))
		return nil, err
	}
	return t.buffer, nil
}
