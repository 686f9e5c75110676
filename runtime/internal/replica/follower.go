package replica

import (
	"errors"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// follower is the state of a node that does not lead.
type follower struct {
	following    bool
	heardAt      time.Duration
	primaryWaits bool   // for this node's fsyncs
	peerAbsent   bool   // the last attempt on the peer found no leader there
	preparedFor  string // the incarnation that the folder has been made ready to follow

	holdUntil time.Duration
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
}

// MayOffer reports whether the node should be trying to reach its peer.
func (r *Replica) MayOffer() bool {
	hasRead := r.calls.known || isRefusal(r.calls.trouble)
	return r.config.HasPeer && hasRead && r.isIdle() && r.retirement == nil && !r.seeksOriginal && !r.salvaging
}

func (r *Replica) mayFollow() bool { return r.MayOffer() && r.proposal == nil }

// IsPreparing reports whether an offer should wait a moment, for work on the disk.
func (r *Replica) IsPreparing() bool { return !r.calls.settled() }

// Offer returns this node's offer.
func (r *Replica) Offer() Offer {
	offer := Offer{Holdings: r.Holdings()}
	if r.calls.settled() && r.proposal == nil {
		offer.Follows = r.preparedFor
	}
	return offer
}

// Declined reports that the peer has answered an offer with what it holds. It
// returns true if a new offer would now be accepted.
func (r *Replica) Declined(peer Holdings) (prepared bool) {
	if peer.Member == r.config.Self {
		r.err = errors.New("--peer is this node's own address")
		return false
	} else if r.refuseCopy(peer, "its peer") {
		return false
	}
	r.hear(peer)
	r.rebuff = nil
	ofAnotherPair := r.register.Epoch > 0 && !r.isBlank() && peer.Origin != "" && peer.Cluster != r.register.Cluster
	r.peerAbsent = !peer.Lone && (!peer.Leads || ofAnotherPair)
	isPrepared := r.preparedFor == peer.Member.Incarnation && slices.Equal(r.folder.History, peer.History)
	if isPrepared || !r.sharesRegister(peer) || !peer.Leads || !r.mayFollow() || !r.calls.settled() {
		return false
	}
	return r.prepareToFollow(peer)
}

// Rebuffed reports that the peer is running, but has refused to say what it holds.
func (r *Replica) Rebuffed(why error) {
	r.PeerLost()
	r.rebuff = why
}

// sharesRegister reports whether another node has been seeing the register that this one sees.
func (r *Replica) sharesRegister(other Holdings) bool {
	return r.register.Epoch > 0 && other.Cluster == r.register.Cluster && other.Origin == r.register.Origin
}

func (r *Replica) prepareToFollow(leader Holdings) bool {
	if leader.Epoch != r.register.Epoch { // one of the two is out of date, and may not be leading
		r.calls.readWanted = r.calls.readWanted || leader.Epoch > r.register.Epoch
		return false
	}
	v := judge(r.Holdings(), leader, r.register.Site.Standby)
	if v.diverged {
		return false
	}
	r.calls.tail = v.tail
	r.folder.History = leader.History
	r.folder.Synced = min(r.folder.Synced, v.shared)
	r.folder.recordRun(Run{Incarnation: r.config.Self.Incarnation}, r.register)
	r.calls.unstored = true
	r.preparedFor = leader.Member.Incarnation
	return true
}

// Follow reports that a primary has accepted the offer. It returns false if
// that primary is known to have been replaced.
func (r *Replica) Follow(primary register.Member, epoch uint64) bool {
	replaced := epoch <= r.register.Epoch && primary != r.register.Primary
	if !r.mayFollow() || replaced || primary.Incarnation != r.preparedFor {
		return false
	}
	r.played = true
	r.stable = 0
	r.peer = nil
	r.follower = follower{following: true, preparedFor: r.preparedFor}
	r.PrimaryBeat(epoch, false)
	return true
}

// PrimaryHeard reports a sign of life from the primary, and its stable mark.
func (r *Replica) PrimaryHeard(stable uint64) {
	r.heardAt = r.now
	r.stable = max(r.stable, stable)
}

// PrimaryBeat reports the primary's epoch, and whether it waits for this node's fsyncs.
func (r *Replica) PrimaryBeat(epoch uint64, waitsForSync bool) {
	r.heardAt = r.now
	r.primaryWaits = waitsForSync
	r.calls.readWanted = r.calls.readWanted || epoch > r.register.Epoch && r.calls.observed == nil
}

// Replaced reports that the node's data has been replaced by the primary's.
func (r *Replica) Replaced() {
	r.damage = nil
	r.released = 0
}

// InSync reports whether this node follows a primary, as its named backup.
func (r *Replica) InSync() bool { return r.following && r.register.Backup == r.config.Self }

func (r *Replica) follow() {
	if r.following && r.now-r.heardAt > r.config.Timeout {
		r.PeerLost()
	}
	if r.following {
		r.wait = Wait{}
		return
	}
	r.wait = r.obstacle()
	if r.wait == (Wait{}) {
		r.claim()
	}
}
