package glue

import (
	"context"
	"fmt"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// Channel has the methods that all generated channels share. M is the channel's
// type of message, S its sender and C its caller.
//
// The methods that encode are generated instead, because generic code would
// move each message to the heap.
type Channel[M any, S ~struct{ *client.Sender }, C ~struct{ CallerOf[C] }] struct {
	decoder[M]
}

// NewChannel returns a model's channel. newMessage returns an empty message of
// the model's with an id, or nil if there is none.
func NewChannel[M any, S ~struct{ *client.Sender }, C ~struct{ CallerOf[C] }](model, name string, newMessage func(id uint32) Message) *Channel[M, S, C] {
	return &Channel[M, S, C]{decoder[M]{client.Channel{Model: model, Name: name}, newMessage}}
}

// Name returns the channel's name, as package client wants it.
func (c *Channel[M, S, C]) Name() client.Channel { return c.name }

// Dial connects to an app, to send to it on this channel: see [client.Dial].
func (c *Channel[M, S, C]) Dial(ctx context.Context, addresses string, options client.Options) (S, error) {
	sender, err := client.Dial(ctx, addresses, c.name, options)
	return S{sender}, err
}

// Subscribe connects to an app, to receive what it sends on this channel: see [client.Subscribe].
func (c *Channel[M, S, C]) Subscribe(ctx context.Context, addresses string, options client.Options) (Subscriber[M], error) {
	subscriber, err := client.Subscribe(ctx, addresses, c.name, options)
	return Subscriber[M]{subscriber, &c.decoder}, err
}

// Watch is Subscribe for an onlooker, which takes nothing away: see [client.Watch].
func (c *Channel[M, S, C]) Watch(ctx context.Context, addresses string, options client.Options) (Subscriber[M], error) {
	subscriber, err := client.Watch(ctx, addresses, c.name, options)
	return Subscriber[M]{subscriber, &c.decoder}, err
}

// Connect connects to an app, to call it on this channel: see [client.Connect].
func (c *Channel[M, S, C]) Connect(ctx context.Context, addresses string, options client.Options) (C, error) {
	caller, err := client.Connect(ctx, addresses, c.name, options)
	return C{CallerOf[C]{caller: caller}}, err
}

type decoder[M any] struct {
	name       client.Channel
	newMessage func(id uint32) Message
}

// Decode returns a new message from an encoded one.
func (d *decoder[M]) Decode(encoded transport.Message) (M, error) {
	message := d.newMessage(encoded.Type)
	typed, carried := message.(M)
	if !carried {
		return typed, fmt.Errorf("channel %s: %w: id %d", d.name.Name, transport.ErrUnknownMessage, encoded.Type)
	}
	return typed, message.Decode(encoded.Payload)
}

// Subscriber receives what an app sends on a channel whose messages are Ms.
type Subscriber[M any] struct {
	*client.Subscriber
	decoder *decoder[M]
}

// Next waits for the next message, which is the caller's to keep. After
// [transport.ErrUnknownMessage] it may be called again, to skip that message.
func (s Subscriber[M]) Next(ctx context.Context) (M, error) {
	encoded, err := s.Subscriber.Next(ctx)
	if err != nil {
		var none M
		return none, err
	}
	return s.decoder.Decode(encoded)
}

// CallerOf has the methods that all generated callers share. C is the caller that embeds it.
type CallerOf[C ~struct{ CallerOf[C] }] struct {
	caller *client.Caller
	key    string
}

// WithKey returns a caller, on the same connection, that gives an idempotency key.
func (c CallerOf[C]) WithKey(key string) C { return C{CallerOf[C]{c.caller, key}} }

// OnShard returns a caller that sends only to one shard: see [client.Caller.OnShard].
func (c CallerOf[C]) OnShard(index int) C { return C{CallerOf[C]{c.caller.OnShard(index), c.key}} }

// Shards returns how many shards the app has.
func (c CallerOf[C]) Shards() int { return c.caller.Shards() }

// Close disconnects.
func (c CallerOf[C]) Close() { c.caller.Close() }

// Call has the app handle an encoded message: see [client.Caller.Call].
func Call[C ~struct{ CallerOf[C] }](ctx context.Context, c CallerOf[C], messageType uint32, payload []byte) (transport.Message, error) {
	return c.caller.Call(ctx, c.key, messageType, payload)
}
