package topics

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	rememberedIDs = 100_000 // and at times twice as many
	retryDelay    = time.Second
)

// Watcher takes a topic's messages.
type Watcher struct {
	OnlyNew bool // on tandemq, which keeps the old ones
	Log     *slog.Logger

	Message func(body []byte) error
	Idle    func() error // no more is at hand
}

// Watch goes on until ctx ends, or one of its functions fails.
func (w Watcher) Watch(ctx context.Context, topic *fabric.Topic) error {
	if client, queue, found := tandemq.Connect(topic, stream.Options{Logger: w.Log}); found {
		defer client.Close()
		return w.follow(ctx, client, queue)
	}
	// NSQ deletes such a channel with its last consumer, so nothing piles up for a watcher that has gone.
	from, seen := fabric.Reading{Consumer: "watch-" + rand.Text() + "#ephemeral", Logger: w.Log}, new(recent)
	for {
		broken, err := w.consume(ctx, topic, from, seen)
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		w.Log.Warn("cannot read the topic, and will keep trying", "error", broken)
		_ = pace.Sleep(ctx, pace.Jitter(retryDelay)) // the next try finds that ctx has ended
	}
}

func (w Watcher) follow(ctx context.Context, client *stream.Client, queue string) error {
	from := stream.Range{Follow: true}
	if w.OnlyNew {
		q, err := client.Queue(ctx, queue)
		if from.From = q.Next; err != nil && !errors.Is(err, stream.ErrNoQueue) {
			return err
		}
	}
	reader := client.Read(queue, from)
	defer reader.Close()
	for {
		record, err := reader.Next(ctx)
		if gap, isGap := errors.AsType[*stream.Gap](err); isGap {
			w.Log.Warn("some messages were missed", "error", gap)
			err = nil
		} else if err == nil {
			err = w.Message(record.Body)
		}
		if err == nil && !reader.Buffered() {
			err = w.Idle()
		}
		if err != nil {
			return err
		}
	}
}

// consume tells the broker's failure from the watcher's own.
func (w Watcher) consume(ctx context.Context, topic *fabric.Topic, from fabric.Reading, seen *recent) (broken, err error) {
	reader, broken := topic.NewReader(ctx, from)
	if broken != nil {
		return broken, nil
	}
	defer reader.Close()
	for {
		records, broken := reader.Read(ctx)
		for i := 0; i < len(records) && err == nil; i++ {
			if seen.add(records[i].Body) {
				err = w.Message(records[i].Body)
			}
		}
		if err = errors.Join(err, w.Idle()); err == nil && broken == nil {
			broken = reader.Ack(len(records))
		}
		if err != nil || broken != nil {
			return broken, err
		}
	}
}

// recent is the latest ids.
type recent struct{ newer, older map[string]bool }

// add reports whether a message's id, which is all that comes before its symbol or group, is new.
func (r *recent) add(body []byte) bool {
	id, _, _ := bytes.Cut(body, []byte(`","`))
	if r.newer[string(id)] || r.older[string(id)] {
		return false
	} else if r.newer == nil || len(r.newer) == rememberedIDs {
		r.newer, r.older = map[string]bool{}, r.newer
	}
	r.newer[string(id)] = true
	return true
}
