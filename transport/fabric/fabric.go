// Package fabric carries a model's messages over message brokers, such as NATS and Kafka. An app uses
// it through package bridge. Any other program uses it directly, to publish to an app's topic or to
// read one:
//
//	topic, err := fabric.Parse("nats://127.0.0.1:4222/orders", nats.Driver())
//	orders, err := topic.Carrying(schema, "orders")
//	publisher, err := orders.Publish(ctx, fabric.Options{})
//
// Each broker has a [Driver], in a package beneath this one. A driver only moves bytes. This package
// does the rest in the same way for all brokers: it stamps each message with its publisher and
// position, converts JSON, retries, and drops duplicates.
//
// The documentation here speaks of two kinds of broker. A log, such as Kafka or NATS JetStream, gives
// each record a position, and lets a reader start after any position. A queue, such as MQTT or AMQP,
// delivers a record until the reader acks it. docs/fabrics.md is the manual.
package fabric

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// ErrTooLarge is the error for a message that is over a broker's limit.
var ErrTooLarge = errors.New("the message is over the broker's limit")

// ErrUncertain is the error for a log on which to go on could repeat or skip messages. Its text says what
// an operator can choose.
var ErrUncertain = errors.New("cannot tell")

// ErrDenied is the error for a right that the broker has not granted. Its text names the right.
var ErrDenied = errors.New("the broker denies a right")

// Driver is one kind of broker.
type Driver struct {
	Scheme    string
	TLSScheme string   // one that implies TLS, if the broker has such
	Params    []string // those of a URL's parameters that are its own
	Keyed     bool     // its records have keys, so it wants Outgoing.Key

	// Open checks an address, without using the network.
	Open func(Address) (Broker, error)
}

// Broker is one topic, stream or queue on a broker. A driver implements it.
//
// Each Reader and Writer has its own connection, and need not reconnect: after an error, the caller
// closes it, pauses, and opens another. It must therefore return an error if the broker goes silent.
// An error that wraps ErrDenied or ErrUncertain goes to the user instead.
// The context given to NewReader and NewWriter bounds only the opening.
type Broker interface {
	NewReader(ctx context.Context, from Reading) (Reader, error)

	// NewWriter's publisher has 1 to 100 of a-z, A-Z, 0-9, - and _, and is the
	// same after a failover. Any number of publishers may share a topic.
	NewWriter(ctx context.Context, publisher string) (Writer, error)
}

// Reading says where a Reader starts.
type Reading struct {
	// Consumer is the name under which a queue keeps what is not yet acked. It is
	// spelt as a publisher's is, is the same after a failover, and differs among
	// an app's shards, each of which must get every record.
	Consumer string

	// Resume is for a log, which calls it from NewReader for each of its lanes,
	// and starts after the position returned. Zero means the oldest record. It may
	// wait for long, while the log grows. A driver that calls Cursor in its place also
	// has the log checked.
	Resume func(ctx context.Context, lane string) (transport.Position, error)

	// Logger is for trouble that the Reader rides out. It may be nil.
	Logger *slog.Logger

	// Handled, unless it is nil, returns how far an app has got with a lane. It is for a log
	// that shows its consumers' lag, and may be called from any goroutine.
	Handled func(lane string) transport.Position

	bookmarks bookmarks // nil if the caller gives only Resume
	choices   choices
}

// Reader reads a topic, from one goroutine.
type Reader interface {
	// Read waits for a record, and returns all that are at hand, without waiting
	// for more. They are valid until the next call. It holds a bounded amount, and
	// leaves the rest with the broker. If ctx ends it returns that error, and may be
	// called again.
	//
	// Records come in order: a log's within each lane, and a queue's within each
	// publisher unless they are Unordered. A queue starts again at the oldest that is not acked.
	Read(ctx context.Context) ([]Record, error)

	// Ack lets a queue discard the oldest count records that Read has returned and
	// Ack has not yet covered. It may be called during a Read, but not during
	// another Ack. A log's is never called.
	Ack(count int) error

	Close()
}

// Record is one message as a broker stores it.
type Record struct {
	Body    []byte
	Subject string // the topic that a wildcard matched, on MQTT

	// Unordered is for a queue that keeps no order. A stamp then cannot tell a repeat
	// from a record that was overtaken, so none is dropped.
	Unordered bool

	// The rest is for logs.

	// Lane names a part of the topic that has an order of its own, in up to 100 bytes.
	Lane string
	// Position rises within a lane, and may skip. Its sequence is at least 1. A lane
	// that is deleted and made again gets a higher epoch, or else another name.
	Position transport.Position
	// Lost is how many sequences just before this one the broker discarded unread.
	Lost uint64
	// Filler marks a position that holds no message, such as a transaction's end.
	Filler bool
	// UnixMicros is the time that the log has stored with the record.
	UnixMicros int64
	// Identity says which log it is from. Cursor.Stamp sets it.
	Identity uint64
}

// Writer adds one publisher's messages to a topic, from one goroutine.
type Writer interface {
	// Tail returns the position of the publisher's last message in the topic, as of
	// NewWriter. A queue cannot tell, and returns zero: its readers drop the repeats.
	Tail() transport.Position

	// Write stores some of the messages from the front, in order, and returns how
	// many the broker has confirmed: at least one, unless it fails. After a failure
	// it may hold more, but never one without all before it. If the first that it
	// does not count can never fit, the error wraps ErrTooLarge.
	//
	// A log must store nothing if another Writer of the publisher has written since
	// this one was opened. That fences a deposed primary, and a late write.
	Write(ctx context.Context, messages []Outgoing) (held int, err error)

	Close()
}

// Retainer is a Writer to a log whose retention can remove all trace of a publisher. Its Tail
// is then zero, which does not show that an unconfirmed message was never stored.
type Retainer interface {
	Retention() Retention
}

// Retention is measured in anything that rises as the log grows, such as sequences or seconds.
type Retention struct {
	Removed    uint64 // when the Writer was opened, Tail knew of every write beyond this
	Latest     uint64 // all the publisher's later writes will be beyond this
	Unanswered bool   // the last Write failed, and may have been stored
}

// Searcher is a Writer to a log that can forget a publisher's position and still have its messages.
type Searcher interface {
	// SearchTail sets a Tail that is zero from the records that were written since a time. It may take long.
	SearchTail(ctx context.Context, since time.Time) error
}

// Outgoing is a message on its way to a broker.
type Outgoing struct {
	Body      []byte             // stamped with the publisher and the position; valid until Write returns
	Position  transport.Position // among its publisher's
	Partition shard.Partition    // messages of one partition must stay in one lane
	Key       []byte             // as text, for a Keyed driver; nil if the message has none
}
