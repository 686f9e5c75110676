package cut_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
)

var must = testkit.Must

// look returns a journal of 6 records, with a snapshot at the 4th.
func look(t *testing.T, retention journal.Retention) *journal.View {
	n := replaytest.New(t, retention)
	for seq := 2; seq <= 6; seq++ {
		if seq == 4 {
			n.Snapshot()
		} else {
			n.Order(replaytest.Deposit(1, 1))
		}
	}
	view, err := journal.Look(journal.ReadOnly{}, datadir.Journal(n.Dir))
	must(t, err)
	t.Cleanup(func() { view.Close() })
	return view
}

func TestAStreamRunsFromTheLatestSnapshotToTheCut(t *testing.T) {
	view := look(t, journal.Retention{All: true})
	// Each list has the snapshot's record, and then those that follow it.
	for last, want := range map[uint64][]uint64{3: {0, 1, 2, 3}, 4: {4}, 5: {4, 5}, 6: {4, 5, 6}} {
		stream, err := cut.NewStream(view, last)
		must(t, err)
		var sent bytes.Buffer
		must(t, stream.Send(&sent))
		var got []uint64
		var b block.Block
		for rest := sent.Bytes(); len(rest) > 0; rest = rest[len(b):] {
			b = block.First(rest)
			switch b.Kind() {
			case cut.KindStart:
				at, err := cut.ParseStart(b)
				must(t, err)
				got = append(got, at.Seq)
			case journal.KindRecord:
				record, err := journal.ParseRecord(b)
				must(t, err)
				got = append(got, record.Seq)
			}
		}
		if !slices.Equal(got, want) || b.Kind() != cut.KindEnd || len(b.Body()) > 0 {
			t.Errorf("a cut at %d sent %v, want %v; its last block is %q", last, got, want, b)
		}
	}
}

func TestACutThatTheJournalLacksIsRefused(t *testing.T) {
	view := look(t, journal.Retention{})
	for last, want := range map[uint64]string{3: "run the backup again", 7: "ends at record 6"} {
		_, err := cut.NewStream(view, last)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a cut at %d got error %v, want %q", last, err, want)
		}
	}
}

func FuzzParseStart(f *testing.F) {
	f.Add(block.Block(cut.EncodeStart(journal.Position{Epoch: 2, Seq: 300})).Body())
	f.Fuzz(func(t *testing.T, body []byte) {
		at, err := cut.ParseStart(block.Append(nil, cut.KindStart, body))
		if err != nil {
			return
		}
		again, err := cut.ParseStart(cut.EncodeStart(at))
		if err != nil || again != at {
			t.Errorf("%v came back as %v, error %v", at, again, err)
		}
	})
}
