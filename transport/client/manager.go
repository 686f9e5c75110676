package client

import (
	"context"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// Manager inspects and removes the messages that are waiting on one channel of an app, such as its dead
// letters. Its methods are safe for concurrent use, and return a [*Failure] for a request that the app
// refuses. The app refuses Ack, Retry and Discard while the channel has a [Subscriber], because the
// messages then belong to that Subscriber.
type Manager struct{ exchange *exchange }

// Manage connects to the app whose nodes are at addresses, which are separated by commas. It waits
// until there is a primary, or ctx ends. A Manager reaches only one shard, so a sharded app needs a
// Manager for each.
func Manage(ctx context.Context, addresses string, channel Channel, options Options) (*Manager, error) {
	options.OneShard = true
	x, err := openExchange(ctx, frame.Manage, addresses, channel, options)
	if err != nil {
		return nil, err
	}
	return &Manager{x}, nil
}

func (m *Manager) ask(ctx context.Context, verb frame.Verb, at transport.Position) ([]byte, error) {
	reply, err := m.exchange.ask(ctx, 0, frame.Request{Verb: verb, Message: transport.Message{Position: at}})
	return reply.Payload, err
}

// List returns the next few waiting messages after a position, or none if there are no more.
func (m *Manager) List(ctx context.Context, after transport.Position) ([]transport.Message, error) {
	listed, err := m.ask(ctx, frame.List, after)
	if err != nil {
		return nil, err
	}
	return frame.ParseListed(listed)
}

// Ack lets the app discard the messages up to a position, for good.
func (m *Manager) Ack(ctx context.Context, upTo transport.Position) error {
	_, err := m.ask(ctx, frame.Ack, upTo)
	return err
}

// Retry has the app handle a dead letter's message again. If the handler fails again, the dead letter
// stays.
func (m *Manager) Retry(ctx context.Context, letter transport.Position) error {
	_, err := m.ask(ctx, frame.Retry, letter)
	return err
}

// Discard drops a dead letter.
func (m *Manager) Discard(ctx context.Context, letter transport.Position) error {
	_, err := m.ask(ctx, frame.Discard, letter)
	return err
}

// Command is like [Caller.Call], for one of the app's //tandem:command methods. A command runs even
// while a full outbox makes senders wait. The Manager's channel must be transport.DeadLetters.
func (m *Manager) Command(ctx context.Context, key string, messageType uint32, payload []byte) (transport.Message, error) {
	return m.exchange.call(ctx, 0, frame.Command, key, messageType, payload)
}

// Reshard asks for one step of a reshard, for "tandem reshard". The Manager's channel must be
// transport.DeadLetters.
func (m *Manager) Reshard(ctx context.Context, step []byte) ([]byte, error) {
	reply, err := m.exchange.call(ctx, 0, frame.Reshard, "", 0, step)
	return reply.Payload, err
}

// Close disconnects.
func (m *Manager) Close() { m.exchange.close() }
