package journal_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
)

// fsyncedOneByOne returns a journal of 20 records in one segment, after a power cut that set its marks back to the start.
func fsyncedOneByOne(t *testing.T) (disk *vfstest.Disk, options journal.Options, segment string) {
	disk, options = newJournal(t, 1)
	options.SegmentBytes = 1 << 20
	j, _, err := open(t, options, false)
	must(t, err)
	marks := names(disk, "marks")[0]
	firstMarks := disk.Content(marks)
	for seq := uint64(1); seq <= 20; seq++ {
		must(t, j.Append(record(seq, false)))
		_, err := j.Sync()
		must(t, err)
	}
	disk.CutPower()
	must(t, vfs.WriteFile(disk, marks, firstMarks))
	return disk, options, names(disk, ".log")[0]
}

func flipBitInRecord(disk *vfstest.Disk, segment string, seq uint64) {
	disk.FlipBit(segment, strings.Index(string(disk.Content(segment)), opsOf(seq)))
}

func ignoring(replay journal.Replay) journal.Replay {
	replay.Chunk = func([]byte) error { return nil }
	replay.Record = func(journal.Record) error { return nil }
	return replay
}

func TestALaterRecordShowsThatDamageIsNoTornTail(t *testing.T) {
	for seq := uint64(1); seq < 20; seq++ {
		disk, options, segment := fsyncedOneByOne(t)
		flipBitInRecord(disk, segment, seq)
		_, found, err := open(t, options, false)
		damage, damaged := errors.AsType[*journal.Damage](err)
		if !damaged || damage.File != segment || found.Last.Seq != seq-1 || found.Synced < 19 {
			t.Errorf("with record %d damaged, found %+v and error %v", seq, found, err)
		}
	}
}

func TestUnsyncedRecordsAfterAHoleAreKeptBeforeTheyAreCut(t *testing.T) {
	disk, options := newJournal(t, 1)
	options.SegmentBytes = 1 << 20
	j, _, err := open(t, options, false)
	must(t, err)
	for seq := uint64(1); seq <= 5; seq++ {
		must(t, j.Append(record(seq, false)))
	}
	segment := names(disk, ".log")[0]
	flipBitInRecord(disk, segment, 3)
	before := disk.Content(segment)

	_, found, err := journal.Open(options, ignoring(journal.Replay{BeforeCut: func(found journal.Recovery) error {
		return journal.SetAside(options, journal.Aside{Dir: "aside", After: found.Last.Seq, Last: 5})
	}}))
	if err != nil || found.Last.Seq != 2 || found.SyncedLost != 0 {
		t.Fatalf("found %+v and error %v", found, err)
	}
	disk.CutPower()
	kept := disk.Content(strings.Replace(segment, options.Dir, "aside", 1))
	if !slices.Equal(kept, before) {
		t.Errorf("the segment had %d bytes, and %d others were set aside", len(before), len(kept))
	}
}

func TestAJournalIsNotCutUnlessItHasBeenSetAside(t *testing.T) {
	disk, options, segment := fsyncedOneByOne(t)
	flipBitInRecord(disk, segment, 5)
	before := disk.Files()
	full := errors.New("no space left on device")
	_, _, err := journal.Open(options, ignoring(journal.Replay{Salvage: true, BeforeCut: func(journal.Recovery) error { return full }}))
	if !errors.Is(err, full) || !maps.Equal(before, disk.Files()) {
		t.Errorf("got error %v, and files %v in place of %v", err, disk.Files(), before)
	}
}

func TestMissingMarksAreDamage(t *testing.T) {
	disk, options := filled(t)
	marks := names(disk, "marks")[0]
	must(t, disk.Remove(marks))
	must(t, disk.Remove(slices.Max(names(disk, ".log"))))
	_, found, err := open(t, options, false)
	damage, damaged := errors.AsType[*journal.Damage](err)
	if !damaged || damage.File != marks || !damage.Salvageable {
		t.Fatalf("found %+v and error %v", found, err)
	}
	_, salvaged, err := open(t, options, true)
	if err != nil || salvaged.Last != found.Last {
		t.Errorf("salvaged %+v, with error %v; want it to end at %v", salvaged, err, found.Last)
	}
}

func TestAJournalThatIsOlderThanItsCallerKnowsIsDamage(t *testing.T) {
	_, options := filled(t)
	_, found, err := journal.Open(options, ignoring(journal.Replay{Synced: 30}))
	if !errors.As(err, new(*journal.Damage)) || found.Last.Seq != 14 || found.SyncedLost != 16 {
		t.Errorf("found %+v and error %v", found, err)
	}
}

func TestSyncedMarksVouchForTheLastRecord(t *testing.T) {
	for seed := range uint64(50) {
		disk, options := newJournal(t, seed)
		j, _, err := open(t, options, false)
		must(t, err)
		must(t, j.Append(record(1, false)))
		_, err = j.Sync()
		must(t, errors.Join(err, j.SyncMarks()))
		disk.CutPower()
		flipBitInRecord(disk, names(disk, ".log")[0], 1)
		_, found, err := open(t, options, false)
		if !errors.As(err, new(*journal.Damage)) {
			t.Fatalf("seed %d: found %+v and error %v", seed, found, err)
		}
	}
}

func TestWhatIsSetAsideOutlastsItsJournal(t *testing.T) {
	disk, options := filled(t)
	must(t, journal.SetAside(options, journal.Aside{Dir: "aside", After: 9, Last: 14}))
	must(t, disk.Remove(options.Dir))
	disk.CutPower()
	options.Dir = "aside"
	_, found, err := open(t, options, false)
	if err != nil || found.Last.Seq != 14 || found.Stable != 14 {
		t.Errorf("found %+v and error %v", found, err)
	}
}
