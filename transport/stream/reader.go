package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/internal/framing"
	"github.com/tandem-platform/tandem/internal/pace"
)

// Range selects the records of a queue to read. The zero value selects all the records that the queue
// has now.
type Range struct {
	From  uint64    // the sequence number at which to start
	Since time.Time // the time at which to start, if From is zero
	// Follow makes the reader wait for new records at the end of the queue, and wait for a queue that does not exist yet.
	Follow bool
	// ID, unless it is empty, is the Queue.ID to which From belongs. Any other queue gives ErrDeleted.
	ID string
}

// Record is a record that a [Reader] has read from a queue.
type Record struct {
	Sequence uint64
	Time     time.Time // when it was stored
	Envelope Envelope
	Body     []byte
}

// Gap is the error for records that retention or a purge removed before they were read, or that were lost to damage.
type Gap struct{ First, Last uint64 }

func (g *Gap) Error() string {
	return fmt.Sprintf("records %d to %d are no longer kept", g.First, g.Last)
}

// Reader reads a queue, from one goroutine at a time. It holds up to about 4 MiB.
type Reader struct {
	queue    string
	rest     Range
	created  time.Time
	attempts attempts

	feed     *feed // nil between connections
	buffer   []byte
	unread   []byte // the end of buffer
	time     time.Time
	envelope Envelope
	placed   bool // this connection has said where it is

	// What Buffered has found.
	ready   bool
	body    []byte
	gap     *Gap
	trouble error
}

// Read returns a reader, which connects at its first Next. The caller must close it.
func (c *Client) Read(queue string, from Range) *Reader {
	return &Reader{queue: queue, rest: from, attempts: c.newAttempts()}
}

// Rest returns the range that Next has yet to return, from which another reader can resume.
func (r *Reader) Rest() Range { return r.rest }

// Created returns when the queue was made, once Next has returned a record or a gap.
func (r *Reader) Created() time.Time { return r.created }

// Next waits for the next record. The record's body stays valid for as long as [Reader.Buffered]
// reports true before each further call.
//
// At the end of a range without Follow, Next returns io.EOF. The reader can still be used after io.EOF,
// after a [*Gap], and after ctx has ended.
func (r *Reader) Next(ctx context.Context) (Record, error) {
	for !r.Buffered() {
		if err := r.refill(ctx); errors.Is(err, io.EOF) {
			return Record{}, io.EOF
		} else if err != nil {
			return Record{}, fmt.Errorf("queue %s: %w", r.queue, err)
		}
	}
	r.ready = false
	if r.gap != nil {
		gap := r.gap
		r.gap, r.rest.From = nil, gap.Last+1
		return Record{}, gap
	}
	r.rest.From++
	return Record{r.rest.From - 1, r.time, r.envelope, r.body}, nil
}

// Buffered reports whether Next can return a record or a gap without waiting. When it cannot, it is a
// good time to flush any output.
func (r *Reader) Buffered() bool {
	for !r.ready && r.trouble == nil {
		kind, content, rest, err := framing.Cut(r.unread)
		r.unread = rest
		switch {
		case kind == framing.Record && r.placed:
			r.ready, r.body = true, content
		case err == nil:
			r.trouble = r.obey(kind, content)
		case errors.Is(err, framing.ErrShort):
			return false
		default:
			r.trouble = err
		}
	}
	return r.ready
}

func (r *Reader) obey(kind framing.Kind, content []byte) error {
	switch kind {
	case framing.Record:
		return errors.New("a record has no place")
	case framing.Envelope:
		if !bytes.Equal(content, r.envelope) {
			r.envelope = bytes.Clone(content)
		}
	case framing.Place, framing.Gap:
		first, second := framing.Pair(content)
		switch {
		case first != r.rest.From || kind == framing.Gap && second < first:
			return fmt.Errorf("it has sent %d in the place of %d", first, r.rest.From)
		case kind == framing.Gap:
			r.ready, r.gap = true, &Gap{first, second}
		default:
			r.placed, r.time = true, time.Unix(0, int64(second)).UTC()
		}
	}
	if kind != framing.Version {
		r.attempts.failures = 0
		r.attempts.backoff.Reset()
	}
	return nil
}

func (r *Reader) refill(ctx context.Context) (err error) {
	switch {
	case r.trouble != nil:
		err = fmt.Errorf("the server's answer is malformed: %w", r.trouble)
		r.Close()
		return err
	case r.feed == nil:
		err = r.connect(ctx)
		if errors.Is(err, ErrNoQueue) && r.rest.Follow {
			return pace.Sleep(ctx, minRetryDelay) // the server has waited already
		}
	default:
		r.buffer, err = r.feed.take(ctx, append(r.buffer[:0], r.unread...))
		r.unread = r.buffer
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		} else if errors.Is(err, io.EOF) && !r.rest.Follow && len(r.unread) == 0 {
			r.Close()
			return io.EOF
		}
	}
	if err == nil {
		return nil
	}
	r.Close()
	return r.attempts.pause(ctx, err)
}

func (r *Reader) connect(ctx context.Context) error {
	query := url.Values{"format": {"binary"}}
	if r.rest.From != 0 {
		query.Set("from", strconv.FormatUint(r.rest.From, 10))
	} else if !r.rest.Since.IsZero() {
		query.Set("since", r.rest.Since.UTC().Format(time.RFC3339Nano))
	}
	if r.rest.Follow {
		query["follow"], query["wait"] = []string{"true"}, []string{(minTimeout / 2).String()}
	}
	if r.rest.ID != "" {
		query.Set("id", r.rest.ID)
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	response, err := r.attempts.open(life, request{method: http.MethodGet, path: pathOf(r.queue), query: query}) //nolint:bodyclose // the feed closes it
	if err != nil {
		end()
		return err
	}
	r.feed = newFeed(life, response.Body, end)
	from, fromErr := strconv.ParseUint(response.Header.Get("Queue-From"), 10, 64)
	created, createdErr := time.Parse(time.RFC3339Nano, response.Header.Get("Queue-Created"))
	if fromErr != nil || createdErr != nil || r.rest.From != 0 && from != r.rest.From {
		r.trouble = errors.New("its headers are not tandemq's")
	} else {
		r.rest.From = from
		r.rest.ID = response.Header.Get("Queue-Id")
		r.created = created
	}
	return nil
}

// Close disconnects.
func (r *Reader) Close() {
	if r.feed != nil {
		r.feed.end()
	}
	*r = Reader{queue: r.queue, rest: r.rest, created: r.created, attempts: r.attempts}
}
