package peer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/link/linktest"
	"github.com/tandem-platform/tandem/runtime/internal/peer"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/replica/replicatest"
)

// node is a peer.Source, a peer.Sink, a peer.Install and a peer.Segments. Its state is the list of what it has been given.
type node struct {
	env        *envtest.Env
	replica    *replica.Replica
	last       journal.Position
	got        []string
	stored     bool
	lacks      bool // a piece of a segment
	mayAsk     bool
	mismatches int
}

func (n *node) Last() journal.Position { return n.last }
func (n *node) Schema() string         { return "schema" }
func (n *node) CanRead(string) error   { return nil }
func (n *node) Backlogged() bool       { return false }
func (n *node) Unfollow()              {}
func (n *node) CountMismatch()         { n.mismatches++ }
func (n *node) Stored() bool           { return n.stored }

func (n *node) Progress() replica.Progress {
	return replica.Progress{Held: n.last.Seq, Written: n.last.Seq, Synced: n.last.Seq}
}

func (n *node) Follow(base journal.Position, transfer bool) peer.Install {
	if !transfer {
		return nil
	}
	n.last = base
	n.got = []string{"transfer"}
	return n
}

func (n *node) Apply(record journal.Record, _ block.Block) error {
	n.last = record.Position
	n.got = append(n.got, string(record.Ops))
	return nil
}

func (n *node) Add(chunk block.Block) error {
	n.got = append(n.got, string(chunk.Body()))
	return nil
}

func (n *node) End() {
	n.stored = true
	n.lacks = true
}

func (n *node) Segments() peer.Segments { return n }
func (n *node) Sound() bool             { return !n.lacks }
func (n *node) Link()                   { n.mayAsk = true }
func (n *node) Unlink()                 { n.mayAsk = false }

func (n *node) NextPiece(int64) (retained.Piece, bool) {
	if !n.lacks || !n.mayAsk {
		return retained.Piece{}, false
	}
	n.mayAsk = false
	return retained.Piece{Size: 5}, true
}

func (n *node) ReadPieces(pieces []retained.Piece, answer func(retained.Piece, []byte)) int {
	answer(pieces[0], []byte("piece"))
	return 1
}

func (n *node) TakePiece(_ retained.Piece, data []byte) error {
	n.got = append(n.got, string(data))
	n.lacks = false
	return nil
}

// pair is a leader, and a follower that has yet to be stepped.
type pair struct {
	t        *testing.T
	witness  register.Memory
	a, b     *node
	sender   *peer.Sender
	follower *peer.Follower
	conn     link.Conn    // b's latest
	calling  []*link.Link // at a, and yet to say anything
}

func newPair(t *testing.T, limits env.Limits) *pair {
	p := &pair{t: t}
	newNode := func(name string) *node {
		n := &node{env: envtest.New(limits)}
		n.replica = replica.New(replica.Config{
			Self: register.Member{Folder: name, Incarnation: name}, Folder: replica.Folder{ID: name},
			HasPeer: true, Bootstrap: name == "a", FreshID: name, Timeout: n.env.Limits.Timeout,
		})
		return n
	}
	p.a = newNode("a")
	p.a.replica.Follower.PeerLost()
	replicatest.Settle(p.a.replica, &p.witness, p.a.last, 0)
	p.sender = peer.NewSender(p.a.env.Env, p.a.replica, p.a, true)
	p.b = newNode("b")
	p.follower = peer.NewFollower(p.b.env.Env, &p.b.replica.Follower, p.b, func() link.Conn {
		near, far := linktest.Pipe()
		p.calling = append(p.calling, link.New(p.a.env.Env, far))
		p.conn = near
		return near
	})
	return p
}

func (p *pair) run() {
	for range 10 {
		for _, n := range []*node{p.a, p.b} {
			n.env.Pass(10 * time.Millisecond)
			replicatest.Settle(n.replica, &p.witness, n.last, n.env.Now())
		}
		p.follower.Read()
		if p.b.env.Err() == nil {
			p.follower.Offer(true)
		}
		p.follower.Write()
		for _, l := range p.calling {
			p.admit(l)
		}
		p.calling = nil
		p.sender.Read()
		p.sender.Trim()
		p.sender.Write()
	}
}

func (p *pair) admit(l *link.Link) {
	first, err := l.Next()
	if err != nil {
		p.t.Fatal(err)
	}
	offer, err := peer.ParseOffer(first)
	if err != nil || !p.sender.Admit(l, offer) {
		p.t.Fatalf("the offer %+v is not answered: %v", offer, err)
	}
}

func (p *pair) write(ops ...string) {
	for _, each := range ops {
		p.a.last = journal.Position{Epoch: p.a.replica.Epoch(), Seq: p.a.last.Seq + 1}
		p.sender.Send(journal.SealRecord(append(journal.BeginRecord(nil), each...), journal.Record{Position: p.a.last}))
	}
}

func (p *pair) expectPaired(got ...string) {
	p.t.Helper()
	p.run()
	if !slices.Equal(p.b.got, got) || !p.b.replica.InSync() || p.a.replica.Stable() != p.a.last.Seq {
		p.t.Fatalf("the backup has %q, want %q. In sync: %t; stable: %d of %d", p.b.got, got, p.b.replica.InSync(), p.a.replica.Stable(), p.a.last.Seq)
	}
}

func TestABackupCatchesUpFromTheLatestRecords(t *testing.T) {
	p := newPair(t, env.Limits{})
	p.write("one", "two")
	p.expectPaired("one", "two")
	p.write("three")
	p.expectPaired("one", "two", "three")
}

// beginTransfer leaves the follower in the middle of a state transfer.
func beginTransfer(t *testing.T) *pair {
	p := newPair(t, env.Limits{TailBytes: 1})
	p.write("one", "two")
	p.run()
	if !p.sender.WantsSnapshot() {
		t.Fatal("the leader has let go of its records, and wants no snapshot")
	}
	p.sender.SnapshotBegun()
	p.sender.SendChunks(block.Append(nil, journal.KindChunk, []byte("chunk")))
	p.write("three")
	p.run()
	return p
}

func TestAStateTransferKeepsChunksAndRecordsInOrder(t *testing.T) {
	p := beginTransfer(t)
	if !p.follower.Installing() || p.b.replica.InSync() {
		t.Fatal("the backup counts before its state is whole")
	}
	p.sender.SendChunks(block.Append(nil, journal.KindChunk, []byte("last chunk")))
	p.sender.SnapshotEnded(replica.Digest{Seq: 2})
	p.sender.SendChunks(block.Append(nil, journal.KindChunk, []byte("of a later snapshot")))
	p.expectPaired("transfer", "chunk", "three", "last chunk", "piece")
}

func TestAStateTransferThatIsCutGoesOn(t *testing.T) {
	p := beginTransfer(t)
	p.sender.SendChunks(block.Append(nil, journal.KindChunk, []byte("on its way")))
	p.write("four")
	p.conn.Close()
	p.sender.Read()
	p.sender.SendChunks(block.Append(nil, journal.KindChunk, []byte("meanwhile")))
	p.write("five")
	p.sender.SnapshotEnded(replica.Digest{Seq: 2})
	p.run()
	p.expectPaired("transfer", "chunk", "three", "on its way", "meanwhile", "four", "five", "piece")
}

func TestALeaderDoesNotWaitForEverForTheRestOfATransfer(t *testing.T) {
	p := beginTransfer(t)
	p.conn.Close()
	p.sender.Read()
	for _, waited := range []time.Duration{29 * time.Second, 2 * time.Second} {
		if !p.sender.Transferring() || p.sender.MayCopy() {
			t.Fatal("the snapshot does not wait for the link")
		}
		p.a.env.Pass(waited)
		p.sender.Trim()
	}
	if p.sender.Transferring() {
		t.Error("the snapshot still waits")
	}
}

func TestAPrimaryGetsAPieceFromItsBackup(t *testing.T) {
	p := newPair(t, env.Limits{})
	p.write("one")
	p.a.lacks = true
	p.expectPaired("one")
	if !slices.Equal(p.a.got, []string{"piece"}) {
		t.Errorf("the primary has got %q", p.a.got)
	}
}

func TestAStateTransferThatTheLeaderGivesUpEndsTheNode(t *testing.T) {
	p := beginTransfer(t)
	p.sender.Drop()
	p.run()
	if err := p.b.env.Err(); err == nil || !strings.Contains(err.Error(), "in the middle of a snapshot") {
		t.Errorf("got error %v", err)
	}
}

func TestDigestsThatDifferEndTheBackup(t *testing.T) {
	p := newPair(t, env.Limits{})
	p.write("one")
	p.expectPaired("one")
	p.sender.SnapshotEnded(replica.Digest{Seq: 1, Hash: 7})
	p.follower.SnapshotEnded(replica.Digest{Seq: 1, Hash: 8})
	p.run()
	if err := p.b.env.Err(); !errors.As(err, new(*peer.Divergence)) || p.a.mismatches != 1 {
		t.Errorf("the backup has error %v, and the primary has counted %d", err, p.a.mismatches)
	}
}

func TestAnAckOfARecordThatWasNeverMadeDropsTheBackup(t *testing.T) {
	p := newPair(t, env.Limits{})
	p.write("one")
	p.expectPaired("one")
	p.b.last.Seq = 9
	p.follower.Write()
	p.sender.Read()
	if p.sender.Linked() || !strings.Contains(p.a.env.Logged.String(), "is impossible") {
		t.Errorf("linked: %t, with the log %s", p.sender.Linked(), &p.a.env.Logged)
	}
}
