package journal

import (
	"slices"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// Aside says what SetAside keeps, and where.
type Aside struct {
	Dir string // of the new journal

	// The records from After+1 to Last are wanted. A snapshot from which to reach them comes too.
	After, Last uint64
}

// SetAside durably makes a second journal with the end of a first, to which
// nothing may be appended meanwhile. It reads no record, so damage is kept as it is.
// The two share their files where they can, since a journal never changes one that it has closed.
func SetAside(options Options, aside Aside) error {
	generations, err := options.root().numbers(generationSuffix)
	if err != nil {
		return err
	}
	target := folder{options.FS, aside.Dir}
	for _, number := range generations {
		if err := aside.keep(options.root().generation(number), target.generation(number)); err != nil {
			return err
		}
	}
	return nil
}

func (a Aside) keep(from, to folder) error {
	snapshots, err := from.numbers(snapshotSuffix)
	if err != nil {
		return err
	}
	var base uint64
	for _, seq := range snapshots {
		if seq <= a.After {
			base = seq
		}
	}
	segments, err := from.numbers(segmentSuffix)
	if err != nil {
		return err
	}
	if err := to.fs.MakeDir(to.path); err != nil {
		return err
	}
	snapshots = slices.DeleteFunc(snapshots, func(seq uint64) bool { return seq < base })
	if err := linkAll(from, to, snapshots, snapshotSuffix); err != nil {
		return err
	}
	segments = slices.DeleteFunc(segments, func(first uint64) bool { return first <= base })
	if err := linkAll(from, to, segments, segmentSuffix); err != nil {
		return err
	}
	// Readers stop at the stable mark, and are to see all that was kept.
	return vfs.WriteFile(to.fs, to.marksName(), marks{synced: a.Last, stable: a.Last}.encode())
}

func linkAll(from, to folder, numbers []uint64, suffix string) error {
	for _, number := range numbers {
		if err := vfs.LinkOrCopy(from.fs, from.name(number, suffix), to.name(number, suffix)); err != nil {
			return err
		}
	}
	return nil
}
