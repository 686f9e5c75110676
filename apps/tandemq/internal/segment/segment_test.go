package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
)

type message struct{ envelope, body string }

func readBack(t *testing.T, d *Drafts) (all []message) {
	next := uint64(1)
	for draft := range d.All() {
		run, err := ParseRun(draft.Stamp(next, 7, false))
		if err != nil || run.First != next || run.UnixNanos != 7 || run.Count > runMessages || run.Count > 1 && len(draft) > runBytes+3 {
			t.Fatalf("a run of %d bytes from %d is %d+%d, error %v", len(draft), next, run.First, run.Count, err)
		}
		for sequence, body := range run.Clone().All() {
			if sequence != next || !bytes.Equal(run.Body(sequence), body) {
				t.Fatalf("message %d came as %d", next, sequence)
			}
			all, next = append(all, message{string(run.Envelope), string(body)}), next+1
		}
	}
	return all
}

func TestDraftsGiveBackWhatWasAdded(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var drafts Drafts
		var added []message
		for range 1 + random.IntN(3000) {
			m := message{strings.Repeat("e", random.IntN(1000)/999), strings.Repeat("b", random.IntN(1<<(seed%16)))}
			drafts.Add([]byte(m.envelope), []byte(m.body))
			added = append(added, m)
		}
		skip := random.IntN(len(added) + 1)
		if !slices.Equal(readBack(t, &drafts), added) || !slices.Equal(readBack(t, drafts.Without(skip)), added[skip:]) {
			t.Errorf("seed %d: the messages differ", seed)
		}
	}
}

func sampleBlocks() [][]byte {
	var drafts Drafts
	drafts.Add([]byte("e"), []byte("one"))
	drafts.Add([]byte("e"), nil)
	return [][]byte{
		Header{First: 2, Identity: uuid.UUID{15: 1}, Queue: "q"}.Encode(), drafts.last().Stamp(2, 3, true), Index(nil).With(Mark{2, 3, 42}).Encode(),
	}
}

func parses(block []byte) bool {
	_, notHeader := ParseHeader(block)
	run, notRun := ParseRun(block)
	index, notIndex := ParseIndex(block)
	for sequence := range run.All() {
		run.Body(sequence)
	}
	if notIndex == nil {
		index.Before(func(Mark) bool { return true })
	}
	return notHeader == nil || notRun == nil || notIndex == nil
}

// Stored segments outlive this program, so these bytes may never change.
func TestTheFormat(t *testing.T) {
	want := []string{
		"210000002d2c27f40174616e64656d710102000000000000000000000000000000000000000000000171",
		"1a0000000e7bf4bd02020000000000000003000000000000000200010165036f6e6500",
		"1800000034eb24d003020000000000000003000000000000002a00000000000000",
	}
	for i, block := range sampleBlocks() {
		if got := fmt.Sprintf("%x", block); got != want[i] {
			t.Errorf("block %d is %s", i, got)
		}
	}
}

func TestAnyDamageIsFound(t *testing.T) {
	for _, block := range sampleBlocks() {
		if !parses(block) {
			t.Fatalf("%x is refused", block)
		}
		for bit := range 8 * len(block) {
			flipped := slices.Clone(block)
			if flipped[bit/8] ^= 1 << (bit % 8); parses(flipped) || parses(block[:bit/8]) {
				t.Errorf("%x is taken with bit %d flipped, or cut there", block, bit)
			}
		}
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	header := sampleBlocks()[0]
	header[PrefixBytes+len(magic)]++
	if _, err := ParseHeader(seal(header)); !strings.Contains(fmt.Sprint(err), "version 2") {
		t.Errorf("got error %v", err)
	}
}

func FuzzBlock(f *testing.F) {
	for _, block := range sampleBlocks() {
		f.Add(block[PrefixBytes-1], block[PrefixBytes:])
	}
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		block := seal(append(begin(nil, Kind(kind)), body...))
		if size, _, err := Size(block); parses(block) && err == nil && size != len(block) {
			t.Errorf("a block of %d bytes has the size %d", len(block), size)
		}
	})
}
