package client

import (
	"context"
	"fmt"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// Caller sends messages on one channel of an app, and waits for the outcome of
// each. Its methods are safe for concurrent use, and up to 256 calls are under
// way at once, in no particular order. Calls whose replies the app has deferred do not count.
type Caller struct {
	exchange *exchange
	shard    int
}

// Connect connects to the app whose nodes are at addresses, which are
// separated by commas. It waits until there is a primary, or ctx ends.
func Connect(ctx context.Context, addresses string, channel Channel, options Options) (*Caller, error) {
	x, err := openExchange(ctx, frame.Call, addresses, channel, options)
	if err != nil {
		return nil, err
	}
	return &Caller{x, byKey}, nil
}

// Call has the app handle a message exactly once, even across a failover, and returns the reply once
// the outcome is stable. If the handler has no reply, the returned message's Type is 0.
//
// If ctx ends first, or five minutes pass, the message may or may not have taken effect. To be able to
// retry safely in that case, pass an idempotency key (see [CheckKey]): a later call with the same key,
// within 24 hours, gets the first call's outcome. Otherwise leave the key empty.
//
// A broadcast is a separate call on each shard. Call fails if it fails on one shard, even though it may
// have taken effect on others.
func (c *Caller) Call(ctx context.Context, key string, messageType uint32, payload []byte) (transport.Message, error) {
	return c.exchange.call(ctx, c.shard, frame.Deliver, key, messageType, payload)
}

func (x *exchange) call(ctx context.Context, shard int, verb frame.Verb, key string, messageType uint32, payload []byte) (transport.Message, error) {
	if len(payload) > transport.MaxMessageBytes {
		return transport.Message{}, transport.ErrTooLarge
	}
	if err := CheckKey(key); err != nil {
		return transport.Message{}, err
	}
	reply, err := x.ask(ctx, shard, frame.Request{Verb: verb, Key: key, Message: transport.Message{Type: messageType, Payload: payload}})
	return transport.Message{Type: reply.Type, Payload: reply.Payload}, err
}

// Shards returns the number of the app's shards.
func (c *Caller) Shards() int {
	c.exchange.mutex.Lock()
	defer c.exchange.mutex.Unlock()
	return len(c.exchange.lines)
}

// OnShard returns a Caller that shares c's connections, and sends only to the shard with the given
// index. Use it to ask each shard about its own part of the state.
func (c *Caller) OnShard(index int) *Caller { return &Caller{c.exchange, index} }

// Close disconnects, and ends the calls that are under way.
func (c *Caller) Close() { c.exchange.close() }

// CheckKey returns an error for an idempotency key of over 255 bytes.
func CheckKey(key string) error {
	if len(key) > frame.MaxKeyBytes {
		return fmt.Errorf("an idempotency key may have up to %d bytes, not %d", frame.MaxKeyBytes, len(key))
	}
	return nil
}
