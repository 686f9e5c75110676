package fabric

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/transport/client"
)

const (
	exporterName = "fabric"

	// A quiet channel is looked at this often, for a failure and for what a filter passed over.
	exportRound = 200 * time.Millisecond
)

// Export publishes the messages that one pair sends on the channel to the topic, until ctx ends. It
// acks a message to the pair only once the broker holds it. It logs each failure, and tries again.
//
// The publisher is named after the pair's cluster id, and messages are stamped with their positions in
// the pair. So a later Export, in any process, carries on after the last message in the topic.
func (c *Channel) Export(ctx context.Context, addresses string, options client.Options) {
	options.Name = exporterName
	options.OneShard = true
	options.Group = c.topic.group
	options.Filter = c.topic.filter
	trouble := outage{log: c.logTo(options.Logger), what: "publish"}
	trouble.repeat(ctx, func(ctx context.Context) error {
		from, err := client.Subscribe(ctx, addresses, c.name, options)
		if err != nil {
			return err
		}
		defer from.Close()
		return c.export(ctx, from, trouble.log)
	})
}

func (c *Channel) export(ctx context.Context, from *client.Subscriber, log *slog.Logger) error {
	to, w, err := c.newOutlet(ctx, nameOf(from.Cluster(), c.name.Name, c.topic.group), log)
	if err != nil {
		return err
	}
	if to.tail.After(from.Head()) {
		log.Error("the topic has messages from this pair that the pair has lost", "its_last", to.tail, "ours", from.Head())
	}
	to.onHeld, to.stamp.filtered = from.AckThrough, c.topic.filter != ""
	to.start(ctx, w)
	defer to.close()
	for err == nil {
		err = exportForAWhile(ctx, from, to)
		if err == nil {
			var idle bool
			idle, err = to.state()
			if idle {
				from.Ack()
			}
		}
	}
	return err
}

var errRoundOver = errors.New("the round is over")

func exportForAWhile(ctx context.Context, from *client.Subscriber, to *outlet) error {
	round, cancel := context.WithTimeoutCause(ctx, exportRound, errRoundOver)
	defer cancel()
	for {
		m, err := from.Next(round)
		if err == nil {
			err = to.add(ctx, m)
		}
		if errors.Is(err, errRoundOver) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
