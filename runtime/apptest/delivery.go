package apptest

import (
	"errors"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

const sender = "test"

// delivery is a message on its way in.
type delivery struct {
	to        []*pair
	channel   string
	call      bool
	key       string // of a call that has been given one
	requester frame.Requester
	message   transport.Message
}

type outcome struct {
	reply   transport.Message
	failure error
	ticket  string // if the reply has been deferred
}

// route returns the shards to which a client sends a message.
func (a *App) route(routing *shard.Routing, m transport.Message) []*pair {
	if len(a.reach) == 1 {
		return a.reach
	}
	partition := routing.Partition(m.Type, m.Payload)
	switch partition {
	case shard.Broadcast:
		return a.pairs
	case shard.Keyless:
		return a.pairs[:1]
	default:
		return a.pairs[a.owners[partition]:][:1]
	}
}

// prepare routes and numbers a message, for deliver.
func (a *App) prepare(d delivery) {
	d.to = a.route(&a.reach[0].channel(d.channel).Routing, d.message)
	d.requester = a.requester
	for _, p := range d.to {
		if !d.call {
			p.sent++
		} else if d.key == "" {
			p.called++
		}
	}
	a.last = d
}

// deliver runs the last message prepared, and then all that it leads to at once.
// The outcome of a broadcast is its first failure, or else shard 0's reply.
func (c *cluster) deliver() outcome { return c.await(c.hand()).outcome }

func (c *cluster) hand() (result outcome) {
	for i, p := range c.last.to {
		got := p.receive(c.last)
		if i == 0 || result.failure == nil && got.failure != nil {
			result = got
		}
	}
	return result
}

func (p *pair) receive(d delivery) outcome {
	channel := p.channel(d.channel)
	p.primary.ActFor(d.requester)
	defer p.primary.ActFor(frame.Requester{})
	if d.key != "" {
		return p.ask(channel, frame.Request{Key: d.key, Message: d.message})
	}
	if d.call {
		d.message.Position = transport.Position{Epoch: 1, Seq: p.called}
		return p.ask(channel, frame.Request{Key: sender, Serial: p.called, Message: d.message})
	}
	d.message.Position = transport.Position{Epoch: 1, Seq: p.sent}
	return outcome{failure: p.send(channel, d.message)}
}

func (p *pair) send(channel *engine.Channel, m transport.Message) (cause error) {
	letters := p.channel(transport.DeadLetters).Outbox
	before := letters.Last()
	p.packed = frame.Pack(p.packed[:0], m.Type, m.Payload)
	p.primary.Begin(p.epoch, p.now)
	p.primary.Process(sender, channel, &frame.Batch{First: m.Position, Packed: p.packed}, engine.NoLimit)
	p.replicate()
	if letters.Last() != before {
		return errors.New(p.deadLettersAfter(before)[0].Cause)
	}
	return nil
}

func (p *pair) ask(channel *engine.Channel, q frame.Request) outcome {
	p.primary.Begin(p.epoch, p.now)
	reply := request.Dispatcher{Engine: p.primary, ShowsPanics: true}.Answer(channel, &q)
	o := outcomeOf(&reply)
	p.replicate()
	return o
}

// outcomeOf copies a reply.
func outcomeOf(reply *frame.Reply) outcome {
	if reply.Outcome == frame.Deferred {
		return outcome{failure: ErrWaiting, ticket: string(reply.Payload)}
	}
	return outcome{reply: transport.Message{Type: reply.Type, Payload: slices.Clone(reply.Payload)}, failure: client.ErrorOf(reply)}
}

// DeadLetter is a message that the app could not process.
type DeadLetter struct {
	transport.DeadLetter
	shard    int
	position transport.Position
}

// DeadLetters returns the dead letters that have not been retried successfully, shard by shard, oldest
// first. It is the only way to see that a timer's handler has failed.
func (a *App) DeadLetters() []DeadLetter {
	var letters []DeadLetter
	for _, p := range a.reach {
		letters = append(letters, p.deadLettersAfter(transport.Position{})...)
	}
	return letters
}

func (p *pair) deadLettersAfter(after transport.Position) (letters []DeadLetter) {
	for {
		request := frame.Request{Verb: frame.List, Message: transport.Message{Position: after}}
		listed, err := frame.ParseListed(p.ask(p.channel(transport.DeadLetters), request).reply.Payload)
		p.must(err)
		if len(listed) == 0 {
			return letters
		}
		for _, m := range listed {
			letter := DeadLetter{shard: p.founding.Index, position: m.Position}
			p.must(letter.Decode(m.Payload))
			letters = append(letters, letter)
			after = m.Position
		}
	}
}

// Retry has the app handle a dead letter's message again. If the handler fails again, Retry returns its
// error, and the dead letter stays.
func (a *App) Retry(letter DeadLetter) error {
	defer a.runUntil(a.now)
	p := a.pairs[letter.shard]
	return p.ask(p.channel(transport.DeadLetters), frame.Request{Verb: frame.Retry, Message: transport.Message{Position: letter.position}}).failure
}
