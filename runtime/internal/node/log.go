package node

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/peer"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

// replicatedLog routes records and snapshots between the engine, the disk and the backup.
// It is the log that packages peer and site are given.
type replicatedLog struct {
	*engine.Engine
	node      *Node
	diskQuiet bool // no snapshot was using the disk when the step began
}

// append takes the engine's last record, whether a primary has made it, or it has come from the peer or the other site.
func (l *replicatedLog) append(record block.Block, checkpoint bool) {
	n := l.node
	snapshots := &n.storage.Snapshots
	if n.leader != nil {
		l.forwardChunks() // rows that the record changes must reach a joining backup before it does
		n.leader.sender.Send(record)
	}
	n.storage.Append(record)
	if n.primary != nil { // clients are waiting, so it starts on its way at once
		n.leader.sender.Flush()
		n.storage.Journal.Advance(storage.Urgency{Write: true, Sync: n.replica.WantsSync(), Quiet: l.diskQuiet})
	}
	switch {
	case checkpoint && n.primary != nil:
		snapshots.Begin()
		n.leader.sender.SnapshotBegun()
	case checkpoint && !snapshots.UnderWay():
		snapshots.Begin()
	}
}

// forwardChunks passes what a snapshot's scan has emitted to the disk, and to a backup that is being sent it.
func (l *replicatedLog) forwardChunks() {
	chunks := l.node.storage.Snapshots.TakeChunks()
	if l.node.leader != nil {
		l.node.leader.sender.SendChunks(chunks)
	}
}

// advanceSnapshot scans a little more of the snapshot under way, and stores what it has.
func (l *replicatedLog) advanceSnapshot() {
	n := l.node
	snapshots := &n.storage.Snapshots
	if n.primary == nil && l.isCurrent() {
		snapshots.ReplaceDamage()
	}
	snapshots.Scan(l.transfer())
	l.forwardChunks()
	finished := snapshots.FinishScan(n.replica.Stable())
	switch {
	case finished && n.leader != nil:
		n.leader.sender.SnapshotEnded(snapshots.Digest())
	case finished:
		n.follower.SnapshotEnded(snapshots.Digest())
	}
	snapshots.Advance(l.transfer(), n.replica.Stable())
}

// isCurrent reports whether the node leads or follows, with a journal that no state transfer is about to replace.
func (l *replicatedLog) isCurrent() bool {
	n := l.node
	if n.site != nil && n.site.Installing() {
		return false
	}
	return n.leader != nil || n.follower.Accepted() && !n.follower.Installing()
}

func (l *replicatedLog) transfer() storage.Transfer {
	if l.node.leader == nil {
		return storage.Transfer{}
	}
	sender := l.node.leader.sender
	return storage.Transfer{Active: sender.Transferring(), Full: !sender.MayCopy()}
}

func (l *replicatedLog) Apply(record journal.Record, encoded block.Block) error {
	if err := l.Engine.Apply(record); err != nil {
		return storage.FatalIfIncompatible(err)
	}
	l.append(encoded, record.Checkpoint)
	return nil
}

func (l *replicatedLog) Follow(base journal.Position, transfer bool) peer.Install {
	n := l.node
	n.storage.Snapshots.ForgetDigest()
	if !transfer {
		return nil
	}
	return n.storage.BeginInstall(base, func() {
		n.config.recovery.Distrust = nil
		n.replica.Replaced()
	})
}

func (l *replicatedLog) WantSnapshot() {
	if snapshots := &l.node.storage.Snapshots; !snapshots.UnderWay() {
		snapshots.Want(true)
	}
}

func (l *replicatedLog) DropBackup() {
	if leader := l.node.leader; leader != nil {
		leader.sender.Drop()
	}
}

func (l *replicatedLog) Segments() peer.Segments { return &l.node.storage.Repairs }
func (l *replicatedLog) Sound() bool             { return l.node.storage.Sound() }

func (l *replicatedLog) Still() bool {
	return l.node.storage.Journal.Idle() && l.node.storage.Snapshots.Idle()
}

func (l *replicatedLog) Unfollow()                  { l.node.storage.Snapshots.Abandon() }
func (l *replicatedLog) ModelName() string          { return l.Model().Name }
func (l *replicatedLog) Progress() replica.Progress { return l.node.storage.Progress() }
func (l *replicatedLog) Digest() replica.Digest     { return l.node.storage.Snapshots.Digest() }
func (l *replicatedLog) Backlogged() bool           { return l.node.storage.Backlogged() }
func (l *replicatedLog) HasRoom() bool              { return l.node.leader.pipelineObstacle() == "" }
func (l *replicatedLog) CountMismatch()             { l.node.status.totals.Mismatches++ }
