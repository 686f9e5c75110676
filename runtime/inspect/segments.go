package inspect

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

const segmentReadBytes = 1 << 20

var errSegmentDiffers = errors.New("does not match its checksum")

// segmentCheck compares the retained segments' files with the sizes and checksums in the state.
type segmentCheck struct {
	*session
	store  *retained.Store
	buffer []byte
	faults map[retained.ID]error
}

// checkSegments takes the state at the journal's end, and may refresh the folder. stored is the segments of the latest snapshot.
func (s *session) checkSegments(state *replay.State, stored retained.Table, retainIn []string) error {
	if len(state.Segments) == 0 {
		return nil
	}
	options := retained.Options{Reader: journal.ReadOnly{}, Home: datadir.Retained(s.Dir)}
	for _, dir := range retainIn {
		options.Spread = append(options.Spread, filepath.Join(dir, s.Node.ID))
	}
	c := segmentCheck{session: s, store: retained.New(options), buffer: make([]byte, segmentReadBytes), faults: map[retained.ID]error{}}
	count := len(state.Segments)
	var bytes int64
	var written uint64 // the files are written in the records' order, and have got at least this far
	for _, id := range slices.SortedFunc(maps.Keys(state.Segments), retained.ID.Compare) {
		bytes += state.Segments[id].Size
		err := c.compare(id, state.Segments[id])
		if err == nil {
			written = max(written, state.ExtendedAt[id])
		} else {
			c.faults[id] = err
		}
	}
	if err := s.Interrupted(); err != nil {
		return err
	}
	c.excuseUnwritten(state, stored, written)
	c.excuseDropped()
	if len(c.faults) > 0 {
		return c.report(count)
	}
	fmt.Fprintf(s.out, "%d retained segments, with %d bytes\n", count, bytes)
	return nil
}

// compare returns an error unless a segment's file starts with some content.
func (c *segmentCheck) compare(id retained.ID, want retained.Content) error {
	var got retained.Content
	for got.Size < want.Size && c.Interrupted() == nil {
		piece := c.buffer[:min(want.Size-got.Size, segmentReadBytes)]
		if err := c.store.ReadUncached(id, piece, got.Size); err != nil {
			return err
		}
		got = got.With(piece)
	}
	if got != want {
		path, _ := c.store.Path(id)
		return fmt.Errorf("%s %w", path, errSegmentDiffers)
	}
	return nil
}

// excuseUnwritten passes the files that lack only the last records' bytes, as after kill -9.
func (c *segmentCheck) excuseUnwritten(state *replay.State, stored retained.Table, written uint64) {
	excused := 0
	for id, fault := range c.faults {
		record, extended := state.ExtendedAt[id]
		if extended && record >= written && !errors.Is(fault, errSegmentDiffers) && c.compare(id, stored[id]) == nil {
			delete(c.faults, id)
			excused++
		}
	}
	if excused > 0 {
		c.notef("%d retained segments lack bytes that are still in the journal. Either the node is writing them, or it will when it starts", excused)
	}
}

// excuseDropped passes the segments that a running node has dropped since the check began.
func (c *segmentCheck) excuseDropped() {
	if len(c.faults) == 0 || c.Refresh() != nil {
		return
	}
	latest, err := c.Read(c.Last)
	if err != nil {
		return // the faults stand
	}
	maps.DeleteFunc(c.faults, func(id retained.ID, _ error) bool { return latest.State.Segments[id].Size == 0 })
}

func (c *segmentCheck) report(count int) error {
	hint := ""
	ids := slices.SortedFunc(maps.Keys(c.faults), retained.ID.Compare)
	for _, id := range ids {
		fmt.Fprintln(c.out, c.faults[id])
		if errors.Is(c.faults[id], fs.ErrNotExist) {
			hint = "; if the node has --retain-in, give the same here"
		}
	}
	return fmt.Errorf("%d of %d retained segments are damaged, or yet to be copied. The first: %w%s", len(ids), count, c.faults[ids[0]], hint)
}
