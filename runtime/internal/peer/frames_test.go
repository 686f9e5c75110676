package peer

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/link/linktest"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

var (
	offers     = linktest.Codec[replica.Offer]{Kind: KindJoin, Parse: ParseOffer, Append: func(o replica.Offer, b []byte) []byte { return join(o).appendTo(b) }}
	declines   = linktest.Codec[replica.Holdings]{Kind: kindDecline, Parse: parseDecline, Append: func(h replica.Holdings, b []byte) []byte { return decline(h).appendTo(b) }}
	accepts    = linktest.Codec[accept]{Kind: kindAccept, Parse: parseAccept, Append: accept.appendTo}
	heartbeats = linktest.Codec[heartbeat]{Kind: kindHeartbeat, Parse: parseHeartbeat, Append: heartbeat.appendTo}
	acks       = linktest.Codec[ack]{Kind: kindAck, Parse: parseAck, Append: ack.appendTo}
	reports    = linktest.Codec[report]{Kind: kindReport, Parse: parseReport, Append: report.appendTo}
	digests    = linktest.Codec[digest]{Kind: kindDigest, Parse: parseDigest, Append: digest.appendTo}
)

func FuzzFrames(f *testing.F) {
	holdings := replica.Holdings{Cluster: "c", Reached: 9, Stale: true, History: replica.History{{Epoch: 1, Leader: "i"}, {Epoch: 3, Leader: "j", After: 7, Vouched: true}}}
	for _, b := range []block.Block{
		join{Holdings: holdings, Follows: "i"}.appendTo(nil), decline(holdings).appendTo(nil), accept{schema: "s", transfer: true}.appendTo(nil),
		heartbeat{1, true, 2}.appendTo(nil), ack{}.appendTo(nil), digest{Seq: 1, Hash: 2}.appendTo(nil), report{1, true, 2}.appendTo(nil),
		join{Transfer: &replica.PartialTransfer{Base: 1, ChunkBytes: 2}}.appendTo(nil), appendPiece(nil, kindWant, retained.Piece{Size: 9, Block: 4}, nil),
	} {
		f.Add(b.Body())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		offers.RoundTrip(t, body)
		declines.RoundTrip(t, body)
		accepts.RoundTrip(t, body)
		heartbeats.RoundTrip(t, body)
		acks.RoundTrip(t, body)
		reports.RoundTrip(t, body)
		piece, _, err := parsePiece(block.Append(nil, kindWant, body))
		if err == nil && piece.Check() == nil && piece.AnswerBytes() <= 0 {
			t.Errorf("%+v passes, and has no answer", piece)
		}
		digests.RoundTrip(t, body)
	})
}

// A join of another version is refused before any of these is sent; package compat tests that.
func TestEveryReleasesFramesKeepTheirMeaning(t *testing.T) {
	const transcript = "replication.txt"
	for _, dir := range linktest.Releases(t) {
		primary, _ := datadir.ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		old, _ := register.NewFile(filepath.Join(dir, "frames", "witness"), "museum").Read()
		a := accepts.Recorded(t, dir, transcript)[0]
		schema, err := model.Decode(a.schema)
		if err != nil || schema.Name != "museum" || a.primary.Folder != primary.ID || a.epoch != old.Epoch || !a.transfer {
			t.Errorf("%s: the accept is %+v, error %v", dir, a, err)
		}
		if d := digests.Recorded(t, dir, transcript)[0]; d.Seq != a.base.Seq {
			t.Errorf("%s: the digest %+v does not end the snapshot at %v", dir, d, a.base)
		}
		heard := heartbeats.Recorded(t, dir, transcript)
		if !slices.ContainsFunc(heard, func(h heartbeat) bool { return h.epoch == old.Epoch+1 && h.stable >= a.base.Seq }) {
			t.Errorf("%s: none of the heartbeats %+v is of the epoch that names the backup", dir, heard)
		}
		acked := acks.Recorded(t, dir, transcript)
		last := acked[len(acked)-1]
		if !last.sound || last.Held <= a.base.Seq || slices.ContainsFunc(acked, func(a ack) bool { return a.Written > a.Held || a.Synced > a.Written }) {
			t.Errorf("%s: the acks are %+v", dir, acked)
		}
	}
}

func TestEveryReleasesJoinKeepsItsMeaning(t *testing.T) {
	for _, dir := range linktest.Releases(t) {
		if filepath.Base(dir) == "v0.1.0" {
			continue // it speaks version 1
		}
		backup, _ := datadir.ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "b"))
		offer := offers.Recorded(t, dir, "replication.txt")[0]
		if offer.Member.Folder != backup.ID || offer.Last.Seq != 0 || offer.Leads {
			t.Errorf("%s: the empty folder %s joins with %+v", dir, backup.ID, offer)
		}
		held := declines.Recorded(t, dir, "decline.txt")[0]
		if held.Member.Folder != backup.ID || held.Cluster != backup.Cluster || held.Last.Seq == 0 || len(held.History) == 0 {
			t.Errorf("%s: the backup %+v declines with %+v", dir, backup, held)
		}
		reported := reports.Recorded(t, dir, "replication.txt")
		if !slices.ContainsFunc(reported, func(r report) bool { return r.linkBytes > 0 }) {
			t.Errorf("%s: the reports are %+v", dir, reported)
		}
	}
}
