package client

import (
	"context"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// ErrResharded is the error that ends a [Forwarder] with Options.OneShard when the app is resharded. A
// new Forwarder can carry on from its own Resume.
var ErrResharded error = &frame.Refusal{Final: true, Reason: "the app has been resharded"}

// Err returns the reason why the Forwarder has ended, or nil if it is still running.
func (f *Forwarder) Err() error {
	f.stream.mutex.Lock()
	defer f.stream.mutex.Unlock()
	return f.stream.err
}

// Pass advances the app's watermark to a position that holds no message.
func (f *Forwarder) Pass(p transport.Position) {
	f.stream.mutex.Lock()
	defer f.stream.mutex.Unlock()
	if p.After(f.stream.last) {
		f.stream.reach(p)
	}
}

// Await waits until the messages up to a position are stable.
func (f *Forwarder) Await(ctx context.Context, p transport.Position) error {
	s := &f.stream
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.await(ctx, func() bool { return !p.After(s.acked) })
}

// Report has the app record cause as a dead letter, at a position that holds no message. With
// Options.OneShard, the dead letter goes to the Forwarder's own shard.
func (f *Forwarder) Report(ctx context.Context, at transport.Position, cause error) error {
	m, s := transport.Unreadable(nil, cause), &f.stream
	m.Position = at
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.awaitRoom(ctx, m.Payload); err != nil || !at.After(s.last) {
		return err
	}
	s.distribute(m)
	s.reach(at)
	return nil
}

// AckThrough lets the app discard the messages up to position p, which must be that of a message that
// Next has returned. It is for a Subscriber of one shard that works on many messages at once. Unlike
// the other methods, it may be called from any goroutine.
func (s *Subscriber) AckThrough(p transport.Position) {
	s.mutex.Lock()
	only := s.feeds[0]
	s.mutex.Unlock()
	only.writeAck(p)
}
