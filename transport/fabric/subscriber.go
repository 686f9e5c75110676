package fabric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

const maxWatermarks = 1 << 16

// ErrUnreadable is the error for a record that holds no message of the channel.
var ErrUnreadable = errors.New("a record cannot be read")

// Subscriber receives messages from a topic, as a client.Subscriber does from an app. Across outages it
// returns each message once, and the messages of each key in order. There are two exceptions: plain
// JSON from a queue may be repeated, and any message from NSQ may be repeated or reordered. A
// Subscriber is for one goroutine at a time.
type Subscriber struct {
	sorter     sorter
	name       string
	outage     outage
	watermarks Marks                // of every source but the current one, which is in watermark
	proofKeys  map[string]proofKeys // by lane, so that reading does not allocate
	source     string
	watermark  transport.Position
	unproved   *Record // the log's record at watermark, until watermarks has its proof
	reader     Reader  // nil between connections
	records    []Record
	next       arrival // if ready
	ready      bool
	owing      bool // Next has returned something since Ack
	closed     bool

	// Of a queue's records, from this reader: taken >= acked >= told.
	taken, acked, told int
}

// Subscribe returns a subscriber to the topic. It waits until the broker answers, or ctx ends. It fails
// at once with ErrDenied or ErrUncertain.
func (c *Channel) Subscribe(ctx context.Context, options Options) (*Subscriber, error) {
	s := &Subscriber{
		sorter: sorter{channel: c}, name: cmp.Or(options.Name, nameOf(c.name.Model, c.name.Name)),
		outage: outage{log: c.logTo(options.Logger), what: "consume"}, watermarks: Marks{}, proofKeys: map[string]proofKeys{},
	}
	maps.Copy(s.watermarks, options.After)
	if err := checkName(s.name); err != nil {
		return nil, err
	} else if err := s.connect(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Subscriber) connect(ctx context.Context) error {
	s.turnTo(s.source)
	reader, err := open(ctx, &s.outage, func(ctx context.Context) (Reader, error) {
		return s.sorter.channel.topic.NewReader(ctx, Reading{
			Consumer: s.name,
			Logger:   s.outage.log,
			Resume:   resumeFrom(s.watermarks),

			bookmarks: s.watermarks,
			choices:   s.sorter.channel.topic.choices(),
		})
	})
	if err == nil {
		s.reader = reader
		s.taken = 0
		s.acked = 0
		s.told = 0
	}
	return err
}

// Next waits for the next message. Its payload is valid until the next call.
// After an error that wraps ErrUnreadable, it goes on with the record that follows.
// ErrDenied and ErrUncertain last until an operator has acted.
func (s *Subscriber) Next(ctx context.Context) (transport.Message, error) {
	for !s.Buffered() {
		if err := s.refill(ctx); err != nil {
			return transport.Message{}, err
		}
	}
	s.ready, s.owing = false, true
	s.take(&s.next)
	if cause := transport.WhyUnreadable(s.next.message); cause != nil {
		return s.next.message, fmt.Errorf("%w, at %v of %v: %w", ErrUnreadable, s.next.message.Position, s.sorter.channel.topic, cause)
	}
	return s.next.message, nil
}

// Buffered reports whether Next can return a message without waiting. When it cannot, it is a good time
// to flush any output and call Ack.
func (s *Subscriber) Buffered() bool {
	for !s.ready && len(s.records) > 0 {
		s.next = s.sorter.sort(&s.records[0])
		if s.next.source != s.source {
			s.turnTo(s.next.source)
		}
		if a := &s.next; a.filler || a.source != "" && !a.message.Position.After(s.watermark) {
			s.take(a)
			if !s.owing {
				s.Ack() // or a run of repeats could fill a queue's window
			}
		} else {
			s.ready = true
		}
	}
	return s.ready
}

func (s *Subscriber) take(a *arrival) {
	if s.records[0].Lane == "" {
		s.taken++
	} else if !s.watermark.After(a.message.Position) {
		s.unproved = &s.records[0]
	}
	s.records = s.records[1:]
	if a.source == "" || !a.message.Position.After(s.watermark) {
		return
	}
	if err := a.gap(s.watermark); err != nil {
		s.outage.log.Error("messages are missing", "error", err)
	}
	s.watermark = a.message.Position
}

// turnTo brings watermarks up to date. Past the limit, a new source's repeats are not dropped.
func (s *Subscriber) turnTo(source string) {
	s.keepProof()
	if _, known := s.watermarks[s.source]; known || s.watermark.Seq != 0 && len(s.watermarks) < maxWatermarks {
		s.watermarks[s.source] = s.watermark
	}
	s.source, s.watermark = source, s.watermarks[source]
}

// keepProof must be called before the reader reuses its records.
func (s *Subscriber) keepProof() {
	if s.unproved == nil {
		return
	}
	keys, known := s.proofKeys[s.source]
	if !known {
		keys = proofKeysOf(s.source)
		s.proofKeys[s.source] = keys
	}
	s.watermarks.setProof(keys, proofOf(s.unproved))
	s.unproved = nil
}

func (s *Subscriber) refill(ctx context.Context) (err error) {
	s.keepProof()
	switch {
	case s.closed:
		return client.ErrClosed
	case s.reader == nil:
		return s.connect(ctx)
	}
	err = s.sendAck()
	if err == nil {
		s.records, err = s.reader.Read(ctx)
	}
	if err == nil || ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return err
	}
	s.reader.Close()
	s.reader, s.records = nil, nil
	if needsOperator(err) {
		return err
	}
	return s.outage.pause(ctx, err)
}

// Marks returns the positions of the last messages that Next has returned. Pass them as Options.After
// to resume from there.
func (s *Subscriber) Marks() Marks {
	s.turnTo(s.source)
	return maps.Clone(s.watermarks)
}

// Ack lets a queue discard every message that Next has returned. The ack leaves
// when Next has to wait, or on Close. A log takes no acks: see Options.After.
func (s *Subscriber) Ack() { s.acked, s.owing = s.taken, false }

func (s *Subscriber) sendAck() error {
	count := s.acked - s.told
	s.told = s.acked
	if count == 0 {
		return nil
	}
	return s.reader.Ack(count)
}

// Close sends the last ack and disconnects.
func (s *Subscriber) Close() error {
	s.keepProof()
	reader := s.reader
	s.closed = true
	s.records = nil
	s.ready = false
	if reader == nil {
		return nil
	}
	defer reader.Close()
	err := s.sendAck()
	s.reader = nil
	return err
}
