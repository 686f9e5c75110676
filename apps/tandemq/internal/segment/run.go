package segment

import (
	"encoding/binary"
	"iter"
	"time"
)

// Limits.
const (
	MaxMessageBytes  = 1 << 20
	MaxEnvelopeBytes = 1<<20 + 64<<10 // SQS counts attributes with the body, so they may be most of a message

	// A run is read whole to get at one message, so it ends at either of these.
	runBytes    = 32 << 10
	runMessages = 1024
)

// A run's body is the first message's sequence (8 bytes), the time in Unix
// nanoseconds (8), the count (2), flags (1), the envelope that its messages share, and
// their bodies. The envelope and each body come after their lengths, as uvarints.
const (
	firstAt    = PrefixBytes
	timeAt     = firstAt + 8
	countAt    = timeAt + 8
	flagsAt    = countAt + 2
	envelopeAt = flagsAt + 1

	flagAside = 1
)

// Run is consecutive messages that were sent together. It aliases its block.
type Run struct {
	First     uint64
	Count     int
	UnixNanos int64
	Aside     bool   // it was sent with a delay, so a queue's cursor passes over it
	Envelope  []byte // encoded; empty if it has nothing

	bodies []byte
}

// ParseRun checks a block, and returns its run.
func ParseRun(block []byte) (Run, error) {
	if _, err := open(block, KindRun); err != nil {
		return Run{}, err
	} else if len(block) < envelopeAt {
		return Run{}, errMalformed
	}
	fields := 0
	for rest := block[envelopeAt:]; len(rest) > 0; fields++ {
		length, n := binary.Uvarint(rest)
		if n <= 0 || length > uint64(len(rest)-n) {
			return Run{}, errMalformed
		}
		rest = rest[n+int(length):]
	}
	if fields < 2 || fields-1 != int(order.Uint16(block[countAt:])) {
		return Run{}, errMalformed
	}
	return runOf(block), nil
}

func runOf(block []byte) Run {
	r := Run{First: order.Uint64(block[firstAt:]), Count: int(order.Uint16(block[countAt:])), UnixNanos: int64(order.Uint64(block[timeAt:]))}
	r.Aside = block[flagsAt]&flagAside != 0
	r.Envelope, r.bodies = cut(block[envelopeAt:])
	return r
}

func cut(b []byte) (field, rest []byte) {
	length, n := uint64(b[0]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(b)
	}
	end := n + int(length)
	return b[n:end:end], b[end:]
}

// Next returns the sequence that follows the last message's.
func (r Run) Next() uint64 { return r.First + uint64(r.Count) }

// Time returns when the messages were stored.
func (r Run) Time() time.Time { return time.Unix(0, r.UnixNanos).UTC() }

// From returns the run without the messages before a sequence.
func (r Run) From(sequence uint64) Run {
	for ; r.First < sequence && r.Count > 0; r.First, r.Count = r.First+1, r.Count-1 {
		_, r.bodies = cut(r.bodies)
	}
	return r
}

// Until returns the run without the messages from a sequence on.
func (r Run) Until(sequence uint64) Run {
	if sequence < r.Next() {
		rest := r.From(sequence)
		r.Count, r.bodies = r.Count-rest.Count, r.bodies[:len(r.bodies)-len(rest.bodies)]
	}
	return r
}

// Body returns that of a message which the run has.
func (r Run) Body(sequence uint64) []byte {
	body, _ := cut(r.From(sequence).bodies)
	return body
}

// All visits the messages' sequences and bodies.
func (r Run) All() iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		var body []byte
		for sequence, rest := r.First, r.bodies; len(rest) > 0; sequence++ {
			if body, rest = cut(rest); !yield(sequence, body) {
				return
			}
		}
	}
}

// Clone returns a run that does not alias the block.
func (r Run) Clone() Run {
	b := append(append(make([]byte, 0, len(r.Envelope)+len(r.bodies)), r.Envelope...), r.bodies...)
	r.Envelope, r.bodies = b[:len(r.Envelope):len(r.Envelope)], b[len(r.Envelope):]
	return r
}
