package fabric

import "github.com/tandem-platform/tandem/transport"

const chunkBytes = 256 << 10

// backlog is the messages that a broker has yet to confirm. It reuses its memory,
// but add never moves or changes what waiting has returned.
type backlog struct {
	bytes    int
	messages []Outgoing // those before first have been dropped
	first    int
	chunks   []chunk // oldest first
	dropped  transport.Position
}

// chunk holds bodies, end to end.
type chunk struct {
	bodies []byte
	last   transport.Position
}

func (b *backlog) waiting() []Outgoing { return b.messages[b.first:] }

// add copies the body and the key.
func (b *backlog) add(m Outgoing) {
	c := b.chunkFor(len(m.Body) + len(m.Key))
	start := len(c.bodies)
	c.bodies, c.last = append(c.bodies, m.Body...), m.Position
	m.Body = c.bodies[start:len(c.bodies):len(c.bodies)]
	if m.Key != nil {
		c.bodies = append(c.bodies, m.Key...)
		m.Key = c.bodies[start+len(m.Body) : len(c.bodies) : len(c.bodies)]
	}
	b.messages, b.bytes = append(b.messages, m), b.bytes+len(m.Body)
}

func (b *backlog) chunkFor(size int) *chunk {
	if n := len(b.chunks); n > 0 && cap(b.chunks[n-1].bodies)-len(b.chunks[n-1].bodies) >= size {
		return &b.chunks[n-1]
	}
	var spare []byte
	for cap(spare) < size && len(b.chunks) > 0 && !b.chunks[0].last.After(b.dropped) {
		spare = b.chunks[0].bodies[:0]
		b.chunks[0] = chunk{}
		b.chunks = b.chunks[1:]
	}
	if cap(spare) < size {
		spare = make([]byte, 0, max(size, chunkBytes))
	}
	b.chunks = append(b.chunks, chunk{bodies: spare})
	return &b.chunks[len(b.chunks)-1]
}

// drop ends the use of what waiting has returned.
func (b *backlog) drop(count int) {
	for _, m := range b.waiting()[:count] {
		b.bytes, b.dropped = b.bytes-len(m.Body), m.Position
	}
	// Sliding down only past its own length keeps the copying cheap.
	b.first += count
	if b.first >= len(b.waiting()) {
		b.messages, b.first = append(b.messages[:0], b.waiting()...), 0
	}
}
