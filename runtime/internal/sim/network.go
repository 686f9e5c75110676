package sim

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	retransmitDelay = 100 * time.Millisecond
	witnessHost     = "witness"
)

// A slow link carries what it can in slots of this length.
const slowSlot = 10 * time.Millisecond

var (
	errRefused = &link.ConnError{Err: errors.New("connection refused")}
	errReset   = &link.ConnError{Err: errors.New("connection reset")}
)

// network is TCP between named hosts.
type network struct {
	*world
	latency  time.Duration
	capacity int // of a connection's buffers
	hosts    map[string]*host
	distance time.Duration // added between hosts of different sites
	cuts     map[route]int // how many faults block each route
	rates    map[route]int // in bytes a second, of the routes that are slow
}

func newNetwork(w *world) *network {
	return &network{
		world: w, hosts: map[string]*host{}, cuts: map[route]int{},
		latency: oneOf(w, 50*time.Microsecond, time.Millisecond, 4*time.Millisecond), capacity: oneOf(w, 2<<10, 64<<10),
	}
}

type route struct{ from, to string }

// host is one machine's end of the network. It implements link.Network.
type host struct {
	network   *network
	name      string
	site      string // empty for one that is near to all
	wake      func()
	listening bool
	dark      bool // it has no power, and answers nothing
	pending   []*conn
	conns     []*conn
}

func (n *network) addHost(name string, wake func()) *host {
	n.hosts[name] = &host{network: n, name: name, wake: wake}
	return n.hosts[name]
}

func (n *network) blocked(from, to string) bool { return n.cuts[route{from, to}] > 0 }

// send runs arrive once a packet gets from one host to the other.
func (n *network) send(from, to *host, delay time.Duration, arrive func()) {
	if from.site != to.site && from.site != "" && to.site != "" {
		delay += n.distance
	}
	n.after(delay, func() {
		if n.blocked(from.name, to.name) || from.dark || to.dark {
			n.send(from, to, n.about(retransmitDelay), arrive)
		} else {
			arrive()
		}
	})
}

func (h *host) Accept() (link.Conn, secure.Identity) {
	if len(h.pending) == 0 {
		return nil, secure.Identity{}
	}
	c := h.pending[0]
	h.pending = h.pending[1:]
	return c, secure.Identity{}
}

func (h *host) Dial(address string) link.Conn {
	n, remote := h.network, h.network.hosts[address]
	c := h.newConn(address)
	n.send(h, remote, n.about(n.latency), func() {
		if c.closed {
			return
		}
		var accepted *conn
		if remote.listening {
			accepted = remote.newConn(h.name)
			accepted.peer, accepted.established, c.peer = c, true, accepted
			remote.pending = append(remote.pending, accepted)
		}
		n.send(remote, h, n.about(n.latency), func() {
			if c.established = true; accepted == nil {
				c.err = errRefused
			}
			h.wake()
		})
	})
	return c
}

func (h *host) newConn(remote string) *conn {
	c := &conn{host: h, remote: remote}
	h.conns = append(h.conns, c)
	return c
}

// hangUp closes every connection, as the end of a process does.
func (h *host) hangUp() {
	h.listening, h.pending = false, nil
	for _, c := range slices.Clone(h.conns) {
		if h.dark || h.network.chance(0.5) {
			c.unsent = nil
		}
		c.Close()
	}
}

// conn implements link.Conn.
type conn struct {
	host        *host
	remote      string
	peer        *conn
	established bool
	closed      bool
	unsent      []byte
	sending     bool
	received    []byte
	stalled     bool  // a Write has found no room
	err         error // for Read, once received is empty
}

func (c *conn) Remote() string { return c.remote }

func (c *conn) Read(p []byte) (int, error) {
	if len(c.received) == 0 {
		return 0, c.err
	}
	n := copy(p, c.received)
	if c.received = c.received[n:]; c.peer.stalled {
		c.peer.stalled = false
		c.peer.host.wake()
	}
	return n, nil
}

func (c *conn) Write(p []byte) (int, error) {
	if c.err != nil && !errors.Is(c.err, io.EOF) {
		return 0, c.err
	} else if !c.established {
		return 0, nil
	}
	n := min(len(p), c.host.network.capacity-len(c.unsent)-len(c.peer.received))
	c.unsent, c.stalled = append(c.unsent, p[:n]...), n < len(p)
	c.host.network.note(uint64(crc32.ChecksumIEEE(p[:n])))
	c.transmit()
	return n, nil
}

func (c *conn) transmit() {
	if c.sending || c.peer == nil {
		return
	}
	c.sending = true
	n := c.host.network
	delay, limit := c.slot()
	n.send(c.host, c.peer.host, delay+n.about(n.latency), func() {
		c.sending = false
		count := min(len(c.unsent), limit)
		if n.chance(0.1) {
			count = n.random.IntN(count + 1)
		}
		switch {
		case c.peer.closed, c.peer.err != nil:
			c.unsent = nil
			c.reset()
			return
		case count < len(c.unsent):
			defer c.transmit()
		case c.closed:
			c.peer.err = io.EOF
		}
		c.peer.received, c.unsent = append(c.peer.received, c.unsent[:count]...), c.unsent[count:]
		c.peer.host.wake()
	})
}

func (c *conn) reset() {
	c.err = errReset
	c.host.wake()
}

func (c *conn) Close() error {
	if !c.closed {
		c.closed = true
		c.host.conns = slices.DeleteFunc(c.host.conns, func(open *conn) bool { return open == c })
		c.transmit()
	}
	return nil
}

// slot returns how long the connection's next delivery takes beyond the latency, and the most that it carries.
func (c *conn) slot() (delay time.Duration, bytes int) {
	rate := c.host.network.rates[route{c.host.name, c.remote}]
	if rate == 0 {
		return 0, c.host.network.capacity
	}
	return slowSlot, int(time.Duration(rate) * slowSlot / time.Second)
}
