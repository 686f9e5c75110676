// Package ledger has the apps that the simulator runs.
package ledger

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Keeper is the app that runs as a pair.
type Keeper struct {
	balances map[int32]int64
}

// NewKeeper returns handlers with an empty cache.
func NewKeeper() *Keeper { return &Keeper{balances: map[int32]int64{}} }

//tandem:derive
func (k *Keeper) mirror(account AccountView, deleted bool) {
	if k.balances[account.ID()] = account.Balance(); deleted {
		delete(k.balances, account.ID())
	}
}

//tandem:handler
func (k *Keeper) onOrder(tx *app.Tx, m *Order) error {
	ledger := State(tx)
	ledger.SetCount(ledger.Count() + 1)
	entry := Entry{Sender: m.Sender, Number: m.Number, Count: ledger.Count(), Result: k.carryOut(ledger.Accounts(), m), At: tx.Now()}
	Entries.Send(tx, &entry)
	Forwarded.Send(tx, &entry)
	if m.Action == ActionPoison {
		panic("poison")
	}
	return nil
}

func (k *Keeper) carryOut(accounts AccountMap, m *Order) (result int64) {
	switch m.Action {
	case ActionDeposit:
		account, _ := accounts.GetOrAdd(m.Account)
		account.SetBalance(account.Balance() + m.Amount)
		return account.Balance()
	case ActionNote:
		account, _ := accounts.GetOrAdd(m.Account)
		note, _ := account.Notes().GetOrAdd(m.Amount)
		note.SetText(m.Padding)
		return int64(account.Notes().Len())
	case ActionSurvey:
		for account := range accounts.All() {
			result += account.Balance()
			for note := range account.Notes().All() {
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
