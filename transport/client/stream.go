package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// A stream keeps up to this much unacked; then sending waits.
const windowBytes = 4 << 20

// stream is what a Sender and a Forwarder share: one sequence of messages, of
// which each shard is sent its part. A position is acked once all have passed it.
type stream struct {
	shards  *shards
	stop    context.CancelCauseFunc
	stopped chan struct{}
	hold    hold
	onAck   func(transport.Position) // Options.OnAck takes its place, if that is set
	acking  sync.Mutex               // keeps calls of onAck in order; taken before mutex

	// What the shards had of this name at first: all had its messages up to lowest, and none any after highest.
	lowest, highest transport.Position
	place           shard.Place     // of the first shard, at first
	cluster         string          // likewise
	proof           transport.Proof // likewise

	mutex        sync.Mutex
	progress     sync.Cond // acked or err has changed
	router       router
	windows      []*window
	bytes, limit int  // unacked
	idlers       bool // some window is idle
	acked, last  transport.Position
	begun        bool // a message has been given
	leaving      bool // Close has begun
	forget       bool // the app is to forget the name on Close
	err          error
}

func (s *stream) open(ctx context.Context, addresses string, channel Channel, options Options) (err error) {
	if s.shards, err = newShards(frame.Send, addresses, channel, options); err != nil {
		return err
	}
	s.progress.L, s.stopped = &s.mutex, make(chan struct{})
	s.limit = cmp.Or(s.limit, windowBytes)
	s.forget = options.Name == ""
	s.hold.log = options.logger().With("channel", channel.Name)
	if options.OnAck != nil {
		s.onAck = func(p transport.Position) { options.OnAck(p.Seq) }
	}
	links, err := s.shards.open(ctx, s)
	if err != nil {
		return err
	}
	ctx, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		defer close(s.stopped)
		err := s.shards.run(ctx, s, links)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.err = err
		s.progress.Broadcast()
	}()
	return nil
}

// arrange sorts the unacked messages among the shards.
func (s *stream) arrange(links []*link) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.windows == nil {
		s.learnPast(links)
	}
	var unacked []transport.Message
	for _, w := range s.windows {
		unacked = w.unacked(unacked)
	}
	if s.router, err = s.router.next(links); err != nil {
		return err
	}
	s.windows, s.bytes = nil, 0
	for _, l := range links {
		acked := s.acked
		if !s.begun {
			acked = l.welcome.Watermark
		}
		s.windows = append(s.windows, &window{acked: acked, written: acked, more: pace.NewSignal()})
	}
	slices.SortFunc(unacked, func(a, b transport.Message) int { return compare(a.Position, b.Position) })
	for _, m := range slices.CompactFunc(unacked, func(a, b transport.Message) bool { return a.Position == b.Position }) {
		s.distribute(m)
	}
	return nil
}

func (s *stream) learnPast(links []*link) {
	s.lowest, s.place = links[0].welcome.Watermark, links[0].welcome.Place
	s.cluster = links[0].welcome.Cluster
	s.proof = links[0].welcome.Proof
	for _, l := range links {
		s.lowest = slices.MinFunc([]transport.Position{s.lowest, l.welcome.Watermark}, compare)
		s.highest = slices.MaxFunc([]transport.Position{s.highest, l.welcome.Watermark, l.welcome.Highest}, compare)
	}
	s.acked, s.last = s.lowest, s.lowest
}

func compare(a, b transport.Position) int {
	return cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Seq, b.Seq))
}

func (s *stream) distribute(m transport.Message) {
	from, to := s.router.route(m.Type, m.Payload)
	for _, w := range s.windows[from:to] {
		if m.Position.After(w.acked) {
			s.bytes -= w.bytes()
			w.add(m)
			s.bytes += w.bytes()
		}
	}
}

// awaitRoom is called with the mutex held.
func (s *stream) awaitRoom(ctx context.Context, payload []byte) error {
	if len(payload) > transport.MaxMessageBytes {
		return transport.ErrTooLarge
	} else if s.bytes >= s.limit {
		if err := s.await(ctx, func() bool { return s.bytes < s.limit }); err != nil {
			return err
		}
	}
	if s.leaving || s.err != nil {
		return cmp.Or(s.err, ErrClosed)
	}
	return nil
}

// reach tells every shard, since one that has no message must still move its watermark.
func (s *stream) reach(p transport.Position) {
	s.last = p
	s.begun = true
	if !s.idlers {
		return
	}
	s.idlers = false
	for _, w := range s.windows {
		if w.idle {
			w.idle = false
			w.more.Notify()
		}
	}
}

func (s *stream) flush(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := s.last
	return s.await(ctx, func() bool { return !last.After(s.acked) })
}

func (s *stream) close(ctx context.Context) error {
	s.mutex.Lock()
	s.leaving = true
	err := s.await(ctx, s.finished)
	if err != nil {
		err = fmt.Errorf("%d messages are unacked: %w", s.last.Seq-min(s.acked.Seq, s.last.Seq), err)
	} else if s.forget {
		// At worst the app keeps a watermark that nobody needs, so this is brief, and cannot fail.
		brief, cancel := context.WithTimeout(ctx, frame.Silence)
		for _, w := range s.windows {
			w.more.Notify()
		}
		_ = s.await(brief, func() bool { return s.err != nil })
		cancel()
	}
	s.mutex.Unlock()
	s.stop(ErrClosed)
	<-s.stopped
	return err
}

func (s *stream) finished() bool { return s.leaving && s.acked == s.last }

// await waits, with the mutex held, until done reports true.
func (s *stream) await(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.progress.Broadcast()
	})()
	for !done() {
		if err := cmp.Or(s.err, s.hold.explain(context.Cause(ctx))); err != nil {
			return err
		}
		s.progress.Wait()
	}
	return nil
}

func (s *stream) use(ctx context.Context, index int, l *link) error {
	w := s.windows[index]
	err := s.rewind(w, l)
	if err == nil {
		defer l.startWriting(ctx, w.more, s.taker(w))()
	}
	for err == nil {
		err = s.readAck(w, l)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.finished() {
		return errFinished
	}
	return err
}

// rewind prepares to send again all that follows the shard's watermark.
func (s *stream) rewind(w *window, l *link) error {
	welcome := l.welcome
	if s.shards.options.OneShard && welcome.Place != s.place {
		return fmt.Errorf("%w, and this is now %v", ErrResharded, welcome.Place)
	}
	s.mutex.Lock()
	acked := w.acked
	w.rewind()
	w.congestion = congestion{best: l.greetingTook} // a welcome waits for a record to be stable, but not behind messages
	s.mutex.Unlock()
	if acked.After(welcome.Watermark) && acked.After(s.highest) || s.lowest.After(welcome.Watermark) {
		s.shards.options.logger().Error("the app has lost messages that it had acked", "channel", s.shards.hello.Channel, "from", welcome.Watermark.Seq+1, "to", acked.Seq)
	}
	return s.acknowledge(w, welcome.Watermark)
}

func (s *stream) readAck(w *window, l *link) error {
	b, err := l.next(&s.hold)
	if err != nil {
		return err
	}
	ack, err := frame.ParseAck(b)
	if err != nil {
		return err
	}
	return s.acknowledge(w, ack)
}

func (s *stream) acknowledge(w *window, p transport.Position) error {
	s.mutex.Lock()
	foreign := p.After(s.last) && p.After(s.highest)
	if !foreign && p.After(w.acked) {
		s.bytes -= w.bytes()
		w.acknowledge(p)
		s.bytes += w.bytes()
	}
	s.mutex.Unlock()
	if foreign {
		return &frame.Refusal{Final: true, Reason: fmt.Sprintf("another sender is using the name %q", s.shards.hello.Name)}
	}
	s.announce()
	return nil
}

// announce moves acked up to the slowest shard.
func (s *stream) announce() {
	s.acking.Lock()
	defer s.acking.Unlock()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.progress.Broadcast()
	slowest := s.last
	for _, w := range s.windows {
		if slowest.After(w.acked) {
			slowest = w.acked
		}
	}
	if !slowest.After(s.acked) {
		return
	}
	if s.onAck != nil {
		s.mutex.Unlock()
		s.onAck(slowest) // first, so that it has run by the time that Flush returns
		s.mutex.Lock()
	}
	s.acked = slowest
}

// taker returns what gives a connection its frames.
func (s *stream) taker(w *window) func(frames []byte) []byte {
	saidGoodbye := false
	return func(frames []byte) []byte {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		switch {
		case s.finished() && s.forget && !saidGoodbye:
			saidGoodbye = true
			return block.Append(frames, frame.KindGoodbye, nil)
		case s.begun:
			frames = w.takeUnwritten(frames, s.last)
		default:
			w.idle = true
		}
		s.idlers = s.idlers || w.idle
		return frames
	}
}
