package segment

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// Drafts is runs that have yet to be given their sequences and time. The zero value has none.
type Drafts struct {
	encoded []byte
	starts  []int
}

// Draft is one of them.
type Draft []byte

// Add copies a message. It joins the last run if that has room and the same envelope.
func (d *Drafts) Add(envelope, body []byte) {
	if len(d.starts) == 0 || !d.last().takes(envelope, body) {
		d.starts = append(d.starts, len(d.encoded))
		d.encoded = append(begin(d.encoded, KindRun), make([]byte, envelopeAt-PrefixBytes)...)
		d.encoded = append(binary.AppendUvarint(d.encoded, uint64(len(envelope))), envelope...)
	}
	d.encoded = append(binary.AppendUvarint(d.encoded, uint64(len(body))), body...)
	last := d.last()
	order.PutUint16(last[countAt:], uint16(last.Count()+1))
}

func (d *Drafts) last() Draft { return d.encoded[d.starts[len(d.starts)-1]:] }

func (d Draft) takes(envelope, body []byte) bool {
	own, _ := cut(d[envelopeAt:])
	return len(d)+len(body) <= runBytes && d.Count() < runMessages && bytes.Equal(own, envelope)
}

// Bytes returns how much they will take.
func (d *Drafts) Bytes() int { return len(d.encoded) }

// Reset empties it, and keeps its memory.
func (d *Drafts) Reset() { d.encoded, d.starts = d.encoded[:0], d.starts[:0] }

// All visits the drafts.
func (d *Drafts) All() iter.Seq[Draft] {
	return func(yield func(Draft) bool) {
		for i, start := range d.starts {
			end := len(d.encoded)
			if i+1 < len(d.starts) {
				end = d.starts[i+1]
			}
			if !yield(d.encoded[start:end]) {
				return
			}
		}
	}
}

// Without returns a copy that lacks so many messages at the front.
func (d *Drafts) Without(count int) *Drafts {
	rest := new(Drafts)
	for draft := range d.All() {
		run := runOf(draft)
		for _, body := range run.All() {
			if count--; count < 0 {
				rest.Add(run.Envelope, body)
			}
		}
	}
	return rest
}

// Count returns how many messages it has.
func (d Draft) Count() int { return int(order.Uint16(d[countAt:])) }

// Stamp makes the draft a block, in place. It may be stamped again.
func (d Draft) Stamp(first uint64, unixNanos int64, aside bool) []byte {
	order.PutUint64(d[firstAt:], first)
	order.PutUint64(d[timeAt:], uint64(unixNanos))
	if d[flagsAt] = 0; aside {
		d[flagsAt] = flagAside
	}
	return seal(d)
}

// Run returns that of a draft which has been stamped. It aliases the draft's bodies.
func (d Draft) Run() Run { return runOf(d) }
