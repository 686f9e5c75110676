package node

import (
	"reflect"
	"testing"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

func FuzzPeerFrames(f *testing.F) {
	holdings := replica.Holdings{Cluster: "c", Reached: 9, Stale: true, History: replica.History{{Epoch: 1, Leader: "i"}, {Epoch: 3, Leader: "j", After: 7, Vouched: true}}}
	for _, b := range []block.Block{join{Holdings: holdings, Follows: "i"}.appendTo(nil), accept{schema: "s", seed: true}.appendTo(nil), decline(holdings).appendTo(nil), pulse{1, true, 2}.appendTo(nil), ack{}.appendTo(nil), digest{1, 2}.appendTo(nil),
		siteHello{model: "m", wantsFeed: true}.appendTo(nil), siteAnswer{feeds: true}.appendTo(nil), sitePlan{Parted: true}.appendTo(nil), sitePulse{stable: 3}.appendTo(nil), siteAck{stable: 4}.appendTo(nil),
	} {
		f.Add(b.Body())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		b := block.Append(nil, 0, body)
		roundTrip(t, b, parseJoin)
		roundTrip(t, b, parseAccept)
		roundTrip(t, block.Append(nil, kindDecline, body), func(b block.Block) (decline, error) {
			h, err := parseDecline(b)
			return decline(h), err
		})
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

func roundTrip[Frame interface{ appendTo([]byte) []byte }](t *testing.T, b block.Block, parse func(block.Block) (Frame, error)) {
	t.Helper()
	if first, err := parse(b); err == nil {
		if second, err := parse(first.appendTo(nil)); err != nil || !reflect.DeepEqual(second, first) {
			t.Errorf("%+v comes back as %+v, error %v", first, second, err)
		}
	}
}
