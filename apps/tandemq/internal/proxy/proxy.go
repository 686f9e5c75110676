// Package proxy keeps a port open whatever its node's role, so that a client with one
// address, and no idea of a pair, is served. A backup passes connections on to the
// primary byte for byte, so TLS and credentials are between the client and the primary.
package proxy

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/lobby"
)

const (
	// A connection waits this long for either node to lead.
	holdTimeout = 10 * time.Second
	retryDelay  = 20 * time.Millisecond
	dialTimeout = time.Second
	copyBytes   = 16 << 10
)

// Proxy is one port.
type Proxy struct {
	listener net.Listener
	permits  chan struct{} // holds one for each connection that waits or is passed on

	mutex   sync.Mutex
	inside  *inside // nil unless this node serves
	primary string  // empty unless it passes connections on
	passing context.Context
	end     context.CancelFunc
}

// New returns a proxy that will hold so many connections besides those that are served here.
func New(listener net.Listener, connections int) *Proxy {
	return &Proxy{listener: listener, permits: make(chan struct{}, connections)}
}

// Address returns that of the port.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Open returns a listener that gets the proxy's connections, until it is closed.
func (p *Proxy) Open() net.Listener {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.inside = &inside{Listener: p.listener, conns: make(chan net.Conn), closed: make(chan struct{})}
	return p.inside
}

// PassTo sets the primary's address, or none. A change ends the connections to the last.
func (p *Proxy) PassTo(primary string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if primary == p.primary {
		return
	} else if p.end != nil {
		p.end()
	}
	p.primary = primary
	p.passing, p.end = context.WithCancel(context.Background())
}

// Run accepts connections until ctx ends, and closes the port.
func (p *Proxy) Run(ctx context.Context, log *slog.Logger) {
	var handling sync.WaitGroup
	defer handling.Wait()
	defer p.PassTo("")
	defer context.AfterFunc(ctx, func() { p.listener.Close() })()
	for conn := range lobby.Arrivals(p.listener, log) {
		if p.admit(conn) {
			continue
		}
		select {
		case p.permits <- struct{}{}:
			handling.Go(func() {
				p.hold(ctx, conn)
				<-p.permits
			})
		default:
			conn.Close()
		}
	}
}

func (p *Proxy) admit(conn net.Conn) bool {
	p.mutex.Lock()
	in := p.inside
	p.mutex.Unlock()
	if in == nil {
		return false
	}
	select {
	case in.conns <- conn:
		return true
	case <-in.closed:
		return false
	}
}

// hold keeps a connection until one node or the other takes it.
func (p *Proxy) hold(ctx context.Context, conn net.Conn) {
	for deadline := time.Now().Add(holdTimeout); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(retryDelay) {
		if p.admit(conn) || p.pass(conn) {
			return
		}
	}
	conn.Close()
}

func (p *Proxy) pass(client net.Conn) bool {
	p.mutex.Lock()
	address, passing := p.primary, p.passing
	p.mutex.Unlock()
	if address == "" {
		return false
	}
	slot := lobby.SlotOf(client)
	onward, ok := slot.Another()
	if !ok {
		return false
	}
	defer onward.Release()
	primary, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(passing, "tcp", address)
	if err != nil {
		return false
	}
	hangUp := func() {
		client.Close()
		primary.Close()
	}
	defer context.AfterFunc(passing, hangUp)()
	var sending sync.WaitGroup
	sending.Go(func() {
		relay(primary, slot.Watch(client))
		if tcp, ok := primary.(*net.TCPConn); !ok || tcp.CloseWrite() != nil {
			hangUp()
		}
	})
	relay(client, slot.Watch(primary))
	hangUp()
	sending.Wait()
	return true
}

// relay hides the connections' own ways of copying, which hold four more descriptors.
func relay(to io.Writer, from io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, copyBytes)) // either end will tell
}

// inside is the listener of one term.
type inside struct {
	net.Listener
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (in *inside) Accept() (net.Conn, error) {
	select {
	case conn := <-in.conns:
		return conn, nil
	case <-in.closed:
		return nil, net.ErrClosed
	}
}

func (in *inside) Close() error {
	in.once.Do(func() { close(in.closed) })
	return nil
}
