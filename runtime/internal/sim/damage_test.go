package sim

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/admin"
)

var damageSeeds = flag.Uint64("damage-seeds", 20, "how many seeds TestUnreadDamage runs")

func TestUnreadDamage(t *testing.T) { runSeeds(t, RunDamage, *damageSeeds) }

// The snapshot takes seconds, and no link lasts for more than half of one.
func TestAStateTransferGoesOnFromWhereItWasCut(t *testing.T) {
	roomy := func(c *cluster) {
		c.accounts = 600
		c.network.capacity = 2 << 10
		for _, m := range c.pair {
			m.config.Limits.BacklogBytes = 1 << 20
			m.config.Limits.TailBytes = 1
			m.config.Limits.ScanBytes = 500 // it goes on from the last whole chunk
		}
	}
	play(t, roomy, func(s scene) bool {
		for range 600 {
			s.order(s.senders[0], ledger.ActionNote)
		}
		s.quiesce()
		s.startTraffic(time.Second)
		s.limitLink(25 << 10)
		s.backup.kill()
		s.backup.newDisk()
		s.await("the start of the transfer", func() bool { return s.backup.status().Role == admin.Joining })
		life := s.backup.life
		cuts := 0
		for ; cuts < 100 && !s.runUntil(500*time.Millisecond, func() bool { return s.witness.value.HasBackup() }); cuts++ {
			s.breakLink(0)
		}
		s.expect(cuts >= 2 && cuts < 100, fmt.Sprint("to pair after a few cuts, not ", cuts))
		s.expect(s.backup.life == life, "the backup never to start again")
		s.limitLink(0)
		return true
	})
}

// keepSegmentsAndNoTail has a wiped backup need a state transfer.
func keepSegmentsAndNoTail(c *cluster) {
	c.keepSegments()
	for _, m := range c.pair {
		m.config.Limits.TailBytes = 1
		m.config.Limits.BacklogBytes = 8 << 10
	}
}

func TestATransferEndsThoughTheRecordsAloneWouldFillTheLink(t *testing.T) {
	play(t, keepSegmentsAndNoTail, func(s scene) bool {
		s.limitLink(10 << 10)
		s.interval = 10 * time.Millisecond
		s.backup.kill()
		s.backup.newDisk()
		s.await("the backup to have all", func() bool {
			status := s.backup.status()
			return status.Record > 0 && status.SnapshotBytes > 0 && status.Storage.UncopiedBytes == 0
		})
		s.limitLink(0)
		return true
	})
}

// flipSegment flips a bit in the first line of a node's last segment.
func (c *cluster) flipSegment(m *machine) retained.ID {
	id := retained.ID(ledger.SegmentOf(*c.retained))
	path, _ := m.node.Retained().Path(id)
	m.disk.FlipBit(path, 3)
	return id
}

func TestABackupWithDamageIsNotInSyncUntilItIsRepaired(t *testing.T) {
	play(t, (*cluster).keepSegments, func(s scene) bool {
		s.quiesce()
		s.runFor(6 * time.Second)                        // past the snapshot that sweeps dropped segments, whose record a stalled primary could not fsync
		s.primary.diskStallUntil = s.now + 5*time.Second // so that it cannot answer yet
		s.flipSegment(s.backup)
		s.backup.ask(s.backup.node.RequestScrub)
		s.runFor(4 * time.Second)
		s.expect(!s.witness.value.HasBackup() && s.backup.status().Role == admin.Joining, "the register to name no backup")
		s.expect(s.backup.status().Storage.Damaged == 1 && !s.primary.status().Paired, "the statuses to say so")
		s.await("the repair", s.isHealthy)
		s.expect(s.backup.status().Storage.Repaired == 1, "one repair")
		return true
	})
}

func TestAPairWithNoSoundCopyStaysAPair(t *testing.T) {
	play(t, keepSegmentsAndNoTail, func(s scene) bool {
		s.quiesce()
		id := s.flipSegment(s.primary)
		s.backup.kill()
		s.backup.newDisk()
		s.await("both to know", func() bool { return s.primary.status().Storage.Lost == 1 && s.backup.status().Storage.Lost == 1 })
		s.await("pairing", s.paired)
		hold(s.primary, s.backup)
		s.primary.start()
		s.backup.start()
		s.await("pairing after a restart", s.paired)

		// An operator puts the file back on one node.
		path, _ := s.primary.node.Retained().Path(id)
		file, _ := s.primary.disk.Open(path)
		_, err := file.WriteAt(s.expectedLines()[(id.First-1)*ledger.LineBytes:], 0)
		s.expect(err == nil, "to write the file")
		s.await("the repair", s.isHealthy)
		return true
	})
}
