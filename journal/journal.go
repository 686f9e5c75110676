// Package journal keeps records and snapshots on disk.
//
// A journal's folder holds one generation: snapshots, and the segments of
// records that follow the oldest. Only the latest snapshot and what follows it
// are needed to start; the rest is history, kept within a Retention.
//
//	1.gen/
//	    4096.snap   the state after record 4096
//	    4097.log    records from 4097 on, and sync points
//	    8999.snap
//	    9000.log
//	    marks       the last records known to be fsynced, and to be stable
//	holds/
//	    NAME.json   how far a reader has got; see Hold
//
// A node that takes its peer's history builds a second generation beside the
// first. It counts once its snapshot is whole, and only then does the first go.
//
// Calls block. The caller makes the journal asynchronous by running Append,
// Sync and a Snapshot's methods on three goroutines, one for each, and keeps
// other writers out of the folder. After an error from Append or Sync the
// journal must be closed and opened again. Other processes read through a View.
//
// This package serves Tandem's other packages; apps have no need of it.
package journal

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

const defaultSegmentBytes = 64 << 20

// The system's cache keeps this much of the end of the journal, for readers that follow it. New records reuse the pages
// of older ones. Otherwise they would take ever more of the machine's, and on a virtual machine each new page can cost a fault in the host.
const cachedBytes = 8 << 20

// Options says where a journal is.
type Options struct {
	FS           vfs.FS
	Dir          string
	SegmentBytes int64 // 64 MiB if zero
	Retention    Retention
	Alone        bool // the node has no peer, so whatever is synced is stable
}

func (o Options) root() folder { return folder{o.FS, o.Dir} }

// Journal is a journal open for writing.
type Journal struct {
	options    Options
	generation uint64
	folder     folder

	// Owned by Append.
	last      Position
	tail      vfs.File // nil if the next record starts a segment
	tailBytes int64
	vouched   uint64 // by the last sync point
	syncPoint []byte // scratch

	marks    marksFile
	synced   atomic.Uint64
	snapshot atomic.Uint64 // the record that the latest snapshot follows
	boundary atomic.Uint64 // a record that ends its segment, though it is no checkpoint

	mutex    sync.Mutex
	written  uint64
	nanos    int64      // the time of that record
	segments []vfs.File // open
	finished int        // how many of the segments wait only for their final sync
	cached   int        // bytes that have been written since Sync last evicted any
	unlinked bool       // a segment's name is not yet durable
	failure  error
}

// Create makes an empty journal.
func Create(options Options) error {
	j, err := BeginGeneration(options, Position{})
	if err != nil {
		return err
	}
	snapshot, err := j.BeginSnapshot(Position{})
	if err == nil {
		err = snapshot.Commit()
	}
	return errors.Join(err, j.Close())
}

// BeginGeneration starts a generation whose records follow base. It replaces the
// current one when a snapshot at base is committed.
func BeginGeneration(options Options, base Position) (*Journal, error) {
	generations, err := options.root().numbers(generationSuffix)
	if err != nil {
		return nil, err
	}
	next := uint64(1)
	if len(generations) > 0 {
		next = generations[len(generations)-1] + 1
	}
	if err := options.FS.MakeDir(options.root().generation(next).path); err != nil {
		return nil, err
	}
	return resume(options, next, base, 0)
}

// resume opens a generation in which all up to last is durable.
func resume(options Options, generation uint64, last Position, stable uint64) (*Journal, error) {
	j := &Journal{options: options, generation: generation, folder: options.root().generation(generation), last: last, written: last.Seq}
	first := j.marksAt(last.Seq)
	first.stable = max(first.stable, stable)
	if err := j.marks.open(j.folder, first); err != nil {
		return nil, err
	}
	return j, nil
}

func (j *Journal) marksAt(synced uint64) marks {
	if j.options.Alone {
		return marks{synced, synced}
	}
	return marks{synced: synced}
}

// Append hands whole, sealed records to the operating system.
func (j *Journal) Append(records []byte) error {
	if err := j.fail(nil); err != nil {
		return err
	}
	for len(records) > 0 {
		n, err := j.appendToSegment(records)
		if err != nil {
			return j.fail(err)
		}
		records = records[n:]
	}
	return nil
}

// appendToSegment writes as many records as belong in one segment. A segment
// ends at a checkpoint, so that a snapshot makes whole files needless.
func (j *Journal) appendToSegment(records []byte) (n int, err error) {
	boundary := j.boundary.Load()
	if j.tail != nil && j.last.Seq == boundary {
		j.mutex.Lock()
		j.tail = nil
		j.finished++
		j.mutex.Unlock()
	}
	if j.tail == nil {
		if err := j.startSegment(); err != nil {
			return 0, err
		}
	}
	if err := j.writeSyncPoint(); err != nil {
		return 0, err
	}
	ends, nanos := false, int64(0)
	for n < len(records) && !ends {
		b := block.First(records[n:])
		record, err := ParseRecord(b)
		if err := cmp.Or(err, follows(record.Position, j.last)); err != nil {
			return 0, err
		}
		j.last, nanos = record.Position, record.UnixNanos
		n += len(b)
		ends = record.Checkpoint || record.Seq == boundary || j.tailBytes+int64(n) >= cmp.Or(j.options.SegmentBytes, defaultSegmentBytes)
	}
	if _, err := j.tail.WriteAt(records[:n], j.tailBytes); err != nil {
		return 0, err
	}
	j.tailBytes += int64(n)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.written, j.nanos = j.last.Seq, nanos
	j.cached += n
	if ends {
		j.tail = nil
		j.finished++
	}
	return n, nil
}

// EndSegmentAt lets a snapshot be taken at a record that is no checkpoint. It never blocks. It must
// be called before the next record is appended, and not again for a later record until that has been.
func (j *Journal) EndSegmentAt(seq uint64) { j.boundary.Store(seq) }

// writeSyncPoint does nothing unless a Sync has ended since the last.
func (j *Journal) writeSyncPoint() error {
	synced := j.synced.Load()
	if synced == j.vouched {
		return nil
	}
	j.vouched = synced
	j.syncPoint = appendSyncPoint(j.syncPoint[:0], synced, j.tailBytes)
	n, err := j.tail.WriteAt(j.syncPoint, j.tailBytes)
	j.tailBytes += int64(n)
	return err
}

func follows(next, last Position) error {
	if next.Seq != last.Seq+1 || next.Epoch < last.Epoch {
		return fmt.Errorf("record %v cannot follow %v", next, last)
	}
	return nil
}

// startSegment leaves the last segment for Sync to finish: an fsync here would
// hold up every ack.
func (j *Journal) startSegment() error {
	file, err := j.options.FS.Create(j.folder.name(j.last.Seq+1, segmentSuffix))
	if err != nil {
		return err
	}
	n, err := file.WriteAt(header(segmentVersion, j.last), 0)
	j.tail, j.tailBytes = file, int64(n)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.segments, j.unlinked = append(j.segments, file), true
	return err
}

// Sync makes all that was appended durable, and returns its last sequence.
func (j *Journal) Sync() (uint64, error) {
	j.mutex.Lock()
	written, segments, finished, unlinked, err := j.written, j.segments, j.finished, j.unlinked, j.failure
	j.unlinked = false
	evicts := j.cached >= cachedBytes/2
	if evicts {
		j.cached = 0
	}
	j.mutex.Unlock()

	for _, segment := range segments {
		if err == nil {
			err = segment.Sync()
		}
	}
	if err == nil && unlinked {
		err = j.options.FS.SyncDir(j.folder.path)
	}
	if err == nil {
		j.synced.Store(written)
		err = j.marks.raise(j.marksAt(written))
	}
	if err != nil {
		return 0, j.fail(err)
	}
	for i, segment := range segments {
		switch {
		case i < finished:
			vfs.Evict(segment, 0)
		case evicts:
			vfs.Evict(segment, cachedBytes)
		}
	}
	j.mutex.Lock()
	j.segments, j.finished = j.segments[finished:], j.finished-finished
	j.mutex.Unlock()
	return written, j.fail(closeAll(segments[:finished]))
}

// StartWriteback starts to move what has been appended to the disk, which leaves less for the next Sync. Call it on Sync's goroutine.
func (j *Journal) StartWriteback() {
	j.mutex.Lock()
	segments := j.segments
	j.mutex.Unlock()
	for _, segment := range segments {
		vfs.StartWriteback(segment)
	}
}

// fail notes err, and returns the journal's first error. That is final,
// because an fsync that follows a failed one can succeed without storing.
func (j *Journal) fail(err error) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.failure = cmp.Or(j.failure, err)
	return j.failure
}

// Close closes the journal's files without syncing its records.
func (j *Journal) Close() error {
	_ = j.SyncMarks() // without it, they only claim less
	return errors.Join(closeAll(j.segments), j.marks.file.Close())
}

func closeAll(files []vfs.File) (err error) {
	for _, f := range files {
		err = errors.Join(err, f.Close())
	}
	return err
}
