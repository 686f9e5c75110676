package spool

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"github.com/tidwall/wal"
)

// The library holds the last segment in memory, and two more in its cache.
const segmentBytes = 1 << 20

// Log is an open spool. One goroutine may read it while others write. A write
// that fails changes nothing, and may be tried again.
type Log struct {
	folder folder
	lock   *flock.Flock

	writing      sync.Mutex // held through each write, fsyncs included; taken before mutex
	progress     progress
	progressFile *os.File
	buffer       []byte

	mutex    sync.Mutex
	wal      *wal.Log  // nil after a failure, until it is opened again
	tailFile *os.File  // for fsyncs, since the library's own would hold up reads
	segments []segment // never empty
	next     cursor    // after the last entry that is fsynced
	reading  cursor    // after the last entry that was read
}

// cursor is the index of an entry, and the sequence of its first message.
type cursor struct{ index, seq uint64 }

type segment struct {
	index, seq uint64 // of its first entry and message
	bytes      int64
}

func (l *Log) tail() *segment { return &l.segments[len(l.segments)-1] }

// Dir returns the spool's folder.
func (l *Log) Dir() string { return string(l.folder) }

// Last returns the sequence of the last message that was appended.
func (l *Log) Last() uint64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.next.seq - 1
}

// Bytes returns the size of the segments.
func (l *Log) Bytes() int64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var sum int64
	for _, s := range l.segments {
		sum += s.bytes
	}
	return sum
}

// Delivery returns what Release was last given.
func (l *Log) Delivery() Delivery {
	l.writing.Lock()
	defer l.writing.Unlock()
	d := l.progress.Delivery
	d.Runs = slices.Clone(d.Runs)
	return d
}

// Append adds the entry that follows the last, and fsyncs it.
func (l *Log) Append(e Entry) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := e.check()
	if err != nil {
		return err
	}
	if e.First != l.next.seq {
		return fmt.Errorf("message %d cannot follow message %d", e.First, l.next.seq-1)
	}
	l.buffer = e.encode(l.buffer, l.next.index)
	size := l.tail().bytes + int64(framedSize(len(l.buffer)))
	next := cursor{index: l.next.index + 1, seq: e.Last + 1}
	err = l.write(l.buffer)
	if err == nil {
		err = l.sync(size >= segmentBytes)
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err != nil {
		// The library would put its next entry after the remains of this one.
		l.closeWAL()
		_ = l.reopen() // the next use tries again
		return err
	}
	l.progress.syncedIndex = l.next.index
	l.next = next
	l.tail().bytes = size
	if size >= segmentBytes {
		l.segments = append(l.segments, segment{index: next.index, seq: next.seq})
		l.followTail()
	}
	// This tells damage from a torn tail. The entry is safe without it, so it is not fsynced.
	_, _ = l.progressFile.WriteAt(l.progress.encode(), 0)
	return nil
}

func (l *Log) write(entry []byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.reopen()
	if err != nil {
		return err
	}
	return l.wal.Write(l.next.index, entry)
}

// sync makes the last write durable. If that filled a segment, the library has
// fsynced the segment and started another, whose name it leaves unsynced.
func (l *Log) sync(filled bool) error {
	if filled {
		return l.folder.syncLog()
	}
	return l.tailFile.Sync()
}

// followTail moves tailFile to the segment that the library has started.
func (l *Log) followTail() {
	file, err := os.OpenFile(l.folder.segmentPath(l.tail().index), os.O_WRONLY, 0)
	if err != nil {
		l.closeWAL() // the next use tries again
		return
	}
	l.tailFile.Close()
	l.tailFile = file
}

// reopen opens the library's log if it is closed. It first cuts off all that follows the last fsynced entry.
func (l *Log) reopen() error {
	if l.wal != nil {
		return nil
	}
	err := l.folder.removeSegment(l.next.index + 1)
	if err == nil && l.tail().index != l.next.index {
		err = l.folder.removeSegment(l.next.index)
	}
	if err == nil {
		err = l.folder.syncLog()
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(l.folder.segmentPath(l.tail().index), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	err = file.Truncate(l.tail().bytes)
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	options := &wal.Options{NoSync: true, NoCopy: true, AllowEmpty: true, SegmentSize: segmentBytes, DirPerms: 0o700, FilePerms: 0o600}
	l.wal, err = wal.Open(l.folder.path(logName), options)
	if err != nil {
		return errors.Join(fmt.Errorf("opening %s: %w", file.Name(), err), file.Close())
	}
	l.tailFile = file
	return nil
}

// closeWAL ignores errors, since all that counts has been fsynced.
func (l *Log) closeWAL() {
	if l.wal == nil {
		return
	}
	l.wal.Close()
	l.tailFile.Close()
	l.wal = nil
	l.tailFile = nil
}

// Close unlocks the spool. No other method may be running, or be called afterwards.
func (l *Log) Close() error {
	err := l.saveProgress(l.progress)
	return errors.Join(err, l.closeFiles())
}

func (l *Log) closeFiles() error {
	l.closeWAL()
	if l.progressFile != nil {
		l.progressFile.Close()
	}
	return l.lock.Unlock()
}
