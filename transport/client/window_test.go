package client

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// receiver takes frames as a shard would.
type receiver struct {
	watermark transport.Position
	had       []transport.Position
}

func (r *receiver) take(t *testing.T, frames []byte) {
	for scanner := block.NewScanner(bytes.NewReader(frames), frame.MaxBytes); scanner.Offset() < int64(len(frames)); {
		b, err := scanner.Next()
		if err != nil {
			t.Fatal(err)
		}
		batch, err := frame.ParseBatch(b)
		if err != nil || batch.First.Epoch == r.watermark.Epoch && frame.Skips(r.watermark, batch.Start()) {
			t.Fatalf("after %v came %+v, error %v", r.watermark, batch.Span, err)
		}
		for !batch.Empty() {
			if m := batch.Pop(); m.Position.After(r.watermark) && len(m.Payload) == int(m.Type) {
				r.had = append(r.had, m.Position)
			}
		}
		r.watermark = slices.MaxFunc([]transport.Position{r.watermark, batch.End()}, compare)
	}
}

func TestAWindowDeliversItsPartOnceWhateverIsLost(t *testing.T) {
	for seed := range uint64(100) {
		var (
			w     window
			r     receiver
			added []transport.Position
		)
		random, last := rand.New(rand.NewPCG(seed, 0)), transport.Position{Epoch: 1, Seq: 1}
		for range 500 {
			switch n := random.IntN(100); {
			case n < 70:
				if last.Seq += []uint64{1, 1, 2, 256, 257}[random.IntN(5)]; n == 0 {
					last = transport.Position{Epoch: last.Epoch + 1, Seq: 1 + random.Uint64N(2000)}
				}
				if size := random.IntN(1 << random.IntN(16)); random.IntN(3) > 0 {
					w.add(transport.Message{Position: last, Type: uint32(size), Payload: make([]byte, size)})
					added = append(added, last)
				}
			case n < 85:
				r.take(t, w.takeUnwritten(nil, last))
			case n < 95:
				w.acknowledge(r.watermark)
			default:
				w.takeUnwritten(nil, last) // is lost, and the next welcome has the watermark
				w.rewind()
				w.acknowledge(r.watermark)
			}
		}
		for frames := w.takeUnwritten(nil, last); len(frames) > 0; frames = w.takeUnwritten(nil, last) {
			r.take(t, frames)
		}
		if w.acknowledge(r.watermark); !slices.Equal(r.had, added) || r.watermark != last || w.bytes() != 0 {
			t.Fatalf("seed %d: %d of %d messages came, to %v of %v, and %d bytes are left", seed, len(r.had), len(added), r.watermark, last, w.bytes())
		}
	}
}
