package node

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/backpressure"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/participant"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/runtime/internal/session"
)

// Receivers' acks are replicated in the next record. If none comes, one is made this late.
const trimDelay = 20 * time.Millisecond

// primary is the role of a leader whose site is the primary. It runs handlers, and makes records.
type primary struct {
	node    *Node
	leader  *leader
	service *session.Service
	reshard *participant.Participant
	effects *effect.Scheduler

	gate *backpressure.Gate
	cut  *cutHold // nil unless a backup is taking its cut

	released      uint64 // the last stable record at the last release
	sealedAt      time.Duration
	firstSource   int // which source of work goes first in the next batch
	pauseReportAt time.Duration
}

func newPrimary(n *Node) *primary {
	n.status.totals.Promotions++
	n.engine.Lead()
	n.engine.SetRole(admin.Primary)
	p := &primary{node: n, leader: n.leader, gate: backpressure.NewGate(n.env, n.engine)}
	p.effects = effect.NewScheduler(n.engine, n.launcher, n.env.Log)
	n.guard.Learn(slices.Concat(n.replica.Holdings().Deaths, n.replica.PeerDeaths()))
	p.reshard = participant.New(n.engine, participant.Config{
		Log: n.env.Log, Overdue: n.env.Overdue,
		Synced:  func(record uint64) bool { return n.storage.Journal.Synced() >= record },
		Shipped: func(record uint64) bool { return n.site == nil || n.site.Shipped(record) },
	})
	v := n.replica.Register()
	p.service = n.sessions.Serve(session.Leadership{
		Cluster: v.Cluster, Epoch: v.Epoch, SiteTerm: replica.Term(v.Epoch), HasSites: n.site != nil, Promoted: v.Site.ForkRecord != 0,
	}, request.Dispatcher{Engine: n.engine, Reshard: p.reshard}, p.gate)
	return p
}

func (p *primary) close() {
	n := p.node
	n.storage.Snapshots.Want(false)
	n.stages.ForgetUnstable()
	n.engine.Follow()
	p.reshard.EndTask()
	p.effects.Close()
	p.service.Close()
	p.endCut(errCutFailover)
}

// serve releases what has become stable, and then runs one batch.
func (p *primary) serve() {
	p.release()
	n := p.node
	if p.cut.active() || n.site != nil && n.site.Changing() { // an operator's order needs the log to stand still
		p.gate.BeginStep("a backup or a change of site is under way")
		p.service.ExcuseUpstreams()
		p.leader.diskRoomAt = n.env.Now()
		return
	}
	p.reportPause()
	p.leader.watchDisk()
	obstacle := p.leader.pipelineObstacle()
	runs := obstacle == "" && n.replica.Stable() >= n.engine.Barrier()
	if obstacle == "" && n.engine.Shard.Resharding() {
		obstacle = "a reshard is under way"
	}
	p.gate.BeginStep(obstacle)
	if runs {
		p.runBatch()
	}
	if !runs || p.leader.handover != nil {
		p.service.ExcuseUpstreams()
	}
	p.service.Subscribe()
	p.service.ReachShards()
}

func (p *primary) release() {
	n := p.node
	p.released = n.replica.Stable()
	if n.stages.Awaited(p.released) {
		stableAt := n.env.Clock.Elapsed()
		defer func() { n.stages.Released(p.released, stableAt, n.env.Clock.Elapsed()) }()
	}
	p.leader.sender.Trim()
	p.service.Release(p.progress())
	p.service.Write(n.replica.Confident())
	p.effects.Release(p.released)
	n.engine.Channels.DropStale()
}

func (p *primary) progress() session.Progress {
	n := p.node
	return session.Progress{Stable: n.replica.Stable(), Retained: n.storage.Retained.Written(), Synced: n.storage.Journal.Synced()}
}

// runBatch takes whatever has arrived, without waiting for more, and makes one record of it.
func (p *primary) runBatch() {
	n := p.node
	n.engine.Begin(n.replica.Epoch(), n.env.Clock.Wall())
	if err := n.engine.Start(); err != nil {
		n.env.Fail(&env.Fatal{Err: err})
		return
	}
	handingOver := p.leader.handover != nil
	if !handingOver {
		p.takeWork()
	}
	checkpoint := p.leader.sender.WantsSnapshot() || !handingOver && n.storage.Snapshots.Due()
	trims := !handingOver && p.trimIsDue()
	if n.engine.Pending() || checkpoint || trims {
		p.service.HoldOutput()
		record := n.engine.Seal(n.replica.Stable(), checkpoint)
		p.sealedAt = n.env.Now()
		n.stages.Sealed(n.engine.Last().Seq, n.env.Began(), n.engine.BegunAt(), n.env.Clock.Elapsed())
		n.log.append(record, checkpoint)
	}
}

// trimIsDue reports whether receivers' acks are worth a record of their own.
func (p *primary) trimIsDue() bool {
	n := p.node
	switch {
	case !n.engine.Channels.HasAcks():
		return false
	case p.gate.FullOutbox() != "":
		n.env.WakeNow() // the trim may make room
	case n.env.Since(p.sealedAt) < trimDelay:
		n.env.WakeBy(p.sealedAt + trimDelay)
		return false
	}
	return true
}

func (p *primary) wantsSync() bool { return p.service.WantsSync() || p.reshard.WantsSync() }

// afterWrites answers the jobs, and any backup's cut, that waited only for the writes of this step.
func (p *primary) afterWrites() {
	p.service.Release(p.progress())
	p.advanceCut()
	if p.released < p.node.replica.Stable() {
		p.node.env.WakeNow()
	}
}

// reportPause speaks up if a reshard may have been cut off.
func (p *primary) reportPause() {
	e := p.node.env
	shard := &p.node.engine.Shard
	paused := !shard.Serving() && p.pauseReportAt != 0
	if paused && e.Now() < p.pauseReportAt {
		return
	}
	p.pauseReportAt = e.Now() + env.ReportInterval
	if !paused {
		return
	}
	if standing := shard.Standing(); standing.Phase != move.Serving {
		e.Log.Warn(`paused for a reshard; if "tandem reshard" has stopped, run it again`, "phase", standing.Phase, "layout", standing.Next)
	}
}
