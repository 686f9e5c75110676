package node

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

const (
	// A quiet app still takes a snapshot this often, so that its replicas are compared.
	snapshotInterval   = 10 * time.Minute
	snapshotRetryDelay = 5 * time.Second
)

// snapshots is the state of a node's snapshots, of which one is made at a time.
type snapshots struct {
	lane      *lane
	current   *snapshot
	abandoned []*snapshot // their files are yet to be removed

	wanted      bool
	size        int64 // of the last one
	recordBytes int64 // since it
	recent      int   // bytes of records in this step
	takenAt     time.Duration
	retryAt     time.Duration

	mine, theirs digest
	mismatches   uint64

	announcement announcement // it shares the lane
}

// snapshot is the state at a checkpoint, on its way to the disk.
type snapshot struct {
	position    journal.Position
	scan        *engine.Scan // nil once it has ended
	fromPeer    bool         // it is being received instead of scanned
	seeds       bool         // its chunks go to the backup too
	complete    bool         // all its chunks have come
	unstored    bool         // the disk has failed it; it goes on only to seed
	restUntil   time.Duration
	pending     []byte
	size        int64
	recordBytes int64 // that it replaces

	segments retained.Table // as of its position
	drops    uint64         // the engine's count then
	synced   bool           // those segments are on disk

	// The lane's.
	file    *journal.Snapshot
	writing []byte
}

func (s *snapshots) idle() bool { return s.current == nil && len(s.abandoned) == 0 && !s.lane.busy }

// diskIsBehind reports whether so much waits for the disk that no more may be taken on.
func (n *Node) diskIsBehind() bool {
	s := n.snapshots.current
	return max(len(n.disk.pending), n.retention.pending.Bytes()) >= n.limits.BacklogBytes || s != nil && len(s.pending) >= n.limits.BacklogBytes
}

func (s *snapshots) count(recordBytes int) {
	s.recordBytes += int64(recordBytes)
	s.recent += recordBytes
}

func (s *snapshots) begin(next *snapshot) {
	next.recordBytes, s.current, s.wanted = s.recordBytes, next, false
}

// RequestSnapshot makes a primary, and so its backup, take a snapshot soon.
func (n *Node) RequestSnapshot() error {
	if !n.serving {
		return errNotPrimary
	}
	n.snapshots.wanted = true
	return nil
}

// checkpointDue reports whether a primary's next record should start a snapshot.
// Waiting until the records outweigh the last one keeps disk use, and the time
// to restart, within a few times the size of the state.
func (n *Node) checkpointDue() bool {
	s := &n.snapshots
	if n.feed != nil && !n.feed.accepted {
		return true
	}
	least := n.limits.SnapshotBytes
	if len(n.engine.Segments()) > 0 {
		least = min(least, retainingSnapshotBytes)
	}
	return s.current == nil && n.handover == nil && n.now >= s.retryAt &&
		(s.wanted || n.sweepIsDue() || s.recordBytes >= max(s.size, least) || s.recordBytes > 0 && n.now-s.takenAt >= snapshotInterval)
}

func (n *Node) beginSnapshot() {
	n.abandonSnapshot()
	scan := n.engine.BeginScan()
	n.snapshots.begin(&snapshot{position: n.engine.Last(), scan: scan, segments: scan.Segments, drops: n.engine.SegmentsDropped()})
}

func (n *Node) abandonSnapshot() {
	if s := n.snapshots.current; s != nil {
		n.engine.EndScan()
		n.snapshots.current, n.snapshots.abandoned = nil, append(n.snapshots.abandoned, s)
	}
}

// drainScan passes on what the scan has emitted.
func (n *Node) drainScan() {
	s := n.snapshots.current
	if s == nil || s.scan == nil {
		return
	}
	chunks := s.scan.Take()
	if s.seeds {
		n.feed.out = append(n.feed.out, chunks...)
	}
	if !s.unstored {
		s.pending = append(s.pending, chunks...)
	}
}

// advanceSnapshot scans a little more, and keeps the snapshot's worker busy.
func (n *Node) advanceSnapshot() {
	if s := n.snapshots.current; s != nil && s.scan != nil {
		n.advanceScan(s)
	}
	n.snapshots.recent = 0
	if s := n.snapshots.current; s != nil && s.unstored && !s.seeds {
		n.abandonSnapshot()
	}
	if !n.snapshots.lane.busy {
		n.storeSnapshot()
	}
	n.announceStable()
}

// scanAWhile rests between slices, so that a snapshot takes a quarter of the
// engine's time, or a seed half. It also keeps up with the records, so that it
// ends under any load.
func (n *Node) scanAWhile(s *snapshot, limit int) {
	bytes := min(n.snapshots.recent, n.limits.RecordBytes)
	if n.now >= s.restUntil {
		bytes = max(bytes, n.limits.ScanBytes)
	}
	start := n.world.Clock.Elapsed()
	s.scan.Advance(min(limit, bytes))
	cycle := 4 * (n.world.Clock.Elapsed() - start)
	if s.seeds {
		cycle /= 2
	}
	if n.now >= s.restUntil {
		// Waits are whole milliseconds, so a little of one that ran over is made up for.
		s.restUntil = max(s.restUntil, n.now-time.Millisecond) + cycle
	}
	n.wakeBy(s.restUntil)
}

func (n *Node) advanceScan(s *snapshot) {
	pace := n.limits.BacklogBytes / 8
	if !s.scan.Done() && len(s.pending) < pace && (!s.seeds || n.feed.backlog() < pace) {
		n.scanAWhile(s, pace)
	}
	n.drainScan()
	if !s.scan.Done() || n.replica.Stable() < s.position.Seq {
		return
	}
	n.snapshots.mine = digest{s.position.Seq, s.scan.Hash}
	s.scan, s.complete, s.seeds = nil, true, false
	if n.feed != nil && n.feed.accepted {
		n.feed.out = n.snapshots.mine.appendTo(n.feed.out)
	}
	n.compareDigests()
}
