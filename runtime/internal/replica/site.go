package replica

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Each change of the primary site starts a term, whose epochs are above any that
// the last one can reach, even if the site that had it is still running.
//
// A standby's register is in the term of the site that it follows. To be
// promoted, or to step down, is to go on to the next. So each site leads in
// every other term, and no two ever make records in the same one.
const epochsPerTerm = 1_000_000_000

// Term returns the term of an epoch.
func Term(epoch uint64) uint64 { return epoch / epochsPerTerm }

// Standing is what a node tells the other site of its own. All but Leads and
// Last have been in its register, so they are true however stale they are.
type Standing struct {
	Cluster string // empty if the node has none yet
	Origin  string
	Epoch   uint64
	Standby bool
	Leads   bool // its pair
	Last    journal.Position
}

// sites is what a node knows of the other site.
type sites struct {
	consulted bool     // it has answered, or has had its chance to
	other     Standing // the latest heard, while this node has no cluster
	outranked uint64   // the highest epoch in which it has been the primary site
	granted   bool     // it has stepped down, at this node's last record
	isolated  bool     // this node must come to lead with no backup
}

// Standing returns this node's standing.
func (r *Replica) Standing() Standing {
	f := r.folder
	return Standing{Cluster: f.Cluster, Origin: f.Origin, Epoch: f.Epoch, Standby: f.Site.Standby, Leads: r.leading, Last: r.last}
}

// Consulted reports that the other site has answered, or cannot be reached.
// Until then a primary site does not start, in case it has been replaced.
func (r *Replica) Consulted() { r.sites.consulted = true }

// Meet reports the standing of one of the other site's nodes, and returns what is amiss, if anything.
func (r *Replica) Meet(theirs Standing) error {
	mine, s := r.Standing(), &r.sites
	myTerm, theirTerm := Term(mine.Epoch), Term(theirs.Epoch)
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
		if s.granted = theirs.Last == mine.Last && mine.Last.Seq > 0 && !s.isolated; !s.granted {
			return fmt.Errorf("the other site has stepped down at record %v, and this one is at %v; promote the one that has more", theirs.Last, mine.Last)
		}
	case mine.Standby == theirs.Standby, theirTerm > myTerm:
		return fmt.Errorf("neither site can follow the other (terms %d and %d); is there a third site?", myTerm, theirTerm)
	}
	return nil
}

// Serving reports whether the node leads the primary site, and so makes records.
func (r *Replica) Serving() bool { return r.settled() && !r.register.Site.Standby }

// Relaying reports whether the node leads a standby site, and so takes the other's records.
func (r *Replica) Relaying() bool { return r.settled() && r.register.Site.Standby && !r.sites.granted }

func (r *Replica) settled() bool { return r.leading && !r.Turning() && !r.Outranked() }

// Outranked reports whether the other site has been the primary in a later term than this one's register has.
func (r *Replica) Outranked() bool { return Term(r.sites.outranked) > Term(r.register.Epoch) }

// Turning reports whether a swap that starts a term is under way.
func (r *Replica) Turning() bool {
	return r.proposal != nil && Term(r.proposal.next.Epoch) > Term(r.proposal.old.Epoch)
}

// MayFeed reports whether this node should send its stable records to one with a standing.
// A standby with a record of a later epoch has been fed by this node's successor.
func (r *Replica) MayFeed(theirs Standing) bool {
	return r.Serving() && r.Confident() && theirs.Standby && r.sharesTerm(theirs) && theirs.Last.Epoch <= r.register.Epoch
}

// MayRelay reports whether this node should take the records of one with a standing.
func (r *Replica) MayRelay(theirs Standing) bool {
	return r.Relaying() && !theirs.Standby && r.sharesTerm(theirs)
}

func (r *Replica) sharesTerm(theirs Standing) bool {
	return theirs.Leads && theirs.Cluster == r.register.Cluster && Term(theirs.Epoch) == Term(r.register.Epoch)
}

// Fork returns where this site's history parted from that of a log, if it is sure to have.
func (r *Replica) Fork(last journal.Position) *journal.Position {
	fork := journal.Position{Epoch: r.register.Site.ForkEpoch, Seq: r.register.Site.ForkRecord}
	if Term(last.Epoch) < Term(r.register.Epoch) && last.After(fork) {
		return &fork
	}
	return nil
}

// Turn promotes a standby site, or makes a primary site step down, if the swap
// can be proposed now. No record may have been taken since the last Advance.
func (r *Replica) Turn() {
	if !r.Outranked() && !r.sites.isolated && r.mayTurn() {
		r.turn()
	}
}

func (r *Replica) mayTurn() bool {
	return r.leading && r.proposal == nil && (r.Paired() || !r.register.HasBackup()) && r.witnessAnswers()
}

// turn keeps the backup. The barrier is the whole log, so whichever node leads
// in the new term has exactly the records that this one has now.
func (r *Replica) turn() {
	next := r.successor(r.register.Backup)
	next.Epoch, next.Site = (Term(r.register.Epoch)+1)*epochsPerTerm, register.Site{Standby: true}
	if r.Outranked() {
		next.Epoch = r.sites.outranked
	} else if r.register.Site.Standby {
		next.Site = register.Site{ForkEpoch: r.last.Epoch, ForkRecord: r.last.Seq}
	}
	r.propose(next, r.log.Held)
	r.backup.movedAt = r.now
}

// Isolate makes a leader drop its backup and take none, or ends that. The register
// vouches that a named backup shares the leader's history, so only a node that is
// Alone may replace its own.
func (r *Replica) Isolate(isolated bool) { r.sites.isolated = isolated }

// Alone reports whether the node leads, and no backup is named or may come to be.
func (r *Replica) Alone() bool { return r.leading && !r.register.HasBackup() && r.proposal == nil }

// siteObstacle returns what a node must hear from the other site before it may lead, if anything.
func (r *Replica) siteObstacle() string {
	founds, other := r.folder.Cluster == "", r.sites.other
	switch {
	case founds && other.Standby:
		return "the other site to be promoted: it has data, and this folder is empty"
	case founds && other.Cluster == "" && r.config.Standby:
		return "the primary site, to learn which data to follow"
	case r.config.HasOtherSite && !r.sites.consulted && !r.folder.Site.Standby:
		return "the other site to say whether it has been promoted"
	}
	return ""
}

// placeAmongSites completes the first value of a register. A folder that is
// empty follows a site that is not, and never founds a rival.
func (r *Replica) placeAmongSites(first *register.Value) {
	first.Site = r.folder.Site
	if other := r.sites.other; r.folder.Cluster == "" && other.Cluster != "" {
		first.Cluster, first.Epoch, first.Site.Standby = other.Cluster, other.Epoch, true
	}
}
