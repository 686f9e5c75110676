package ledger

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/app"
)

// A segment has a line for each of so many entries, and the latest few are kept.
const (
	LineBytes    = 24
	SegmentLines = 40
	KeptSegments = 4
)

// SegmentOf returns the one that has an entry's line.
func SegmentOf(count uint64) app.Segment {
	return app.Segment{Stream: 1, First: (count-1)/SegmentLines*SegmentLines + 1}
}

// Line returns an entry's.
func (e *Entry) Line() []byte {
	return fmt.Appendf(nil, "%10d %1d %10d\n", e.Count, e.Sender, e.Number)
}

func retain(tx *app.Tx, e *Entry) {
	s := SegmentOf(e.Count)
	if tx.Extend(s, e.Line()); e.Count == s.First && s.First > KeptSegments*SegmentLines {
		tx.Drop(SegmentOf(s.First - KeptSegments*SegmentLines))
	}
}
