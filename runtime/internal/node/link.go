package node

import (
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport/frame"
)

const keptBufferBytes = 4 << 20

// link is a connection that carries frames.
type link struct {
	conn     Conn
	frames   *block.Scanner
	out      []byte // frames to send; those who append check backlog first
	sent     int
	received int
	cramped  bool // it may not be partway through a large frame
	broken   bool // writing has failed; reading will tell why
	heardAt  time.Duration
	wroteAt  time.Duration
}

func newLink(conn Conn, now time.Duration) *link {
	l := &link{conn: conn, heardAt: now, wroteAt: now}
	l.frames = block.NewScanner(l, frame.MaxHelloBytes)
	return l
}

// Read is for the link's scanner.
func (l *link) Read(p []byte) (int, error) {
	if l.outgrown() {
		return 0, nil
	}
	n, err := l.conn.Read(p)
	l.received += n
	return n, err
}

func (l *link) unread() int { return l.received - int(l.frames.Offset()) }

func (l *link) outgrown() bool { return l.cramped && l.unread() >= smallFrameBytes }

func (l *link) backlog() int { return len(l.out) - l.sent }

// next returns the next frame, or nil if there is none yet. Part of a large
// frame is a sign of life too, once the other side has said who it is.
func (l *link) next(now time.Duration) (block.Block, error) {
	before := l.received
	b, err := l.frames.Next()
	if b != nil || l.received != before && l.frames.Limit > frame.MaxHelloBytes {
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
