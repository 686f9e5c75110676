package nsq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	// One command stays well under nsqd's default --max-body-size of 5 MiB.
	commandBytes = 1 << 20
	// The answers to so many fit in a socket's buffer, so nsqd never waits for them to be read.
	maxUnanswered = 256
)

// Producer publishes to any topics whose names begin with that of a URL, for a
// program that chooses a topic for each message. It takes the URL's nsqds in turn.
// It is for one goroutine. After any error, close it and make another.
type Producer struct {
	broker      *broker
	connections []*connection
	turn        int
}

// Batch is some messages for one topic. None may be empty.
type Batch struct {
	Suffix string // follows the URL's topic, to name this one
	Bodies [][]byte
}

// NewProducer connects to those of the topic's nsqds that answer. Their statistics show the name.
func NewProducer(ctx context.Context, topic *fabric.Topic, name string) (*Producer, error) {
	b, isNSQ := topic.Broker.(*broker)
	if !isNSQ {
		return nil, fmt.Errorf("%v is not on NSQ", topic)
	}
	return b.newProducer(ctx, name)
}

func (b *broker) newProducer(ctx context.Context, name string) (*Producer, error) {
	hosts, err := b.daemons(ctx, everyDaemon)
	if err != nil {
		return nil, err
	}
	connections, failures := pace.Parallel(hosts, func(host string) (*connection, error) { return b.connect(ctx, host, name) })
	connections = slices.DeleteFunc(connections, func(c *connection) bool { return c == nil })
	if len(connections) == 0 {
		return nil, cmp.Or(errors.Join(failures...), errors.New("nsqlookupd knows of no nsqd"))
	}
	return &Producer{broker: b, connections: connections}, nil
}

// Publish waits until an nsqd has confirmed every message. After a failure it may have any of them.
func (p *Producer) Publish(ctx context.Context, batches ...Batch) error {
	var commands []*gonsq.Command
	for _, batch := range batches {
		topic := p.broker.Topic + batch.Suffix
		if !gonsq.IsValidTopicName(topic) {
			return fmt.Errorf("the topic %.100q is not %s", topic, nameRule)
		}
		for bodies := batch.Bodies; len(bodies) > 0; {
			count := p.fitting(bodies)
			if count == 0 {
				return fmt.Errorf("%w: it has %d bytes, and max-bytes is %d", fabric.ErrTooLarge, len(bodies[0]), p.broker.maxBytes)
			}
			command, err := gonsq.MultiPublish(topic, bodies[:count])
			if err != nil {
				return err
			}
			commands, bodies = append(commands, command), bodies[count:]
		}
	}
	p.turn = (p.turn + 1) % len(p.connections)
	c := p.connections[p.turn]
	defer context.AfterFunc(ctx, c.close)()
	for some := range slices.Chunk(commands, maxUnanswered) {
		if err := confirm(c, some); err != nil {
			return fmt.Errorf("%s: %w", c.host, cmp.Or(context.Cause(ctx), err))
		}
	}
	return nil
}

// fitting returns how many bodies from the front go in one command, which is none if the first is too large.
func (p *Producer) fitting(bodies [][]byte) int {
	total := 0
	for i, body := range bodies {
		total += 4 + len(body)
		if len(body) > p.broker.maxBytes || i > 0 && total > commandBytes {
			return i
		}
	}
	return len(bodies)
}

func confirm(c *connection, commands []*gonsq.Command) error {
	unsent := c.send(commands...)
	for range commands {
		_, err := c.response()
		if refused, is := errors.AsType[refusal](err); is && strings.Contains(string(refused), "too big") {
			return fmt.Errorf("%w; give its --max-msg-size as max-bytes, and allow a --max-body-size of 1 MiB more", err)
		} else if err != nil {
			return err
		}
	}
	return unsent
}

// Close disconnects.
func (p *Producer) Close() {
	for _, c := range p.connections {
		c.close()
	}
}
