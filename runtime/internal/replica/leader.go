package replica

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// A backup that answers but gets no further is dropped after this many timeouts.
const stuckTimeouts = 4

// ProbeInterval is how often a leader with no backup should ask its peer what it holds.
const ProbeInterval = 5 * time.Second

// Leader is one unbroken leadership of a pair. It admits a backup, drops one that
// fails, and says which records are stable. It must not be used once Replica.Leader has changed.
type Leader struct {
	replica *Replica
	backup  backup
}

// backup is what a leader knows of its peer.
type backup struct {
	member   register.Member
	linked   bool
	progress Progress
	sound    bool   // it has a whole state on disk, with no damage that could be repaired
	catchUp  uint64 // what it must hold before it is worth waiting for
	heardAt  time.Duration
	movedAt  time.Duration // when it last advanced, or owed nothing
}

// Admission is the answer to an Offer.
type Admission int

// The answers to an Offer.
const (
	Decline  Admission = iota // send this node's Holdings, and hang up
	Hold                      // ask again soon
	Resume                    // send the records that follow its last
	Transfer                  // send a snapshot, and the records that follow that
)

// Admit answers an offer. resumable says that the offered log ends at a position
// in this node's, and that the rest is at hand.
func (l *Leader) Admit(offer Offer, resumable bool) Admission {
	r := l.replica
	if !r.config.HasPeer || offer.Member.Folder == r.folder.ID {
		return Decline
	}
	if l.backup.linked && l.backup.member != offer.Member {
		return Decline // a third node must not displace the backup
	}
	r.hear(offer.Holdings)
	if offer.Follows != r.config.Self.Incarnation || !sharesRegister(r.register, offer.Holdings) || !slices.Equal(offer.History, r.folder.History) {
		return Decline
	}
	l.BackupLost() // the peer would not dial if it thought the old link alive
	if offer.Epoch > r.register.Epoch {
		r.Calls.readWanted = true
		return Hold
	}
	// The register vouches for the log of a backup that it names, or may come to
	// name. Nothing else is sent records until that one has been dropped.
	resumable = resumable && (!offer.Damaged || offer.Transfer != nil)
	named, isNamed := l.namedBackup()
	if r.Sites.isolated || isNamed && (named != offer.Member || !resumable) {
		return Hold
	}
	l.backup = backup{member: offer.Member, linked: true, heardAt: r.now, movedAt: r.now}
	r.peer = nil
	if !resumable {
		return Transfer
	}
	if offer.Transfer == nil {
		l.BackupAcked(Progress{offer.Last.Seq, offer.Last.Seq, offer.Last.Seq}, !offer.Unsound)
	}
	return Resume
}

func (l *Leader) namedBackup() (register.Member, bool) {
	r := l.replica
	if r.proposal != nil && r.proposal.next.HasBackup() {
		return r.proposal.next.Backup, true
	}
	return r.register.Backup, r.register.HasBackup()
}

// BackupAcked reports an ack from the linked backup. One that is not sound goes on
// following, but the register does not name it.
func (l *Leader) BackupAcked(progress Progress, sound bool) {
	b := &l.backup
	if sound && !b.sound {
		b.catchUp = l.replica.log.Held
	}
	b.sound = sound
	before := l.awaited()
	b.progress = progress
	b.heardAt = l.replica.now
	if l.awaited() > before {
		b.movedAt = l.replica.now
	}
}

// BackupHeard reports any other sign of life from the linked backup.
func (l *Leader) BackupHeard() { l.backup.heardAt = l.replica.now }

// BackupReceiving reports that the backup is taking data as fast as the link allows.
func (l *Leader) BackupReceiving() { l.backup.movedAt = l.replica.now }

// BackupLost reports that the connection to the backup has ended.
func (l *Leader) BackupLost() {
	l.backup.linked = false
	if p := l.replica.proposal; p != nil && p.next.HasBackup() && !p.sent {
		l.replica.proposal = nil
	}
}

// WaitsForBackupSync reports whether the backup should fsync without delay.
func (l *Leader) WaitsForBackupSync() bool {
	r := l.replica
	return r.register.Sync || r.proposal != nil && r.proposal.next.HasBackup()
}

// awaited returns the backup's watermark that the leader is waiting on.
func (l *Leader) awaited() uint64 {
	if l.WaitsForBackupSync() {
		return l.backup.progress.Synced
	}
	return l.backup.progress.Held
}

func (l *Leader) paired() bool {
	return l.backup.linked && l.backup.member == l.replica.register.Backup
}

func (l *Leader) confident() bool {
	r := l.replica
	return !r.register.HasBackup() || l.paired() && r.now-l.backup.heardAt < r.config.Timeout/3
}

func (l *Leader) advance() {
	r := l.replica
	b := &l.backup
	if l.awaited() >= r.log.Held {
		b.movedAt = r.now
	}
	silent := r.now-b.heardAt > r.config.Timeout
	stuck := r.now-b.movedAt > stuckTimeouts*r.config.Timeout
	if b.linked && (silent || stuck) {
		l.BackupLost()
	}
	if r.proposal == nil {
		l.proposeChange()
	}
	stable := l.stableUnder(r.register)
	if r.proposal != nil {
		stable = min(stable, l.stableUnder(r.proposal.next))
	}
	r.stable = max(r.stable, stable)
}

// proposeChange changes the site's role, or drops or adds the backup. The barrier is what has been
// released under the old value alone. All that is released from now on meets the new value too.
func (l *Leader) proposeChange() {
	r := l.replica
	b := &l.backup
	switch {
	case (r.Sites.Outranked() || r.Sites.granted) && r.Sites.mayTurn():
		r.Sites.turn()
	case r.register.HasBackup():
		if (!l.paired() || !b.sound || r.Sites.isolated) && r.Calls.witnessAnswers() {
			r.propose(r.successor(register.Member{}), r.stable)
		}
	case b.linked && b.sound && !r.Sites.isolated && b.progress.Held >= b.catchUp && r.Calls.witnessAnswers():
		r.propose(r.successor(b.member), r.stable)
		b.movedAt = r.now
	}
}

// stableUnder returns how far records are stable if the register holds v.
func (l *Leader) stableUnder(v register.Value) uint64 {
	mine := l.replica.log
	theirs := l.backup.progress
	switch {
	case !v.HasBackup():
		return mine.Synced
	case v.Backup != l.backup.member:
		return 0
	case v.Sync:
		return min(mine.Synced, theirs.Synced)
	}
	return min(theirs.Held, max(mine.Written, theirs.Written))
}

// MayHandOver reports whether the backup could take over at once.
func (l *Leader) MayHandOver() bool {
	return l.replica.Paired() && l.replica.proposal == nil && l.replica.Calls.witnessAnswers()
}

// HandOver stops leading. The backup takes over when it sees the link end; if
// it has not within the timeout, this node may lead again.
func (l *Leader) HandOver() {
	r := l.replica
	r.stopLeading()
	r.Follower.holdUntil = r.now + r.config.Timeout
}

// Probed reports what the peer has answered, when asked what it holds.
func (l *Leader) Probed(peer Holdings) {
	if peer.Member.Folder != l.replica.folder.ID {
		l.replica.hear(peer)
	}
}

// PeerTrouble says why the peer cannot be the backup without an operator's help, or returns "".
func (l *Leader) PeerTrouble() string {
	r := l.replica
	if l.backup.linked || r.peer == nil || r.now-r.peerHeardAt > ProbeInterval+r.config.Timeout {
		return ""
	}
	return adviseLeader(r.register, r.Holdings(), *r.peer)
}
