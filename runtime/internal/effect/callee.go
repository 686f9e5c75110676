package effect

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/redial"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// A request is an effect that calls another app, with its id as a retry key. So that app runs it
// once, provided that no attempt is made after it may have forgotten the key.
var requestPolicy = txn.Policy{
	Concurrency: 1024, Timeout: 30 * time.Second, Attempts: math.MaxInt32, Backoff: 20 * time.Millisecond, Lifetime: frame.ReplyGuarantee / 2,
}

// Call has another app handle a message, under an idempotency key.
type Call func(ctx context.Context, key string, messageType uint32, payload []byte) (transport.Message, error)

// Requests returns an effect for each message of a channel that a binding has an answer for, and no effect.
func Requests(binding *txn.Binding, schema *model.Schema, channel *model.Channel, call Call) (effects []txn.Effect) {
	for _, answer := range binding.Answers {
		name := schema.MessageWithID(answer.Type).Name
		if !slices.Contains(channel.Messages, name) || binding.EffectFor(answer.Type) != nil {
			continue
		}
		request := txn.Effect{Type: answer.Type, Method: "channel " + channel.Name, Policy: requestPolicy}
		if reply := schema.Message(channel.Replies[name]); reply != nil {
			request.AnswerType = reply.ID
		}
		request.Run = func(ctx context.Context, a txn.Attempt, payload []byte) ([]byte, error) {
			reply, err := call(ctx, frame.RetryKeyPrefix+a.ID, answer.Type, payload)
			return reply.Payload, err
		}
		effects = append(effects, request)
	}
	return effects
}

// Callee is another app, on one of its channels. It connects when it is first called.
type Callee struct {
	Channel *model.Channel
	caller  *redial.Client[*client.Caller]
}

// NewCallee returns the app at some addresses, as the app that has a model calls it.
func NewCallee(own *model.Schema, channel *model.Channel, addresses string, options client.Options) *Callee {
	options.Name = frame.AppPrefix + own.Name
	return &Callee{channel, redial.New(func(ctx context.Context) (*client.Caller, error) {
		return client.Connect(ctx, addresses, client.Channel{Model: channel.Model, Name: channel.Name}, options)
	})}
}

// Call implements the type Call.
func (c *Callee) Call(ctx context.Context, key string, messageType uint32, payload []byte) (transport.Message, error) {
	caller, err := c.caller.Get(ctx)
	if err != nil {
		return transport.Message{}, err
	}
	reply, err := caller.Call(ctx, key, messageType, payload)
	c.caller.Note(caller, err)
	return reply, err
}

// Close disconnects.
func (c *Callee) Close() { c.caller.Close() }
