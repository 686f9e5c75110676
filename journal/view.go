package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// ErrGone is wrapped by the error for records that were there and are no more.
var ErrGone = errors.New("the node has since dropped or replaced that part of its journal")

// View is a journal as it was at one moment, for a reader beside the node. It
// takes no lock and writes nothing. It holds the files open, so the node may
// delete them meanwhile. They are all of one generation, and so of one history.
type View struct {
	Snapshots []File // oldest first; never empty
	Segments  []File // those that follow the oldest snapshot

	// Stable <= Last. Records after Stable may never have been acked, and may yet be undone.
	Stable, Last uint64
	// Torn is where the records end, if something follows that is not a whole one.
	Torn *Damage

	root       folder
	generation uint64
	marks      marks
	looks      int    // so that a cursor knows when its file has been closed
	scout      Cursor // at the end of the records
}

// Look returns a view of the journal in dir.
func Look(files vfs.FS, dir string) (*View, error) {
	v := &View{root: folder{files, dir}}
	if err := v.Refresh(); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// Refresh brings the view up to date. Its cursors carry on, if the node still
// has their records. If the node has taken its peer's history, it returns ErrGone.
func (v *View) Refresh() error {
	const tries = 100
	err := v.openFiles()
	for try := 1; errors.Is(err, fs.ErrNotExist) && try < tries; try++ {
		err = v.openFiles()
	}
	if err != nil {
		return err
	}
	return v.findEnd()
}

// openFiles fails with fs.ErrNotExist if the node deletes one just then.
func (v *View) openFiles() error {
	v.Close()
	generation, _, err := latestSnapshot(v.root)
	if errors.Is(err, ErrEmpty) {
		generation, _, err = latestSnapshot(v.root) // a listing can miss both the old and the new
	}
	if err != nil {
		return err
	} else if v.generation != 0 && v.generation != generation {
		return fmt.Errorf("%s: %w", v.root.path, ErrGone)
	}
	f := v.root.generation(generation)
	// First, so that the files have all that they claim. Marks that are being written claim nothing.
	v.marks, _ = readMarks(f)
	if v.Snapshots, err = openAll(f, snapshotSuffix, 0); err != nil {
		return err
	} else if len(v.Snapshots) == 0 {
		return fmt.Errorf("%s: %w", f.path, fs.ErrNotExist)
	}
	if v.Segments, err = openAll(f, segmentSuffix, v.Snapshots[0].Seq+1); err != nil {
		return err
	}
	// No segment goes before the oldest snapshot does, or before a later generation is whole.
	oldest, err := f.open(v.Snapshots[0].Seq, snapshotSuffix)
	if err != nil {
		return err
	}
	oldest.close()
	if now, _, _ := latestSnapshot(v.root); now != generation {
		return fmt.Errorf("%s: %w", f.path, fs.ErrNotExist)
	}
	v.generation = generation
	return nil
}

func openAll(f folder, suffix string, from uint64) (files []File, err error) {
	numbers, err := f.numbers(suffix)
	for _, number := range numbers {
		if err != nil || number < from {
			continue
		}
		var file File
		if file, err = f.open(number, suffix); err == nil {
			files = append(files, file)
		}
	}
	return files, err
}

// findEnd reads the records that the marks do not vouch for. Damage before the
// marks is left for the cursor that comes to it.
func (v *View) findEnd() error {
	snapshot := v.Snapshots[len(v.Snapshots)-1].Seq // it counts only once it is stable
	known := max(snapshot, v.marks.synced)
	if segment := max(v.segmentOf(known), snapshot+1); segment > v.scout.segment {
		v.scout = Cursor{view: v, segment: segment}
	}
	v.Stable = max(v.Stable, snapshot, v.marks.stable)
	for {
		record, err := v.scout.read()
		if end, ended := errors.AsType[*Damage](err); ended {
			v.Last, v.Torn = max(known, v.scout.last.Seq), nil
			v.Stable = min(v.Stable, v.Last)
			if clean := errors.Is(end, errMissing); !clean || v.segmentOf(math.MaxUint64) > v.scout.segment {
				v.Torn = end
			}
			return nil
		} else if err != nil {
			return err
		}
		v.Stable = max(v.Stable, record.Stable)
	}
}

// segmentOf returns the number of the segment that should have a record, or 0.
func (v *View) segmentOf(seq uint64) uint64 {
	if i := sort.Search(len(v.Segments), func(i int) bool { return v.Segments[i].Seq > seq }); i > 0 {
		return v.Segments[i-1].Seq
	}
	return 0
}

// SnapshotBefore returns the latest snapshot from which a sequence can be reached.
func (v *View) SnapshotBefore(seq uint64) (File, bool) {
	for _, snapshot := range slices.Backward(v.Snapshots) {
		if snapshot.Seq <= seq {
			return snapshot, true
		}
	}
	return File{}, false
}

// SeqAt returns the last record made at or before a time. If the view has
// none, it returns the one that its oldest snapshot follows.
func (v *View) SeqAt(t time.Time) (uint64, error) {
	seq := v.Snapshots[0].Seq
	for _, segment := range slices.Backward(v.Segments) {
		if began, ok := segment.began(); ok && !began.After(t) {
			seq = min(segment.Seq-1, v.Last)
			break
		}
	}
	for records := v.Records(seq); ; seq++ {
		if record, err := records.Next(); errors.Is(err, io.EOF) || err == nil && record.Time().After(t) {
			return seq, nil
		} else if err != nil {
			return 0, err
		}
	}
}

// Close lets go of the files.
func (v *View) Close() {
	for _, file := range slices.Concat(v.Snapshots, v.Segments) {
		file.close()
	}
	v.Snapshots, v.Segments = nil, nil
	v.looks++
}
