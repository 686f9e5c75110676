// Package risk decides whether the wallet may pay money out.
package risk

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// DailyLimit is how much an account may ask to pay out, in the 24 hours from its first payout.
const DailyLimit = 100_000

// Handlers has no fields: all that it knows is replicated state.
type Handlers struct{}

// New returns the app's handlers.
func New() *Handlers { return new(Handlers) }

// OnScreen counts a payout, or declines it.
//
//tandem:handler
func (*Handlers) OnScreen(tx *app.Tx, m *Screen) error {
	before, known := State(tx).Today().Get(m.Account)
	if before+m.Amount > DailyLimit {
		return &Declined{Reason: fmt.Sprint("only ", DailyLimit-before, " more may be paid out today")}
	}
	State(tx).Today().Put(m.Account, before+m.Amount)
	if !known {
		Timer(tx, &Forget{Account: m.Account}).After(24 * time.Hour)
	}
	return nil
}

// OnForget starts an account's day afresh.
//
//tandem:handler
func (*Handlers) OnForget(tx *app.Tx, m *Forget) error {
	State(tx).Today().Delete(m.Account)
	return nil
}
