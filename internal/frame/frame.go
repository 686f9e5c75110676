// Package frame is the wire format of direct TCP. Each frame is a block.
//
// The side that dials sends a Hello, and is answered with a Welcome or a
// Refusal. Then batches of messages go one way and acks the other, or requests
// one way and replies the other. Each connection carries one channel, so an
// ack never waits behind data.
package frame

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Kinds of frame.
const (
	KindHello       block.Kind = 16
	KindWelcome     block.Kind = 17
	KindRefusal     block.Kind = 18
	KindBatch       block.Kind = 19
	KindAck         block.Kind = 20 // all up to it is safe with the receiver
	KindHeartbeat   block.Kind = 21 // the node is alive and leads; any body says why it holds work back
	KindGoodbye     block.Kind = 22 // the sender will never use its name again; the node hangs up
	KindRequest     block.Kind = 23
	KindReply       block.Kind = 24
	KindSparseBatch block.Kind = 25 // a batch with a Span
	KindProof       block.Kind = 26 // for the batches that follow it
)

// A hello has the lowest version that can hold it, so that older nodes take all that they can.
const (
	version       = 1
	pinnedVersion = 2 // adds Hello.Cluster
)

// Limits on frames.
const (
	MaxHelloBytes = 8 << 10
	MaxNameBytes  = 128

	// MaxBytes leaves room around the largest message for a dead letter's fields.
	MaxBytes = transport.MaxMessageBytes + 64<<10

	// BatchBytes is the size past which a writer starts another batch.
	BatchBytes = 64 << 10
)

// Timing that both ends of a connection must agree on.
const (
	// HeartbeatInterval is the longest that a leading node stays silent.
	HeartbeatInterval = 100 * time.Millisecond
	// Silence is how long a client waits for a frame before it looks for another primary.
	Silence = 600 * time.Millisecond
	// HelloTimeout is how long a node holds a Hello that it cannot yet welcome. It
	// may be about to lead, and the client then loses no time in dialling again.
	HelloTimeout = time.Second
)

// AnonymousPrefix starts the name of a sender that nobody will resume.
const AnonymousPrefix = "~"

// Mode is what a connection is for.
type Mode uint8

// The modes.
const (
	Send      Mode = iota // batches to the app
	Subscribe             // batches from the app, which keeps them until they are acked
	Watch                 // batches from the app, beside any subscriber, and never acked
	Call                  // requests that carry messages
	Manage                // other requests, which a full outbox must not hold back
)

// Hello opens a connection.
type Hello struct {
	Mode     Mode
	Model    string
	Channel  string
	Name     string             // of the sender or subscriber
	Instance uint64             // random, to tell a client from another of its name
	Again    bool               // it has been welcomed before, so it takes no other's place
	After    transport.Position // the subscriber's watermark
	Term     uint64             // the highest that it has been welcomed in, so that a site that has been replaced turns it away
	Token    string             // a secret
	Without  uint8              // the scopes that the client gives up, as in package secure
	Cluster  string             // if set, only that cluster and those restored with it take the client

	// To is what the client takes this pair for, or zero if any shard will do. Its
	// Generation, unless zero, is the first whose layout the client has not been told.
	To shard.Place

	// For a subscriber.
	Group   string
	Filter  string
	Member  shard.Place // its own place, if it is a shard and wants only its part
	Routing string      // by which to find that part
}

// AppendTo appends the frame.
func (h Hello) AppendTo(b []byte) []byte {
	needed := uint64(version)
	if h.Cluster != "" {
		needed = pinnedVersion
	}
	body := wire.AppendUint(wire.AppendUint(nil, needed), uint64(h.Mode))
	body = wire.AppendString(wire.AppendString(wire.AppendString(body, h.Model), h.Channel), h.Name)
	body = h.After.AppendTo(wire.AppendBool(wire.AppendUint(body, h.Instance), h.Again))
	body = h.To.AppendTo(wire.AppendUint(wire.AppendString(body, h.Token), uint64(h.Without)))
	body = h.Member.AppendTo(wire.AppendString(wire.AppendString(body, h.Group), h.Filter))
	body = wire.AppendUint(wire.AppendBytes(body, []byte(h.Routing)), h.Term)
	if needed == pinnedVersion {
		body = wire.AppendString(body, h.Cluster)
	}
	return block.Append(b, KindHello, body)
}

// ParseHello reads a connection's first frame.
func ParseHello(b block.Block) (Hello, error) {
	r := wire.NewReader(b.Body())
	if b.Kind() != KindHello {
		return Hello{}, Unexpected(b)
	}
	theirs := r.Uint(64)
	if r.Err() == nil && theirs != version && theirs != pinnedVersion {
		return Hello{}, fmt.Errorf("the client speaks protocol version %d, and this node up to version %d", theirs, pinnedVersion)
	}
	h := Hello{Mode: Mode(r.Uint(8)), Model: r.Text(), Channel: r.Text(), Name: r.Text(), Instance: r.Uint(64), Again: r.Bool(), After: journal.ReadPosition(r)}
	h.Token, h.Without, h.To = r.Text(), uint8(r.Uint(8)), shard.ReadPlace(r)
	h.Group, h.Filter, h.Member, h.Routing = r.Text(), r.Text(), shard.ReadPlace(r), r.Text()
	h.Term = r.Uint(64)
	if theirs == pinnedVersion {
		h.Cluster = r.Text()
	}
	if err := r.Finish(); err != nil {
		return Hello{}, fmt.Errorf("hello: %w", err)
	}
	if h.Mode > Manage {
		return Hello{}, fmt.Errorf("hello: there is no mode %d", h.Mode)
	} else if h.Member.Index >= max(h.Member.Count, 1) || h.To.Index >= max(h.To.Count, 1) {
		return Hello{}, errors.New("hello: a shard's index is out of range")
	}
	return h, CheckName(h.Name)
}

// CheckName checks the name of a sender or subscriber.
func CheckName(name string) error {
	if name == "" || len(name) > MaxNameBytes {
		return fmt.Errorf("a client's name must have 1 to %d bytes, not %d", MaxNameBytes, len(name))
	}
	return nil
}

// Refusal ends a connection.
type Refusal struct {
	Final  bool // trying again cannot help
	Reason string
	// Moved is the app's shard.Layout, for a client that took it to be otherwise.
	// From a relay it is Relayed, and then a byte for each shard.
	Moved string
}

// Relayed says that every shard is reached through the address that was dialled.
const Relayed = "*"

const maxReasonBytes = 1 << 10

// MovedTo returns where err says that the app's shards are, if it does.
func MovedTo(err error) string {
	if refusal := new(Refusal); errors.As(err, &refusal) {
		return refusal.Moved
	}
	return ""
}

func (r *Refusal) Error() string { return "refused: " + r.Reason }

// AppendTo appends the frame.
func (r *Refusal) AppendTo(b []byte) []byte {
	reason := r.Reason[:min(len(r.Reason), maxReasonBytes)]
	return block.Append(b, KindRefusal, wire.AppendString(wire.AppendString(wire.AppendBool(nil, r.Final), reason), r.Moved))
}

// IsFinal reports whether err is a refusal that trying again cannot help.
func IsFinal(err error) bool {
	var refusal *Refusal
	return errors.As(err, &refusal) && refusal.Final
}

// Unexpected returns the error that a frame out of place stands for: a
// *Refusal if it is one.
func Unexpected(b block.Block) error {
	r := wire.NewReader(b.Body())
	if b.Kind() == KindRefusal {
		if refusal := (&Refusal{Final: r.Bool(), Reason: r.Text(), Moved: r.Text()}); r.Finish() == nil {
			return refusal
		}
	}
	return fmt.Errorf("a frame of kind %d is out of place", b.Kind())
}

// Welcome accepts a connection.
type Welcome struct {
	Cluster   string             // positions from different clusters cannot be compared
	Watermark transport.Position // how far a sender's messages have been processed
	Highest   transport.Position // and how far some partitions' have, if a reshard has left them ahead
	Place     shard.Place
	Routing   string // the channel's, for a sender or a caller
	Term      uint64 // rises with each change of the primary site; zero until the first

	Proof transport.Proof // left out if it is zero, so only a sender that has given one is sent one
}

// AppendTo appends the frame.
func (w Welcome) AppendTo(b []byte) []byte {
	body := w.Place.AppendTo(w.Highest.AppendTo(w.Watermark.AppendTo(wire.AppendString(nil, w.Cluster))))
	body = wire.AppendUint(wire.AppendBytes(body, []byte(w.Routing)), w.Term)
	if w.Proof != (transport.Proof{}) {
		body = appendProof(body, w.Proof)
	}
	return block.Append(b, KindWelcome, body)
}

// ParseWelcome reads the answer to a Hello.
func ParseWelcome(b block.Block) (Welcome, error) {
	if b.Kind() != KindWelcome {
		return Welcome{}, Unexpected(b)
	}
	r := wire.NewReader(b.Body())
	w := Welcome{Cluster: r.Text(), Watermark: journal.ReadPosition(r), Highest: journal.ReadPosition(r), Place: shard.ReadPlace(r), Routing: r.Text(), Term: r.Uint(64)}
	if r.More() {
		w.Proof = readProof(r)
	}
	return w, r.Finish()
}

// AppendAck appends an ack.
func AppendAck(b []byte, p transport.Position) []byte {
	start := len(b)
	b = p.AppendTo(block.Begin(b, KindAck))
	block.Seal(b[start:])
	return b
}

// ParseAck reads an ack.
func ParseAck(b block.Block) (transport.Position, error) {
	if b.Kind() != KindAck {
		return transport.Position{}, Unexpected(b)
	}
	r := wire.NewReader(b.Body())
	return journal.ReadPosition(r), r.Finish()
}

// Skips reports whether next is new to a receiver, and does not follow on from its watermark.
func Skips(watermark, next transport.Position) bool {
	return watermark.Seq != 0 && next.After(watermark) && next.Seq != watermark.Seq+1
}

// Discontinuity says what it means that the message at next came after watermark,
// when their sequences are not consecutive.
func Discontinuity(watermark, next transport.Position) string {
	if next.Seq <= watermark.Seq {
		return "the sender has lost history that was already received here"
	}
	return "messages are missing: they were acked, and are no longer with their sender"
}
