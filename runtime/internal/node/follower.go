package node

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/transport/frame"
)

// follower is the link of a node that does not lead to its peer.
type follower struct {
	*link
	accepted   bool
	seeding    bool // the state is partial, or not yet on disk
	sameSchema bool // so that hashes can be compared
	acked      ack

	had       retained.Table // the segments from before the seed
	fetch     *fetch         // nil unless some are being copied
	fetchedBy uint64         // the round of writing that has the last of their bytes
}

// slowRedialDelay is for a peer whose answer will not change until an operator acts.
const slowRedialDelay = 80 * time.Millisecond

var errSeedCut = errors.New("the primary went away in the middle of a snapshot")

// offer dials the peer. The disk must be idle: an offer vouches for all that
// it names, and the answer may replace the journal.
func (n *Node) offer() {
	switch f := n.follower; {
	case f != nil && !f.accepted && !n.replica.MayOffer():
		n.closeFollower()
	case f != nil && !f.accepted && n.now-f.heardAt > n.limits.Timeout:
		if f.backlog() == 0 && n.replica.InsistsOnPeer() {
			n.closeFollower() // the peer is there, and may be loading the data that this folder lacks
			return
		}
		n.losePrimary(errors.New("no answer"))
	case f != nil, !n.replica.MayOffer(), n.replica.IsPreparing(), !n.disk.idle(), !n.retention.idle(), !n.snapshots.idle(), !n.siteIsIdle():
	case n.now < n.dialAt:
		n.wakeBy(n.dialAt)
	default:
		n.follower = &follower{link: newLink(n.world.Network.Dial(n.config.Peer), n.now)}
		n.follower.frames.Limit = journal.MaxBlockBytes
		n.follower.out = join(n.replica.Offer()).appendTo(nil)
	}
}

// readPrimary applies what the primary has sent, for a bounded time.
func (n *Node) readPrimary() {
	for n.follower != nil && n.err == nil && !n.replica.Leading() {
		if n.diskIsBehind() {
			n.replica.PrimaryHeard(0) // it is not being listened to, so its silence means nothing
			return
		}
		b, err := n.follower.next(n.now)
		if n.follower.heardAt == n.now {
			n.replica.PrimaryHeard(0)
		}
		switch {
		case b != nil && n.follower.accepted:
			err = n.fromPrimary(b)
		case b != nil:
			err = n.takeAnswer(b)
		}
		if err != nil {
			n.losePrimary(err)
		}
		if b == nil {
			return
		}
		if n.overdue() {
			n.wait = 0
			return
		}
	}
}

func (n *Node) takeAnswer(b block.Block) error {
	if b.Kind() != kindAccept {
		return n.declined(b)
	}
	a, err := parseAccept(b)
	if err != nil {
		return err
	}
	if err := n.engine.CanRead(a.schema); err != nil {
		n.fail(&Fatal{fmt.Errorf("cannot follow the primary: %w", err)})
		return nil
	}
	if !a.seed && a.base != n.engine.Last() || !n.replica.Follow(a.primary, a.epoch) {
		return errors.New("the peer's answer is out of date")
	}
	f := n.follower
	f.accepted, f.seeding, f.sameSchema, n.reported.peerTrouble = true, a.seed, a.schema == n.engine.Schema(), ""
	n.snapshots.mine, n.snapshots.theirs = digest{}, digest{}
	if a.seed {
		f.had = n.trustedSegments()
		n.fail(n.newEngine())
		n.engine.StartAt(a.base)
		n.disk.reseed(n.journalOptions(), a.base)
		n.snapshots.begin(&snapshot{position: a.base, fromPeer: true})
	}
	return nil
}

func (n *Node) declined(b block.Block) error {
	peer, err := parseDecline(b)
	if refusal, refused := errors.AsType[*frame.Refusal](err); refused {
		n.closeFollower()
		n.rebuffed(refusal)
		return nil
	} else if err != nil {
		return err
	}
	n.closeFollower()
	n.reported.peerTrouble = ""
	if n.replica.Declined(peer) {
		n.dialAt = n.now
	} else if n.replica.NeedsOperator() {
		n.dialAt = n.now + slowRedialDelay
	}
	return nil
}

// rebuffed deals with a peer that does not trust this node, or cannot understand it.
func (n *Node) rebuffed(refusal error) {
	if text := refusal.Error(); strings.Contains(text, "replication version") && !strings.Contains(text, upgradeStep) {
		refusal = fmt.Errorf("it says %q; %s", text, upgradeStep)
	}
	n.replica.Rebuffed(refusal)
	n.reported.peerTrouble = refusal.Error()
	n.dialAt = n.now + slowRedialDelay
}

func (n *Node) fromPrimary(b block.Block) error {
	seed := n.snapshots.current
	awaitsChunks := seed != nil && seed.fromPeer && !seed.complete
	switch {
	case b.Kind() == journal.KindRecord:
		return n.applyRecord(b)
	case b.Kind() == journal.KindChunk && awaitsChunks:
		seed.pending = append(seed.pending, b...)
		n.applied(n.engine.Restore(b.Body()))
		return nil
	case b.Kind() == kindPiece && n.follower.fetch != nil:
		return n.takePiece(b)
	case b.Kind() == kindPulse:
		p, err := parsePulse(b)
		if err == nil {
			n.replica.PrimaryBeat(p.epoch, p.waitsForSync)
			n.replica.PrimaryHeard(p.stable)
		}
		return err
	case b.Kind() == kindDigest:
		theirs, err := parseDigest(b)
		if err == nil && awaitsChunks && theirs.seq == seed.position.Seq {
			seed.complete, seed.segments = true, n.engine.TakeRestoredSegments()
			n.beginFetch(seed.segments)
			n.replica.PrimaryHeard(theirs.seq) // a digest is sent only once its record is stable
		}
		n.snapshots.theirs = theirs
		n.compareDigests()
		return err
	}
	return frame.Unexpected(b)
}

func (n *Node) applyRecord(b block.Block) error {
	record, err := journal.ParseRecord(b)
	if last := n.engine.Last(); err == nil && record.Seq != last.Seq+1 {
		err = fmt.Errorf("record %v cannot follow %v", record.Position, last)
	}
	if err != nil {
		return err
	}
	if !n.applied(n.engine.Apply(record)) {
		return nil
	}
	n.disk.queue(b, record.Seq, n.now)
	n.snapshots.count(len(b))
	n.replica.PrimaryHeard(record.Stable)
	if record.Checkpoint && n.snapshots.current == nil {
		n.beginSnapshot()
	}
	return nil
}

// applied ends the node if the engine could not take what the primary sent.
func (n *Node) applied(err error) bool {
	if errors.Is(err, engine.ErrIncompatible) {
		n.fail(&Fatal{err})
	} else if err != nil {
		n.fail(&divergence{err})
	}
	return err == nil
}

func (n *Node) compareDigests() {
	mine, theirs := n.snapshots.mine, n.snapshots.theirs
	if f := n.follower; f != nil && f.sameSchema && mine.seq != 0 && mine.seq == theirs.seq && mine.hash != theirs.hash {
		f.out = mine.appendTo(f.out)
		n.fail(&divergence{fmt.Errorf("after record %d its state's hash is %x, and the primary's %x", mine.seq, mine.hash, theirs.hash)})
	}
}

func (n *Node) writePrimary() {
	f := n.follower
	now := ack{replica.Progress{Held: n.engine.Last().Seq, Written: n.disk.written, Synced: n.disk.synced}, !f.seeding}
	if f.accepted && f.backlog() == 0 && (now != f.acked || n.now-f.wroteAt >= n.limits.Timeout/10) {
		f.acked, f.out = now, now.appendTo(f.out)
	}
	f.flush(n.now)
}

func (n *Node) losePrimary(err error) {
	if n.follower.accepted {
		n.log.Warn("lost the primary", "error", err)
	}
	n.reported.peerTrouble = err.Error()
	n.replica.PeerLost()
	n.closeFollower()
}

func (n *Node) closeFollower() {
	if n.follower == nil {
		return
	}
	if n.follower.seeding && n.stop != nil {
		n.fail(ErrStopped)
	} else if n.follower.seeding {
		n.fail(errSeedCut) // the disk still has the old history, and memory half of the new
	}
	n.follower.close()
	n.abandonSnapshot()
	n.follower, n.dialAt = nil, n.now+redialDelay
}
