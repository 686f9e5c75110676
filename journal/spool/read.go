package spool

import (
	"errors"
	"fmt"
	"sort"
)

// Read returns the entry that holds a message. It is quickest for the message
// after the last entry read. The entry's bytes must not be changed.
func (l *Log) Read(seq uint64) (Entry, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if seq < l.segments[0].seq || seq >= l.next.seq {
		return Entry{}, fmt.Errorf("%s does not hold message %d", l.folder, seq)
	}
	err := l.reopen()
	if err != nil {
		return Entry{}, err
	}
	holder := l.segments[l.segmentOf(seq)]
	index := holder.index
	if l.reading.seq == seq {
		index = l.reading.index
	}
	for ; ; index++ {
		e, err := l.readEntry(index)
		if err != nil {
			return Entry{}, fmt.Errorf("reading message %d from %s: %w", seq, l.folder.segmentPath(holder.index), err)
		}
		if e.Last >= seq {
			l.reading = cursor{index: index + 1, seq: e.Last + 1}
			return e, nil
		}
	}
}

// segmentOf returns the place in l.segments of the segment that has a message, or would have it.
func (l *Log) segmentOf(seq uint64) int {
	return sort.Search(len(l.segments), func(i int) bool { return l.segments[i].seq > seq }) - 1
}

func (l *Log) readEntry(index uint64) (e Entry, err error) {
	defer func() {
		// The library panics if a segment has lost entries since it was written.
		if recover() != nil {
			err = errors.New("the file has too few entries")
		}
	}()
	data, err := l.wal.Read(index)
	if err != nil {
		return Entry{}, err
	}
	return decodeEntry(data, index)
}
