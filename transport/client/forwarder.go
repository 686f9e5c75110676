package client

import (
	"context"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Forwarder is like a [Sender], for messages that already have positions, such as the messages in a
// broker's log. The app's watermark for Options.Name, which is the position of the last message that it
// has processed, is then a position in that log.
type Forwarder struct {
	stream stream
	owned  shard.Set
	sifts  bool // it is for one shard of several
}

// Forward connects as Dial does. With Options.OneShard, it passes over the
// messages that are for other shards, and ends if the app is resharded.
func Forward(ctx context.Context, addresses string, channel Channel, options Options) (*Forwarder, error) {
	f := new(Forwarder)
	if err := f.stream.open(ctx, addresses, channel, options); err != nil {
		return nil, err
	}
	place := shard.Place{Count: 1}
	if options.OneShard {
		place = f.stream.place
	}
	f.owned, f.sifts = place.Partitions(), place.Count > 1
	return f, nil
}

// Resume returns the position up to which every shard already had this name's messages when the
// Forwarder connected. Send the messages that follow it.
func (f *Forwarder) Resume() transport.Position { return f.stream.lowest }

// Partitions returns the partitions whose messages the Forwarder passes on. The caller may leave out
// the messages of other partitions.
func (f *Forwarder) Partitions() shard.Set { return f.owned }

// Send queues a copy of a message. It ignores a message whose position is not after the previous
// message's. Positions may have gaps. Send waits only while 4 MiB of messages are unacked.
func (f *Forwarder) Send(ctx context.Context, m transport.Message) error {
	if m.Position.Seq == 0 || m.Position.Seq > math.MaxInt64 {
		return fmt.Errorf("a message's sequence must be from 1 to 2⁶³-1, not %d", m.Position.Seq)
	}
	s := &f.stream
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.awaitRoom(ctx, m.Payload); err != nil || !m.Position.After(s.last) {
		return err
	}
	if !f.sifts || f.owned.Has(s.router.routing.Partition(m.Type, m.Payload)) {
		s.distribute(m)
	}
	s.reach(m.Position)
	return nil
}

// Acked returns the position up to which the messages are stable.
func (f *Forwarder) Acked() transport.Position {
	f.stream.mutex.Lock()
	defer f.stream.mutex.Unlock()
	return f.stream.acked
}

// Done returns a channel that is closed when the Forwarder has ended. [Forwarder.Err] then gives the
// reason.
func (f *Forwarder) Done() <-chan struct{} { return f.stream.stopped }

// Flush waits until every message sent so far is stable.
func (f *Forwarder) Flush(ctx context.Context) error { return f.stream.flush(ctx) }

// Close flushes, for as long as ctx allows, and disconnects.
func (f *Forwarder) Close(ctx context.Context) error { return f.stream.close(ctx) }
