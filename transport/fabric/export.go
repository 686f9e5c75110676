package fabric

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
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
	options.OneShard = true
	noting := options
	options.Name = exporterName
	options.Group = c.topic.group
	options.Filter = c.topic.filter
	trouble := outage{log: c.logTo(options.Logger), what: "publish"}
	trouble.repeat(ctx, func(ctx context.Context) error {
		from, err := client.Subscribe(ctx, addresses, c.name, options)
		if err != nil {
			return err
		}
		defer from.Close()
		return c.export(ctx, from, trouble.log, func(name string) (*note, error) {
			return c.openNote(ctx, addresses, noting, name)
		})
	})
}

func (c *Channel) export(ctx context.Context, from *client.Subscriber, log *slog.Logger, openNote func(name string) (*note, error)) error {
	publisher := nameOf(from.Cluster(), c.name.Name, c.topic.group)
	to, w, err := c.newOutlet(ctx, publisher, from.Head().Seq == 0, log)
	if err != nil {
		return err
	}
	if to.tail.After(from.Head()) {
		log.Error("the topic has messages from this pair that the pair has lost", "its_last", to.tail, "ours", from.Head())
	}
	to.onHeld, to.stamp.filtered = from.AckThrough, c.topic.filter != ""
	var written *intent
	if retainer, is := w.(Retainer); is {
		n, err := openNote(publisher)
		switch {
		case err == nil:
			defer n.abandon()
			written = newIntent(n, to, retainer, from.Head())
		case frame.IsFinal(err):
			log.Warn("the app keeps no note of what is published, so retention could cause a repeat after a crash", "error", err)
		default:
			w.Close()
			return err
		}
	}
	to.start(ctx, w)
	defer to.close()
	for err == nil {
		err = exportForAWhile(ctx, from, to, written)
		if err == nil {
			err = written.refresh()
		}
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

func exportForAWhile(ctx context.Context, from *client.Subscriber, to *outlet, written *intent) error {
	round, cancel := context.WithTimeoutCause(ctx, exportRound, errRoundOver)
	defer cancel()
	for {
		m, err := from.Next(round)
		admitted := false
		if err == nil {
			admitted, err = written.admit(ctx, m.Position)
		}
		if err == nil && admitted {
			err = to.add(ctx, m)
		}
		if errors.Is(err, errRoundOver) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
