// Package wan is a distant, unreliable link, made of TCP proxies.
package wan

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Each direction of a connection holds at most their product.
const (
	readBytes     = 64 << 10
	readsInFlight = 256
)

// Link delays all that it forwards. It lasts until its context ends.
type Link struct {
	ctx     context.Context
	oneWay  time.Duration
	stalled atomic.Bool

	mutex sync.Mutex
	conns context.Context // ends at the next Reset
	reset context.CancelFunc
}

// New returns a link with a round-trip time.
func New(ctx context.Context, roundTrip time.Duration) *Link {
	l := &Link{ctx: ctx, oneWay: roundTrip / 2}
	l.conns, l.reset = context.WithCancel(ctx)
	return l
}

// Stall makes the link silently carry nothing, or carry on.
func (l *Link) Stall(stalled bool) { l.stalled.Store(stalled) }

// Reset breaks every connection, and loses what was on its way.
func (l *Link) Reset() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.reset()
	l.conns, l.reset = context.WithCancel(l.ctx)
}

// Forward listens on a free port of a host, and returns that address, which leads to target.
func (l *Link) Forward(host, target string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(l.ctx, "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return "", err
	}
	context.AfterFunc(l.ctx, func() { listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go l.join(near, target)
		}
	}()
	return listener.Addr().String(), nil
}

func (l *Link) join(near net.Conn, target string) {
	l.mutex.Lock()
	ctx, hangUp := context.WithCancel(l.conns)
	l.mutex.Unlock()
	defer near.Close()
	defer hangUp()
	l.hold(ctx, time.Now().Add(2*l.oneWay)) // the handshake
	far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	go func() { l.carry(ctx, near, far); hangUp() }()
	go func() { l.carry(ctx, far, near); hangUp() }()
	<-ctx.Done()
}

func (l *Link) carry(ctx context.Context, from, to net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, readsInFlight)
	go func() {
		defer close(chunks)
		buffer := make([]byte, readBytes)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			select {
			case chunks <- chunk{append([]byte(nil), buffer[:n]...), time.Now().Add(l.oneWay)}:
			case <-ctx.Done():
				return
			}
			l.hold(ctx, time.Time{}) // so that a stall pushes back on the sender
		}
	}()
	for p := range chunks {
		if l.hold(ctx, p.due); ctx.Err() != nil {
			return // the connections have yet to be closed
		} else if _, err := to.Write(p.data); err != nil {
			return
		}
	}
	l.hold(ctx, time.Now().Add(l.oneWay)) // the news of a hang-up has to travel too
}

// hold waits until a time, and then until the link is not stalled.
func (l *Link) hold(ctx context.Context, until time.Time) {
	time.Sleep(time.Until(until))
	for l.stalled.Load() && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
}
