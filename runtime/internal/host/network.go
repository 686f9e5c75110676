package host

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/node"
)

const (
	acceptBacklog    = 256
	acceptRetryDelay = 100 * time.Millisecond
	dialTimeout      = 2 * time.Second
)

// poller lets one goroutine use many connections without blocking on any.
type poller interface {
	// adopt takes over a connection, even if it fails.
	adopt(conn net.Conn) (node.Conn, error)
	// wait returns when a connection may have become ready, wake has been
	// called, or the time has passed.
	wait(timeout time.Duration)
	// wake may be called from any goroutine, even after close.
	wake()
	close() error
}

// network implements node.Network. The standard library accepts and dials, on
// other goroutines, and the poller takes over from there.
type network struct {
	poller
	listener net.Listener
	accepted chan net.Conn
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func newNetwork(listener net.Listener, portable bool, log *slog.Logger) (_ *network, err error) {
	n := &network{poller: newPortablePoller(), listener: listener, accepted: make(chan net.Conn, acceptBacklog)}
	if !portable {
		if n.poller, err = newNativePoller(); err != nil {
			return nil, err
		}
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.running.Go(func() { n.listen(log) })
	return n, nil
}

func (n *network) listen(log *slog.Logger) {
	defer close(n.accepted)
	for {
		conn, err := n.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptRetryDelay)
			continue
		}
		n.accepted <- conn
		n.wake()
	}
}

func (n *network) close() error {
	n.cancel()
	err := n.listener.Close()
	for conn := range n.accepted {
		conn.Close()
	}
	n.running.Wait()
	return errors.Join(err, n.poller.close())
}

func (n *network) Accept() node.Conn {
	for len(n.accepted) > 0 {
		if conn, err := n.adopt(<-n.accepted); err == nil {
			return conn
		}
	}
	return nil
}

func (n *network) Dial(address string) node.Conn {
	ctx, cancel := context.WithCancel(n.ctx)
	d := &dialled{network: n, address: address, cancel: cancel, outcome: make(chan dialOutcome, 1)}
	n.running.Go(func() {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
		d.outcome <- dialOutcome{conn, err}
		n.wake()
	})
	return d
}

type dialOutcome struct {
	conn net.Conn
	err  error
}

// dialled is a connection that may not be established yet.
type dialled struct {
	network *network
	address string
	cancel  context.CancelFunc
	outcome chan dialOutcome
	conn    node.Conn
	err     error
}

func (d *dialled) ready() bool {
	if d.conn == nil && len(d.outcome) > 0 {
		o := <-d.outcome
		if o.err == nil {
			d.conn, o.err = d.network.adopt(o.conn)
		}
		if o.err != nil {
			d.err = &node.ConnError{Err: o.err}
		}
	}
	return d.conn != nil
}

func (d *dialled) Read(p []byte) (int, error) {
	if !d.ready() {
		return 0, d.err
	}
	return d.conn.Read(p)
}

func (d *dialled) Write(p []byte) (int, error) {
	if !d.ready() {
		return 0, d.err
	}
	return d.conn.Write(p)
}

func (d *dialled) Remote() string { return d.address }

func (d *dialled) Close() error {
	d.cancel()
	if d.conn != nil {
		return d.conn.Close()
	}
	if d.err == nil {
		d.network.running.Go(func() {
			if o := <-d.outcome; o.err == nil {
				o.conn.Close()
			}
		})
	}
	return nil
}
