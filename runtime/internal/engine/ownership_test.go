package engine_test

import (
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Of two shards, shard 1 owns this key.
const foreignKey = "ann"

// newFirstOfTwo returns an engine that founds shard 0 of 2 if it leads.
func newFirstOfTwo(t *testing.T, binding txn.Binding) *engine.Engine {
	return newFounder(t, binding, engine.Founding{Layout: shard.Layout{{"a:1"}, {"b:1"}}})
}

func newFounder(t *testing.T, binding txn.Binding, founding engine.Founding) *engine.Engine {
	e, err := engine.New(binding, engine.Config{
		Outbox: outbox.Config{MemoryBytes: 1 << 40, LimitBytes: 1 << 40, ChunkBytes: 256}, RecordBytes: 1 << 30, Log: slog.New(slog.DiscardHandler),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
		Founding: founding,
	})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func addForeignAccount(tx *txn.Tx) error {
	tally.State((*app.Tx)(tx)).Accounts().GetOrAdd(foreignKey)
	return nil
}

func TestStartHooksAndLocalJobsKeepToTheirShard(t *testing.T) {
	binding := new(tally.Keeper).Bind()
	binding.Start = append(binding.Start, addForeignAccount)
	seeding := newFirstOfTwo(t, binding)
	seeding.Lead()
	for name, err := range map[string]error{
		"start hook": seeding.Start(),
		"local job":  lead(t, newFirstOfTwo(t, new(tally.Keeper).Bind())).RunLocal(addForeignAccount, false),
	} {
		if err == nil || !strings.Contains(err.Error(), `key "ann" of accounts belongs to shard 1`) {
			t.Errorf("the %s gave %v", name, err)
		}
	}
}

func TestAMessageWithAKeyCannotChangeASharedField(t *testing.T) {
	own := tally.Add{Account: "abc"} // of shard 0
	for name, c := range map[string]struct {
		change func(tally.Tally)
		want   string
	}{
		"a plain field": {func(s tally.Tally) { s.SetStarted(9) }, "started is shared"},
		"a collection":  {func(s tally.Tally) { s.Raises().Append("x") }, "raises is shared"},
		"other fields": {func(s tally.Tally) {
			s.SetHandled(9)
			account, _ := s.Accounts().GetOrAdd(own.Account)
			account.Notes().GetOrAdd(1)
		}, ""},
	} {
		binding := new(tally.Keeper).Bind()
		for i := range binding.Handlers {
			binding.Handlers[i].Handle = func(tx *txn.Tx, _ []byte) error {
				c.change(tally.State((*app.Tx)(tx)))
				tally.Timer((*app.Tx)(tx), &tally.Reminder{}).After(time.Hour)
				return nil
			}
		}
		e := lead(t, newFirstOfTwo(t, binding))
		_, err := e.Call(e.Channels.Named("adds"), engine.Call{Type: tally.TypeOfAdd, Payload: own.AppendTo(nil)})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v", name, err)
		}
		_, err = e.Call(e.Channels.Named("adds"), engine.Call{Type: tally.TypeOfRaise, Payload: new(tally.Raise).AppendTo(nil)})
		if err != nil {
			t.Errorf("%s, in a broadcast: %v", name, err)
		}
	}
}

func TestCleanupDeletesAnEntryThatIsTooLargeForOneTransaction(t *testing.T) {
	if testing.Short() {
		t.Skip("it has one goroutine, and takes over a minute under the race detector")
	}
	const parts, rowsInPart = 6, 500_000 // each takes about 12 bytes to delete
	e := lead(t, newFounder(t, new(tally.Keeper).Bind(), engine.Founding{}))
	for range parts {
		err := e.RunLocal(func(tx *txn.Tx) error {
			account, _ := tally.State((*app.Tx)(tx)).Accounts().GetOrAdd(foreignKey)
			for range rowsInPart {
				account.Recent().Push(1)
			}
			return nil
		}, false)
		if err != nil {
			t.Fatal(err)
		}
		e.Seal(0, false)
	}
	deleteWhole := func(tx *txn.Tx) error {
		tally.State((*app.Tx)(tx)).Accounts().Delete(foreignKey)
		return nil
	}
	if err := e.RunLocal(deleteWhole, false); err == nil {
		t.Fatal("the entry fits in one transaction")
	}
	plan := move.Plan{Generation: 1, Count: 1, Next: "a:1/b:1"}
	answer, refusal := takeUnder(t, e, plan, pause, beginCopy, move.Step{Action: move.Enter, Phase: move.CleaningUp}, move.Step{Action: move.CleanUp})
	if !answer.Done || e.Entities() != 1 {
		t.Errorf("%d entities are left; done: %t %s", e.Entities(), answer.Done, refusal)
	}
}

func TestABackupKnowsWhichKeysItOwns(t *testing.T) {
	var owns []bool
	binding := new(tally.Keeper).Bind()
	binding.State.Gauges = []txn.Gauge{{Read: func(tx *txn.Tx) float64 {
		owns = append(owns, tally.State((*app.Tx)(tx)).Accounts().Owns(foreignKey))
		return 0
	}}}
	backup := newFirstOfTwo(t, binding)
	backup.ReadGauges(time.Time{}, map[exposition.Series]float64{})
	record, err := journal.ParseRecord(lead(t, newFirstOfTwo(t, new(tally.Keeper).Bind())).Seal(0, false))
	if err == nil {
		err = backup.Apply(record)
	}
	backup.ReadGauges(time.Time{}, map[exposition.Series]float64{})
	if err != nil || !slices.Equal(owns, []bool{true, false}) {
		t.Errorf("before and after it learns its place, Owns gave %v; error %v", owns, err)
	}
}

// The coordinator refuses to get this far, so this is the second line of defence.
func TestCleanupLeavesWhatWasNeverCopied(t *testing.T) {
	unconfined := lead(t, newFirstOfTwo(t, tally.Unpartitioned{}.Bind()))
	err := unconfined.RunLocal(func(tx *txn.Tx) error {
		tally.Timer((*app.Tx)(tx), &tally.Reminder{Account: foreignKey}).After(time.Hour)
		return addForeignAccount(tx)
	}, false)
	if err != nil {
		t.Fatal(err)
	}
	e := newFirstOfTwo(t, new(tally.Keeper).Bind())
	for scan := unconfined.BeginScan(); !scan.Done(); {
		scan.Advance(1 << 20)
		eachChunk(scan.Take(), func(ops []byte) {
			if err := e.Restore(ops); err != nil {
				t.Fatal(err)
			}
		})
	}
	entities := lead(t, e).Entities()
	plan := move.Plan{Generation: 1, Count: 2, Next: "a:1/b:1/c:1"}
	answer, refusal := takeUnder(t, e, plan, pause, beginCopy, move.Step{Action: move.Enter, Phase: move.CleaningUp}, move.Step{Action: move.CleanUp})
	if !answer.Done || e.Entities() != entities || e.Timers.Len() != 1 {
		t.Errorf("%d of %d entities and %d of 1 timers are left; done: %t %s", e.Entities(), entities, e.Timers.Len(), answer.Done, refusal)
	}
}

func TestARemovedShardHandsOnATimerWithAnotherShardsKey(t *testing.T) {
	var shards []*engine.Engine
	for index := range 3 {
		founding := engine.Founding{Index: index, Layout: shard.Layout{{"a:1"}, {"b:1"}, {"c:1"}}}
		shards = append(shards, lead(t, newFounder(t, new(tally.Keeper).Bind(), founding)))
	}
	const timers = 30 // with keys of every shard
	err := shards[2].RunLocal(func(tx *txn.Tx) error {
		for i := range timers {
			tally.Timer((*app.Tx)(tx), &tally.Reminder{Account: strconv.Itoa(i)}).After(time.Hour)
		}
		return nil
	}, false)
	if err != nil {
		t.Fatal(err)
	}
	plan := move.Plan{Generation: 1, Count: 3, Next: "a:1/b:1"}
	for to := range 2 {
		exported, refusal := takeUnder(t, shards[2], plan, pause, beginCopy, move.Step{Action: move.Export, From: 2, To: to, Limit: move.MaxDataBytes})
		if !exported.Done {
			t.Fatalf("the export has not ended: %s", refusal)
		}
		takeUnder(t, shards[to], plan, pause, beginCopy, move.Step{Action: move.Import, From: 2, To: to, Data: exported.Data})
	}
	kept := shards[0].Timers.Len() + shards[1].Timers.Len()
	if kept != timers {
		t.Errorf("the remaining shards have %d timers, want %d", kept, timers)
	}
}
