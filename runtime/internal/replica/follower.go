package replica

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// A register made by force starts this far ahead, past any epoch that the lost
// one can have reached unseen, so receivers take no new message for an old one.
const forcedEpochGap = 1000

// follower is the state of a node that does not lead.
type follower struct {
	following    bool
	heardAt      time.Duration
	primaryWaits bool // for this node's fsyncs
	peerAbsent   bool // the last word of the peer is that it does not lead
	peerHasData  bool // so an empty folder must not found a cluster, even once the peer is gone
	holdUntil    time.Duration
	offer        *Offer         // the peer's, since the register last changed
	replaces     register.Value // a register that is missing or older, to be replaced by force
	damage       error
	retired      bool
	waitsFor     string
}

// Offer is what a node that does not lead tells its peer.
type Offer struct {
	Member  register.Member
	Cluster string
	Origin  string
	Epoch   uint64           // of the register, as it has seen it
	Last    journal.Position // of its log
	Damaged bool             // its log is of no use
}

// MayOffer reports whether the node should be trying to reach a primary.
func (r *Replica) MayOffer() bool {
	return r.config.HasPeer && r.witness.known && !r.leading && !r.following && r.proposal == nil && !r.retired
}

// Offer returns this node's offer.
func (r *Replica) Offer() Offer {
	return Offer{r.config.Self, r.folder.Cluster, r.folder.Origin, r.register.Epoch, r.last, r.damage != nil}
}

// Follow reports that a primary has accepted the offer. It returns false if
// that primary is known to have been replaced.
func (r *Replica) Follow(primary register.Member, epoch uint64) bool {
	if !r.MayOffer() || epoch <= r.register.Epoch && primary != r.register.Primary {
		return false
	}
	r.played, r.following, r.peerAbsent, r.offer, r.stable = true, true, false, nil, 0
	r.holdUntil = 0
	r.PrimaryBeat(epoch, false)
	return true
}

// PeerLeads reports that the peer leads, or is the one that should, but has not accepted the offer.
func (r *Replica) PeerLeads() { r.peerAbsent, r.peerHasData = false, true }

// PrimaryHeard reports a sign of life from the primary, and its stable mark.
func (r *Replica) PrimaryHeard(stable uint64) { r.heardAt, r.stable = r.now, max(r.stable, stable) }

// PrimaryBeat reports the primary's epoch, and whether it waits for this node's fsyncs.
func (r *Replica) PrimaryBeat(epoch uint64, waitsForSync bool) {
	r.heardAt, r.primaryWaits = r.now, waitsForSync
	r.witness.wanted = r.witness.wanted || epoch > r.register.Epoch
}

// Repaired reports that the node's data has been replaced by the primary's.
func (r *Replica) Repaired() { r.damage = nil }

// Retire ends the node's part: it will neither lead nor follow again.
func (r *Replica) Retire() {
	r.stopLeading()
	r.following, r.retired, r.proposal = false, true, nil
}

// InSync reports whether this node follows a primary, as its named backup.
func (r *Replica) InSync() bool { return r.following && r.register.Backup == r.config.Self }

// WaitsFor says why a node neither leads nor follows.
func (r *Replica) WaitsFor() string { return r.waitsFor }

func (r *Replica) follow() {
	if r.following && r.now-r.heardAt > r.config.Timeout {
		r.PeerLost()
	}
	switch {
	case r.following, r.retired:
		r.waitsFor = ""
	case !r.witness.known, r.proposal != nil:
		r.waitsFor = "the witness"
	case !r.peerAbsent, r.now < r.holdUntil:
		r.waitsFor = "its peer to take it as backup"
	default:
		if r.waitsFor = r.obstacle(); r.waitsFor == "" {
			r.claim()
		}
	}
}

// obstacle returns what this node must wait for before it may lead, if anything.
func (r *Replica) obstacle() string {
	v, self := r.register, r.config.Self
	named, other := v.Primary, v.Backup
	if v.Backup.Folder == self.Folder {
		named, other = other, named
	}
	switch {
	case r.damage != nil && (v.Epoch == 0 || named.Folder == self.Folder && !v.HasBackup()):
		r.err = fmt.Errorf("no other node has this folder's data: %w", r.damage)
		return "an operator"
	case r.damage != nil:
		return fmt.Sprintf("its peer to lead and repair it: %v", r.damage)
	case v.Epoch == 0 && r.folder.Cluster == "" && r.peerHasData:
		return "its peer to lead: this folder is empty, and the peer has data"
	case r.siteObstacle() != "":
		return r.siteObstacle()
	case v.Epoch == 0, r.forced():
		return ""
	case named.Folder != self.Folder && r.last.Seq == 0:
		return "its peer to lead: this folder is empty, and the pair has data"
	case named.Folder != self.Folder:
		return fmt.Sprintf("its peer, which went on without it. If the peer's data is gone for good, --force-lead=%d leads from record %v and loses all after it", v.Epoch, r.last)
	case !v.HasBackup(), named == self:
		return ""
	case !r.folder.Short && (v.Sync || named.Incarnation == r.folder.Intact):
		return ""
	}
	return r.coldStartObstacle(other)
}

// coldStartObstacle is for a node that may have lost its unsynced tail. Each
// released record was written by one node or the other, and both logs are
// prefixes of one history, so the longer has them all.
func (r *Replica) coldStartObstacle(other register.Member) string {
	offer := r.offer
	if offer == nil || offer.Member.Folder != other.Folder || offer.Epoch != r.register.Epoch || offer.Damaged {
		return fmt.Sprintf("its peer: this node did not stop cleanly, and may lack records that the peer has. "+
			"If the peer's data is gone for good, --force-lead=%d leads from record %v and loses any after it", r.register.Epoch, r.last)
	}
	if offer.Last.After(r.last) || offer.Last == r.last && other == r.register.Primary {
		return "its peer to lead: the peer's log is no shorter"
	}
	return ""
}

func (r *Replica) forced() bool {
	return r.folder.ForcedBy(r.config.Force) && r.last.Seq > 0
}

// Forced reports whether the node's last claim to lead was made by force.
func (r *Replica) Forced() bool { return r.claimForced }

func (r *Replica) forcesNewRegister(refusal error) bool {
	return r.folder.ForcedBy(r.config.Force) && r.register.Epoch == 0 && !errors.Is(refusal, errRegisterForeign)
}

// claim proposes that this node lead alone, once all that it holds is on disk.
func (r *Replica) claim() {
	if !r.witnessAnswers() {
		r.waitsFor = "the witness"
		return
	}
	r.claimForced = r.forced()
	r.propose(register.Member{}, r.log.Held)
	if p := r.proposal; r.register.Epoch == 0 {
		p.old = r.replaces
		p.next.Cluster, p.next.Origin, p.next.Epoch = cmp.Or(r.folder.Cluster, r.config.FreshID), r.config.FreshID, r.folder.Epoch+1
		if r.folder.Origin != "" {
			p.next.Epoch += forcedEpochGap
		}
		r.placeAmongSites(&p.next)
	}
}
