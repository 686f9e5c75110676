package dial

import (
	"net"
	"time"
)

// LimitSilence returns a connection whose reads fail if no byte at all arrives in time. It takes what First gives, before any read.
func LimitSilence(conn net.Conn, limit time.Duration) net.Conn {
	b := conn.(*buffered)
	b.reader.Reset(silenceLimited{b.Conn, limit}) // beneath the buffer, so that a deadline is set once for each system call
	return b
}

type silenceLimited struct {
	net.Conn
	limit time.Duration
}

func (c silenceLimited) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.limit)) // if it fails, so does the read
	return c.Conn.Read(p)
}
