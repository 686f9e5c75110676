package fabric

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Channel is a model's channel on a topic. It is safe for concurrent use.
type Channel struct {
	topic    *Topic
	name     client.Channel
	routing  shard.Routing
	codec    *jsonform.Codec
	messages []*model.Struct // those not retired
	plain    *model.Struct   // the type of all plain JSON; nil if each names its own
}

// Carrying returns the topic as a carrier of the named channel of a model. Publish and subscribe
// through the result.
func (t *Topic) Carrying(schema *model.Schema, channel string) (*Channel, error) {
	declared := schema.Channel(channel)
	if declared == nil || declared.Retired {
		var names []string
		for _, c := range schema.Channels {
			names = append(names, c.Name)
		}
		return nil, fmt.Errorf("model %s has no channel %.100q; %s", schema.Name, channel, model.Suggest(channel, names))
	}
	c := &Channel{
		topic: t, name: client.Channel{Model: declared.Model, Name: declared.Name},
		routing: shard.NewRouting(schema, declared), codec: jsonform.New(schema),
	}
	for _, name := range declared.Messages {
		if m := schema.Message(name); m != nil && !m.Retired {
			c.messages = append(c.messages, m)
		}
	}
	var err error
	if t.messageName != "" {
		c.plain, err = c.messageCalled(t.messageName)
	} else if len(c.messages) == 1 {
		c.plain = c.messages[0]
	}
	if err == nil && t.filter != "" {
		_, err = shard.ParseFilter(schema, declared, t.filter)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Channel) messageCalled(name string) (*model.Struct, error) {
	if i := slices.IndexFunc(c.messages, func(m *model.Struct) bool { return m.Name == name }); i >= 0 {
		return c.messages[i], nil
	}
	var names []string
	for _, m := range c.messages {
		names = append(names, m.Name)
	}
	return nil, fmt.Errorf("channel %s has no message %.100q; %s", c.name.Name, name, model.Suggest(name, names))
}

// Source returns the name under which an app keeps its watermarks for the topic. The name leaves out
// the hosts, so that a broker can move. As a result, a channel cannot be imported from two topics that
// have the same Source.
func (c *Channel) Source() string { return c.topic.scheme + ":" + c.topic.path }

// Group returns the subscriber group in whose name Export reads the channel.
func (c *Channel) Group() string { return c.topic.group }

func (c *Channel) logTo(log *slog.Logger) *slog.Logger {
	return cmp.Or(log, slog.Default()).With("channel", c.name.Name, "topic", c.topic.name)
}

// Options are the optional settings of a Publisher or a Subscriber.
type Options struct {
	// Name has up to 100 of a-z, A-Z, 0-9, - and _.
	//
	// On a log, a Publisher with a name carries on from where the last Publisher of that name
	// stopped. A queue keeps what is not yet acked under its Subscriber's name.
	Name string

	// After makes a Subscriber skip the messages up to the watermarks that Subscriber.Marks
	// returned. A program that stores the watermarks together with its effects takes each message
	// exactly once across its own restarts. Without After, a log is read from its oldest message.
	After Marks

	// OnAck is called, on a Publisher's own goroutine, each time the broker holds
	// more of its messages, with the sequence of the last. It must not block.
	OnAck func(seq uint64)

	// Logger is told of outages and of losses. The default is slog's.
	Logger *slog.Logger
}
