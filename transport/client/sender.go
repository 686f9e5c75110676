package client

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// A Sender keeps up to this much unacked; then Send waits.
const windowBytes = 4 << 20

// senderEpoch never changes: a Sender learns where its name left off from the
// app, so it has no history of its own to lose.
const senderEpoch = 1

// Sender sends on one channel of an app. Each message takes effect exactly
// once, in order. Its methods are safe for concurrent use.
type Sender struct {
	dialer    dialer
	hello     frame.Hello
	anonymous bool
	onAck     func(seq uint64)
	resumed   uint64
	unwritten signal
	stop      context.CancelCauseFunc
	stopped   chan struct{}

	mutex       sync.Mutex
	progress    sync.Cond // acked or err has changed
	window      window
	leaving     bool // Close has begun
	saidGoodbye bool
	err         error // why the Sender has ended
}

// Dial connects to the app whose nodes are at addresses, which are separated
// by commas. It waits until there is a primary, or ctx ends.
func Dial(ctx context.Context, addresses string, channel Channel, options Options) (*Sender, error) {
	d, err := newDialer(addresses, options)
	if err != nil {
		return nil, err
	}
	hello, err := newHello(frame.Send, channel, options)
	if err != nil {
		return nil, err
	}
	l, err := d.connect(ctx, hello)
	if err != nil {
		return nil, err
	}
	s := &Sender{
		dialer: d, hello: hello, anonymous: options.Name == "", onAck: options.OnAck, resumed: l.welcome.Mark.Seq,
		unwritten: newSignal(), stopped: make(chan struct{}), window: newWindow(l.welcome.Mark.Seq),
	}
	s.hello.Again = true
	s.progress.L = &s.mutex
	ctx, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	go s.run(ctx, l)
	return s, nil
}

// Resumed returns how many messages the app had already processed from
// Senders of this name. The first message sent has the next sequence.
func (s *Sender) Resumed() uint64 { return s.resumed }

// Send queues a copy of a message. It waits only while 4 MiB are unacked.
// The message is safe once Flush returns, or OnAck reports it.
func (s *Sender) Send(ctx context.Context, messageType uint32, payload []byte) error {
	if len(payload) > transport.MaxMessageBytes {
		return transport.ErrTooLarge
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.window.bytes >= windowBytes {
		if err := s.await(ctx, func() bool { return s.window.bytes < windowBytes }); err != nil {
			return err
		}
	}
	if s.leaving || s.err != nil {
		return cmp.Or(s.err, ErrClosed)
	}
	if s.window.add(messageType, payload) {
		s.unwritten.raise()
	}
	return nil
}

// Flush waits until every message sent so far is stable.
func (s *Sender) Flush(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := s.window.last
	return s.await(ctx, func() bool { return s.window.acked >= last })
}

// Close flushes, for as long as ctx allows, and disconnects. After an error,
// the unacked messages may or may not have taken effect.
func (s *Sender) Close(ctx context.Context) error {
	s.mutex.Lock()
	s.leaving = true
	err := s.await(ctx, func() bool { return s.window.acked == s.window.last })
	if err != nil {
		err = fmt.Errorf("%d messages are unacked: %w", s.window.last-s.window.acked, err)
	} else if s.anonymous {
		// At worst the app keeps a mark that nobody needs, so this is brief, and cannot fail.
		brief, cancel := context.WithTimeout(ctx, frame.Silence)
		s.unwritten.raise()
		_ = s.await(brief, func() bool { return s.err != nil })
		cancel()
	}
	s.mutex.Unlock()
	s.stop(ErrClosed)
	<-s.stopped
	return err
}

// await waits, with the mutex held, until done reports true.
func (s *Sender) await(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.progress.Broadcast()
	})()
	for !done() {
		if err := cmp.Or(s.err, context.Cause(ctx)); err != nil {
			return err
		}
		s.progress.Wait()
	}
	return nil
}

func (s *Sender) run(ctx context.Context, l *link) {
	defer close(s.stopped)
	var err error
	for err == nil {
		err = s.use(ctx, l)
		if s.finished() || ctx.Err() != nil {
			err = ErrClosed
		} else if !frame.IsFinal(err) {
			l, err = s.dialer.connect(ctx, s.hello)
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = cmp.Or(context.Cause(ctx), err)
	s.progress.Broadcast()
}

func (s *Sender) finished() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.leaving && s.window.acked == s.window.last
}

// use sends over a link until it fails.
func (s *Sender) use(ctx context.Context, l *link) error {
	if err := s.rewind(l.welcome.Mark.Seq); err != nil {
		l.Close()
		return err
	}
	defer l.startWriting(ctx, s.unwritten, s.takeUnwritten)()
	for {
		b, err := l.next()
		if err != nil {
			return err
		}
		ack, err := frame.ParseAck(b)
		if err == nil {
			err = s.acknowledge(ack.Seq)
		}
		if err != nil {
			return err
		}
	}
}

// rewind prepares to send again all that follows the app's mark.
func (s *Sender) rewind(mark uint64) error {
	s.mutex.Lock()
	acked := s.window.acked
	s.window.rewind()
	s.mutex.Unlock()
	if mark < acked {
		s.dialer.log.Error("the app has lost messages that it had acked", "channel", s.hello.Channel, "from", mark+1, "to", acked)
	}
	return s.acknowledge(mark)
}

func (s *Sender) acknowledge(seq uint64) error {
	s.mutex.Lock()
	if seq > s.window.offered {
		s.mutex.Unlock()
		return &frame.Refusal{Final: true, Reason: fmt.Sprintf("another sender is using the name %q", s.hello.Name)}
	}
	news := seq > s.window.acked
	s.mutex.Unlock()
	if !news {
		return nil
	}
	if s.onAck != nil {
		s.onAck(seq) // first, so that it has run by the time that Flush returns
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.window.acknowledge(seq)
	s.progress.Broadcast()
	return nil
}

func (s *Sender) takeUnwritten(frames []byte) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.anonymous && s.leaving && s.window.acked == s.window.last && !s.saidGoodbye {
		s.saidGoodbye = true
		return block.Append(frames, frame.KindGoodbye, nil)
	}
	return s.window.takeUnwritten(frames)
}
