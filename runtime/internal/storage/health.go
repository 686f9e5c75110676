package storage

import (
	"slices"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// A status describes no more than this many damaged files.
const maxDescribed = 10

// Sound reports whether the node has no damage that it, or its peer, could repair. Only then may it count as a backup.
func (s *Storage) Sound() bool { return s.Repairs.settled() && s.Snapshots.damage == nil }

// AdvanceChecks runs the scrub and the repairs. They wait unless the node leads or follows, with a whole state on disk.
func (s *Storage) AdvanceChecks(hasRole bool) {
	if s.env.Err() != nil {
		return
	}
	s.Repairs.advance(hasRole)
	if hasRole {
		s.Scrub.advance()
	}
}

// Counts returns what the scrub and the repairs have done since the node was opened.
func (s *Storage) Counts() admin.StorageCounts {
	return admin.StorageCounts{
		Scrubs: s.Scrub.passes, ScrubbedBytes: s.Scrub.checkedBytes,
		Found:    s.Repairs.found + s.Snapshots.found + s.Scrub.marksRepaired,
		Repaired: s.Repairs.repaired + s.Snapshots.repaired + s.Scrub.marksRepaired,
	}
}

// Health returns what is damaged or yet to be copied, with the process's counts.
func (s *Storage) Health(counts admin.StorageCounts) admin.Storage {
	r := &s.Repairs
	h := admin.Storage{StorageCounts: counts}
	if vfs.IsFull(s.Snapshots.failure) {
		h.DiskFull = "a snapshot could not be stored: " + s.Snapshots.failure.Error()
	}
	if damage := s.Snapshots.damage; damage != nil {
		h.Damaged++
		h.Damage = append(h.Damage, damage.Error())
	}
	var damaged []*fault
	for _, f := range r.faults.byID {
		switch {
		case f.state == unsound && f.flaw == retained.Uncopied:
			h.UncopiedBytes += r.lacking(f)
		case f.state == unsound, f.state == lost:
			damaged = append(damaged, f)
		}
	}
	h.Damaged += len(damaged)
	h.Lost = r.faults.counts[lost]
	slices.SortFunc(damaged, func(a, b *fault) int { return a.id.Compare(b.id) })
	for _, f := range damaged[:min(len(damaged), maxDescribed)] {
		h.Damage = append(h.Damage, f.describe())
	}
	return h
}

// lacking returns about how much of a segment is yet to be copied or checked.
func (r *Repairs) lacking(f *fault) int64 {
	if f.repair != nil {
		return f.repair.lacking
	}
	return r.engine.Segments.Live()[f.id].Size
}

func (f *fault) describe() string {
	switch {
	case f.cause == "":
		return "segment " + f.id.String() + " was damaged when the node started"
	case f.state == lost:
		return f.cause + ", and " + ErrNoSoundCopy.Error()
	}
	return f.cause
}
