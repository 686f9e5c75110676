package node

import (
	"testing"

	"github.com/tandem-platform/tandem/journal/block"
)

func FuzzPeerFrames(f *testing.F) {
	for _, b := range []block.Block{join{probe: true}.appendTo(nil), accept{schema: "s", seed: true}.appendTo(nil), decline{reason: "r"}.appendTo(nil), pulse{1, true, 2}.appendTo(nil), ack{}.appendTo(nil), digest{1, 2}.appendTo(nil),
		siteHello{model: "m", wantsFeed: true}.appendTo(nil), siteAnswer{feeds: true}.appendTo(nil), sitePlan{Parted: true}.appendTo(nil), sitePulse{stable: 3}.appendTo(nil), siteAck{stable: 4}.appendTo(nil),
	} {
		f.Add(b.Body())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		b := block.Append(nil, 0, body)
		roundTrip(t, b, parseJoin)
		roundTrip(t, b, parseAccept)
		roundTrip(t, b, parseDecline)
		roundTrip(t, b, parsePulse)
		roundTrip(t, b, parseAck)
		roundTrip(t, b, parseDigest)
		roundTrip(t, b, parseSiteHello)
		roundTrip(t, b, parseSiteAnswer)
		roundTrip(t, b, parseSitePlan)
		roundTrip(t, b, parseSitePulse)
		roundTrip(t, b, parseSiteAck)
	})
}

func roundTrip[Frame interface {
	comparable
	appendTo([]byte) []byte
}](t *testing.T, b block.Block, parse func(block.Block) (Frame, error)) {
	t.Helper()
	if first, err := parse(b); err == nil {
		if second, err := parse(first.appendTo(nil)); err != nil || second != first {
			t.Errorf("%+v comes back as %+v, error %v", first, second, err)
		}
	}
}
