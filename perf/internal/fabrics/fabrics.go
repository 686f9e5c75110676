// Package fabrics runs real brokers, for the conformance suite and the benchmark.
// Each broker has a file here, and a line in All.
package fabrics

import (
	"context"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// Kind is a kind of broker.
type Kind struct {
	Name   string
	Driver fabric.Driver
	Log    bool // it gives positions, so even plain JSON takes effect exactly once

	// Unordered brokers may reorder and repeat, so only the arrival of every message is promised.
	Unordered bool

	// Find returns an error if the broker is not installed.
	Find func() error
	// Start starts a broker in a group, with its files in dir, and waits until it
	// serves. It takes messages of up to about MaxBytes.
	Start func(ctx context.Context, group *launch.Group, dir string) (Server, error)
}

// MaxBytes is far below Tandem's own limit, so that a message can be between the two.
const MaxBytes = 1 << 20

// All returns every kind.
func All() []Kind {
	return []Kind{natsKind(), kafkaKind(), mosquittoKind(), rabbitKind(), NSQ(), Tandemq()}
}

// Server is a running broker. Tests share one, each with topics of its own.
type Server interface {
	// Topic makes a topic, whose name is letters and digits, and returns its URL. It
	// keeps what is published from now on for its first reader, which may come later.
	Topic(ctx context.Context, name string) (url string, err error)

	// Restart kills the broker, starts it again with its files, and waits until it serves.
	Restart(ctx context.Context) error

	// Produce and Consume use the broker's own client as its users would for speed,
	// with every message confirmed, and know nothing of Tandem. They last until ctx ends.
	Produce(ctx context.Context, topic string) (Producer, error)
	// Consume returns once it is subscribed. It calls handle on one goroutine at a time.
	Consume(ctx context.Context, topic string, handle func(body []byte)) error
}

// logServer is the Server of a Kind that is a log.
type logServer interface {
	// Discard removes all that a topic holds, as its retention would.
	Discard(ctx context.Context, topic string) error
	// Remake deletes a topic, and makes it again.
	Remake(ctx context.Context, topic string) error
	// Append stores one record with the broker's own client, always in the same lane.
	Append(ctx context.Context, topic string, body []byte) error
	// WhileDown kills the broker, calls change, and starts the broker again.
	WhileDown(ctx context.Context, change func() error) error
}
