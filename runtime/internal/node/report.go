package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// reporter keeps a node's counts and lags, and tells the log and the app what has changed.
type reporter struct {
	node *Node

	totals                 meter.Totals
	unreplicated, unsynced meter.Lag
	longestSteps           [2]time.Duration // of this second, and of the last
	second                 time.Duration

	// What the log has been told.
	role           admin.Role
	epoch          uint64
	wait           replica.Wait
	waitAt         time.Duration // when next to say what the node waits for
	peerTroubleAt  time.Duration // when next to look for trouble that only an operator can mend
	witnessTrouble bool
}

func (r *reporter) endStep() {
	n := r.node
	role := n.Role()
	n.engine.SetRole(role)
	if role != r.role || n.leader != nil && r.epoch != n.replica.Epoch() {
		r.logRole(role)
	}
	if role == admin.Waiting && !n.env.Stopping {
		r.logWait()
	} else if n.replica.Leading() && n.env.Now() >= r.peerTroubleAt {
		r.logPeerTrouble()
	}
	r.logWitness()
	r.trackLags()
	r.timeStep()
}

func (r *reporter) logRole(role admin.Role) {
	n := r.node
	log := n.env.Log
	v := n.replica.Register()
	last := n.engine.Last().Seq
	switch {
	case role == admin.Primary && v.HasBackup():
		log.Info("primary, with a backup in sync", "epoch", v.Epoch, "record", last)
	case role == admin.Primary:
		log.Info("primary, alone", "epoch", v.Epoch, "record", last)
		if n.replica.Forced() && r.role != admin.Primary {
			log.Warn("leading by force: whatever the peer acked after this record is lost", "record", n.leader.ledFrom)
		}
	case role == admin.Standby && n.replica.Sites.Outranked() && !v.Site.Standby:
		log.Warn("the other site has been promoted, so this one takes no more messages", "epoch", v.Epoch, "record", last)
	case role == admin.Standby:
		log.Info("leading the standby site", "epoch", v.Epoch, "record", last, "backup_in_sync", v.HasBackup())
	case role == admin.Backup:
		log.Info("backup, in sync", "epoch", v.Epoch, "record", last)
	case r.role == admin.Primary && !n.env.Stopping:
		log.Warn("no longer the primary", "epoch", v.Epoch, "record", last)
	}
	r.role = role
	r.epoch = v.Epoch
	r.waitAt = n.env.Now() + env.FirstReport
}

// logWait says what the node waits for: soon after that changes, and now and then.
func (r *reporter) logWait() {
	n := r.node
	if wait := n.replica.Follower.Wait(); wait != r.wait {
		r.wait = wait
		r.waitAt = min(r.waitAt, n.env.Now()+env.FirstReport)
		if n.replica.Follower.NeedsOperator() {
			r.waitAt = n.env.Now() // this will not pass, and the node may hold the only copy of some records
		}
	}
	if n.env.Now() >= r.waitAt {
		r.waitAt = n.env.Now() + env.ReportInterval
		n.env.Log.Warn("waiting for "+n.replica.Follower.WaitsFor(), "peer", n.config.Peer, "peer_trouble", n.follower.Trouble())
	}
}

func (r *reporter) logPeerTrouble() {
	n := r.node
	r.peerTroubleAt = n.env.Now() + env.FirstReport
	if trouble := n.replica.Leader().PeerTrouble(); trouble != "" {
		r.peerTroubleAt = n.env.Now() + env.ReportInterval
		n.env.Log.Error(trouble, "peer", n.config.Peer)
	}
}

func (r *reporter) logWitness() {
	n := r.node
	err := n.replica.Calls.WitnessTrouble()
	switch {
	case err != nil && !r.witnessTrouble:
		n.env.Log.Warn("cannot use the witness, and no role can change until that is mended", "error", err)
	case err == nil && r.witnessTrouble:
		n.env.Log.Info("the witness can be used again")
	}
	r.witnessTrouble = err != nil
}

func (r *reporter) trackLags() {
	n := r.node
	last := n.engine.Last().Seq
	replicated := last
	if n.leader != nil && n.leader.sender.Held() > 0 {
		replicated = n.leader.sender.Held()
	}
	r.unreplicated.Track(last, replicated, n.env.Began())
	r.unsynced.Track(last, n.storage.Journal.Synced(), n.env.Began())
}

func (r *reporter) timeStep() {
	e := r.node.env
	if second := e.Now().Truncate(time.Second); second != r.second {
		r.second = second
		r.longestSteps = [2]time.Duration{0, r.longestSteps[0]}
	}
	r.longestSteps[0] = max(r.longestSteps[0], e.Clock.Elapsed()-e.Began())
}

func (r *reporter) longestStep() time.Duration { return max(r.longestSteps[0], r.longestSteps[1]) }

// sum returns the totals, with what the node's parts have counted for themselves.
func (r *reporter) sum() meter.Totals {
	n := r.node
	journal := &n.storage.Journal
	times := n.stages.Times()
	times.Fsync = journal.SyncTimes
	r.totals.Absorb(n.engine)
	sum := r.totals
	sum.Add(meter.Totals{Records: journal.Records, RecordBytes: journal.RecordBytes, Times: times, Storage: n.storage.Counts()})
	return sum
}
