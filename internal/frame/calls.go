package frame

import (
	"fmt"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// A request whose verb is a batch holds calls of its message's type, each with its own key and serial.
// Its reply holds the outcomes of the first few: at least one, and as many as the node had room for.
// The node remembers each call as if it had come alone, so the rest may be asked for in any way.

// BatchReplyBytes ends a batch once its outcomes pass it. With the largest reply on top, they still fit in a frame.
const BatchReplyBytes = MaxBytes - transport.MaxMessageBytes - 1<<10

// AppendCall appends a call to a batch's payload.
func AppendCall(b []byte, key string, serial uint64, payload []byte) []byte {
	return wire.AppendBytes(wire.AppendUint(wire.AppendString(b, key), serial), payload)
}

// ReadCall is the reverse of AppendCall. The call's payload aliases the reader's data.
func ReadCall(r *wire.Reader, call *Request) {
	call.Key = r.Text()
	call.Serial = r.Uint(64)
	call.Message.Payload = r.Raw()
	if len(call.Key) > MaxKeyBytes {
		r.Fail(fmt.Errorf("a call has a key of %d bytes", len(call.Key)))
	}
}

// AppendOutcome appends all of a reply but its id.
func (p *Reply) AppendOutcome(b []byte) []byte {
	return wire.AppendBytes(wire.AppendUint(wire.AppendUint(b, uint64(p.Outcome)), uint64(p.Type)), p.Payload)
}

// ReadOutcome is the reverse of AppendOutcome. The payload aliases the reader's data.
func ReadOutcome(r *wire.Reader) Reply {
	return Reply{Outcome: Outcome(r.Uint(8)), Type: uint32(r.Uint(32)), Payload: r.Raw()}
}
