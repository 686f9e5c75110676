package apptest_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/glue"
)

// Of two shards, shard 0 owns "abc" and teller 2, and shard 1 owns "ann" and teller 1.
const (
	ours, theirs           = "abc", "ann"
	ourTeller, theirTeller = 2, 1
)

// probe is the tally with one function in place of each handler.
type probe struct {
	handle, start func(*app.Tx)
}

func (p probe) Bind() glue.Binding {
	b := new(tally.Keeper).Bind()
	for i := range b.Handlers {
		b.Handlers[i].Handle = func(tx *glue.Tx, _ []byte) error {
			p.handle((*app.Tx)(tx))
			return nil
		}
	}
	if p.start != nil {
		b.Start = append(b.Start, func(tx *glue.Tx) error {
			p.start((*app.Tx)(tx))
			return nil
		})
	}
	return b
}

func (p probe) on(t *testing.T, shards int) *apptest.App {
	return apptest.NewSharded(t, shards, func() probe { return p })
}

var expectError = testkit.ExpectError

var must = testkit.Must

func TestEveryKeyedAccessorKeepsToItsShard(t *testing.T) {
	for name, use := range map[string]func(root tally.Tally, account string, teller int32){
		"EntityMap.Get":      func(root tally.Tally, account string, _ int32) { root.Accounts().Get(account) },
		"EntityMap.GetOrAdd": func(root tally.Tally, account string, _ int32) { root.Accounts().GetOrAdd(account) },
		"EntityMap.Delete":   func(root tally.Tally, account string, _ int32) { root.Accounts().Delete(account) },
		"Map.Get":            func(root tally.Tally, _ string, teller int32) { root.Tellers().Get(teller) },
		"Map.Put":            func(root tally.Tally, _ string, teller int32) { root.Tellers().Put(teller, 1) },
		"Map.Delete":         func(root tally.Tally, _ string, teller int32) { root.Tellers().Delete(teller) },
		"Set.Has":            func(root tally.Tally, account string, _ int32) { root.Flagged().Has(account) },
		"Set.Add":            func(root tally.Tally, account string, _ int32) { root.Flagged().Add(account) },
		"Set.Delete":         func(root tally.Tally, account string, _ int32) { root.Flagged().Delete(account) },
	} {
		t.Run(name, func(t *testing.T) {
			send := func(shards int, account string, teller int32) error {
				a := probe{handle: func(tx *app.Tx) { use(tally.State(tx), account, teller) }}.on(t, shards)
				return apptest.On(a, tally.Adds).Send(&tally.Add{Account: ours})
			}
			must(t, send(1, theirs, theirTeller))
			must(t, send(2, ours, ourTeller))
			expectError(t, send(2, theirs, theirTeller), "belongs to shard 1, and this is shard 0 of 2")
		})
	}
}

func TestEveryKindOfHandlerKeepsToItsShard(t *testing.T) {
	remind := func(tx *app.Tx) {
		if tally.State(tx).Accounts().Owns(ours) {
			tally.Timer(tx, &tally.Reminder{Account: ours}).After(time.Second)
		}
	}
	for name, run := range map[string]func(*apptest.App) error{
		"message":   func(a *apptest.App) error { return apptest.On(a, tally.Adds).Send(&tally.Add{Account: ours}) },
		"broadcast": func(a *apptest.App) error { return apptest.On(a, tally.Adds).Send(&tally.Raise{}) },
		"call": func(a *apptest.App) error {
			return apptest.On(a, tally.Calls).Call(&tally.Bump{Teller: ourTeller}, nil)
		},
		"query":   func(a *apptest.App) error { return apptest.On(a, tally.Calls).Call(&tally.Survey{}, nil) },
		"command": func(a *apptest.App) error { return a.Command(&tally.Rehome{}, nil) },
		"timer": func(a *apptest.App) error {
			a.Advance(time.Second)
			return errors.New(a.DeadLetters()[0].Cause)
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := probe{start: remind, handle: func(tx *app.Tx) { tally.State(tx).Accounts().Get(theirs) }}.on(t, 2)
			a.Failover()
			expectError(t, run(a), `key "ann" of accounts belongs to shard 1, and this is shard 0 of 2; use it from a message that has that key, or skip it here unless Owns(key) is true`)
		})
	}
}

func TestAHandlerThatRecoversIsUndoneAllTheSame(t *testing.T) {
	var accounts int
	a := probe{handle: func(tx *app.Tx) {
		defer func() { _ = recover() }()
		accounts = tally.State(tx).Accounts().Len()
		tally.State(tx).Accounts().GetOrAdd(ours)
		tally.Totals.Send(tx, &tally.Total{})
		tally.State(tx).Accounts().GetOrAdd(theirs)
	}}.on(t, 2)
	for range 2 {
		expectError(t, apptest.On(a, tally.Adds).Send(&tally.Add{Account: ours}), "belongs to shard 1")
	}
	if sent := apptest.On(a, tally.Totals).Discard(); accounts != 0 || sent != 0 {
		t.Errorf("it left %d accounts and %d messages", accounts, sent)
	}
}

func TestAStartHookSeedsEachKeyOnItsOwner(t *testing.T) {
	const shards, seeds = 3, 100
	seed := func(tx *app.Tx) {
		accounts := tally.State(tx).Accounts()
		for i := range seeds {
			name := fmt.Sprint("account-", i)
			if accounts.Owns(name) {
				accounts.GetOrAdd(name)
			}
		}
	}
	var counts []int
	count := func(tx *app.Tx) { counts = append(counts, tally.State(tx).Accounts().Len()) }
	must(t, apptest.On(probe{start: seed, handle: count}.on(t, shards), tally.Adds).Send(&tally.Raise{}))
	if len(counts) != shards || counts[0]+counts[1]+counts[2] != seeds || min(counts[0], counts[1], counts[2]) == 0 {
		t.Errorf("the shards have %v of the %d accounts", counts, seeds)
	}
}

func TestMessagesGoWhereAClientWouldSendThem(t *testing.T) {
	a := apptest.NewSharded(t, 2, func() *tally.Keeper { return new(tally.Keeper) })
	adds := apptest.On(a, tally.Adds)
	must(t, adds.Send(&tally.Add{Account: theirs, Remind: true}))
	must(t, adds.Send(&tally.Raise{}))
	a.Failover()
	a.Redeliver()
	a.Advance(time.Second)
	for index, want := range []tally.Census{{Raises: 1, Started: 1}, {Accounts: 1, Raises: 1, Started: 1}} {
		var got tally.Census
		must(t, apptest.On(a.OnShard(index), tally.Calls).Call(&tally.Survey{}, &got))
		if got != want {
			t.Errorf("shard %d has %+v, want %+v", index, got, want)
		}
	}
	first := apptest.On(a.OnShard(0), tally.Totals).Discard()
	all := apptest.On(a, tally.Totals).Discard()
	if first != 0 || all != 2 {
		t.Errorf("shard 0 sent %d messages and both %d; want a total and a reminder from shard 1", first, all)
	}
	expectError(t, apptest.On(a.OnShard(1), tally.Adds).Send(&tally.Add{Account: ours}), "its key belongs to shard 0")
	expectError(t, a.Retry(a.DeadLetters()[0]), "this is shard 1 of 2")
}

func TestDeleteMisplacedDeletesOnlyWhatAnotherShardOwns(t *testing.T) {
	a := apptest.NewSharded(t, 2, func() tally.Unpartitioned { return tally.Unpartitioned{} })
	must(t, apptest.On(a, tally.Calls).Call(&tally.Gift{Giver: ours, Taker: theirs}, nil))
	var deleted [3]bool
	var left int
	repair := probe{handle: func(tx *app.Tx) {
		accounts := tally.State(tx).Accounts()
		for i, name := range []string{ours, theirs, theirs} {
			deleted[i] = accounts.DeleteMisplaced(name)
		}
		left = accounts.Len()
	}}
	must(t, apptest.Upgrade(a, func() probe { return repair }))
	must(t, a.Command(&tally.Rehome{}, nil))
	if deleted != [3]bool{false, true, false} || left != 1 {
		t.Errorf("it deleted %v, and left %d accounts", deleted, left)
	}
}
