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

// Producer appends to a queue, from one goroutine at a time.
//
// The server takes a batch only if it follows the last in the producer's name exactly,
// and keeps a random mark of it. So of a batch that is sent again, a late copy of it
// and a rival's, one is stored, and the mark says which.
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

// Producer returns one that goes on from the last of its name, which has up to 200 bytes.
// With no name it is new, and the server is not asked. The queue is made by the first batch.
func (c *Client) Producer(ctx context.Context, queue, name string) (*Producer, error) {
	if name == "" {
		return &Producer{client: c, queue: queue, name: rand.Text()}, nil
	}
	p := &Producer{client: c, queue: queue, name: name}
	var err error
	if p.progress, err = p.ask(ctx); err != nil && !errors.Is(err, ErrNoQueue) {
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

// Bookmark returns that of the last batch which was stored in the producer's name.
func (p *Producer) Bookmark() string {
	_, bookmark, _ := strings.Cut(p.progress.Bookmark, ":")
	return bookmark
}

// Append returns once all of a batch is stored, and stable.
//
// If it gives up, or ctx ends, all of the batch may be stored or none. In the first case
// the next Append fails with ErrOutOfTurn, as it does once a rival has used the
// name. After that, or ErrDeleted, only a new Producer can go on.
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
