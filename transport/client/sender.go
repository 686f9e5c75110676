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
type Sender struct {
	stream  stream
	spooler *spooler // in place of stream, with Options.Spool
}

// Dial connects to the app whose nodes are at addresses, which are separated
// by commas. It waits until there is a primary, or ctx ends. The addresses of
// any one shard lead to the rest.
//
// With Options.Spool it only opens the spool, and connects when it has messages.
func Dial(ctx context.Context, addresses string, channel Channel, options Options) (*Sender, error) {
	if options.Spool != "" {
		spooler, err := openSpooler(addresses, channel, options)
		if err != nil {
			return nil, err
		}
		return &Sender{spooler: spooler}, nil
	}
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

// Resume returns how many messages the app is sure to have from earlier Senders of this name. Call it
// before the first Send, and then send the messages that followed, in the same order as before. A shard
// that already has some of those messages skips them.
//
// With a spool, Resume returns how many messages the spool had accepted when it was opened. If the app
// has had more messages than that from this name, it skips the extra ones when they are sent. So a
// program that does not send the same messages again must not call Resume.
func (s *Sender) Resume() uint64 {
	if s.spooler != nil {
		return s.spooler.resume()
	}
	s.startAfter(s.stream.lowest)
	return s.stream.lowest.Seq
}

// Send queues a copy of a message. It waits only while 4 MiB are unacked.
// The message is safe once Flush returns, or OnAck reports it.
//
// With a spool, it waits only for the disk, and the message is safe once Sync
// returns. It refuses the message with ErrSpoolFull, or while the disk fails.
func (s *Sender) Send(ctx context.Context, messageType uint32, payload []byte) error {
	if s.spooler != nil {
		return s.spooler.send(ctx, messageType, payload)
	}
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

// Sync waits until every message sent so far is fsynced in the spool. If Sync fails, those messages are
// still stored once the disk recovers. Without a spool, Sync is the same as [Sender.Flush].
func (s *Sender) Sync(ctx context.Context) error {
	if s.spooler != nil {
		return s.spooler.sync(ctx)
	}
	return s.stream.flush(ctx)
}

// Flush waits until every message sent so far is stable.
func (s *Sender) Flush(ctx context.Context) error {
	if s.spooler != nil {
		return s.spooler.flush(ctx)
	}
	return s.stream.flush(ctx)
}

// Close flushes, for as long as ctx allows, and disconnects. After an error,
// the unacked messages may or may not have taken effect. With a spool it first
// syncs, even if ctx has ended, so those messages stay there for the next Sender.
func (s *Sender) Close(ctx context.Context) error {
	if s.spooler != nil {
		return s.spooler.close(ctx)
	}
	return s.stream.close(ctx)
}
