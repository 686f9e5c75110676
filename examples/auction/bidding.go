package auction

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

// Rivals get this long to answer a bid, so a last-second one gains nothing.
const timeToAnswer = 10 * time.Second

// Bidding serves the bidders.
type Bidding struct{ taken, tooLow *app.Counter }

func newBidding(metrics *app.Metrics) *Bidding {
	bids := func(outcome string) *app.Counter {
		return metrics.Counter("auction_bids_total", "Bids on open lots.", app.Label{Name: "outcome", Value: outcome})
	}
	return &Bidding{taken: bids("taken"), tooLow: bids("too_low")}
}

// OnBid takes a bid that beats the best so far.
//
//tandem:handler
func (b *Bidding) OnBid(tx *app.Tx, m *Bid) (*Standing, error) {
	lot, err := findLot(tx, m.Lot)
	switch {
	case err != nil:
		return nil, err
	case !tx.Now().Before(lot.Closes()): // not the phase, since a timer may fire late
		return nil, fmt.Errorf("lot %d has closed", m.Lot)
	case m.Bidder == "":
		return nil, errors.New("a bid needs a bidder")
	case m.Amount.Compare(lot.Best().Amount) <= 0:
		b.tooLow.Add(1) // a count is not undone with its handler
		return nil, fmt.Errorf("a bid must be over %v", lot.Best().Amount)
	}
	lot.SetBest(Offer{Bidder: m.Bidder, Amount: m.Amount})
	if earliest := tx.Now().Add(timeToAnswer); lot.Closes().Before(earliest) {
		lot.closeAt(tx, earliest)
	}
	b.taken.Add(1)
	return lot.standing(), nil
}

// OnGetLot says where a lot stands.
//
//tandem:query
func (*Bidding) OnGetLot(tx *app.Tx, m *GetLot) (*Standing, error) {
	lot, err := findLot(tx, m.Lot)
	if err != nil {
		return nil, err
	}
	return lot.standing(), nil
}
