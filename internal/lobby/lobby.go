// Package lobby holds the connections that a server is waiting to hear from.
// A full server that turned newcomers away could be shut by silent clients, so
// it hangs up on the one that has waited longest instead.
//
// A Lobby does that for one stage of one server. Count does it for all of a
// process's ports together, against its limit on open files.
package lobby

import (
	"container/list"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

const (
	// grace keeps a crowd of honest clients from pushing each other out.
	grace        = 250 * time.Millisecond
	pollInterval = time.Millisecond
)

// Lobby is safe for concurrent use, and its zero value is empty.
type Lobby struct {
	mutex  sync.Mutex
	order  list.List // of guest, oldest first
	places map[net.Conn]*list.Element
}

type guest struct {
	conn  net.Conn
	since time.Time
}

// Enter adds a connection that is not in the lobby.
func (l *Lobby) Enter(conn net.Conn) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.places == nil {
		l.places = map[net.Conn]*list.Element{}
	}
	l.places[conn] = l.order.PushBack(guest{conn, time.Now()})
}

// Leave removes a connection, if it is there.
func (l *Lobby) Leave(conn net.Conn) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if place := l.places[conn]; place != nil {
		l.order.Remove(place)
		delete(l.places, conn)
	}
}

// Evict closes the connection that has waited longest, and reports whether there was one.
func (l *Lobby) Evict() bool { return l.shrinkBelow(1, 0) == evicted }

// MakeRoom returns when fewer than limit are waiting, which takes a quarter of a second at most.
func (l *Lobby) MakeRoom(limit int) {
	for l.shrinkBelow(limit, grace) == tooSoon {
		time.Sleep(pollInterval)
	}
}

type outcome int

const (
	needless outcome = iota
	tooSoon
	evicted
)

func (l *Lobby) shrinkBelow(limit int, minWait time.Duration) outcome {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.order.Len() < limit {
		return needless
	}
	oldest := l.order.Front().Value.(guest)
	if time.Since(oldest.since) < minWait {
		return tooSoon
	}
	l.order.Remove(l.order.Front())
	delete(l.places, oldest.conn)
	HangUp(oldest.conn)
	return evicted
}

// HangUp closes a connection at once. A tls.Conn's own Close waits up to five
// seconds for the other side to take its farewell.
func HangUp(conn net.Conn) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	conn.Close()
}
