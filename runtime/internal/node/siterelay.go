package node

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
	"github.com/tandem-platform/tandem/transport/frame"
)

// siteSource is a standby's link to the primary site.
type siteSource struct {
	*link
	epoch      uint64 // of the primary site's register
	sameSchema bool   // so that hashes can be compared
	planned    bool
	unpacked   []byte
	records    []byte // what is left of that
	acked      siteAck
}

// relay is what a leader does in place of processing while it does not serve: it
// takes the other site's records as they are, and replicates them as it would its own.
func (n *Node) relay() {
	n.tail.trim(n.replica.Stable(), n.limits.TailBytes)
	if n.feed != nil && !n.feed.accepted {
		// It cannot make a checkpoint, and a snapshot that is stored must start at one.
		n.beginSnapshot()
		n.snapshots.current.unstored = true
		n.seedFeed()
	}
	room := n.windowHasRoom()
	for s := n.site.source; s != nil && s == n.site.source && n.err == nil && n.mayRelay(); room = n.windowHasRoom() {
		if !room || n.seedIsBusy() {
			s.heardAt = n.now // it is not being listened to, so its silence means nothing
			return
		} else if n.overdue() {
			n.wait = 0
			return
		}
		more, err := n.relayNext(s)
		if err != nil {
			n.siteTrouble(fmt.Errorf("lost the primary site: %w", err))
			n.closeSource()
		}
		if !more {
			return
		}
	}
}

func (n *Node) relayNext(s *siteSource) (more bool, err error) {
	if len(s.records) > 0 {
		b, err := block.Parse(s.records, journal.MaxBlockBytes)
		if err != nil {
			return false, err
		}
		s.records = s.records[len(b):]
		return true, n.relayRecord(b)
	}
	b, err := s.next(n.now)
	if b != nil {
		return true, n.fromSource(s, b)
	} else if err == nil && n.now-s.heardAt > n.limits.SiteTimeout {
		err = errors.New("it is silent")
	}
	return false, err
}

func (n *Node) fromSource(s *siteSource, b block.Block) (err error) {
	switch kind, seed := b.Kind(), n.site.seed; {
	case kind == kindSitePulse:
		p, err := parseSitePulse(b)
		if err == nil {
			n.site.pulse, n.site.pulsedAt = p, n.now
			n.compareWithSite(s)
		}
		return err
	case kind == kindSitePlan && !s.planned:
		p, err := parseSitePlan(b)
		if s.planned = true; err != nil {
			return err
		}
		return n.takePlan(ship.Plan(p))
	case kind == kindSiteBundle && s.planned && seed == nil:
		s.unpacked, err = ship.Unpack(reuse(s.unpacked), b.Body())
		s.records = s.unpacked
		return err
	case kind == kindSiteBundle && s.planned:
		seed.bundle, seed.unstaged = append(reuse(seed.bundle), b.Body()...), true
		return nil
	case kind == kindSiteEnd && s.planned && seed != nil:
		seed.complete = true
		n.closeSource()
		return nil
	}
	return frame.Unexpected(b)
}

func (n *Node) takePlan(p ship.Plan) error {
	s := &n.site
	switch {
	case !p.Snapshot && p.Base != n.engine.Last(), p.Resumed && (s.seed == nil || s.seed.plan.Base != p.Base):
		return errors.New("its answer is out of date")
	case replica.Term(p.Base.Epoch) > replica.Term(n.replica.Epoch()):
		return errors.New("it has begun another term")
	case !p.Resumed:
		if n.discardSeed(); p.Snapshot {
			s.seed = &siteSeed{plan: p}
		}
	}
	s.reportAt = 0
	n.log.Info("following the primary site", "at", s.source.conn.Remote(), "record", n.engine.Last().Seq, "by_snapshot", p.Snapshot, "resumed", p.Resumed)
	return nil
}

func (n *Node) relayRecord(b block.Block) error {
	record, err := journal.ParseRecord(b)
	if last := n.engine.Last(); err == nil && (record.Seq != last.Seq+1 || record.Epoch < last.Epoch || replica.Term(record.Epoch) > n.site.term) {
		err = fmt.Errorf("record %v cannot come after %v in term %d", record.Position, last, n.site.term)
	}
	if err != nil {
		return err
	}
	if err := n.engine.Apply(record); err != nil {
		n.fail(&Fatal{fmt.Errorf("cannot apply record %v of the primary site: %w; if both run the same model, empty this site's folders and register", record.Position, err)})
		return nil
	}
	n.drainScan() // rows that the record changes must reach a joining backup before it does
	if n.feed != nil && n.feed.accepted {
		n.feed.out = append(n.feed.out, b...)
	}
	n.disk.queue(b, record.Seq, n.now)
	if n.config.Peer != "" {
		n.tail.add(record.Position, b)
	}
	n.snapshots.count(len(b))
	if record.Checkpoint && n.snapshots.current == nil {
		n.beginSnapshot()
	}
	return nil
}

func (n *Node) compareWithSite(s *siteSource) {
	mine, theirs := n.snapshots.mine, n.site.pulse.digest
	if s.sameSchema && s.planned && n.site.seed == nil && mine.seq == theirs.seq && mine.hash != theirs.hash {
		n.snapshots.mismatches++
		n.log.Error("this site's state differs from the primary site's, and will be replaced", "record", mine.seq)
		n.site.distrusted = true
		n.closeSource()
	}
}

func (n *Node) writeSource() {
	s := n.site.source
	if s == nil {
		return
	}
	var now siteAck
	if stable := n.replica.Stable(); s.planned && n.site.seed == nil && stable >= n.intake.ledFrom {
		now = siteAck{stable, n.replica.WitnessTrouble() == nil, n.engine.LastTime()}
	}
	caughtUp := now.stable > s.acked.stable && now.stable == n.engine.Last().Seq
	if s.backlog() == 0 && (caughtUp || n.now-s.wroteAt >= n.limits.siteBeat()) {
		s.acked, s.out = now, now.appendTo(s.out)
	}
	s.flush(n.now)
}

func (n *Node) closeSource() {
	if s := n.site.source; s != nil {
		s.close()
		n.site.source = nil
	}
}
