package storage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// Nothing waits for a backup's writes unless its primary's are slow, so it
// gathers them, and spends fewer wake-ups.
const (
	lazyWriteDelay = time.Millisecond
	lazyWriteBytes = 256 << 10
)

// A write up to this size may be made on the node's own goroutine.
const quickWriteBytes = 128 << 10

// An fsync of a tenth of a second's records keeps a core in the kernel for a millisecond, and
// often the node's own. So their way to the disk is begun in pieces of this size.
const writebackBytes = 512 << 10

// Writer makes the journal asynchronous. Writes and fsyncs have a worker each,
// so a slow fsync delays no write.
type Writer struct {
	// These count from when the node was opened.
	Records, RecordBytes uint64
	SyncTimes            admin.Histogram

	env     *env.Env
	journal *journal.Journal // nil while there is none fit to write to
	err     error

	// synced <= written <= queued
	queued, written, synced uint64
	boundary                uint64 // the record that was last given to the journal's EndSegmentAt

	pending   []byte
	pendingAt time.Duration
	syncedAt  time.Duration
	dueAt     time.Duration // when Advance next has something to do

	writer    *env.Worker
	writing   []byte // the writer's
	writingTo uint64

	syncer     *env.Worker
	dirtyBytes int           // written since it was last started
	syncedTo   uint64        // the syncer's
	syncTook   time.Duration // the syncer's

	// These are method values, made once so that a write allocates nothing.
	write, sync, writeBack func() error
	endWrite, endSync      func(error)
}

// Urgency says what waits for the journal.
type Urgency struct {
	Write bool // a release waits for the write
	Sync  bool // something waits for the fsync
	Quiet bool // no snapshot is competing for the disk, so a small write will be quick
}

func (w *Writer) init(e *env.Env) {
	*w = Writer{env: e, writer: e.NewWorker("write"), syncer: e.NewWorker("sync")}
	w.write = func() error { return w.journal.Append(w.writing) }
	w.endWrite = w.wrote
	w.sync = w.timeSync
	w.endSync = w.didSync
	w.writeBack = func() error {
		w.journal.StartWriteback()
		return nil
	}
}

func (w *Writer) wrote(err error) {
	w.dirtyBytes += len(w.writing)
	w.writing = env.Reuse(w.writing)
	w.err = cmp.Or(w.err, err)
	if err == nil {
		w.written = w.writingTo
	}
}

func (w *Writer) timeSync() (err error) {
	start := w.env.Clock.Elapsed()
	w.syncedTo, err = w.journal.Sync()
	w.syncTook = w.env.Clock.Elapsed() - start
	return err
}

func (w *Writer) didSync(err error) {
	w.SyncTimes.Observe(w.syncTook)
	w.err = cmp.Or(w.err, err)
	if err == nil {
		w.synced = w.syncedTo
		w.written = max(w.written, w.synced) // the writer may not have reported yet
	}
}

// Written returns the last record that the operating system has.
func (w *Writer) Written() uint64 { return w.written }

// Synced returns the last record that is fsynced.
func (w *Writer) Synced() uint64 { return w.synced }

// Idle reports whether all that was queued is on disk.
func (w *Writer) Idle() bool { return w.synced == w.queued && !w.writer.Busy() && !w.syncer.Busy() }

// Err returns the failure of a write or an fsync. The journal takes no more after one.
func (w *Writer) Err() error { return w.err }

// DueAt returns when Advance next has something to do.
func (w *Writer) DueAt() time.Duration { return w.dueAt }

// Check returns an error unless the watermarks are in order, and every record up to last is queued.
func (w *Writer) Check(last uint64) error {
	if w.synced > w.written || w.written > w.queued || w.queued != last {
		return fmt.Errorf("the journal has synced %d, written %d and queued %d, and the last record is %d", w.synced, w.written, w.queued, last)
	}
	return nil
}

func (w *Writer) attach(j *journal.Journal, last uint64) {
	w.journal = j
	w.boundary = 0
	w.queued = last
	w.written = last
	w.synced = last
}

// startGeneration moves an idle Writer to a new history, which follows base. Records may be queued meanwhile.
func (w *Writer) startGeneration(options journal.Options, base journal.Position) {
	old := w.journal
	w.attach(nil, base.Seq)
	var fresh *journal.Journal
	w.writer.Start(func() (err error) {
		if old != nil {
			_ = old.Close() // all of it is synced, and it is being replaced
		}
		fresh, err = journal.BeginGeneration(options, base)
		return err
	}, func(err error) {
		w.journal = fresh
		w.err = cmp.Or(w.err, err)
	})
}

// endSegment has the journal's segment end at the last record that is queued, and reports whether it could.
func (w *Writer) endSegment() bool {
	if w.journal == nil || w.boundary != w.queued && w.boundary >= w.written {
		return false
	}
	w.boundary = w.queued
	w.journal.EndSegmentAt(w.boundary)
	return true
}

func (w *Writer) queue(record []byte, seq uint64) {
	if len(w.pending) == 0 {
		w.pendingAt = w.env.Now()
	}
	if len(w.pending)+len(record) > cap(w.pending) {
		w.pending = slices.Grow(w.pending, len(w.pending)+len(record)) // append's smaller steps would leave twice the garbage
	}
	w.pending = append(w.pending, record...)
	w.queued = seq
	w.Records++
	w.RecordBytes += uint64(len(record))
}

// Advance starts a write and an fsync, if they are due.
func (w *Writer) Advance(urgency Urgency) {
	w.dueAt = env.Never
	if w.journal == nil || w.err != nil {
		return
	}
	writeNow := urgency.Write || urgency.Sync || len(w.pending) >= lazyWriteBytes
	if len(w.pending) > 0 && !w.writer.Busy() && (writeNow || w.isDue(w.pendingAt+lazyWriteDelay)) {
		w.pending, w.writing = w.writing, w.pending
		w.writingTo = w.queued
		if urgency.Write && urgency.Quiet && len(w.writing) <= quickWriteBytes {
			w.writer.StartQuick(w.write, w.endWrite)
		} else {
			w.writer.Start(w.write, w.endWrite)
		}
	}
	if w.synced < w.written && !w.syncer.Busy() && (urgency.Sync || w.isDue(w.syncedAt+w.env.Limits.SyncInterval)) {
		w.syncedAt = w.env.Now()
		w.dirtyBytes = 0
		w.syncer.Start(w.sync, w.endSync)
	}
	if w.dirtyBytes >= writebackBytes && !w.syncer.Busy() {
		w.dirtyBytes = 0
		w.syncer.Start(w.writeBack, func(error) {})
	}
}

// isDue reports whether a time has come, and otherwise counts it in DueAt.
func (w *Writer) isDue(at time.Duration) bool {
	if w.env.Now() >= at {
		return true
	}
	w.dueAt = min(w.dueAt, at)
	return false
}

func (w *Writer) close() error {
	if w.journal == nil {
		return nil
	}
	return w.journal.Close()
}
