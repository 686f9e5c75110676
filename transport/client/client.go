// Package client sends messages to an app and receives its channels, over
// direct TCP. It finds the primary among an app's nodes, follows a failover
// or a reshard, and carries on without a gap or a repeat.
//
// Generated code wraps it with each channel's message types: see the Dial,
// Connect and Subscribe methods of a model's channels.
package client

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/shard"
)

// ErrClosed is the error for using a client after Close.
var ErrClosed = errors.New("the client is closed")

// Channel names a channel of a model.
type Channel struct{ Model, Name string }

// Options are a client's optional settings.
type Options struct {
	// Name is what the app knows the client by.
	//
	// A Sender with a name carries on from where the last of that name
	// stopped, and ends that one if it is still running. Without one it gets
	// a random name, which the app forgets on Close.
	//
	// A group has one Subscriber at a time. One with the same name as the
	// current one replaces it, and any other waits its turn.
	Name string

	// Spool is a folder in which a named Sender keeps its messages until they
	// are acked. The Sender then starts and takes messages with no app in reach,
	// and whichever Sender next has the folder delivers those that are left.
	Spool string

	// SpoolBytes is the limit on the spool, from 64 KiB to 64 GiB. Zero means 1 GiB.
	SpoolBytes int64

	// Group says for whom a Subscriber reads, on a channel that the app keeps
	// for several (see --subscribers). Each group gets every message.
	Group string

	// Filter has the app send a Subscriber only some messages, as in
	// "alert.event=entered&alert.event=exited": see shard.ParseFilter.
	Filter string

	// OneShard keeps the client to the pair whose addresses it was given.
	// Otherwise it finds all of the app's shards, and follows a reshard.
	OneShard bool

	// After makes a Subscriber skip the messages up to a position. A program
	// that stores each message's position along with its effect, and passes
	// the last here, takes each message exactly once through its own restarts.
	// With several shards, see Subscriber.Cluster instead.
	After transport.Position

	// OnAck is called, on a Sender's own goroutine, each time more of its
	// messages are stable, with the sequence of the last. It must not block.
	OnAck func(seq uint64)

	// Logger is told of outages and of losses. The default is slog's.
	Logger *slog.Logger

	// Credentials are for an app that has TLS or tokens.
	Credentials secure.Credentials

	// Without gives up some of the credentials' scopes. It is for a program that
	// acts for others, who may do less than it may.
	Without secure.Scopes

	// Pin keeps the client from using one address unless a given cluster is there.
	Pin Pin
}

// Pin ties a node's address to its cluster. A node at that address counts as down
// unless it is of that cluster, or of the same restore. A Pin with no Cluster has no effect.
type Pin struct{ Address, Cluster string }

// NewOptions returns the options that flags ask for: see secure.Flags.AddClientFlags.
func NewOptions(flags *secure.Flags) (Options, error) {
	credentials, err := flags.Client()
	return Options{Credentials: credentials}, err
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Logger, slog.Default()) }

func newHello(mode frame.Mode, channel Channel, options Options) (frame.Hello, error) {
	hello := frame.Hello{Mode: mode, Model: channel.Model, Channel: channel.Name, Name: cmp.Or(options.Name, frame.AnonymousPrefix+rand.Text()), Instance: mathrand.Uint64()}
	hello.Without, hello.Group, hello.Filter = uint8(options.Without), options.Group, options.Filter
	if len(hello.Filter) > shard.MaxFilterBytes {
		return hello, fmt.Errorf("a filter of %d bytes is over the limit of %d", len(hello.Filter), shard.MaxFilterBytes)
	}
	return hello, frame.CheckName(hello.Name)
}
