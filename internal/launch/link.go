package launch

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// Each direction of a distant connection holds at most their product.
	distantReadBytes = 64 << 10
	distantReads     = 256

	slowReadBytes = 256 << 10
	// A slow link makes up for this much time in which it was not scheduled.
	slowBurstTime = 20 * time.Millisecond
)

// Link stands for a network link that is slow or distant, and can be cut. It is made of TCP proxies, and lasts until its context ends.
type Link struct {
	ctx       context.Context
	speed     float64
	oneWay    time.Duration
	stalled   atomic.Bool
	carried   atomic.Int64
	mutex     sync.Mutex
	conns     context.Context // it ends at the next cut
	breakAll  context.CancelFunc
	downUntil time.Time
}

// NewSlowLink returns a link that carries so many bytes a second each way on each connection, or all that it can if that is zero.
func NewSlowLink(ctx context.Context, bytesPerSecond float64) *Link {
	l := &Link{ctx: ctx, speed: bytesPerSecond}
	l.conns, l.breakAll = context.WithCancel(ctx)
	return l
}

// NewDistantLink returns a link with a round-trip time, and no limit on its speed.
func NewDistantLink(ctx context.Context, roundTrip time.Duration) *Link {
	l := NewSlowLink(ctx, 0)
	l.oneWay = roundTrip / 2
	return l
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

// Carried returns how many bytes a slow link has carried, both ways.
func (l *Link) Carried() int64 { return l.carried.Load() }

// Stall makes a distant link silently carry nothing, or carry on.
func (l *Link) Stall(stalled bool) { l.stalled.Store(stalled) }

// Cut breaks every connection, with the loss of what was on its way, and takes no new one for a time.
func (l *Link) Cut(down time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.breakAll()
	l.conns, l.breakAll = context.WithCancel(l.ctx)
	l.downUntil = time.Now().Add(down)
}

func (l *Link) join(near net.Conn, target string) {
	defer near.Close()
	l.mutex.Lock()
	ctx, hangUp := context.WithCancel(l.conns)
	down := time.Now().Before(l.downUntil)
	l.mutex.Unlock()
	defer hangUp()
	if down {
		return
	}
	l.hold(ctx, time.Now().Add(2*l.oneWay)) // the handshake
	far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	go l.carry(ctx, hangUp, near, far)
	go l.carry(ctx, hangUp, far, near)
	<-ctx.Done()
}

func (l *Link) carry(ctx context.Context, hangUp context.CancelFunc, from, to net.Conn) {
	defer hangUp()
	switch {
	case l.oneWay > 0:
		l.delay(ctx, from, to)
	case l.speed > 0:
		l.throttle(ctx, from, to)
	default:
		n, _ := io.Copy(to, from) // however it ends; the kernel does the copying
		l.carried.Add(n)
	}
}

func (l *Link) throttle(ctx context.Context, from, to net.Conn) {
	burst := max(int(l.speed*slowBurstTime.Seconds()), 1)
	limiter := rate.NewLimiter(rate.Limit(l.speed), burst)
	buffer := make([]byte, min(max(burst/4, 1), slowReadBytes))
	for {
		n, err := from.Read(buffer)
		if err != nil || limiter.WaitN(ctx, n) != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
		l.carried.Add(int64(n))
	}
}

func (l *Link) delay(ctx context.Context, from, to net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, distantReads)
	go func() {
		defer close(chunks)
		buffer := make([]byte, distantReadBytes)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			select {
			case chunks <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(l.oneWay)}:
			case <-ctx.Done():
				return
			}
			l.hold(ctx, time.Time{}) // so that a stall pushes back on the sender
		}
	}()
	for c := range chunks {
		l.hold(ctx, c.due)
		if ctx.Err() != nil {
			return // the connections have yet to be closed
		}
		if _, err := to.Write(c.data); err != nil {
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
