package sim

import (
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

const recoveryLimit = 60 * time.Second

// replicas is a pair of nodes and its witness, which is what a fault strikes.
type replicas struct {
	*world
	network *network
	witness *witness
	pair    [2]*machine
	sync    bool
	guard   guard

	downstream *machine    // a node alone that the pair feeds; may be nil
	observers  []*observer // of the pair's channels
}

func (c *replicas) addMachine(name string, witness *witness, config node.Config) *machine {
	w := c.world
	m := &machine{world: w, name: name, witness: witness, config: config, diskLatency: oneOf(w, 50*time.Microsecond, time.Millisecond, 6*time.Millisecond)}
	m.config.Dir, m.config.Log = "data", slog.New(logHandler{m})
	m.config.Limits = env.Limits{
		SyncInterval: oneOf(w, 20*time.Millisecond, 100*time.Millisecond, time.Second),
		RecordBytes:  oneOf(w, 1, 300, 64<<10), WindowRecords: oneOf[uint64](w, 1, 4, 256),
		BacklogBytes: oneOf(w, 8<<10, 1<<20), TailBytes: oneOf(w, 1, 4<<10, 1<<20), ScanBytes: oneOf(w, 1, 64<<10),
		SnapshotBytes: oneOf[int64](w, 4<<10, 16<<10, 1<<20), SegmentBytes: oneOf[int64](w, 2<<10, 1<<20),
		OutboxMemoryBytes: oneOf[int64](w, 600, 1<<20), OutboxBytes: oneOf[int64](w, 4<<10, 1<<20), OutboxChunkBytes: oneOf(w, 64, 256),
		History: journal.Retention{Age: oneOf(w, -1, time.Second, time.Hour), Bytes: oneOf[int64](w, 12<<10, 1<<20)},
	}
	m.step = alarm{world: w, ring: m.runStep}
	m.host = c.network.addHost(name, m.wake)
	m.onFatal = func(err error) { w.failf("%s has ended for good: %v", name, err) }
	m.newDisk()
	return m
}

func (c *replicas) other(m *machine) *machine {
	if m == c.pair[0] {
		return c.pair[1]
	}
	return c.pair[0]
}

// primary returns the machine that leads in the witness's epoch, or nil.
func (c *replicas) primary() *machine {
	for _, m := range c.pair {
		if m.leads() && m.status().Epoch == c.witness.value.Epoch {
			return m
		}
	}
	return nil
}

// named reports whether m is running as the witness's epoch says.
func (c *replicas) named(m *machine) bool {
	return (m.leads() || m.node != nil && m.node.Role() == admin.Backup) && m.status().Epoch == c.witness.value.Epoch
}

func (c *replicas) paired() bool {
	return c.witness.value.HasBackup() && c.named(c.pair[0]) && c.named(c.pair[1]) && c.primary().status().Paired
}

// standing returns what a pair's primary has stored of its place, or the zero value if it has no primary.
func (c *replicas) standing() move.Standing {
	primary := c.primary()
	if primary == nil {
		return move.Standing{}
	}
	return primary.node.Standing()
}
