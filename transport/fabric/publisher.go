package fabric

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/transport"
)

// Publisher sends messages to a topic, as a client.Sender does to an app. Across outages, a log gets
// each message once and in order. A queue may get duplicates, which this package's readers drop. Its
// methods are safe for concurrent use.
type Publisher struct{ outlet *outlet }

// Publish returns a publisher to the topic. It waits until the broker answers, or ctx ends. It fails at
// once with ErrDenied.
func (c *Channel) Publish(ctx context.Context, options Options) (*Publisher, error) {
	name := cmp.Or(options.Name, rand.Text()[:16])
	if err := checkName(name); err != nil {
		return nil, err
	}
	o, w, err := c.newOutlet(ctx, name, options.Name == "", c.logTo(options.Logger))
	if err != nil {
		return nil, err
	}
	// Its own epoch tells its messages from those of another with the name. A queue
	// gives no tail, so there only the clock puts it after the last one's.
	o.last = transport.Position{Epoch: max(o.tail.Epoch+1, uint64(time.Now().UnixMicro())), Seq: o.tail.Seq}
	o.held = o.last
	epoch := o.last.Epoch
	o.checkTail = func(tail transport.Position) error {
		if tail.Epoch != epoch && tail != o.tail && tail.Seq != 0 {
			return fmt.Errorf("another publisher is using the name %q", name)
		}
		return nil
	}
	o.onHeld = func(p transport.Position) {
		if options.OnAck != nil {
			options.OnAck(p.Seq)
		}
	}
	o.start(ctx, w)
	return &Publisher{o}, nil
}

// Resume returns how many messages a log already had from Publishers of this
// name. The first message sent has the next sequence.
func (p *Publisher) Resume() uint64 { return p.outlet.tail.Seq }

// Send queues a copy of a message. It waits only while 4 MiB are unconfirmed.
//
// A message that is over the broker's limit ends the Publisher with ErrTooLarge,
// once the broker holds all before it. ErrDenied and ErrUncertain end it too.
func (p *Publisher) Send(ctx context.Context, messageType uint32, payload []byte) error {
	if len(payload) > transport.MaxMessageBytes {
		return transport.ErrTooLarge
	}
	return p.outlet.add(ctx, transport.Message{Type: messageType, Payload: payload})
}

// Flush waits until the broker holds every message sent so far.
func (p *Publisher) Flush(ctx context.Context) error { return p.outlet.flush(ctx) }

// Close flushes, for as long as ctx allows, and disconnects. After an error, the
// broker may or may not hold the messages that were not acked.
func (p *Publisher) Close(ctx context.Context) error {
	defer p.outlet.close()
	return p.outlet.flush(ctx)
}
