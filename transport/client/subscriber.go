package client

import (
	"context"
	"io"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// Subscriber receives one channel of an app: each message once, in order. It
// is for one goroutine at a time.
type Subscriber struct {
	dialer  dialer
	hello   frame.Hello // its After is the last message returned
	link    *link       // nil between connections
	batch   frame.Batch
	head    transport.Position
	acked   transport.Position
	told    transport.Position // the last ack written to link
	scratch []byte
	err     error // why it has ended
}

// Subscribe connects to the app whose nodes are at addresses, which are
// separated by commas. It waits until there is a primary, or ctx ends. The
// first message is the oldest that no Subscriber has acked.
func Subscribe(ctx context.Context, addresses string, channel Channel, options Options) (*Subscriber, error) {
	return subscribe(ctx, frame.Subscribe, addresses, channel, options)
}

// Watch is Subscribe for an onlooker. A channel may have any number, and their
// acks are ignored. One that falls behind the channel's subscriber misses what
// that has acked, and logs the gap.
func Watch(ctx context.Context, addresses string, channel Channel, options Options) (*Subscriber, error) {
	return subscribe(ctx, frame.Watch, addresses, channel, options)
}

func subscribe(ctx context.Context, mode frame.Mode, addresses string, channel Channel, options Options) (*Subscriber, error) {
	d, err := newDialer(addresses, options)
	if err != nil {
		return nil, err
	}
	s := &Subscriber{dialer: d, acked: options.After}
	if s.hello, err = newHello(mode, channel, options); err != nil {
		return nil, err
	}
	s.hello.After = options.After
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Subscriber) connect(ctx context.Context) (err error) {
	if s.link, err = s.dialer.connect(ctx, s.hello); err != nil {
		return err
	}
	s.hello.Again, s.head = true, s.link.welcome.Mark
	if mark := s.hello.After; mark.After(s.head) {
		s.dialer.log.Error(frame.Discontinuity(mark, mark), "channel", s.hello.Channel, "had", mark, "its_last", s.head)
	}
	return nil
}

// Next waits for the next message. Its payload is valid until the next call.
func (s *Subscriber) Next(ctx context.Context) (transport.Message, error) {
	for {
		for s.batch.Empty() {
			if err := s.refill(ctx); err != nil {
				return transport.Message{}, err
			}
		}
		m, mark := s.batch.Pop(), s.hello.After
		if !m.Position.After(mark) {
			continue
		}
		if mark.Seq != 0 && m.Position.Seq != mark.Seq+1 {
			s.dialer.log.Error(frame.Discontinuity(mark, m.Position), "channel", s.hello.Channel, "had", mark, "got", m.Position)
		}
		s.hello.After = m.Position
		return m, nil
	}
}

// Buffered reports whether Next has a message at hand. When it has not, it is
// a good time to flush any output and call Ack.
func (s *Subscriber) Buffered() bool { return !s.batch.Empty() }

// Position returns the position of the last message that Next returned.
func (s *Subscriber) Position() transport.Position { return s.hello.After }

// Head returns the position of the channel's last message, as of when the
// Subscriber last connected.
func (s *Subscriber) Head() transport.Position { return s.head }

// Ack lets the app discard every message that Next has returned. Until then it
// keeps them for the next Subscriber. The ack leaves when Next has to wait, or
// on Close, so calling it for each message costs nothing.
func (s *Subscriber) Ack() { s.acked = s.hello.After }

// Close sends the last ack and disconnects. An ack is not itself confirmed, so
// the next Subscriber may see some acked messages again: see Options.After.
func (s *Subscriber) Close() error {
	s.err, s.batch = ErrClosed, frame.Batch{}
	if s.link == nil {
		return nil
	}
	defer s.disconnect()
	if err := s.sendAck(); err != nil {
		return err
	}
	// Closing with data unread would reset the connection, and could lose the ack.
	if tcp, ok := s.link.Conn.(interface{ CloseWrite() error }); ok && tcp.CloseWrite() == nil && s.link.SetReadDeadline(time.Now().Add(frame.Silence)) == nil {
		_, _ = io.Copy(io.Discard, s.link.Conn)
	}
	return nil
}

func (s *Subscriber) disconnect() {
	s.link.Close()
	s.link, s.told = nil, transport.Position{}
}

func (s *Subscriber) sendAck() error {
	if s.acked == s.told {
		return nil
	}
	s.told, s.scratch = s.acked, frame.AppendAck(s.scratch[:0], s.acked)
	if err := s.link.SetWriteDeadline(time.Now().Add(frame.Silence)); err != nil {
		return err
	}
	_, err := s.link.Write(s.scratch)
	return err
}

// refill reads a batch, or takes one step towards being able to.
func (s *Subscriber) refill(ctx context.Context) (err error) {
	switch {
	case s.err != nil:
		return s.err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.link == nil:
		return s.connect(ctx)
	}
	if err = s.read(); err != nil {
		s.disconnect()
	}
	if frame.IsFinal(err) {
		s.err = err
	}
	return s.err
}

// read takes one frame. Beats come often enough that it need not watch ctx.
func (s *Subscriber) read() error {
	if err := s.sendAck(); err != nil {
		return err
	}
	b, err := s.link.frames.Next()
	if err == nil && b.Kind() != frame.KindBeat {
		s.batch, err = frame.ParseBatch(b)
	}
	return err
}
