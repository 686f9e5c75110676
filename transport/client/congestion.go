package client

import (
	"time"

	"github.com/tandem-platform/tandem/transport"
)

// Acks must be this much later than twice their best to count as late.
const congestionSlack = 2 * time.Millisecond

// congestion tells whether a sender's messages are waiting in a queue, by timing one ack after another.
type congestion struct {
	probe  transport.Position // whose ack is being timed; zero for none
	sentAt time.Time

	latest, best time.Duration
}

func (c *congestion) sent(through transport.Position) {
	if c.probe == (transport.Position{}) {
		c.probe = through
		c.sentAt = time.Now()
	}
}

func (c *congestion) acked(through transport.Position) {
	if c.probe == (transport.Position{}) || c.probe.After(through) {
		return
	}
	c.probe = transport.Position{}
	c.latest = time.Since(c.sentAt)
	c.best = min(c.best, c.latest)
}

func (c *congestion) isQueueing() bool { return c.latest > 2*c.best+congestionSlack }
