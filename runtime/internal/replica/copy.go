package replica

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// SeeksOriginal reports whether the folder last ran at another address, which is
// yet to be asked. It may have been moved, or copied from a node that still runs.
func (r *Replica) SeeksOriginal() bool { return r.seeksOriginal }

// OriginalAnswered reports what the node at the folder's last address holds.
func (r *Replica) OriginalAnswered(theirs Holdings) {
	if !r.refuseCopy(theirs, "the node at "+r.folder.Address) {
		r.OriginalAbsent()
	}
}

// OriginalAbsent reports that no node answers at the folder's last address.
func (r *Replica) OriginalAbsent() {
	r.seeksOriginal = false
	r.folder.Address = r.config.Address // stored before the node takes any role
}

// refuseCopy ends this node if another is running on the same folder's id.
func (r *Replica) refuseCopy(theirs Holdings, who string) bool {
	self := r.config.Self
	if theirs.Member.Folder != self.Folder || theirs.Member == self {
		return false
	}
	r.err = fmt.Errorf("this folder is a copy of that of %s, which is running. This one holds %s, and that one holds %s. "+
		"Run only the one that holds more. To add a backup, start a node on an empty folder; to make a separate system, restore a backup",
		who, describe(r.Holdings()), describe(theirs))
	return true
}

// checkForCopy returns an error if a new value shows that a copy of the folder has been given a role since this node started.
func (r *Replica) checkForCopy(v register.Value) error {
	was, _ := r.register.Members(r.folder.ID)
	named, _ := v.Members(r.folder.ID)
	if r.register.Epoch == 0 || named == was || r.folder.recognize(v) != stale {
		return nil
	}
	return fmt.Errorf("a copy of this folder is running elsewhere, and the register names it in epoch %d, so this node has stopped. "+
		"This folder holds %s, of which the copy may lack the last; keep it. Stop one of the two before you start the other",
		v.Epoch, describe(r.Holdings()))
}
