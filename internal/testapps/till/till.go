// Package till is the app that the tests of the gateway and its commands talk to.
package till

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Handlers keep one balance.
type Handlers struct{}

// OnDeposit replies with the new balance.
//
//tandem:handler
func (*Handlers) OnDeposit(tx *app.Tx, m *Deposit) (*Balance, error) {
	return add(tx, m.Amount), nil
}

// OnWithdraw fails, after changing the state, if the till is short.
//
//tandem:handler
func (*Handlers) OnWithdraw(tx *app.Tx, m *Withdraw) error {
	if left := add(tx, -m.Amount); left.Amount < 0 {
		return fmt.Errorf("the till is %d short", -left.Amount)
	}
	return nil
}

func add(tx *app.Tx, amount int64) *Balance {
	balance := &Balance{Amount: State(tx).Balance() + amount}
	State(tx).SetBalance(balance.Amount)
	Balances.Send(tx, balance)
	return balance
}

// OnPeek replies with the balance.
//
//tandem:query
func (*Handlers) OnPeek(tx *app.Tx, _ *Peek) (*Balance, error) {
	return &Balance{Amount: State(tx).Balance()}, nil
}

// OnReceipt echoes, through the generated codec.
//
//tandem:handler
func (*Handlers) OnReceipt(_ *app.Tx, m *Receipt) (*Receipt, error) { return m, nil }

// OnFlood sends receipts of a given size.
//
//tandem:handler
func (*Handlers) OnFlood(tx *app.Tx, m *Flood) error {
	receipt := &Receipt{Image: make([]byte, m.Bytes)}
	for range m.Count {
		Receipts.Send(tx, receipt)
	}
	return nil
}

// OnCorrect is for operators only.
//
//tandem:command
func (*Handlers) OnCorrect(tx *app.Tx, m *Correct) (*Balance, error) {
	if m.By == 0 {
		return nil, errors.New("there is nothing to correct")
	}
	return add(tx, m.By), nil
}
