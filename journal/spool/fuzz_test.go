package spool

import (
	"encoding/binary"
	"reflect"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
)

func frame(b []byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(b))), b...) }

// The input is also tried as the body of a sound block, since a fuzzer seldom finds a checksum.
func FuzzSegment(f *testing.F) {
	first := Entry{Run: 7, First: 1, Last: 2, Messages: []byte("ab")}.encode(nil, 1)
	second := Entry{Run: 8, First: 3, Last: 3}.encode(nil, 2)
	f.Add(append(frame(first), frame(second)...))
	f.Add(frame(first)[:9])
	f.Add(first.Body())
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, frame(block.Append(nil, kindEntry, input))} {
			s := scanned{next: cursor{index: 1, seq: 1}}
			offset, flaw := s.addSegment(data)
			if (flaw == nil) != (offset == len(data)) || s.next.seq < s.next.index {
				t.Fatalf("it stopped at %d of %d bytes, before %+v, with error %v", offset, len(data), s.next, flaw)
			}
			if flaw != nil && s.isTornTail(data[offset:], flaw, progress{syncedIndex: s.next.index + 1}) {
				t.Fatal("two fsynced entries pass for a torn tail")
			}
			holdsLaterEntry(data[offset:], s.next.index)
			repaired := scanned{next: cursor{index: 1, seq: 1}}
			_, flaw = repaired.addSegment(data[:offset])
			if flaw != nil || repaired.next != s.next {
				t.Fatalf("with its tail cut it ends before %+v, not %+v, with error %v", repaired.next, s.next, flaw)
			}
		}
	})
}

func FuzzProgress(f *testing.F) {
	largest := progress{firstIndex: 1 << 62, firstSeq: 1 << 62, syncedIndex: 1 << 62}
	largest.Delivery = Delivery{Acked: 1 << 62, Cluster: 1 << 63, Anchored: true}
	for range MaxRuns {
		largest.Runs = append(largest.Runs, Run{ID: 1 << 63, Last: 1 << 62})
	}
	decoded, err := decodeProgress(largest.encode())
	if err != nil || !reflect.DeepEqual(decoded, largest) {
		f.Fatalf("the largest progress reads back as %+v, with error %v", decoded, err)
	}
	f.Add(block.Block(largest.encode()).Body())
	f.Fuzz(func(t *testing.T, input []byte) {
		body := make([]byte, progressBytes-block.Overhead)
		copy(body, input)
		p, err := decodeProgress(block.Append(nil, kindProgress, body))
		if err != nil {
			return
		}
		again, err := decodeProgress(p.encode())
		if err != nil || !reflect.DeepEqual(again, p) {
			t.Fatalf("%+v reads back as %+v, with error %v", p, again, err)
		}
	})
}
