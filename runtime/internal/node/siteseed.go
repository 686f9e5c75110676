package node

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// ErrReseeded is the end of a node whose journal has been replaced by the primary
// site's snapshot. The host should open another on the same folder, at once.
var ErrReseeded = errors.New("the node has taken the primary site's snapshot")

// siteSeed is the primary site's snapshot, on its way to a standby's disk. It
// outlasts a link, and until it is whole the standby keeps the state that it had.
type siteSeed struct {
	plan       ship.Plan
	bundle     []byte
	unstaged   bool // the bundle is yet to be stored
	begun      bool
	complete   bool
	installing bool

	stage *ship.Stage // the lane's
}

func (s *siteSeed) close() {
	if s.stage != nil {
		s.stage.Close()
	}
}

func (n *Node) seedIsBusy() bool {
	seed := n.site.seed
	return seed != nil && (!seed.begun || seed.unstaged)
}

func (n *Node) discardSeed() {
	if s := &n.site; s.seed != nil && !s.seed.installing {
		s.seed, s.litter = nil, append(s.litter, s.seed.close)
		n.replica.Isolate(false)
	}
}

// advanceSeed gives the lane its next job for the seed, if there is one.
func (n *Node) advanceSeed() {
	seed := n.site.seed
	if seed == nil || seed.installing {
		return
	}
	if n.replica.Isolate(seed.complete); seed.complete && n.replica.Alone() && n.feed != nil {
		n.closeFeed()
		n.replica.PeerLost()
	}
	// A snapshot of the node's own would remove the staged generation, and be removed by it.
	still := n.disk.idle() && n.snapshots.idle()
	switch {
	case !n.siteIsIdle():
	case !seed.begun && still:
		n.beginSeed(seed)
	case seed.unstaged:
		n.runForSeed(seed, func() error { return seed.stage.Add(seed.bundle) }, func() { seed.unstaged = false })
	case seed.complete && still && n.replica.Alone():
		seed.installing = true
		n.site.lane.start(seed.stage.Install, func(err error) {
			if n.fail(err); n.stop != nil {
				n.fail(ErrStopped)
			}
			n.fail(ErrReseeded)
		})
	}
}

func (n *Node) runForSeed(seed *siteSeed, work func() error, done func()) {
	n.site.lane.start(work, func(err error) {
		if seed != n.site.seed {
			return
		} else if err == nil {
			done()
			return
		}
		n.siteTrouble(fmt.Errorf("cannot take the primary site's snapshot: %w", err))
		n.closeSource()
		n.discardSeed()
		n.hangUpCalls(n.now + n.limits.siteQuiet())
	})
}

func (n *Node) beginSeed(seed *siteSeed) {
	options, last, cluster := n.journalOptions(), n.engine.Last(), n.replica.Folder().Cluster
	var dir string
	n.runForSeed(seed, func() (err error) {
		if seed.plan.Parted {
			if dir, err = n.setAside(replica.Tail{After: seed.plan.Shared.Seq, Last: last}, cluster); err != nil {
				return fmt.Errorf("setting aside the records that it lacks: %w", err)
			}
		}
		seed.stage, err = ship.NewStage(options, seed.plan.Base)
		return err
	}, func() {
		if seed.begun = true; dir != "" {
			n.asides.add(dir)
			n.log.Error("records that were made here never reached the primary site, and have been set aside", "after", seed.plan.Shared, "last", last, "dir", dir)
		}
	})
}
