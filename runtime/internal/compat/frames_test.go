package compat

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/museum"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/peer"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// answers are what each conversation's client must hear, however the node batches it.
var answers = map[string][]string{
	"call":         {"welcome at 0:0", "reply 1: outcome 0, &{[A] 1}", "reply 2: outcome 1, there is no W"},
	"send":         {"welcome at 0:0", "ack 5"},
	"send-unnamed": {"welcome at 0:0", "ack 1"},
	"subscribe":    {"welcome at 1:4", "1:1 &{[A] 1}"},
	"manage":       {"welcome at 0:0", "reply 1: outcome 0, [Sell: there is no X Sell: there is no Y Sell: there is no Z]", "reply 2: outcome 0, []"},
	"refusal":      {"final refusal"},
}

// requestNumber returns which of the client's requests has an id, counting from 1.
func (all transcript) requestNumber(t *testing.T, id uint64) int {
	var ids []uint64
	for _, b := range all.dialled() {
		if b.Kind() == frame.KindRequest {
			request, err := frame.ParseRequest(b)
			must(t, err)
			ids = append(ids, request.ID)
		}
	}
	return slices.Index(ids, id) + 1
}

// meaning reads a node's frame as today's client would, in the conversation of a transcript.
func (all transcript) meaning(t *testing.T, b block.Block) (facts []string) {
	inventory := func(m transport.Message) string {
		decoded, err := museum.News.Decode(m)
		must(t, err)
		return fmt.Sprint(decoded)
	}
	switch b.Kind() {
	case frame.KindWelcome:
		welcome, err := frame.ParseWelcome(b)
		must(t, err)
		return []string{fmt.Sprint("welcome at ", welcome.Watermark)}
	case frame.KindAck:
		position, err := frame.ParseAck(b)
		must(t, err)
		return []string{fmt.Sprint("ack ", position.Seq)}
	case frame.KindBatch:
		batch, err := frame.ParseBatch(b)
		for must(t, err); !batch.Empty(); {
			m := batch.Pop()
			facts = append(facts, fmt.Sprint(m.Position, " ", inventory(m)))
		}
	case frame.KindReply:
		reply, err := frame.ParseReply(b)
		must(t, err)
		content := string(reply.Payload)
		if reply.Type != 0 {
			content = inventory(transport.Message{Type: reply.Type, Payload: reply.Payload})
		} else if reply.Outcome == frame.Done {
			content = fmt.Sprint(causes(t, reply.Payload))
		}
		return []string{fmt.Sprintf("reply %d: outcome %d, %s", all.requestNumber(t, reply.ID), reply.Outcome, content)}
	case frame.KindRefusal:
		if frame.IsFinal(frame.Unexpected(b)) {
			return []string{"final refusal"}
		}
	}
	return facts
}

func causes(t *testing.T, listed []byte) (causes []string) {
	messages, err := frame.ParseListed(listed)
	must(t, err)
	for _, m := range messages {
		var letter transport.DeadLetter
		must(t, letter.Decode(m.Payload))
		causes = append(causes, letter.Cause)
	}
	return causes
}

func TestTodaysClientUnderstandsAnOldNode(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		for name, want := range answers {
			var got []string
			old := readTranscript(t, filepath.Join(dir, "frames", name+".txt"))
			for _, b := range old.answered() {
				got = append(got, old.meaning(t, b)...)
			}
			if slices.ContainsFunc(want, func(fact string) bool { return !slices.Contains(got, fact) }) {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	})
}

func TestTodaysNodeServesAnOldClient(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		w := newWorld(t)
		n := w.start(t.TempDir(), w.addresses(1)[0])
		n.await(func(s admin.Status) bool { return s.Role == admin.Primary })
		for _, c := range conversations {
			conn := dial(t, n.listen)
			replay(t, conn, readTranscript(t, filepath.Join(dir, "frames", c.name+".txt")), answers[c.name])
			conn.Close()
		}
		n.await(func(s admin.Status) bool { return s.OutboxMessages["news"] == 3 && s.DeadLettersWaiting == 2 })
	})
}

// replay says what the client said, each time after it has heard what the client had.
func replay(t *testing.T, conn net.Conn, old transcript, wanted []string) {
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	var heard []string
	frames := block.NewScanner(conn, frame.MaxBytes)
	for _, s := range old {
		if s.arrow == fromDialler {
			_, err := conn.Write(s.frame)
			must(t, err)
			continue
		}
		for _, fact := range old.meaning(t, s.frame) {
			for slices.Contains(wanted, fact) && !slices.Contains(heard, fact) {
				b, err := frames.Next()
				if err != nil {
					t.Fatalf("waiting for %q, after %q: %v", fact, heard, err)
				}
				heard = append(heard, old.meaning(t, b)...)
			}
		}
	}
}

// makePinnedHello records a client that names its cluster, which takes version 2 of the hello.
func makePinnedHello(w *world, n node, dir string) {
	tap := newTap(w.t, n.listen)
	pin := client.Pin{Address: tap.address(), Cluster: n.await(isPrimary).Cluster}
	desk, err := museum.Desk.Connect(w.ctx, tap.address(), client.Options{Pin: pin})
	must(w.t, err)
	desk.Close()
	tap.save(filepath.Join(dir, "frames", "pinned.txt"))
}

func TestAnOldHelloNamesItsCluster(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		folder, err := datadir.ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		must(t, err)
		hello, err := frame.ParseHello(readTranscript(t, filepath.Join(dir, "frames", "pinned.txt"))[0].frame)
		if err != nil || hello.Cluster != folder.Cluster || hello.Channel != "desk" {
			t.Errorf("got %+v, error %v; want the cluster %s", hello, err, folder.Cluster)
		}
	})
}

// acceptFollower declines each join, as a primary does, until one names the primary that it is ready to follow.
func acceptFollower(t *testing.T, primary net.Listener, decline block.Block) net.Conn {
	for {
		conn, err := primary.Accept()
		must(t, err)
		join, err := block.NewScanner(conn, frame.MaxBytes).Next()
		must(t, err)
		offer, err := peer.ParseOffer(join)
		must(t, err)
		if offer.Follows != "" {
			return conn
		}
		_, err = conn.Write(decline)
		must(t, err)
		conn.Close()
	}
}

// The frames' fields are checked beside their parsers, in package peer.
func TestTodaysBackupFollowsAnOldPrimary(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		const kindDigest = 37
		w := newWorld(t)
		primary := listen(t)
		data := t.TempDir()
		n := w.start(data, w.addresses(1)[0], "--peer", primary.Addr().String(), "--witness", "file:"+filepath.Join(dir, "frames", "witness"))
		defer context.AfterFunc(w.ctx, func() { primary.Close() })()
		conn := acceptFollower(t, primary, readTranscript(t, filepath.Join(dir, "frames", "first-join.txt")).answered()[0])
		defer conn.Close()

		var last journal.Record
		var hashRecord, hash uint64
		for _, b := range readTranscript(t, filepath.Join(dir, "frames", "replication.txt")).answered() {
			_, err := conn.Write(b)
			must(t, err)
			switch b.Kind() {
			case journal.KindRecord:
				last, err = journal.ParseRecord(b)
				must(t, err)
			case kindDigest:
				endsTransfer := hashRecord == 0
				digest := wire.NewReader(b.Body())
				hashRecord = digest.Uint(64)
				hash = digest.Uint(64)
				if endsTransfer {
					// A backup that is still busy with one snapshot would skip the next.
					n.await(func(s admin.Status) bool { return s.Record >= hashRecord && !s.Snapshotting })
				}
			}
		}
		s := n.await(func(s admin.Status) bool { return s.Synced == last.Seq && !s.Snapshotting })
		if s.HashRecord != hashRecord || s.Hash != hash {
			t.Errorf("the old primary's hash at %d was %d, and the backup's status is %+v", hashRecord, hash, s)
		}
		checkState(t, data)
	})
}

// The first release speaks replication version 1, whose nodes cannot compare their histories.
func TestTodaysNodeRefusesAnOldPeerAndGivesTheStep(t *testing.T) {
	const step = "stop the node that has the older, and start it with the newer program"
	dir := filepath.Join("testdata", "v0.1.0", "frames")
	w, oldPeer := newWorld(t), listen(t)
	defer context.AfterFunc(w.ctx, func() { oldPeer.Close() })()
	n := w.start(t.TempDir(), w.addresses(1)[0], "--peer", oldPeer.Addr().String())
	go func() {
		refusal := frame.Refusal{Final: true, Reason: "malformed frame: the peer speaks replication version 2, and this node version 1"}
		for conn, err := oldPeer.Accept(); err == nil; conn, err = oldPeer.Accept() {
			_, _ = block.NewScanner(conn, frame.MaxBytes).Next()
			_, _ = conn.Write(refusal.AppendTo(nil))
			conn.Close()
		}
	}()
	n.await(func(s admin.Status) bool { return s.Role == admin.Waiting && strings.Contains(s.WaitsFor, step) })

	conn := dial(t, n.listen)
	defer conn.Close()
	_, err := conn.Write(readTranscript(t, filepath.Join(dir, "replication.txt"))[0].frame)
	must(t, err)
	answer, err := block.NewScanner(conn, frame.MaxBytes).Next()
	must(t, err)
	if refusal := frame.Unexpected(answer); !frame.IsFinal(refusal) || !strings.Contains(refusal.Error(), step) {
		t.Errorf("an old join is answered with %v", refusal)
	}
}
