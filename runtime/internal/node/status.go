package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Role returns the node's role.
func (n *Node) Role() admin.Role {
	switch {
	case n.serving:
		return admin.Primary
	case n.leading:
		return admin.Standby
	case n.replica.InSync():
		return admin.Backup
	case n.follower != nil && n.follower.accepted:
		return admin.Joining
	}
	return admin.Waiting
}

// Status returns the node's status.
func (n *Node) Status() admin.Status {
	s := n.Sample().Status
	s.Stages = n.stages.status()
	return s
}

// Sample returns the node's status and histograms. It only copies.
func (n *Node) Sample() admin.Sample {
	t, now := n.sum(), n.world.Clock.Elapsed()
	s := admin.Status{
		Role: n.Role(), Paired: n.replica.Paired() || n.replica.InSync(), Sync: n.replica.Register().Sync,
		Model: n.engine.Model(), Cluster: n.replica.Folder().Cluster, Epoch: n.replica.Epoch(),
		Record: n.engine.Last().Seq, Stable: n.replica.Stable(), Synced: n.disk.synced,
		ReplicationLag: n.unreplicated.at(now), SyncLag: n.unsynced.at(now),
		Records: t.records, RecordBytes: t.recordBytes, Promotions: t.promotions, Reloads: t.reloads,
		Processed: t.engine.Processed, Duplicates: t.engine.Duplicates, DeadLetters: t.engine.DeadLetters, Gaps: t.engine.Gaps,
		Mismatches: t.mismatches, TimersFired: t.engine.Timers,
		Entities: n.engine.Entities(), Timers: n.engine.Timers(), DeadLettersWaiting: n.engine.DeadLettersWaiting(),
		OutboxBytes: map[string]int64{}, OutboxMessages: map[string]uint64{}, Connections: n.connections(),
		SnapshotAgeSeconds: int64((n.now - n.snapshots.takenAt) / time.Second), SnapshotBytes: n.snapshots.size, JournalBytes: n.snapshots.recordBytes,
		Snapshotting: n.snapshots.current != nil || n.snapshots.wanted, HashRecord: n.snapshots.mine.seq, Hash: n.snapshots.mine.hash,
		LongestStepMicros: max(n.longestSteps[0], n.longestSteps[1]).Microseconds(), Site: n.siteStatus(),
	}
	standing := n.engine.Standing()
	s.Shard, s.Shards, s.Resharding = standing.Place.Index, standing.Place.Count, standing.Next
	switch s.Role {
	case admin.Waiting:
		s.WaitsFor = n.replica.WaitsFor()
	case admin.Primary:
		s.FullOutbox = n.intake.crowded
	}
	s.PeerTrouble = n.replica.PeerTrouble()
	s.SetAside = n.asides.dirs
	if err := n.replica.WitnessTrouble(); err != nil {
		s.WitnessTrouble = err.Error()
	}
	for _, c := range n.engine.Channels() {
		s.OutboxBytes[c.Name], s.OutboxMessages[c.Name] = c.Outbox.Bytes(), c.Unacked()
	}
	return admin.Sample{Status: s, Times: t.times}
}

func (n *Node) connections() (c admin.Connections) {
	for _, s := range n.sessions {
		switch {
		case s.phase == closed:
		case s.phase < inbound:
			c.Pending++
		case s.upstream != nil:
			c.Upstreams++
		case s.phase == inbound:
			c.Senders++
		case s.phase == outbound:
			c.Subscribers++
		default:
			c.Callers++
		}
	}
	return c
}

// timeStep keeps the longest step of this second and of the last.
func (n *Node) timeStep(took time.Duration) {
	if second := n.now.Truncate(time.Second); second != n.timedSecond {
		n.timedSecond, n.longestSteps = second, [2]time.Duration{0, n.longestSteps[0]}
	}
	n.longestSteps[0] = max(n.longestSteps[0], took)
}

const (
	firstWaitReport = time.Second
	waitReport      = 30 * time.Second
)

// reported is what the log has been told.
type reported struct {
	role           admin.Role
	epoch          uint64
	waitAt         time.Duration // when next to say what the node waits for
	wait           replica.Wait
	peerTrouble    string
	peerTroubleAt  time.Duration // when next to look for one that only an operator can mend
	witnessTrouble bool
}

// report tells the log, and the app, what has changed.
func (n *Node) report() {
	r, role := &n.reported, n.Role()
	n.engine.SetRole(role)
	if role != r.role || n.leading && r.epoch != n.replica.Epoch() {
		n.reportRole(role)
		r.role, r.epoch, r.waitAt = role, n.replica.Epoch(), n.now+firstWaitReport
	}
	if role == admin.Waiting && n.stop == nil {
		n.reportWait()
	} else if n.leading && n.now >= r.peerTroubleAt {
		n.reportPeerTrouble()
	}
	if err := n.replica.WitnessTrouble(); r.witnessTrouble != (err != nil) {
		if r.witnessTrouble = err != nil; r.witnessTrouble {
			n.log.Warn("the witness does not answer, or not with this pair's register; no role can change until it does", "error", err)
		} else {
			n.log.Info("the witness answers again")
		}
	}
}

// reportWait says what the node waits for: soon after that changes, and now and then.
func (n *Node) reportWait() {
	r := &n.reported
	if wait := n.replica.Wait(); wait != r.wait {
		r.wait = wait
		r.waitAt = min(r.waitAt, n.now+firstWaitReport)
	}
	if n.now >= r.waitAt {
		r.waitAt = n.now + waitReport
		n.log.Warn("waiting for "+n.replica.WaitsFor(), "peer", n.config.Peer, "peer_trouble", r.peerTrouble)
	}
}

func (n *Node) reportPeerTrouble() {
	n.reported.peerTroubleAt = n.now + firstWaitReport
	if trouble := n.replica.PeerTrouble(); trouble != "" {
		n.reported.peerTroubleAt = n.now + waitReport
		n.log.Error(trouble, "peer", n.config.Peer)
	}
}

func (n *Node) reportRole(role admin.Role) {
	epoch, last := n.replica.Epoch(), n.engine.Last()
	switch {
	case role == admin.Primary && n.replica.Register().HasBackup():
		n.log.Info("primary, with a backup in sync", "epoch", epoch, "record", last.Seq)
	case role == admin.Primary:
		n.log.Info("primary, alone", "epoch", epoch, "record", last.Seq)
		if n.replica.Forced() && n.reported.role != admin.Primary {
			n.log.Warn("leading by force: whatever the peer acked after this record is lost", "record", n.intake.ledFrom)
		}
	case role == admin.Standby && n.replica.Outranked() && !n.replica.Register().Site.Standby:
		n.log.Warn("the other site has been promoted, so this one takes no more messages", "epoch", epoch, "record", last.Seq)
	case role == admin.Standby:
		n.log.Info("leading the standby site", "epoch", epoch, "record", last.Seq, "backup_in_sync", n.replica.Register().HasBackup())
	case role == admin.Backup:
		n.log.Info("backup, in sync", "epoch", epoch, "record", last.Seq)
	case n.reported.role == admin.Primary && n.stop == nil:
		n.log.Warn("no longer the primary", "epoch", epoch, "record", last.Seq)
	}
}

// LeadingEpoch returns the epoch in which the node leads, or 0 if it does not.
func (n *Node) LeadingEpoch() uint64 {
	if !n.leading {
		return 0
	}
	return n.replica.Epoch()
}
