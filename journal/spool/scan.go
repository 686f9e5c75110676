package spool

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

const maxSegmentBytes = segmentBytes + MaxMessagesBytes + EntryOverhead

// scanned is what a spool's segments hold.
type scanned struct {
	segments   []segment // with the sizes of their sound entries
	leftovers  []uint64  // segments to delete
	next       cursor    // after the last sound entry
	tornBytes  int
	lostSynced bool // the last entry was fsynced, and is no longer whole
}

// scan checks every entry, and changes nothing.
func scan(f folder, p progress) (scanned, error) {
	files, err := f.listSegments()
	if err != nil {
		return scanned{}, err
	}
	s := scanned{next: cursor{index: p.firstIndex, seq: p.firstSeq}}
	// A power cut can bring back any of the segments that were released.
	for len(files) > 0 && files[0].index < p.firstIndex {
		s.leftovers = append(s.leftovers, files[0].index)
		files = files[1:]
	}
	// The last entry is not in the last segment if that has only just been started.
	if last := len(files) - 1; last > 0 && files[last].bytes == 0 {
		s.leftovers = append(s.leftovers, files[last].index)
		p.syncedIndex = max(p.syncedIndex, files[last].index-1)
		files = files[:last]
	}
	for i, file := range files {
		if file.index != s.next.index {
			return scanned{}, s.missing(f)
		}
		path := f.segmentPath(file.index)
		if file.bytes > maxSegmentBytes {
			return scanned{}, fmt.Errorf("%s is damaged: it has %d bytes, over the limit of %d", path, file.bytes, maxSegmentBytes)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return scanned{}, err
		}
		offset, err := s.addSegment(data)
		if err != nil && (i < len(files)-1 || !s.isTornTail(data[offset:], err, p)) {
			return scanned{}, fmt.Errorf("%s is damaged at offset %d, from message %d: %w", path, offset, s.next.seq, err)
		}
		s.tornBytes = len(data) - offset
	}
	if len(files) == 0 || s.next.index < p.syncedIndex {
		return scanned{}, s.missing(f)
	}
	s.lostSynced = s.next.index == p.syncedIndex
	if s.lostSynced && s.segments[len(s.segments)-1].bytes >= segmentBytes && !slices.Contains(s.leftovers, s.next.index) {
		return scanned{}, s.missing(f)
	}
	return s, nil
}

// addSegment takes a segment's sound entries. It returns where they end, and what is wrong with any bytes after them.
func (s *scanned) addSegment(data []byte) (offset int, err error) {
	added := segment{index: s.next.index, seq: s.next.seq}
	for offset < len(data) {
		var e Entry
		var size int
		e, size, err = parseFramed(data[offset:], s.next.index)
		if err == nil && e.First != s.next.seq {
			err = fmt.Errorf("the entry starts at message %d", e.First)
		}
		if err != nil {
			break
		}
		offset += size
		s.next = cursor{index: s.next.index + 1, seq: e.Last + 1}
	}
	added.bytes = int64(offset)
	s.segments = append(s.segments, added)
	return offset, err
}

// isTornTail reports whether the unsound end of the last segment may be cut off.
// It may if nothing shows that it was fsynced, or if the file just ends inside the last entry.
func (s *scanned) isTornTail(rest []byte, flaw error, p progress) bool {
	if s.next.index <= p.syncedIndex {
		return s.next.index == p.syncedIndex && errors.Is(flaw, errCut)
	}
	return !holdsLaterEntry(rest, s.next.index)
}

// missing returns the error for a log that lacks its next entry.
func (s *scanned) missing(f folder) error {
	last := len(s.segments) - 1
	if last >= 0 && s.segments[last].bytes < segmentBytes {
		return fmt.Errorf("%s is damaged: it ends before message %d", f.segmentPath(s.segments[last].index), s.next.seq)
	}
	return fmt.Errorf("%s is missing, with the messages from %d", f.segmentPath(s.next.index), s.next.seq)
}
