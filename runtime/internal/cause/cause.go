// Package cause is the part of a record that says which message led to which of
// its operations. It follows them in one piece, so a replica never looks at it.
//
// It is a series of MessagePack arrays, of three sorts that their lengths tell apart:
//
//	[kind, channel, source, epoch]        the origin of the causes that follow
//	[…, caller, traceparent]              an origin that has either of those too
//	[gap, length, step, type, payload]    the cause of one transaction
//
// A transaction is length bytes of the operations, starting gap bytes after the
// last. Its message's sequence is step more than the last of that origin, or than
// zero. Operations in a gap are the runtime's own.
package cause

import (
	"errors"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
)

// Kind is the way in which a handler came to run.
type Kind uint8

// The kinds of cause.
const (
	Message Kind = iota + 1 // from a sender or another app
	Call                    // Source is its idempotency key, and Seq its serial
	Timer
	Retry     // of a dead letter, with the origin that it first had
	Start     // the start hooks, which have no message
	Command   // from an operator; otherwise as Call
	Local     // from the node's own process, with no message
	Self      // from the app itself, on one of the runtime's channels
	Reply     // a deferred one, on the same channels, with no message
	Answer    // of an effect, whose id is Source, and whose message this is
	Migration // of some rows, with no message
)

var kindNames = [...]string{
	Message: "message", Call: "call", Timer: "timer", Retry: "retry", Start: "start", Command: "command", Local: "local",
	Self: "self", Reply: "reply", Answer: "answer", Migration: "migration",
}

func (k Kind) String() string { return kindNames[k] }

// Origin is what a run of causes has in common.
type Origin struct {
	Kind    Kind
	Channel uint32 // zero if there is none
	Source  string
	Epoch   uint64
	frame.Requester
}

// Cause is why a transaction ran.
type Cause struct {
	Origin
	Seq     uint64
	Type    uint32
	Payload []byte

	Start, End int // of the transaction, in the record's operations
}

const (
	originFields  = 4
	causeFields   = 5
	requestFields = 6
	causeHeader   = 0x90 | causeFields // of its array

	keptBytes = 1 << 20
)

// Writer gathers the causes of one record.
type Writer struct {
	encoded []byte
	origin  Origin
	stated  bool // the origin is in encoded
	seq     uint64
	end     int
}

// Reset starts on a record whose operations will begin at an offset.
func (w *Writer) Reset(offset int) {
	if *w = (Writer{encoded: w.encoded[:0], end: offset}); cap(w.encoded) > keptBytes {
		w.encoded = nil
	}
}

// From sets the origin of the causes that follow. It takes no room until one does.
func (w *Writer) From(origin Origin) {
	if origin != w.origin {
		w.origin, w.stated = origin, false
	}
}

// Add notes the cause of the operations between two offsets.
func (w *Writer) Add(start, end int, seq uint64, messageType uint32, payload []byte) {
	if !w.stated {
		w.stateOrigin()
	}
	gap, length, step := uint64(start-w.end), uint64(end-start), seq-w.seq
	b := w.encoded
	if gap|length|step < wire.SmallUint {
		b = append(b, causeHeader, byte(gap), byte(length), byte(step))
	} else {
		b = append(b, causeHeader)
		for _, number := range [...]uint64{gap, length, step} {
			b = wire.AppendUint(b, number)
		}
	}
	w.encoded = wire.AppendBytes(wire.AppendUint(b, uint64(messageType)), payload)
	w.seq = seq
	w.end = end
}

func (w *Writer) stateOrigin() {
	o := &w.origin
	fields := originFields
	if o.Requester != (frame.Requester{}) {
		fields = requestFields
	}
	b := wire.AppendUint(wire.AppendArray(w.encoded, fields), uint64(o.Kind))
	b = wire.AppendUint(wire.AppendString(wire.AppendUint(b, uint64(o.Channel)), o.Source), o.Epoch)
	if fields == requestFields {
		b = wire.AppendString(wire.AppendString(b, o.Name), o.TraceParent)
	}
	w.encoded = b
	w.stated = true
	w.seq = 0
}

// Bytes returns the causes so far.
func (w *Writer) Bytes() []byte { return w.encoded }

var errMalformed = errors.New("a cause has no known origin, or lies outside its record")

// Parse appends to causes those of a record that has so many bytes of
// operations. Their payloads alias encoded.
func Parse(causes []Cause, encoded []byte, opsBytes int) ([]Cause, error) {
	var (
		r wire.Reader
		c Cause
	)
	for r.Reset(encoded); r.More(); {
		switch fields := r.Array(); fields {
		case originFields, requestFields:
			c.Origin = Origin{Kind: Kind(r.Uint(8)), Channel: uint32(r.Uint(32)), Source: r.Text(), Epoch: r.Uint(64)}
			c.Seq = 0
			if fields == requestFields {
				c.Requester = frame.Requester{Name: r.Text(), TraceParent: r.Text()}
			}
		case causeFields:
			gap, length := r.Uint(32), r.Uint(32)
			if c.Kind < Message || c.Kind > Migration || gap+length > uint64(opsBytes-c.End) {
				return nil, errMalformed
			}
			c.Start, c.End = c.End+int(gap), c.End+int(gap+length)
			c.Seq, c.Type, c.Payload = c.Seq+r.Uint(64), uint32(r.Uint(32)), r.Raw()
			causes = append(causes, c)
		default:
			return nil, errMalformed
		}
	}
	return causes, r.Err()
}
