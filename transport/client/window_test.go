package client

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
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
			w.congestion = congestion{latest: time.Duration(seed%2) * time.Second} // the odd seeds gather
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
		for w.acknowledge(r.watermark); r.watermark != last; w.acknowledge(r.watermark) {
			frames := w.takeUnwritten(nil, last)
			if len(frames) == 0 {
				t.Fatalf("seed %d: nothing is sent, though all that has been is acked", seed)
			}
			r.take(t, frames)
		}
		if w.acknowledge(r.watermark); !slices.Equal(r.had, added) || r.watermark != last || w.bytes() != 0 {
			t.Fatalf("seed %d: %d of %d messages came, to %v of %v, and %d bytes are left", seed, len(r.had), len(added), r.watermark, last, w.bytes())
		}
	}
}

func TestMessagesWaitForCompanyOnlyBehindALateAck(t *testing.T) {
	for _, c := range []struct {
		what      string
		latest    time.Duration
		bytes     int
		wantsWait bool
	}{
		{"a prompt app", 200 * time.Microsecond, 10, false},
		{"an app that is behind", 50 * time.Millisecond, 10, true},
		{"a full frame for that", 50 * time.Millisecond, frame.BatchBytes, false},
	} {
		w := window{more: pace.NewSignal(), congestion: congestion{best: 100 * time.Microsecond, latest: c.latest}}
		first, second := transport.Position{Epoch: 1, Seq: 1}, transport.Position{Epoch: 1, Seq: 2}
		w.add(transport.Message{Position: first})
		if len(w.takeUnwritten(nil, first)) == 0 {
			t.Errorf("%s: the first message waits", c.what)
		}
		w.add(transport.Message{Position: second, Payload: make([]byte, c.bytes)})
		waits := len(w.takeUnwritten(nil, second)) == 0
		w.acknowledge(first)
		woken := len(w.more) > 0
		if waits != c.wantsWait || waits && (!woken || len(w.takeUnwritten(nil, second)) == 0) {
			t.Errorf("%s: the second waits %t, and the ack wakes the writer %t", c.what, waits, woken)
		}
	}
}
