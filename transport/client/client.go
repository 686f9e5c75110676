// Package client connects a Go program to a Tandem app, over direct TCP. Given the addresses of the
// app's nodes, a client finds the primary, follows a failover or a reshard, and carries on without
// losing or repeating a message.
//
// Each client uses one of the app's channels, in one of these ways:
//
//   - [Dial] returns a [Sender], which streams messages to the app without waiting for each outcome.
//   - [Connect] returns a [Caller], which sends a message and waits for the handler's reply.
//   - [Subscribe] returns a [Subscriber], which receives the app's messages and acknowledges (acks)
//     them. [Watch] receives them without acking.
//   - [Manage] returns a [Manager], which lists, retries and discards waiting messages, such as dead
//     letters.
//   - [Forward] returns a [Forwarder], which passes on messages that already have positions, such as a
//     broker's.
//
// These types deal in encoded messages. Most programs use them through a model's generated code, which
// adds the message types:
//
//	orders, err := shop.Orders.Dial(ctx, "10.0.0.1:7400,10.0.0.2:7400", client.Options{})
//	err = orders.Send(ctx, &shop.Order{Item: "tea"})
//	err = orders.Close(ctx)
//
// A message is stable once the app has replicated its effects, so that a failover cannot lose them. The
// app acks or answers a message only then. docs/handlers.md is the manual, and docs/concepts.md defines
// the terms.
package client

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/shard"
)

// ErrClosed is the error for using a client after Close.
var ErrClosed = errors.New("the client is closed")

// Channel names a channel of a model.
type Channel struct{ Model, Name string }

// Options are a client's optional settings.
type Options struct {
	// Name identifies the client to the app.
	//
	// A Sender with a name carries on from where the previous Sender of that name
	// stopped, and ends that Sender if it is still running. A Sender without a name
	// gets a random name, which the app forgets on Close.
	//
	// A group has one Subscriber at a time. A new Subscriber with the same name as the
	// current Subscriber replaces it. A Subscriber with another name waits its turn.
	Name string

	// Spool is a folder in which a named Sender keeps its messages until they
	// are acked. The Sender then starts and takes messages with no app in reach,
	// and whichever Sender next has the folder delivers those that are left.
	Spool string

	// SpoolBytes is the limit on the spool, from 64 KiB to 64 GiB. Zero means 1 GiB.
	SpoolBytes int64

	// Group is the group for which a Subscriber reads, if the app delivers the channel
	// to several groups (see --subscribers). Each group gets every message.
	Group string

	// Filter has the app send a Subscriber only some messages, as in
	// "alert.event=entered&alert.event=exited": see shard.ParseFilter.
	Filter string

	// OneShard keeps the client to the pair whose addresses it was given.
	// Otherwise it finds all of the app's shards, and follows a reshard.
	OneShard bool

	// After makes a Subscriber skip the messages up to a position. To take each message
	// exactly once across your program's restarts, store the message's position together
	// with its effect, and pass the last stored position here. Each shard has its own
	// positions, so for a sharded app see Subscriber.Cluster instead.
	After transport.Position

	// OnAck is called, on a Sender's own goroutine, each time more of its
	// messages are stable, with the sequence of the last stable message. It must not block.
	OnAck func(seq uint64)

	// Logger is told of outages and of losses. The default is slog's.
	Logger *slog.Logger

	// Credentials are for an app that has TLS or tokens.
	Credentials secure.Credentials

	// Without lists scopes of the credentials that the client gives up. It is for a
	// program that acts on behalf of users who have fewer rights than the program has.
	Without secure.Scopes

	// Pin keeps the client from using an address unless the expected cluster answers there.
	Pin Pin
}

// Pin ties a node's address to a cluster id. The client treats a node at that address as down, unless
// the node belongs to that cluster or to a cluster that was restored together with it. A Pin with an
// empty Cluster has no effect.
type Pin struct{ Address, Cluster string }

// NewOptions returns options with the credentials that the parsed flags name. See
// [secure.Flags.AddClientFlags].
func NewOptions(flags *secure.Flags) (Options, error) {
	credentials, err := flags.Client()
	return Options{Credentials: credentials}, err
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Logger, slog.Default()) }

func newHello(mode frame.Mode, channel Channel, options Options) (frame.Hello, error) {
	hello := frame.Hello{Mode: mode, Model: channel.Model, Channel: channel.Name, Name: cmp.Or(options.Name, frame.AnonymousPrefix+rand.Text()), Instance: mathrand.Uint64()}
	hello.Without = uint8(options.Without)
	hello.Group = options.Group
	hello.Filter = options.Filter
	if len(hello.Filter) > shard.MaxFilterBytes {
		return hello, fmt.Errorf("a filter of %d bytes is over the limit of %d", len(hello.Filter), shard.MaxFilterBytes)
	}
	return hello, frame.CheckName(hello.Name)
}
