// Package wallet keeps accounts on several shards. Money moves between them, is held for a while, or is paid out through a bank.
package wallet

import (
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Patience is how long a caller is kept waiting. The work goes on after that.
const Patience = 2 * time.Minute

// Wallet has no fields: the accounts, and all that is under way, are replicated state.
type Wallet struct{}

// New returns the app's handlers, which pay out through the bank at a URL.
func New(bankURL string) app.Handlers {
	return app.Join(new(Wallet), NewBank(bankURL, &http.Transport{MaxIdleConnsPerHost: 64}))
}

// OnDeposit adds money, and opens the account if it is new.
//
//tandem:handler
func (*Wallet) OnDeposit(tx *app.Tx, m *Deposit) (*Balance, error) {
	account, opened := State(tx).Accounts().GetOrAdd(m.Account)
	if opened {
		tx.Log().Info("opened an account", "account", m.Account)
	}
	account.SetAvailable(account.Available() + m.Amount)
	return account.balance(), nil
}

// OnGetBalance says what an account has.
//
//tandem:query
func (*Wallet) OnGetBalance(tx *app.Tx, m *GetBalance) (*Balance, error) {
	account, err := find(tx, m.Account)
	if err != nil {
		return nil, err
	}
	return account.balance(), nil
}

// OnTransfer takes the money, and sends it to whichever shard has the other account.
//
//tandem:handler
func (*Wallet) OnTransfer(tx *app.Tx, m *Transfer) error {
	if _, err := withdraw(tx, m.From, m.Amount); err != nil {
		return err
	}
	tx.SendSelf(&Credit{From: m.From, To: m.To, Amount: m.Amount, Ticket: tx.Defer(Patience)})
	return app.Later
}

// OnCredit ends a transfer, or sends the money back.
//
//tandem:handler
func (*Wallet) OnCredit(tx *app.Tx, m *Credit) error {
	account, found := State(tx).Accounts().Get(m.To)
	if !found {
		tx.SendSelf((*Refund)(m))
		return nil
	}
	account.SetAvailable(account.Available() + m.Amount)
	return tx.Reply(m.Ticket, nil)
}

// OnRefund ends a transfer to an account that does not exist.
//
//tandem:handler
func (*Wallet) OnRefund(tx *app.Tx, m *Refund) error {
	account, _ := State(tx).Accounts().Get(m.From)
	account.SetAvailable(account.Available() + m.Amount)
	return tx.Refuse(m.Ticket, &UnknownAccount{Account: m.To})
}

// OnPlaceHold sets money aside, until it is released or the hold expires.
//
//tandem:handler
func (*Wallet) OnPlaceHold(tx *app.Tx, m *PlaceHold) (*Balance, error) {
	account, err := withdraw(tx, m.Account, m.Amount)
	if err != nil {
		return nil, err
	}
	if _, exists := account.Holds().Get(m.Hold); exists {
		return nil, new(HoldExists) // an error undoes the withdrawal
	}
	account.Holds().Put(m.Hold, m.Amount)
	account.SetHeld(account.Held() + m.Amount)
	Timer(tx, &Expire{Account: m.Account, Hold: m.Hold}).After(m.Lasts.Value)
	return account.balance(), nil
}

// OnReleaseHold ends a hold early. One that has ended already is no error.
//
//tandem:handler
func (*Wallet) OnReleaseHold(tx *app.Tx, m *ReleaseHold) (*Balance, error) {
	account, err := find(tx, m.Account)
	if err != nil {
		return nil, err
	}
	Timer(tx, (*Expire)(m)).Cancel()
	account.release(m.Hold)
	return account.balance(), nil
}

// OnExpire ends a hold whose time is up.
//
//tandem:handler
func (*Wallet) OnExpire(tx *app.Tx, m *Expire) error {
	account, _ := State(tx).Accounts().Get(m.Account)
	account.release(m.Hold)
	return nil
}

// OnPayout takes the money, and asks the risk app whether it may leave.
//
//tandem:handler
func (*Wallet) OnPayout(tx *app.Tx, m *Payout) (*Paid, error) {
	account, err := withdraw(tx, m.Account, m.Amount)
	if err != nil {
		return nil, err
	}
	account.SetLeaving(account.Leaving() + m.Amount)
	id := tx.Start(&Screen{Account: m.Account, Amount: m.Amount})
	account.Screenings().Put(id, Screening{Iban: m.Iban, Ticket: tx.Defer(Patience)})
	return nil, app.Later
}

// OnScreened goes on to the bank, unless the risk app has declined or has not answered.
//
//tandem:answer
func (*Wallet) OnScreened(tx *app.Tx, m *Screen, err error) error {
	account, _ := State(tx).Accounts().Get(m.Account)
	payout, _ := account.Screenings().Get(tx.EffectID())
	account.Screenings().Delete(tx.EffectID())
	if err != nil {
		account.takeBack(m.Amount)
		return tx.Refuse(payout.Ticket, err)
	}
	tx.Start(&PayBank{Account: m.Account, Amount: m.Amount, Iban: payout.Iban, Ticket: payout.Ticket})
	return nil
}

// OnPaid ends a payout.
//
//tandem:answer
func (*Wallet) OnPaid(tx *app.Tx, m *PayBank, paid *Paid, err error) error {
	account, _ := State(tx).Accounts().Get(m.Account)
	switch {
	case errors.Is(err, app.ErrUnanswered): // the bank may have paid, so the money cannot be given back
		tx.Log().Error("a payout must be settled by hand", "account", m.Account, "amount", m.Amount, "effect", tx.EffectID())
		return tx.Refuse(m.Ticket, err)
	case err != nil:
		account.takeBack(m.Amount)
		return tx.Refuse(m.Ticket, err)
	}
	account.SetLeaving(account.Leaving() - m.Amount)
	return tx.Reply(m.Ticket, paid)
}

func find(tx *app.Tx, name string) (Account, error) {
	account, found := State(tx).Accounts().Get(name)
	if !found {
		return account, &UnknownAccount{Account: name}
	}
	return account, nil
}

func withdraw(tx *app.Tx, name string, amount int64) (Account, error) {
	account, err := find(tx, name)
	if err != nil {
		return account, err
	}
	if account.Available() < amount {
		return account, &InsufficientFunds{Available: account.Available()}
	}
	account.SetAvailable(account.Available() - amount)
	return account, nil
}

func (a Account) release(hold string) {
	amount, _ := a.Holds().Get(hold)
	a.Holds().Delete(hold)
	a.SetHeld(a.Held() - amount)
	a.SetAvailable(a.Available() + amount)
}

func (a Account) takeBack(amount int64) {
	a.SetLeaving(a.Leaving() - amount)
	a.SetAvailable(a.Available() + amount)
}

func (a Account) balance() *Balance {
	return &Balance{Available: a.Available(), Held: a.Held(), Leaving: a.Leaving()}
}
