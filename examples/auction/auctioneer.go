package auction

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

const firstLot = 101

// Auctioneer opens lots and closes them.
type Auctioneer struct {
	open map[int64]bool // derived from the state, so that counting them scans nothing
}

func newAuctioneer(metrics *app.Metrics) *Auctioneer {
	a := &Auctioneer{open: map[int64]bool{}}
	metrics.Gauge("auction_lots", "Lots, open or closed.", func(tx *app.Tx) float64 { return float64(State(tx).Lots().Len()) })
	metrics.Gauge("auction_open_lots", "Lots that are open for bidding.", func(*app.Tx) float64 { return float64(len(a.open)) })
	return a
}

//tandem:derive
func (a *Auctioneer) noteOpen(lot LotView, deleted bool) {
	if lot.Phase() == PhaseOpen && !deleted {
		a.open[lot.Number()] = true
	} else {
		delete(a.open, lot.Number())
	}
}

// OnStart runs once in the life of the data, before any message.
//
//tandem:start
func (*Auctioneer) OnStart(tx *app.Tx) error {
	State(tx).SetNextLot(firstLot)
	return nil
}

// OnConsign opens a lot for bidding.
//
//tandem:handler
func (*Auctioneer) OnConsign(tx *app.Tx, m *Consign) (*Standing, error) {
	if m.Title == "" || m.Seconds <= 0 {
		return nil, errors.New("a lot needs a title, and at least a second of bidding")
	}
	house := State(tx)
	lot, _ := house.Lots().GetOrAdd(house.NextLot())
	house.SetNextLot(lot.Number() + 1)
	lot.SetTitle(m.Title)
	lot.SetReserve(m.Reserve)
	lot.SetPhase(PhaseOpen)
	lot.closeAt(tx, tx.Now().Add(time.Duration(m.Seconds)*time.Second))
	return lot.standing(), nil
}

// OnHammer closes a lot, and announces the result.
//
//tandem:handler
func (*Auctioneer) OnHammer(tx *app.Tx, m *Hammer) error {
	lot, err := findLot(tx, m.Lot)
	if err != nil {
		return err
	}
	if best := lot.Best(); best.Bidder != "" && best.Amount.Compare(lot.Reserve()) >= 0 {
		lot.SetPhase(PhaseSold)
	} else {
		lot.SetPhase(PhaseUnsold)
	}
	Results.Send(tx, lot.standing())
	return nil
}
