package peer

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// A backup's largest frame is a piece.
const maxBackupFrameBytes = retained.MaxPieceBytes + 1<<10

// Sender sends one leadership's records to its backup, whenever it has one.
type Sender struct {
	env     *env.Env
	replica *replica.Replica
	leader  *replica.Leader
	log     Source
	tail    *tail   // nil if the node has no peer
	backup  *backup // nil while none is linked

	// These outlast the link of a backup that is not yet in sync, so that it can go on from where it was cut.
	transfer *outgoing // nil unless one is under way
	joining  bool
	held     uint64 // the last record that it has acked
	lostAt   time.Duration
}

// backup is a leader's link to its peer.
type backup struct {
	*link.Link
	member    register.Member
	accepted  bool      // until then it waits for a snapshot to begin
	heartbeat heartbeat // the last that was sent
	acked     ack
	reported  report
	exchange  exchange

	// recordsAhead is by how many bytes the records have outrun the chunks and pieces, since the link was last nearly idle.
	recordsAhead int
}

// NewSender returns the Sender of a replica that has just begun to lead.
func NewSender(e *env.Env, r *replica.Replica, log Source, hasPeer bool) *Sender {
	s := &Sender{env: e, replica: r, leader: r.Leader(), log: log}
	if hasPeer {
		s.tail = &tail{base: log.Last()}
	}
	return s
}

// Admit answers the peer's offer. It reports false if the offer must wait for a later step.
func (s *Sender) Admit(l *link.Link, offer replica.Offer) (answered bool) {
	records, resumable := s.tail.after(offer.Last)
	admission := replica.Decline
	if offer.Transfer == nil || resumable && s.transfer.continues(offer) {
		admission = s.leader.Admit(offer, resumable)
	}
	if admission == replica.Decline {
		Decline(l, s.replica.Holdings())
		return true
	}
	s.HangUp()
	if admission == replica.Hold {
		return false
	}
	l.SetLimit(maxBackupFrameBytes)
	s.backup = &backup{Link: l, member: offer.Member, exchange: exchange{link: l, segments: s.log.Segments()}}
	if offer.Transfer != nil {
		s.env.Log.Info("a backup's state transfer goes on", "from", l.Remote(), "its_record", offer.Last.Seq, "its_bytes", offer.Transfer.ChunkBytes)
		s.accept(accept{base: offer.Last})
		s.transfer.confirm(offer.Transfer.ChunkBytes)
		l.Out = s.transfer.appendRest(l.Out, records)
		return true
	}
	s.transfer = nil
	s.env.Log.Info("a backup is joining", "from", l.Remote(), "its_record", offer.Last.Seq, "by_snapshot", admission == replica.Transfer)
	if admission == replica.Resume {
		s.accept(accept{base: offer.Last})
		l.Out = append(l.Out, records...)
		s.log.Segments().Link()
	}
	return true
}

func (s *Sender) accept(a accept) {
	a.primary = s.replica.Self()
	a.epoch = s.replica.Epoch()
	a.schema = s.log.Schema()
	s.backup.Out = a.appendTo(s.backup.Out)
	s.backup.accepted = true
	s.joining = true
	s.held = a.base.Seq
}

func (s *Sender) isAccepted() bool { return s.backup != nil && s.backup.accepted }

// Linked reports whether a backup is connected.
func (s *Sender) Linked() bool { return s.backup != nil }

// WantsSnapshot reports whether the backup waits for a snapshot to begin.
func (s *Sender) WantsSnapshot() bool { return s.backup != nil && !s.backup.accepted }

// Transferring reports whether the snapshot that is under way is for a backup, whose link may be cut just now.
func (s *Sender) Transferring() bool { return s.transfer != nil && s.transfer.digest == nil }

// Held returns the last record that the backup has acked, or 0.
func (s *Sender) Held() uint64 {
	if s.backup == nil {
		return 0
	}
	return s.backup.acked.Held
}

// MayCopy reports whether the link can take more of a snapshot or a segment. They get what
// the records leave of it, and never less than half, so that a transfer ends under any load.
func (s *Sender) MayCopy() bool {
	return s.isAccepted() && (s.isNearlyIdle() || s.backup.recordsAhead > s.backup.exchange.answered)
}

func (s *Sender) isNearlyIdle() bool { return s.backup.Backlog() <= s.env.Limits.BacklogBytes/16 }

// Backlogged reports whether so much waits for the backup that no more records may be made.
func (s *Sender) Backlogged() bool {
	limits := &s.env.Limits
	// Running further ahead of a backup that is in sync would only take memory.
	tailLimit := limits.TailBytes + limits.BacklogBytes/4
	if s.joining {
		tailLimit = limits.TailBytes + limits.BacklogBytes + resumeBytes(limits)
	}
	return s.backup != nil && s.backup.Backlog() >= limits.BacklogBytes || s.tail != nil && s.tail.bytes >= tailLimit
}

// Send sends the log's last record, and keeps it for a backup that rejoins.
func (s *Sender) Send(record block.Block) {
	if s.isAccepted() {
		s.backup.Send(record)
		s.backup.recordsAhead += len(record)
	}
	if s.tail != nil {
		s.tail.add(s.log.Last(), record)
	}
}

// Flush writes what has been sent without waiting for the end of the step.
func (s *Sender) Flush() {
	if s.isAccepted() {
		s.backup.Flush()
	}
}

// Trim lets go of all but the latest of the stable records, and those that a joining backup lacks.
func (s *Sender) Trim() {
	limits := &s.env.Limits
	stable := s.replica.Stable()
	switch {
	case s.tail == nil:
	case !s.joining:
		s.tail.trim(stable, limits.TailBytes)
	case s.replica.Paired(), s.backup == nil && !s.mayResume():
		s.endJoining()
	default:
		s.tail.trim(min(stable, s.held), limits.TailBytes)
		s.tail.trim(stable, limits.TailBytes+resumeBytes(limits))
	}
}

// mayResume reports whether a joining backup whose link is lost is still worth keeping records and chunks for.
func (s *Sender) mayResume() bool {
	limits := &s.env.Limits
	return s.env.Since(s.lostAt) <= resumeTime(limits) && s.tail.base.Seq <= s.held && (s.transfer == nil || s.transfer.bytes <= resumeBytes(limits))
}

func (s *Sender) endJoining() {
	s.joining = false
	s.transfer = nil
	s.tail.trim(s.replica.Stable(), s.env.Limits.TailBytes)
	s.tail.shrink(s.env.Limits.TailBytes)
}

// SnapshotBegun starts the state transfer of a backup that waits for one. The snapshot is at the log's last record.
func (s *Sender) SnapshotBegun() {
	if s.WantsSnapshot() {
		s.accept(accept{transfer: true, base: s.log.Last()})
		s.transfer = &outgoing{member: s.backup.member, base: s.log.Last().Seq}
	}
}

// SendChunks passes on a snapshot's chunks, if it is for a backup.
func (s *Sender) SendChunks(chunks []byte) {
	if len(chunks) == 0 || !s.Transferring() {
		return
	}
	s.transfer.add(chunks)
	if s.backup != nil {
		s.backup.Out = append(s.backup.Out, chunks...)
		s.backup.recordsAhead -= len(chunks)
	}
}

// SnapshotEnded sends a snapshot's digest, for the backup to compare. That also ends a state transfer's chunks.
func (s *Sender) SnapshotEnded(d replica.Digest) {
	if s.Transferring() {
		s.transfer.digest = new(d)
	}
	if s.isAccepted() {
		s.backup.Out = digest(d).appendTo(s.backup.Out)
	}
}

// Read takes all that the backup has sent.
func (s *Sender) Read() {
	for s.backup != nil {
		b, err := s.backup.Next()
		if s.backup.Silence() == 0 {
			s.leader.BackupHeard()
		}
		if b != nil {
			err = s.take(b)
		}
		if err != nil {
			s.env.Log.Warn("lost the backup", "error", err)
			s.leader.BackupLost()
			s.HangUp()
		}
		if b == nil {
			return
		}
	}
}

func (s *Sender) take(b block.Block) error {
	switch b.Kind() {
	case kindAck:
		return s.takeAck(b)
	case kindReport:
		return s.takeReport(b)
	case kindWant:
		return s.backup.exchange.take(b)
	case kindPiece:
		s.leader.BackupReceiving() // its acks have been waiting behind this
		return s.backup.exchange.take(b)
	case kindDigest:
		theirs, err := parseDigest(b)
		s.log.CountMismatch()
		s.env.Log.Error("the backup's state differs from this node's, and will be replaced", "record", theirs.Seq)
		return err
	}
	return frame.Unexpected(b)
}

func (s *Sender) takeAck(b block.Block) error {
	a, err := parseAck(b)
	if err != nil {
		return err
	}
	if a.Held > s.log.Last().Seq || a.Written > a.Held || a.Synced > a.Written {
		return fmt.Errorf("its ack %+v is impossible", a.Progress)
	}
	if s.backup.acked.sound && !a.sound {
		s.env.Log.Warn("the backup has found damage in its data, and is not in sync until that is repaired")
		s.joining = true
	}
	s.backup.acked = a
	s.held = a.Held
	s.leader.BackupAcked(a.Progress, a.sound)
	return nil
}

func (s *Sender) takeReport(b block.Block) error {
	r, err := parseReport(b)
	if err != nil {
		return err
	}
	// On a slow link, what is ahead of the next record may take long. A stalled fsync has no such excuse.
	acked := s.backup.acked
	awaitsFsync := s.leader.WaitsForBackupSync() && acked.Synced < acked.Held
	if r.linkBytes != s.backup.reported.linkBytes && !awaitsFsync {
		s.leader.BackupReceiving()
	}
	s.backup.reported = r
	switch {
	case s.transfer == nil:
	case !r.installing:
		s.transfer = nil
		s.log.Segments().Link()
	case s.transfer.has(r.chunkBytes):
		s.transfer.confirm(r.chunkBytes)
	default:
		return fmt.Errorf("its report %+v is impossible", r)
	}
	return nil
}

// Write sends the backup a heartbeat if one is due, and writes all that it can.
func (s *Sender) Write() {
	if !s.isAccepted() {
		return
	}
	b := s.backup
	// Records carry the stable mark too, so a change of that alone waits for the interval.
	changed := b.heartbeat.epoch != s.replica.Epoch() || b.heartbeat.waitsForSync != s.leader.WaitsForBackupSync()
	if changed || b.Backlog() == 0 && b.SinceWrite() >= s.env.Limits.Timeout/10 {
		s.sendHeartbeat()
	}
	b.exchange.ask(smallWindowBytes)
	waiting := b.Backlog()
	b.Flush()
	if b.Backlog() > 0 && b.Backlog() < waiting {
		s.leader.BackupReceiving()
	}
	b.recordsAhead = min(b.recordsAhead-b.exchange.answered, s.env.Limits.BacklogBytes/8)
	b.exchange.answered = 0
	if s.isNearlyIdle() {
		b.recordsAhead = 0
	}
	if s.MayCopy() {
		b.exchange.serve()
	}
}

func (s *Sender) sendHeartbeat() {
	b := s.backup
	b.heartbeat = heartbeat{s.replica.Epoch(), s.leader.WaitsForBackupSync(), s.replica.Stable()}
	b.Out = b.heartbeat.appendTo(b.Out)
}

// HandOver tells the backup the last stable mark, and hangs up, so that it takes over.
func (s *Sender) HandOver() {
	s.sendHeartbeat()
	s.backup.Flush()
	s.HangUp()
	s.leader.HandOver()
}

// Drop hangs up on the backup, gives up any state transfer, and tells the replica.
func (s *Sender) Drop() {
	s.leader.BackupLost()
	s.HangUp()
	s.transfer = nil
}

// Unlink hangs up on a backup that the replica has given up.
func (s *Sender) Unlink() {
	if s.Linked() {
		s.env.Log.Warn("gave up on the backup, which is silent or stuck")
		s.HangUp()
	}
}

// HangUp closes the link to the backup, if there is one.
func (s *Sender) HangUp() {
	if s.backup != nil {
		s.backup.Close()
		s.backup = nil
		s.lostAt = s.env.Now()
		s.log.Segments().Unlink()
	}
}
