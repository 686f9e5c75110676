package peer

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// Sender sends one leadership's records to its backup, whenever it has one.
type Sender struct {
	env     *env.Env
	replica *replica.Replica
	leader  *replica.Leader
	log     Source
	tail    *tail   // nil if the node has no peer
	backup  *backup // nil while none is linked
}

// backup is a leader's link to its peer.
type backup struct {
	*link.Link
	phase     phase
	heartbeat heartbeat // the last that was sent
	acked     ack

	transferAt uint64                     // the record at which its state transfer began
	wants      ring.Queue[retained.Piece] // at most retained.PiecesInFlight
}

type phase int

const (
	awaitingSnapshot phase = iota // its offer is admitted, and not yet answered
	transferring                  // it is sent a snapshot's chunks, and the records
	streaming                     // it is sent the records
)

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
	admission := s.leader.Admit(offer, resumable)
	if admission == replica.Decline {
		Decline(l, s.replica.Holdings())
		return true
	}
	s.HangUp()
	if admission == replica.Hold {
		return false
	}
	s.backup = &backup{Link: l}
	s.env.Log.Info("a backup is joining", "from", l.Remote(), "its_record", offer.Last.Seq, "by_snapshot", admission == replica.Transfer)
	if admission == replica.Resume {
		s.accept(accept{base: offer.Last})
		l.Out = append(l.Out, records...)
		s.backup.phase = streaming
	}
	return true
}

func (s *Sender) accept(a accept) {
	a.primary = s.replica.Self()
	a.epoch = s.replica.Epoch()
	a.schema = s.log.Schema()
	s.backup.Out = a.appendTo(s.backup.Out)
}

func (s *Sender) isAccepted() bool { return s.backup != nil && s.backup.phase != awaitingSnapshot }

// Linked reports whether a backup is connected.
func (s *Sender) Linked() bool { return s.backup != nil }

// WantsSnapshot reports whether the backup waits for a snapshot to begin.
func (s *Sender) WantsSnapshot() bool { return s.backup != nil && s.backup.phase == awaitingSnapshot }

// Transferring reports whether the backup is being sent the snapshot that is under way.
func (s *Sender) Transferring() bool { return s.backup != nil && s.backup.phase == transferring }

// Installing reports whether a backup is linked that has yet to store a whole state.
func (s *Sender) Installing() bool { return s.backup != nil && !s.backup.acked.installed }

// Held returns the last record that the backup has acked, or 0.
func (s *Sender) Held() uint64 {
	if s.backup == nil {
		return 0
	}
	return s.backup.acked.Held
}

// Backlog returns how many bytes wait to be written to the backup.
func (s *Sender) Backlog() int {
	if s.backup == nil {
		return 0
	}
	return s.backup.Backlog()
}

// Backlogged reports whether so much waits for the backup that no more records may be made.
func (s *Sender) Backlogged() bool {
	limits := &s.env.Limits
	return s.Backlog() >= limits.BacklogBytes || s.tail != nil && s.tail.bytes >= limits.TailBytes+limits.BacklogBytes
}

// Send sends the log's last record, and keeps it for a backup that rejoins.
func (s *Sender) Send(record block.Block) {
	if s.isAccepted() {
		s.backup.Out = append(s.backup.Out, record...)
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

// Trim lets go of all but the latest of the stable records.
func (s *Sender) Trim() {
	if s.tail != nil {
		s.tail.trim(s.replica.Stable(), s.env.Limits.TailBytes)
	}
}

// SnapshotBegun starts the state transfer of a backup that waits for one. The snapshot is at the log's last record.
func (s *Sender) SnapshotBegun() {
	if s.WantsSnapshot() {
		s.accept(accept{transfer: true, base: s.log.Last()})
		s.backup.phase = transferring
		s.backup.transferAt = s.log.Last().Seq
	}
}

// SendChunks passes on a snapshot's chunks, if the backup is being sent them.
func (s *Sender) SendChunks(chunks []byte) {
	if s.Transferring() {
		s.backup.Out = append(s.backup.Out, chunks...)
	}
}

// SnapshotEnded sends a snapshot's digest, for the backup to compare. That also ends a state transfer.
func (s *Sender) SnapshotEnded(d replica.Digest) {
	if s.isAccepted() {
		s.backup.Out = digest(d).appendTo(s.backup.Out)
		s.backup.phase = streaming
	}
}

// Read takes all that the backup has sent.
func (s *Sender) Read() {
	for s.backup != nil {
		b, err := s.backup.Next()
		if b != nil {
			err = s.take(b)
		}
		if err != nil {
			s.env.Log.Warn("lost the backup", "error", err)
			s.Drop()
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
	case kindWant:
		return s.takeWant(b)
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
	s.backup.acked = a
	s.leader.BackupAcked(a.Progress, a.installed)
	return nil
}

func (s *Sender) takeWant(b block.Block) error {
	wanted, _, err := parsePiece(b)
	if err != nil {
		return err
	}
	if s.backup.wants.Len() >= retained.PiecesInFlight || wanted.Offset < 0 || wanted.Size <= 0 || wanted.Size > retained.MaxPieceBytes {
		return fmt.Errorf("it asks for too much: %+v", wanted)
	}
	s.backup.wants.Push(wanted)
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
	if b.wants.Len() > 0 {
		s.readWanted(b)
	}
	waiting := b.Backlog()
	b.Flush()
	if b.Backlog() > 0 && b.Backlog() < waiting {
		s.leader.BackupReceiving()
	}
}

func (s *Sender) readWanted(b *backup) {
	wanted := *b.wants.Front()
	started := s.log.ReadPiece(wanted, b.transferAt, func(data []byte) { b.Out = appendPiece(b.Out, kindPiece, wanted, data) })
	if started {
		b.wants.Pop()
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

// Drop hangs up on the backup, and tells the replica.
func (s *Sender) Drop() {
	s.leader.BackupLost()
	s.HangUp()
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
	}
}
