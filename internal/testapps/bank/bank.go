// Package bank has the apps on which the backup of a whole system is tested.
package bank

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Bank keeps the accounts. It subscribes to its own credits, which is how its
// shards pay each other, and to the settlements of Clearing.
type Bank struct{}

//tandem:handler
func (*Bank) onTransfer(tx *app.Tx, m *Transfer) error {
	books := State(tx)
	balance, _ := books.Balances().Get(m.From)
	books.Balances().Put(m.From, balance-int64(m.Amount))
	books.SetDebited(books.Debited() + m.Amount)
	credit := &Credit{Account: m.To, Amount: m.Amount}
	if m.Cleared {
		Wires.Send(tx, credit)
	} else {
		Credits.Send(tx, credit)
	}
	return nil
}

//tandem:handler
func (*Bank) onCredit(tx *app.Tx, m *Credit) error {
	books := State(tx)
	balance, _ := books.Balances().Get(m.Account)
	books.Balances().Put(m.Account, balance+int64(m.Amount))
	books.SetCredited(books.Credited() + m.Amount)
	return nil
}

//tandem:query
func (*Bank) onAudit(tx *app.Tx, _ *Audit) (*Totals, error) { return totals(tx), nil }

// Clearing subscribes to the bank's wires, and sends each back as a settlement.
type Clearing struct{}

//tandem:handler
func (*Clearing) onCredit(tx *app.Tx, m *Credit) error {
	State(tx).SetCredited(State(tx).Credited() + m.Amount)
	Settlements.Send(tx, m)
	return nil
}

//tandem:query
func (*Clearing) onAudit(tx *app.Tx, _ *Audit) (*Totals, error) { return totals(tx), nil }

func totals(tx *app.Tx) *Totals {
	return &Totals{Debited: State(tx).Debited(), Credited: State(tx).Credited()}
}
