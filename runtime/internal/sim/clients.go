package sim

import (
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport"
)

// client speaks the wire protocol as package client does, without goroutines.
type client struct {
	*world
	host      *host
	addresses []string
	hello     frame.Hello
	role      clientRole
	poll      alarm

	attempts     []*attempt // by address
	link         *attempt   // the one that was welcomed
	stalledUntil time.Duration
	onMoved      func(layout string) // nil unless the app is sharded
	closed       bool
	patient      bool // it tries again after any refusal, as while its app is being upgraded
}

// clientRole is what differs between a sender and an observer.
type clientRole interface {
	welcomed(frame.Welcome)
	received(block.Block) error
	speak(out []byte) []byte
}

type attempt struct {
	conn    link.Conn
	frames  *block.Scanner
	out     []byte
	heardAt time.Duration
	retryAt time.Duration
}

func newClient(n *network, name string, hello frame.Hello, role clientRole, addresses ...string) *client {
	c := &client{world: n.world, addresses: addresses, hello: hello, role: role}
	c.hello.Name = name
	c.poll = alarm{world: n.world, ring: c.run}
	c.host = n.addHost(name, c.wake)
	for range addresses {
		c.attempts = append(c.attempts, new(attempt))
	}
	c.wake()
	return c
}

func (c *client) wake() { c.poll.within(c.about(20 * time.Microsecond)) }

func (c *client) close() {
	c.closed = true
	c.host.hangUp()
}

func (c *client) run() {
	if c.closed {
		return
	}
	if c.now < c.stalledUntil {
		c.poll.within(c.stalledUntil - c.now)
		return
	}
	c.poll.within(frame.HeartbeatInterval)
	for i, a := range c.attempts {
		switch {
		case c.closed:
		case c.link != nil && c.link != a:
			c.drop(a)
		case a.conn != nil:
			c.serve(a)
		case c.now >= a.retryAt:
			*a = attempt{conn: c.host.Dial(c.addresses[i]), out: c.hello.AppendTo(nil), heardAt: c.now}
			a.frames = block.NewScanner(a.conn, frame.MaxBytes)
		}
	}
}

func (c *client) serve(a *attempt) {
	b, err := a.frames.Next()
	for ; b != nil && err == nil; b, err = a.frames.Next() {
		if a.heardAt = c.now; b.Kind() == frame.KindHeartbeat {
			continue
		}
		if err = c.take(a, b); err != nil || c.closed {
			break
		}
	}
	if c.closed {
		return
	}
	if frame.MovedTo(err) != "" && c.onMoved != nil {
		c.onMoved(frame.MovedTo(err))
		return
	}
	if frame.IsFinal(err) && !c.patient {
		c.failf("%s: %v", c.host.name, err)
	}
	timeout := 2 * frame.HelloTimeout
	if c.link == a {
		timeout = frame.Silence
		a.out = c.role.speak(a.out)
	}
	if err != nil || c.now-a.heardAt > timeout {
		c.drop(a)
	} else if len(a.out) > 0 {
		n, _ := a.conn.Write(a.out)
		a.out = a.out[n:]
	}
}

func (c *client) take(a *attempt, b block.Block) error {
	if c.link == a {
		return c.role.received(b)
	}
	welcome, err := frame.ParseWelcome(b)
	if err == nil {
		c.link, c.hello.Again, c.hello.Term = a, true, welcome.Term
		c.role.welcomed(welcome)
		c.wake()
	}
	return err
}

func (c *client) drop(a *attempt) {
	const redialDelay = 50 * time.Millisecond
	if a.conn == nil {
		return
	}
	a.conn.Close()
	if a.conn, a.retryAt = nil, c.now+redialDelay; c.link == a {
		c.link, a.retryAt = nil, c.now
		c.wake()
	}
}

// subscriber is the role that reads a channel, and acks it. It gives check every message that
// it is sent, repeats included.
type subscriber struct {
	check func(transport.Message)
	last  transport.Position // before the message that is being checked
	told  transport.Position
}

func (s *subscriber) welcomed(frame.Welcome) { s.told = transport.Position{} }

func (s *subscriber) received(b block.Block) error {
	batch, err := frame.ParseBatch(b)
	for !batch.Empty() {
		m := batch.Pop()
		s.check(m)
		if m.Position.After(s.last) {
			s.last = m.Position
		}
	}
	return err
}

func (s *subscriber) speak(out []byte) []byte {
	if s.told == s.last {
		return out
	}
	s.told = s.last
	return frame.AppendAck(out, s.last)
}

// observer is a subscriber to one pair, which provokes repeats.
type observer struct {
	*client
	subscriber
}

func (o *observer) speak(out []byte) []byte {
	// A watermark that lags in the hello makes the node send repeats, which must match.
	if o.chance(0.5) {
		o.hello.After = o.last
	}
	return o.subscriber.speak(out)
}
