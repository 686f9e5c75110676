package replica

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// A swap that is in flight may name any recent run, so a folder remembers several.
const maxRuns = 8

// Folder is what a data folder records about its place in a cluster.
type Folder struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	Origin  string `json:"witness,omitempty"` // empty if the folder has never been in a pair
	Epoch   uint64 `json:"epoch"`             // of the last register seen

	// Address is where the folder last ran. A copy of the folder asks there for its original.
	Address string `json:"address,omitempty"`

	// Synced is a record that the journal had fsynced when this was written.
	Synced uint64 `json:"synced,omitempty"`

	// Intact is the last incarnation that stopped cleanly. For as long as the
	// register names it, the folder has all that it held: no primary touches
	// the log of a backup that is named.
	Intact string `json:"intact,omitempty"`

	// Short says that the folder has lost records that it had fsynced. Behind says
	// that it cannot stand for the pair's history: its journal was cut by force, or
	// the peer has shown released records that it should have had. Both last until
	// the register names a later incarnation.
	Short  bool `json:"short,omitempty"`
	Behind bool `json:"behind,omitempty"`

	// Site is the register's at Epoch. It outlasts one that is lost, or is only in memory.
	Site register.Site `json:"site,omitzero"`

	Runs    []Run   `json:"runs,omitempty"` // oldest first
	History History `json:"history,omitempty"`
}

// Run is an incarnation that a register may name. It is recorded before it
// follows a leader and before each swap that it sends, so an older copy of the
// folder lacks it, or has it with an earlier epoch.
type Run struct {
	Incarnation string `json:"incarnation"` // AnyIncarnation stands for those that were not recorded
	Epoch       uint64 `json:"epoch"`       // the last that it proposed, or saw itself named in
}

// AnyIncarnation is for folders of format version 1, which recorded only an epoch.
const AnyIncarnation = "*"

// Restored returns the folder for data that was copied from one that had seen an
// epoch. It founds a cluster of its own, which no witness, peer or client of the
// old one will accept.
//
// A subscriber skips all up to the position that it has stored, so the new epochs
// must be above those of the old cluster, and of any that was restored from it
// before. The backup knows nothing of those, but no epochs rise as fast as the clock.
func Restored(id, cluster string, epoch uint64, now time.Time) Folder {
	return Folder{ID: id, Cluster: cluster, Epoch: max(epoch+forcedEpochGap, uint64(max(now.UnixMilli(), 0)))}
}

// IsJustRestored reports whether a folder whose last record is of an epoch is as Restored left it.
func (f Folder) IsJustRestored(lastEpoch uint64) bool {
	return f.Origin == "" && f.Site == register.Site{} && f.Epoch >= lastEpoch+forcedEpochGap
}

// ForcedBy reports whether a --force-lead applies. It must name the current
// epoch, so one that is left in a start script works only once.
func (f Folder) ForcedBy(epoch uint64) bool { return epoch != 0 && epoch == f.Epoch }

// recognition is how a register's value relates to what a folder has recorded.
type recognition int

const (
	unnamed     recognition = iota
	recorded                // the folder is the one that the value describes
	unconfirmed             // it is named as the backup, and may have crashed before it saw that
	stale                   // the value describes another copy of the folder, which went further
)

func (f Folder) recognize(v register.Value) recognition {
	named, _ := v.Members(f.ID)
	if named.Folder != f.ID {
		return unnamed
	}
	ran := false
	for _, run := range f.Runs {
		if run.Epoch >= v.Epoch && (run.Incarnation == named.Incarnation || run.Incarnation == AnyIncarnation) {
			return recorded
		}
		ran = ran || run.Incarnation == named.Incarnation
	}
	if ran && named == v.Backup {
		return unconfirmed
	}
	return stale
}

// recordRun notes how far an incarnation has got. It never drops a run that the current value rests on.
func (f *Folder) recordRun(run Run, current register.Value) {
	named, _ := current.Members(f.ID)
	runs := make([]Run, 0, len(f.Runs)+1) // the old slice may be on its way to the disk
	for i, old := range f.Runs {
		vouches := old.Incarnation == named.Incarnation || old.Incarnation == AnyIncarnation && old.Epoch >= current.Epoch
		switch {
		case old.Incarnation == run.Incarnation:
			run.Epoch = max(run.Epoch, old.Epoch)
		case vouches, len(f.Runs)-i < maxRuns:
			runs = append(runs, old)
		}
	}
	f.Runs = slices.Clip(append(runs, run))
}
