package node

import (
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport/frame"
)

const keptBufferBytes = 4 << 20

// link is a connection that carries frames.
type link struct {
	conn    Conn
	frames  *block.Scanner
	out     []byte // frames to send; those who append check backlog first
	sent    int
	broken  bool // writing has failed; reading will tell why
	heardAt time.Duration
	wroteAt time.Duration
}

func newLink(conn Conn, now time.Duration) *link {
	return &link{conn: conn, frames: block.NewScanner(conn, frame.MaxHelloBytes), heardAt: now, wroteAt: now}
}

func (l *link) backlog() int { return len(l.out) - l.sent }

// next returns the next frame, or nil if there is none yet.
func (l *link) next(now time.Duration) (block.Block, error) {
	b, err := l.frames.Next()
	if b != nil {
		l.heardAt = now
	}
	return b, err
}

func (l *link) flush(now time.Duration) {
	if l.backlog() == 0 {
		return
	}
	n, err := l.conn.Write(l.out[l.sent:])
	l.sent, l.wroteAt, l.broken = l.sent+n, now, l.broken || err != nil
	switch {
	case l.broken, l.backlog() == 0:
		l.out, l.sent = reuse(l.out), 0
	case l.sent > l.backlog():
		l.out, l.sent = append(l.out[:0], l.out[l.sent:]...), 0
	}
}

// close sends what it can without waiting, and hangs up.
func (l *link) close() {
	l.flush(l.wroteAt)
	l.conn.Close()
}

// reuse empties a buffer, and lets it go if a burst has made it large.
func reuse(b []byte) []byte {
	if cap(b) > keptBufferBytes {
		return nil
	}
	return b[:0]
}
