package nsq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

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
	connections, failures := pace.Parallel(hosts, func(host string) (*connection, error) {
		// With heartbeats, nsqd would allow a whole command only two of them, however slow the link.
		c, err := b.connect(ctx, host, name, terms{})
		return c, explainDenial(err, "publish on the topic "+b.Topic)
	})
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
				return p.refuse(bodies[0])
			}
			command, err := publishCommand(topic, bodies[:count])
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
		if err := p.confirm(c, some); err != nil {
			return fmt.Errorf("%s: %w", c.host, cmp.Or(context.Cause(ctx), err))
		}
	}
	return nil
}

// publishCommand sends a lone message by PUB, to which --max-body-size does not apply.
func publishCommand(topic string, bodies [][]byte) (*gonsq.Command, error) {
	if len(bodies) == 1 {
		return gonsq.Publish(topic, bodies[0]), nil
	}
	return gonsq.MultiPublish(topic, bodies)
}

// fitting returns how many bodies from the front go in one command, which is none if the first is too large.
func (p *Producer) fitting(bodies [][]byte) int {
	const lengthBytes = 4
	maxMessage := lowest(p.broker.maxBytes, &p.broker.learntMessageBytes)
	maxCommand := lowest(commandBytes, &p.broker.learntCommandBytes)
	total := lengthBytes
	for i, body := range bodies {
		total += lengthBytes + len(body)
		if len(body) > maxMessage || i > 0 && total > maxCommand {
			return i
		}
	}
	return len(bodies)
}

func lowest(own int, learnt *atomic.Int64) int { return min(own, cmp.Or(int(learnt.Load()), own)) }

// refuse forgets the limit that nsqd has named, so that a later attempt notices if it has been raised.
func (p *Producer) refuse(body []byte) error {
	learnt := p.broker.learntMessageBytes.Swap(0)
	if len(body) > p.broker.maxBytes {
		return fmt.Errorf("%w: it has %d bytes, and max-bytes is %d", fabric.ErrTooLarge, len(body), p.broker.maxBytes)
	}
	return fmt.Errorf("%w: it has %d bytes, and nsqd's --max-msg-size is %d", fabric.ErrTooLarge, len(body), learnt)
}

func (p *Producer) confirm(c *connection, commands []*gonsq.Command) (err error) {
	bytes := 0
	for _, command := range commands {
		bytes += len(command.Body)
	}
	c.silence.Store(int64(p.broker.confirmTimeout.For(bytes)))
	began := time.Now()
	defer func() { p.broker.confirmTimeout.Note(time.Since(began), err) }()
	unsent := c.send(commands...)
	for _, command := range commands {
		if _, err := c.response(); err != nil {
			p.learnLimit(err)
			return explainDenial(err, "publish on the topic "+string(command.Params[0]))
		}
	}
	return unsent
}

var tooBig = regexp.MustCompile(`PUB (body|message) too big \d+ > (\d{1,9})$`)

// learnLimit keeps a limit that a refusal names, so that the next connection stays within it. nsqd has no other way to tell.
func (p *Producer) learnLimit(err error) {
	refused, _ := errors.AsType[refusal](err)
	match := tooBig.FindStringSubmatch(string(refused))
	if match == nil {
		return
	}
	limit, _ := strconv.ParseInt(match[2], 10, 64) // the pattern has checked it
	if match[1] == "body" {
		p.broker.learntCommandBytes.Store(limit)
	} else {
		p.broker.learntMessageBytes.Store(limit)
	}
}

// Close disconnects.
func (p *Producer) Close() {
	for _, c := range p.connections {
		c.close()
	}
}
