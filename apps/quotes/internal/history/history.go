// Package history keeps bars in a tandemq stream, in the order of market time, and replays them.
//
// Each message is the format's version (1 byte), and a Bar as the model encodes it.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/transport/stream"
)

const version = 1

var envelope = stream.NewEnvelope("application/vnd.quotes.bar")

// Stream is one history.
type Stream struct {
	Client *stream.Client
	Queue  string
}

// position is a bar's place in the order.
type position struct {
	knownAt int64
	symbol  string
}

func positionOf(bar *market.Bar) position {
	return position{market.KnownAt(bar.Time, bar.Daily).UnixNano(), bar.Symbol.String()}
}

// Record appends the bars that come after the stream's last, so it is safe to repeat. It is given them in order.
func (s Stream) Record(ctx context.Context, each func(func(*market.Bar) error) error) (stored, older uint64, err error) {
	producer, err := s.Client.Producer(ctx, s.Queue, "quotes record")
	if err != nil {
		return 0, 0, err
	}
	var last position
	nanos, symbol, hasAny := strings.Cut(producer.Bookmark(), " ")
	if last.symbol = symbol; hasAny {
		if last.knownAt, err = strconv.ParseInt(nanos, 10, 64); err != nil {
			return 0, 0, fmt.Errorf("queue %s has a bookmark of another program's", s.Queue)
		}
	}
	var batch stream.Batch
	before, body := producer.Sent(), []byte{version}
	flush := func() error {
		defer batch.Reset()
		batch.Bookmark = fmt.Sprint(last.knownAt, " ", last.symbol)
		return producer.Append(ctx, &batch)
	}
	err = each(func(bar *market.Bar) error {
		next := positionOf(bar)
		if hasAny && cmp.Or(cmp.Compare(next.knownAt, last.knownAt), cmp.Compare(next.symbol, last.symbol)) <= 0 {
			older++
			return nil
		}
		last, body = next, bar.AppendTo(body[:1])
		if err := batch.Add(envelope, body); err != nil || !batch.Full() {
			return err
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return producer.Sent() - before, older, err
}

func (s Stream) decode(record *stream.Record, bar *market.Bar) error {
	if len(record.Body) == 0 || record.Body[0] != version || bar.Decode(record.Body[1:]) != nil {
		return fmt.Errorf("queue %s: message %d is not a bar in version %d, as \"quotes record\" stores them", s.Queue, record.Sequence, version)
	}
	return nil
}

// Span is some of a stream's bars.
type Span struct {
	Stream
	id         string
	first, end uint64
}

// Between returns those that became known from one time through another.
func (s Stream) Between(ctx context.Context, from, through time.Time) (span Span, err error) {
	q, err := s.Client.Queue(ctx, s.Queue)
	if err != nil {
		return span, err
	}
	span = Span{s, q.ID, q.First, q.Next}
	if span.first, err = span.search(ctx, func(t time.Time) bool { return !t.Before(from) }); err == nil {
		span.end, err = span.search(ctx, func(t time.Time) bool { return t.After(through) })
	}
	return span, err
}

// search returns the sequence of the first bar whose time is late enough.
func (s Span) search(ctx context.Context, isLate func(time.Time) bool) (uint64, error) {
	for s.first < s.end {
		middle := s
		middle.first = s.first + (s.end-s.first)/2
		middle.end = middle.first + 1
		err := middle.Each(ctx, func(bar *market.Bar) error {
			if isLate(market.KnownAt(bar.Time, bar.Daily)) {
				s.end = middle.first
			} else {
				s.first = middle.end
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return s.first, nil
}

// Len returns how many bars it has.
func (s Span) Len() uint64 { return s.end - s.first }

// Each visits them. It fails rather than go back in time, since what came before would have been the future.
func (s Span) Each(ctx context.Context, visit func(*market.Bar) error) error {
	reader := s.Client.Read(s.Queue, stream.Range{From: s.first, ID: s.id})
	defer reader.Close()
	var bar market.Bar
	var last time.Time
	for range s.Len() {
		record, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("queue %s has lost messages", s.Queue)
		} else if err != nil {
			return err
		} else if err := s.decode(&record, &bar); err != nil {
			return err
		}
		knownAt := market.KnownAt(bar.Time, bar.Daily)
		if knownAt.Before(last) {
			return fmt.Errorf("queue %s: message %d is earlier than the one before it", s.Queue, record.Sequence)
		} else if err := visit(&bar); err != nil {
			return err
		}
		last = knownAt
	}
	return nil
}
