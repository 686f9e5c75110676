// Package tally has the apps on which sharding is tested.
package tally

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Keeper keeps the accounts.
type Keeper struct{}

//tandem:start
func (*Keeper) start(tx *app.Tx) error {
	State(tx).SetStarted(State(tx).Started() + 1)
	return nil
}

//tandem:handler
func (*Keeper) onAdd(tx *app.Tx, m *Add) error {
	account, _ := State(tx).Accounts().GetOrAdd(m.Account)
	account.SetCount(account.Count() + 1)
	State(tx).SetHandled(State(tx).Handled() + 1)
	if account.Recent().Push(account.Count()); account.Recent().Len() > 3 {
		account.Recent().Pop()
	}
	if m.Note != "" {
		note, _ := account.Notes().GetOrAdd(account.Count() % 2)
		note.Lines().Append(m.Note)
	}
	if m.Remind {
		Timer(tx, &Reminder{Account: m.Account, Count: account.Count()}).After(300 * time.Millisecond)
	}
	total := Total{Account: m.Account, Count: account.Count(), Bonus: account.Bonus(), Raises: uint64(State(tx).Raises().Len())}
	for count := range account.Recent().All() {
		total.Recent = cmp.Or(total.Recent, count)
	}
	for _, note := range account.Notes().All() {
		for _, line := range note.Lines().All() {
			total.Notes += uint64(len(line))
		}
	}
	Totals.Send(tx, &total)
	return nil
}

//tandem:handler
func (*Keeper) onRaise(tx *app.Tx, m *Raise) error {
	State(tx).Raises().Append(m.Name)
	for _, account := range State(tx).Accounts().All() {
		account.SetBonus(account.Bonus() + 1)
	}
	return nil
}

//tandem:handler
func (*Keeper) onReminder(tx *app.Tx, m *Reminder) error {
	if _, found := State(tx).Accounts().Get(m.Account); !found {
		return fmt.Errorf("the timer of %s is on another shard than its account", m.Account)
	}
	Totals.Send(tx, m)
	return nil
}

//tandem:handler
func (*Keeper) onBump(tx *app.Tx, m *Bump) (*Bumps, error) {
	count, _ := State(tx).Tellers().Get(m.Teller)
	State(tx).Tellers().Put(m.Teller, count+1)
	return &Bumps{Count: count + 1}, nil
}

//tandem:handler
func (*Keeper) onGift(tx *app.Tx, m *Gift) error {
	for _, name := range []string{m.Giver, m.Taker} {
		account, _ := State(tx).Accounts().GetOrAdd(name)
		account.SetCount(account.Count() + 1)
	}
	return nil
}

//tandem:command
func (*Keeper) onRehome(tx *app.Tx, _ *Rehome) error {
	accounts := State(tx).Accounts()
	for name, account := range accounts.All() {
		if !accounts.Owns(name) {
			Totals.Send(tx, &Total{Account: name, Count: account.Count()})
			accounts.DeleteMisplaced(name)
		}
	}
	return nil
}

//tandem:query
func (*Keeper) onSurvey(tx *app.Tx, _ *Survey) (*Census, error) {
	census := &Census{Raises: uint64(State(tx).Raises().Len()), Started: State(tx).Started()}
	for range State(tx).AccountsByCount().Ascending() {
		census.Accounts++
	}
	return census, nil
}

// Echo is the app downstream. It counts each account's totals afresh.
type Echo struct{}

//tandem:handler
func (*Echo) onTotal(tx *app.Tx, m *Total) error {
	account, _ := State(tx).Accounts().GetOrAdd(m.Account)
	if account.SetCount(account.Count() + 1); account.Count() != m.Count {
		m.Account = fmt.Sprintf("%s, out of turn after %d", m.Account, account.Count()-1)
	}
	Echoes.Send(tx, m)
	return nil
}
