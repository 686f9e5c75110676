package replica

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Folder is what a data folder records about its place in a cluster.
type Folder struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	Origin  string `json:"witness,omitempty"` // empty if the folder has never been in a pair
	Epoch   uint64 `json:"epoch"`             // the highest seen

	// Intact is the last incarnation that stopped cleanly. For as long as the
	// register names it, the folder has all that it held: no primary touches
	// the log of a backup that is named.
	Intact string `json:"intact,omitempty"`

	// Short says that the folder has lost records that it had fsynced. It
	// lasts until the register names a later incarnation.
	Short bool `json:"short,omitempty"`

	// Site is the register's at Epoch. It outlasts one that is lost, or is only in memory.
	Site register.Site `json:"site,omitzero"`
}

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

// Reasons to refuse a register.
var (
	errRegisterMissing = errors.New("the witness has no register for this pair, though this folder has seen one")
	errRegisterOlder   = errors.New("the witness's register is older than one that this folder has seen")
	errRegisterForeign = errors.New("the witness's register is not the one that this folder belongs to")
)

// Adopt returns the folder as it must be stored once self has seen v, or the
// reason why v cannot be its register.
func (f Folder) Adopt(v register.Value, self register.Member) (Folder, error) {
	// This folder may have made the register, and crashed before it stored that.
	mine := v.Primary.Folder == f.ID && v.Epoch > f.Epoch
	switch {
	case v.Epoch == 0 && f.Origin == "":
		return f, nil
	case v.Epoch == 0:
		return f, errRegisterMissing
	case f.Cluster != "" && v.Cluster != f.Cluster:
		return f, fmt.Errorf("%w: it is for cluster %s, and the folder for %s. A restored folder needs a new register: give it another --pair or --witness", errRegisterForeign, v.Cluster, f.Cluster)
	case f.Cluster != "" && v.Origin != f.Origin && !mine:
		return f, fmt.Errorf("%w: it was made without this folder; empty the folder to join as the backup", errRegisterForeign)
	case v.Epoch < f.Epoch:
		return f, fmt.Errorf("%w (epoch %d, not %d)", errRegisterOlder, v.Epoch, f.Epoch)
	}
	f.Cluster, f.Origin, f.Epoch, f.Site = v.Cluster, v.Origin, v.Epoch, v.Site
	f.Short = f.Short && v.Primary != self && v.Backup != self
	return f, nil
}
