package client

import (
	"context"

	"github.com/tandem-platform/tandem/transport"
)

// senderEpoch never changes: a Sender learns where its name left off from the
// app, so it has no history of its own to lose.
const senderEpoch = 1

// Sender sends on one channel of an app. Each message takes effect exactly
// once, in order, on the shard that owns its key. Its methods are safe for
// concurrent use.
type Sender struct{ stream stream }

// Dial connects to the app whose nodes are at addresses, which are separated
// by commas. It waits until there is a primary, or ctx ends. The addresses of
// any one shard lead to the rest.
func Dial(ctx context.Context, addresses string, channel Channel, options Options) (*Sender, error) {
	s := new(Sender)
	if err := s.stream.open(ctx, addresses, channel, options); err != nil {
		return nil, err
	}
	s.startAfter(s.stream.highest)
	return s, nil
}

func (s *Sender) startAfter(p transport.Position) {
	s.stream.acking.Lock()
	defer s.stream.acking.Unlock()
	s.stream.mutex.Lock()
	defer s.stream.mutex.Unlock()
	if !s.stream.begun {
		s.stream.acked, s.stream.last = p, p
	}
}

// Resume returns how many messages from Senders of this name the app is sure to
// have. Call it before the first Send, and then send those that followed, in
// the same order: some shards may have had a few of them, and will pass over those.
func (s *Sender) Resume() uint64 {
	s.startAfter(s.stream.lowest)
	return s.stream.lowest.Seq
}

// Send queues a copy of a message. It waits only while 4 MiB are unacked.
// The message is safe once Flush returns, or OnAck reports it.
func (s *Sender) Send(ctx context.Context, messageType uint32, payload []byte) error {
	s.stream.mutex.Lock()
	defer s.stream.mutex.Unlock()
	if err := s.stream.awaitRoom(ctx, payload); err != nil {
		return err
	}
	next := transport.Position{Epoch: senderEpoch, Seq: s.stream.last.Seq + 1}
	s.stream.distribute(transport.Message{Position: next, Type: messageType, Payload: payload})
	s.stream.reach(next)
	return nil
}

// Flush waits until every message sent so far is stable.
func (s *Sender) Flush(ctx context.Context) error { return s.stream.flush(ctx) }

// Close flushes, for as long as ctx allows, and disconnects. After an error,
// the unacked messages may or may not have taken effect.
func (s *Sender) Close(ctx context.Context) error { return s.stream.close(ctx) }
