// Package bank is the app that fault runs and scale runs use.
package bank

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Teller is the app's handlers.
type Teller struct{}

// New returns the handlers.
func New() *Teller { return new(Teller) }

func (a Account) add(tx *app.Tx, amount int64) {
	a.SetBalance(a.Balance() + amount)
	a.SetChanges(a.Changes() + 1)
	a.SetChangedAt(tx.Now())
}

//tandem:handler
func (*Teller) onDeposit(tx *app.Tx, m *Deposit) error {
	account, _ := State(tx).Accounts().GetOrAdd(m.Account)
	account.add(tx, m.Amount)
	return nil
}

//tandem:handler
func (*Teller) onTransfer(tx *app.Tx, m *Transfer) error {
	from, _ := State(tx).Accounts().GetOrAdd(m.From)
	to, _ := State(tx).Accounts().GetOrAdd(m.To)
	done := from.Balance() >= m.Amount
	if done {
		from.add(tx, -m.Amount)
		to.add(tx, m.Amount)
	}
	Outcomes.Send(tx, &Outcome{ID: m.ID, Done: done, FromBalance: from.Balance(), ToBalance: to.Balance()})
	return nil
}

//tandem:handler
func (*Teller) onCount(tx *app.Tx, _ *Count) error {
	var totals Totals
	for _, account := range State(tx).Accounts().All() {
		totals.Accounts++
		totals.Money += account.Balance()
	}
	Reports.Send(tx, &totals)
	return nil
}
