package peer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// slowRedialDelay is for a peer whose answer will not change until an operator acts.
const slowRedialDelay = 80 * time.Millisecond

var (
	errTransferCut = errors.New("the primary went away in the middle of a snapshot")
	errOutOfDate   = errors.New("the peer's answer is out of date")
)

// Follower dials the peer of a node that does not lead, and applies the records of one that accepts it.
type Follower struct {
	env     *env.Env
	replica *replica.Follower
	log     Sink
	dial    func() link.Conn

	leader   *leader   // nil between attempts
	transfer *incoming // nil unless one is under way; it outlasts the link
	dialAt   time.Duration
	trouble  string
}

// leader is one connection to the peer.
type leader struct {
	*link.Link
	accepted   bool
	sameSchema bool // so that digests can be compared
	acked      ack
	reportedAt time.Duration
	exchange   exchange

	mine, theirs replica.Digest
}

// NewFollower returns a Follower that reaches the peer with dial.
func NewFollower(e *env.Env, r *replica.Follower, log Sink, dial func() link.Conn) *Follower {
	return &Follower{env: e, replica: r, log: log, dial: dial}
}

// Connected reports whether the Follower has dialled the peer, and has not given it up.
func (f *Follower) Connected() bool { return f.leader != nil || f.transfer != nil }

// Accepted reports whether a leader is sending records, or will go on with a state transfer that was cut.
func (f *Follower) Accepted() bool { return f.isLinked() || f.transfer != nil }

func (f *Follower) isLinked() bool { return f.leader != nil && f.leader.accepted }

// Installing reports whether the state is partial, or not yet on disk.
func (f *Follower) Installing() bool { return f.transfer != nil && !f.transfer.install.Stored() }

// Trouble returns why the last attempt on the peer failed, or "".
func (f *Follower) Trouble() string { return f.trouble }

// Offer dials the peer if the replica wants that, and gives up on an offer that gets no answer. It dials only
// if diskIdle: an offer vouches for all that it names, and the answer may replace the journal.
func (f *Follower) Offer(diskIdle bool) {
	switch {
	case f.awaitsChunks() && f.leader == nil: // the link of a state transfer has been cut before the last chunk
		f.call()
	case f.Accepted():
	case f.Connected():
		f.awaitAnswer()
	case f.replica.MayOffer() && diskIdle:
		f.call()
	}
}

// call dials the peer once that is due. It asks for the rest of any state transfer.
func (f *Follower) call() {
	if f.replica.IsPreparing() {
		return
	}
	if f.env.Now() < f.dialAt {
		f.env.WakeBy(f.dialAt)
		return
	}
	offer := f.replica.Offer()
	if f.transfer != nil {
		offer.Transfer = &f.transfer.PartialTransfer
	}
	l := link.New(f.env, f.dial())
	l.SetLimit(journal.MaxBlockBytes)
	offer.Unsound = !f.log.Sound()
	l.Out = join(offer).appendTo(nil)
	f.leader = &leader{Link: l, exchange: exchange{link: l, segments: f.log.Segments()}}
}

func (f *Follower) awaitAnswer() {
	switch {
	case !f.replica.MayOffer():
		f.HangUp()
	case f.leader.Silence() <= f.env.Limits.Timeout:
	case f.leader.Backlog() == 0 && f.replica.InsistsOnPeer():
		f.HangUp() // the peer is there, and may be loading the data that this folder lacks
	default:
		f.lose(errors.New("no answer"))
	}
}

// Read applies what the leader has sent, for a bounded time.
func (f *Follower) Read() {
	f.readFrames()
	if f.transfer != nil && f.env.Err() == nil {
		f.watchTransfer()
	}
}

// watchTransfer keeps the replica following for as long as a state transfer may go on, since a node with half a state can do nothing else.
func (f *Follower) watchTransfer() {
	stored := f.transfer.install.Stored()
	switch {
	case stored && f.isLinked():
		f.transfer = nil
		f.log.Segments().Link()
	case stored:
		f.replica.PeerLost()
		f.HangUp()
		return
	case f.leader != nil && f.leader.Silence() > f.env.Limits.Timeout:
		f.lose(errors.New("the primary is silent"))
	case !f.isLinked() && f.transfer.awaitsChunks && f.env.Since(f.transfer.cutAt) > resumeTime(&f.env.Limits):
		f.HangUp()
	}
	f.replica.PrimaryHeard(0)
}

func (f *Follower) readFrames() {
	for f.leader != nil && f.env.Err() == nil {
		if f.log.Backlogged() {
			f.replica.PrimaryHeard(0) // it is not being listened to, so its silence means nothing
			if f.transfer != nil {
				f.leader.ExcuseSilence()
			}
			return
		}
		b, err := f.leader.Next()
		if f.leader.Silence() == 0 {
			f.replica.PrimaryHeard(0)
		}
		if b != nil {
			err = f.take(b)
		}
		if err != nil {
			f.lose(err)
		}
		if b == nil {
			return
		}
		if f.env.Overdue() {
			f.env.WakeNow()
			return
		}
	}
}

func (f *Follower) take(b block.Block) error {
	l := f.leader
	switch kind := b.Kind(); {
	case !l.accepted && kind == kindAccept:
		return f.takeAccept(b)
	case !l.accepted:
		return f.takeDecline(b)
	case kind == journal.KindRecord:
		return f.takeRecord(b)
	case kind == kindHeartbeat:
		return f.takeHeartbeat(b)
	case kind == kindDigest:
		return f.takeDigest(b)
	case kind == journal.KindChunk && f.awaitsChunks():
		f.transfer.ChunkBytes += uint64(len(b))
		f.checkApplied(f.transfer.install.Add(b))
		return nil
	case kind == kindWant, kind == kindPiece:
		return l.exchange.take(b)
	}
	return frame.Unexpected(b)
}

func (f *Follower) awaitsChunks() bool { return f.transfer != nil && f.transfer.awaitsChunks }

func (f *Follower) takeAccept(b block.Block) error {
	a, err := parseAccept(b)
	if err != nil {
		return err
	}
	if err := f.log.CanRead(a.schema); err != nil {
		f.env.Fail(&env.Fatal{Err: fmt.Errorf("cannot follow the primary: %w", err)})
		return nil
	}
	switch {
	case !a.transfer && a.base != f.log.Last():
		return errOutOfDate
	case f.transfer != nil && (a.transfer || a.primary != f.transfer.primary):
		return errOutOfDate
	case f.transfer != nil:
		f.env.Log.Info("the state transfer goes on", "record", a.base.Seq, "bytes", f.transfer.ChunkBytes)
	case f.replica.Follow(a.primary, a.epoch):
		f.follow(a)
	default:
		return errOutOfDate
	}
	f.trouble = ""
	f.leader.accepted = true
	f.leader.sameSchema = a.schema == f.log.Schema()
	return nil
}

func (f *Follower) follow(a accept) {
	install := f.log.Follow(a.base, a.transfer)
	if a.transfer {
		f.transfer = &incoming{PartialTransfer: replica.PartialTransfer{Base: a.base.Seq}, install: install, primary: a.primary, awaitsChunks: true}
	} else {
		f.log.Segments().Link()
	}
}

func (f *Follower) takeDecline(b block.Block) error {
	theirs, err := parseDecline(b)
	if refusal, refused := errors.AsType[*frame.Refusal](err); refused {
		f.takeRefusal(refusal)
		return nil
	}
	if err != nil {
		return err
	}
	midTransfer := f.transfer != nil
	f.HangUp()
	f.trouble = ""
	if midTransfer {
		return nil // the peer cannot go on with it, and that has ended the node
	}
	if f.replica.Declined(theirs) {
		f.dialAt = f.env.Now()
	} else if f.replica.NeedsOperator() {
		f.dialAt = f.env.Now() + slowRedialDelay
	}
	return nil
}

// takeRefusal deals with a peer that does not trust this node, or cannot understand it.
func (f *Follower) takeRefusal(refusal error) {
	f.HangUp()
	text := refusal.Error()
	if strings.Contains(text, "replication version") && !strings.Contains(text, upgradeStep) {
		refusal = fmt.Errorf("it says %q; %s", text, upgradeStep)
	}
	f.replica.Rebuffed(refusal)
	f.trouble = refusal.Error()
	f.dialAt = f.env.Now() + slowRedialDelay
}

func (f *Follower) takeRecord(b block.Block) error {
	record, err := journal.ParseRecord(b)
	if err != nil {
		return err
	}
	if last := f.log.Last(); record.Seq != last.Seq+1 {
		return fmt.Errorf("record %v cannot follow %v", record.Position, last)
	}
	if f.checkApplied(f.log.Apply(record, b)) {
		f.replica.PrimaryHeard(record.Stable)
	}
	return nil
}

// checkApplied ends the node if its state could not take what the leader sent. It reports whether err is nil.
func (f *Follower) checkApplied(err error) bool {
	if _, fatal := errors.AsType[*env.Fatal](err); fatal {
		f.env.Fail(err)
	} else if err != nil {
		f.env.Fail(&Divergence{err})
	}
	return err == nil
}

func (f *Follower) takeHeartbeat(b block.Block) error {
	h, err := parseHeartbeat(b)
	if err != nil {
		return err
	}
	f.replica.Heartbeat(h.epoch, h.waitsForSync)
	f.replica.PrimaryHeard(h.stable)
	return nil
}

func (f *Follower) takeDigest(b block.Block) error {
	theirs, err := parseDigest(b)
	if err != nil {
		return err
	}
	if f.awaitsChunks() && theirs.Seq == f.transfer.Base {
		f.transfer.awaitsChunks = false
		f.transfer.install.End()
		f.replica.PrimaryHeard(theirs.Seq) // a digest is sent only once its record is stable
	}
	f.leader.theirs = replica.Digest(theirs)
	f.compareDigests()
	return nil
}

// SnapshotEnded compares the digest of this node's snapshot with the leader's. If they differ, it ends the node with a Divergence.
func (f *Follower) SnapshotEnded(mine replica.Digest) {
	if f.leader != nil {
		f.leader.mine = mine
		f.compareDigests()
	}
}

func (f *Follower) compareDigests() {
	l := f.leader
	if l.sameSchema && l.mine.Seq != 0 && l.mine.Seq == l.theirs.Seq && l.mine.Hash != l.theirs.Hash {
		l.Out = digest(l.mine).appendTo(l.Out)
		f.env.Fail(&Divergence{fmt.Errorf("after record %d its state's hash is %x, and the primary's %x", l.mine.Seq, l.mine.Hash, l.theirs.Hash)})
	}
}

// Write acks the log's progress if that has changed, sends a report as a heartbeat, and writes all that it can.
func (f *Follower) Write() {
	l := f.leader
	if l == nil {
		return
	}
	if l.accepted {
		f.acknowledge()
		l.exchange.ask(f.window())
		l.exchange.serve()
	}
	l.Flush()
}

func (f *Follower) acknowledge() {
	l := f.leader
	latest := ack{f.log.Progress(), f.transfer == nil && f.log.Sound()}
	heartbeatDue := f.env.Since(l.reportedAt) >= f.env.Limits.Timeout/10
	// The primary must hear that a transfer is stored no later than that the backup is sound.
	if heartbeatDue || latest.sound != l.acked.sound {
		l.reportedAt = f.env.Now()
		r := report{linkBytes: uint64(l.Received()), installing: f.transfer != nil}
		if r.installing {
			r.chunkBytes = f.transfer.ChunkBytes
		}
		l.Out = latest.appendTo(r.appendTo(l.Out))
		l.acked = latest
	}
	if latest != l.acked && l.Backlog() == 0 {
		l.Out = latest.appendTo(l.Out)
		l.acked = latest
	}
}

// window returns how many bytes of segments may be on their way. Clients wait for a backup that is in sync.
func (f *Follower) window() int64 {
	if f.replica.InSync() {
		return smallWindowBytes
	}
	return int64(f.env.Limits.BacklogBytes)
}

func (f *Follower) lose(err error) {
	f.trouble = err.Error()
	switch {
	case f.Installing() && f.isLinked():
		f.env.Log.Warn("lost the primary in the middle of a state transfer, which will go on if the link comes back", "error", err)
		f.transfer.cutAt = f.env.Now()
	case f.isLinked():
		f.env.Log.Warn("lost the primary", "error", err)
	}
	if f.Installing() {
		f.closeLink()
		return
	}
	f.replica.PeerLost()
	f.HangUp()
}

// Unlink hangs up on a leader that the replica has given up.
func (f *Follower) Unlink() {
	if f.Accepted() {
		f.env.Log.Warn("gave up on the primary, which is silent or replaced")
		f.HangUp()
	}
}

// HangUp gives up the peer. In the middle of a state transfer that ends the
// node, since its disk still has the old history, and its memory half of the new.
func (f *Follower) HangUp() {
	switch {
	case !f.Connected():
		return
	case f.Installing() && f.env.Stopping:
		f.env.Fail(env.ErrStopped)
	case f.Installing():
		f.env.Fail(errTransferCut)
	}
	f.transfer = nil
	f.closeLink()
	f.log.Unfollow()
}

func (f *Follower) closeLink() {
	if f.leader != nil {
		f.leader.Close()
		f.leader = nil
	}
	f.log.Segments().Unlink()
	f.dialAt = f.env.Now() + link.RedialDelay
}
