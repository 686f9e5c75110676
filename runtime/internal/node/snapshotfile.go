package node

import (
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
)

// storeSnapshot gives the snapshot's worker its next job, if there is one.
func (n *Node) storeSnapshot() {
	all, s, j := &n.snapshots, n.snapshots.current, n.disk.journal
	switch {
	case len(all.abandoned) > 0:
		all.lane.start(all.abandoned[0].abort, func(error) { all.abandoned = all.abandoned[1:] })
	case s == nil, s.unstored, j == nil:
	case len(s.pending) > 0:
		s.pending, s.writing = s.writing[:0], s.pending
		s.size += int64(len(s.writing))
		all.lane.start(func() error { return s.write(j) }, func(err error) {
			if err != nil {
				n.giveUpStoring(s, err)
			}
		})
	case !s.complete, n.disk.synced < s.position.Seq:
	case len(s.segments) > 0 && !s.synced:
		n.syncSegments(s)
	default:
		all.lane.start(func() error { return s.commit(n.retention.store) }, func(err error) {
			if err != nil {
				n.giveUpStoring(s, err)
			} else if s == all.current {
				n.stored(s)
			}
		})
	}
}

// syncSegments comes before a snapshot counts, since the records that could write them again will then go.
func (n *Node) syncSegments(s *snapshot) {
	if s.fromPeer && (n.follower.fetch != nil || n.follower.fetchedBy > n.retention.rounds) || n.retention.written < s.position.Seq {
		return
	}
	n.snapshots.lane.start(n.retention.store.Sync, func(err error) {
		s.synced = err == nil
		n.fail(err) // the system may have dropped the pages, and a second try would not tell
	})
}

func (s *snapshot) write(j *journal.Journal) (err error) {
	if s.file == nil {
		if s.file, err = j.BeginSnapshot(s.position); err != nil {
			return err
		}
	}
	return s.file.Write(s.writing)
}

func (s *snapshot) commit(segments *retained.Store) error {
	if err := s.file.Commit(); err != nil || !s.fromPeer {
		return err
	}
	return segments.EndRepair()
}

func (s *snapshot) abort() error {
	if s.file != nil {
		s.file.Abort()
	}
	return nil
}

func (n *Node) stored(s *snapshot) {
	all := &n.snapshots
	all.current, all.size, all.recordBytes, all.takenAt = nil, s.size, all.recordBytes-s.recordBytes, n.now
	n.retention.sweepAfter(s)
	n.log.Debug("stored a snapshot", "record", s.position.Seq, "bytes", s.size)
	if s.fromPeer {
		n.follower.seeding, n.config.distrust = false, nil
		n.replica.Replaced()
		n.log.Info("took the primary's snapshot", "record", s.position.Seq, "entities", n.engine.Entities())
	}
}

// giveUpStoring costs a node that has its own journal nothing but disk space.
func (n *Node) giveUpStoring(s *snapshot, err error) {
	if s.fromPeer {
		n.fail(err)
		return
	}
	n.log.Error("could not store a snapshot; will try again", "error", err)
	s.unstored, s.pending, n.snapshots.retryAt = true, nil, n.now+snapshotRetryDelay
}
