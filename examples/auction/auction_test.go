package auction

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

type saleroom struct {
	*apptest.App
	t *testing.T
}

func newSaleroom(t *testing.T) saleroom { return saleroom{apptest.New(t, New), t} }

// consign opens a lot for a minute, and returns its number.
func (s saleroom) consign(reserve string) int64 {
	s.t.Helper()
	var standing Standing
	if err := apptest.On(s.App, Requests).Call(&Consign{Title: "a clock", Reserve: decimal.Must(reserve), Seconds: 60}, &standing); err != nil {
		s.t.Fatal(err)
	}
	return standing.Lot
}

// bid bids, and checks the refusal, which is empty for a bid that is taken.
func (s saleroom) bid(lot int64, bidder, amount, refusal string) {
	s.t.Helper()
	err := apptest.On(s.App, Requests).Call(&Bid{Lot: lot, Bidder: bidder, Amount: decimal.Must(amount)}, nil)
	if (err == nil) != (refusal == "") || err != nil && err.Error() != refusal {
		s.t.Fatalf("got error %v, want %q", err, refusal)
	}
}

func (s saleroom) expectResults(want ...string) {
	s.t.Helper()
	var got []string
	for _, m := range apptest.On(s.App, Results).Received() {
		result := m.(*Standing)
		got = append(got, fmt.Sprintf("%d %v %v", result.Lot, result.Phase, result.Best))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Fatalf("got %q, want %q", got, want)
	}
}

func TestTheBestBidWinsIfItMeetsTheReserve(t *testing.T) {
	s := newSaleroom(t)
	met, missed := s.consign("50"), s.consign("50")
	s.consign("0")
	s.bid(met, "north", "40", "")
	s.bid(met, "south", "40.00", "a bid must be over 40")
	s.bid(met, "south", "50", "")
	s.bid(missed, "north", "49.99", "")
	s.bid(missed, "", "60", "a bid needs a bidder")
	s.bid(7, "north", "1", "there is no lot 7")

	s.Advance(time.Minute)
	s.expectResults("101 Sold {south 50}", "102 Unsold {north 49.99}", "103 Unsold { 0}")
	s.bid(met, "north", "90", "lot 101 has closed")
}

func TestALateBidPutsOffTheHammerWhichFallsOnce(t *testing.T) {
	s := newSaleroom(t)
	lot := s.consign("1")
	s.Advance(59 * time.Second)
	s.bid(lot, "north", "5", "")
	s.Failover()

	s.Advance(timeToAnswer - time.Millisecond)
	s.expectResults()
	s.Advance(time.Millisecond)
	s.expectResults("101 Sold {north 5}")

	s.Failover()
	s.Advance(time.Hour)
	s.expectResults()
	var standing Standing
	if err := apptest.On(s.App, Requests).Call(&GetLot{Lot: lot}, &standing); err != nil || standing.Phase != PhaseSold {
		t.Errorf("got %+v, error %v", standing, err)
	}
}

func TestLotNumbersAreNeitherRepeatedNorSkipped(t *testing.T) {
	s := newSaleroom(t)
	for want := int64(firstLot); want < firstLot+3; want++ {
		if got := s.consign("1"); got != want {
			t.Errorf("got lot %d, want %d", got, want)
		}
		s.Failover()
		s.Redeliver()
	}
}

func TestGaugesFollowTheStateAndCountersTheNode(t *testing.T) {
	s := newSaleroom(t)
	expect := func(want ...float64) {
		t.Helper()
		got := []float64{
			s.Metric("auction_lots"), s.Metric("auction_open_lots"),
			s.Metric(`auction_bids_total{outcome="taken"}`), s.Metric(`auction_bids_total{outcome="too_low"}`),
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	s.consign("1")
	s.Advance(time.Minute)
	lot := s.consign("1")
	s.bid(lot, "north", "5", "")
	s.Redeliver()
	s.bid(lot, "south", "4", "a bid must be over 5")
	expect(2, 1, 1, 1)
	s.Failover()
	expect(2, 1, 0, 0)
}
