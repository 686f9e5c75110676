package lobby

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
)

// ErrNoFiles is why a connection is turned away when the budget is spent.
var ErrNoFiles = errors.New("busy connections have all the open files that this process can spare; raise its limit, as with ulimit -n")

// Count returns a listener whose connections count against the process's limit on open files.
// At the limit, the connection that has been idle longest, on any port, makes way for a new one.
// If none is idle, the new one is closed, and refused is told.
//
// A listener that is not a *net.TCPListener is returned as it is.
func Count(listener net.Listener, refused func(from string, why error)) net.Listener {
	return process.count(listener, refused)
}

func (b *budget) count(listener net.Listener, refused func(from string, why error)) net.Listener {
	tcp, isTCP := listener.(*net.TCPListener)
	if !isTCP {
		return listener
	}
	b.addPorts(1)
	return &countedListener{TCPListener: tcp, port: &port{budget: b}, refused: refused}
}

func (b *budget) addPorts(count int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.ports += count
}

type countedListener struct {
	*net.TCPListener
	port    *port
	refused func(from string, why error)
	closed  sync.Once
}

func (l *countedListener) Accept() (net.Conn, error) {
	for {
		tcp, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		conn := &countedConn{TCPConn: tcp}
		conn.slot = l.port.admit(func() { conn.Close() })
		if conn.slot != nil {
			return conn, nil
		}
		l.refused(tcp.RemoteAddr().String(), ErrNoFiles)
		tcp.Close()
	}
}

func (l *countedListener) Close() error {
	l.closed.Do(func() { l.port.budget.addPorts(-1) })
	return l.TCPListener.Close()
}

type countedConn struct {
	*net.TCPConn
	slot     *Slot
	detached atomic.Bool
}

func (c *countedConn) Close() error {
	err := c.TCPConn.Close()
	if !c.detached.Load() {
		c.slot.Release()
	}
	return err
}

func countedUnder(conn net.Conn) *countedConn {
	for {
		switch layer := conn.(type) {
		case *countedConn:
			return layer
		case interface{ NetConn() net.Conn }:
			conn = layer.NetConn()
		default:
			return nil
		}
	}
}

// Detach takes a connection's slot, for an owner that keeps the socket open by other means.
// From then on an eviction only calls notify, and the owner must close the socket and release the slot.
func Detach(conn net.Conn, notify func()) *Slot {
	counted := countedUnder(conn)
	if counted == nil {
		return nil
	}
	counted.detached.Store(true)
	b := counted.slot.port.budget
	b.mutex.Lock()
	defer b.mutex.Unlock()
	counted.slot.hangUp = notify
	return counted.slot
}
