package client

import (
	"context"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
)

// feed is a Subscriber's part of one shard's channel.
type feed struct {
	// The reader's.
	received transport.Position

	// The Subscriber's.
	returned, ack transport.Position
	unacked, owed bool

	mutex   sync.Mutex
	link    *link // nil between connections
	welcome frame.Welcome
	acked   transport.Position // which each new connection is told
	scratch []byte
}

func (f *feed) greeting() frame.Welcome {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.welcome
}

func (f *feed) attach(l *link) {
	f.mutex.Lock()
	f.link = l
	if l != nil {
		f.welcome = l.welcome
	}
	f.mutex.Unlock()
	f.writeAck(transport.Position{})
}

// writeAck leaves any failure for the reader to find.
func (f *feed) writeAck(p transport.Position) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if p.After(f.acked) {
		f.acked = p
	}
	if f.link == nil || f.acked.Seq == 0 || f.link.SetWriteDeadline(time.Now().Add(frame.Silence)) != nil {
		return
	}
	f.scratch = frame.AppendAck(f.scratch[:0], f.acked)
	if _, err := f.link.Write(f.scratch); err != nil {
		f.link.Close()
	}
}

// closeWrite reports whether the shard can now be expected to hang up.
func (f *feed) closeWrite() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.link == nil {
		return false
	}
	tcp, ok := f.link.Conn.(interface{ CloseWrite() error })
	return ok && tcp.CloseWrite() == nil
}

// subscription is the side of a Subscriber that reads from the shards.
type subscription struct{ *Subscriber }

func (s subscription) arrange(links []*link) error {
	// Attaching would ack that position on shard 0, whichever shard it is from.
	if first := s.life == nil; first && len(links) > 1 && s.shards.options.After != (transport.Position{}) {
		return errAfterAmongShards
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for len(s.feeds) < len(links) {
		s.feeds = append(s.feeds, new(feed))
	}
	s.feeds = s.feeds[:len(links)]
	for i, l := range links {
		s.feeds[i].attach(l)
	}
	return nil
}

func (s subscription) use(ctx context.Context, index int, l *link) (err error) {
	f, returned := s.feeds[index], pace.NewSignal()
	f.attach(l)
	defer f.attach(nil)
	defer context.AfterFunc(ctx, func() { l.Close() })()
	if f.received.After(l.welcome.Watermark) {
		s.complain(f.received, f.received, "its_last", l.welcome.Watermark)
	}
	for err == nil {
		err = s.read(ctx, f, l, returned)
	}
	if s.isClosing() {
		return errFinished
	}
	return err
}

func (s subscription) complain(watermark, next transport.Position, what string, p transport.Position) {
	s.shards.options.logger().Error(frame.Discontinuity(watermark, next), "channel", s.shards.hello.Channel, "had", watermark, what, p)
}

// read lends one batch to the Subscriber, less what it has had, and waits to have it back.
func (s subscription) read(ctx context.Context, f *feed, l *link, returned pace.Signal) error {
	b, err := l.next(nil)
	if err != nil {
		return err
	}
	batch, err := frame.ParseBatch(b)
	if err != nil {
		return err
	}
	start, end := batch.Bounds()
	if !end.After(f.received) {
		return nil
	} else if frame.Skips(f.received, start) {
		s.complain(f.received, start, "got", start)
	}
	for !batch.Empty() && !batch.First.After(f.received) {
		batch.Pop()
	}
	select {
	case s.arrivals <- arrival{f, batch, returned}:
		f.received = end
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-returned:
	case <-s.closing:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
