package peer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// slowRedialDelay is for a peer whose answer will not change until an operator acts.
const slowRedialDelay = 80 * time.Millisecond

var errTransferCut = errors.New("the primary went away in the middle of a snapshot")

// Follower dials the peer of a node that does not lead, and applies the records of one that accepts it.
type Follower struct {
	env     *env.Env
	replica *replica.Follower
	log     Sink
	dial    func() link.Conn

	leader  *leader // nil between attempts
	dialAt  time.Duration
	trouble string
}

// leader is one connection to the peer.
type leader struct {
	*link.Link
	accepted   bool
	sameSchema bool // so that digests can be compared
	acked      ack

	install      Install // nil unless it began with a state transfer
	transferAt   uint64
	awaitsChunks bool

	mine, theirs replica.Digest
}

// NewFollower returns a Follower that reaches the peer with dial.
func NewFollower(e *env.Env, r *replica.Follower, log Sink, dial func() link.Conn) *Follower {
	return &Follower{env: e, replica: r, log: log, dial: dial}
}

// Connected reports whether the Follower has dialled the peer, and has not hung up.
func (f *Follower) Connected() bool { return f.leader != nil }

// Accepted reports whether a leader is sending records.
func (f *Follower) Accepted() bool { return f.leader != nil && f.leader.accepted }

// Installing reports whether the state is partial, or not yet on disk.
func (f *Follower) Installing() bool {
	return f.leader != nil && f.leader.install != nil && !f.leader.install.Stored()
}

// Trouble returns why the last attempt on the peer failed, or "".
func (f *Follower) Trouble() string { return f.trouble }

// Offer dials the peer if the replica wants that, and gives up on an offer that gets no answer. It dials only
// if diskIdle: an offer vouches for all that it names, and the answer may replace the journal.
func (f *Follower) Offer(diskIdle bool) {
	switch {
	case f.Accepted():
	case f.Connected():
		f.awaitAnswer()
	case !f.replica.MayOffer(), f.replica.IsPreparing(), !diskIdle:
	case f.env.Now() < f.dialAt:
		f.env.WakeBy(f.dialAt)
	default:
		f.leader = &leader{Link: link.New(f.env, f.dial())}
		f.leader.SetLimit(journal.MaxBlockBytes)
		f.leader.Out = join(f.replica.Offer()).appendTo(nil)
	}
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
	for f.leader != nil && f.env.Err() == nil {
		if f.log.Backlogged() {
			f.replica.PrimaryHeard(0) // it is not being listened to, so its silence means nothing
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
	case kind == journal.KindChunk && l.awaitsChunks:
		f.checkApplied(l.install.Add(b))
		return nil
	case kind == kindPiece && f.Installing():
		return f.takePiece(b)
	}
	return frame.Unexpected(b)
}

func (f *Follower) takeAccept(b block.Block) error {
	a, err := parseAccept(b)
	if err != nil {
		return err
	}
	if err := f.log.CanRead(a.schema); err != nil {
		f.env.Fail(&env.Fatal{Err: fmt.Errorf("cannot follow the primary: %w", err)})
		return nil
	}
	if !a.transfer && a.base != f.log.Last() || !f.replica.Follow(a.primary, a.epoch) {
		return errors.New("the peer's answer is out of date")
	}
	f.trouble = ""
	l := f.leader
	l.accepted = true
	l.sameSchema = a.schema == f.log.Schema()
	l.install = f.log.Follow(a.base, a.transfer)
	l.transferAt = a.base.Seq
	l.awaitsChunks = a.transfer
	return nil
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
	f.HangUp()
	f.trouble = ""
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
	l := f.leader
	if l.awaitsChunks && theirs.Seq == l.transferAt {
		l.awaitsChunks = false
		f.askFor(l.install.End())
		f.replica.PrimaryHeard(theirs.Seq) // a digest is sent only once its record is stable
	}
	l.theirs = replica.Digest(theirs)
	f.compareDigests()
	return nil
}

func (f *Follower) takePiece(b block.Block) error {
	piece, data, err := parsePiece(b)
	if err != nil {
		return err
	}
	more, err := f.leader.install.Fill(piece, data)
	f.askFor(more)
	return err
}

func (f *Follower) askFor(pieces []retained.Piece) {
	for _, piece := range pieces {
		f.leader.Out = appendPiece(f.leader.Out, kindWant, piece, nil)
	}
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

// Write acks the log's progress if that has changed, or as a heartbeat, and writes all that it can.
func (f *Follower) Write() {
	l := f.leader
	if l == nil {
		return
	}
	latest := ack{f.log.Progress(), !f.Installing()}
	if l.accepted && l.Backlog() == 0 && (latest != l.acked || l.SinceWrite() >= f.env.Limits.Timeout/10) {
		l.acked = latest
		l.Out = latest.appendTo(l.Out)
	}
	l.Flush()
}

func (f *Follower) lose(err error) {
	if f.Accepted() {
		f.env.Log.Warn("lost the primary", "error", err)
	}
	f.trouble = err.Error()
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

// HangUp closes the link to the peer, if there is one. In the middle of a state transfer that
// ends the node, since its disk still has the old history, and its memory half of the new.
func (f *Follower) HangUp() {
	switch {
	case f.leader == nil:
		return
	case f.Installing() && f.env.Stopping:
		f.env.Fail(env.ErrStopped)
	case f.Installing():
		f.env.Fail(errTransferCut)
	}
	f.leader.Close()
	f.log.Unfollow()
	f.leader = nil
	f.dialAt = f.env.Now() + link.RedialDelay
}
