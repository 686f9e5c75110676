package replica

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Each change of the primary site starts a term, whose epochs are above any that
// the last term can reach, even if the site that had it is still running.
//
// A standby's register is in the term of the site that it follows. To be
// promoted, or to step down, is to go on to the next. So each site leads in
// every other term, and no two ever make records in the same one.
const epochsPerTerm = 1_000_000_000

// Term returns the term of an epoch.
func Term(epoch uint64) uint64 { return epoch / epochsPerTerm }

// SiteState is what a node tells the other site about its own. All but Leads and
// Last have been in its register, so they are true however stale they are.
type SiteState struct {
	Cluster string // empty if the node has none yet
	Origin  string
	Epoch   uint64
	Standby bool
	Leads   bool // the node leads its pair
	Last    journal.Position
}

// Sites decides whether this site is the primary or the standby. With no other site, it is the primary.
type Sites struct {
	replica *Replica

	consulted bool      // the other site has answered, or has had its chance to
	met       bool      // each of its nodes has said what it holds
	other     SiteState // the latest heard, while this node has no cluster
	outranked uint64    // the highest epoch in which the other site has been the primary
	granted   bool      // the other site has stepped down, at this node's last record
	isolated  bool      // this node must come to lead with no backup
}

// State returns what this node tells the other site.
func (s *Sites) State() SiteState {
	r := s.replica
	f := &r.folder
	return SiteState{Cluster: f.Cluster, Origin: f.Origin, Epoch: f.Epoch, Standby: f.Site.Standby, Leads: r.Leading(), Last: r.last}
}

// Consulted reports that the other site has answered, or cannot be reached.
// Until then a primary site does not start, in case it has been replaced.
func (s *Sites) Consulted() { s.consulted = true }

// MetAll reports that every node of the other site has answered.
func (s *Sites) MetAll() { s.met = true }

// Meet reports the state of one of the other site's nodes, and returns what is amiss, if anything.
func (s *Sites) Meet(theirs SiteState) error {
	mine := s.State()
	myTerm := Term(mine.Epoch)
	theirTerm := Term(theirs.Epoch)
	switch {
	case theirs.Cluster == "":
	case mine.Cluster == "":
		if theirs.Epoch >= s.other.Epoch {
			s.other = theirs
		}
	case theirs.Cluster != mine.Cluster:
		return fmt.Errorf("the other site has other data (cluster %s, not %s); start the one that should follow on empty folders and a new register, with --standby", theirs.Cluster, mine.Cluster)
	case theirs.Origin == mine.Origin && mine.Origin != "":
		return errors.New("--other-site names a node of this site, or both sites have the same register; each needs its own --witness")
	case !theirs.Standby && theirTerm > myTerm:
		s.outranked = max(s.outranked, theirs.Epoch)
	case !theirs.Leads || !mine.Leads, theirTerm < myTerm:
	case mine.Standby && theirs.Standby && theirTerm == myTerm+1:
		s.granted = theirs.Last == mine.Last && mine.Last.Seq > 0 && !s.isolated
		// A node that has been replaced cannot tell what its site holds, and its advice could make a second primary.
		if !s.granted && s.replica.Confident() {
			return fmt.Errorf("the other site has stepped down at record %v, and this one is at %v; promote the one that has more", theirs.Last, mine.Last)
		}
	case mine.Standby == theirs.Standby, theirTerm > myTerm:
		return fmt.Errorf("neither site can follow the other (terms %d and %d); is there a third site?", myTerm, theirTerm)
	}
	return nil
}

// Serving reports whether the node leads the primary site, and so makes records.
func (s *Sites) Serving() bool { return s.settled() && !s.replica.register.Site.Standby }

// Relaying reports whether the node leads a standby site, and so takes the other site's records.
func (s *Sites) Relaying() bool { return s.settled() && s.replica.register.Site.Standby && !s.granted }

func (s *Sites) settled() bool { return s.replica.Leading() && !s.Turning() && !s.Outranked() }

// Outranked reports whether the other site has been the primary in a later term than this site's register has.
func (s *Sites) Outranked() bool { return Term(s.outranked) > Term(s.replica.register.Epoch) }

// Turning reports whether a swap that starts a term is under way.
func (s *Sites) Turning() bool {
	p := s.replica.proposal
	return p != nil && Term(p.next.Epoch) > Term(p.old.Epoch)
}

// MayShip reports whether this node should send its stable records to a node of the other site.
// A standby with a record of a later epoch has been following this node's successor.
func (s *Sites) MayShip(theirs SiteState) bool {
	r := s.replica
	return s.Serving() && r.Confident() && theirs.Standby && s.sharesTerm(theirs) && theirs.Last.Epoch <= r.register.Epoch
}

// MayRelay reports whether this node should take the records of a node of the other site.
func (s *Sites) MayRelay(theirs SiteState) bool {
	return s.Relaying() && !theirs.Standby && s.sharesTerm(theirs)
}

func (s *Sites) sharesTerm(theirs SiteState) bool {
	v := &s.replica.register
	return theirs.Leads && theirs.Cluster == v.Cluster && Term(theirs.Epoch) == Term(v.Epoch)
}

// Fork returns where this site's history parted from a log that ends at last, or nil if it may not have.
func (s *Sites) Fork(last journal.Position) *journal.Position {
	v := &s.replica.register
	fork := journal.Position{Epoch: v.Site.ForkEpoch, Seq: v.Site.ForkRecord}
	if Term(last.Epoch) < Term(v.Epoch) && last.After(fork) {
		return &fork
	}
	return nil
}

// Turn promotes a standby site, or makes a primary site step down, if the swap
// can be proposed now. No record may have been taken since the last Advance.
func (s *Sites) Turn() {
	if !s.Outranked() && !s.isolated && s.mayTurn() {
		s.turn()
	}
}

func (s *Sites) mayTurn() bool {
	r := s.replica
	return r.Leading() && r.proposal == nil && (r.Paired() || !r.register.HasBackup()) && r.Calls.witnessAnswers()
}

// turn keeps the backup. The barrier is the whole log, so whichever node leads
// in the new term has exactly the records that this one has now.
func (s *Sites) turn() {
	r := s.replica
	next := r.successor(r.register.Backup)
	next.Epoch = (Term(r.register.Epoch) + 1) * epochsPerTerm
	next.Site = register.Site{Standby: true}
	if s.Outranked() {
		next.Epoch = s.outranked
	} else if r.register.Site.Standby {
		next.Site = register.Site{ForkEpoch: r.last.Epoch, ForkRecord: r.last.Seq}
	}
	r.propose(next, r.log.Held)
	r.leader.backup.movedAt = r.now
}

// Isolate makes a leader drop its backup and take none, or ends that. The register
// vouches that a named backup shares the leader's history, so only a node that is
// Alone may replace its own.
func (s *Sites) Isolate(isolated bool) { s.isolated = isolated }

// Alone reports whether the node leads, and no backup is named or may come to be.
func (s *Sites) Alone() bool {
	r := s.replica
	return r.Leading() && !r.register.HasBackup() && r.proposal == nil
}

// obstacle returns what a node must hear from the other site before it may lead, or "".
func (s *Sites) obstacle() string {
	r := s.replica
	founds := r.folder.Cluster == ""
	switch {
	case founds && s.other.Standby:
		return "the other site to be promoted: it has data, and this folder is empty"
	case founds && s.other.Cluster == "" && r.config.Standby:
		return "the primary site, to learn which data to follow"
	case founds && r.config.HasOtherSite && !s.met && s.other.Cluster == "" && !r.config.Bootstrap && r.register.Epoch == 0:
		return "the other site, to hear that it is empty too: this folder is empty, and that site may have data. " +
			"Start all its nodes. Only if this app has never had data, --bootstrap founds it without the other site"
	case r.config.HasOtherSite && !s.consulted && !r.folder.Site.Standby:
		return "the other site to say whether it has been promoted"
	}
	return ""
}

// completeFirst completes the first value of a register. A folder that is
// empty follows a site that is not, and never founds a rival.
func (s *Sites) completeFirst(first *register.Value) {
	first.Site = s.replica.folder.Site
	if s.replica.folder.Cluster == "" && s.other.Cluster != "" {
		first.Cluster = s.other.Cluster
		first.Epoch = s.other.Epoch
		first.Site.Standby = true
	}
}
