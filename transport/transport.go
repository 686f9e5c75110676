// Package transport defines the messages that travel to and from a Tandem app, whether over direct TCP
// or through a broker. To send or receive them, use package client, or package fabric for a broker.
//
// Delivery is exactly once, by these rules:
//
//   - A sender numbers its messages on each channel. The number is part of the message's [Position],
//     and messages are delivered in that order, without gaps.
//   - The sender keeps each message until the receiver acknowledges (acks) it. After a failure, it
//     sends the unacked messages again with the same positions.
//   - The receiver keeps a watermark, or mark: the position of the last message that it took. It
//     ignores every message at or before the watermark.
package transport

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// MaxMessageBytes is the limit on an encoded message.
const MaxMessageBytes = 4 << 20

// ErrTooLarge is the error for a message over MaxMessageBytes.
var ErrTooLarge = errors.New("the message is over the limit of 4 MiB")

// ErrUnknownMessage is the error for decoding a message whose type the receiver's model does not have
// yet, or has retired.
var ErrUnknownMessage = errors.New("the model has no such message")

// WithHost returns address with the loopback host filled in, if it is a bare ":PORT". Wherever Tandem
// takes an address, ":PORT" means loopback.
func WithHost(address string) string {
	if strings.HasPrefix(address, ":") {
		return "127.0.0.1" + address
	}
	return address
}

// Position is a message's place in its stream: the epoch in which its sender
// made it, and its sequence.
type Position = journal.Position

// Proof is four numbers that an app keeps beside a source's watermark. With them, a reader of a
// broker's log checks that the log is still the one that it has read.
type Proof [2]Position

// Message is an encoded message.
type Message struct {
	Position Position
	Type     uint32 // the message's id in the model
	Payload  []byte // MessagePack
}

// DeadLetters is the channel on which every app sends a DeadLetter for each
// message that it could not process.
const DeadLetters = model.DeadLetters

// DeadLetter is a message that an app could not process, and why.
type DeadLetter struct {
	Message Message
	Source  string // the sender's name, a slash, and the channel; or "timer", "self" or "effect"
	Channel string // empty for a message that is the app's own
	Cause   string
	At      time.Time
	Answer  []byte // for an effect, whose message is Message: how it ended, in the runtime's own encoding
}

// AppendTo appends the dead letter's encoding.
func (d *DeadLetter) AppendTo(b []byte) []byte {
	b, fields := wire.BeginFields(b)
	b = wire.AppendUint(fields.Add(b, 1), d.Message.Position.Epoch)
	b = wire.AppendUint(fields.Add(b, 2), d.Message.Position.Seq)
	b = wire.AppendUint(fields.Add(b, 3), uint64(d.Message.Type))
	b = wire.AppendBytes(fields.Add(b, 4), d.Message.Payload)
	b = wire.AppendString(fields.Add(b, 5), d.Source)
	b = wire.AppendString(fields.Add(b, 6), d.Cause)
	b = wire.AppendString(fields.Add(b, 8), d.Channel)
	if len(d.Answer) > 0 {
		b = wire.AppendBytes(fields.Add(b, 9), d.Answer)
	}
	return wire.AppendTime(fields.Add(b, 7), d.At)
}

// Decode reads the payload of a message from the DeadLetters channel.
func (d *DeadLetter) Decode(payload []byte) error {
	r := wire.NewReader(payload)
	*d = DeadLetter{}
	for n := r.Map(); n > 0; n-- {
		switch r.Uint(16) {
		case 1:
			d.Message.Position.Epoch = r.Uint(64)
		case 2:
			d.Message.Position.Seq = r.Uint(64)
		case 3:
			d.Message.Type = uint32(r.Uint(32))
		case 4:
			d.Message.Payload = append([]byte(nil), r.Raw()...)
		case 5:
			d.Source = r.Text()
		case 6:
			d.Cause = r.Text()
		case 7:
			d.At = r.Time()
		case 8:
			d.Channel = r.Text()
		case 9:
			d.Answer = append([]byte(nil), r.Raw()...)
		default:
			r.Skip()
		}
	}
	if err := r.Finish(); err != nil {
		return fmt.Errorf("dead letter: %w", err)
	}
	return nil
}
