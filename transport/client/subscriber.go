package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
)

var errAfterAmongShards = errors.New("each of the app's shards numbers its own messages, so a position to start after is for one shard at a time")

// Subscriber receives one channel of an app: each message once, and those of
// each shard in order. It is for one goroutine at a time.
type Subscriber struct {
	shards   *shards
	arrivals chan arrival
	closing  chan struct{}
	life     context.Context
	end      context.CancelCauseFunc

	current arrival
	unacked []*feed // those from which Next has returned something since Ack
	owed    []*feed // those whose acks have yet to be written

	mutex sync.Mutex
	feeds []*feed // by shard
}

// arrival is a batch, on loan from the goroutine that read it.
type arrival struct {
	feed     *feed
	batch    frame.Batch
	returned pace.Signal
}

// Subscribe connects to the app whose nodes are at addresses, which are
// separated by commas. It waits until there is a primary, or ctx ends. The
// first message is the oldest that no Subscriber of its group has acked.
func Subscribe(ctx context.Context, addresses string, channel Channel, options Options) (*Subscriber, error) {
	return subscribe(ctx, frame.Subscribe, addresses, channel, options)
}

// Watch is like [Subscribe], for a reader that only observes. A channel may have any number of
// watchers, and the app ignores their acks. A watcher that falls behind the channel's subscribers
// misses the messages that they have acked, and logs the gap. A dead letter that has been retried,
// discarded or acked is left out, and does not count as a gap.
func Watch(ctx context.Context, addresses string, channel Channel, options Options) (*Subscriber, error) {
	return subscribe(ctx, frame.Watch, addresses, channel, options)
}

func subscribe(ctx context.Context, mode frame.Mode, addresses string, channel Channel, options Options) (_ *Subscriber, err error) {
	first := &feed{received: options.After, returned: options.After, acked: options.After}
	s := &Subscriber{arrivals: make(chan arrival), closing: make(chan struct{}), feeds: []*feed{first}, current: arrival{feed: first}}
	if s.shards, err = newShards(mode, addresses, channel, options); err != nil {
		return nil, err
	}
	s.shards.personalise = func(index int, hello *frame.Hello) {
		if index < len(s.feeds) {
			hello.After = s.feeds[index].received
		}
	}
	links, err := s.shards.open(ctx, subscription{s})
	if err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		defer close(s.arrivals)
		s.end(s.shards.run(s.life, subscription{s}, links))
	}()
	return s, nil
}

// Next waits for the next message. Its payload is valid until the next call.
func (s *Subscriber) Next(ctx context.Context) (transport.Message, error) {
	for s.current.batch.Empty() {
		if err := s.refill(ctx); err != nil {
			return transport.Message{}, err
		}
	}
	m, from := s.current.batch.Pop(), s.current.feed
	from.returned = m.Position
	if !from.unacked {
		from.unacked, s.unacked = true, append(s.unacked, from)
	}
	return m, nil
}

func (s *Subscriber) refill(ctx context.Context) error {
	if spent, from := &s.current, s.current.feed; spent.returned != nil {
		if spent.batch.IsSparse() {
			from.returned = spent.batch.End()
			if !from.unacked {
				s.ack(from) // what was filtered out needs no Ack
			}
		}
		spent.returned.Notify()
		spent.returned = nil
	}
	s.writeAcks()
	if err := cmp.Or(context.Cause(s.life), context.Cause(ctx)); err != nil {
		return err
	}
	select {
	case next, open := <-s.arrivals:
		if open {
			s.current = next
		}
	case <-ctx.Done():
	}
	return nil
}

// Buffered reports whether Next can return a message without waiting. When it cannot, it is a good time
// to flush any output and call Ack.
func (s *Subscriber) Buffered() bool { return !s.current.batch.Empty() }

// Position returns the position of the last message that Next returned.
func (s *Subscriber) Position() transport.Position { return s.current.feed.returned }

// Cluster returns the id of the cluster that sent the last message that Next returned. Each shard is a
// cluster of its own, and positions from different clusters cannot be compared.
func (s *Subscriber) Cluster() string { return s.current.feed.greeting().Cluster }

// Head returns the position of the newest message on the shard that [Subscriber.Cluster] names, as of
// when the Subscriber last connected to it.
func (s *Subscriber) Head() transport.Position { return s.current.feed.greeting().Watermark }

// Ack lets the app discard every message that Next has returned. The app keeps unacked messages for the
// next Subscriber. The ack is sent when Next has to wait, or on Close, so calling Ack after each
// message costs little.
func (s *Subscriber) Ack() {
	for _, from := range s.unacked {
		s.ack(from)
	}
	s.unacked = s.unacked[:0]
}

func (s *Subscriber) ack(from *feed) {
	from.ack = from.returned
	from.unacked = false
	if !from.owed {
		from.owed, s.owed = true, append(s.owed, from)
	}
}

func (s *Subscriber) writeAcks() {
	for _, to := range s.owed {
		to.owed = false
		to.writeAck(to.ack)
	}
	s.owed = s.owed[:0]
}

// Close sends the last ack and disconnects. An ack is not itself confirmed, so
// the next Subscriber may see some acked messages again: see Options.After.
func (s *Subscriber) Close() error {
	if s.isClosing() {
		return nil
	}
	s.writeAcks()
	s.current.batch = frame.Batch{}
	close(s.closing)
	// Closing with data unread would reset a connection, and could lose its ack.
	timeout := frame.Silence
	s.mutex.Lock()
	for _, f := range s.feeds {
		if !f.closeWrite() && len(s.feeds) == 1 {
			timeout = 0
		}
	}
	s.mutex.Unlock()
	defer time.AfterFunc(timeout, func() { s.end(ErrClosed) }).Stop()
	for range s.arrivals { // they end when the shards hang up
	}
	return nil
}

func (s *Subscriber) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}
