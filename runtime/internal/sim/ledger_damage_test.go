package sim

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
)

// RunDamage runs one seed of a pair whose files rot while it runs, and whose backup is rebuilt over a
// slow link. Nothing reads the damage but the nodes' own scrubs, and no operator helps.
func RunDamage(seed uint64, trace io.Writer) (result Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	c := newCluster(seed, trace)
	c.keepSegments()
	for _, m := range c.machines() {
		m.config.Limits.PieceBytes = oneOf[int64](c.world, 100, 8<<10)
		m.config.Limits.ScrubRest = oneOf(c.world, 100*time.Millisecond, time.Second)
		m.config.Limits.BacklogBytes = oneOf(c.world, 8<<10, 64<<10) // or a slow link's queue would be minutes long
		m.start()
	}
	interval := oneOf(c.world, 30*time.Millisecond, 100*time.Millisecond)
	c.startTraffic(interval)
	c.runFor(2 * time.Second)
	for ; result.Faults < 4 && c.failure == nil; result.Faults++ {
		c.runEpisode(interval)
	}
	c.settle()
	c.await("a healthy pair", c.isHealthy)
	for _, m := range c.machines() {
		m.kill()
	}
	c.settle()
	c.checkSegments()
	c.checkLogs()
	result.Orders = len(c.checker.entries.messages) + len(c.checker.deadLetters.messages)
	result.Epochs = c.witness.value.Epoch
	result.Fingerprint = c.fingerprint
	return result, c.failure
}

// runEpisode harms a healthy pair, with or without traffic, and demands that it heals.
func (c *cluster) runEpisode(interval time.Duration) {
	c.interval = 0
	c.awaitSlowly("a quiet pair", func() bool { return c.checker.complete() && c.isHealthy() })
	c.runFor(time.Second) // for the last writes, and the end of the traffic's timer
	c.await("a healthy pair", c.isHealthy)
	if c.failure != nil {
		return
	}
	if c.chance(0.6) {
		c.startTraffic(interval)
		c.runFor(c.about(100 * time.Millisecond))
	}
	m := oneOf(c.world, c.pair[0], c.pair[1])
	switch c.random.IntN(5) {
	case 0:
		c.flipSegments()
	case 1:
		// What a node alone adds to a file that has been deleted has no copy anywhere.
		growing := func(name string) bool {
			return c.interval > 0 && filepath.Base(name) == ledger.SegmentOf(*c.retained).String()
		}
		m.ruinOneOf(slices.DeleteFunc(m.segmentFiles(), growing))
		c.disturb()
	case 2:
		m.ruinOneOf(m.journalFiles())
		c.disturb()
	default:
		if c.paired() && c.witness.inFlight == 0 {
			c.transferSlowly()
		}
	}
	if c.interval == 0 { // or the damage may simply be dropped with its segment
		c.await("the repair of a quiet pair", c.isHealthy)
	}
}

// flipSegments flips a bit on one node, or one on each in different places, and may then kill either.
func (c *cluster) flipSegments() {
	const apart = 300 // so that the two are never in neighbouring blocks
	victims := oneOf(c.world, c.pair[:1], c.pair[1:], c.pair[:])
	for i, m := range victims {
		names := m.segmentFiles()
		if len(names) == 0 {
			return
		}
		name := oneOf(c.world, names...)
		size := m.disk.Files()[name]
		offset := i*apart + c.random.IntN(ledger.LineBytes)
		if offset < size {
			m.tracef("%s: a bit flips in %s at %d", m.name, name, offset)
			m.disk.FlipBit(name, offset)
		}
	}
	c.disturb()
	if c.interval == 0 && c.chance(0.5) {
		oneOf(c.world, c.pair[0], c.pair[1]).kill()
	}
}

// ruinOneOf flips a bit in a file, cuts it short or deletes it, while the node runs.
func (m *machine) ruinOneOf(names []string) {
	if len(names) == 0 {
		return
	}
	name := oneOf(m.world, names...)
	size := m.disk.Files()[name]
	switch harm := m.random.IntN(3); {
	case harm == 0:
		m.tracef("%s: %s is deleted: %v", m.name, name, m.disk.Remove(name))
	case harm == 1 && strings.HasSuffix(name, ".seg"):
		file, _ := m.disk.Open(name) // it has just been listed
		m.tracef("%s: %s is cut short: %v", m.name, name, file.Truncate(int64(m.random.IntN(size))))
	default:
		m.tracef("%s: a bit flips in %s", m.name, name)
		m.disk.FlipBit(name, m.random.IntN(size))
	}
}

// disturb gets in the way of a repair, without ending any process.
func (c *cluster) disturb() {
	for range c.random.IntN(4) {
		c.runFor(c.about(100 * time.Millisecond))
		m := oneOf(c.world, c.pair[0], c.pair[1])
		switch c.random.IntN(4) {
		case 0:
			c.breakLink(oneOf(c.world, 0, c.duration()))
		case 1:
			m.ask(func() { m.node.Switchover(func(error) {}) })
		case 2:
			m.diskStallUntil = c.now + c.about(100*time.Millisecond)
		default:
			m.ask(func() { m.node.RepairSegment(retained.ID(ledger.SegmentOf(max(*c.retained, 1)))) }) // as a reader might
		}
	}
}

func (m *machine) journalFiles() []string {
	return m.files(func(name string) bool { return strings.Contains(name, ".gen") && !strings.HasSuffix(name, ".part") })
}

// isHealthy reports whether the pair is in sync, and each disk is whole. It takes no node's word for the latter.
func (c *cluster) isHealthy() bool {
	if !c.paired() {
		return false
	}
	want := c.expectedLines()
	return !slices.ContainsFunc(c.pair[:], func(m *machine) bool { return !m.hasSegments(want) || !m.journalOpens() })
}

func (m *machine) hasSegments(lines []byte) bool {
	contents := map[string][]byte{}
	for _, name := range m.segmentFiles() {
		contents[filepath.Base(name)] = m.disk.Content(name)
	}
	count := uint64(len(lines) / ledger.LineBytes)
	for kept := 0; count > 0 && kept < ledger.KeptSegments; kept++ {
		s := ledger.SegmentOf(count)
		if !bytes.Equal(contents[s.String()], lines[(s.First-1)*ledger.LineBytes:count*ledger.LineBytes]) {
			return false
		}
		count = s.First - 1
	}
	return true
}

func (m *machine) journalOpens() bool {
	_, found, err := journal.Open(journal.Options{FS: m.disk.Clone(), Dir: datadir.Journal(m.config.Dir)}, journal.Replay{
		Chunk: func([]byte) error { return nil }, Record: func(journal.Record) error { return nil },
	})
	return err == nil && found.Cut == nil
}
