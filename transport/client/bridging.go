package client

import (
	"context"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// ErrResharded ends a Forwarder that is for one shard. Another can carry on from Resume.
var ErrResharded error = &frame.Refusal{Final: true, Reason: "the app has been resharded"}

// Err returns why the Forwarder has ended, if it has.
func (f *Forwarder) Err() error {
	f.stream.mutex.Lock()
	defer f.stream.mutex.Unlock()
	return f.stream.err
}

// Pass moves the app's mark to a position that has no message.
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

// Report has the app make a dead letter of a cause, at a position that has no
// message. With Options.OneShard it goes to that shard, whichever that is.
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

// AckThrough lets the app discard the messages up to one that Next has returned.
// It is for a Subscriber of one shard that works on many messages at once, and
// unlike the other methods may be called from any goroutine.
func (s *Subscriber) AckThrough(p transport.Position) {
	s.mutex.Lock()
	only := s.feeds[0]
	s.mutex.Unlock()
	only.writeAck(p)
}
