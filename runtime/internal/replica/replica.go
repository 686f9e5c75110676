package replica

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Config is fixed for one incarnation.
type Config struct {
	Self    register.Member
	Address string // at which others reach this node; empty if that is not known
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

// Replica is one node's part in the protocol.
type Replica struct {
	config Config
	now    time.Duration
	err    error

	last     journal.Position
	log      Progress
	released uint64  // the highest stable mark that the log has reached, in any role
	damage   *Damage // until the log has been replaced

	folder   Folder // as it must be stored
	calls    calls
	register register.Value // the latest seen
	proposal *proposal

	peer        *Holdings // the latest heard, or nil
	peerHeardAt time.Duration

	seeksOriginal bool
	played        bool // it has led or followed
	claimForced   bool
	leading       bool
	stable        uint64
	backup        backup      // while leading
	follower                  // while not leading
	retirement    *retirement // once it is stopping

	sites sites
}

// New returns a Replica that has yet to read the register.
func New(config Config) *Replica {
	r := &Replica{config: config, folder: config.Folder, last: config.Last, released: config.Released, damage: config.Damage}
	r.log = Progress{Held: r.last.Seq, Written: r.last.Seq, Synced: r.last.Seq}
	r.peerAbsent = !config.HasPeer
	r.seeksOriginal = true
	if config.Folder.Address == "" || config.Folder.Address == config.Address {
		r.OriginalAbsent()
	}
	return r
}

// SetTime sets the time of the events that follow. It must not go back.
func (r *Replica) SetTime(now time.Duration) {
	r.now = now
	if r.calls.justAnswered {
		r.calls.justAnswered = false
		r.calls.answeredAt = now
	}
}

// Advance draws the conclusions from all that has been reported.
func (r *Replica) Advance(last journal.Position, written, synced uint64) {
	r.last = last
	r.log = Progress{Held: last.Seq, Written: written, Synced: synced}
	switch {
	case r.leading:
		r.lead()
	case r.retirement != nil:
		r.retire()
	default:
		r.follow()
	}
	r.released = max(r.released, min(r.stable, last.Seq))
}

// Err returns why the node must stop, if it must.
func (r *Replica) Err() error { return r.err }

// Leading reports whether the node is the primary, as far as it knows.
func (r *Replica) Leading() bool { return r.leading }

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
		Leads: r.leading, Lone: !r.config.HasPeer, Stale: r.folder.Behind || r.folder.recognize(r.register) == stale,
		Last: r.last, Reached: r.last.Seq, History: r.folder.History,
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
		r.calls.readWanted = true
	}
	r.peer = &peer
	r.peerHeardAt = r.now
}

// peerAnswers reports whether the peer has lately said what it holds.
func (r *Replica) peerAnswers() bool { return r.peer != nil && r.now-r.peerHeardAt <= r.config.Timeout }

// Linked reports whether the connection to the peer may go on.
func (r *Replica) Linked() bool {
	if r.leading {
		return r.backup.linked
	}
	return r.following
}

// PeerLost reports that the connection to the peer has ended, or that an
// attempt to reach the peer has failed.
func (r *Replica) PeerLost() {
	if r.leading {
		r.unlinkBackup()
		return
	}
	r.following = false
	r.peerAbsent = true
	r.rebuff = nil
}

// WantsSync reports whether something waits for this node's next fsync.
func (r *Replica) WantsSync() bool {
	if r.leading {
		return r.proposal != nil || !r.register.HasBackup() || r.register.Sync
	}
	return !r.following || r.primaryWaits
}

// Check returns an error if one of the replica's invariants is broken.
func (r *Replica) Check() error {
	switch {
	case r.log.Synced > r.log.Written || r.log.Written > r.log.Held:
		return fmt.Errorf("the log's progress is out of order: %+v", r.log)
	case r.leading && r.following:
		return fmt.Errorf("it both leads and follows in epoch %d", r.register.Epoch)
	case r.leading && r.stable > r.log.Held:
		return fmt.Errorf("record %d is stable, and the log ends at %d", r.stable, r.log.Held)
	case r.leading && (r.register.Primary != r.config.Self || r.damage != nil):
		return fmt.Errorf("it leads under %+v, with damage %v", r.register, r.damage)
	case r.proposal != nil && r.proposal.next.Epoch <= r.proposal.old.Epoch:
		return fmt.Errorf("its swap does not raise the epoch: %+v", *r.proposal)
	case len(r.folder.History) > MaxTenures:
		return fmt.Errorf("its history has %d tenures", len(r.folder.History))
	}
	return nil
}
