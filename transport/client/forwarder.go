package client

import (
	"context"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Forwarder is a Sender for messages that already have positions, such as those
// of a broker's log. The app's mark for Options.Name is then a place in that log.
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

// Resume returns the position after which to start.
func (f *Forwarder) Resume() transport.Position { return f.stream.lowest }

// Partitions returns those whose messages it wants. Others need not be given to it.
func (f *Forwarder) Partitions() shard.Set { return f.owned }

// Send queues a copy of a message, unless its position is not after the last.
// Positions may skip. It waits only while 4 MiB are unacked.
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

// Acked returns how far the messages are stable.
func (f *Forwarder) Acked() transport.Position {
	f.stream.mutex.Lock()
	defer f.stream.mutex.Unlock()
	return f.stream.acked
}

// Done is closed when the Forwarder has ended. Send then says why.
func (f *Forwarder) Done() <-chan struct{} { return f.stream.stopped }

// Flush waits until every message sent so far is stable.
func (f *Forwarder) Flush(ctx context.Context) error { return f.stream.flush(ctx) }

// Close flushes, for as long as ctx allows, and disconnects.
func (f *Forwarder) Close(ctx context.Context) error { return f.stream.close(ctx) }
