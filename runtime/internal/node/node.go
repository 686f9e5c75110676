// Package node is one node of an app: it joins the engine, the replica and the
// journal to each other, and to clients, the peer, the disk and the witness.
//
// A Node has no goroutine and never blocks. Its host calls Step whenever
// anything may have happened. All else that it touches is in its World, so the
// simulator runs exactly this code.
package node

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

const (
	// batchTime bounds the handlers or records run in one step.
	batchTime = 2 * time.Millisecond

	// A longer gap between steps counts as only this much. A node that was
	// paused has not been listening, and must not blame its peer for silence.
	maxStepGap = 100 * time.Millisecond
)

// Node is one incarnation of a node.
type Node struct {
	config Config
	limits Limits
	world  World
	log    *slog.Logger
	self   register.Member

	engine  *engine.Engine
	replica *replica.Replica
	disk    disk
	witness *lane

	retention retention
	locals    locals
	snapshots snapshots
	sessions  []*session
	upstreams []*upstream
	intake    intake
	feed      *feed     // the link to the backup
	tail      tail      // while leading
	follower  *follower // the link to the primary
	probe     probe
	asides    asides
	dialAt    time.Duration
	leading   bool   // its pair
	serving   bool   // it leads, and its site is the primary
	released  uint64 // the stable mark at the last release
	site      site
	handover  *handover
	cutHold   *cutHold // nil unless a backup is taking its cut
	stop      *stop
	reported  reported
	stages    stages

	totals                 Totals
	bequeath               func(Totals) // nil unless the host keeps totals
	unreplicated, unsynced lag

	longestSteps [2]time.Duration
	timedSecond  time.Duration

	now       time.Duration
	steppedAt time.Duration // by the world's clock
	wait      time.Duration // until the next step
	err       error
}

// Step does all that can be done now, in a few milliseconds at most, and
// returns how long the host may wait if nothing happens.
func (n *Node) Step() time.Duration {
	elapsed := n.world.Clock.Elapsed()
	n.now += min(elapsed-n.steppedAt, maxStepGap)
	n.steppedAt, n.wait = elapsed, min(n.limits.Timeout/20, maxStepGap/4)
	if n.Err() != nil {
		return n.wait
	}
	n.replica.SetTime(n.now)

	n.disk.calm = n.snapshots.idle()
	n.readFeed()
	before := n.engine
	if n.readPrimary(); n.engine != before {
		n.totals.absorb(before) // the primary's snapshot is replacing it
	}
	if n.Err() != nil {
		return n.wait // the state may be half changed, so say nothing more
	}
	n.greet()
	n.decide()
	switch {
	case n.serving && n.site.order == nil && !n.cutHold.active():
		n.release()
		n.process()
		n.subscribe()
	case n.serving:
		n.release()
		n.excuseUpstreams()
		n.intake.blockedAt = n.now
	case n.leading:
		n.relay()
	default:
		n.offer()
	}
	n.advanceSnapshot()
	n.advanceHandover()
	n.advanceStop()
	n.decide()
	if n.hasSites() {
		n.advanceSite()
	}

	n.writePeer()
	n.advanceProbe()
	n.disk.advance(n.now, n.leading, n.replica.WantsSync() || n.locals.unsynced.Len() > 0 || n.leading && n.engine.WantsSync())
	n.advanceRetention()
	n.releaseJobs()
	n.advanceCut()
	n.wakeBy(n.disk.dueAt)
	if n.serving && n.released < n.replica.Stable() || n.disk.written > n.replica.Written() {
		n.wait = 0 // a write has just finished on this goroutine
	}
	n.runCalls()
	n.watchAsides()
	n.report()
	n.trackLags()
	n.timeStep(n.world.Clock.Elapsed() - elapsed)
	return n.wait
}

// decide lets the replica draw its conclusions, and acts on them.
func (n *Node) decide() {
	n.replica.Advance(n.engine.Last(), n.disk.written, n.disk.synced)
	if n.leading != n.replica.Leading() {
		n.leading = !n.leading
		n.changeRole()
	}
	if n.serving != n.replica.Serving() {
		n.serving = !n.serving
		n.changeService()
	}
	if !n.replica.Linked() {
		n.unlinkPeer()
	}
}

func (n *Node) changeRole() {
	n.wait, n.snapshots.wanted = 0, false
	n.abandonSnapshot()
	n.closeFeed()
	n.closeFollower()
	if n.leading {
		n.tail.reset(n.engine.Last())
		n.intake = intake{ledFrom: n.engine.Last().Seq, blockedAt: n.now}
		n.site.pulse, n.site.pulsedAt = sitePulse{}, n.now
		n.hangUpCalls(0)
	}
}

func (n *Node) changeService() {
	if n.wait = 0; n.serving {
		n.totals.promotions++
		n.locals.term = n.replica.Epoch()
		n.intake = intake{ledFrom: n.engine.Last().Seq, blockedAt: n.now}
		n.site.standby = standbyProgress{stable: n.engine.Last().Seq}
		n.engine.Lead()
		n.engine.SetRole(n.Role())
	} else {
		n.snapshots.wanted, n.site.pulsedAt, n.site.hold, n.site.heldAfter = false, n.now, journal.Position{}, journal.Position{}
		n.engine.Follow()
		n.stages.sealedAt = ring.Queue[sealing]{}
		n.dropClients()
		n.locals.abandon()
	}
}

// wakeBy makes sure of a step no later than a time.
func (n *Node) wakeBy(at time.Duration) { n.wait = min(n.wait, max(0, at-n.now)) }

func (n *Node) overdue() bool { return n.world.Clock.Elapsed()-n.steppedAt >= batchTime }

func (n *Node) fail(err error) { n.err = cmp.Or(n.err, err) }

// Err returns why the node has ended, if it has: ErrStopped, a *Fatal, or a
// failure after which the host should open another Node on the same folder.
func (n *Node) Err() error {
	if err := n.replica.Err(); err != nil {
		n.fail(&Fatal{err})
	}
	n.fail(cmp.Or(n.disk.err, n.engine.Err()))
	return n.err
}

// ErrStopped is the end of a node that was asked to stop.
var ErrStopped = errors.New("the node has stopped")

// ErrSalvaging is the end of a damaged node that has been forced to lead. The host
// should open another at once, with Reopen's Config, and that will cut the journal.
var ErrSalvaging = errors.New("the node will cut its journal at the damage")

// Fatal is an error that starting again would not cure.
type Fatal struct{ Err error }

func (f *Fatal) Error() string { return f.Err.Error() }
func (f *Fatal) Unwrap() error { return f.Err }

// divergence is the error of a backup whose state is not its primary's.
type divergence struct{ cause error }

func (d *divergence) Error() string {
	return "this replica differs from its primary: " + d.cause.Error()
}

// Reopen returns the Config with which to open the folder again, after this node has ended.
func (n *Node) Reopen() Config {
	config := n.config
	config.salvage = errors.Is(n.err, ErrSalvaging)
	if diverged, ok := errors.AsType[*divergence](n.err); ok {
		config.distrust = diverged
	}
	return config
}

// HangUp closes the node's connections.
func (n *Node) HangUp() {
	n.probe.close()
	n.hangUpSite()
	n.closeFeed()
	n.closeFollower()
	for _, s := range n.sessions {
		s.close()
	}
	n.sessions = nil
	n.locals.abandon()
	n.endHandover(errors.New("the node has ended"))
}

// Close closes the node's files. Its workers must have finished.
func (n *Node) Close() error {
	n.abandonSnapshot()
	for _, s := range n.snapshots.abandoned {
		_ = s.abort()
	}
	n.closeSite()
	n.engine.Close()
	n.closeTotals()
	return errors.Join(n.retention.store.Forget(), n.disk.close())
}
