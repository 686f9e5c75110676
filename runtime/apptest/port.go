package apptest

import (
	"errors"
	"fmt"
	"slices"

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
}

// On returns a port to one of the app's channels.
func On[M any](a *App, channel Channel[M]) Port[M] { return Port[M]{a, channel} }

// Send has the app handle a message, as if a client had streamed it. If the message becomes a dead
// letter, Send returns the cause.
func (p Port[M]) Send(m M) (cause error) {
	if err := p.prepare(m, false); err != nil {
		return err
	}
	return p.app.deliver().failure
}

// Call has the app handle a message, as if a client had called it, and returns the handler's error. On
// success it decodes the handler's reply into reply, unless reply is nil.
func (p Port[M]) Call(m M, reply glue.Message) error {
	if err := p.prepare(m, true); err != nil {
		return err
	}
	return p.app.deliver().decode(reply)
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
	a.prepare(p.channel.Name().Name, call, transport.Message{Type: messageType, Payload: a.payload})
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
	for _, m := range messages {
		to.prepare(name, false, m)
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
