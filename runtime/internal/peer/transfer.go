package peer

import (
	"bytes"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// A snapshot's rows are in the two nodes' memories until the last has come, so a state transfer outlasts
// a broken link, but not either process. Both nodes wait this many timeouts for the link to come back.
const resumeTimeouts = 60

func resumeTime(limits *env.Limits) time.Duration { return resumeTimeouts * limits.Timeout }

// resumeBytes is the most that a leader keeps for a joining backup, of records and of chunks each.
func resumeBytes(limits *env.Limits) int { return 2 * limits.BacklogBytes }

// outgoing is a state transfer that the backup has yet to store.
type outgoing struct {
	member register.Member
	base   uint64
	digest *replica.Digest // nil until the snapshot has ended

	chunks    ring.Queue[[]byte] // that the backup has not confirmed
	bytes     int                // in those
	confirmed uint64             // the bytes before them
}

func (o *outgoing) add(chunks []byte) {
	o.chunks.Push(bytes.Clone(chunks))
	o.bytes += len(chunks)
}

// has reports whether the backup could have got so far, and all that follows is at hand.
func (o *outgoing) has(chunkBytes uint64) bool {
	return chunkBytes >= o.confirmed && chunkBytes-o.confirmed <= uint64(o.bytes)
}

// confirm lets go of the chunks before an offset that the transfer has.
func (o *outgoing) confirm(chunkBytes uint64) {
	for o.confirmed < chunkBytes {
		first := o.chunks.Front()
		n := int(min(chunkBytes-o.confirmed, uint64(len(*first))))
		*first = (*first)[n:]
		o.confirmed += uint64(n)
		o.bytes -= n
		if len(*first) == 0 {
			o.chunks.Pop()
		}
	}
}

// continues reports whether an offer asks for the rest of this transfer, which may be nil.
func (o *outgoing) continues(offer replica.Offer) bool {
	return o != nil && offer.Member == o.member && offer.Transfer.Base == o.base && o.has(offer.Transfer.ChunkBytes)
}

// appendRest appends what the backup lacks. A chunk has rows as they were at the base, so it may come
// earlier than it first did, though never after a record that changes one of them.
func (o *outgoing) appendRest(b, records []byte) []byte {
	for i := range o.chunks.Len() {
		b = append(b, *o.chunks.At(i)...)
	}
	b = append(b, records...)
	if o.digest != nil {
		b = digest(*o.digest).appendTo(b)
	}
	return b
}

// incoming is a state transfer that this node has yet to store.
type incoming struct {
	replica.PartialTransfer
	install      Install
	primary      register.Member
	awaitsChunks bool
	cutAt        time.Duration // when its link was last lost
}
