package storage

import (
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
)

// Advance gives the snapshots' worker its next job, if there is one.
func (s *Snapshots) Advance(transfer Transfer, stable uint64) {
	if s.UnderWay() && s.current.unstored && !transfer.Active {
		s.Abandon()
	}
	if !s.worker.Busy() {
		s.store(s.current)
	}
	s.announcer.advance(stable)
}

func (s *Snapshots) store(current *snapshot) {
	j := s.journal.journal
	switch {
	case len(s.abandoned) > 0:
		s.worker.Start(s.abandoned[0].abort, func(error) { s.abandoned = s.abandoned[1:] })
	case current == nil, current.unstored, j == nil:
	case len(current.pending) > 0:
		current.pending, current.writing = current.writing[:0], current.pending
		current.size += int64(len(current.writing))
		s.worker.Start(func() error { return current.write(j) }, func(err error) {
			if err != nil {
				s.giveUp(current, err)
			}
		})
	case !current.complete, s.journal.synced < current.position.Seq:
	case len(current.segments) > 0 && !current.synced:
		s.syncSegments(current)
	default:
		s.worker.Start(func() error { return current.commit(s.retained.store) }, func(err error) {
			if err != nil {
				s.giveUp(current, err)
			} else if current == s.current {
				s.stored(current)
			}
		})
	}
}

// syncSegments comes before a snapshot counts, since the records that could write the segments again will then go.
func (s *Snapshots) syncSegments(current *snapshot) {
	if current.install != nil && !s.repairs.listIsSaved() || s.retained.written < current.position.Seq {
		return
	}
	s.worker.Start(s.retained.store.Sync, func(err error) {
		current.synced = err == nil
		s.env.Fail(err) // the system may have dropped the pages, and a second try would not tell
	})
}

func (s *Snapshots) stored(done *snapshot) {
	s.current = nil
	s.size = done.size
	s.failure = nil
	s.recordBytes -= done.recordBytes
	s.takenAt = s.env.Now()
	s.retained.sweepAfter(done)
	s.repairs.prune(done.segments)
	if done.replaces != nil && done.replaces == s.damage {
		s.damage = nil
		s.repaired++
		s.env.Log.Info("a snapshot has replaced the damaged part of the journal", "record", done.position.Seq)
	}
	s.env.Log.Debug("stored a snapshot", "record", done.position.Seq, "bytes", done.size)
	if done.install != nil {
		done.install.finish()
	}
}

// giveUp costs a node that has its own journal nothing but disk space.
func (s *Snapshots) giveUp(failed *snapshot, err error) {
	if failed.install != nil {
		s.env.Fail(err)
		return
	}
	s.env.Log.Error("could not store a snapshot; will try again", "error", err)
	s.failure = err
	failed.unstored = true
	failed.pending = nil
	s.retryAt = s.env.Now() + snapshotRetryDelay
}

func (s *Snapshots) close() {
	s.Abandon()
	for _, abandoned := range s.abandoned {
		_ = abandoned.abort() // it cannot fail
	}
}

func (s *snapshot) write(j *journal.Journal) (err error) {
	if s.file == nil {
		s.file, err = j.BeginSnapshot(s.position)
		if err != nil {
			return err
		}
	}
	return s.file.Write(s.writing)
}

func (s *snapshot) commit(segments *retained.Store) error {
	if err := s.file.Commit(); err != nil || s.install == nil {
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
