// Package replica decides who leads a pair and which records are stable.
//
// It is a state machine with no socket, disk, clock or randomness. Its caller
// reports what happens, calls Advance, and then makes the world match what the
// Replica says. The caller's duties:
//
//   - Release nothing of a record, and ack no input in it, until Stable covers it.
//   - Stamp records with Epoch, and make them only while Serving.
//   - Take the other site's records only while Relaying.
//   - Run each Call from NextCall, one at a time. Store the Folder that
//     Folder.Adopt returns before passing the value to Observed.
//   - Fsync without delay while WantsSync.
//   - Hang up on the peer, and ack nothing more, as soon as Linked is false.
//   - Send an Offer only while MayOffer, and only of a log that is all fsynced.
//
// Safety rests on the register alone. Timeouts only decide when to try a swap.
// docs/failover.md and docs/sites.md give the rules and the reasons for them.
package replica

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Config is fixed for one incarnation.
type Config struct {
	Self    register.Member
	Folder  Folder
	HasPeer bool
	Sync    bool          // as primary, release only what both nodes have fsynced
	Force   uint64        // lead whatever may be lost, if this is the current epoch
	FreshID string        // random; names a cluster or register that this node creates
	Timeout time.Duration // silence after which the peer is given up

	HasOtherSite bool
	Standby      bool // an empty folder waits for the other site, and founds no cluster

	// Damage is why the node's own data cannot be used, if it cannot.
	Damage error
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
	folder Folder
	now    time.Duration
	last   journal.Position
	log    Progress
	err    error

	register register.Value // the latest seen
	proposal *proposal
	witness  witness

	played      bool // it has led or followed
	claimForced bool
	leading     bool
	stable      uint64
	backup      backup // while leading

	follower // while not leading

	sites sites
}

// New returns a Replica that has yet to read the register.
func New(config Config) *Replica {
	r := &Replica{config: config, folder: config.Folder}
	r.damage, r.peerAbsent = config.Damage, !config.HasPeer
	return r
}

// SetTime sets the time of the events that follow. It must not go back.
func (r *Replica) SetTime(now time.Duration) {
	if r.now = now; r.witness.justEnded {
		r.witness.justEnded, r.witness.answeredAt = false, now
	}
}

// Advance draws the conclusions from all that has been reported.
func (r *Replica) Advance(last journal.Position, written, synced uint64) {
	r.last, r.log = last, Progress{Held: last.Seq, Written: written, Synced: synced}
	if r.leading {
		r.lead()
	} else {
		r.follow()
	}
}

// Err returns why the node must stop, if it must.
func (r *Replica) Err() error { return r.err }

// Leading reports whether the node is the primary, as far as it knows.
func (r *Replica) Leading() bool { return r.leading }

// HasPlayed reports whether the node has ever led or followed. Until it has,
// its log is as an earlier incarnation left it.
func (r *Replica) HasPlayed() bool { return r.played }

// Epoch returns the latest epoch seen.
func (r *Replica) Epoch() uint64 { return r.register.Epoch }

// Register returns the latest value seen.
func (r *Replica) Register() register.Value { return r.register }

// Folder returns what the data folder must record.
func (r *Replica) Folder() Folder { return r.folder }

// Stable returns the sequence up to which records may be released.
func (r *Replica) Stable() uint64 { return r.stable }

// Written returns how far the log was written at the last Advance.
func (r *Replica) Written() uint64 { return r.log.Written }

// Linked reports whether the connection to the peer may go on.
func (r *Replica) Linked() bool {
	if r.leading {
		return r.backup.linked
	}
	return r.following
}

// PeerLost reports that the connection to the peer has ended, or that an
// attempt to reach the peer found no primary.
func (r *Replica) PeerLost() {
	if r.leading {
		r.unlinkBackup()
	} else {
		r.following, r.peerAbsent = false, true
	}
}

// WantsSync reports whether something waits for this node's next fsync.
func (r *Replica) WantsSync() bool {
	if r.leading {
		return r.proposal != nil || !r.register.HasBackup() || r.register.Sync
	}
	return !r.following || r.primaryWaits
}
