package host

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/internal/link"
)

const (
	pumpBytes     = 64 << 10
	pumpLimit     = 4 * pumpBytes
	lingerTimeout = 100 * time.Millisecond
)

// portablePoller gives each connection a goroutine to read and one to write.
type portablePoller struct {
	wakeup  pace.Signal
	timer   *time.Timer
	running sync.WaitGroup
}

func newPortablePoller() poller {
	return &portablePoller{wakeup: pace.NewSignal(), timer: time.NewTimer(0)}
}

func (p *portablePoller) wait(timeout time.Duration) {
	if timeout == 0 {
		return
	}
	p.timer.Reset(timeout)
	select {
	case <-p.wakeup:
	case <-p.timer.C:
	}
}

func (*portablePoller) share() {}

func (p *portablePoller) wake() {
	p.wakeup.Notify()
}

func (p *portablePoller) close() error {
	p.running.Wait()
	return nil
}

func (p *portablePoller) adopt(conn net.Conn) (polledConn, error) {
	c := &pumped{conn: conn, wake: p.wake}
	c.changed.L = &c.mutex
	p.running.Go(c.pumpIn)
	p.running.Go(c.pumpOut)
	return c, nil
}

// pumped is a connection with a bounded buffer in each direction.
type pumped struct {
	conn net.Conn
	wake func()

	mutex             sync.Mutex
	changed           sync.Cond
	in, out           []byte
	readErr, writeErr error
	closed            bool
}

func (c *pumped) pumpIn() {
	buffer := make([]byte, pumpBytes)
	for more := true; more; {
		n, err := c.conn.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			err = &link.ConnError{Err: err}
		}
		c.mutex.Lock()
		c.in, c.readErr = append(c.in, buffer[:n]...), err
		c.wake()
		for len(c.in) >= pumpLimit && !c.closed {
			c.changed.Wait()
		}
		more = err == nil && !c.closed
		c.mutex.Unlock()
	}
}

func (c *pumped) pumpOut() {
	var writing []byte
	for {
		c.mutex.Lock()
		for len(c.out) == 0 && !c.closed {
			c.changed.Wait()
		}
		writing, c.out = c.out, writing[:0]
		c.mutex.Unlock()
		if len(writing) == 0 {
			c.conn.Close()
			return
		}
		if len(writing) == pumpLimit {
			c.wake()
		}
		if _, err := c.conn.Write(writing); err != nil {
			c.mutex.Lock()
			c.writeErr = &link.ConnError{Err: err}
			c.mutex.Unlock()
		}
	}
}

func (c *pumped) mayRead() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.in) > 0 || c.readErr != nil
}

func (c *pumped) Read(p []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.in) == 0 {
		return 0, c.readErr
	}
	if len(c.in) >= pumpLimit {
		c.changed.Broadcast()
	}
	n := copy(p, c.in)
	c.in = append(c.in[:0], c.in[n:]...)
	return n, nil
}

func (c *pumped) Write(p []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.writeErr != nil {
		return 0, c.writeErr
	}
	n := min(len(p), pumpLimit-len(c.out))
	c.out = append(c.out, p[:n]...)
	c.changed.Broadcast()
	return n, nil
}

func (c *pumped) Remote() string { return c.conn.RemoteAddr().String() }

// Close leaves a moment for what has been written to go.
func (c *pumped) Close() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closed = true
	c.changed.Broadcast()
	return c.conn.SetWriteDeadline(time.Now().Add(lingerTimeout))
}
