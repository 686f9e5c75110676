package spool

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
)

var owner = Owner{Name: "edge", Model: "shop", Channel: "orders"}

var must = testkit.Must

// rig is a spool whose entries each hold two messages, and bytes that follow from their sequences.
type rig struct {
	*Log
	t      *testing.T
	folder folder
	logged strings.Builder
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, folder: folder(t.TempDir())}
	must(t, r.open())
	t.Cleanup(r.kill)
	return r
}

func (r *rig) open() error {
	r.logged.Reset()
	var err error
	r.Log, err = Open(string(r.folder), owner, slog.New(slog.NewTextHandler(&r.logged, nil)))
	return err
}

// kill lets go of the files, and writes nothing more.
func (r *rig) kill() {
	if r.Log != nil {
		must(r.t, r.closeFiles())
	}
	r.Log = nil
}

func content(first uint64, size int) []byte { return bytes.Repeat([]byte{byte(first)}, size) }

func (r *rig) add(sizes ...int) {
	r.t.Helper()
	for _, size := range sizes {
		first := r.Last() + 1
		must(r.t, r.Append(Entry{Run: 7, First: first, Last: first + 1, Messages: content(first, size)}))
	}
}

// expect checks the last sequence, and reads all that is unacked.
func (r *rig) expect(last uint64) {
	r.t.Helper()
	if r.Last() != last {
		r.t.Fatalf("the last message is %d, want %d", r.Last(), last)
	}
	for seq := r.Delivery().Acked + 1; seq <= last; seq++ {
		e, err := r.Read(seq)
		must(r.t, err)
		if e.Run != 7 || seq < e.First || seq > e.Last || !bytes.Equal(e.Messages, content(e.First, len(e.Messages))) {
			r.t.Fatalf("message %d is in a wrong entry, of %d to %d", seq, e.First, e.Last)
		}
	}
}

func (r *rig) read(path string) []byte {
	r.t.Helper()
	data, err := os.ReadFile(path)
	must(r.t, err)
	return data
}

func (r *rig) put(path string, data []byte) {
	r.t.Helper()
	must(r.t, os.WriteFile(path, data, 0o600))
}

func (r *rig) expectRefusal(want string) {
	r.t.Helper()
	err := r.open()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func TestTheLastEntryCutAtEachByteOpens(t *testing.T) {
	for _, synced := range []bool{false, true} {
		r := newRig(t)
		r.add(10, 10)
		start := int(r.Bytes())
		progress := r.read(r.folder.path(progressName))
		r.add(120) // its length takes two bytes
		if synced {
			progress = r.read(r.folder.path(progressName))
		}
		whole := r.read(r.folder.segmentPath(1))
		for cut := start; cut < len(whole); cut++ {
			r.kill()
			r.put(r.folder.segmentPath(1), whole[:cut])
			r.put(r.folder.path(progressName), progress)
			must(t, r.open())
			r.expect(4)
			if strings.Contains(r.logged.String(), "level=ERROR") != synced {
				t.Fatalf("cut at %d, with synced %t, it logged %q", cut, synced, &r.logged)
			}
			r.add(5)
			r.expect(6)
		}
	}
}

func TestACutEntryThatFilledItsSegmentOpens(t *testing.T) {
	r := newRig(t)
	r.add(10, segmentBytes)
	r.kill()
	must(t, os.Truncate(r.folder.segmentPath(1), segmentBytes))
	must(t, r.open())
	r.add(10, segmentBytes, 10)
	r.expect(8)
}

func TestTheSequencesOfACutEntryThatWasAckedAreNotUsedAgain(t *testing.T) {
	r := newRig(t)
	r.add(10, 10)
	must(t, r.Release(Delivery{Acked: 4}))
	size := r.Bytes()
	r.kill()
	must(t, os.Truncate(r.folder.segmentPath(1), size-1))
	must(t, r.open())
	r.add(10)
	r.kill()
	must(t, r.open())
	r.expect(6)
}

func TestEveryDamagedByteIsReportedWithItsFile(t *testing.T) {
	r := newRig(t)
	r.add(10, 200, 10)
	r.kill()
	for _, path := range []string{r.folder.segmentPath(1), r.folder.path(progressName)} {
		sound := r.read(path)
		for offset := range sound {
			damaged := bytes.Clone(sound)
			damaged[offset] ^= 1 << (offset % 8)
			r.put(path, damaged)
			r.expectRefusal(path)
			if !bytes.Equal(r.read(path), damaged) {
				t.Fatalf("%s was changed", path)
			}
		}
		r.put(path, sound)
	}
	must(t, r.open())
	r.expect(6)
}

func TestALaterEntryShowsThatDamageIsNoTornTail(t *testing.T) {
	r := newRig(t)
	stale := r.read(r.folder.path(progressName))
	r.add(50, 50)
	r.kill()
	r.put(r.folder.path(progressName), stale)
	data := r.read(r.folder.segmentPath(1))
	clear(data[:30])
	r.put(r.folder.segmentPath(1), data)
	r.expectRefusal(r.folder.segmentPath(1))
}

func TestAMissingOrShortFileIsNamed(t *testing.T) {
	r := newRig(t)
	r.add(10, segmentBytes, 10, segmentBytes, 10, 10)
	r.kill()
	paths := []string{r.folder.path(headerName), r.folder.path(progressName)}
	for _, index := range []uint64{1, 3, 5} {
		paths = append(paths, r.folder.segmentPath(index))
	}
	for _, path := range paths {
		sound := r.read(path)
		must(t, os.Remove(path))
		r.expectRefusal(path)
		r.put(path, sound[:5])
		r.expectRefusal(path)
		r.put(path, sound)
	}
	must(t, r.open())
	r.expect(12)
}

func TestDamageWhileItIsOpenIsNamed(t *testing.T) {
	r := newRig(t)
	r.add(10, segmentBytes, 10)
	r.kill()
	must(t, r.open())
	must(t, os.Truncate(r.folder.segmentPath(1), 0))
	_, err := r.Read(1)
	if err == nil || !strings.Contains(err.Error(), r.folder.segmentPath(1)) {
		t.Errorf("got error %v", err)
	}
}

func TestAFolderThatIsNotOursIsRefused(t *testing.T) {
	r := newRig(t)
	rival := &rig{t: t, folder: r.folder}
	rival.expectRefusal("in use by another sender")
	r.kill()

	r.put(r.folder.segmentPath(9)+".START", nil)
	r.expectRefusal(".START is not a segment")
	r.put(r.folder.path(headerName), []byte(`{"version":1,"name":"other"}`))
	r.expectRefusal(`is for sender "other"`)
	r.put(r.folder.path(headerName), []byte(`{"version":2}`))
	r.expectRefusal("has version 2")

	r.folder = folder(t.TempDir())
	r.put(r.folder.path("node.json"), nil)
	r.expectRefusal("is not a spool")
}

func TestReleaseFreesWhatIsAcked(t *testing.T) {
	r := newRig(t)
	r.add(segmentBytes, segmentBytes, rollBytes)
	for _, step := range []struct {
		acked uint64
		files int
	}{{1, 3}, {3, 2}, {6, 1}} {
		must(t, r.Release(Delivery{Acked: step.acked}))
		files, err := os.ReadDir(r.folder.path(logName))
		must(t, err)
		if len(files) != step.files {
			t.Errorf("with %d acked there are %d segments, want %d", step.acked, len(files), step.files)
		}
		r.expect(6)
	}
	if r.Bytes() != 0 {
		t.Errorf("%d bytes are left", r.Bytes())
	}
}

// files returns the content of the segments and of the progress file, by path.
func (r *rig) files() map[string][]byte {
	paths, err := filepath.Glob(filepath.Join(r.folder.path(logName), "*"))
	must(r.t, err)
	files := map[string][]byte{}
	for _, path := range append(paths, r.folder.path(progressName)) {
		files[path] = r.read(path)
	}
	return files
}

// cutPowerInAppend leaves any of an entry's sectors unwritten, and the progress file as it was last fsynced.
func (r *rig) cutPowerInAppend(random *rand.Rand, syncedProgress []byte) (whole bool) {
	tail := *r.tail()
	r.add(random.IntN(segmentBytes / 2))
	next := r.next.index
	r.kill()
	path := r.folder.segmentPath(tail.index)
	data := r.read(path)
	whole = random.IntN(3) == 0
	if !whole {
		written := data[tail.bytes:]
		from := random.IntN(len(written))
		for i := range written[from:min(from+512, len(written))] {
			written[from+i] ^= 0xa5
		}
		if random.IntN(2) == 0 {
			clear(written[:random.IntN(len(written))])
		}
		r.put(path, data[:len(data)-random.IntN(2)*random.IntN(len(written))])
	}
	// The next segment is started only after the entry's fsync.
	if !whole || random.IntN(2) == 0 {
		must(r.t, r.folder.removeSegment(next))
	}
	r.put(r.folder.path(progressName), syncedProgress)
	return whole
}

// cutPowerAfterRelease brings back any of the segments that a release has deleted.
func (r *rig) cutPowerAfterRelease(random *rand.Rand) {
	before := r.files()
	acked := r.Delivery().Acked
	must(r.t, r.Release(Delivery{Acked: min(r.Last(), acked+random.Uint64N(30))}))
	r.kill()
	after := r.files()
	for path, data := range before {
		if after[path] == nil && int(path[len(path)-1])%2 == len(before)%2 {
			r.put(path, data)
		}
	}
}

func TestPowerCutsLoseNothingThatWasAppended(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t)
			for range 15 {
				syncedProgress := r.read(r.folder.path(progressName))
				for range random.IntN(4) {
					r.add(random.IntN(segmentBytes / 2))
				}
				last := r.Last()
				if random.IntN(3) == 0 {
					r.cutPowerAfterRelease(random)
				} else if r.cutPowerInAppend(random, syncedProgress) {
					last += 2
				}
				must(t, r.open())
				r.expect(last)
			}
		})
	}
}
