package replica

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Nodes that are started within this time of each other compare their folders before either leads.
const startTogether = 500 * time.Millisecond

// Of two empty nodes, the one that started first has this long to found their pair, so that an operator knows which will lead.
const foundingPrecedence = 5 * time.Second

var (
	waitForWitness = Wait{what: "the witness"}
	waitForPeer    = Wait{what: "its peer to answer"}
)

// situation is all that decides whether a node with no role may lead. Its methods change nothing.
type situation struct {
	config   *Config
	now      time.Duration
	folder   *Folder
	register register.Value
	damage   *Damage
	mine     Holdings

	peer          *Holdings // the latest heard, or nil
	peerAnswers   bool      // it was heard lately
	rebuff        error     // why the peer last turned this node away without saying what it holds
	expectsLeader bool      // the peer leads, or may be about to

	witnessTrouble error
	awaitsWitness  bool
	seeksOriginal  bool
	siteObstacle   string

	blank  bool // the folder has no record
	live   bool // the register names this very incarnation, which has been keeping its promises since
	forced bool
}

// obstacle returns what a node with no role must wait for before it may lead, if anything.
func (s *situation) obstacle() Wait {
	switch {
	case s.seeksOriginal:
		return Wait{what: "an answer from " + s.folder.Address + ", where this folder last ran"}
	case isRefusal(s.witnessTrouble):
		return s.refusedRegister()
	case s.awaitsWitness:
		return waitForWitness
	case s.expectsLeader:
		return s.waitForLeader()
	case s.siteObstacle != "":
		return Wait{what: s.siteObstacle}
	case s.live:
		return Wait{}
	case s.forced:
		return s.forcedObstacle()
	case s.damage != nil:
		return s.choose(fmt.Sprintf("its peer to lead and repair it: %v", s.damage.Cause))
	case s.blank:
		return s.blankObstacle()
	}
	return s.restartObstacle()
}

func (s *situation) refusedRegister() Wait {
	if !isReplaceable(s.witnessTrouble) {
		return Wait{what: fmt.Sprintf("its peer to lead: %v. Check --witness. If the peer's data is gone for good, remove that register, and this log will give the next step", s.witnessTrouble), advice: describeBoth}
	}
	return s.choose(fmt.Sprintf("an operator: %v. Check --witness, and put back the witness's latest data if you have it", s.witnessTrouble))
}

// waitForLeader says why a peer that leads has not taken this node as its backup.
func (s *situation) waitForLeader() Wait {
	switch peer := s.peer; {
	case peer == nil, !s.peerAnswers:
	case peer.Lone:
		return Wait{what: "its peer to take it as backup: that runs alone; start it with --peer"}
	case peer.Leads && !sharesRegister(s.register, *peer):
		return Wait{what: "its peer to take it as backup: that leads under a register that this node has not seen; do both have the same --witness?"}
	case peer.Leads && peer.Epoch == s.register.Epoch && judge(s.mine, *peer, s.register.Site.Standby).diverged:
		return Wait{what: "an operator: its peer leads without records that this folder holds, and that may have been acked", advice: chooseHistory}
	}
	return Wait{what: "its peer to take it as backup"}
}

// blankObstacle is for a folder with no record. It may be new, or stand in the
// place of one that is lost or not mounted, and only the peer can tell which.
func (s *situation) blankObstacle() Wait {
	v := s.register
	peer := s.peer
	recognition := s.folder.recognize(v)
	switch {
	case peer != nil && !peer.isEmpty() && recognition == recorded && sharesRegister(v, *peer):
		return s.restartObstacle() // it founded the pair, and crashed before it had fsynced a record
	case peer != nil && !peer.isEmpty():
		return Wait{what: "its peer to lead: this folder is empty, and the peer has data"}
	case v.Epoch > 0 && (recognition == unnamed || recognition == stale) && s.peerCannotLead():
		return Wait{what: "an operator: this folder is empty and so is the peer's, but the witness has a register for this pair. " +
			"Put back either node's folder, or restore a backup. To start with no data, remove the register, or give both nodes another --pair"}
	case v.Epoch > 0 && (recognition == unnamed || recognition == stale):
		return Wait{what: "its peer to lead: this folder is empty, and the pair has data"}
	case s.rebuff != nil:
		return s.choose("its peer, to hear that it is empty too")
	case !s.config.HasPeer, s.config.Bootstrap:
	case !s.peerAnswers:
		return Wait{what: "its peer, to hear that it is empty too: this folder is empty, and the peer may have data. " +
			"Start the peer. Only if this pair has never had data, --bootstrap founds it without the peer"}
	case peer.Origin != v.Origin:
		return Wait{what: "its peer to see the same register; do both have the same --witness and --pair?"}
	case v.Epoch == 0 && peer.Started < s.config.Started && s.now < foundingPrecedence:
		return Wait{what: "its peer, which started first, to found the pair"}
	}
	if v.HasBackup() {
		return s.restartObstacle()
	}
	return Wait{}
}

// peerCannotLead reports whether the peer sees this register, and is not the folder that it describes.
func (s *situation) peerCannotLead() bool {
	if !s.peerAnswers || s.peer.Epoch != s.register.Epoch {
		return false
	}
	named, _ := s.register.Members(s.peer.Member.Folder)
	return s.peer.Stale || named.Folder != s.peer.Member.Folder
}

// restartObstacle is for a node that has only its folder to show for what it held.
func (s *situation) restartObstacle() Wait {
	v := s.register
	named, other := v.Members(s.folder.ID)
	recognition := s.folder.recognize(v)
	whole := !s.folder.Short && (v.Sync && recognition == recorded || named.Incarnation == s.folder.Intact)
	switch {
	case v.Epoch == 0 && s.peer != nil && !s.peer.isEmpty():
		return s.choose("an operator: the pair has no register yet, and both folders have data")
	case v.Epoch == 0:
		return s.awaitPeer()
	case recognition == unnamed:
		return s.choose("its peer, which went on without it")
	case recognition == stale:
		return s.choose(fmt.Sprintf("an operator: this folder is an older copy of the one that the register names in epoch %d, and may lack records that were acked. "+
			"Put back the latest copy if you have it", v.Epoch))
	case v.HasBackup() && !whole && !s.folder.Behind:
		return s.coldStartObstacle(other)
	case s.folder.Behind, s.peerShowsMore():
		w := s.choose("its peer: the register names this folder, but it lacks records that may have been acked")
		w.behind = true
		return w
	case v.HasBackup():
		return s.awaitPeer()
	}
	return Wait{}
}

// peerShowsMore reports whether the peer has released records that this folder should have had.
func (s *situation) peerShowsMore() bool {
	// A site that has stepped down gives up records on purpose, and its peer may still have them.
	if s.peer == nil || s.register.Site.Standby || Term(s.peer.Last.Epoch) != Term(s.register.Epoch) {
		return false
	}
	return s.peer.Released > s.mine.Last.Seq && s.peer.continues(s.mine)
}

// coldStartObstacle is for a node that may have lost its unsynced tail. Each
// released record was written by one node or the other, and both logs are
// prefixes of one history, so the longer has them all.
func (s *situation) coldStartObstacle(other register.Member) Wait {
	if !s.peerVouches(other) {
		return s.choose("its peer: this node did not stop cleanly, and may lack records that the peer had")
	}
	if s.peer.Last.After(s.mine.Last) || s.peer.Last == s.mine.Last && other == s.register.Primary {
		return Wait{what: "its peer to lead: the peer's log is no shorter"}
	}
	return Wait{}
}

// peerVouches reports whether the register's other member has said where its log ends.
func (s *situation) peerVouches(other register.Member) bool {
	peer := s.peer
	return peer != nil && peer.Member.Folder == other.Folder && sharesRegister(s.register, *peer) && peer.Epoch == s.register.Epoch &&
		!peer.Leads && !peer.Damaged && !peer.Stale
}

// awaitPeer gives a peer that is being started at the same time a moment to say what it holds.
func (s *situation) awaitPeer() Wait {
	if s.config.HasPeer && s.peer == nil && s.now < startTogether {
		return waitForPeer
	}
	return Wait{}
}

// forcedObstacle keeps force from losing what a running peer could serve.
func (s *situation) forcedObstacle() Wait {
	switch {
	case s.rebuff != nil:
		return s.choose("its peer: force is refused here, since the peer is running")
	case s.peerAnswers && s.peer.isAheadOf(s.mine):
		return s.choose("its peer to lead: force is refused here, since the peer is running and holds more")
	case s.damage != nil && (!s.damage.Salvageable || s.config.HasPeer && s.damage.Readable.Seq == 0):
		return s.choose(fmt.Sprintf("its peer to lead and repair it, since force cannot mend this: %v", s.damage.Cause))
	}
	return s.awaitPeer()
}
