package replica

import (
	"slices"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// MaxTenures is the limit on a History, which must fit in a connection's first frame.
const MaxTenures = 64

// Tenure is an unbroken stretch of one incarnation's leadership. After a register
// has been put back, two histories can have the same epoch, but never the same tenure.
type Tenure struct {
	Epoch  uint64 `json:"epoch"`  // in which it began
	Leader string `json:"leader"` // the incarnation
	After  uint64 `json:"after"`  // the last record that it inherited

	// Vouched says that a running node vouched for what it inherited, so that no
	// record which it lacked can have been released. A folder alone proves less.
	Vouched bool `json:"vouched,omitempty"`
}

// History is the latest tenures of a log, oldest first. A follower takes its
// leader's before it takes any record, so the last few may have no record yet.
type History []Tenure

func (h History) with(next Tenure) History {
	return append(slices.Clone(h[max(0, len(h)+1-MaxTenures):]), next)
}

// Holdings is what a node tells another about its data.
type Holdings struct {
	Member  register.Member
	Cluster string
	Origin  string
	Epoch   uint64 // of the register, as this incarnation has seen it
	Leads   bool
	Lone    bool  // it was started with no peer
	Started int64 // when, in Unix nanoseconds by its own clock

	// Last.Seq <= Reached, and Released <= Reached.
	Last     journal.Position // the end of the log, or of what can be read of it
	Reached  uint64           // where the log ended before any damage
	Released uint64           // the last record that the node knows to have been stable
	History  History

	Damaged bool // its log is of no use as it is
	Stale   bool // its folder is known to stop short of what the register says of it

	Deaths []poison.Death // its own, in handlers
}

func (h Holdings) isEmpty() bool { return h.Reached == 0 && !h.Damaged }

// tenures returns the part of the history that the log has reached.
func (h Holdings) tenures() History {
	end := slices.IndexFunc(h.History, func(t Tenure) bool {
		if h.Damaged {
			return t.After >= h.Reached
		}
		return t.Epoch > h.Last.Epoch
	})
	if end < 0 || h.Leads {
		return h.History
	}
	return h.History[:end]
}

// overlap is what two logs have in common.
type overlap struct {
	known  bool   // false if their histories no longer reach back to where they meet
	shared uint64 // the last record that both have had

	// The tenures with which each went on after the last that they share.
	mine, theirs History
}

func compare(mine, theirs Holdings) overlap {
	o := overlap{mine: mine.tenures(), theirs: theirs.tenures()}
	o.known = len(mine.History) < MaxTenures && len(theirs.History) < MaxTenures
	for i, tenure := range slices.Backward(o.mine) {
		if j := slices.Index(o.theirs, tenure); j >= 0 {
			o = overlap{known: true, mine: o.mine[i+1:], theirs: o.theirs[j+1:]}
			break
		}
	}
	if o.known {
		o.shared = min(o.mine.inherited(mine.Reached), o.theirs.inherited(theirs.Reached))
	}
	return o
}

// inherited returns the last record before the first tenure, of a log that ends at a record.
func (h History) inherited(end uint64) uint64 {
	if len(h) == 0 {
		return end
	}
	return min(h[0].After, end)
}

// Tail is the end of a log that is about to be cut or replaced.
type Tail struct {
	After uint64 // the last record that survives
	Last  journal.Position

	// Unacked says that none of it can have been released. Otherwise only an operator may delete it.
	Unacked bool
}

// verdict is what following a leader would do to a log.
type verdict struct {
	shared   uint64
	diverged bool  // it would lose released records, so it must not follow
	tail     *Tail // what it must set aside first, if anything
}

func judge(follower, leader Holdings, standby bool) verdict {
	o := compare(follower, leader)
	v := verdict{shared: o.shared}
	vouched := o.known && (len(o.theirs) == 0 || o.theirs[0].Vouched)
	if follower.Reached <= o.shared && (vouched || !follower.Damaged) {
		return v
	}

	// A tenure begins with no backup, so whatever it fsyncs is released. And a record of
	// an epoch that the leader's history gives to another tenure was made under another register.
	rivalEpoch := len(o.theirs) > 0 && follower.Last.Epoch >= o.theirs[0].Epoch
	released := follower.Released > o.shared || len(o.mine) > 0 || rivalEpoch
	if !o.known {
		released = follower.Released > leader.Reached
	}

	// Between sites, the operator chose when promoting one.
	betweenSites := standby || Term(follower.Last.Epoch) < Term(leader.Last.Epoch)
	if released && !betweenSites {
		v.diverged = true
		return v
	}
	end := journal.Position{Epoch: follower.Last.Epoch, Seq: follower.Reached}
	v.tail = &Tail{After: o.shared, Last: end, Unacked: vouched && !released}
	return v
}

// isAheadOf reports whether a log has all of another that can be read, and more that can.
func (h Holdings) isAheadOf(other Holdings) bool {
	return h.continues(other) && h.Last.Seq > other.Last.Seq
}

// continues reports whether a log began with all of another that can be read.
func (h Holdings) continues(other Holdings) bool {
	return h.Cluster == other.Cluster && Term(h.Last.Epoch) >= Term(other.Last.Epoch) && compare(h, other).shared >= other.Last.Seq
}
