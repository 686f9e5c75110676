package retained_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal/retained"
)

// model is the bytes that each segment should hold.
type model map[retained.ID][]byte

func (m model) table() retained.Table {
	table := retained.Table{}
	for id, data := range m {
		table[id] = retained.Content{}.With(data)
	}
	return table
}

// check requires the disk to hold exactly the model's segments.
func (m model) check(t *testing.T, disk *vfstest.Disk, store *retained.Store) {
	t.Helper()
	if files := disk.Files(); len(files) != len(m) {
		t.Fatalf("the disk has %v, want %d segments", files, len(m))
	}
	for id, want := range m {
		got := make([]byte, len(want))
		must(t, store.ReadAt(id, got, 0))
		if !bytes.Equal(got, want) {
			t.Fatalf("%v holds %q, want %q", id, got, want)
		}
		if store.ReadAt(id, got[:1], int64(len(want))) == nil {
			t.Fatalf("%v is longer than %d bytes", id, len(want))
		}
	}
}

var must = testkit.Must

func newDisk() *vfstest.Disk { return vfstest.NewDisk(rand.New(rand.NewPCG(1, 0))) }

func open(disk *vfstest.Disk, spread ...string) *retained.Store {
	return retained.New(retained.Options{FS: disk, Reader: disk, Home: "home", Spread: spread})
}

func write(t *testing.T, store *retained.Store, segments model) {
	t.Helper()
	var writes retained.Writes
	for id, data := range segments {
		writes.Extend(id, 0, data)
	}
	must(t, store.Write(&writes))
}

var one, two, three = retained.ID{Stream: 1, First: 1}, retained.ID{Stream: 1, First: 9}, retained.ID{Stream: 2, First: 1}

func TestSegmentsMatchTheModelAndSurviveAPowerCutOnceSynced(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			disk := vfstest.NewDisk(random)
			spread := []string{"a", "b", "c"}[:random.IntN(4)]
			store := open(disk, spread...)
			want := model{}
			var writes retained.Writes
			for range 30 {
				// There are more segments than the store keeps open.
				id := retained.ID{}
				for range random.IntN(120) {
					if id.First == 0 || random.IntN(3) > 0 {
						id = retained.ID{Stream: random.Uint64N(10), First: 1 + 100*random.Uint64N(10)}
					}
					data := fmt.Append(nil, random.Uint32())
					writes.Extend(id, int64(len(want[id])), data)
					want[id] = append(want[id], data...)
				}
				must(t, store.Write(&writes))
				writes.Reset(256)
				if random.IntN(4) == 0 {
					maps.DeleteFunc(want, func(dropped retained.ID, _ []byte) bool { return dropped.Stream == id.Stream })
					must(t, store.Sweep(want.table()))
					want.check(t, disk, store)
				}
				if random.IntN(3) == 0 {
					must(t, store.Sync())
					disk.CutPower()
					store = open(disk, spread...)
					must(t, store.Sweep(want.table())) // a deletion need not be durable
				}
				want.check(t, disk, store)
			}
		})
	}
}

func TestExtendingCutsOffAHistoryThatWasUndone(t *testing.T) {
	disk := newDisk()
	store := open(disk)
	write(t, store, model{one: []byte("kept, and undone")})
	must(t, store.Forget())
	var writes retained.Writes
	writes.Extend(one, 4, []byte("!"))
	must(t, store.Write(&writes))
	model{one: []byte("kept!")}.check(t, disk, store)
}

func TestAJoiningNodeFillsInOldBytesAfterNewOnes(t *testing.T) {
	disk := newDisk()
	store := open(disk)
	var writes retained.Writes
	writes.Extend(one, 4, []byte("new"))
	writes.Extend(two, 0, []byte("omitted"))
	writes.Fill(one, 0, []byte("ol"))
	writes.Omit(retained.Table{two: {}})
	must(t, store.Write(&writes))
	must(t, store.Forget())
	writes.Reset(0)
	writes.Fill(one, 2, []byte("d "))
	must(t, store.Write(&writes))
	model{one: []byte("old new")}.check(t, disk, store)
}

func TestSegmentsAreFoundAfterFoldersAreAdded(t *testing.T) {
	disk := newDisk()
	write(t, open(disk), model{one: []byte("1")})
	write(t, open(disk, "a"), model{two: []byte("2")})
	store := open(disk, "b", "c", "a")
	var writes retained.Writes
	writes.Extend(one, 1, []byte("1"))
	writes.Extend(two, 1, []byte("2"))
	must(t, store.Write(&writes))
	model{one: []byte("11"), two: []byte("22")}.check(t, disk, store)
}

func TestSweepKeepsEveryTablesSegmentsAndOtherFiles(t *testing.T) {
	disk := newDisk()
	store := open(disk)
	write(t, store, model{one: []byte("1"), two: []byte("2"), three: []byte("3")})
	must(t, vfs.WriteFile(disk, "home/7-1.seg", nil)) // not a name that the store writes
	must(t, store.Sweep(retained.Table{one: {Size: 1}}, retained.Table{three: {Size: 1}}))
	got, err := disk.List("home")
	must(t, err)
	if want := []string{one.String(), three.String(), "7-1.seg"}; !slices.Equal(got, want) {
		t.Errorf("the folder has %v, want %v", got, want)
	}
}

func TestLostFindsMissingAndShortSegments(t *testing.T) {
	store := open(newDisk())
	write(t, store, model{one: []byte("whole"), two: []byte("shor")})
	lost, err := store.Lost(retained.Table{one: {Size: 5}, two: {Size: 5}, three: {Size: 5}})
	if want := (retained.Table{two: {Size: 5}, three: {Size: 5}}); !maps.Equal(lost, want) {
		t.Errorf("lost %v, want %v", lost, want)
	}
	if err == nil || !strings.Contains(err.Error(), two.String()+" has fewer than") {
		t.Errorf("got %v, want an error about the first lost segment", err)
	}
	if err := store.ReadAt(three, make([]byte, 1), 0); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing segment", err)
	}
}

func TestEverySegmentIsLostUntilARepairEnds(t *testing.T) {
	disk := newDisk()
	segments := model{one: []byte("whole")}
	store := open(disk)
	must(t, store.BeginRepair())
	write(t, store, segments)
	must(t, store.Sync())
	if lost, err := open(disk.Synced()).Lost(segments.table()); len(lost) != 1 || err == nil {
		t.Errorf("after a power cut during a repair: lost %v, with the error %v", lost, err)
	}
	must(t, store.EndRepair())
	if lost, err := open(disk.Synced()).Lost(segments.table()); len(lost) != 0 || err != nil {
		t.Errorf("after the repair: lost %v, with the error %v", lost, err)
	}
}

func TestEveryFailureOfTheDiskIsReported(t *testing.T) {
	broken := errors.New("broken")
	for _, failing := range []vfstest.Op{vfstest.Create, vfstest.Write, vfstest.Sync, vfstest.SyncDir, vfstest.Remove} {
		disk := newDisk()
		must(t, disk.MakeDir("home"))
		disk.Fault = func(op vfstest.Op, _ string) error {
			if op == failing {
				return broken
			}
			return nil
		}
		store := open(disk)
		var writes retained.Writes
		writes.Extend(one, 0, []byte("data"))
		if err := errors.Join(store.Write(&writes), store.Sync(), store.Sweep()); !errors.Is(err, broken) {
			t.Errorf("got %v when %s fails", err, failing)
		}
	}
}

func TestMoreSegmentsThanOpenFilesAreCutAndExtended(t *testing.T) {
	disk := newDisk()
	store := open(disk)
	segments := model{}
	for stream := range uint64(200) {
		segments[retained.ID{Stream: stream, First: 1}] = []byte("kept, and undone")
	}
	write(t, store, segments)
	must(t, store.Forget())
	for offset, text := range []string{"!", "?"} {
		var writes retained.Writes
		for id := range segments {
			writes.Extend(id, int64(len("kept")+offset), []byte(text))
			segments[id] = []byte("kept!?")
		}
		must(t, store.Write(&writes))
	}
	segments.check(t, disk, store)
}

func TestASegmentIsCutOnlyOnceHoweverOftenItIsReopened(t *testing.T) {
	const segments = 200 // which is more than are kept open
	disk := newDisk()
	store := open(disk)
	changes := 0
	disk.Fault = func(op vfstest.Op, _ string) error {
		if op == vfstest.Write { // a cut counts as one
			changes++
		}
		return nil
	}
	for offset, want := range []int{2 * segments, segments} {
		changes = 0
		var writes retained.Writes
		for stream := range uint64(segments) {
			writes.Extend(retained.ID{Stream: stream}, int64(offset), []byte("x"))
		}
		must(t, store.Write(&writes))
		if changes != want {
			t.Errorf("adding byte %d to each segment took %d writes and cuts, want %d", offset, changes, want)
		}
	}
}
