// Package auction is an auction house whose messages and state are declared in X Platform's XML.
package auction

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// New returns the app: two types of handlers that share one state, and their metrics.
func New() app.Handlers {
	metrics := new(app.Metrics)
	return app.Join(newAuctioneer(metrics), newBidding(metrics), metrics)
}

func findLot(tx *app.Tx, number int64) (Lot, error) {
	lot, found := State(tx).Lots().Get(number)
	if !found {
		return lot, fmt.Errorf("there is no lot %d", number)
	}
	return lot, nil
}

// closeAt sets the lot's one timer, or moves it.
func (l Lot) closeAt(tx *app.Tx, closes time.Time) {
	l.SetCloses(closes)
	Timer(tx, &Hammer{Lot: l.Number()}).At(closes)
}

func (l Lot) standing() *Standing {
	return &Standing{Lot: l.Number(), Title: l.Title(), Phase: l.Phase(), Best: l.Best(), Closes: l.Closes()}
}
