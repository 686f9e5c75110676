// Package link carries frames over connections that never block.
package link

import (
	"io"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/transport/secure"
)

// RedialDelay is the pause before a node dials an address again.
const RedialDelay = 10 * time.Millisecond

// A link that is throttled stops at the header of a larger frame than this.
const smallFrameBytes = 128 << 10

// Network makes connections without blocking.
type Network interface {
	// Accept returns a new connection and who has proved to be on it, or nil.
	Accept() (Conn, secure.Identity)
	// Dial returns at once. If it fails, so does the connection's Read.
	Dial(address string) Conn
}

// Conn is a connection that never blocks: Read and Write move what they can,
// which may be nothing. When they could move more, the node gets a step.
// What one Write does not move must be at the start of the next.
type Conn interface {
	io.ReadWriteCloser
	Remote() string
}

// Counted is a Conn that counts against the process's limit on open files.
type Counted interface {
	// Keep says that the other side has said who it is, so the connection no longer makes way for new ones.
	// It reports false for a client that has come in on a file which is kept for other nodes.
	Keep(client bool) bool
}

// ConnError is what a Conn returns when its connection has failed.
type ConnError struct{ Err error }

func (e *ConnError) Error() string { return e.Err.Error() }
func (e *ConnError) Unwrap() error { return e.Err }

// Link is a connection that carries frames. It reads only a hello's worth until SetLimit is called.
type Link struct {
	// Out is the frames to send. Append to it after checking Backlog, and then call Flush.
	Out []byte

	env      *env.Env
	conn     Conn
	frames   *block.Scanner
	sent     int
	received int

	unfinished   int // bytes, as of the last Next
	unfinishedAt time.Duration

	throttled bool
	broken    bool
	heardAt   time.Duration
	wroteAt   time.Duration
}

// New returns a Link on a connection.
func New(e *env.Env, conn Conn) *Link {
	l := &Link{env: e, conn: conn, heardAt: e.Now(), wroteAt: e.Now()}
	l.frames = block.NewScanner(reader{l}, frame.MaxHelloBytes)
	return l
}

// Remote returns the other side's address.
func (l *Link) Remote() string { return l.conn.Remote() }

// Keep is that of Counted. It reports true for any other Conn.
func (l *Link) Keep(client bool) bool {
	counted, isCounted := l.conn.(Counted)
	return !isCounted || counted.Keep(client)
}

// SetLimit sets the size of the largest frame that may come.
func (l *Link) SetLimit(bytes int) { l.frames.Limit = bytes }

// Next returns the next frame, or nil if there is none yet. The frame is valid until the next call.
func (l *Link) Next() (block.Block, error) {
	before := l.received
	b, err := l.frames.Next()
	// Part of a large frame is a sign of life too, once the other side has said who it is.
	if b != nil || l.received != before && l.frames.Limit > frame.MaxHelloBytes {
		l.heardAt = l.env.Now()
	}
	if b != nil {
		l.unfinished = 0
		return b, err
	}
	if l.unfinished == 0 {
		l.unfinishedAt = l.env.Now()
	}
	l.unfinished = l.Unread()
	return nil, err
}

// NextBuffered returns the next frame if it has already come, and otherwise nil. The frames before it stay valid.
func (l *Link) NextBuffered() block.Block {
	b, _ := l.frames.NextBuffered() // Next will report any damage
	return b
}

// PutBack makes Next return again one of the last frames. All that came after it must be put back too.
func (l *Link) PutBack(b block.Block) { l.frames.PutBack(b) }

// Silence returns how long it is since the other side was heard.
func (l *Link) Silence() time.Duration { return l.env.Since(l.heardAt) }

// ExcuseSilence restarts Silence. A link that is not being read must not be blamed for silence.
func (l *Link) ExcuseSilence() { l.heardAt = l.env.Now() }

// SinceWrite returns how long it is since this side last wrote.
func (l *Link) SinceWrite() time.Duration { return l.env.Since(l.wroteAt) }

// Backlog returns how many bytes of Out are yet to be written.
func (l *Link) Backlog() int { return len(l.Out) - l.sent }

// Broken reports whether writing has failed. Reading will tell why.
func (l *Link) Broken() bool { return l.broken }

// Flush writes as much of Out as the connection takes.
func (l *Link) Flush() {
	if l.Backlog() == 0 {
		return
	}
	l.sent += l.write(l.Out[l.sent:])
	switch {
	case l.broken, l.Backlog() == 0:
		l.Out = env.Reuse(l.Out)
		l.sent = 0
	case l.sent > l.Backlog():
		l.Out = append(l.Out[:0], l.Out[l.sent:]...)
		l.sent = 0
	}
}

// Send writes frames at once if nothing waits before them, which spares them a copy. It adds the rest to Out.
func (l *Link) Send(frames []byte) {
	if l.Backlog() == 0 {
		frames = frames[l.write(frames):]
	}
	l.Out = append(l.Out, frames...)
}

func (l *Link) write(frames []byte) int {
	n, err := l.conn.Write(frames)
	l.wroteAt = l.env.Now()
	l.broken = l.broken || err != nil
	return n
}

// Close sends what it can without waiting, and hangs up.
func (l *Link) Close() {
	l.Flush()
	l.conn.Close()
}

// Refuse tells the other side why it is turned away, and hangs up. A final refusal tells it not to try again.
func (l *Link) Refuse(final bool, reason string) {
	l.Out = (&frame.Refusal{Final: final, Reason: reason}).AppendTo(l.Out)
	l.Close()
}

// Throttle keeps the link from reading on into a large frame, until Unthrottle.
func (l *Link) Throttle() { l.throttled = true }

// Unthrottle lets the link read frames of any size up to its limit.
func (l *Link) Unthrottle() { l.throttled = false }

// Stalled reports whether the link is throttled, and has met a large frame.
func (l *Link) Stalled() bool { return l.throttled && l.frames.Awaited() > smallFrameBytes }

// Unfinished returns how many bytes a throttled link holds of a frame that has yet to end, and since when it has had any.
func (l *Link) Unfinished() (bytes int, since time.Duration) {
	if !l.throttled {
		return 0, 0
	}
	return l.unfinished, l.unfinishedAt
}

// Received returns how many bytes have been read since the link was made, or last shrunk.
func (l *Link) Received() int { return l.received }

// Unread returns how many bytes have been received that Next has yet to return.
func (l *Link) Unread() int { return l.received - int(l.frames.Offset()) }

// Shrink lets go of the buffer that large frames have grown. Unread must be 0.
func (l *Link) Shrink() {
	l.frames = block.NewScanner(reader{l}, l.frames.Limit)
	l.received = 0
	l.unfinished = 0
}

// reader is a Link as its scanner sees it.
type reader struct{ *Link }

func (r reader) Read(p []byte) (int, error) {
	if r.Stalled() {
		return 0, nil
	}
	n, err := r.conn.Read(p)
	r.received += n
	return n, err
}

// Answer is the reply to the first frame from another node. It is called at each step
// until it returns true, by when it has closed the link or kept it for itself.
type Answer func(*Link) (done bool)
