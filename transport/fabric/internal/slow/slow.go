// Package slow helps a driver tell a slow link from a silent broker.
package slow

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	minBytesPerSecond = 2 << 10
	maxDoublings      = 7
)

// Timeout is how long a broker has to confirm a write. The system buffers what is sent, so its
// progress cannot be seen. Instead the time doubles whenever it runs out, as far as the write's
// size can explain. It is safe for concurrent use.
type Timeout struct {
	Base      time.Duration
	doublings atomic.Int32
}

// Longest returns the time for a write of any size.
func (t *Timeout) Longest() time.Duration { return t.Base << t.doublings.Load() }

// For returns the time for a write of some bytes.
func (t *Timeout) For(bytes int) time.Duration {
	return min(t.Longest(), t.Base+time.Duration(bytes/minBytesPerSecond)*time.Second)
}

// Note records the outcome of a write.
func (t *Timeout) Note(took time.Duration, err error) {
	doublings := t.doublings.Load()
	switch {
	case err != nil && took >= t.Longest():
		t.doublings.Store(min(doublings+1, maxDoublings))
	case err == nil && took < t.Base/2 && doublings > 0:
		t.doublings.Store(0)
	}
}

// Conn is a connection whose read deadline moves on whenever bytes arrive. So a library's
// timeout for a whole answer becomes a timeout for silence.
type Conn struct {
	net.Conn
	received atomic.Uint64

	mutex   sync.Mutex
	silence time.Duration // zero if there is no deadline to move
}

// Received returns how many bytes have been read.
func (c *Conn) Received() uint64 { return c.received.Load() }

// SetReadDeadline implements net.Conn.
func (c *Conn) SetReadDeadline(deadline time.Time) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.silence = max(time.Until(deadline), 0)
	return c.Conn.SetReadDeadline(deadline)
}

func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(uint64(n))
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil && c.silence > 0 {
		_ = c.Conn.SetReadDeadline(time.Now().Add(c.silence)) // the next Read reports a closed connection
	}
	return n, err
}
