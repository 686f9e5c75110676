package storage

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const (
	// A quiet app still takes a snapshot this often, so that its replicas are compared.
	snapshotInterval   = 10 * time.Minute
	snapshotRetryDelay = 5 * time.Second
)

// Snapshots makes a node's snapshots, one at a time. Each is scanned from the engine in
// slices between batches, and counts once its record is stable and fsynced.
type Snapshots struct {
	env       *env.Env
	engine    *engine.Engine
	journal   *Writer
	retained  *Retained
	repairs   *Repairs
	worker    *env.Worker
	announcer announcer

	current   *snapshot
	abandoned []*snapshot // their files are yet to be removed
	wanted    bool
	digest    replica.Digest

	damage          *journal.Damage // to what a restart would need, until a snapshot has replaced that
	found, repaired uint64

	size        int64 // of the last one
	recordBytes int64 // since it
	recentBytes int   // of records in this step
	takenAt     time.Duration
	retryAt     time.Duration
	failure     error // of the last one, unless it was stored
}

// snapshot is the state at a checkpoint, on its way to the disk.
type snapshot struct {
	position    journal.Position
	scan        *engine.Scan    // nil once it has ended
	install     *Install        // nil unless it comes from the primary, and is not scanned
	complete    bool            // all its chunks have come
	unstored    bool            // it goes on only for a backup that is being sent it
	replaces    *journal.Damage // that was known when it began, or nil
	restUntil   time.Duration
	pending     []byte
	size        int64
	recordBytes int64 // that it replaces

	segments retained.Table // as of its position
	dropped  uint64         // the engine's count of dropped segments then
	synced   bool           // those segments are on disk

	// The worker's.
	file    *journal.Snapshot
	writing []byte
}

// Describe fills in what a status says of the last snapshot.
func (s *Snapshots) Describe(status *admin.Status) {
	status.SnapshotAgeSeconds = int64(s.env.Since(s.takenAt) / time.Second)
	status.SnapshotBytes = s.size
	status.JournalBytes = s.recordBytes
	status.Snapshotting = s.UnderWay() || s.wanted
	status.HashRecord = s.digest.Seq
	status.Hash = s.digest.Hash
}

// Digest returns the hash of the state at the last snapshot that was scanned, or the zero Digest.
func (s *Snapshots) Digest() replica.Digest { return s.digest }

// ForgetDigest is for a node that has a new leader, with whose digests the old one must not be compared.
func (s *Snapshots) ForgetDigest() { s.digest = replica.Digest{} }

// UnderWay reports whether a snapshot is being made.
func (s *Snapshots) UnderWay() bool { return s.current != nil }

// Idle reports whether the snapshots' worker has nothing to do.
func (s *Snapshots) Idle() bool { return s.current == nil && len(s.abandoned) == 0 && !s.worker.Busy() }

// Want asks for a snapshot soon, or takes that back.
func (s *Snapshots) Want(wanted bool) { s.wanted = wanted }

// Due reports whether a primary's next record should start a snapshot.
// Waiting until the records outweigh the last snapshot keeps disk use, and the time
// to restart, within a few times the size of the state.
func (s *Snapshots) Due() bool {
	if s.UnderWay() || s.env.Now() < s.retryAt {
		return false
	}
	least := s.env.Limits.SnapshotBytes
	if len(s.engine.Segments.Live()) > 0 {
		least = min(least, retainingSnapshotBytes)
	}
	age := s.env.Since(s.takenAt)
	return s.wanted || s.damage != nil ||
		s.recordBytes >= max(s.size, least) ||
		s.recordBytes > 0 && age >= snapshotInterval ||
		s.retained.hasGarbage() && age >= sweepDelay
}

// Begin starts a snapshot at the engine's last record, in place of any other. That record must be a checkpoint.
func (s *Snapshots) Begin() {
	s.Abandon()
	scan := s.engine.BeginScan()
	s.begin(&snapshot{position: s.engine.Last(), scan: scan, segments: scan.Segments, dropped: s.engine.Segments.Dropped()})
}

// BeginUnstored is Begin at any record, for a snapshot that is only sent to a backup.
func (s *Snapshots) BeginUnstored() {
	s.Begin()
	s.current.unstored = true
}

// ReplaceDamage starts a snapshot at the engine's last record, if the journal is damaged. It
// is for a node that leads or follows, and makes no records, so that it has no say in checkpoints.
func (s *Snapshots) ReplaceDamage() {
	if s.damage != nil && !s.UnderWay() && s.env.Now() >= s.retryAt && s.journal.endSegment() {
		s.Begin()
	}
}

func (s *Snapshots) noteDamage(damage *journal.Damage) {
	s.damage = damage
	s.found++
	s.env.Log.Error("the journal is damaged; a snapshot of the state in memory will replace it", "error", damage)
}

func (s *Snapshots) begin(next *snapshot) {
	next.recordBytes = s.recordBytes
	next.replaces = s.damage
	s.current = next
	s.wanted = false
}

// Abandon gives up the snapshot that is under way, if there is one.
func (s *Snapshots) Abandon() {
	if s.current != nil {
		s.engine.EndScan()
		s.abandoned = append(s.abandoned, s.current)
		s.current = nil
	}
}

func (s *Snapshots) count(recordBytes int) {
	s.recordBytes += int64(recordBytes)
	s.recentBytes += recordBytes
}

func (s *Snapshots) pendingBytes() int {
	if s.current == nil {
		return 0
	}
	return len(s.current.pending)
}

// segments returns the retained segments that the snapshot under way needs.
func (s *Snapshots) segments() retained.Table {
	if s.current == nil {
		return nil
	}
	return s.current.segments
}

func (s *Snapshots) scanning() bool { return s.current != nil && s.current.scan != nil }

// Transfer says whether the snapshot's chunks go to a backup too, and whether that link can take more.
type Transfer struct {
	Active bool
	Full   bool
}

// Scan scans a little more, unless the disk or the backup is behind. It rests between
// slices, so that a snapshot takes a quarter of the engine's time, or a transfer half.
// It also keeps up with the records, so that it ends under any load.
func (s *Snapshots) Scan(transfer Transfer) {
	limits := &s.env.Limits
	bytes := min(s.recentBytes, limits.RecordBytes)
	s.recentBytes = 0
	pace := limits.BacklogBytes / 8
	current := s.current
	if !s.scanning() || current.scan.Done() || len(current.pending) >= pace || transfer.Active && transfer.Full {
		return
	}
	rested := s.env.Now() >= current.restUntil
	if rested {
		bytes = max(bytes, limits.ScanBytes)
	}
	start := s.env.Clock.Elapsed()
	current.scan.Advance(min(pace, bytes))
	cycle := 4 * (s.env.Clock.Elapsed() - start)
	if transfer.Active {
		cycle /= 2
	}
	if rested {
		// Waits are whole milliseconds, so a little of one that ran over is made up for.
		current.restUntil = max(current.restUntil, s.env.Now()-time.Millisecond) + cycle
	}
	if !current.scan.Loading() {
		s.env.WakeBy(current.restUntil)
	}
}

// TakeChunks queues what the scan has emitted for the disk, and returns it too.
// The bytes are valid until the engine is next used.
func (s *Snapshots) TakeChunks() []byte {
	if !s.scanning() {
		return nil
	}
	chunks := s.current.scan.Take()
	if !s.current.unstored {
		s.current.pending = append(s.current.pending, chunks...)
	}
	return chunks
}

// FinishScan ends a scan whose chunks have all been taken, once its record is stable. It reports whether it has, and so set Digest.
func (s *Snapshots) FinishScan(stable uint64) bool {
	current := s.current
	if !s.scanning() || !current.scan.Done() || stable < current.position.Seq {
		return false
	}
	s.digest = replica.Digest{Seq: current.position.Seq, Hash: current.scan.Hash}
	current.scan = nil
	current.complete = true
	return true
}
