package node

import (
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// Role returns the node's role.
func (n *Node) Role() admin.Role {
	switch {
	case n.primary != nil:
		return admin.Primary
	case n.leader != nil:
		return admin.Standby
	case n.replica.InSync():
		return admin.Backup
	case n.follower.Accepted():
		return admin.Joining
	}
	return admin.Waiting
}

// LeadingEpoch returns the epoch in which the node leads, or 0 if it does not.
func (n *Node) LeadingEpoch() uint64 {
	if n.leader == nil {
		return 0
	}
	return n.replica.Epoch()
}

// Model returns the app's model, which any goroutine may read.
func (n *Node) Model() *model.Schema { return n.engine.Model() }

// Standing returns the pair's place among its app's shards, as this node has stored it.
func (n *Node) Standing() move.Standing { return n.engine.Shard.Standing() }

// Status returns the node's status.
func (n *Node) Status() admin.Status {
	s := n.Sample().Status
	s.Stages = n.stages.Percentiles()
	return s
}

// Sample returns the node's status and histograms. It only copies.
func (n *Node) Sample() admin.Sample {
	t := n.status.sum()
	now := n.env.Clock.Elapsed()
	standing := n.Standing()
	s := admin.Status{
		Role: n.Role(), Paired: n.replica.Paired() || n.replica.InSync() && n.storage.Sound(), Sync: n.replica.Register().Sync,
		Model: n.engine.Model().Name, Cluster: n.replica.Folder().Cluster, Epoch: n.replica.Epoch(),
		Shard: standing.Place.Index, Shards: standing.Place.Count, Resharding: standing.Next,

		Record: n.engine.Last().Seq, Stable: n.replica.Stable(), Synced: n.storage.Journal.Synced(),
		ReplicationLag: n.status.unreplicated.At(now), SyncLag: n.status.unsynced.At(now),

		Records: t.Records, RecordBytes: t.RecordBytes, Promotions: t.Promotions, Reloads: t.Reloads, Mismatches: t.Mismatches,
		Processed: t.Engine.Processed, Duplicates: t.Engine.Duplicates, DeadLetters: t.Engine.DeadLetters, Gaps: t.Engine.Gaps, TimersFired: t.Engine.Timers,

		Entities: n.engine.Entities(), Timers: n.engine.Timers.Len(), DeadLettersWaiting: n.engine.DeadLetters.Waiting(),
		Effects: n.engine.Effects.Len(), WaitingCallers: n.engine.Waiters.Len(),
		Migrations: n.engine.Migrations.Progress(), OlderThanData: n.engine.CarriesLater(),
		OutboxBytes: map[string]int64{}, OutboxMessages: map[string]uint64{}, Connections: n.sessions.Connections(),

		LongestStepMicros: n.status.longestStep().Microseconds(), Storage: n.storage.Health(t.Storage), SetAside: n.storage.Asides.Kept(),
	}
	n.storage.Snapshots.Describe(&s)
	for _, c := range n.engine.Channels.All() {
		if c.IsDormant() {
			continue
		}
		s.OutboxBytes[c.Name] = c.Outbox.Bytes()
		s.OutboxMessages[c.Name] = c.Unacked()
	}
	if n.site != nil {
		s.Site = n.site.Status()
	}
	n.addTroubles(&s)
	return admin.Sample{Status: s, Times: t.Times}
}

func (n *Node) addTroubles(s *admin.Status) {
	switch s.Role {
	case admin.Waiting:
		s.WaitsFor = n.replica.Follower.WaitsFor()
	case admin.Primary:
		s.FullOutbox = n.primary.gate.FullOutbox()
		s.HeldBy = n.primary.gate.Reasons()
	}
	if n.replica.Leading() {
		s.PeerTrouble = n.replica.Leader().PeerTrouble()
	}
	if err := n.replica.Calls.WitnessTrouble(); err != nil {
		s.WitnessTrouble = err.Error()
	}
}

// OwnMetrics returns the app's counts, and its gauges unless the state may be partial or stale.
func (n *Node) OwnMetrics() (counts meter.App, gauges map[exposition.Series]float64) {
	gauges = map[exposition.Series]float64{}
	if role := n.Role(); role == admin.Primary || role == admin.Backup || role == admin.Standby {
		n.engine.ReadGauges(n.env.Clock.Wall().UTC(), gauges)
	}
	counts.Add(n.status.sum().App)
	return counts, gauges
}
