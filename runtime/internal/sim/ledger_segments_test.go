package sim

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// reading is what a node had in a retained segment.
type reading struct {
	by    string
	first uint64
	lines []byte
}

// keepSegments has the pair keep its entries in segments.
func (c *cluster) keepSegments() {
	c.retained = new(uint64)
	for _, m := range c.pair {
		m.config.Limits.PieceBytes = oneOf[int64](c.world, 100, 1<<20)
		m.config.RetainIn = oneOf(c.world, nil, []string{"one", "two"})
	}
}

// startRetaining is keepSegments, with a reader of the segments such as an extension would have.
func (c *cluster) startRetaining() {
	c.keepSegments()
	var look func()
	look = func() {
		for _, m := range c.pair {
			m.ask(func() { c.submitReading(m) })
		}
		c.after(c.about(50*time.Millisecond), look)
	}
	look()
}

func (c *cluster) submitReading(m *machine) {
	var count uint64
	m.node.Submit(session.Job{
		Epoch: m.node.LeadingEpoch(), ReadOnly: c.chance(0.5), Synced: c.chance(0.2),
		Work: func(tx *txn.Tx) error {
			count = ledger.State((*app.Tx)(tx)).Count()
			return nil
		},
		Done: func(err error) {
			if err == nil && m.death == nil {
				m.offNode(func() { c.readSegments(m, count, 2) }) // as the job's owner would
			}
		},
	})
}

// readSegments reads up to so many, back from an entry.
func (c *cluster) readSegments(m *machine, count uint64, segments int) {
	for ; count > 0 && segments > 0; segments-- {
		s := ledger.SegmentOf(count)
		if slices.Contains(m.node.DamagedSegments(), retained.ID(s)) {
			return // it started without that one, and is fetching it
		}
		lines := make([]byte, (count-s.First+1)*ledger.LineBytes)
		err := m.node.Retained().ReadAt(retained.ID(s), lines, 0)
		if errors.Is(err, fs.ErrNotExist) && *c.retained >= s.First+ledger.KeptSegments*ledger.SegmentLines {
			return // a later transaction has dropped it
		} else if err != nil {
			c.failf("%s cannot read up to entry %d: %v", m.name, count, err)
		}
		c.readings, count = append(c.readings, reading{m.name, s.First, lines}), s.First-1
	}
}

// checkSegments compares with the entries all that has been read, and all that the nodes have once they have settled.
func (c *cluster) checkSegments() {
	if c.retained == nil || c.failure != nil {
		return
	}
	c.runFor(time.Second) // nothing waits for a backup's writes
	for _, m := range c.pair {
		if damage := m.status().Storage.Damage; len(damage) > 0 {
			c.failf("%s has not repaired %q", m.name, damage)
		}
		c.readSegments(m, uint64(len(c.checker.entries.messages)), ledger.KeptSegments)
	}
	want := c.expectedLines()
	for _, r := range c.readings {
		if !bytes.HasPrefix(want[min(int(r.first-1)*ledger.LineBytes, len(want)):], r.lines) {
			c.failf("%s had this in the segment from entry %d:\n%q", r.by, r.first, r.lines)
		}
	}
	c.readings = nil
}

// expectedLines returns what all the segments so far should hold.
func (c *cluster) expectedLines() (lines []byte) {
	for _, m := range c.checker.entries.messages {
		var entry ledger.Entry
		_ = entry.Decode(m.Payload) // the checker has
		lines = append(lines, entry.Line()...)
	}
	return lines
}
