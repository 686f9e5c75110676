package host

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	acceptBacklog = 256
	dialTimeout   = 2 * time.Second
)

// poller lets one goroutine use many connections without blocking on any.
type poller interface {
	// adopt takes over a connection, even if it fails.
	adopt(conn net.Conn) (polledConn, error)
	// wait returns when a connection may have become ready, wake has been
	// called, or the time has passed.
	wait(timeout time.Duration)
	// wake may be called from any goroutine, even after close.
	wake()
	// share says, once, that other goroutines of this process give the node work, and wait for it.
	share()
	close() error
}

type polledConn interface {
	link.Conn
	// mayRead is false if Read is sure to return nothing.
	mayRead() bool
}

// network implements link.Network. The standard library accepts, dials and
// shakes hands on other goroutines, and the poller takes over from there.
type network struct {
	poller
	listener net.Listener
	security *secure.Server
	kin      []string // the addresses of the peer and the other site, whose certificates name this pair
	accepted chan net.Conn
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func newNetwork(config Config) (_ *network, err error) {
	n := &network{poller: newPortablePoller(), listener: config.Listener, security: config.Security, accepted: make(chan net.Conn, acceptBacklog)}
	n.kin = append([]string{config.Peer}, config.OtherSite...)
	if !config.Portable {
		if n.poller, err = newNativePoller(); err != nil {
			return nil, err
		}
	}
	if n.security.Encrypts() {
		n.listener = n.security.Encrypt(underlaid{n.listener})
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.running.Go(func() { n.listen(config.Log) })
	return n, nil
}

func (n *network) listen(log *slog.Logger) {
	defer close(n.accepted)
	for conn := range lobby.Arrivals(n.listener, log) {
		lobby.SlotOf(conn).Idle()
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

func (n *network) Accept() (link.Conn, secure.Identity) {
	for len(n.accepted) > 0 {
		accepted := <-n.accepted
		slot := lobby.Detach(accepted, n.wake)
		conn, err := n.takeOver(accepted)
		if err == nil {
			return &counted{conn, slot}, secure.IdentityOn(accepted)
		}
		slot.Release()
	}
	return nil, secure.Identity{}
}

// counted is an accepted connection, with its place in the process's budget of open files.
// It may have to make way for another until it is kept.
type counted struct {
	link.Conn
	slot *lobby.Slot
}

func (c *counted) Read(p []byte) (int, error) {
	if c.slot.Evicted() {
		return 0, io.EOF
	}
	return c.Conn.Read(p)
}

func (c *counted) Keep(client bool) bool {
	c.slot.Busy()
	return !client || c.slot.LeaveSpare()
}

func (c *counted) Close() error {
	defer c.slot.Release()
	return c.Conn.Close()
}

func (n *network) takeOver(conn net.Conn) (link.Conn, error) {
	if encrypted, ok := conn.(*tls.Conn); ok {
		return adoptSecured(n.poller, encrypted)
	}
	return n.adopt(conn)
}

// connect dials the peer, the other site, or a node of an upstream app.
func (n *network) connect(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil || !n.security.Encrypts() {
		return conn, err
	}
	pair := ""
	if slices.Contains(n.kin, address) {
		pair = n.security.Identity().Pair
	}
	return n.security.Calling(secure.KindNode, pair).Encrypt(ctx, &underlay{Conn: conn}, address)
}

func (n *network) Dial(address string) link.Conn {
	ctx, cancel := context.WithCancel(n.ctx)
	d := &dialled{network: n, address: address, cancel: cancel, outcome: make(chan dialOutcome, 1)}
	n.running.Go(func() {
		conn, err := n.connect(ctx, address)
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
	conn    link.Conn
	err     error
}

func (d *dialled) ready() bool {
	if d.conn == nil && len(d.outcome) > 0 {
		o := <-d.outcome
		if o.err == nil {
			d.conn, o.err = d.network.takeOver(o.conn)
		}
		if o.err != nil {
			d.err = &link.ConnError{Err: o.err}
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
