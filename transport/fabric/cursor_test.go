package fabric

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/transport"
)

// stored is a record of a log in memory.
func stored(seq uint64, at int64, body string) Record {
	return Record{Position: transport.Position{Seq: seq}, UnixMicros: at, Body: []byte(body)}
}

// adds returns equal records, numbered from first to last. The time of each is base plus its sequence.
func adds(first, last uint64, base int64) (records []Record) {
	for seq := first; seq <= last; seq++ {
		records = append(records, stored(seq, base+int64(seq), `{"add":1}`))
	}
	return records
}

func laneOf(identity uint64, records []Record) Lane {
	lane := Lane{Identity: identity, Epoch: 1, Original: identity == 1, First: 1}
	if len(records) > 0 {
		lane.First = records[0].Position.Seq
		lane.Last = records[len(records)-1].Position.Seq
	}
	lane.Find = func(_ context.Context, seq uint64) (Record, error) {
		i := slices.IndexFunc(records, func(r Record) bool { return r.Position.Seq >= seq })
		if i < 0 {
			return Record{}, nil
		}
		return records[i], nil
	}
	return lane
}

// afterReading returns the bookmark of a consumer that has read the whole of a log, whose identity is 1.
func afterReading(t *testing.T, records []Record) bookmark {
	c := new(Cursor)
	must(t, c.Seek(t.Context(), laneOf(1, records)))
	var last Record
	for _, last = range records {
		must(t, c.Stamp(&last))
	}
	return bookmark{watermark: last.Position, proof: readProof(proofOf(&last))}
}

func TestSeekGoesOnOnlyWhereNothingCanRepeatOrBeSkipped(t *testing.T) {
	read := afterReading(t, adds(1, 10, 100))
	bare := bookmark{watermark: read.watermark}
	ahead := read
	ahead.watermark.Seq = 7
	merged := read
	merged.highest = transport.Position{Epoch: 2, Seq: 10}
	holed := slices.Concat(adds(1, 9, 100), adds(11, 12, 100))
	reused := slices.Concat(adds(1, 6, 100), adds(7, 12, 200))

	goesOn := read.watermark
	startsAgain := transport.Position{Epoch: 2}
	var stops transport.Position
	for name, c := range map[string]struct {
		from bookmark
		lane Lane
		want transport.Position
	}{
		"the same":                        {read, laneOf(1, adds(1, 12, 100)), goesOn},
		"the same, with a new identity":   {read, laneOf(2, adds(1, 12, 100)), goesOn},
		"trimmed, with a new identity":    {read, laneOf(2, adds(11, 12, 100)), goesOn},
		"compacted":                       {read, laneOf(1, holed), goesOn},
		"compacted, with a new identity":  {read, laneOf(2, holed), stops},
		"made again, with equal bodies":   {read, laneOf(2, adds(1, 12, 200)), startsAgain},
		"made again, and shorter":         {read, laneOf(2, adds(1, 3, 200)), startsAgain},
		"made again, and empty":           {read, laneOf(2, nil), startsAgain},
		"restored from an earlier backup": {read, laneOf(2, adds(1, 6, 100)), stops},
		"restored, and grown":             {read, laneOf(2, reused), stops},
		"has lost its end":                {read, laneOf(1, adds(1, 6, 100)), stops},
		"has reused its numbers":          {read, laneOf(1, reused), stops},
		"has lost everything":             {read, laneOf(1, adds(1, 12, 200)), stops},
		"a proof past the watermark":      {ahead, laneOf(2, adds(1, 12, 100)), ahead.watermark},
		"a loss before that proof":        {ahead, laneOf(1, reused), stops},
		"no proof":                        {bare, laneOf(1, adds(1, 12, 100)), goesOn},
		"no proof, and a new identity":    {bare, laneOf(2, adds(1, 12, 100)), stops},
		"no proof, and a lost end":        {bare, laneOf(1, adds(1, 6, 100)), stops},
		"shards of different epochs":      {merged, laneOf(1, adds(1, 12, 100)), stops},
	} {
		cursor := &Cursor{stored: c.from}
		err := cursor.Seek(t.Context(), c.lane)
		if c.want == stops && !errors.Is(err, ErrUncertain) || c.want != stops && (err != nil || cursor.After() != c.want) {
			t.Errorf("%s: got %v (%v), want %v", name, cursor.After(), err, c.want)
		}
	}
}

func TestALogThatWasEmptyMustNotFillWithOldRecords(t *testing.T) {
	for base, wantRefusal := range map[int64]bool{100: true, 200: false} {
		c := &Cursor{stored: afterReading(t, adds(1, 10, 100))}
		must(t, c.Seek(t.Context(), laneOf(2, nil)))
		err := c.Stamp(&adds(1, 1, base)[0])
		if wantRefusal != (err != nil) {
			t.Errorf("a first record of time %d got %v", base+1, err)
		}
	}
}

func TestEachChoiceStartsANewEpochAndCountsOnce(t *testing.T) {
	read := afterReading(t, adds(1, 10, 100))
	lane := laneOf(1, slices.Concat(adds(1, 6, 100), adds(7, 12, 200)))
	err := (&Cursor{stored: read}).Seek(t.Context(), lane)
	token := regexp.MustCompile(`resume=(\w+):`).FindStringSubmatch(err.Error())[1]
	for chosen, want := range map[choice]uint64{chooseOldest: 0, chooseNewer: 6, chooseWatermark: 10, chooseEnd: 12} {
		c := &Cursor{stored: read, choices: choices{token: chosen}}
		must(t, c.Seek(t.Context(), lane))
		if c.After() != (transport.Position{Epoch: 2, Seq: want}) {
			t.Errorf("%s goes on after %v, want %d", chosen, c.After(), want)
		}
		for _, anchor := range c.Anchor() {
			c.stored = bookmark{watermark: anchor.Position, proof: readProof(proofOf(&anchor))}
			must(t, c.Seek(t.Context(), lane))
			err := c.Seek(t.Context(), laneOf(1, adds(1, 3, 100)))
			if !errors.Is(err, ErrUncertain) {
				t.Errorf("after %s, a second loss got %v", chosen, err)
			}
		}
	}
}

func TestAWatermarkWithNoProofGainsOneAtOnce(t *testing.T) {
	read := afterReading(t, adds(1, 10, 100))
	c := &Cursor{stored: bookmark{watermark: read.watermark}}
	must(t, c.Seek(t.Context(), laneOf(1, adds(1, 10, 100))))
	anchors := c.Anchor()
	if len(anchors) != 1 || !anchors[0].Filler || readProof(proofOf(&anchors[0])) != read.proof {
		t.Errorf("the anchors are %+v", anchors)
	}
}

// Apps and programs have stored proofs, so these numbers must not change.
func TestTheStoredFormOfAProof(t *testing.T) {
	got := afterReading(t, []Record{stored(1, 5, "\xc1a"), stored(2, 6, "b")}).proof
	want := proof{seq: 2, digest: 0x22c29b23da94a52e, unixMicros: 6, identity: identity{broker: 0x3b8a47da, origin: 0x4af8f7b7}}
	if got != want {
		t.Errorf("got %#v", got)
	}
}
