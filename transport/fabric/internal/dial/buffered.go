package dial

import (
	"bufio"
	"io"
	"net"
	"sync"
	"time"
)

const (
	bufferBytes  = 64 << 10
	flushTimeout = time.Second
)

// buffered spares a library, and the broker, the system calls of a packet at a
// time. What is written while the socket is busy goes together; nothing waits for more.
type buffered struct {
	net.Conn
	reader *bufio.Reader

	mutex          sync.Mutex
	changed        sync.Cond
	pending, spare []byte
	flushing       bool
	lingers        bool // Close waits for the broker to hang up
	failure        error
}

func newBuffered(conn net.Conn) *buffered {
	b := &buffered{Conn: conn, reader: bufio.NewReaderSize(conn, bufferBytes)}
	b.changed.L = &b.mutex
	return b
}

func (b *buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

// Write waits only while the buffer is full.
func (b *buffered) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for len(b.pending) >= bufferBytes && b.failure == nil {
		b.changed.Wait()
	}
	if b.failure != nil {
		return 0, b.failure
	}
	b.pending = append(b.pending, p...)
	if !b.flushing {
		b.flushing = true
		go b.flush()
	}
	return len(p), nil
}

func (b *buffered) flush() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for len(b.pending) > 0 && b.failure == nil {
		due := b.pending
		b.pending = b.spare[:0]
		b.changed.Broadcast()
		b.mutex.Unlock()
		_, err := b.Conn.Write(due)
		if err != nil {
			b.Conn.Close() // so that the library's reader notices
		}
		b.mutex.Lock()
		b.spare, b.failure = due, err
	}
	b.flushing = false
	b.changed.Broadcast()
}

// Close first sends what has been written, such as the last acks, unless the broker is silent.
func (b *buffered) Close() error {
	defer time.AfterFunc(flushTimeout, func() { b.Conn.Close() }).Stop()
	b.mutex.Lock()
	for b.flushing {
		b.changed.Wait()
	}
	lingers := b.lingers
	b.mutex.Unlock()
	if lingers {
		_, _ = io.Copy(io.Discard, b.Conn) // the connection is closed however that ends
	}
	return b.Conn.Close()
}

// Linger makes Close wait, for up to a second, until the broker has hung up. It takes what First gives.
func Linger(conn net.Conn) {
	b := conn.(*buffered)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lingers = true
}
