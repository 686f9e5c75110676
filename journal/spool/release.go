package spool

import (
	"fmt"
	"slices"
)

// A last segment that is all acked is replaced once it has a disk block's worth.
const rollBytes = 4 << 10

// Release records a delivery durably, and deletes the segments that hold only
// acked messages. It needs no free space.
func (l *Log) Release(d Delivery) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if d.Acked < l.progress.Acked || d.Acked >= l.next.seq || len(d.Runs) > MaxRuns {
		return fmt.Errorf("%s cannot record a delivery of %d messages in %d runs", l.folder, d.Acked, len(d.Runs))
	}
	d.Runs = slices.Clone(d.Runs)
	return l.release(d, rollBytes)
}

func (l *Log) release(d Delivery, minRollBytes int64) error {
	var rollErr error
	if d.Acked == l.next.seq-1 && l.tail().bytes >= minRollBytes {
		rollErr = l.roll() // on a full disk, what is deleted below may let it work next time
	}
	count := l.segmentOf(d.Acked + 1)
	first := l.segments[count]
	err := l.saveProgress(progress{firstIndex: first.index, firstSeq: first.seq, syncedIndex: l.progress.syncedIndex, Delivery: d})
	if err != nil {
		return err
	}
	if count == 0 {
		return rollErr
	}
	for _, s := range l.segments[:count] {
		err = l.folder.removeSegment(s.index)
		if err != nil {
			return err
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.segments = slices.Delete(l.segments, 0, count)
	l.closeWAL() // the library lists its segments only when it opens
	return rollErr
}

// roll makes an empty segment the last.
func (l *Log) roll() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.tail().index == l.next.index {
		l.tail().seq = l.next.seq
		return nil
	}
	err := l.reopen() // so that no failed write is left in the old segment
	if err != nil {
		return err
	}
	l.closeWAL()
	err = l.folder.createSegment(l.next.index)
	if err != nil {
		return err
	}
	l.segments = append(l.segments, segment{index: l.next.index, seq: l.next.seq})
	return nil
}

func (l *Log) saveProgress(p progress) error {
	_, err := l.progressFile.WriteAt(p.encode(), 0)
	if err == nil {
		err = l.progressFile.Sync()
	}
	if err == nil {
		l.progress = p
	}
	return err
}
