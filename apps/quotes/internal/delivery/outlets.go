package delivery

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric/nsq"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	maxAppends     = 64 // at once
	bookmarkFormat = "%d:%d"
)

var asJSON = stream.NewEnvelope("application/json")

// outlet is a connection to a broker. After an error it is closed.
type outlet interface {
	publish(ctx context.Context, cluster string, r *round) error
	close()
}

func (e *Extension) open(ctx context.Context, self app.Self) (outlet, error) {
	if client, prefix, found := tandemq.Connect(e.broker.Topic, stream.Options{Logger: self.Options.Logger}); found {
		return &toStreams{client, prefix, map[string]*topicStream{}}, nil
	}
	producer, err := nsq.NewProducer(ctx, e.broker.Topic, self.Pair)
	return toNSQ{producer}, err
}

// toNSQ repeats whatever a failure leaves unacked.
type toNSQ struct{ *nsq.Producer }

func (o toNSQ) publish(ctx context.Context, _ string, r *round) error {
	batches := make([]nsq.Batch, 0, len(r.byTopic))
	for topic, parcels := range r.byTopic {
		bodies := make([][]byte, len(parcels))
		for i := range parcels {
			bodies[i] = parcels[i].body
		}
		batches = append(batches, nsq.Batch{Suffix: "." + topic, Bodies: bodies})
	}
	return o.Publish(ctx, batches...)
}

func (o toNSQ) close() { o.Close() }

// toStreams stores each result once in each of its topics. The shard is a producer there, whose bookmark
// is the position of its last result; so a successor passes over those, and a deposed primary is refused.
type toStreams struct {
	client *stream.Client
	prefix string
	open   map[string]*topicStream
}

type topicStream struct {
	producer *stream.Producer
	through  transport.Position
}

func (o *toStreams) publish(ctx context.Context, cluster string, r *round) error {
	appends, ctx := errgroup.WithContext(ctx)
	appends.SetLimit(maxAppends)
	for topic, parcels := range r.byTopic {
		s := o.open[topic]
		if s == nil {
			s = new(topicStream)
			o.open[topic] = s
		}
		appends.Go(func() error {
			if s.producer == nil {
				if err := s.resume(ctx, o.client, o.prefix+"."+topic, "quotes:"+cluster); err != nil {
					return err
				}
			}
			return s.append(ctx, parcels)
		})
	}
	return appends.Wait()
}

func (s *topicStream) resume(ctx context.Context, client *stream.Client, queue, name string) (err error) {
	if s.producer, err = client.Producer(ctx, queue, name); err == nil && s.producer.Sent() > 0 {
		_, err = fmt.Sscanf(s.producer.Bookmark(), bookmarkFormat, &s.through.Epoch, &s.through.Seq)
	}
	return err
}

func (s *topicStream) append(ctx context.Context, parcels []parcel) error {
	var batch stream.Batch
	for _, p := range parcels {
		if !p.position.After(s.through) {
			continue
		} else if err := batch.Add(asJSON, p.body); err != nil {
			return err
		}
		s.through = p.position
	}
	batch.Bookmark = fmt.Sprintf(bookmarkFormat, s.through.Epoch, s.through.Seq)
	return s.producer.Append(ctx, &batch)
}

func (o *toStreams) close() { o.client.Close() }
