package replica

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Config is fixed for one incarnation.
type Config struct {
	Self    register.Member
	Address string // at which others reach this node; empty if that is not known
	Started int64  // in Unix nanoseconds; it only settles which of two empty nodes founds their pair
	Folder  Folder
	HasPeer bool
	Sync    bool          // as primary, release only what both nodes have fsynced
	FreshID string        // random; names a cluster or register that this node creates
	Timeout time.Duration // silence after which the peer is given up

	Force     uint64 // lead whatever may be lost, if this is the current epoch
	Bootstrap bool   // an empty folder may found a cluster without hearing from its peer

	HasOtherSite bool
	Standby      bool // an empty folder waits for the other site, and founds no cluster

	Last     journal.Position // the end of the log, which is all fsynced
	Released uint64           // the last record that the log shows to have been stable
	Damage   *Damage          // nil unless the node's own data cannot be used
	Deaths   []poison.Death   // for the peer to hear of
}

// Damage is why a node's data cannot be used, and what is left of it.
type Damage struct {
	Cause       error
	Salvageable bool             // the log can be cut at the damage
	Readable    journal.Position // where it would then end
	Reached     uint64           // where it ended before
}

// Progress is how far a node has got with the log. Synced <= Written <= Held.
type Progress struct {
	Held    uint64 // in memory
	Written uint64 // with the operating system
	Synced  uint64 // on disk
}

// Digest is the hash of the state just after a record.
type Digest struct{ Seq, Hash uint64 }

// Replica is one node's part in the protocol.
type Replica struct {
	Calls    Calls
	Follower Follower
	Sites    Sites
	leader   *Leader // nil unless the node leads

	config Config
	now    time.Duration
	err    error

	last     journal.Position
	log      Progress
	stable   uint64  // in the present role
	released uint64  // the last record of the log that has been known to be stable, in any role
	damage   *Damage // until the log has been replaced

	folder   Folder         // as it must be stored
	register register.Value // the latest seen
	proposal *proposal

	peer        *Holdings // the latest heard, or nil
	peerHeardAt time.Duration
	peerDeaths  []poison.Death

	seeksOriginal bool
	played        bool // it has led or followed
	claimForced   bool
	retirement    *retirement // once it is stopping
}

// New returns a Replica that has yet to read the register.
func New(config Config) *Replica {
	r := &Replica{config: config, folder: config.Folder, last: config.Last, released: config.Released, damage: config.Damage}
	r.log = Progress{Held: r.last.Seq, Written: r.last.Seq, Synced: r.last.Seq}
	r.Calls = Calls{replica: r}
	r.Follower = Follower{replica: r, peerAbsent: !config.HasPeer}
	r.Sites = Sites{replica: r}
	r.seeksOriginal = true
	if config.Folder.Address == "" || config.Folder.Address == config.Address {
		r.OriginalAbsent()
	}
	return r
}

// SetTime sets the time of the events that follow. It must not go back.
func (r *Replica) SetTime(now time.Duration) {
	r.now = now
	if r.Calls.justAnswered {
		r.Calls.justAnswered = false
		r.Calls.answeredAt = now
	}
}

// Advance draws the conclusions from all that has been reported.
func (r *Replica) Advance(last journal.Position, written, synced uint64) {
	r.last = last
	r.log = Progress{Held: last.Seq, Written: written, Synced: synced}
	switch {
	case r.Leading():
		r.leader.advance()
	case r.retirement != nil:
		r.advanceRetirement()
	default:
		r.Follower.advance()
	}
	r.released = max(r.released, min(r.stable, last.Seq))
}

// Err returns why the node must stop, if it must.
func (r *Replica) Err() error { return r.err }

// Leading reports whether the node is the primary, as far as it knows.
func (r *Replica) Leading() bool { return r.leader != nil }

// Leader returns the node's present leadership, or nil if it does not lead.
func (r *Replica) Leader() *Leader { return r.leader }

// Self returns the node's folder and incarnation.
func (r *Replica) Self() register.Member { return r.config.Self }

// Paired reports whether the node leads, and is linked to the backup that the register names, which has no damage.
func (r *Replica) Paired() bool { return r.Leading() && r.leader.paired() && r.leader.backup.sound }

// InSync reports whether the node follows a primary, as the backup that the register names.
func (r *Replica) InSync() bool { return r.Follower.InSync() }

// Confident reports whether the node leads, and has no sign that it may have been
// replaced. A node with such a sign falls silent, so that its clients look elsewhere.
func (r *Replica) Confident() bool { return r.Leading() && r.leader.confident() }

// Forced reports whether the node's last claim to lead was made by force.
func (r *Replica) Forced() bool { return r.claimForced }

// Epoch returns the latest epoch seen.
func (r *Replica) Epoch() uint64 { return r.register.Epoch }

// Register returns the latest value seen.
func (r *Replica) Register() register.Value { return r.register }

// Folder returns what the data folder records, or is about to.
func (r *Replica) Folder() Folder { return r.folder }

// Stable returns the sequence up to which records may be released.
func (r *Replica) Stable() uint64 { return r.stable }

// Written returns how far the log was written at the last Advance.
func (r *Replica) Written() uint64 { return r.log.Written }

// Holdings returns what this node tells others about its data.
func (r *Replica) Holdings() Holdings {
	h := Holdings{
		Member: r.config.Self, Cluster: r.folder.Cluster, Origin: r.folder.Origin, Epoch: r.register.Epoch,
		Leads: r.Leading(), Lone: !r.config.HasPeer, Started: r.config.Started, Stale: r.folder.Behind || r.folder.recognize(r.register) == stale,
		Last: r.last, Reached: r.last.Seq, History: r.folder.History, Deaths: r.config.Deaths,
	}
	if d := r.damage; d != nil {
		h.Damaged = true
		h.Last = d.Readable
		h.Reached = d.Reached
	}
	h.Released = min(r.released, h.Reached)
	return h
}

// isBlank reports whether the folder has no record, and so nothing to lose.
func (r *Replica) isBlank() bool { return r.last.Seq == 0 && r.damage == nil }

// hear notes what the peer has said of itself.
func (r *Replica) hear(peer Holdings) {
	isNews := r.peer == nil || r.peer.Epoch != peer.Epoch || r.peer.Leads != peer.Leads
	if isNews && peer.Epoch != r.register.Epoch {
		r.Calls.readWanted = true
	}
	r.peer = &peer
	r.peerDeaths = peer.Deaths
	r.peerHeardAt = r.now
}

// PeerDeaths returns the deaths in handlers that the peer last told of.
func (r *Replica) PeerDeaths() []poison.Death { return r.peerDeaths }

// peerAnswers reports whether the peer has lately said what it holds.
func (r *Replica) peerAnswers() bool { return r.peer != nil && r.now-r.peerHeardAt <= r.config.Timeout }

// sharesRegister reports whether another node has been seeing the register that this one sees.
func sharesRegister(v register.Value, other Holdings) bool {
	return v.Epoch > 0 && other.Cluster == v.Cluster && other.Origin == v.Origin
}

// Linked reports whether the connection to the peer may go on.
func (r *Replica) Linked() bool {
	if r.Leading() {
		return r.leader.backup.linked
	}
	return r.Follower.following
}

// WantsSync reports whether something waits for this node's next fsync.
func (r *Replica) WantsSync() bool {
	if r.Leading() {
		return r.proposal != nil || !r.register.HasBackup() || r.register.Sync
	}
	return !r.Follower.following || r.Follower.primaryWaits
}

// Replaced reports that the node's data has been replaced by the primary's.
func (r *Replica) Replaced() {
	r.damage = nil
	r.released = 0
}

func (r *Replica) beginLeading() {
	r.played = true
	r.stable = 0
	r.leader = &Leader{replica: r}
	r.Follower = Follower{replica: r}
}

func (r *Replica) stopLeading() {
	if r.Leading() {
		r.leader = nil
		r.stable = 0
		r.Sites.granted = false
	}
}

// Check returns an error if one of the replica's invariants is broken.
func (r *Replica) Check() error {
	switch {
	case r.log.Synced > r.log.Written || r.log.Written > r.log.Held:
		return fmt.Errorf("the log's progress is out of order: %+v", r.log)
	case r.Leading() && r.Follower.following:
		return fmt.Errorf("it both leads and follows in epoch %d", r.register.Epoch)
	case r.Leading() && r.stable > r.log.Held:
		return fmt.Errorf("record %d is stable, and the log ends at %d", r.stable, r.log.Held)
	case r.Leading() && (r.register.Primary != r.config.Self || r.damage != nil):
		return fmt.Errorf("it leads under %+v, with damage %v", r.register, r.damage)
	case r.proposal != nil && r.proposal.next.Epoch <= r.proposal.old.Epoch:
		return fmt.Errorf("its swap does not raise the epoch: %+v", *r.proposal)
	case len(r.folder.History) > MaxTenures:
		return fmt.Errorf("its history has %d tenures", len(r.folder.History))
	}
	return nil
}
