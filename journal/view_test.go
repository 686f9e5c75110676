package journal_test

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
)

// timed returns a record that was made seq minutes after 1970, when all but the last two were stable.
func timed(seq uint64) []byte {
	return journal.SealRecord(append(journal.BeginRecord(nil), opsOf(seq)...), journal.Record{
		Position: journal.Position{Epoch: 1, Seq: seq}, UnixNanos: int64(seq) * int64(time.Minute), Stable: max(seq, 2) - 2, Checkpoint: seq%10 == 0,
	})
}

// run appends timed records up to last, with a snapshot at every tenth.
func run(t testing.TB, options journal.Options, last uint64) error {
	j, found, err := open(t, options, false)
	if err != nil {
		return err
	}
	defer j.Close()
	for seq := found.Last.Seq + 1; seq <= last && err == nil; seq++ {
		if err = j.Append(timed(seq)); err == nil && seq%5 == 0 {
			_, err = j.Sync()
		}
		if err == nil && seq%10 == 0 {
			err = snapshot(j, seq)
		}
	}
	return err
}

// readAll checks that each snapshot and the records after it give the last state.
func readAll(v *journal.View) error {
	for _, snapshot := range v.Snapshots {
		var state string
		_, err := snapshot.ReadSnapshot(func(ops []byte) error { state += string(ops); return nil })
		for records := v.Records(snapshot.Seq); err == nil; {
			var r journal.Record
			r, err = records.Next()
			state += string(r.Ops)
		}
		if !errors.Is(err, io.EOF) {
			return err
		} else if state != stateAt(v.Last) {
			return errors.New(snapshot.Name + " leads to " + state)
		}
	}
	return nil
}

func look(t testing.TB, options journal.Options) *journal.View {
	t.Helper()
	v, err := journal.Look(options.FS, options.Dir)
	must(t, err)
	t.Cleanup(v.Close)
	return v
}

func TestRetentionKeepsWithinBothLimits(t *testing.T) {
	for _, c := range []struct {
		retention journal.Retention
		want      []uint64
	}{
		{journal.Retention{}, []uint64{200}},
		{journal.Retention{Age: time.Hour, Bytes: 100}, []uint64{200}},
		{journal.Retention{Age: 1000 * time.Hour, Bytes: 1 << 30}, []uint64{0, 200}},
		{journal.Retention{Age: 80 * time.Minute, Bytes: 1 << 30}, []uint64{100, 120, 140, 160, 180, 200}},
		{journal.Retention{Age: 1000 * time.Hour, Bytes: 5000}, []uint64{160, 180, 200}},
	} {
		disk, options := newJournal(t, 1)
		options.Retention = c.retention
		must(t, run(t, options, 200))
		v := look(t, options)
		must(t, readAll(v))
		var got []uint64
		for _, snapshot := range v.Snapshots {
			got = append(got, snapshot.Seq)
		}
		history := -v.Snapshots[len(got)-1].Size()
		for name, size := range disk.Files() {
			if filepath.Ext(name) != "" {
				history += int64(size)
			}
		}
		if !slices.Equal(got, c.want) || history > c.retention.Bytes {
			t.Errorf("%+v keeps snapshots %v in %d bytes, want %v", c.retention, got, history, c.want)
		}
	}
}

func TestNoFailureLeavesAGapInHistory(t *testing.T) {
	for seed := range uint64(600) {
		disk, options := newJournal(t, seed)
		options.Retention = journal.Retention{Age: time.Hour, Bytes: 1800}
		must(t, run(t, options, 29))
		fuse := int(seed % 60)
		disk.Fault = func(vfstest.Op, string) error {
			if fuse--; fuse < 0 {
				return errors.New("injected")
			}
			return nil
		}
		if run(t, options, 90) == nil {
			t.Fatal("no fault has struck")
		}
		disk.Fault = nil
		disk.CutPower()
		if err := readAll(look(t, options)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		must(t, run(t, options, 100))
		if v := look(t, options); readAll(v) != nil || len(v.Segments) != len(names(disk, ".log")) {
			t.Fatalf("seed %d: error %v, with files %v", seed, readAll(v), names(disk, ""))
		}
	}
}

func TestAViewKnowsWhatIsStable(t *testing.T) {
	for _, alone := range []bool{false, true} {
		_, options := newJournal(t, 1)
		options.Alone = alone
		j, _, err := open(t, options, false)
		must(t, err)
		v := look(t, options)
		expect := func(when string, ifPaired, ifAlone uint64) {
			t.Helper()
			if must(t, v.Refresh()); v.Last != 5 || v.Stable != map[bool]uint64{false: ifPaired, true: ifAlone}[alone] {
				t.Errorf("%s, alone %t: %d of %d records are stable", when, alone, v.Stable, v.Last)
			}
		}
		must(t, j.Append(slices.Concat(timed(1), timed(2), timed(3), timed(4), timed(5))))
		expect("written", 3, 3)
		_, err = j.Sync()
		must(t, err)
		expect("synced", 3, 5)
		j.NoteStable(4)
		must(t, j.Announce())
		expect("announced", 4, 5)
		j.NoteStable(5)
		must(t, j.Close())
		must(t, run(t, options, 5))
		v = look(t, options)
		expect("closed and opened", 5, 5)
	}
}

func TestACursorWaitsAtAHalfWrittenRecord(t *testing.T) {
	disk, options := newJournal(t, 1)
	must(t, run(t, options, 7))
	name := slices.Max(names(disk, ".log"))
	file, err := disk.Open(name)
	must(t, err)
	v, next := look(t, options), timed(8)
	records, size := v.Records(7), disk.Files()[name]
	for i := range next {
		before := disk.Files()
		if _, err := records.Next(); !errors.Is(err, io.EOF) || (v.Torn != nil) != (i > 0) || !maps.Equal(before, disk.Files()) {
			t.Fatalf("with %d bytes: error %v, torn %v", i, err, v.Torn)
		}
		_, err := file.WriteAt(next[i:i+1], int64(size+i))
		must(t, errors.Join(err, v.Refresh()))
	}
	if r, err := records.Next(); err != nil || r.Seq != 8 {
		t.Errorf("got record %d, error %v", r.Seq, err)
	}
}

func TestATailThatIsCutAndWrittenAgainIsNoDamage(t *testing.T) {
	disk, options := newJournal(t, 1)
	options.SegmentBytes = 1 << 20
	must(t, run(t, options, 2))
	name := slices.Max(names(disk, ".log"))
	file, err := disk.Open(name)
	must(t, err)
	size := int64(disk.Files()[name])
	_, err = file.WriteAt(slices.Concat(timed(3), timed(4)), size)
	must(t, err)
	v := look(t, options)
	records := v.Records(3)
	_, err = records.Next()
	must(t, errors.Join(err, file.Truncate(size), run(t, options, 7), v.Refresh()))
	if _, err := records.Next(); !errors.Is(err, journal.ErrGone) {
		t.Errorf("got %v", err)
	}
}

func TestAViewNamesEveryFlippedBit(t *testing.T) {
	fill := func() (*vfstest.Disk, journal.Options) {
		disk, options := newJournal(t, 1)
		options.Retention = journal.Retention{Age: time.Hour, Bytes: 1 << 20}
		must(t, run(t, options, 15))
		return disk, options
	}
	disk, _ := fill()
	for _, name := range append(names(disk, ".log"), names(disk, ".snap")...) {
		for offset := range disk.Files()[name] {
			disk, options := fill()
			disk.FlipBit(name, offset)
			err := readAll(look(t, options))
			if damage, ok := errors.AsType[*journal.Damage](err); !ok || damage.File != name || damage.Offset > int64(offset) || damage.Offset < int64(offset-70) {
				t.Fatalf("%s at %d: error %v", name, offset, err)
			}
		}
	}
}

func TestAViewNeverMixesHistories(t *testing.T) {
	_, options := newJournal(t, 1)
	options.Retention = journal.Retention{Age: time.Hour, Bytes: 1 << 20}
	must(t, run(t, options, 25))
	old := look(t, options)
	j, err := journal.BeginGeneration(options, journal.Position{Epoch: 1, Seq: 23})
	must(t, err)
	if must(t, old.Refresh()); old.Last != 25 {
		t.Errorf("before the seed is whole, the last record is %d", old.Last)
	}
	must(t, snapshot(j, 23))
	must(t, readAll(old))
	if v := look(t, options); len(v.Snapshots) != 1 || len(v.Segments) != 0 || v.Last != 23 || !errors.Is(old.Refresh(), journal.ErrGone) {
		t.Errorf("after it, the view is %+v", v)
	}
}

func TestSeqAt(t *testing.T) {
	_, options := newJournal(t, 1)
	must(t, run(t, options, 19))
	v := look(t, options)
	for seconds := int64(0); seconds < 25*60; seconds += 30 {
		if seq, err := v.SeqAt(time.Unix(seconds, 0)); err != nil || seq != uint64(min(max(seconds/60, 10), 19)) {
			t.Errorf("at %d s: record %d, error %v", seconds, seq, err)
		}
	}
}

func TestAViewSurvivesCompactionOnARealDisk(t *testing.T) {
	options := journal.Options{FS: vfs.OS{}, Dir: t.TempDir(), SegmentBytes: 220, Retention: journal.Retention{Age: time.Hour, Bytes: 3000}}
	must(t, journal.Create(options))
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		if err := run(t, options, 400); err != nil {
			t.Error(err)
		}
	})
	for last := uint64(0); last < 400 && !t.Failed(); {
		v, err := journal.Look(journal.ReadOnly{}, options.Dir)
		must(t, err)
		if err := readAll(v); err != nil || v.Last < last {
			t.Errorf("after %d, a view to %d: %v", last, v.Last, err)
		}
		last = v.Last
		v.Close()
	}
}
