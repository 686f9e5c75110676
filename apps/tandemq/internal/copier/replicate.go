package copier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	// So many queues are followed at once, each for a turn. The rest are visited when a listing shows that they have more.
	maxFollowed = 64
	maxVisited  = 16
	turnTime    = time.Minute
	listEvery   = time.Second
)

// CopyOnce copies what a server has now. One queue's failure does not stop the others.
func (j *Job) CopyOnce(ctx context.Context, from *stream.Client) error {
	queues, err := from.Queues(ctx)
	failures := make([]error, len(queues))
	var copies errgroup.Group
	copies.SetLimit(maxVisited)
	for i, q := range queues {
		if j.wants(q.Name) {
			copies.Go(func() error {
				_, failures[i] = j.copy(ctx, from, q, false)
				return nil
			})
		}
	}
	return errors.Join(append(failures, err, copies.Wait())...)
}

// progress is how one queue's copying stands. While it is running, only that copy uses the rest.
type progress struct {
	running atomic.Bool
	next    uint64
	failure string // the last that was logged
}

// Replicate copies until ctx ends, or the source refuses to list its queues.
func (j *Job) Replicate(ctx context.Context, from *stream.Client) error {
	var followed, visited errgroup.Group
	followed.SetLimit(maxFollowed)
	visited.SetLimit(maxVisited)
	ctx, cancel := context.WithCancel(ctx)
	for known := map[string]*progress{}; ; {
		queues, err := from.Queues(ctx)
		if err != nil {
			cancel()
			return cmp.Or(err, followed.Wait(), visited.Wait())
		}
		listed := make(map[string]*progress, len(queues))
		for _, q := range queues {
			p := cmp.Or(known[q.ID], &progress{next: 1})
			if listed[q.ID] = p; j.wants(q.Name) && !p.running.Load() && q.Next > p.next {
				if p.running.Store(true); !followed.TryGo(j.turn(ctx, from, q, p, true)) {
					visited.Go(j.turn(ctx, from, q, p, false))
				}
			}
		}
		known = listed
		_ = pace.Sleep(ctx, listEvery) // the next listing finds that ctx has ended
	}
}

func (j *Job) turn(ctx context.Context, from *stream.Client, q stream.Queue, p *progress, follow bool) func() error {
	return func() error {
		defer p.running.Store(false)
		if next, err := j.copy(ctx, from, q, follow); err == nil {
			p.next, p.failure = next, ""
		} else if ctx.Err() == nil && err.Error() != p.failure {
			p.failure = err.Error()
			j.Log.Warn("cannot copy a queue, and will keep trying", "error", err)
		}
		return nil
	}
}

// copy takes one turn, and returns the source's sequence that it has got to.
func (j *Job) copy(ctx context.Context, from *stream.Client, q stream.Queue, follow bool) (next uint64, err error) {
	if err := j.checkForLoop(ctx, from, q); err != nil {
		return 0, err
	}
	r, err := j.open(ctx, q.Name, q.ID)
	if err != nil {
		return 0, err
	}
	reader := from.Read(q.Name, stream.Range{From: r.next, Follow: follow, ID: q.ID})
	defer reader.Close()
	turn := ctx
	if follow {
		var end context.CancelFunc
		turn, end = context.WithTimeout(ctx, turnTime)
		defer end()
	}
	for {
		if !reader.Buffered() {
			if err := r.flush(ctx); err != nil {
				return 0, err
			}
		}
		record, err := reader.Next(turn)
		switch gap, isGap := errors.AsType[*stream.Gap](err); {
		case err == nil:
			err = r.add(ctx, record.Sequence, record.Envelope, record.Body)
		case isGap:
			r.skipTo(gap.Last + 1)
			continue
		case errors.Is(err, io.EOF), turn.Err() != nil:
			return reader.Rest().From, ctx.Err()
		}
		if err != nil {
			return 0, err
		}
	}
}

// checkForLoop refuses to copy a queue into itself, or into the one that it is a copy of.
func (j *Job) checkForLoop(ctx context.Context, from *stream.Client, q stream.Queue) error {
	target, err := j.To.Queue(ctx, j.Prefix+q.Name)
	if errors.Is(err, stream.ErrNoQueue) {
		return nil
	} else if err != nil {
		return err
	}
	back, err := from.Producer(ctx, q.Name, producerFor(target.ID))
	if err == nil && (target.ID == q.ID || back.Sent() > 0) {
		return fmt.Errorf("queue %s would get its own messages back; give the copies a --prefix", target.Name)
	}
	return err
}
