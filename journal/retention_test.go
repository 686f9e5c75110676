package journal_test

import (
	"io/fs"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
)

// forbidding is a disk with one file that cannot be opened.
type forbidding struct {
	vfs.FS
	name string
}

func (f forbidding) Open(name string) (vfs.File, error) {
	if name == f.name {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return f.FS.Open(name)
}

func TestUnreadableHistoryFailsNoSnapshotAndGoesInItsTurn(t *testing.T) {
	for _, suffix := range []string{".snap", ".log"} {
		disk, options := newJournal(t, 1)
		options.Retention = journal.Retention{Age: 80 * time.Minute, Bytes: 1 << 30}
		must(t, run(t, options, 30))
		oldest := names(disk, suffix)[0]
		options.FS = forbidding{disk, oldest}
		must(t, run(t, options, 300))
		if must(t, readAll(look(t, options))); slices.Contains(names(disk, suffix), oldest) {
			t.Errorf("%s is still there", oldest)
		}
	}
}

func TestDamagedHistoryAgesLikeTheRest(t *testing.T) {
	for _, segment := range []string{"01.log", "21.log"} {
		disk, options := newJournal(t, 1)
		options.Retention = journal.Retention{Age: 80 * time.Minute, Bytes: 1 << 30}
		must(t, run(t, options, 50))
		disk.FlipBit(names(disk, segment)[0], 0)
		must(t, run(t, options, 200))
		if first := look(t, options).Snapshots[0].Seq; first < 90 || first > 120 {
			t.Errorf("with %s damaged, history starts at minute %d of 200", segment, first)
		}
	}
}

func TestASnapshotThatWillNotGoKeepsNoOthers(t *testing.T) {
	disk, options := newJournal(t, 1)
	stuck := names(disk, ".snap")[0]
	disk.Fault = func(op vfstest.Op, name string) error {
		if op == vfstest.Remove && name == stuck {
			return fs.ErrPermission
		}
		return nil
	}
	for last := uint64(10); last <= 50; last += 10 {
		if run(t, options, last) == nil {
			t.Fatal("the failure was not reported")
		}
	}
	if must(t, readAll(look(t, options))); len(names(disk, ".snap")) != 2 {
		t.Errorf("the snapshots are %v", names(disk, ".snap"))
	}
}
