package transport

import (
	"errors"
	"strings"

	"github.com/tandem-platform/tandem/model/wire"
)

// TypeUnreadable is the type of the messages that [Unreadable] returns. No model has a message of this
// type.
const TypeUnreadable = 0

const maxUnreadableCauseBytes = 1 << 10

// Unreadable returns a placeholder for input that could not be decoded into a message. An app that
// receives the placeholder makes a dead letter of it. Its payload has the cause as field 1, and as much
// of the input as fits as field 2.
func Unreadable(input []byte, cause error) Message {
	text := cause.Error()
	b, fields := wire.BeginFields(nil)
	b = wire.AppendString(fields.Add(b, 1), strings.ToValidUTF8(text[:min(len(text), maxUnreadableCauseBytes)], "?"))
	return Message{Payload: wire.AppendBytes(fields.Add(b, 2), input[:min(len(input), MaxMessageBytes-2*maxUnreadableCauseBytes)])}
}

// WhyUnreadable returns the cause in a message that [Unreadable] made, and nil for every other message.
func WhyUnreadable(m Message) error {
	if m.Type != TypeUnreadable {
		return nil
	}
	r := wire.NewReader(m.Payload)
	if !r.SeekField(1) {
		return nil
	}
	if cause := r.Text(); r.Err() == nil {
		return errors.New(cause)
	}
	return nil
}
