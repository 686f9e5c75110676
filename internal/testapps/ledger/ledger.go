// Package ledger has the apps that the simulator runs.
package ledger

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Keeper is the app that runs as a pair.
type Keeper struct {
	Retained   *uint64 // unless it is nil, each entry goes in a segment, and this is the highest count so far
	OnPrefetch func(*Order, AccountView)
	balances   map[int32]int64
}

// NewKeeper returns handlers with an empty cache.
func NewKeeper() *Keeper { return &Keeper{balances: map[int32]int64{}} }

//tandem:derive
func (k *Keeper) mirror(account AccountView, deleted bool) {
	if k.balances[account.ID()] = account.Balance(); deleted {
		delete(k.balances, account.ID())
	}
}

// With this hook, orders are decoded ahead however few the accounts are.
//
//tandem:prefetch
func (k *Keeper) prefetchOrder(m *Order, account AccountView) {
	if k.OnPrefetch != nil {
		k.OnPrefetch(m, account)
	}
}

//tandem:handler
func (k *Keeper) onOrder(tx *app.Tx, m *Order) error {
	ledger := State(tx)
	ledger.SetCount(ledger.Count() + 1)
	entry := Entry{Sender: m.Sender, Number: m.Number, Count: ledger.Count(), Result: k.carryOut(tx, m), At: tx.Now()}
	Entries.Send(tx, &entry)
	Forwarded.Send(tx, &entry)
	if k.Retained != nil {
		*k.Retained = max(*k.Retained, entry.Count)
		retain(tx, &entry)
	}
	if m.Action == ActionPoison {
		panic("poison")
	}
	return nil
}

func (k *Keeper) carryOut(tx *app.Tx, m *Order) (result int64) {
	accounts := State(tx).Accounts()
	switch m.Action {
	case ActionDeposit:
		account, _ := accounts.GetOrAdd(m.Account)
		account.SetBalance(account.Balance() + m.Amount)
		if account.Deposits().Push(m.Amount); account.Deposits().Len() > 3 {
			account.Deposits().Pop()
		}
		return account.Balance()
	case ActionRemind:
		due := tx.Now().Add(time.Duration(m.Amount) * 100 * time.Millisecond)
		Timer(tx, &Reminder{Sender: m.Sender, Number: m.Number, Due: due}).At(due)
		return 0
	case ActionNote:
		account, _ := accounts.GetOrAdd(m.Account)
		note, _ := account.Notes().GetOrAdd(m.Amount)
		note.SetText(m.Padding)
		return int64(account.Notes().Len())
	case ActionSurvey:
		for balance, account := range State(tx).AccountsByBalance().Ascending() {
			result += balance
			for amount := range account.Deposits().All() {
				result += amount
			}
			for _, note := range account.Notes().All() {
				result += note.Amount() * int64(len(note.Text()))
			}
		}
		for _, balance := range k.balances {
			result += balance
		}
		return result
	}
	accounts.Delete(m.Account)
	return int64(accounts.Len())
}

//tandem:handler
func (*Keeper) onReminder(tx *app.Tx, m *Reminder) error {
	if tx.Now().Before(m.Due) {
		panic("a timer has fired early")
	}
	Reminders.Send(tx, m)
	return nil
}

//tandem:handler
func (k *Keeper) onBump(tx *app.Tx, _ *Bump) (*Bumps, error) {
	State(tx).SetBumps(State(tx).Bumps() + 1)
	return k.onPeek(tx, nil)
}

//tandem:query
func (*Keeper) onPeek(tx *app.Tx, _ *Peek) (*Bumps, error) {
	return &Bumps{Count: State(tx).Bumps()}, nil
}

// Echo is the app downstream. It numbers the entries afresh, from its own state.
type Echo struct{}

//tandem:handler
func (*Echo) onEntry(tx *app.Tx, m *Entry) error {
	ledger := State(tx)
	ledger.SetCount(ledger.Count() + 1)
	m.Count = ledger.Count()
	Entries.Send(tx, m)
	return nil
}
