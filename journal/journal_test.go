package journal_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
)

// The state in these tests is the concatenation of all the records' ops.

func opsOf(seq uint64) string { return fmt.Sprintf("<%d>", seq) }

func stateAt(seq uint64) (state string) {
	for i := range seq {
		state += opsOf(i + 1)
	}
	return state
}

func record(seq uint64, checkpoint bool) []byte {
	return journal.SealRecord(append(journal.BeginRecord(nil), opsOf(seq)...), journal.Record{Position: journal.Position{Epoch: 1, Seq: seq}, Checkpoint: checkpoint})
}

var must = testkit.Must

func newJournal(t testing.TB, seed uint64) (*vfstest.Disk, journal.Options) {
	disk := vfstest.NewDisk(rand.New(rand.NewPCG(seed, 0)))
	options := journal.Options{FS: disk, Dir: "j", SegmentBytes: 220}
	must(t, journal.Create(options))
	return disk, options
}

// open checks that what it is given is the state at the position that it is told.
func open(t testing.TB, options journal.Options, salvage bool) (*journal.Journal, journal.Recovery, error) {
	t.Helper()
	var state string
	add := func(ops []byte) error { //nolint:unparam // Replay wants this signature
		state += string(ops)
		return nil
	}
	j, found, err := journal.Open(options, journal.Replay{Chunk: add, Record: func(r journal.Record) error { return add(r.Ops) }, Salvage: salvage})
	if err == nil && state != stateAt(found.Last.Seq) {
		t.Fatalf("the state at %v is %s", found.Last, state)
	}
	return j, found, err
}

func snapshot(j *journal.Journal, seq uint64) error {
	s, err := j.BeginSnapshot(journal.Position{Epoch: 1, Seq: seq})
	if err == nil {
		err = s.Write(block.Append(nil, journal.KindChunk, []byte(stateAt(seq))))
	}
	if err == nil {
		err = s.Commit()
	}
	return err
}

// write appends records up to last, syncing every second and taking a snapshot
// at the sixth. It returns how far it was told that they are durable.
func write(t testing.TB, options journal.Options, last uint64) (synced uint64, err error) {
	j, found, err := open(t, options, false)
	if err != nil {
		return 0, err
	}
	defer j.Close()
	synced = found.Last.Seq
	for seq := synced + 1; seq <= last && err == nil; seq++ {
		if err = j.Append(record(seq, seq == 6)); err == nil && seq%2 == 0 {
			var now uint64
			now, err = j.Sync()
			synced = max(synced, now)
		}
		if err == nil && seq == 6 {
			err = snapshot(j, seq)
		}
	}
	return synced, err
}

func names(disk *vfstest.Disk, suffix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(disk.Files())), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func filled(t testing.TB) (*vfstest.Disk, journal.Options) {
	disk, options := newJournal(t, 1)
	_, err := write(t, options, 14)
	must(t, err)
	return disk, options
}

func cutFile(t testing.TB, disk *vfstest.Disk, name string, size int) {
	file, err := disk.Open(name)
	must(t, err)
	must(t, file.Truncate(int64(size)))
}

func TestASnapshotReplacesTheRecordsBeforeIt(t *testing.T) {
	options := journal.Options{FS: vfs.OS{}, Dir: t.TempDir(), SegmentBytes: 220}
	must(t, journal.Create(options))
	_, err := write(t, options, 14)
	must(t, err)
	j, found, err := open(t, options, false)
	must(t, err)
	must(t, j.Close())
	files, _ := filepath.Glob(filepath.Join(options.Dir, "*", "*"))
	for i := range files {
		files[i] = strings.TrimLeft(filepath.Base(files[i]), "0")
	}
	if want := []string{"6.snap", "7.log", "10.log", "13.log", "marks"}; found.Last.Seq != 14 || found.Cut != nil || !slices.Equal(files, want) {
		t.Errorf("found %+v in %v, want %v", found, files, want)
	}
}

// Each disk operation in turn fails, or is the last before a power cut. So is one in the recovery.
func TestNoFailureLosesASyncedRecord(t *testing.T) {
	for seed := range uint64(3000) {
		disk, options := newJournal(t, seed)
		random, synced := rand.New(rand.NewPCG(seed, 1)), uint64(0)
		for _, fuse := range []int{int(seed % 70), random.IntN(12), random.IntN(40)} {
			dies := random.IntN(2) == 0
			disk.Fault = func(vfstest.Op, string) error {
				if fuse--; fuse == -1 || fuse < 0 && dies {
					return errors.New("injected")
				}
				return nil
			}
			reached, _ := write(t, options, 20)
			if synced = max(synced, reached); random.IntN(2) == 0 {
				disk.CutPower()
			}
		}
		disk.Fault = nil
		disk.CutPower()
		if _, found, err := open(t, options, false); err != nil || found.Last.Seq < synced || found.SyncedLost > 0 {
			t.Fatalf("seed %d: %d records were synced; found %+v, error %v", seed, synced, found, err)
		}
	}
}

func TestAFailedSyncIsFinal(t *testing.T) {
	disk, options := newJournal(t, 1)
	j, _, err := open(t, options, false)
	must(t, err)
	must(t, j.Append(record(1, false)))
	disk.Fault = func(vfstest.Op, string) error { return errors.New("injected") }
	_, first := j.Sync()
	disk.Fault = nil
	if synced, second := j.Sync(); first == nil || second == nil || synced != 0 || j.Append(record(2, false)) == nil {
		t.Errorf("after %v, Sync reports %d and %v", first, synced, second)
	}
}

func TestCutAtEachByteOfTheLastRecord(t *testing.T) {
	for missing := 1; missing <= len(record(14, false)); missing++ {
		disk, options := filled(t)
		last := slices.Max(names(disk, ".log"))
		cutFile(t, disk, last, disk.Files()[last]-missing)
		_, found, err := open(t, options, false)
		if err != nil || found.Last.Seq != 13 || found.SyncedLost != 1 || found.Cut.File != last {
			t.Fatalf("%d bytes short: found %+v, error %v", missing, found, err)
		}
		if synced, err := write(t, options, 16); synced != 16 {
			t.Fatalf("%d bytes short: carrying on: %v", missing, err)
		}
	}
}

func TestEveryFlippedBitIsRefusedWithItsPlace(t *testing.T) {
	disk, _ := filled(t)
	for _, name := range append(names(disk, ".log"), names(disk, ".snap")...) {
		for offset := range disk.Files()[name] {
			disk, options := filled(t)
			disk.FlipBit(name, offset)
			before := disk.Files()
			_, found, err := open(t, options, false)
			var damage *journal.Damage
			if !errors.As(err, &damage) || damage.File != name || damage.Offset > int64(offset) || damage.Offset < int64(offset-70) || !maps.Equal(before, disk.Files()) {
				t.Fatalf("%s at %d: found %+v, error %v", name, offset, found, err)
			}
			disk.CutPower()
			if _, found, err := open(t, options, true); damage.Salvageable != (err == nil) || err == nil && found.Last.Seq+found.SyncedLost != 14 {
				t.Fatalf("salvaging %s at %d: found %+v, error %v", name, offset, found, err)
			}
		}
	}
}

func TestAMissingOrShortFileIsRefused(t *testing.T) {
	disk, _ := filled(t)
	for _, name := range append(names(disk, ".log"), names(disk, ".snap")...) {
		for _, harm := range []func(*vfstest.Disk){
			func(disk *vfstest.Disk) { must(t, disk.Remove(name)) },
			func(disk *vfstest.Disk) { cutFile(t, disk, name, disk.Files()[name]/3) },
		} {
			disk, options := filled(t)
			harm(disk)
			if _, found, err := open(t, options, false); !errors.As(err, new(*journal.Damage)) {
				t.Errorf("%s: found %+v, error %v", name, found, err)
			}
		}
	}
}

func TestANewGenerationCountsOnceItsSnapshotIsWhole(t *testing.T) {
	for _, commit := range []bool{false, true} {
		_, options := filled(t)
		j, err := journal.BeginGeneration(options, journal.Position{Epoch: 1, Seq: 3})
		must(t, err)
		must(t, j.Append(record(4, false)))
		want := uint64(14)
		if commit {
			want = 4
			must(t, snapshot(j, 3))
		}
		if _, found, err := open(t, options, false); err != nil || found.Last.Seq != want {
			t.Errorf("found %+v, error %v; want record %d", found, err, want)
		}
	}
}

func TestALaterFormatIsNotDamage(t *testing.T) {
	for _, suffix := range []string{".log", ".snap"} {
		disk, options := filled(t)
		name := names(disk, suffix)[0]
		content, _ := vfs.ReadFile(disk, name)
		content[block.Overhead+len("?tandem")]++
		block.Seal(block.First(content))
		must(t, vfs.WriteFile(disk, name, content))
		if _, _, err := open(t, options, true); !errors.Is(err, journal.ErrVersion) || errors.As(err, new(*journal.Damage)) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

// FuzzOpen replaces a segment and a snapshot. Whatever opens must open the same way again.
func FuzzOpen(f *testing.F) {
	disk, _ := filled(f)
	segmentName, snapshotName := names(disk, ".log")[1], names(disk, ".snap")[0]
	segment, _ := vfs.ReadFile(disk, segmentName)
	snapshot, _ := vfs.ReadFile(disk, snapshotName)
	f.Add(segment, snapshot, []byte("more"))
	f.Fuzz(func(t *testing.T, segment, snapshot, body []byte) {
		disk, options := filled(t)
		must(t, vfs.WriteFile(disk, segmentName, block.Append(slices.Clone(segment), journal.KindRecord, body)))
		must(t, vfs.WriteFile(disk, snapshotName, snapshot))
		replay := journal.Replay{Chunk: func([]byte) error { return nil }, Record: func(journal.Record) error { return nil }, Salvage: true}
		if _, first, err := journal.Open(options, replay); err == nil {
			if _, second, err := journal.Open(options, replay); err != nil || second.Last != first.Last || second.Cut != nil {
				t.Errorf("found %+v, then %+v, error %v", first, second, err)
			}
		}
	})
}
