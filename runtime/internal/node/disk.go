package node

import (
	"cmp"
	"math"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// Nothing waits for a backup's writes unless its primary's are slow, so it
// gathers them, and spends fewer wake-ups.
const (
	lazyWriteDelay = 2 * time.Millisecond
	lazyWriteBytes = 256 << 10
)

const quickWriteBytes = 16 << 10

const never = time.Duration(math.MaxInt64)

// disk makes the journal asynchronous. Writes and fsyncs have a worker each,
// so a slow fsync delays no write.
type disk struct {
	journal *journal.Journal // nil while there is none fit to write to
	err     error
	calm    bool // no snapshot is competing for it

	// synced <= written <= queued
	queued, written, synced uint64

	pending   []byte
	pendingAt time.Duration
	writer    *lane
	writing   []byte // the writer's
	writingTo uint64

	syncer       *lane
	syncedTo     uint64 // the syncer's
	syncedAt     time.Duration
	syncInterval time.Duration
	dueAt        time.Duration // when advance next has something to do

	syncTook time.Duration // the syncer's

	// Since the node was opened.
	records, recordBytes uint64
	syncTimes            admin.Histogram

	write, sync   func() error
	wrote, stored func(error)
}

func (d *disk) init(world World, syncInterval time.Duration) {
	d.writer, d.syncer, d.syncInterval = newLane(world.NewWorker("write")), newLane(world.NewWorker("sync")), syncInterval
	d.write = func() error { return d.journal.Append(d.writing) }
	d.wrote = func(err error) {
		if d.writing, d.err = reuse(d.writing), cmp.Or(d.err, err); err == nil {
			d.written = d.writingTo
		}
	}
	d.sync = func() (err error) {
		start := world.Clock.Elapsed()
		d.syncedTo, err = d.journal.Sync()
		d.syncTook = world.Clock.Elapsed() - start
		return err
	}
	d.stored = func(err error) {
		d.syncTimes.Observe(d.syncTook)
		if d.err = cmp.Or(d.err, err); err == nil {
			d.synced = d.syncedTo
			d.written = max(d.written, d.synced) // the writer may not have reported yet
		}
	}
}

func (d *disk) attach(j *journal.Journal, last uint64) {
	d.journal, d.queued, d.written, d.synced = j, last, last, last
}

// reseed moves an idle disk to a new generation. Records may be queued meanwhile.
func (d *disk) reseed(options journal.Options, base journal.Position) {
	old := d.journal
	d.attach(nil, base.Seq)
	var fresh *journal.Journal
	d.writer.start(func() (err error) {
		if old != nil {
			_ = old.Close() // all of it is synced, and it is being replaced
		}
		fresh, err = journal.Reseed(options, base)
		return err
	}, func(err error) { d.journal, d.err = fresh, cmp.Or(d.err, err) })
}

func (d *disk) queue(record []byte, seq uint64, now time.Duration) {
	if len(d.pending) == 0 {
		d.pendingAt = now
	}
	d.pending, d.queued = append(d.pending, record...), seq
	d.records++
	d.recordBytes += uint64(len(record))
}

// idle reports whether all that was queued is on disk.
func (d *disk) idle() bool { return d.synced == d.queued && !d.writer.busy && !d.syncer.busy }

func (d *disk) advance(now time.Duration, writeAtOnce, syncAtOnce bool) {
	d.dueAt = never
	if d.journal == nil || d.err != nil {
		return
	}
	due := func(atOnce bool, at time.Duration) bool {
		if !atOnce && now < at {
			d.dueAt = min(d.dueAt, at)
		}
		return atOnce || now >= at
	}
	if len(d.pending) > 0 && !d.writer.busy && due(writeAtOnce || syncAtOnce || len(d.pending) >= lazyWriteBytes, d.pendingAt+lazyWriteDelay) {
		d.pending, d.writing, d.writingTo = d.writing, d.pending, d.queued
		d.startWrite(writeAtOnce && d.calm && len(d.writing) <= quickWriteBytes)
	}
	if d.synced < d.written && !d.syncer.busy && due(syncAtOnce, d.syncedAt+d.syncInterval) {
		d.syncedAt = now
		d.syncer.start(d.sync, d.stored)
	}
}

func (d *disk) startWrite(urgentAndSmall bool) {
	if urgentAndSmall {
		if ran, err := d.writer.worker.Try(d.write); ran {
			d.wrote(err)
			return
		}
	}
	d.writer.start(d.write, d.wrote)
}

func (d *disk) close() error {
	if d.journal == nil {
		return nil
	}
	return d.journal.Close()
}
