package replica

import (
	"errors"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Follower is the state of a node that does not lead. It starts afresh after each leadership.
type Follower struct {
	replica *Replica

	following    bool
	heardAt      time.Duration
	primaryWaits bool   // for this node's fsyncs
	peerAbsent   bool   // the last attempt on the peer found no leader there
	preparedFor  string // the incarnation that the folder has been made ready to follow

	holdUntil time.Duration  // after a handover, it makes no claim before this
	replaces  register.Value // a register that is missing or older, to be replaced by force
	founding  bool           // it is making the register of an empty pair
	rebuff    error          // why the peer last turned this node away without saying what it holds
	salvaging bool
	wait      Wait
}

// Offer is what a node says when it dials another.
//
// Joining takes two. The first is declined with the leader's Holdings. The node
// compares histories, sets aside any tail that the leader lacks, and stores the
// leader's history. Only then does it name that leader in a second.
type Offer struct {
	Holdings
	Follows string // the leader's incarnation, or empty to ask only what the other holds
	Unsound bool   // it has segments to copy, or damage to repair

	// Transfer is nil unless the node's link was cut in a state transfer, and it asks for the rest.
	Transfer *PartialTransfer
}

// PartialTransfer is how far a node has got with a state transfer.
type PartialTransfer struct {
	Base       uint64 // the record that the snapshot follows
	ChunkBytes uint64 // that it has applied
}

// MayOffer reports whether the node should be trying to reach its peer.
func (f *Follower) MayOffer() bool {
	r := f.replica
	hasRead := r.Calls.known || isRefusal(r.Calls.trouble)
	return r.config.HasPeer && hasRead && r.isIdle() && r.retirement == nil && !r.seeksOriginal && !f.salvaging
}

func (f *Follower) mayFollow() bool { return f.MayOffer() && f.replica.proposal == nil }

// InSync reports whether the node follows a primary, as the backup that the register names.
func (f *Follower) InSync() bool {
	return f.following && f.replica.register.Backup == f.replica.config.Self
}

// IsPreparing reports whether an offer should wait a moment, for work on the disk.
func (f *Follower) IsPreparing() bool { return !f.replica.Calls.settled() }

// InsistsOnPeer reports whether a peer that takes a connection and says nothing
// must be waited for. It may be loading the data that this node is about to replace.
func (f *Follower) InsistsOnPeer() bool { return f.replica.register.Epoch == 0 || f.replica.forced() }

// Offer returns this node's offer.
func (f *Follower) Offer() Offer {
	offer := Offer{Holdings: f.replica.Holdings()}
	if !f.IsPreparing() && f.replica.proposal == nil {
		offer.Follows = f.preparedFor
	}
	return offer
}

// Declined reports that the peer has answered an offer with what it holds. It
// returns true if a new offer would now be accepted.
func (f *Follower) Declined(peer Holdings) (prepared bool) {
	r := f.replica
	if peer.Member == r.config.Self {
		r.err = errors.New("--peer is this node's own address")
		return false
	}
	if r.refuseCopy(peer, "its peer") {
		return false
	}
	r.hear(peer)
	f.rebuff = nil
	ofAnotherPair := r.register.Epoch > 0 && !r.isBlank() && peer.Origin != "" && peer.Cluster != r.register.Cluster
	f.peerAbsent = !peer.Lone && (!peer.Leads || ofAnotherPair)
	isPrepared := f.preparedFor == peer.Member.Incarnation && slices.Equal(r.folder.History, peer.History)
	if isPrepared || !sharesRegister(r.register, peer) || !peer.Leads || !f.mayFollow() || f.IsPreparing() {
		return false
	}
	return f.prepareFor(peer)
}

func (f *Follower) prepareFor(leader Holdings) bool {
	r := f.replica
	if leader.Epoch > r.register.Epoch {
		r.Calls.readWanted = true
	}
	if leader.Epoch != r.register.Epoch {
		return false // one of the two is out of date, and may not be leading
	}
	v := judge(r.Holdings(), leader, r.register.Site.Standby)
	if v.diverged {
		return false
	}
	r.Calls.tail = v.tail
	r.folder.History = leader.History
	r.folder.Synced = min(r.folder.Synced, v.shared)
	r.folder.recordRun(Run{Incarnation: r.config.Self.Incarnation}, r.register)
	r.Calls.unstored = true
	f.preparedFor = leader.Member.Incarnation
	return true
}

// PeerLost reports that the connection to the peer has ended, or that an attempt to reach the peer has failed.
func (f *Follower) PeerLost() {
	f.following = false
	f.peerAbsent = true
	f.rebuff = nil
}

// Rebuffed reports that the peer is running, but has refused to say what it holds.
func (f *Follower) Rebuffed(why error) {
	f.PeerLost()
	f.rebuff = why
}

// Follow reports that a primary has accepted the offer. It returns false if
// that primary is known to have been replaced.
func (f *Follower) Follow(primary register.Member, epoch uint64) bool {
	r := f.replica
	replaced := epoch <= r.register.Epoch && primary != r.register.Primary
	if !f.mayFollow() || replaced || primary.Incarnation != f.preparedFor {
		return false
	}
	r.played = true
	r.stable = 0
	r.peer = nil
	*f = Follower{replica: r, following: true, preparedFor: f.preparedFor}
	f.Heartbeat(epoch, false)
	return true
}

// PrimaryHeard reports a sign of life from the primary, and its last stable record or 0.
func (f *Follower) PrimaryHeard(stable uint64) {
	f.heardAt = f.replica.now
	f.replica.stable = max(f.replica.stable, stable)
}

// Heartbeat reports the primary's epoch, and whether it waits for this node's fsyncs.
func (f *Follower) Heartbeat(epoch uint64, waitsForSync bool) {
	r := f.replica
	f.heardAt = r.now
	f.primaryWaits = waitsForSync
	if epoch > r.register.Epoch && r.Calls.observed == nil {
		r.Calls.readWanted = true
	}
}

func (f *Follower) advance() {
	if f.following && f.replica.now-f.heardAt > f.replica.config.Timeout {
		f.PeerLost()
	}
	if f.following {
		f.wait = Wait{}
		return
	}
	f.claimOrWait()
}
