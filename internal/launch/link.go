package launch

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	linkReadBytes = 256 << 10
	// A limited link makes up for this much time in which it was not scheduled.
	linkBurstTime = 20 * time.Millisecond
)

// Link is a TCP proxy on loopback that stands for a network link of limited speed, which can be cut.
type Link struct {
	Address string // which leads to the target

	ctx     context.Context
	target  string
	speed   float64
	carried atomic.Int64

	mutex     sync.Mutex
	conns     context.Context // it ends at the next cut
	breakAll  context.CancelFunc
	downUntil time.Time
}

// NewLink returns a link to target that carries so many bytes a second each way on each connection, or all that it can if that is zero. It lasts until ctx ends.
func NewLink(ctx context.Context, target string, bytesPerSecond float64) (*Link, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	l := &Link{Address: listener.Addr().String(), ctx: ctx, target: target, speed: bytesPerSecond}
	l.conns, l.breakAll = context.WithCancel(ctx)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.join(near)
		}
	}()
	return l, nil
}

// Carried returns how many bytes the link has carried, both ways.
func (l *Link) Carried() int64 { return l.carried.Load() }

// Cut breaks every connection, with the loss of what was on its way, and takes no new one for a time.
func (l *Link) Cut(down time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.breakAll()
	l.conns, l.breakAll = context.WithCancel(l.ctx)
	l.downUntil = time.Now().Add(down)
}

func (l *Link) join(near net.Conn) {
	defer near.Close()
	l.mutex.Lock()
	ctx, hangUp := context.WithCancel(l.conns)
	down := time.Now().Before(l.downUntil)
	l.mutex.Unlock()
	defer hangUp()
	if down {
		return
	}
	far, err := new(net.Dialer).DialContext(ctx, "tcp", l.target)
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
	if l.speed == 0 {
		n, _ := io.Copy(to, from) // however it ends; the kernel does the copying
		l.carried.Add(n)
		return
	}
	burst := max(int(l.speed*linkBurstTime.Seconds()), 1)
	limiter := rate.NewLimiter(rate.Limit(l.speed), burst)
	buffer := make([]byte, min(max(burst/4, 1), linkReadBytes))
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
