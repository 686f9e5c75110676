package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Producer appends to a queue. It is for one goroutine at a time.
//
// The server accepts a batch only if it directly follows the last batch stored under the producer's
// name, and it keeps a random tag from the batch that it accepted. So when a batch races with its own
// retry, or with a batch from another producer of the same name, only one is stored, and the tag tells
// the producer whose batch that was.
type Producer struct {
	client      *Client
	queue, name string
	progress    progress
}

// progress is what a queue knows of a producer.
type progress struct {
	ID       string // the queue's
	Sequence uint64
	Bookmark string // MARK:BOOKMARK
}

// Producer returns a producer for a queue. A producer with a name, of up to 200 bytes, carries on from
// where the previous producer of that name stopped. With an empty name, the producer is new, and the
// server is not contacted. The first batch creates the queue if it is missing.
func (c *Client) Producer(ctx context.Context, queue, name string) (*Producer, error) {
	if name == "" {
		return &Producer{client: c, queue: queue, name: rand.Text()}, nil
	}
	p := &Producer{client: c, queue: queue, name: name}
	var err error
	p.progress, err = p.ask(ctx)
	if err != nil && !errors.Is(err, ErrNoQueue) {
		return nil, fmt.Errorf("queue %s: %w", queue, err)
	}
	return p, nil
}

func (p *Producer) ask(ctx context.Context) (found progress, err error) {
	err = p.client.call(ctx, request{method: http.MethodGet, path: pathOf(p.queue, "producers", p.name)}, &found)
	return found, err
}

// Sent returns how many records have been stored in the producer's name.
func (p *Producer) Sent() uint64 { return p.progress.Sequence }

// Bookmark returns the bookmark of the last batch that was stored under the producer's name.
func (p *Producer) Bookmark() string {
	_, bookmark, _ := strings.Cut(p.progress.Bookmark, ":")
	return bookmark
}

// Append stores a batch, and returns once a failover can no longer lose it.
//
// If Append gives up, or ctx ends, either the whole batch was stored or none of it was. If it was
// stored, the next Append fails with ErrOutOfTurn, as it also does once another producer has used the
// name. After ErrOutOfTurn or ErrDeleted, make a new Producer.
func (p *Producer) Append(ctx context.Context, batch *Batch) error {
	if batch.count == 0 {
		return nil
	}
	after := progress{Sequence: p.Sent() + uint64(batch.count), Bookmark: rand.Text() + ":" + batch.Bookmark}
	query := url.Values{"producer": {p.name}, "sequence": {strconv.FormatUint(p.Sent()+1, 10)}, "bookmark": {after.Bookmark}}
	if p.progress.ID != "" {
		query.Set("id", p.progress.ID)
	}
	if batch.SkipChildren {
		query.Set("children", "false")
	}
	var reply struct{ ID string }
	err := p.client.call(ctx, request{http.MethodPost, pathOf(p.queue), query, batch.frames}, &reply)
	if errors.Is(err, ErrOutOfTurn) {
		if found, failure := p.ask(ctx); failure != nil {
			err = failure
		} else if found.Bookmark == after.Bookmark {
			reply.ID, err = found.ID, nil
		}
	}
	if err != nil {
		return fmt.Errorf("queue %s: %w", p.queue, err)
	}
	after.ID = reply.ID
	p.progress = after
	return nil
}
