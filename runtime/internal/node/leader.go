package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/backpressure"
	"github.com/tandem-platform/tandem/runtime/internal/peer"
)

var (
	errNotPrimary = errors.New("this node is not the primary")
	errNoBackup   = errors.New("there is no backup in sync to hand over to")
)

// leader is the role of a node that leads its pair, at either kind of site.
type leader struct {
	node   *Node
	sender *peer.Sender

	ledFrom    uint64        // the last record before it began to lead, or to serve
	diskRoomAt time.Duration // when the disk last had room
	handover   *handover     // nil unless it is giving up the role
}

// handover is a leader's giving up of its role. It takes no work meanwhile.
type handover struct {
	deadline time.Duration
	done     func(error)
}

func newLeader(n *Node) *leader {
	l := &leader{node: n, sender: peer.NewSender(n.env, n.replica, n.log, n.config.Peer != "")}
	l.restartWindow()
	return l
}

func (l *leader) restartWindow() {
	l.ledFrom = l.node.engine.Last().Seq
	l.diskRoomAt = l.node.env.Now()
}

// close ends the role. why is the outcome of any handover that has not finished.
func (l *leader) close(why error) {
	l.sender.HangUp()
	l.endHandover(why)
}

// relay is a leader's work while it does not serve: it takes the other site's records, if there are any.
func (l *leader) relay() {
	n := l.node
	l.sender.Trim()
	if l.sender.WantsSnapshot() {
		// It cannot make a checkpoint, and a snapshot that is stored must start at one.
		n.storage.Snapshots.BeginUnstored()
		l.sender.SnapshotBegun()
	}
	l.watchDisk()
	if n.site != nil {
		n.site.Relay()
	}
}

func (l *leader) switchOver(done func(error)) {
	r := l.node.replica
	switch trouble := r.Calls.WitnessTrouble(); {
	case l.handover != nil:
		done(errors.New("a switchover is already under way"))
	case !r.Paired():
		done(errNoBackup)
	case trouble != nil:
		done(fmt.Errorf("cannot use the witness: %w", trouble))
	default:
		l.beginHandover(done)
	}
}

func (l *leader) beginHandover(done func(error)) {
	e := l.node.env
	l.handover = &handover{deadline: e.Now() + e.Limits.Timeout, done: done}
}

// advanceHandover hangs up on the backup once all is stable, so that it takes over.
// It begins a handover by itself if the disk has stalled.
func (l *leader) advanceHandover() {
	n := l.node
	if l.handover == nil && n.env.Since(l.diskRoomAt) > 2*n.env.Limits.Timeout && n.replica.Paired() {
		l.diskRoomAt = n.env.Now() - 1
		l.switchOver(func(err error) { n.env.Log.Error("the disk has stalled, so the backup should lead", "obstacle", err) })
	}
	if l.handover == nil {
		return
	}
	drained := n.replica.Stable() == n.engine.Last().Seq && (n.primary == nil || n.primary.service.Drained())
	switch {
	case n.env.Stopping && drained && !n.replica.Paired():
		l.endHandover(errNoBackup)
	case n.replica.Leader().MayHandOver() && drained:
		n.env.Log.Info("handing over to the backup", "record", n.engine.Last().Seq)
		l.sender.HandOver()
		l.endHandover(nil)
	case n.env.Now() > l.handover.deadline:
		l.endHandover(errors.New("the backup or the witness did not answer in time"))
	}
}

func (l *leader) endHandover(outcome error) {
	if h := l.handover; h != nil {
		l.handover = nil
		l.node.env.WakeNow()
		h.done(outcome)
	}
}

// pipelineObstacle returns what keeps another record from being made or relayed, or "".
func (l *leader) pipelineObstacle() string {
	n := l.node
	pipeline := backpressure.Pipeline{Unstable: l.unstableRecords(), DiskBacklogged: n.storage.Backlogged(), PeerBacklogged: l.sender.Backlogged()}
	return pipeline.Obstacle(&n.env.Limits)
}

func (l *leader) unstableRecords() uint64 {
	return l.node.engine.Last().Seq - max(l.node.replica.Stable(), l.ledFrom)
}

// watchDisk notes when the disk last had room, so that a leader whose disk has stalled can hand over.
func (l *leader) watchDisk() {
	if !l.node.storage.Backlogged() {
		l.diskRoomAt = l.node.env.Now()
	}
}
