package replica

import (
	"cmp"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// A register made by force starts this far ahead, past any epoch that the lost
// one can have reached unseen, so receivers take no new message for an old one.
const forcedEpochGap = 1000

func (f *Follower) situation() *situation {
	r := f.replica
	named, _ := r.register.Members(r.folder.ID)
	return &situation{
		config: &r.config, now: r.now, folder: &r.folder, register: r.register, damage: r.damage, mine: r.Holdings(),

		peer: r.peer, peerAnswers: r.peerAnswers(), rebuff: f.rebuff,
		expectsLeader: !f.peerAbsent || r.now < f.holdUntil,

		witnessTrouble: r.Calls.trouble,
		awaitsWitness:  !r.Calls.known || r.proposal != nil || r.Calls.observed != nil,
		seeksOriginal:  r.seeksOriginal,
		siteObstacle:   r.Sites.obstacle(),

		blank: r.isBlank(), live: r.played && named == r.config.Self, forced: r.forced(),
	}
}

// claimOrWait claims the lead if nothing stands in the way.
func (f *Follower) claimOrWait() {
	r := f.replica
	s := f.situation()
	f.wait = s.obstacle()
	if f.wait.behind && !r.folder.Behind {
		r.folder.Behind = true
		r.Calls.unstored = true
	}
	switch {
	case f.wait != Wait{}:
	case r.damage != nil:
		f.salvaging = true
	case f.founding && r.register.Primary == r.config.Self:
		r.beginLeading()
	case !r.Calls.witnessAnswers():
		f.wait = waitForWitness
	default:
		f.claim(s)
	}
}

// claim proposes that this node lead alone, once all that it holds is on disk.
func (f *Follower) claim(s *situation) {
	r := f.replica
	r.claimForced = s.forced && !s.live
	f.founding = r.register.Epoch == 0 && s.blank && r.config.HasPeer && !r.config.Bootstrap
	if r.register.Epoch > 0 {
		r.propose(r.successor(register.Member{}), r.log.Held)
	} else {
		r.propose(r.firstValue(), r.log.Held)
		r.proposal.old = f.replaces
	}
	r.proposal.history = s.historyUnder(r.proposal.next)
}

// firstValue returns the value of a register that this node makes.
func (r *Replica) firstValue() register.Value {
	first := register.Value{
		Cluster: cmp.Or(r.folder.Cluster, r.config.FreshID), Origin: r.config.FreshID,
		Epoch: r.folder.Epoch + 1, Primary: r.config.Self,
	}
	if r.folder.Origin != "" {
		first.Epoch += forcedEpochGap
	}
	r.Sites.completeFirst(&first)
	return first
}

// historyUnder returns the log's history if this node comes to lead under a value.
func (s *situation) historyUnder(v register.Value) History {
	history := s.folder.History
	if v.Site.Standby {
		return history // it will make no record
	}
	if s.forced && !s.live {
		history = s.mine.tenures() // it may have been about to follow a leader whose records it never had
	}
	_, other := s.register.Members(s.folder.ID)
	vouched := s.live || !s.forced && s.peerVouches(other) && !s.peer.Last.After(s.mine.Last)
	return history.with(Tenure{Epoch: v.Epoch, Leader: s.config.Self.Incarnation, After: s.mine.Last.Seq, Vouched: vouched})
}

// Wait returns why the node neither leads nor follows, or the zero Wait.
func (f *Follower) Wait() Wait { return f.wait }

// WaitsFor puts Wait into words, with any choice that an operator has.
func (f *Follower) WaitsFor() string { return f.situation().explain(f.wait) }

// NeedsOperator reports whether the peer leads, and this node can never follow it without help.
func (f *Follower) NeedsOperator() bool {
	return f.wait.advice == chooseHistory || f.wait.advice == restartPeer
}

// WantsSalvage reports whether a damaged node has been forced to lead, and nothing else stands in the way.
func (f *Follower) WantsSalvage() bool { return f.salvaging }
