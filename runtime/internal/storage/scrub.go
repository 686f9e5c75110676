package storage

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

const (
	scrubBytesPerSecond = 32 << 20
	scrubRestFactor     = 9        // it rests this many times as long as a pass took
	leastScrubCharge    = 64 << 10 // for a read, so that many small files are paced too
)

// Scrub reads back all that the node has stored, in passes, a slice at a time, on a worker.
// It has damage to the journal replaced by a snapshot, and hands damaged segments to Repairs.
type Scrub struct {
	env     *env.Env
	storage *Storage
	reader  vfs.FS
	worker  *env.Worker

	pass  *scrubPass // nil while it rests
	dueAt time.Duration

	passes, checkedBytes uint64
	marksRepaired        uint64
}

// scrubPass checks the marks, then the journal, and then each segment that there was when it began.
type scrubPass struct {
	beganAt  time.Duration
	journal  *journal.Scrub // nil once it is done with
	segments []retained.ID  // those after the current one
	buffer   []byte

	current    retained.ID
	want, read retained.Content
	record     uint64 // as of which want is the current segment
}

// Restart begins a pass now, in place of any that is under way.
func (s *Scrub) Restart() {
	s.pass = nil
	s.dueAt = 0
}

func (s *Scrub) advance() {
	switch p := s.pass; {
	case s.worker.Busy():
	case s.env.Now() < s.dueAt:
		s.env.WakeBy(s.dueAt)
	case p == nil:
		s.begin()
	case p.journal != nil:
		s.checkJournal(p)
	case p.read.Size < p.want.Size:
		s.checkSegment(p)
	case len(p.segments) > 0:
		s.nextSegment(p)
	default:
		s.pass = nil
		s.passes++
		s.dueAt = s.env.Now() + max(s.env.Limits.ScrubRest, scrubRestFactor*s.env.Since(p.beganAt))
	}
}

func (s *Scrub) begin() {
	writer := &s.storage.Journal
	j := writer.journal
	if j == nil {
		return
	}
	p := &scrubPass{beganAt: s.env.Now(), segments: slices.Collect(maps.Keys(s.storage.state.Engine.Segments.Live()))}
	if s.storage.Snapshots.damage == nil {
		p.journal = j.Scrub(s.reader, writer.synced)
	}
	s.pass = p
	// Each pass starts at another segment, or a node that is often restarted would never reach the last.
	start := uint64(s.env.Clock.Wall().UnixMilli())
	var damage *journal.Damage
	s.worker.Start(func() (err error) {
		slices.SortFunc(p.segments, retained.ID.Compare)
		first := start % uint64(max(len(p.segments), 1))
		p.segments = slices.Concat(p.segments[first:], p.segments[:first])
		damage, err = j.RepairMarks()
		return err
	}, func(err error) {
		if err != nil {
			s.env.Log.Warn("cannot check the journal's marks", "error", err)
		}
		if damage != nil {
			s.marksRepaired++
			s.env.Log.Error("the journal's marks were damaged, and have been written again", "error", damage)
		}
	})
}

func (s *Scrub) sliceBytes() int64 { return 4 * s.env.Limits.PieceBytes }

// pace counts what has been read, and puts off the next read.
func (s *Scrub) pace(began time.Duration, bytes int64) {
	s.checkedBytes += uint64(bytes)
	s.dueAt = began + time.Duration(max(bytes, leastScrubCharge))*time.Second/scrubBytesPerSecond
}

func (s *Scrub) checkJournal(p *scrubPass) {
	began := s.env.Now()
	var checked int64
	s.worker.Start(func() (err error) {
		checked, err = p.journal.Advance(s.sliceBytes())
		return err
	}, func(err error) {
		if p != s.pass {
			return
		}
		s.pace(began, checked)
		damage, damaged := errors.AsType[*journal.Damage](err)
		switch {
		case damaged:
			s.storage.Snapshots.noteDamage(damage)
		case err != nil:
			s.env.Log.Warn("cannot check the journal", "error", err)
		}
		if err != nil || p.journal.Done() {
			p.journal = nil
		}
	})
}

func (s *Scrub) nextSegment(p *scrubPass) {
	engine := s.storage.state.Engine
	repairs := &s.storage.Repairs
	p.current = p.segments[0]
	p.segments = p.segments[1:]
	p.read = retained.Content{}
	p.want = retained.Content{}
	p.record = engine.Last().Seq
	switch f := repairs.faults.byID[p.current]; {
	case f == nil:
		p.want = engine.Segments.Live()[p.current]
	case f.state == lost, !repairs.linked:
		repairs.Suspect(p.current) // an operator may have put the file back, here or on the peer
	}
	s.env.WakeNow()
}

func (s *Scrub) checkSegment(p *scrubPass) {
	files := &s.storage.Retained
	if files.written < p.record {
		return
	}
	began := s.env.Now()
	size := min(s.sliceBytes(), p.want.Size-p.read.Size)
	read := p.read
	s.worker.Start(func() error {
		p.buffer = slices.Grow(p.buffer[:0], int(size))[:size]
		err := files.store.ReadUncached(p.current, p.buffer, read.Size)
		read = read.With(p.buffer)
		return err
	}, func(err error) {
		if p != s.pass {
			return
		}
		s.pace(began, size)
		p.read = read
		if err != nil || read.Size == p.want.Size && read != p.want {
			s.storage.Repairs.Suspect(p.current) // which does nothing if it has been dropped meanwhile
			p.want = retained.Content{}
		}
	})
}
