package journal_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

func hold(name string, seq uint64, bytes int64) journal.Hold {
	return journal.Hold{Name: name, After: journal.Position{Epoch: 1, Seq: seq}, Bytes: bytes}
}

func wantSnapshots(t *testing.T, options journal.Options, want ...uint64) {
	t.Helper()
	v := look(t, options)
	must(t, readAll(v))
	var got []uint64
	for _, snapshot := range v.Snapshots {
		got = append(got, snapshot.Seq)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the snapshots are %v, want %v", got, want)
	}
}

func TestHoldsKeepWhatTheirReadersNeedAndNoMore(t *testing.T) {
	disk, options := newJournal(t, 1)
	must(t, run(t, options, 25))
	must(t, hold("slow", 25, 1<<20).Place(disk, options.Dir))
	must(t, run(t, options, 60))
	must(t, hold("quick", 60, 1<<20).Place(disk, options.Dir))
	must(t, run(t, options, 100))
	wantSnapshots(t, options, 20, 60, 100)

	must(t, hold("slow", 99, 1<<20).Place(disk, options.Dir))
	must(t, journal.ReleaseHold(disk, options.Dir, "quick"))
	must(t, run(t, options, 110))
	wantSnapshots(t, options, 60, 110)

	must(t, hold("slow", 120, 1<<20).Place(disk, options.Dir))
	must(t, run(t, options, 120))
	wantSnapshots(t, options, 120)
}

func TestAHoldAddsToTheRetention(t *testing.T) {
	disk, options := newJournal(t, 1)
	options.Retention = journal.Retention{Age: 40 * time.Minute, Bytes: 1 << 30}
	must(t, hold("reader", 3, 1<<20).Place(disk, options.Dir))
	must(t, run(t, options, 100))
	wantSnapshots(t, options, 0, 50, 60, 70, 80, 90, 100)
}

func TestAHoldLapsesAtItsLimit(t *testing.T) {
	const limit = 3000
	disk, options := newJournal(t, 1)
	must(t, hold("gone", 0, limit).Place(disk, options.Dir))
	var most int64
	for last := uint64(10); last <= 100; last += 10 {
		must(t, run(t, options, last))
		v, held := look(t, options), int64(0)
		for _, file := range slices.Concat(v.Snapshots[:len(v.Snapshots)-1], v.Segments) {
			held += file.Size()
		}
		most = max(most, held)
	}
	if most > limit || most < limit/2 {
		t.Errorf("a hold of %d bytes kept up to %d", limit, most)
	}
	wantSnapshots(t, options, 100)
}

func TestAnUnreadableHoldIsReportedAndStopsNothing(t *testing.T) {
	disk, options := newJournal(t, 1)
	sound := hold("sound", 0, 1<<20)
	must(t, sound.Place(disk, options.Dir))
	must(t, vfs.WriteFile(disk, filepath.Join(options.Dir, "holds", "later.json"), []byte(`{"version":2}`)))
	must(t, vfs.WriteFile(disk, filepath.Join(options.Dir, "holds", "torn.json"), []byte(`{"ver`)))
	must(t, run(t, options, 30))
	wantSnapshots(t, options, 0, 30)
	holds, err := journal.Holds(disk, options.Dir)
	if _, damaged := errors.AsType[*journal.Damage](err); !damaged || !errors.Is(err, journal.ErrVersion) || !slices.Equal(holds, []journal.Hold{sound}) {
		t.Errorf("the holds are %v, with the error %v", holds, err)
	}
}

func TestAHoldStaysInsideAJournal(t *testing.T) {
	disk, options := newJournal(t, 1)
	for _, name := range []string{"", "..", "../x", "a/b", "Upper", "a\n"} {
		if hold(name, 0, 1).Place(disk, options.Dir) == nil || journal.ReleaseHold(disk, options.Dir, name) == nil {
			t.Errorf("%q was taken for a name", name)
		}
	}
	if err := hold("reader", 0, 1).Place(vfs.OS{}, filepath.Join(t.TempDir(), "wiped")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a hold on no journal: %v", err)
	}
}
