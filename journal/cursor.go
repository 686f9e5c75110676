package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

var errMissing = errors.New("is neither here nor in a following file")

// Cursor reads a view's records in order, and checks that each follows the last.
type Cursor struct {
	view  *View
	after uint64 // earlier records are passed over
	last  Position

	segment uint64
	offset  int64 // in it, of the next block
	scanner *block.Scanner
	looks   int // the view's, when the scanner was made
	block   block.Block
}

// Records returns a cursor of the records that follow a sequence.
func (v *View) Records(after uint64) *Cursor {
	return &Cursor{view: v, after: after, segment: cmp.Or(v.segmentOf(after+1), after+1)}
}

// Next returns the next record, stable or not, which is valid until the next
// call. After the view's last it returns io.EOF, until the view is refreshed.
func (c *Cursor) Next() (Record, error) {
	for max(c.after, c.last.Seq) < c.view.Last {
		record, err := c.read()
		if _, damaged := errors.AsType[*Damage](err); damaged && c.isGone() {
			return Record{}, fmt.Errorf("record %d: %w", max(c.after, c.last.Seq)+1, ErrGone)
		}
		if err != nil || record.Seq > c.after {
			return record, err
		}
	}
	return Record{}, io.EOF
}

// isGone reports whether the node may itself have removed the next record: as
// old history, or as a tail that was never synced.
func (c *Cursor) isGone() bool {
	v, had := c.view, max(c.after, c.last.Seq)
	if v.segmentOf(c.last.Seq) > c.segment {
		return true // it has since had that tail again from its peer, and put it in a new segment
	}
	return len(v.Snapshots) == 0 || had < v.Snapshots[0].Seq || had >= max(v.marks.synced, v.Snapshots[len(v.Snapshots)-1].Seq)
}

// Block returns the last record as it is stored.
func (c *Cursor) Block() block.Block { return c.block }

// Blame returns the error for a fault in the last record.
func (c *Cursor) Blame(cause error) *Damage {
	return &Damage{File: c.fileName(), Offset: c.offset - int64(len(c.block)), Cause: cause}
}

func (c *Cursor) fileName() string {
	return c.view.root.generation(c.view.generation).name(c.segment, segmentSuffix)
}

// read returns a *Damage wherever the records end, and can be tried there again.
func (c *Cursor) read() (Record, error) {
	for {
		b, err := c.nextBlock()
		var record Record
		if err == nil {
			record, err = c.check(b)
		}
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, ErrVersion) {
			c.scanner = nil
			return Record{}, fmt.Errorf("%s at offset %d: %w", c.fileName(), c.offset, err)
		} else if err != nil {
			c.scanner = nil
			return Record{}, &Damage{File: c.fileName(), Offset: c.offset, Cause: err}
		}
		c.last, c.block, c.offset = record.Position, b, c.offset+int64(len(b))
		if b.Kind() == KindRecord {
			return record, nil
		}
	}
}

// nextBlock goes on to the next segment as soon as it has the next record.
func (c *Cursor) nextBlock() (block.Block, error) {
	next := c.last.Seq + 1
	if c.scanner == nil || c.looks != c.view.looks {
		if c.offset > 0 && c.view.segmentOf(next) == next {
			c.segment, c.offset = next, 0
		}
		i, found := slices.BinarySearchFunc(c.view.Segments, c.segment, func(f File, seq uint64) int { return cmp.Compare(f.Seq, seq) })
		if !found {
			return nil, fmt.Errorf("record %d %w", max(next, c.segment), errMissing)
		}
		c.scanner, c.looks = block.NewScanner(vfs.Stream(c.view.Segments[i].content, c.offset), MaxBlockBytes), c.view.looks
	}
	b, err := c.scanner.Next()
	switch {
	case !errors.Is(err, io.EOF):
		return b, err
	case next > c.segment && c.view.segmentOf(next) == next:
		c.scanner = nil
		return c.nextBlock()
	}
	return nil, fmt.Errorf("record %d %w", max(next, c.segment), errMissing)
}

// check takes a segment's header, or a sync point, for a record at the position that it follows.
func (c *Cursor) check(b block.Block) (Record, error) {
	if c.offset > 0 {
		return checkBlock(b, false, c.last)
	}
	after, err := parseHeader(b, segmentVersion)
	if err == nil && (after.Seq+1 != c.segment || c.last != Position{} && after != c.last) {
		err = fmt.Errorf("the file follows record %v, which is not the one before it", after)
	}
	return Record{Position: after}, err
}
