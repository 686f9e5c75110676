package replica

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// A backup that answers but gets no further is dropped after this many timeouts.
const stuckTimeouts = 4

// ProbeInterval is how often a primary with no backup should ask its peer what it holds.
const ProbeInterval = 5 * time.Second

// backup is what a primary knows of its peer.
type backup struct {
	member    register.Member
	linked    bool
	progress  Progress
	installed bool   // it has a whole state, on disk
	catchUp   uint64 // what it must hold before it is worth waiting for
	heardAt   time.Duration
	movedAt   time.Duration // when it last advanced, or owed nothing
}

// Admission is the answer to an Offer.
type Admission int

// The answers to an Offer.
const (
	Decline Admission = iota // send this node's Holdings, and hang up
	Hold                     // ask again soon
	Resume                   // send the records that follow its last
	Seed                     // send a snapshot, and the records that follow that
)

// Admit answers an offer. resumable says that the offered log ends at a position
// in this node's, and that the rest is at hand.
func (r *Replica) Admit(offer Offer, resumable bool) Admission {
	if !r.leading || !r.config.HasPeer || offer.Member.Folder == r.folder.ID {
		return Decline
	}
	if r.backup.linked && r.backup.member != offer.Member {
		return Decline // a third node must not displace the backup
	}
	r.hear(offer.Holdings)
	if offer.Follows != r.config.Self.Incarnation || !r.sharesRegister(offer.Holdings) || !slices.Equal(offer.History, r.folder.History) {
		return Decline
	}
	r.unlinkBackup() // the peer would not dial if it thought the old link alive
	if offer.Epoch > r.register.Epoch {
		r.calls.readWanted = true
		return Hold
	} else if r.sites.isolated {
		return Hold
	}
	// The register vouches for the log of a backup that it names, or may come to
	// name. Nothing else is fed until that one has been dropped.
	resumable = resumable && !offer.Damaged
	if named, ok := r.namedBackup(); ok && (named != offer.Member || !resumable) {
		return Hold
	}
	r.backup = backup{member: offer.Member, linked: true, heardAt: r.now, movedAt: r.now}
	r.peer = nil
	if !resumable {
		return Seed
	}
	r.BackupAcked(Progress{offer.Last.Seq, offer.Last.Seq, offer.Last.Seq}, true)
	return Resume
}

func (r *Replica) namedBackup() (register.Member, bool) {
	if r.proposal != nil && r.proposal.next.HasBackup() {
		return r.proposal.next.Backup, true
	}
	return r.register.Backup, r.register.HasBackup()
}

// BackupAcked reports an ack from the linked backup.
func (r *Replica) BackupAcked(progress Progress, installed bool) {
	b := &r.backup
	if installed && !b.installed {
		b.installed, b.catchUp = true, r.log.Held
	}
	before := r.awaited()
	if b.progress, b.heardAt = progress, r.now; r.awaited() > before {
		b.movedAt = r.now
	}
}

// BackupReceiving reports that the backup is taking data as fast as the link allows.
func (r *Replica) BackupReceiving() { r.backup.movedAt = r.now }

// WaitsForBackupSync reports whether the backup should fsync without delay.
func (r *Replica) WaitsForBackupSync() bool {
	return r.register.Sync || r.proposal != nil && r.proposal.next.HasBackup()
}

// awaited returns the mark of the backup's that the primary is waiting on.
func (r *Replica) awaited() uint64 {
	if r.WaitsForBackupSync() {
		return r.backup.progress.Synced
	}
	return r.backup.progress.Held
}

func (r *Replica) unlinkBackup() {
	r.backup.linked = false
	if p := r.proposal; p != nil && p.next.HasBackup() && !p.sent {
		r.proposal = nil
	}
}

// Paired reports whether this primary is linked to the backup that its epoch names.
func (r *Replica) Paired() bool {
	return r.leading && r.backup.linked && r.backup.member == r.register.Backup
}

// Confident reports whether this node has no sign that it may have been
// replaced. When it has, it falls silent, so that its clients look elsewhere.
func (r *Replica) Confident() bool {
	return r.leading && (!r.register.HasBackup() || r.Paired() && r.now-r.backup.heardAt < r.config.Timeout/3)
}

func (r *Replica) lead() {
	b := &r.backup
	if r.awaited() >= r.log.Held {
		b.movedAt = r.now
	}
	if b.linked && (r.now-b.heardAt > r.config.Timeout || r.now-b.movedAt > stuckTimeouts*r.config.Timeout) {
		r.unlinkBackup()
	}
	// The barrier is what has been released under the old value alone. All that
	// is released from now on meets the new value too.
	switch {
	case r.proposal != nil:
	case (r.Outranked() || r.sites.granted) && r.mayTurn():
		r.turn()
	case r.register.HasBackup():
		if (!r.Paired() || r.sites.isolated) && r.witnessAnswers() {
			r.propose(r.successor(register.Member{}), r.stable)
		}
	case b.linked && b.installed && !r.sites.isolated && b.progress.Held >= b.catchUp && r.witnessAnswers():
		r.propose(r.successor(b.member), r.stable)
		b.movedAt = r.now
	}
	stable := r.stableUnder(r.register)
	if r.proposal != nil {
		stable = min(stable, r.stableUnder(r.proposal.next))
	}
	r.stable = max(r.stable, stable)
}

// stableUnder returns how far records are stable if the register holds v.
func (r *Replica) stableUnder(v register.Value) uint64 {
	theirs := r.backup.progress
	switch {
	case !v.HasBackup():
		return r.log.Synced
	case v.Backup != r.backup.member:
		return 0
	case v.Sync:
		return min(r.log.Synced, theirs.Synced)
	}
	return min(theirs.Held, max(r.log.Written, theirs.Written))
}

// MayHandOver reports whether the backup could take over at once.
func (r *Replica) MayHandOver() bool { return r.Paired() && r.proposal == nil && r.witnessAnswers() }

// HandOver stops leading. The backup takes over when it sees the link end; if
// it has not within the timeout, this node may lead again.
func (r *Replica) HandOver() {
	r.stopLeading()
	r.holdUntil = r.now + r.config.Timeout
}

// Probed reports what the peer of a leader has answered, when asked what it holds.
func (r *Replica) Probed(peer Holdings) {
	if r.leading && peer.Member.Folder != r.folder.ID {
		r.hear(peer)
	}
}

func (r *Replica) beginLeading() {
	r.played = true
	r.leading = true
	r.stable = 0
	r.backup = backup{}
	r.follower = follower{}
}

func (r *Replica) stopLeading() {
	if r.leading {
		r.leading, r.stable, r.backup, r.sites.granted = false, 0, backup{}, false
	}
}
