package site

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/link/linktest"
)

var (
	hellos     = linktest.Codec[hello]{Kind: KindHello, Parse: parseHello, Append: hello.appendTo}
	answers    = linktest.Codec[answer]{Kind: kindAnswer, Parse: parseAnswer, Append: answer.appendTo}
	plans      = linktest.Codec[plan]{Kind: kindPlan, Parse: parsePlan, Append: plan.appendTo}
	heartbeats = linktest.Codec[heartbeat]{Kind: kindHeartbeat, Parse: parseHeartbeat, Append: heartbeat.appendTo}
	acks       = linktest.Codec[ack]{Kind: kindAck, Parse: parseAck, Append: ack.appendTo}
)

func FuzzFrames(f *testing.F) {
	for _, b := range []block.Block{
		hello{model: "m", wantsRecords: true}.appendTo(nil), answer{ships: true}.appendTo(nil), plan{Parted: true}.appendTo(nil),
		heartbeat{stable: 3}.appendTo(nil), ack{stable: 4}.appendTo(nil),
	} {
		f.Add(b.Body())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		hellos.RoundTrip(t, body)
		answers.RoundTrip(t, body)
		plans.RoundTrip(t, body)
		heartbeats.RoundTrip(t, body)
		acks.RoundTrip(t, body)
	})
}

func TestEveryReleasesFramesKeepTheirMeaning(t *testing.T) {
	const transcript = "site.txt"
	for _, dir := range linktest.Releases(t) {
		primary, _ := datadir.ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		calls := hellos.Recorded(t, dir, transcript)
		if !slices.ContainsFunc(calls, func(h hello) bool { return h.model == "museum" && h.Standby && h.wantsRecords }) {
			t.Errorf("%s: the hellos are %+v", dir, calls)
		}
		answered := answers.Recorded(t, dir, transcript)
		if !slices.ContainsFunc(answered, func(a answer) bool { return a.ships && a.Leads && a.Cluster == primary.Cluster }) {
			t.Errorf("%s: the answers are %+v", dir, answered)
		}
		p := plans.Recorded(t, dir, transcript)[0]
		heard := heartbeats.Recorded(t, dir, transcript)
		acked := acks.Recorded(t, dir, transcript)
		stable := acked[len(acked)-1].stable
		if !p.Snapshot || p.Parted || stable <= p.Base.Seq || heard[len(heard)-1].stable != stable {
			t.Errorf("%s: after the plan %+v, the heartbeats are %+v and the acks %+v", dir, p, heard, acked)
		}
	}
}
