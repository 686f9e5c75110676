package engine_test

import (
	"bytes"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

func engineWith(t *testing.T, binding txn.Binding, config engine.Config) *engine.Engine {
	config.Outbox = outbox.Config{MemoryBytes: 1 << 40, LimitBytes: 1 << 40, ChunkBytes: 1 << 16}
	config.Elapsed = func() time.Duration { return 0 }
	config.Overdue = func() bool { return false }
	e, err := engine.New(binding, config)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// randomOrders opens, closes and opens again accounts that are only a few messages apart. Some payloads are large, and some bad.
func randomOrders(seed uint64, count, accounts int) frame.Batch {
	random := rand.New(rand.NewPCG(seed, 0))
	batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: 1}}
	var order ledger.Order
	for range count {
		if random.IntN(2) == 0 {
			order.Account = int32(random.IntN(accounts))
		}
		order.Action = [...]ledger.Action{ledger.ActionDeposit, ledger.ActionDeposit, ledger.ActionNote, ledger.ActionClose}[random.IntN(4)]
		order.Amount = int64(random.IntN(5))
		order.Padding = strings.Repeat("x", random.IntN(100)/99*2000)
		payload := order.AppendTo(nil)
		if random.IntN(200) == 0 {
			payload = payload[:len(payload)-1]
		}
		batch.Packed = frame.Pack(batch.Packed, ledger.TypeOfOrder, payload)
	}
	return batch
}

// processAll returns the records, which end wherever they fill up.
func processAll(e *engine.Engine, batch frame.Batch) (records [][]byte) {
	for !batch.Empty() {
		e.Begin(1, time.Unix(1, 0))
		e.Process("sender", e.Channels.Named("orders"), &batch, engine.NoLimit)
		records = append(records, slices.Clone(e.Seal(0, false)))
	}
	return records
}

func TestLookingAheadChangesNoRecord(t *testing.T) {
	for seed, c := range []struct{ orders, accounts, recordBytes int }{{2000, 5, 300}, {2000, 300, 1 << 30}, {30_000, 20_000, 50_000}} {
		config := engine.Config{RecordBytes: c.recordBytes, Log: slog.New(slog.DiscardHandler)}
		plain := ledger.NewKeeper().Bind()
		for i := range plain.Handlers {
			plain.Handlers[i].Lookahead = nil
		}
		keeper, prefetches := ledger.NewKeeper(), 0
		keeper.OnPrefetch = func(*ledger.Order, ledger.AccountView) { prefetches++ }
		primary := engineWith(t, keeper.Bind(), config)
		orders := randomOrders(uint64(seed), c.orders, c.accounts)
		records := processAll(primary, orders)
		if !slices.EqualFunc(records, processAll(engineWith(t, plain, config), orders), bytes.Equal) || prefetches < c.orders/20 {
			t.Errorf("%+v: the records differ, or %d prefetches are too few to tell", c, prefetches)
		}
		backup := newEngine(t)
		for _, encoded := range records {
			record, err := journal.ParseRecord(encoded)
			if err != nil || backup.Apply(record) != nil {
				t.Fatalf("%+v: a record does not apply", c)
			}
		}
		if hashOf(backup) != hashOf(primary) {
			t.Errorf("%+v: the backup differs", c)
		}
	}
}

func TestAPrefetchHookIsWatchedAsItsMessageAndMayPanic(t *testing.T) {
	const suspect, panics = 40, 50
	var note poison.Note
	var log strings.Builder
	guard := poison.NewGuard(&note)
	keeper := ledger.NewKeeper()
	seen := map[uint64]poison.Work{}
	keeper.OnPrefetch = func(m *ledger.Order, account ledger.AccountView) {
		seen[m.Number] = note.Work
		if account.ID() != m.Account || note.Attempt != m.Number {
			t.Errorf("order %d for account %d is given account %d, as %+v", m.Number, m.Account, account.ID(), note.Work)
		}
		if m.Number == panics {
			panic("cold")
		}
	}
	batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: 1}}
	for number := range uint64(60) {
		order := ledger.Order{Number: number + 1, Action: ledger.ActionDeposit, Account: int32(number % 3), Amount: 1}
		batch.Packed = frame.Pack(batch.Packed, ledger.TypeOfOrder, order.AppendTo(nil))
	}
	config := engine.Config{RecordBytes: 1 << 30, Guard: guard, Log: slog.New(slog.NewTextHandler(&log, nil))}
	e := engineWith(t, keeper.Bind(), config)
	processAll(e, batch)
	if e.Counters != (engine.Counters{Processed: 60}) || !strings.Contains(log.String(), "a prefetch hook panicked") || note.Kind != poison.None {
		t.Fatalf("got %+v, the note %+v, and the log %s", e.Counters, note, &log)
	}

	guard.Learn([]poison.Death{{Work: seen[suspect], Run: 1}})
	clear(seen)
	e = engineWith(t, keeper.Bind(), config)
	processAll(e, batch)
	_, ranSuspect := seen[suspect]
	_, ranNext := seen[suspect+1]
	if ranSuspect || !ranNext || e.Counters != (engine.Counters{Processed: 60}) {
		t.Errorf("the hook ran for the suspect %t, and for the next %t; got %+v", ranSuspect, ranNext, e.Counters)
	}
}

func TestAPrefetchForCallsIsWatchedAsEachAndChangesNothing(t *testing.T) {
	var note poison.Note
	keeper := ledger.NewKeeper()
	e := engineWith(t, keeper.Bind(), engine.Config{RecordBytes: 1 << 30, Guard: poison.NewGuard(&note), Log: slog.New(slog.DiscardHandler)})
	orders := e.Channels.Named("orders")
	var calls []engine.Call
	for account := range int32(3) {
		order := ledger.Order{Action: ledger.ActionDeposit, Account: account, Amount: 1}
		calls = append(calls, engine.Call{Key: "key", Type: ledger.TypeOfOrder, Payload: order.AppendTo(nil)})
	}
	e.Begin(1, time.Unix(1, 0))
	for _, call := range calls[1:] {
		if _, err := e.Call(orders, call); err != nil {
			t.Fatal(err)
		}
	}
	e.Seal(0, false)
	before := hashOf(e)
	seen := map[int32]poison.Kind{}
	keeper.OnPrefetch = func(_ *ledger.Order, account ledger.AccountView) { seen[account.ID()] = note.Kind }
	e.PrefetchFor(orders, append(calls, engine.Call{Type: ledger.TypeOfOrder, Payload: []byte("malformed")}))
	if want := (map[int32]poison.Kind{1: poison.Call, 2: poison.Call}); !maps.Equal(seen, want) || hashOf(e) != before || note.Kind != poison.None {
		t.Errorf("the hook saw %v, and left the note %+v", seen, note)
	}
}
