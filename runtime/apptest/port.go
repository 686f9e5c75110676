package apptest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// Channel is implemented by each channel in a model's generated code. M is the type of the channel's
// messages.
type Channel[M any] interface {
	Name() client.Channel
	Encode(b []byte, m M) ([]byte, uint32)
	Decode(transport.Message) (M, error)
}

// Port is a test's access to one channel of an [App], for sending and for receiving.
type Port[M any] struct {
	app     *App
	channel Channel[M]
	key     string
}

// On returns a port to one of the app's channels.
func On[M any](a *App, channel Channel[M]) Port[M] { return Port[M]{app: a, channel: channel} }

// WithKey returns a port whose calls have an idempotency key.
func (p Port[M]) WithKey(key string) Port[M] { return Port[M]{p.app, p.channel, key} }

// Send has the app handle a message, as if a client had streamed it. If the message becomes a dead
// letter, Send returns the cause.
func (p Port[M]) Send(m M) (cause error) {
	if err := p.prepare(m, false); err != nil {
		return err
	}
	return p.app.deliver().failure
}

// Call has the app handle a message, as if a client had called it, and returns the handler's error. On
// success it decodes the handler's reply into reply, unless reply is nil. If the handler defers its reply, and that
// cannot come until time passes or another message is sent, Call returns [ErrWaiting]: see [Port.Begin].
func (p Port[M]) Call(m M, reply glue.Message) error {
	if err := p.prepare(m, true); err != nil {
		return err
	}
	return p.app.deliver().decode(reply)
}

// Begin is like [Port.Call], for a call whose reply may come only after later steps of the test.
func (p Port[M]) Begin(m M) *Pending {
	if err := p.prepare(m, true); err != nil {
		return &Pending{outcome{failure: err}}
	}
	return p.app.follow(p.app.hand())
}

func (got outcome) decode(reply glue.Message) error {
	switch {
	case got.failure != nil, reply == nil:
		return got.failure
	case got.reply.Type != reply.ModelID():
		return fmt.Errorf("the reply has message type %d, and is not a %T", got.reply.Type, reply)
	}
	return reply.Decode(got.reply.Payload)
}

func (p Port[M]) prepare(m M, call bool) error {
	a := p.app
	var messageType uint32
	a.payload, messageType = p.channel.Encode(a.payload[:0], m)
	if len(a.payload) > transport.MaxMessageBytes {
		a.last = delivery{}
		return transport.ErrTooLarge
	}
	d := delivery{channel: p.channel.Name().Name, call: call, message: transport.Message{Type: messageType, Payload: a.payload}}
	if call {
		d.key = p.key
	}
	switch c := a.reach[0].channel(d.channel); {
	case c.Direction == model.Out:
		return fmt.Errorf("only the app itself sends on channel %s", c.Name)
	case c.From != "" && c.From != a.requester.Name:
		return fmt.Errorf("channel %s comes only from %s; to stand in for that app, use As(%[2]q)", c.Name, c.From)
	}
	a.prepare(d)
	return nil
}

// Received returns and acks the messages that the app has sent on the channel since it was last read,
// shard by shard.
func (p Port[M]) Received() (messages []M) {
	p.app.t.Helper()
	p.app.take(p.channel.Name().Name, func(encoded transport.Message) {
		m, err := p.channel.Decode(encoded)
		p.app.must(err)
		messages = append(messages, m)
	})
	return messages
}

// Discard drops the messages that the app has sent on the channel, and returns how many there were.
// Unlike [Port.Received], it allocates nothing.
func (p Port[M]) Discard() (count int) {
	p.app.take(p.channel.Name().Name, func(transport.Message) { count++ })
	return count
}

// Pipe delivers to one app all the messages that another app has sent on a channel, as --subscribe
// would. If some of them become dead letters, it returns their causes.
func Pipe[M any](from, to *App, channel Channel[M]) (causes error) {
	from.t.Helper()
	name := channel.Name().Name
	var messages []transport.Message
	from.take(name, func(m transport.Message) {
		m.Payload = slices.Clone(m.Payload)
		messages = append(messages, m)
	})
	to = to.As(to.reach[0].channel(name).From)
	for _, m := range messages {
		to.prepare(delivery{channel: name, message: m})
		causes = errors.Join(causes, to.deliver().failure)
	}
	return causes
}

// take passes each message that waits on a channel to visit, and acks it.
func (a *App) take(name string, visit func(transport.Message)) {
	for _, p := range a.reach {
		c := p.channel(name)
		for m := range c.Waiting() {
			visit(m)
			c.Ack(m.Position)
		}
	}
}
