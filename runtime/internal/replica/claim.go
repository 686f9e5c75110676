package replica

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// A register made by force starts this far ahead, past any epoch that the lost
// one can have reached unseen, so receivers take no new message for an old one.
const forcedEpochGap = 1000

// Nodes that are started within this time of each other compare their folders before either leads.
const startTogether = 500 * time.Millisecond

var (
	waitForWitness = Wait{what: "the witness"}
	waitForPeer    = Wait{what: "its peer to answer"}
)

// obstacle returns what a node with no role must wait for before it may lead, if anything.
func (r *Replica) obstacle() Wait {
	switch {
	case r.seeksOriginal:
		return Wait{what: "an answer from " + r.folder.Address + ", where this folder last ran"}
	case isRefusal(r.calls.trouble):
		return r.refusedRegister()
	case !r.calls.known, r.proposal != nil, r.calls.observed != nil:
		return waitForWitness
	case !r.peerAbsent, r.now < r.holdUntil:
		return r.waitForLeader()
	case r.siteObstacle() != "":
		return Wait{what: r.siteObstacle()}
	case r.isLive():
		return Wait{}
	case r.forced():
		return r.forcedObstacle()
	case r.damage != nil:
		return r.choose(fmt.Sprintf("its peer to lead and repair it: %v", r.damage.Cause))
	case r.isBlank():
		return r.blankObstacle()
	}
	return r.restartObstacle()
}

// isLive reports whether the register names this very incarnation, which has been keeping its promises since.
func (r *Replica) isLive() bool {
	named, _ := r.register.Members(r.folder.ID)
	return r.played && named == r.config.Self
}

func (r *Replica) refusedRegister() Wait {
	if !isReplaceable(r.calls.trouble) {
		return Wait{what: fmt.Sprintf("its peer to lead: %v. Check --witness. If the peer's data is gone for good, remove that register, and this log will give the next step", r.calls.trouble), advice: describeBoth}
	}
	return r.choose(fmt.Sprintf("an operator: %v. Check --witness, and put back the witness's latest data if you have it", r.calls.trouble))
}

// waitForLeader says why a peer that leads has not taken this node as its backup.
func (r *Replica) waitForLeader() Wait {
	switch peer := r.peer; {
	case peer == nil, !r.peerAnswers():
	case peer.Lone:
		return Wait{what: "its peer to take it as backup: that runs alone; start it with --peer"}
	case peer.Leads && !r.sharesRegister(*peer):
		return Wait{what: "its peer to take it as backup: that leads under a register that this node has not seen; do both have the same --witness?"}
	case peer.Leads && judge(r.Holdings(), *peer, r.register.Site.Standby).diverged:
		return Wait{what: "an operator: its peer leads without records that this folder holds, and that may have been acked", advice: chooseHistory}
	}
	return Wait{what: "its peer to take it as backup"}
}

// blankObstacle is for a folder with no record. It may be new, or stand in the
// place of one that is lost or not mounted, and only the peer can tell which.
func (r *Replica) blankObstacle() Wait {
	v, peer := r.register, r.peer
	recognition := r.folder.recognize(v)
	switch {
	case peer != nil && !peer.isEmpty():
		return Wait{what: "its peer to lead: this folder is empty, and the peer has data"}
	case v.Epoch > 0 && (recognition == unnamed || recognition == stale) && r.peerCannotLead():
		return Wait{what: "an operator: this folder is empty and so is the peer's, but the witness has a register for this pair. " +
			"Put back either node's folder, or restore a backup. To start with no data, remove the register, or give both nodes another --pair"}
	case v.Epoch > 0 && (recognition == unnamed || recognition == stale):
		return Wait{what: "its peer to lead: this folder is empty, and the pair has data"}
	case r.rebuff != nil:
		return r.choose("its peer, to hear that it is empty too")
	case !r.config.HasPeer, r.config.Bootstrap:
	case !r.peerAnswers():
		return Wait{what: "its peer, to hear that it is empty too: this folder is empty, and the peer may have data. " +
			"Start the peer. Only if this pair has never had data, --bootstrap founds it without the peer"}
	case peer.Origin != v.Origin:
		return Wait{what: "its peer to see the same register; do both have the same --witness and --pair?"}
	}
	if v.HasBackup() {
		return r.restartObstacle()
	}
	return Wait{}
}

// peerCannotLead reports whether the peer sees this register, and is not the folder that it describes.
func (r *Replica) peerCannotLead() bool {
	if !r.peerAnswers() || r.peer.Epoch != r.register.Epoch {
		return false
	}
	named, _ := r.register.Members(r.peer.Member.Folder)
	return r.peer.Stale || named.Folder != r.peer.Member.Folder
}

// restartObstacle is for a node that has only its folder to show for what it held.
func (r *Replica) restartObstacle() Wait {
	v := r.register
	named, other := v.Members(r.folder.ID)
	recognition := r.folder.recognize(v)
	whole := !r.folder.Short && (v.Sync && recognition == recorded || named.Incarnation == r.folder.Intact)
	switch {
	case v.Epoch == 0 && r.peer != nil && !r.peer.isEmpty():
		return r.choose("an operator: the pair has no register yet, and both folders have data")
	case v.Epoch == 0:
		return r.awaitPeer()
	case recognition == unnamed:
		return r.choose("its peer, which went on without it")
	case recognition == stale:
		return r.choose(fmt.Sprintf("an operator: this folder is an older copy of the one that the register names in epoch %d, and may lack records that were acked. "+
			"Put back the latest copy if you have it", v.Epoch))
	case v.HasBackup() && !whole && !r.folder.Behind:
		return r.coldStartObstacle(other)
	case r.isBehind():
		return r.choose("its peer: the register names this folder, but it lacks records that may have been acked")
	case v.HasBackup():
		return r.awaitPeer()
	}
	return Wait{}
}

// isBehind reports whether this folder, which the register takes to be whole, is
// known to stop short of what was released. It remembers what the peer has shown.
func (r *Replica) isBehind() bool {
	peer := r.peer
	if r.folder.Behind || peer == nil {
		return r.folder.Behind
	}
	// A site that has stepped down gives up records on purpose, and its peer may still have them.
	madeInThisTerm := !r.register.Site.Standby && Term(peer.Last.Epoch) == Term(r.register.Epoch)
	if madeInThisTerm && peer.Released > r.last.Seq && peer.continues(r.Holdings()) {
		r.folder.Behind = true
		r.calls.unstored = true
	}
	return r.folder.Behind
}

// coldStartObstacle is for a node that may have lost its unsynced tail. Each
// released record was written by one node or the other, and both logs are
// prefixes of one history, so the longer has them all.
func (r *Replica) coldStartObstacle(other register.Member) Wait {
	if !r.peerVouches(other) {
		return r.choose("its peer: this node did not stop cleanly, and may lack records that the peer had")
	}
	if r.peer.Last.After(r.last) || r.peer.Last == r.last && other == r.register.Primary {
		return Wait{what: "its peer to lead: the peer's log is no shorter"}
	}
	return Wait{}
}

// peerVouches reports whether the register's other member has said where its log ends.
func (r *Replica) peerVouches(other register.Member) bool {
	peer := r.peer
	return peer != nil && peer.Member.Folder == other.Folder && r.sharesRegister(*peer) && peer.Epoch == r.register.Epoch &&
		!peer.Leads && !peer.Damaged && !peer.Stale
}

// awaitPeer gives a peer that is being started at the same time a moment to say what it holds.
func (r *Replica) awaitPeer() Wait {
	if r.config.HasPeer && r.peer == nil && r.now < startTogether {
		return waitForPeer
	}
	return Wait{}
}

// InsistsOnPeer reports whether a peer that takes a connection and says nothing
// must be waited for. It may be loading the data that this node is about to replace.
func (r *Replica) InsistsOnPeer() bool { return r.register.Epoch == 0 || r.forced() }

func (r *Replica) forced() bool { return r.folder.ForcedBy(r.config.Force) && !r.isBlank() }

// Forced reports whether the node's last claim to lead was made by force.
func (r *Replica) Forced() bool { return r.claimForced }

func (r *Replica) forcesNewRegister(refusal error) bool {
	return r.forced() && r.register.Epoch == 0 && isReplaceable(refusal)
}

// forcedObstacle keeps force from losing what a running peer could serve.
func (r *Replica) forcedObstacle() Wait {
	switch {
	case r.rebuff != nil:
		return r.choose("its peer: force is refused here, since the peer is running")
	case r.peerAnswers() && r.peer.isAheadOf(r.Holdings()):
		return r.choose("its peer to lead: force is refused here, since the peer is running and holds more")
	case r.damage != nil && !r.damage.Salvageable:
		return r.choose(fmt.Sprintf("its peer to lead and repair it, since force cannot mend this: %v", r.damage.Cause))
	}
	return r.awaitPeer()
}

// WantsSalvage reports whether a damaged node has been forced to lead, and nothing else stands in the way.
func (r *Replica) WantsSalvage() bool { return r.salvaging }

// claim proposes that this node lead alone, once all that it holds is on disk.
func (r *Replica) claim() {
	switch {
	case r.damage != nil:
		r.salvaging = true
		return
	case r.founding && r.register.Primary == r.config.Self:
		r.beginLeading()
		return
	case !r.witnessAnswers():
		r.wait = waitForWitness
		return
	}
	r.claimForced = r.forced() && !r.isLive()
	r.founding = r.register.Epoch == 0 && r.isBlank() && r.config.HasPeer && !r.config.Bootstrap
	if r.register.Epoch > 0 {
		r.propose(r.successor(register.Member{}), r.log.Held)
	} else {
		r.propose(r.firstValue(), r.log.Held)
		r.proposal.old = r.replaces
	}
	r.proposal.history = r.historyFrom(r.proposal.next)
}

// firstValue returns that of a register which this node makes.
func (r *Replica) firstValue() register.Value {
	first := register.Value{
		Cluster: cmp.Or(r.folder.Cluster, r.config.FreshID), Origin: r.config.FreshID,
		Epoch: r.folder.Epoch + 1, Primary: r.config.Self,
	}
	if r.folder.Origin != "" {
		first.Epoch += forcedEpochGap
	}
	r.placeAmongSites(&first)
	return first
}

// historyFrom returns the log's history if this node comes to lead under a value.
func (r *Replica) historyFrom(v register.Value) History {
	history := r.folder.History
	if v.Site.Standby {
		return history // it will make no record
	}
	if r.claimForced {
		history = r.Holdings().tenures() // it may have been about to follow a leader whose records it never had
	}
	_, other := r.register.Members(r.folder.ID)
	vouched := r.isLive() || !r.claimForced && r.peerVouches(other) && !r.peer.Last.After(r.last)
	return history.with(Tenure{Epoch: v.Epoch, Leader: r.config.Self.Incarnation, After: r.last.Seq, Vouched: vouched})
}
