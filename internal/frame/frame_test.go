package frame_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

func TestTruncateKeepsAFramesWorth(t *testing.T) {
	for _, c := range []struct {
		sizes      []int
		upTo, want uint64
	}{
		{[]int{1, 1, 1}, 99, 12},
		{[]int{1, 1, 1}, 11, 11},
		{[]int{transport.MaxMessageBytes, 1}, 99, 10},
		{[]int{1, transport.MaxMessageBytes}, 99, 10},
	} {
		batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: 10}}
		for _, size := range c.sizes {
			batch.Packed = frame.Pack(batch.Packed, 1, make([]byte, size))
		}
		kept := batch.Truncate(c.upTo)
		if last, err := batch.Check(); kept != c.want || last.Seq != c.want || err != nil {
			t.Errorf("%v up to %d: kept to %d, checked to %v, error %v", c.sizes, c.upTo, kept, last, err)
		}
	}
}

func TestSparseBatchesCoverABatchWithWhatIsChosen(t *testing.T) {
	batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: 10}}
	for range 1000 {
		batch.Packed = frame.Pack(batch.Packed, 1, []byte{0x80})
	}
	for _, chosen := range [][]uint64{nil, {10, 11, 1009}, {12, 268, 525, 526}} {
		var got []uint64
		frames := batch.AppendChosen(nil, new([]byte), func(m transport.Message) bool { return slices.Contains(chosen, m.Position.Seq) })
		for scanner, through := block.NewScanner(bytes.NewReader(frames), frame.MaxBytes), uint64(9); through != 1009; {
			b, err := scanner.Next()
			if err != nil {
				t.Fatal(err)
			}
			sparse, err := frame.ParseBatch(b)
			if err != nil || sparse.Span.From != through+1 {
				t.Fatalf("after %d comes %+v, error %v", through, sparse.Span, err)
			}
			for through = sparse.Span.Through; !sparse.Empty(); {
				got = append(got, sparse.Pop().Position.Seq)
			}
		}
		if !slices.Equal(got, chosen) {
			t.Errorf("got %v, want %v", got, chosen)
		}
	}
}

// FuzzFrames gives every parser a body with a sound checksum. What parses must survive being written again.
func FuzzFrames(f *testing.F) {
	at := transport.Position{Epoch: 2, Seq: 300}
	for _, b := range []block.Block{
		frame.Hello{Mode: frame.Subscribe, Model: "m", Channel: "c", Name: "n", Instance: 7, After: at}.AppendTo(nil),
		frame.Hello{Mode: frame.Call, Cluster: "pinned"}.AppendTo(nil),
		frame.Welcome{Cluster: "c", Watermark: at}.AppendTo(nil),
		frame.Welcome{Cluster: "c", Proof: transport.Proof{at, at}}.AppendTo(nil),
		frame.Proof{At: at, Value: transport.Proof{at, at}}.AppendTo(nil),
		(&frame.Refusal{Final: true, Reason: "no"}).AppendTo(nil),
		(&frame.Batch{First: at, Packed: frame.Pack(frame.Pack(nil, 1, []byte{0x80}), 2, nil)}).AppendTo(nil),
		(&frame.Batch{First: at, Span: frame.Span{From: 299, Through: 305}, Packed: frame.Pack(nil, 1, nil)}).AppendTo(nil),
		frame.AppendAck(nil, at),
		(&frame.Request{ID: 1, Key: "k", Serial: 2, Message: transport.Message{Position: at, Type: 3, Payload: []byte{0x80}}}).AppendTo(nil),
		(&frame.Reply{ID: 1, Payload: frame.AppendListed(nil, transport.Message{Position: at})}).AppendTo(nil),
		block.Append(nil, frame.KindHeartbeat, frame.AppendCall(nil, "k/1", 2, []byte{0x80})),
		block.Append(nil, frame.KindHeartbeat, new(transport.DeadLetter).AppendTo(nil)),
	} {
		f.Add(byte(b.Kind()), b.Body())
	}
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		b := block.Append(nil, block.Kind(kind), body)
		roundTrip(t, b, frame.ParseHello, func(h frame.Hello) []byte { return h.AppendTo(nil) })
		roundTrip(t, b, frame.ParseWelcome, func(w frame.Welcome) []byte { return w.AppendTo(nil) })
		roundTrip(t, b, frame.ParseProof, func(p frame.Proof) []byte { return p.AppendTo(nil) })
		roundTrip(t, b, frame.ParseAck, func(p transport.Position) []byte { return frame.AppendAck(nil, p) })
		var call frame.Request
		calls := wire.NewReader(body)
		frame.ReadCall(calls, &call)
		if calls.Err() == nil {
			var again frame.Request
			frame.ReadCall(wire.NewReader(frame.AppendCall(nil, call.Key, call.Serial, call.Message.Payload)), &again)
			if !bytes.Equal(again.AppendTo(nil), call.AppendTo(nil)) {
				t.Errorf("%+v comes back as %+v", call, again)
			}
		}
		if request, err := frame.ParseRequest(b); err == nil {
			if again, err := frame.ParseRequest(request.AppendTo(nil)); err != nil || !bytes.Equal(again.AppendTo(nil), request.AppendTo(nil)) {
				t.Errorf("%+v comes back as %+v, error %v", request, again, err)
			}
		}
		if reply, err := frame.ParseReply(b); err == nil {
			_, _ = frame.ParseListed(reply.Payload)
			if again, err := frame.ParseReply(reply.AppendTo(nil)); err != nil || !bytes.Equal(again.AppendTo(nil), reply.AppendTo(nil)) {
				t.Errorf("%+v comes back as %+v, error %v", reply, again, err)
			}
		}
		if batch, err := frame.ParseBatch(b); err == nil {
			var repacked []byte
			for rest := batch; !rest.Empty(); {
				m, start := rest.Pop(), len(repacked)
				repacked = frame.Pack(repacked, m.Type, m.Payload)
				frame.Skip(repacked[start:], uint8(rest.First.Seq-m.Position.Seq-1))
			}
			if !bytes.Equal(repacked, batch.Packed) {
				t.Errorf("%x pops as %x", batch.Packed, repacked)
			}
		}
		var letter, again transport.DeadLetter
		if letter.Decode(body) == nil && (again.Decode(letter.AppendTo(nil)) != nil || !bytes.Equal(again.AppendTo(nil), letter.AppendTo(nil))) {
			t.Errorf("%+v comes back as %+v", letter, again)
		}
	})
}

func roundTrip[T comparable](t *testing.T, b block.Block, parse func(block.Block) (T, error), write func(T) []byte) {
	t.Helper()
	if first, err := parse(b); err == nil {
		if second, err := parse(write(first)); err != nil || second != first {
			t.Errorf("%+v comes back as %+v, error %v", first, second, err)
		}
	}
}
