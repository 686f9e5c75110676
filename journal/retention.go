package journal

import (
	"errors"
	"slices"
	"time"
)

// Retention bounds the history that is kept from before the latest snapshot.
// It is applied whenever a snapshot is committed. Unless both are over zero,
// none is kept but what a Hold needs.
type Retention struct {
	Age   time.Duration // how far back is wanted
	Bytes int64         // the most that it may take, however short that makes it

	// All keeps every snapshot and record, whatever the limits.
	All bool
}

// History is dropped from its old end, as far as a snapshot. So one is kept
// each time that these parts of the limits have passed, and the rest, which the
// records can make again, leave their room to records.
const (
	stepsInAge   = 4
	stepsInBytes = 16
)

// era is a snapshot, and the records as far as the next.
type era struct {
	snapshot      uint64
	snapshotBytes int64
	recordBytes   int64
	began         time.Time // its first record
	undated       bool      // that cannot be read, so began is the next era's
}

// keep returns the eras that should stay, of those before the latest snapshot.
func (r Retention) keep(eras []era, now time.Time) (kept []era) {
	var bytes int64
	for _, e := range eras {
		if n := len(kept); n > 0 && !r.isStep(kept[n-1], e) {
			kept[n-1].recordBytes += e.recordBytes
		} else {
			kept, bytes = append(kept, e), bytes+e.snapshotBytes
		}
		bytes += e.recordBytes
	}
	for len(kept) > 0 && bytes > r.Bytes || len(kept) > 1 && now.Sub(kept[1].began) >= r.Age {
		kept, bytes = kept[1:], bytes-kept[0].snapshotBytes-kept[0].recordBytes
	}
	return kept
}

func (r Retention) isStep(last, next era) bool {
	return last.undated || last.recordBytes >= max(next.snapshotBytes, r.Bytes/stepsInBytes) || next.began.Sub(last.began) >= r.Age/stepsInAge
}

// apply removes the snapshots before latest that neither it nor a hold keeps.
func (r Retention) apply(f folder, holds []Hold, latest uint64, now time.Time) error {
	var kept []era
	if keepsHistory := r.Age > 0 && r.Bytes > 0; r.All {
		return nil
	} else if keepsHistory || len(holds) > 0 {
		eras, err := measureEras(f, latest, now)
		if err != nil {
			return err
		}
		if keepsHistory {
			kept = r.keep(eras, now)
		}
		for _, hold := range holds {
			if e, needed := hold.needs(eras, latest); needed {
				kept = append(kept, e)
			}
		}
	}
	return f.remove(snapshotSuffix, func(n uint64) bool {
		return n < latest && !slices.ContainsFunc(kept, func(e era) bool { return e.snapshot == n })
	})
}

func measureEras(f folder, latest uint64, now time.Time) (eras []era, _ error) {
	snapshots, snapshotsErr := f.numbers(snapshotSuffix)
	segments, segmentsErr := f.numbers(segmentSuffix)
	for i := 0; i+1 < len(snapshots) && snapshots[i] < latest; i++ {
		e := era{snapshot: snapshots[i], snapshotBytes: f.size(snapshots[i], snapshotSuffix)}
		for _, first := range segments {
			if first > snapshots[i] && first <= snapshots[i+1] {
				e.recordBytes += f.size(first, segmentSuffix)
			}
		}
		eras = append(eras, e)
	}
	dateEras(f, eras, now)
	return eras, errors.Join(snapshotsErr, segmentsErr)
}

// size counts a file that cannot be opened as empty. An error would keep all
// history from being removed, and that file with it, until the disk was full.
func (f folder) size(number uint64, suffix string) int64 {
	file, err := f.open(number, suffix)
	if err != nil {
		return 0
	}
	defer file.close()
	return file.Size()
}

// dateEras takes an era whose first record cannot be read to be as new as the
// next. So a passing fault costs no history, and lasting damage still ages.
func dateEras(f folder, eras []era, now time.Time) {
	for i, next := len(eras)-1, now; i >= 0; i-- {
		began, ok := beginning(f, eras[i].snapshot+1)
		if ok {
			next = began
		}
		eras[i].began, eras[i].undated = next, !ok
	}
}

// beginning returns the time of a segment's first record, if that can be read.
func beginning(f folder, segment uint64) (time.Time, bool) {
	file, err := f.open(segment, segmentSuffix)
	if err != nil {
		return time.Time{}, false
	}
	defer file.close()
	return file.began()
}

// removeLeftovers removes what no snapshot of a generation needs, and all other generations.
func removeLeftovers(root folder, generation uint64) error {
	f := root.generation(generation)
	snapshots, err := f.numbers(snapshotSuffix)
	if err != nil || len(snapshots) == 0 {
		return err
	}
	// A power cut must not bring a snapshot back without the records that follow it.
	if err := f.fs.SyncDir(f.path); err != nil {
		return err
	}
	return errors.Join(
		f.remove(segmentSuffix, func(n uint64) bool { return n <= snapshots[0] }),
		f.remove(unfinishedSuffix, func(uint64) bool { return true }),
		root.remove(generationSuffix, func(n uint64) bool { return n != generation }),
	)
}
