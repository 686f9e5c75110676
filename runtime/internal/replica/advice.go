package replica

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Wait is why a node neither leads nor follows. It compares equal for as long as
// only the lengths of the logs change.
type Wait struct {
	what   string
	advice advice
	epoch  uint64 // that a --force-lead must give, if one is advised
	behind bool   // the folder must remember that it is incomplete
}

// advice is the kind of choice that an operator is given.
type advice int

const (
	noAdvice      advice = iota
	describeBoth         // say only what each node holds
	mendLink             // the peer is running, and will not say what it holds
	forceUnheard         // the peer does not answer
	forceHere            // the peer has nothing to lead from that this node lacks
	forcePeer            // the peer has all that this node could lead from, and more
	forceEither          // each has records that the other lacks
	restore              // neither has anything to lead from
	restartPeer          // the peer leads under a register that is gone
	chooseHistory        // the peer leads without this node's records
)

// choose returns a wait that an operator can end, with the advice that loses least.
func (s *situation) choose(what string) Wait {
	w := Wait{what: what}
	mine := s.mine
	peer := s.peer
	switch {
	case s.rebuff != nil:
		w.advice = mendLink
	case s.peerAnswers && peer.Leads && !sharesRegister(s.register, *peer):
		w.advice = restartPeer
	case s.peerAnswers && peer.isAheadOf(mine):
		w.advice = forcePeer
	case mine.Last.Seq == 0 && s.peerAnswers && peer.Last.Seq == 0:
		w.advice = restore
	case mine.Last.Seq == 0:
		w.advice = describeBoth
	case !s.peerAnswers:
		w.advice = forceUnheard
	case peer.Last.Seq == 0, mine.continues(*peer):
		w.advice = forceHere
	default:
		w.advice = forceEither
	}
	w.epoch = s.folder.Epoch
	return w
}

// explain puts a Wait into words. Where an operator must choose, it says what each
// node holds and what each choice would lose. It gives --force-lead only in the
// words of the node that is to be started with it.
func (s *situation) explain(w Wait) string {
	if w.advice == noAdvice {
		return w.what
	}
	mine := s.mine
	if !s.peerAnswers || w.advice == forceUnheard || w.advice == mendLink {
		return fmt.Sprintf("%s. This folder holds %s. %s", w.what, describe(mine), s.adviseAlone(w))
	}
	return fmt.Sprintf("%s. This folder holds %s, and the peer's holds %s%s", w.what, describe(mine), describe(*s.peer), s.advise(w))
}

func (s *situation) adviseAlone(w Wait) string {
	const start = "The peer does not answer, and may hold more: start it, and both logs will compare the two"
	switch w.advice {
	case mendLink:
		return fmt.Sprintf("The peer is running, and may hold more, but turns this node away: %v", s.rebuff)
	case forceUnheard:
		return fmt.Sprintf("%s. Only if its data is gone for good, %s and loses all that was acked after it", start, s.force(w))
	}
	return start
}

func (s *situation) advise(w Wait) string {
	mine := s.mine
	peer := *s.peer
	shared := compare(mine, peer).shared
	if mine.Cluster != peer.Cluster {
		shared = 0
	}
	switch w.advice {
	case forcePeer:
		return fmt.Sprintf(". The peer is ahead: leading from here would lose %s. Let the peer lead; its log gives any step that it needs", span(mine.Last.Seq, peer.Last.Seq))
	case forceHere:
		lost := "only what was acked after it, of which neither folder has a trace"
		if reached := max(mine.Reached, peer.Reached); reached > mine.Last.Seq {
			lost = span(mine.Last.Seq, reached) + ", which neither folder can read, and anything acked later. The damaged journal is kept"
		}
		return fmt.Sprintf(". The peer can add nothing to this node: %s and loses %s", s.force(w), lost)
	case forceEither:
		return fmt.Sprintf(". Each has records that the other lacks. Here, %s and leaves out the peer's %s; forcing the peer leaves out this folder's %s. What is left out stays in its folder",
			s.force(w), span(shared, peer.Reached), span(shared, mine.Reached))
	case restore:
		return ". Neither can lead: keep both folders, and restore a backup"
	case restartPeer:
		return ". The peer leads under a register that this node cannot see. If that is lost, restart the peer, and both logs will say which node to force"
	case chooseHistory:
		return ". " + historyChoice("this node", "the peer", mine, peer)
	}
	return ""
}

func (s *situation) force(w Wait) string {
	text := fmt.Sprintf("--force-lead=%d leads from record %d", w.epoch, s.mine.Last.Seq)
	if given := s.config.Force; given != 0 && given != w.epoch {
		text += fmt.Sprintf(" (the epoch that it was given, %d, is out of date)", given)
	}
	return text
}

// historyChoice is the advice for a node that will not follow its leader, as either of them gives it.
func historyChoice(waiterName, leaderName string, waiter, leader Holdings) string {
	shared := compare(waiter, leader).shared
	return fmt.Sprintf("Only %[1]s has its %[3]s, and only %[2]s its %[4]s. "+
		`To go on without the first, stop %[1]s, move its folder to where "tandem journal" can read it, and start it on an empty one. `+
		"To go on without the second, stop %[2]s, and the log of %[1]s will give the flag that makes it lead. Neither choice deletes a record",
		waiterName, leaderName, span(shared, waiter.Reached), span(shared, leader.Reached))
}

// adviseLeader says why a leader's peer cannot be its backup without an operator's help, or returns "".
func adviseLeader(v register.Value, mine, peer Holdings) string {
	switch {
	case peer.Leads && !sharesRegister(v, peer):
		return fmt.Sprintf("the peer leads too, under another register: these nodes are not a pair. This one holds %s of cluster %s, and the peer holds %s of cluster %s. "+
			"Stop the one whose history you give up, move its folder elsewhere, and start it on an empty one with the other's --witness and --pair",
			describe(mine), mine.Cluster, describe(peer), peer.Cluster)
	case peer.Epoch > mine.Epoch && sharesRegister(v, peer): // this node is about to learn that it has been replaced
	case !peer.Leads && peer.Cluster == mine.Cluster && judge(peer, mine, v.Site.Standby).diverged:
		return "the peer holds records that this node lacks, and that may have been acked, so it will not follow. " + historyChoice("the peer", "this node", peer, mine)
	}
	return ""
}

// describe completes "This folder holds".
func describe(h Holdings) string {
	switch {
	case h.isEmpty():
		return "no record"
	case h.Damaged && h.Last.Seq == 0:
		return "a damaged journal, none of which can be read"
	case h.Damaged:
		return fmt.Sprintf("a damaged journal that reached record %d, and can be read up to record %d", h.Reached, h.Last.Seq)
	case h.Stale:
		return fmt.Sprintf("records up to %d (and is known to be incomplete)", h.Last.Seq)
	}
	return fmt.Sprintf("records up to %d", h.Last.Seq)
}

// span names the records that follow one, up to another.
func span(after, last uint64) string {
	switch {
	case last <= after:
		return fmt.Sprintf("future records, from %d", after+1)
	case last == after+1:
		return fmt.Sprintf("record %d", last)
	}
	return fmt.Sprintf("%d records, %d to %d", last-after, after+1, last)
}
