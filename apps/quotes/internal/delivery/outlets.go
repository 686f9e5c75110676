package delivery

import (
	"context"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric/nsq"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
	"github.com/tandem-platform/tandem/transport/stream"
)

const bookmarkFormat = "%d:%d"

var asJSON = stream.NewEnvelope("application/json")

// outlet is a connection to a broker. After an error it is closed.
type outlet interface {
	publish(ctx context.Context, r *round) error
	close()
}

func (e *Extension) open(ctx context.Context, self app.Self) (outlet, error) {
	if client, prefix, found := tandemq.Connect(e.broker.Topic, stream.Options{Logger: self.Options.Logger}); found {
		return &toStreams{client: client, prefix: prefix}, nil
	}
	producer, err := nsq.NewProducer(ctx, e.broker.Topic, self.Pair)
	return toNSQ{producer}, err
}

// toNSQ repeats whatever a failure leaves unacked.
type toNSQ struct{ *nsq.Producer }

func (o toNSQ) publish(ctx context.Context, r *round) error {
	batches := make([]nsq.Batch, 0, len(r.byTopic))
	for topic, messages := range r.byTopic {
		bodies := make([][]byte, len(messages))
		for i := range messages {
			bodies[i] = messages[i].body
		}
		batches = append(batches, nsq.Batch{Suffix: "." + topic, Bodies: bodies})
	}
	return o.Publish(ctx, batches...)
}

func (o toNSQ) close() { o.Close() }

// toStreams stores a round in all its topics at once. The shard is a producer of the queue that has the bare prefix
// for its name. Its bookmark is its last result's position, so a successor passes over those, and a deposed primary is refused.
type toStreams struct {
	client   *stream.Client
	prefix   string
	producer *stream.Producer // nil until a round has told which shard this is
	through  transport.Position
	batch    stream.Batch
}

func (o *toStreams) publish(ctx context.Context, r *round) error {
	if o.producer == nil {
		if err := o.resume(ctx, "quotes:"+r.cluster); err != nil {
			return err
		}
	}
	o.batch.Reset()
	for topic, messages := range r.byTopic {
		o.batch.To(o.prefix + "." + topic)
		for _, p := range messages {
			if !p.position.After(o.through) {
				continue
			} else if err := o.batch.Add(asJSON, p.body); err != nil {
				return err
			}
		}
	}
	o.batch.Bookmark = fmt.Sprintf(bookmarkFormat, r.through.Epoch, r.through.Seq)
	return o.producer.Append(ctx, &o.batch)
}

func (o *toStreams) resume(ctx context.Context, name string) (err error) {
	if o.producer, err = o.client.Producer(ctx, o.prefix, name); err == nil && o.producer.Sent() > 0 {
		_, err = fmt.Sscanf(o.producer.Bookmark(), bookmarkFormat, &o.through.Epoch, &o.through.Seq)
	}
	return err
}

func (o *toStreams) close() { o.client.Close() }
