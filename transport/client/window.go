package client

import (
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
)

// window holds the messages that one shard has yet to ack, packed end to end.
type window struct {
	acked   transport.Position
	written transport.Position // how far the current connection has been told of

	packed []byte
	runs   []run
	// Those before first have been acked, and those before unwritten written.
	first, unwritten cursor
	open             bool // the last run has never been written, so it may grow
	lastAt           int  // where its last message is

	proofs     proofs
	congestion congestion

	more      pace.Signal
	idle      bool // its writer waits for more
	gathering bool // its writer waits for an ack, or for a full run
}

// run is the messages of one frame.
type run struct {
	first, last transport.Position
	bytes       int
}

type cursor struct{ run, offset int }

func (w *window) bytes() int { return len(w.packed) - w.first.offset }

func (w *window) add(m transport.Message) {
	if !w.open || !w.extend(m.Position) {
		w.runs, w.open = append(w.runs, run{first: m.Position}), true
	}
	w.lastAt = len(w.packed)
	w.packed = frame.Pack(w.packed, m.Type, m.Payload)
	tail := &w.runs[len(w.runs)-1]
	tail.last, tail.bytes = m.Position, tail.bytes+len(w.packed)-w.lastAt
	w.open = tail.bytes < frame.BatchBytes/2
	if !w.open {
		w.stopGathering()
	}
}

// shouldGather reports whether a few messages had better wait for company. At an app that is
// behind they would only wait in its queue, and a small frame costs both sides as much as 50 messages.
func (w *window) shouldGather() bool {
	return w.open && w.unwritten.run == len(w.runs)-1 && w.unwritten.run > w.first.run && w.congestion.isQueueing()
}

func (w *window) stopGathering() {
	if w.gathering {
		w.gathering = false
		w.more.Notify()
	}
}

// extend prepares the last run for a message, if that can follow.
func (w *window) extend(next transport.Position) bool {
	last := w.runs[len(w.runs)-1].last
	skipped := next.Seq - last.Seq - 1
	if next.Epoch != last.Epoch || skipped > frame.MaxSkip {
		return false
	}
	frame.Skip(w.packed[w.lastAt:], uint8(skipped))
	return true
}

// step returns the run at a cursor, and moves that past it.
func (w *window) step(c *cursor) (frame.Batch, transport.Position) {
	r := w.runs[c.run]
	*c = cursor{c.run + 1, c.offset + r.bytes}
	return frame.Batch{First: r.first, Packed: w.packed[c.offset-r.bytes : c.offset]}, r.last
}

func (w *window) acknowledge(p transport.Position) {
	w.acked = p
	w.proofs.acknowledge(p)
	w.congestion.acked(p)
	w.stopGathering()
	for w.first.run < len(w.runs) && !w.runs[w.first.run].last.After(p) {
		w.step(&w.first)
	}
	w.open = w.open && w.first.run < len(w.runs)
	if p.After(w.written) {
		w.rewind()
	}
	// Sliding down only past three times its length keeps the copying cheap.
	if gone := w.first; gone.offset >= 3*w.bytes() {
		w.packed, w.runs = append(w.packed[:0], w.packed[gone.offset:]...), append(w.runs[:0], w.runs[gone.run:]...)
		w.first = cursor{}
		w.unwritten = cursor{w.unwritten.run - gone.run, w.unwritten.offset - gone.offset}
		w.lastAt -= gone.offset
	}
}

func (w *window) rewind() {
	w.written = w.acked
	w.unwritten = w.first
	w.congestion.probe = transport.Position{}
	w.proofs.written = transport.Position{}
}

// unacked appends the messages, whose payloads alias the window.
func (w *window) unacked(messages []transport.Message) []transport.Message {
	for c := w.first; c.run < len(w.runs); {
		for batch, _ := w.step(&c); !batch.Empty(); {
			messages = append(messages, batch.Pop())
		}
	}
	return messages
}

// takeUnwritten appends the next few frames of a stream that has reached a position.
func (w *window) takeUnwritten(frames []byte, reached transport.Position) []byte {
	if w.shouldGather() {
		w.gathering = true
		return frames
	}
	if !reached.After(w.written) {
		frames = w.proofs.appendCovering(frames, w.written)
	}
	for reached.After(w.written) && len(frames) < 4*frame.BatchBytes {
		batch, through := frame.Batch{First: reached}, reached
		if w.unwritten.run < len(w.runs) {
			batch, through = w.step(&w.unwritten)
			for !batch.First.After(w.written) {
				batch.Pop()
			}
		}
		if w.unwritten.run == len(w.runs) {
			w.open = false
			if through.Epoch == reached.Epoch {
				through = reached
			}
		}
		batch.Span = frame.Span{From: min(w.written.Seq+1, batch.First.Seq), Through: through.Seq}
		frames = batch.AppendTo(w.proofs.appendCovering(frames, through))
		w.written = through
		w.congestion.sent(through)
	}
	w.idle = len(frames) == 0
	return frames
}
