package journal_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
)

func scrub(j *journal.Journal, reader vfs.FS, through uint64) (err error) {
	for s := j.Scrub(reader, through); !s.Done() && err == nil; {
		_, err = s.Advance(50)
	}
	return err
}

func openFilled(t *testing.T) (*vfstest.Disk, journal.Options, *journal.Journal, uint64) {
	disk, options := filled(t)
	j, found, err := open(t, options, false)
	must(t, err)
	return disk, options, j, found.Last.Seq
}

func TestAScrubFindsEveryFlippedBitAndMissingFile(t *testing.T) {
	disk, _, j, last := openFilled(t)
	must(t, scrub(j, disk, last))
	for _, name := range append(names(disk, ".snap"), names(disk, ".log")...) {
		expectDamage := func(harmed *vfstest.Disk) {
			damage, found := errors.AsType[*journal.Damage](scrub(j, harmed, last))
			if !found || damage.File != name {
				t.Fatalf("for harm to %s it has found %v", name, damage)
			}
		}
		for offset := range disk.Files()[name] {
			harmed := disk.Clone()
			harmed.FlipBit(name, offset)
			expectDamage(harmed)
		}
		harmed := disk.Clone()
		must(t, harmed.Remove(name))
		expectDamage(harmed)
	}
}

type exhausted struct{ vfs.FS }

func (exhausted) Open(name string) (vfs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("too many open files")}
}

func TestAFileThatCannotBeOpenedIsNotDamaged(t *testing.T) {
	disk, _, j, last := openFilled(t)
	err := scrub(j, exhausted{disk}, last)
	if _, damaged := errors.AsType[*journal.Damage](err); damaged || err == nil {
		t.Errorf("got %v", err)
	}
}

func TestASnapshotAtAnyRecordReplacesDamage(t *testing.T) {
	for unwritten := range uint64(3) {
		disk, options, j, last := openFilled(t)
		disk.FlipBit(names(disk, ".log")[0], 40)
		must(t, j.Append(record(last+1, false)))
		base := last + 1 + unwritten
		j.EndSegmentAt(base)
		var rest []byte
		for seq := last + 2; seq <= base+1; seq++ {
			rest = append(rest, record(seq, false)...)
		}
		must(t, j.Append(rest))
		_, err := j.Sync()
		must(t, errors.Join(err, snapshot(j, base), scrub(j, disk, base+1), j.Close()))
		_, found, err := open(t, options, false)
		if err != nil || found.Last.Seq != base+1 {
			t.Errorf("it opens at %v, and not at %d: %v", found.Last, base+1, err)
		}
	}
}

func TestDamagedMarksAreWrittenAgain(t *testing.T) {
	disk, options, j, _ := openFilled(t)
	name := names(disk, "marks")[0]
	for _, harm := range []func(){func() { disk.FlipBit(name, 20) }, func() { must(t, disk.Remove(name)) }} {
		harm()
		damage, err := j.RepairMarks()
		if err != nil || damage == nil || !strings.Contains(damage.Error(), name) {
			t.Fatalf("got %v, and the error %v", damage, err)
		}
	}
	damage, err := j.RepairMarks()
	must(t, errors.Join(err, j.Close()))
	_, _, err = open(t, options, false)
	if err != nil || damage != nil {
		t.Errorf("after the repair: %v, and the error %v", damage, err)
	}
}
